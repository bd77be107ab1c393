/* A short difference between two outputs. Its time is proportional to their size. */
#pragma once
#include <glib.h>

typedef struct {
    GStrv lines; /* "-gone" or "+come": printable, and a long one is cut around the change */
    size_t removed, added, omitted;
} OutputDiff;

/* Gives at most `limit` lines, shared between the two signs; free them with g_strfreev(). Any bytes
 * count as text. Once tens of thousands of lines differ, the counts may be too high. */
OutputDiff output_diff(const GString *older, const GString *newer, size_t limit);
