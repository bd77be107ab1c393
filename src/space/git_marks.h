/* What a `git bisect` in progress gives a search. */
#pragma once
#include "src/base/json.h"

typedef struct {
    const char *old, *new; /* interned ids; NULL if none is marked */
    bool new_fails;        /* as far as the terms tell */
    json_t *marks;         /* the ids that "passed" and "failed", and those to "skip" */
    json_t *flags;         /* --path and --first-parent, if it was started with them */
} GitMarks;

/* Any mark may be wrong, so the ends are the outermost ones, not git's narrowed range. `marks`
 * stays NULL if no bisection is in progress. */
bool git_marks_read(GitMarks *marks, GError **error);
void git_marks_clear(GitMarks *marks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GitMarks, git_marks_clear)
