/* Cuts a history with merges into straight strands, which can each be bisected. */
#pragma once
#include "stats/search/graph.h"

#include <glib.h>

/* Commits from oldest to newest, each a parent of the next. */
typedef struct {
    GArray *commits; /* of size_t; at least two */
    /* A merged branch runs from its fork point to its tip. It hangs from the merge at
     * `merge_position` of an earlier strand. The trunk has NO_POINT in both. */
    size_t merged_into, merge_position;
} Strand;

static inline size_t strand_at(const Strand *strand, size_t position)
{
    return g_array_index(strand->commits, size_t, position);
}

/* Appends a strand, taking `commits`. */
void strands_add(GArray *strands, GArray *commits, size_t merged_into, size_t merge_position);

/* The trunk alone, over commits 0 .. n_commits - 1. */
GArray *strands_of_line(size_t n_commits);

/* The trunk comes first. It leads from OLD to NEW by first parents, but for a merge that has OLD
 * behind another parent only. With `branches`, every merged branch follows. NULL if OLD is not a
 * proper ancestor of NEW. Parents that are older than OLD may come after their children. */
GArray *strands_of_graph(const Graph *graph, gboolean branches);
