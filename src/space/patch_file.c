#include "src/space/patch_file.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"

/* A report's record must hold it. */
enum { PATCH_SIZE_LIMIT = 8 << 20 };

#define DIFF_START "^(diff --git |--- .*\\n\\+\\+\\+ )"

/* The offset of the first match at or after `from`; -1 if there is none. */
static gssize find(const char *pattern, const char *text, size_t length, size_t from)
{
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = -1;
    if (g_regex_match_full(regex, text, (gssize)length, (int)from, 0, &match, NULL))
        g_match_info_fetch_pos(match, 0, &start, NULL);
    return start;
}

/* PowerShell's `>` writes UTF-16. */
static GString *decode(const char *bytes, size_t length)
{
    bool is_wide = g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff");
    g_autofree char *narrow =
        is_wide ? g_convert(bytes, (gssize)length, "UTF-8", "UTF-16", NULL, NULL, NULL) : NULL;
    if (narrow)
        return g_string_new(narrow);
    size_t mark = g_str_has_prefix(bytes, "\xef\xbb\xbf") ? 3 : 0;
    return g_string_new_len(bytes + mark, (gssize)(length - mark));
}

/* A diff of files with CRLF has it in their lines alone, and those must keep it. */
static void mend_line_ends(GString *text)
{
    if (find("^(diff --git|\\+\\+\\+) .*[^\\r\\n]\\n(?!\\z)", text->str, text->len, 0) < 0) {
        size_t kept = 0;
        for (size_t i = 0; i < text->len; i++)
            if (text->str[i] != '\r' || text->str[i + 1] != '\n')
                text->str[kept++] = text->str[i];
        g_string_truncate(text, kept);
    }
    if (text->len && text->str[text->len - 1] != '\n')
        g_string_append_c(text, '\n');
}

GBytes *patch_file_read(const char *path, GError **error)
{
    size_t length = 0;
    g_autofree char *bytes = file_read(path, PATCH_SIZE_LIMIT, &length, error);
    if (!bytes)
        return NULL;
    g_autoptr(GString) text = decode(bytes, length);
    mend_line_ends(text);
    gssize encoding =
        find("(?i)^Content-Transfer-Encoding: *(quoted-printable|base64)", text->str, text->len, 0);
    if (encoding >= 0)
        return fail_null(error,
                         "line %u: this mail is encoded. Apply it with `git am`, and give that "
                         "commit to --cherry-pick",
                         line_at(text->str, encoding));
    if (find("\\S", text->str, text->len, 0) < 0)
        return fail_null(error, "the file is empty");
    if (find(DIFF_START, text->str, text->len, 0) < 0)
        return fail_null(error, "it holds no patch, such as `git diff` or `diff -u` prints");
    return g_string_free_to_bytes(g_steal_pointer(&text));
}

GPtrArray *patch_file_split(GBytes *text)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    gsize length = 0;
    const char *bytes = g_bytes_get_data(text, &length);
    for (size_t start = 0, end = 0; start < length; start = end) {
        gssize next = find("^From \\S+ Mon Sep 17 00:00:00 2001$", bytes, length, start + 1);
        end = next < 0 ? length : (size_t)next;
        if (find(DIFF_START, bytes, end, start) >= 0) /* a cover letter has none */
            g_ptr_array_add(parts, g_bytes_new_from_bytes(text, start, end - start));
    }
    return parts;
}
