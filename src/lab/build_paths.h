/* Outputs that name the worktree that built them. It has moved on to another commit by the time
 * they are used, so they must name the worker's instead. No output ever changes its length. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* How many of a file's first bytes may be changed: all of a text or a Python pickle, and the part
 * of a program that is loaded. 0 for the rest, since firmware and archives hold checksums. */
size_t build_paths_span(const char *bytes, size_t size);

/* Fails if a checksum or a signature lies beside a file that is to be changed. */
bool build_paths_check_unsigned(const char *file, GError **error);

/* Pads a shorter path with slashes at its start. False, with errno, if it is longer. */
bool build_paths_replace(char *bytes, size_t length, const char *old, const char *new);
