/* The writer's lock on a report. It goes with the descriptor, so no crash leaves it behind. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Opens the file for appending and locks it, or returns -1 with the errno as the error's code.
 * `flags` may add O_CREAT. */
int lock_open(const char *path, int flags, GError **error);

bool lock_is_held(int fd);
