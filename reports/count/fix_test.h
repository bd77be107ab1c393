/* Does a run fail less often than its baseline, or clearly not? */
#pragma once
#include "reports/count/sample.h"

typedef enum { FIX_NOT_ASKED, FIX_SHOWN, FIX_REFUTED, FIX_UNDECIDED } FixFinding;

/* Whether anything failed in it. `cases` are globs; with none, every case counts. */
bool fix_is_possible(const Sample *baseline, char **cases);

/* Tells of a case that failed too rarely for so many iterations to show its fix; or NULL. */
char *fix_out_of_reach(const Sample *baseline, char **cases, uint64_t iterations, double level);

/* A fix must show in each of those cases that failed. `level` bounds the chance of showing a fix
 * that is none. `sentence`, unless NULL, is set to a new text that tells the finding. */
FixFinding fix_test(const Sample *baseline, const Sample *run, char **cases, double level,
                    char **sentence);
