/* Going on inside the submodules that a culprit moves. */
#pragma once
#include "src/questions/shared/inner/state.h"
#include "src/space/space.h"

typedef enum {
    INNER_UNFINISHED,
    INNER_INNOCENT,
    INNER_OBSTRUCTED, /* the files around the submodule may be to blame */
    INNER_ENDED,      /* with a culprit, or with nothing more to try */
} InnerEnd;

/* How a search inside stands. */
typedef struct {
    InnerEnd end;
    const Map *map; /* of the commits that ran; NULL unless it has named a culprit */
    size_t parent, culprit;
} InnerStanding;

/* All of it is borrowed. */
typedef struct {
    Space *space;
    const Map *map;
    size_t parent, culprit;
    const json_t *begun; /* from inner_records() */
    /* Stages after this were begun by this command. An earlier one that had a problem is tried
     * again, and one that is unfinished has its commits made again. */
    uint64_t old_stages;
    json_t *question; /* more keys for a new record */
    /* How the search with that place in `begun` stands. */
    InnerStanding (*judge)(const void *self, size_t index);
    const void *self;
} InnerDescent;

/* With neither, nothing is left to do inside. */
typedef struct {
    json_t *record; /* that begins a stage; the caller numbers, stores and frees it */
    size_t index;   /* or the place in `begun` of the search to run; else NO_POINT */
} InnerStep;

InnerStep inner_next_step(const InnerDescent *descent);

void inner_announce(const json_t *record);
