/* Tells the user's edits from the steps' own changes to a checkout that both use. Nothing shows who
 * wrote a file, but the steps' changes come back when they run again, and an edit does not. A file
 * that is as before, yet was written twice, may have had an edit that was undone.
 *
 * Use one of the three ways of asking, and one thread at a time. Each says what it finds. */
#pragma once
#include "src/model/edits.h"

#include <stdbool.h>

typedef struct EditWatch EditWatch;

/* `top` is NULL in a bare repository. */
EditWatch *edit_watch_new(const char *top);
void edit_watch_free(EditWatch *watch);

/* As head_watch_look(), before and after each run that cannot be repeated. Also sets whether an
 * edit may have been undone since the last look. */
const char *edit_watch_look(EditWatch *watch, bool *dirty, bool *was_undone);

/* For a checkout that we move: start before each run, and judge after it. From EDIT_FOUND on, reset
 * the checkout. */
void edit_watch_start(EditWatch *watch);
EditFinding edit_watch_judge_commit(EditWatch *watch, const char *commit);

/* For a checkout that is tested as it is, uncommitted changes and all: accept its state, and judge
 * after each run. EDIT_FOUND means that an edit has come to stay. */
void edit_watch_accept(EditWatch *watch);
EditFinding edit_watch_judge_accepted(EditWatch *watch);

/* As of the last call. */
const char *edit_watch_head(const EditWatch *watch, bool *dirty);
