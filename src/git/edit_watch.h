/* Tells the user's edits from the steps' own changes to a checkout that both use. The steps'
 * changes come back each time that the checkout is reset and the steps run again; an edit does not.
 * One thread at a time. */
#pragma once
#include <stdbool.h>

typedef struct EditWatch EditWatch;

EditWatch *edit_watch_new(const char *top);
void edit_watch_free(EditWatch *watch);

/* After a run at `commit`: whether HEAD or a tracked file differs, and is not yet known to be the
 * steps' doing. If so it says so, and the caller must reset the checkout and repeat the run. */
bool edit_watch_suspects(EditWatch *watch, const char *commit);
