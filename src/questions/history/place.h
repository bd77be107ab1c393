/* Gives each result its point in history, or leaves it out and says why. */
#pragma once
#include "src/questions/shared/stored/state.h"
#include "src/space/lineage.h"

typedef struct {
    const char *range;          /* NEW or OLD..NEW; or NULL */
    int64_t since_ms, until_ms; /* 0: no limit */
    bool by_time;               /* even where the commits are known */
} PlaceRequest;

/* Fails if nothing tells the order. */
bool place_results(ResultHistory *history, const PlaceRequest *request, const Lineage *lineage,
                   GError **error);
