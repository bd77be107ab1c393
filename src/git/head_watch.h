/* Follows HEAD and the tracked files of a checkout as the user changes them. While nothing happens,
 * a look costs a few system calls. One thread at a time. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct HeadWatch HeadWatch;

/* `top` is NULL in a bare repository. */
HeadWatch *head_watch_new(const char *top);
void head_watch_free(HeadWatch *watch);

/* Returns HEAD's commit, interned, or NULL. Sets whether tracked files differ from it. */
const char *head_watch_look(HeadWatch *watch, bool *dirty);

/* From the path of each tracked file that the looks since the last call found touched, to how many
 * times it was written, moved or replaced. That is 2 if it is not known, and may be 0. */
GHashTable *head_watch_take_writes(HeadWatch *watch);
