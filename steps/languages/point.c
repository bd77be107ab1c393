#include "steps/languages/point.h"

#include "src/base/error.h"

#include <stdlib.h>

TracePoint *point_parse(const char *text, GError **error)
{
    g_autoptr(GRegex) form =
        g_regex_new("^\\s*(?:(.+?):)?"
                    "?([1-9]\\d{0,8}):([^\\d\\s].*?)(?::([1-9]\\d{0,8}))?\\s*$",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return fail_null(error, "'%s' is not a point: write [FILE:]LINE:NAME[:OCCURRENCE]", text);
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    TracePoint *point = g_new(TracePoint, 1);
    *point = (TracePoint){ .file = *parts[1] ? g_strdup(parts[1]) : NULL,
                           .line = (int)strtol(parts[2], NULL, 10),
                           .name = g_strdup(parts[3]),
                           .occurrence = parts[4] ? (int)strtol(parts[4], NULL, 10) : 1 };
    return point;
}

void point_free(TracePoint *point)
{
    g_free(point->file);
    g_free(point->name);
    g_free(point);
}

char *point_text(const TracePoint *point)
{
    GString *text = g_string_new(point->file);
    g_string_append_printf(text, "%s%d:%s", point->file ? ":" : "", point->line, point->name);
    if (point->occurrence > 1)
        g_string_append_printf(text, ":%d", point->occurrence);
    return g_string_free(text, false);
}
