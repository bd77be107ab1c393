/* Chooses the run that does most, for its cost, toward what the verdict lacks. */
#pragma once
#include "stats/search/culprit/verdict.h"

/* A worker's board and position. */
typedef struct {
    size_t index;
    size_t board;
    size_t position; /* NO_POINT for none */
} CulpritWorker;

typedef struct {
    const Search *search;
    const CulpritBelief *belief;
    const CulpritOptions *options;
    const CulpritWorker *busy; /* by worker: the outstanding trials */
    int batch;                 /* the best batch after a move, last time: where to start looking */
    bool reflashes;            /* the last choice is worth a new flash, even where the worker is */
} CulpritPlanner;

/* The position that the idle worker should run; NO_POINT if none can be run. */
size_t culprit_plan(CulpritPlanner *planner, const CulpritVerdict *verdict, CulpritWorker idle);

/* The run that tells most about the location per unit of time. */
size_t culprit_plan_location(CulpritPlanner *planner, CulpritWorker idle);

/* As `wish_build` of a Strategy, for the builds that help to find the location. */
BuildWish culprit_plan_build(const CulpritPlanner *planner, size_t rival);

/* What it costs the worker to go to POSITION, in runs. */
double culprit_move_cost(const CulpritPlanner *planner, CulpritWorker idle, size_t position);

/* The workers that are running POSITION. */
size_t culprit_count_busy(const CulpritPlanner *planner, size_t position);

/* For a worker that may not build: whether another run of its commit is of use. */
bool culprit_plan_stay(CulpritPlanner *planner, const CulpritVerdict *verdict, CulpritWorker idle);
bool culprit_is_worth_running(const CulpritPlanner *planner, CulpritWorker idle);
