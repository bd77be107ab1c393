/* What the two searches of `transitions` share: the map, and the time that they have taken. */
#pragma once
#include "reports/count/search_state.h"

/* The search over the commits in a header, with no strategy yet. `settings` are the report's. */
SearchState *transitions_state_new(const json_t *header, const json_t *settings,
                                   const SearchOptions *options, GError **error);

/* When workers were busy. */
typedef GArray BusyTimes;
BusyTimes *busy_times_new(void);
void busy_times_add(BusyTimes *busy, const Iteration *iteration, const SearchRun *run);

/* The time in which any worker was busy, so that a pause before a resume does not count. */
double busy_times_total(BusyTimes *busy);

/* {older, newer, subject, is_merge, between}, and "merged_by" on a branch. The subject and
 * "is_merge" are the newer one's. */
json_t *search_range_pair(const Map *map, const Strand *strand, size_t older_position,
                          size_t newer_position);

/* The keys that every answer of `transitions` has, with empty lists. */
json_t *search_answer_new(const Report *report, const SearchState *state, BusyTimes *busy);
