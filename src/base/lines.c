#include "src/base/lines.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"

enum { LIST_FILE_LIMIT = 256 << 20 };

Lines lines_start(size_t limit, BytesFunc receive, void *context)
{
    return (Lines){ limit, receive, context, g_string_new(NULL) };
}

void lines_clear(Lines *lines)
{
    if (lines->partial)
        g_string_free(g_steal_pointer(&lines->partial), true);
}

static bool deliver(Lines *lines, const char *line, size_t length, GError **error)
{
    if (lines->partial->len) {
        g_string_append_len(lines->partial, line, length);
        line = lines->partial->str;
        length = lines->partial->len;
    }
    while (length && line[length - 1] == '\r')
        length--;
    bool ok = lines->receive(line, length, lines->context, error);
    g_string_truncate(lines->partial, 0);
    return ok;
}

bool lines_feed(const char *bytes, size_t length, void *context, GError **error)
{
    Lines *lines = context;
    const char *end = bytes + length;
    for (const char *feed; bytes < end && (feed = memchr(bytes, '\n', end - bytes));
         bytes = feed + 1)
        if (!deliver(lines, bytes, feed - bytes, error))
            return false;
    g_string_append_len(lines->partial, bytes, end - bytes);
    return lines->partial->len <= lines->limit || lines_finish(lines, error);
}

bool lines_finish(Lines *lines, GError **error)
{
    return !lines->partial->len || deliver(lines, "", 0, error);
}

char **lines_of_file(const char *path, GError **error)
{
    size_t length;
    g_autofree char *text = file_read(path, LIST_FILE_LIMIT, &length, error);
    const char *invalid;
    if (!text)
        return NULL;
    if (!g_utf8_validate_len(text, length, &invalid))
        return fail_null(error, "%s:%u: not UTF-8 text; save the file as UTF-8", path,
                         line_at(text, invalid - text));
    const char *start = g_str_has_prefix(text, "\xEF\xBB\xBF") ? text + 3 : text;
    char *end = text;
    for (const char *at = start; *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            *end++ = *at;
    *end = '\0';
    return g_strsplit_set(text, "\r\n", -1);
}
