/* How many iterations a question takes. The answers are as docs/compare.md describes them. */
#pragma once
#include "src/base/json.h"
#include "stats/counts.h"

/* A failure rate that is assumed, or else measured. */
typedef struct {
    double rate;
    Counts counts; /* all zero if it is assumed */
} PlanRate;

/* A count of iterations is 0 if no number will do. */
typedef struct {
    bool is_fix; /* to show that a fault with the old rate is gone; else to detect a change */
    PlanRate old, new;
    double alpha, power;
    uint64_t iterations;
    uint64_t iterations_new_only; /* for a change: of the new side, against the old counts */
} PlanAnswer;

PlanAnswer plan_change(PlanRate old, PlanRate new, double alpha, double power);
PlanAnswer plan_fix(PlanRate old, double alpha);

/* Of a PlanAnswer. */
json_t *plan_answer_to_json(const void *answer);
