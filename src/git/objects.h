/* Reads commits and files out of a repository without checking anything out. One thread at a
 * time. */
#pragma once
#include <glib.h>

typedef struct Objects Objects;

/* The repository that holds `dir` (NULL: the current directory). */
Objects *objects_open(const char *dir);
void objects_free(Objects *objects);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Objects, objects_free)

/* The message of the commit with that full id, in valid UTF-8. */
char *objects_message(Objects *objects, const char *commit, GError **error);

/* A file as committed, followed by a NUL that `length` (which may be NULL) does not count. `path`
 * starts at the top of the repository, or at `dir` if it begins with "./" or "../". */
char *objects_file(Objects *objects, const char *commit, const char *path, size_t *length,
                   GError **error);
