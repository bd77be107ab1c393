/* A point of interest in one version of a function. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    char *file; /* NULL: the version's own */
    int line;
    char *name;
    int occurrence; /* on that line, from 1 */
} Point;

/* From [FILE:]LINE:NAME[:OCCURRENCE]. */
Point *point_parse(const char *text, GError **error);
void point_free(Point *point);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Point, point_free)

/* The shortest text that parses to the same point. */
char *point_text(const Point *point);
