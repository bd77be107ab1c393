#include "stats/search/graph.h"

#include <glib.h>
#include <stdbool.h>

size_t graph_end_with(const Graph *graph, size_t point)
{
    if (!graph->parent_start)
        return graph->new_end;
    g_autofree bool *leads_to_new = g_new0(bool, graph->n_points);
    leads_to_new[graph->new_end] = true;
    for (size_t child = graph->new_end; child > point; child--)
        for (size_t i = graph->parent_start[child]; i < graph->parent_start[child + 1]; i++)
            leads_to_new[graph->parents[i]] |= leads_to_new[child];
    return leads_to_new[point] ? graph->new_end : graph->old_end;
}

size_t graph_candidates(const Graph *graph)
{
    size_t count = 0;
    for (size_t i = 0; i < graph->n_points; i++)
        count += graph->weights[i] > 0;
    return count;
}
