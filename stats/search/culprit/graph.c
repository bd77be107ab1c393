#include "stats/search/culprit/graph.h"

#include <string.h>

/* Lighter weights would vanish in the running sums. */
#define LIGHTEST_WEIGHT 1e-7

static size_t count_parents(const Graph *graph, size_t commit)
{
    if (!graph->parent_start)
        return commit > 0;
    return graph->parent_start[commit + 1] - graph->parent_start[commit];
}

static size_t nth_parent(const Graph *graph, size_t commit, size_t nth)
{
    return graph->parent_start ? graph->parents[graph->parent_start[commit] + nth] : commit - 1;
}

typedef struct {
    size_t *stack;
    size_t *parents_seen; /* by commit */
    size_t numbered;
} AncestorWalk;

static void number_ancestors(CulpritHistory *history, const Graph *graph, AncestorWalk *walk,
                             size_t tip)
{
    size_t depth = 0;
    if (history->position[tip] == NO_POINT)
        walk->stack[depth++] = tip;
    while (depth > 0) {
        size_t commit = walk->stack[depth - 1];
        if (walk->parents_seen[commit] < count_parents(graph, commit)) {
            size_t parent = nth_parent(graph, commit, walk->parents_seen[commit]++);
            g_assert(parent < commit);
            if (history->position[parent] == NO_POINT)
                walk->stack[depth++] = parent;
            continue;
        }
        history->commit[walk->numbered] = commit;
        history->position[commit] = walk->numbered++;
        depth--;
    }
}

static void number_commits(CulpritHistory *history, const Graph *graph)
{
    g_autofree size_t *stack = g_new(size_t, history->n);
    g_autofree size_t *parents_seen = g_new0(size_t, history->n);
    AncestorWalk walk = { stack, parents_seen, 0 };
    history->commit = g_new0(size_t, history->n);
    history->position = g_new(size_t, history->n);
    memset(history->position, 0xff, history->n * sizeof(size_t));
    number_ancestors(history, graph, &walk, graph->new_end);
    number_ancestors(history, graph, &walk, graph->old_end);
    for (size_t commit = 0; commit < history->n; commit++)
        number_ancestors(history, graph, &walk, commit);
    history->old_end = history->position[graph->old_end];
    history->new_end = history->position[graph->new_end];
}

static void copy_parents(CulpritHistory *history, const Graph *graph)
{
    size_t n_edges = 0;
    history->parent_start = g_new(size_t, history->n + 1);
    history->parents =
        g_new(size_t, graph->parent_start ? graph->parent_start[history->n] : history->n);
    for (size_t at = 0; at < history->n; at++) {
        size_t commit = history->commit[at];
        history->parent_start[at] = n_edges;
        for (size_t nth = 0; nth < count_parents(graph, commit); nth++)
            history->parents[n_edges++] = history->position[nth_parent(graph, commit, nth)];
    }
    history->parent_start[history->n] = n_edges;
}

static void mark_spine(CulpritHistory *history, const Graph *graph)
{
    history->on_spine = g_new0(bool, history->n);
    for (size_t commit = graph->new_end;; commit = nth_parent(graph, commit, 0)) {
        history->on_spine[history->position[commit]] = true;
        if (count_parents(graph, commit) == 0)
            return;
    }
}

static void mark_straight_lines(CulpritHistory *history)
{
    history->straight_from = g_new(size_t, history->n);
    for (size_t at = 0; at < history->n; at++) {
        size_t edge = history->parent_start[at];
        bool follows = at > 0 && history->parent_start[at + 1] == edge + 1 &&
                       history->parents[edge] == at - 1 && !history->on_spine[at - 1];
        history->straight_from[at] = follows ? history->straight_from[at - 1] : at;
    }
}

static void weigh_candidates(CulpritHistory *history, const Graph *graph)
{
    const GArray *of_old = culprit_ancestors(history, history->old_end);
    double *weight = history->weight = g_new0(double, history->n);
    double heaviest = 0;
    for (size_t at = 0; at < history->n; at++) {
        if ((at <= history->new_end) != culprit_ranges_hold(of_old, at))
            weight[at] = graph->weights ? graph->weights[history->commit[at]] : 1;
        heaviest = MAX(heaviest, weight[at]);
    }
    g_assert(heaviest > 0);

    double total = 0;
    for (size_t at = 0; at < history->n; at++) {
        weight[at] = weight[at] > 0 ? MAX(weight[at] / heaviest, LIGHTEST_WEIGHT) : 0;
        history->n_candidates += weight[at] > 0;
        total += weight[at];
    }
    history->weight_below = g_new0(double, history->n + 1);
    for (size_t at = 0; at < history->n; at++) {
        weight[at] /= total;
        history->weight_below[at + 1] = history->weight_below[at] + weight[at];
    }
}

