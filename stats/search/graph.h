/* What a search looks through: points, such as commits, and which of them follow which. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#define NO_POINT SIZE_MAX

/* Points are the indices 0 .. n_points - 1, with every parent before its children.
 *
 * The candidates are the points that are ancestors of exactly one end, an end being its own
 * ancestor. If OLD is an ancestor of NEW, the graph holds OLD and OLD..NEW. If it is not, it holds
 * OLD...NEW and the merge bases. Parents that are not in the graph are left out. */
typedef struct {
    size_t n_points; /* at least 2 */
    /* Point i's parents are parents[parent_start[i]] .. parents[parent_start[i + 1] - 1], first
     * parent first. Both NULL: a straight line. */
    const size_t *parent_start;
    const size_t *parents;
    size_t old_end, new_end; /* must differ */
    /* Prior weight of each point, on any scale; NULL for equal weights. A point of weight 0 is
     * never blamed but may be run. At least one candidate must weigh more than 0. */
    const double *weights;
} Graph;

/* The end that has a candidate among its ancestors. */
size_t graph_end_with(const Graph *graph, size_t point);

/* How many points can be blamed. The graph must have weights. */
size_t graph_candidates(const Graph *graph);
