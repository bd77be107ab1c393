/* Chooses the run that does most, for its cost, toward what the verdict lacks. */
#pragma once
#include "stats/search/culprit/verdict.h"

/* A worker's board and position. */
typedef struct {
    size_t board;
    size_t position; /* NO_POINT for none */
} CulpritWorker;

typedef struct {
    const CulpritBelief *belief;
    const CulpritOptions *options;
    const CulpritWorker *busy; /* by worker: the outstanding trials */
    int batch;                 /* the best batch after a move, last time: where to start looking */
    uint64_t polished;         /* runs spent on firming up a verdict */
} CulpritPlanner;

/* The position that the idle worker should run; NO_POINT if none can be run. */
size_t culprit_plan(CulpritPlanner *planner, const CulpritVerdict *verdict, CulpritWorker idle);

/* The run that tells most about the location per unit of time, if that is LEAST_WORTH nats. */
size_t culprit_plan_location(CulpritPlanner *planner, CulpritWorker idle, double least_worth);

/* The same once the search is decided; NO_POINT if no run is worth its time. */
size_t culprit_plan_polish(CulpritPlanner *planner, const CulpritVerdict *verdict,
                           CulpritWorker idle);

/* The workers that are running POSITION. */
size_t culprit_count_busy(const CulpritPlanner *planner, size_t position);

/* 1 if POSITION has the best candidate, else 0. */
int culprit_side_of(const CulpritBelief *belief, size_t position);

/* A testable commit on SIDE: an end if one is, as it may also show a second step. */
size_t culprit_commit_on(const CulpritBelief *belief, int side);
