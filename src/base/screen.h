/* Output as a person sees it on a terminal: lines without escape sequences, NULs or what a
 * backspace erased, and with plain spaces for no-break ones. A lone CR ends a line too. */
#pragma once
#include "src/base/spool.h"

typedef struct ScreenLines ScreenLines;

/* Lines are not NUL-terminated. One that grows past `limit` comes in pieces. */
ScreenLines *screen_lines_new(size_t limit, BytesFunc receive, void *context);
void screen_lines_free(ScreenLines *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScreenLines, screen_lines_free)

/* A BytesFunc whose context is the ScreenLines. */
bool screen_lines_feed(const char *bytes, size_t length, void *context, GError **error);

/* Delivers a last line that has no LF. */
bool screen_lines_finish(ScreenLines *screen, GError **error);

bool log_read_screen_lines(Log log, BytesFunc receive, void *context, GError **error);

/* Sets `*line` to the first that matches a pattern from regex_compile(), or to NULL. The pattern
 * sees secrets, but `*line` has them masked. The caller frees it. */
bool log_find_line(Log log, const GRegex *pattern, char **line, GError **error);

/* The lines of the log's last MiB, where a tool puts its summary, each ended by a LF. */
char *log_screen_end(Log log);
