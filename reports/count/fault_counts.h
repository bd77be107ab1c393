/* The aborts, timeouts and retries of each step in a search, by point and board. No I/O.
 *
 * An iteration that aborted counts only once its board has worked again, so a dead board or a dead
 * lab adds nothing. */
#pragma once
#include "src/model/step_faults.h"
#include "stats/search/search.h"

typedef struct FaultCounts FaultCounts;

/* Borrows the search, for its graph and policy. */
FaultCounts *fault_counts_new(const Search *search);
void fault_counts_free(FaultCounts *counts);

/* For each run in order. `faults` is from iteration_step_faults(), and gets another reference. */
void fault_counts_add(FaultCounts *counts, const SearchRun *run, bool aborted, GArray *faults);

/* After several aborts in a row on a board: the point most likely to work, whose run will tell a
 * bad point from a bad lab. Otherwise NO_POINT. `at` is set to the point that aborted last. */
size_t fault_counts_control(const FaultCounts *counts, size_t board, size_t *at);

/* A fault that seems to depend on the point. That is a reason to look, and no proof: the lab may
 * have changed between the runs. */
typedef struct {
    StepFault fault;
    size_t point;     /* the first that ran of the later points */
    Counts counts[2]; /* of the earlier and the later points; `failed` had the fault */
    double p;         /* corrected for the faults and the places tried */
    bool is_sparse;   /* it is a lead only since the step had too few tries to tell */
} FaultLead;

/* A new array of FaultLead, the strongest first. */
GArray *fault_counts_leads(const FaultCounts *counts);
