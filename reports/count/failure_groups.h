/* Failures gathered by their masked message, and the stretches of a run where they bunch up. */
#pragma once
#include "reports/count/tally.h"

typedef struct FailureGroups FailureGroups;

FailureGroups *failure_groups_new(void);
void failure_groups_free(FailureGroups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FailureGroups, failure_groups_free)

/* The case, whose name is interned, went wrong `count` times in each of those iterations. */
void failure_groups_add(FailureGroups *groups, const char *case_name, const char *message,
                        uint64_t count, const Spans *numbers);

/* Sets "failure_groups", largest first, and "clusters". */
bool failure_groups_answer(FailureGroups *groups, const Report *report, const Tally *tally,
                           json_t *answer, GError **error);
