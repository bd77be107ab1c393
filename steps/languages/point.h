/* A point of interest in one version of a function. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *file; /* NULL: the version's own */
    int line;
    char *name;
    int occurrence; /* on that line, from 1 */
} TracePoint;

/* From [FILE:]LINE:NAME[:OCCURRENCE]. */
TracePoint *point_parse(const char *text, GError **error);
void point_free(TracePoint *point);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TracePoint, point_free)

/* The shortest text that parses to the same point. */
char *point_text(const TracePoint *point);
