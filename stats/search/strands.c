#include "stats/search/strands.h"

#include <stdbool.h>

static void strand_clear(void *strand)
{
    g_array_unref(((Strand *)strand)->commits);
}

/* An empty array of Strand that owns its items. */
static GArray *strands_new(void)
{
    GArray *strands = g_array_new(false, false, sizeof(Strand));
    g_array_set_clear_func(strands, strand_clear);
    return strands;
}

void strands_add(GArray *strands, GArray *commits, size_t merged_into, size_t merge_position)
{
    Strand strand = { commits, merged_into, merge_position };
    g_array_append_val(strands, strand);
}

GArray *strands_of_line(size_t n_commits)
{
    GArray *commits = g_array_sized_new(false, false, sizeof(size_t), n_commits);
    for (size_t i = 0; i < n_commits; i++)
        g_array_append_val(commits, i);
    GArray *strands = strands_new();
    strands_add(strands, commits, NO_POINT, NO_POINT);
    return strands;
}

static GArray *reversed(GArray *commits)
{
    size_t *items = (size_t *)(void *)commits->data;
    for (size_t i = 0, j = commits->len - 1; i < j; i++, j--) {
        size_t swapped = items[i];
        items[i] = items[j];
        items[j] = swapped;
    }
    return commits;
}

static GArray *find_trunk(const Graph *graph)
{
    /* For each descendant of OLD, the first parent through which it descends. */
    g_autofree size_t *toward_old = g_new(size_t, graph->n_points);
    for (size_t i = 0; i < graph->n_points; i++)
        toward_old[i] = NO_POINT;
    for (size_t i = 0; i < graph->n_points; i++) {
        for (size_t k = graph->parent_start[i + 1]; k-- > graph->parent_start[i];) {
            size_t parent = graph->parents[k];
            if (parent == graph->old_end || toward_old[parent] != NO_POINT)
                toward_old[i] = parent;
        }
    }
    if (toward_old[graph->new_end] == NO_POINT)
        return NULL;

    GArray *commits = g_array_new(false, false, sizeof(size_t));
    for (size_t i = graph->new_end; i != NO_POINT; i = toward_old[i])
        g_array_append_val(commits, i);
    return reversed(commits);
}

/* From `tip` back by first parents to a commit that a strand has already. */
static GArray *find_branch(const Graph *graph, size_t tip, bool *taken)
{
    GArray *commits = g_array_new(false, false, sizeof(size_t));
    for (size_t i = tip;; i = graph->parents[graph->parent_start[i]]) {
        g_array_append_val(commits, i);
        bool last = taken[i] || graph->parent_start[i] == graph->parent_start[i + 1];
        taken[i] = true;
        if (last)
            return reversed(commits);
    }
}

typedef struct {
    size_t strand, position, parent;
} Cursor;

/* Depth first and oldest merge first, so a branch holds only what its merge brought in. */
static void add_branches(const Graph *graph, GArray *strands)
{
    g_autofree bool *taken = g_new0(bool, graph->n_points);
    const Strand *trunk = &g_array_index(strands, Strand, 0);
    for (size_t i = 0; i < trunk->commits->len; i++)
        taken[strand_at(trunk, i)] = true;

    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(Cursor));
    g_array_append_val(stack, ((Cursor){ .position = 1 }));
    while (stack->len > 0) {
        Cursor *top = &g_array_index(stack, Cursor, stack->len - 1);
        const Strand *strand = &g_array_index(strands, Strand, top->strand);
        if (top->position == strand->commits->len) {
            g_array_set_size(stack, stack->len - 1);
            continue;
        }
        size_t commit = strand_at(strand, top->position);
        size_t slot = graph->parent_start[commit] + top->parent++;
        if (slot == graph->parent_start[commit + 1]) {
            *top = (Cursor){ top->strand, top->position + 1, 0 };
            continue;
        }
        GArray *branch = find_branch(graph, graph->parents[slot], taken);
        if (branch->len < 2) {
            g_array_unref(branch);
            continue;
        }
        strands_add(strands, branch, top->strand, top->position);
        g_array_append_val(stack, ((Cursor){ .strand = strands->len - 1, .position = 1 }));
    }
}

GArray *strands_of_graph(const Graph *graph, gboolean branches)
{
    GArray *trunk = find_trunk(graph);
    if (!trunk)
        return NULL;
    GArray *strands = strands_new();
    strands_add(strands, trunk, NO_POINT, NO_POINT);
    if (branches)
        add_branches(graph, strands);
    return strands;
}
