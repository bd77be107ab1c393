/* What the store holds, and pruning it. */
#pragma once
#include "src/base/json.h"

typedef struct {
    double older_than; /* seconds since the last write; 0: any age */
    size_t keep;       /* so many of the latest are left out */
    bool prune;        /* delete those selected, unless a run holds them */
} ListRequest;

json_t *inventory_answer(const char *store, ListRequest request, GError **error);
