/* How many iterations a question takes. The answers are as docs/compare.md describes them. */
#pragma once
#include "src/base/json.h"
#include "stats/counts.h"

/* A failure rate that is assumed, or else measured. */
typedef struct {
    double rate;
    Counts counts; /* all zero if it is assumed */
} PlanRate;

/* To detect a change from one rate to the other. */
json_t *plan_change(PlanRate old, PlanRate new, double alpha, double power);

/* To show that a fault with this rate is gone. */
json_t *plan_fix(PlanRate before, double alpha);

/* Null for 0, by which stats/power.h says that no number of runs will do. */
json_t *runs_to_json(uint64_t runs);
