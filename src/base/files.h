/* File descriptors and users' text files. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A file descriptor, or -1. Use g_auto(Fd) unless a failure to close it would matter. */
typedef int Fd;
void fd_close(Fd *fd); /* and sets it to -1 */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fd, fd_close)

/* Whether it has input, or its end, within that time. A signal cuts the wait short. */
bool fd_is_ready(int fd, int milliseconds);

/* Waits until either is ready, and returns whether the first is. */
bool fd_await_either(int first, int second);

/* These two leave the cause in errno. Reading past the end is EIO. */
bool write_all(int fd, const void *bytes, size_t length);
bool read_all_at(int fd, void *bytes, size_t length, uint64_t offset);

/* Creates the file, or replaces what it holds, with no wait for the disk. */
bool file_write(const char *path, const char *bytes, size_t length, GError **error);

/* What follows `folder` in `path`, judged by their text: "" for the folder itself, and NULL if the
 * path is not in it or `folder` is NULL. */
const char *path_below(const char *folder, const char *path);

/* Whether the path leads to the file that is open. */
bool file_is_at(int fd, const char *path);

/* Whether the folder has an entry of that name, if only a broken link. */
bool folder_has(const char *folder, const char *name);

/* These two make the missing folders above as well. */
bool make_dirs(const char *path, GError **error);
bool make_parent_dirs(const char *path, GError **error);

/* Removes a file or a whole folder, following no link. What is already gone is no error. */
bool remove_tree(const char *path, GError **error);

/* A whole file or pipe of at most `limit` bytes. `length` may be NULL. */
char *file_read(const char *path, size_t limit, size_t *length, GError **error);

/* The non-blank lines of a UTF-8 file, without BOM or line ends. */
char **file_read_lines(const char *path, GError **error);
