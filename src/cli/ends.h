/* For commands that run something between two revisions, OLD and NEW. */
#pragma once
#include "src/cli/command.h"
#include "src/engine/session.h"

/* --good and --bad. A command that has them also takes its ends from a `git bisect` in progress. */
extern const Option end_flags[];

/* Opens the session, and settles its patches. With --resume the ends may be left out. Its header
 * has the ends as typed in "names", and as ids in "old" and "new". With `end_flags` it may also
 * have:
 *
 * - "walks_back" in place of "old";
 * - "goods", the ids of more good commits;
 * - "marks", as in git_marks.h;
 * - "old_is_marked", if OLD is a good mark. */
Session *ends_open_session(const Args *args, const SessionRequest *request, GError **error);