CulpritHistory *culprit_history_new(const Graph *graph)
{
    g_assert(graph->old_end != graph->new_end);
    g_assert(graph->old_end < graph->n_points && graph->new_end < graph->n_points);
    CulpritHistory *history = g_rc_box_new0(CulpritHistory);
    history->n = graph->n_points;
    history->ancestors = g_new0(GArray *, history->n);
    number_commits(history, graph);
    copy_parents(history, graph);
    mark_spine(history, graph);
    mark_straight_lines(history);
    weigh_candidates(history, graph);
    return history;
}

static void history_clear(void *box)
{
    CulpritHistory *history = box;
    for (size_t at = 0; at < history->n; at++)
        g_clear_pointer(&history->ancestors[at], g_array_unref);
    g_free(history->ancestors);
    g_free(history->commit);
    g_free(history->position);
    g_free(history->parent_start);
    g_free(history->parents);
    g_free(history->straight_from);
    g_free(history->on_spine);
    g_free(history->weight);
    g_free(history->weight_below);
}

void culprit_history_free(CulpritHistory *history)
{
    g_rc_box_release_full(history, history_clear);
}

static void add_lower_range(GArray *descending, size_t start, size_t end)
{
    CulpritRange *lowest =
        descending->len ? &g_array_index(descending, CulpritRange, descending->len - 1) : NULL;
    if (lowest && lowest->start == end)
        lowest->start = start;
    else
        g_array_append_vals(descending, &(CulpritRange){ start, end }, 1);
}

static GArray *find_ancestors(const CulpritHistory *history, size_t position)
{
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(CulpritRange));
    g_autofree char *reached = history->on_spine[position] ? NULL : g_malloc0(position + 1);
    size_t at = position;
    while (reached && !history->on_spine[at]) {
        add_lower_range(ranges, history->straight_from[at], at + 1);
        at = history->straight_from[at];
        for (size_t edge = history->parent_start[at]; edge < history->parent_start[at + 1]; edge++)
            reached[history->parents[edge]] = 1;
        const char *next = memrchr(reached, 1, at);
        if (!next)
            break;
        at = next - reached;
    }
    if (history->on_spine[at])
        add_lower_range(ranges, 0, at + 1);

    CulpritRange *range = &g_array_index(ranges, CulpritRange, 0);
    for (size_t low = 0, high = ranges->len - 1; low < high; low++, high--) {
        CulpritRange swapped = range[low];
        range[low] = range[high];
        range[high] = swapped;
    }
    return ranges;
}

const GArray *culprit_ancestors(CulpritHistory *history, size_t position)
{
    if (!history->ancestors[position])
        history->ancestors[position] = find_ancestors(history, position);
    return history->ancestors[position];
}

bool culprit_ranges_hold(const GArray *ranges, size_t position)
{
    size_t low = 0, high = ranges->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        CulpritRange range = g_array_index(ranges, CulpritRange, middle);
        if (position < range.start)
            high = middle;
        else if (position >= range.end)
            low = middle + 1;
        else
            return true;
    }
    return false;
}

void culprit_inherit_bits(const CulpritHistory *history, CulpritRange span, uint64_t *masks)
{
    const size_t *parent = history->parents + history->parent_start[span.start];
    for (size_t at = span.start; at < span.end; at++) {
        uint64_t mask = masks[at - span.start];
        for (const size_t *end = history->parents + history->parent_start[at + 1]; parent < end;
             parent++)
            if (*parent >= span.start)
                mask |= masks[*parent - span.start];
        masks[at - span.start] = mask;
    }
}

uint64_t *culprit_descendants(const CulpritHistory *history, size_t position)
{
    uint64_t *masks = g_new0(uint64_t, history->n);
    masks[position] = 1;
    culprit_inherit_bits(history, (CulpritRange){ position, history->n }, masks + position);
    return masks;
}
