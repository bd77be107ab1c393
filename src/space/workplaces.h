/* Where workers run trials that name a commit: a private worktree each, or the user's checkout. */
#pragma once
#include "src/engine/loop.h"

/* --in-place, --worktree-dir and --keep-worktrees */
extern const Option workplace_flags[];

typedef struct Workplaces Workplaces;

/* Call it before session_begin(): it refuses to work in a dirty checkout. */
Workplaces *workplaces_open(const Session *session, GError **error);

/* Makes every trial a visit that starts with no build products. Not for --in-place. */
void workplaces_clean_each_trial(Workplaces *places);

/* Every worker's index is below this. */
size_t workplaces_count(const Workplaces *places);

/* A trial at that commit, with an empty object as its data. */
Trial workplaces_trial(const Workplaces *places, const char *commit);

/* The work of a PlaceFunc. If it checks out, it adds "visit": {"checkout_ms", "first"} to the
 * trial's data, where "first" means that the worker had built nothing before. A trial whose
 * data has "clean" starts with no build products, unless it is --in-place. */
char *workplaces_place(Workplaces *places, const Worker *worker, const Trial *trial,
                       GError **error);

/* The top folder of the worker's checkout, once it has been placed. */
const char *workplaces_top(const Workplaces *places, const Worker *worker);

/* For a driver's `annotate`: fails if a test step's command was not found, or, with `any_step`,
 * that of any step that ended the iteration. */
bool workplaces_check_commands(const Workplaces *places, const Iteration *iteration, bool any_step,
                               GError **error);

/* Frees it, and restores the user's checkout. Worktrees stay for --resume if `unfinished`. An
 * error that is already set is added to. */
bool workplaces_close(Workplaces *places, bool unfinished, GError **error);

/* Calls `drive` between opening and closing. It is unfinished if it ends early without an error. */
typedef LoopEnd (*DriveFunc)(Session *session, Workplaces *places, GError **error);
LoopEnd workplaces_drive(Session *session, DriveFunc drive, GError **error);
