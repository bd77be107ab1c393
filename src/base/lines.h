/* Cuts a stream of blocks, or a file, into lines. */
#pragma once
#include "src/base/spool.h"

typedef struct {
    size_t limit;
    BytesFunc receive;
    void *context;
    GString *partial; /* what followed the last LF */
} Lines;

/* Lines come without their LF or CRLF and are not NUL-terminated. One that grows past `limit`
 * comes in pieces. */
Lines lines_start(size_t limit, BytesFunc receive, void *context);
void lines_clear(Lines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lines, lines_clear)

/* A BytesFunc whose context is the Lines. */
bool lines_feed(const char *bytes, size_t length, void *context, GError **error);

/* Delivers a last line that has no LF. */
bool lines_finish(Lines *lines, GError **error);

/* Every line of a UTF-8 file, without BOM or line ends. Blank ones stay, so that they can be
 * numbered. */
char **lines_of_file(const char *path, GError **error);
