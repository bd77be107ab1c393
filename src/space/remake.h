/* Makes GNU make build again what the user built by hand before the folder was copied. Old dates do
 * that for most files, but not for one whose rule has no prerequisite. So $MAKEFILES names a
 * makefile that gives each such file one more. Before version 4.3, make ignores that. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct Remake Remake;

/* `files` may have been built by hand. Their paths start at the top of a copy, and the newest come
 * first. The makefiles go in the folder `home`, if make can read them there. */
Remake *remake_new(const char *home, const GPtrArray *files, GError **error);
void remake_free(Remake *remake);

/* Writes the makefile for a copy, and returns the variables for the steps that run in it. */
char **remake_add_copy(const Remake *remake, const char *copy, GError **error);
