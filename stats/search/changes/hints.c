#include "stats/search/changes/hints.h"

#include <math.h>

#define TRACE 0.001 /* a smaller chance of a change separates two stretches */
#define TAIL 0.05   /* of a change's chance, which is left outside each of its two probes */

static GPtrArray *solve_stored(const RateQuestion *question, const Counts *stored)
{
    GPtrArray *links = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; stored && i < question->n_commits; i++) {
        if (!counts_total(stored[i]))
            continue;
        RateLink *link = g_new0(RateLink, 1);
        link->position = i;
        rate_link_set_counts(link, (double)stored[i].passed, (double)stored[i].failed);
        g_ptr_array_add(links, link);
    }
    rate_links_solve(question, links, false);
    return links;
}

/* The link whose gap takes the chances, added up from `first`, to that sum. */
static size_t link_reaching(RateLink **links, size_t first, size_t end, double sum)
{
    while (first + 1 < end && (sum -= links[first]->large_change) > 0)
        first++;
    return first;
}

/* Marks both sides of each change that the gaps before those links are likely to hold. */
static void mark_stretch(bool *marked, RateLink **links, size_t first, size_t end)
{
    double sum = 0;
    for (size_t i = first; i < end; i++)
        sum += links[i]->large_change;
    size_t changes = (size_t)lround(sum);
    for (size_t i = 0; i < changes; i++) {
        double each = sum / (double)changes;
        size_t early = link_reaching(links, first, end, each * ((double)i + TAIL));
        size_t late = link_reaching(links, first, end, each * ((double)i + 1 - TAIL));
        marked[links[early - 1]->position] = marked[links[late]->position] = true;
    }
}

static void mark_changes(bool *marked, const RateQuestion *question, const Counts *stored)
{
    g_autoptr(GPtrArray) list = solve_stored(question, stored);
    RateLink **links = (RateLink **)list->pdata;
    for (size_t first = 1, end = 1; first < list->len; first = ++end) {
        while (end < list->len && links[end]->large_change >= TRACE)
            end++;
        mark_stretch(marked, links, first, end);
    }
}

GArray *rate_probes_new(const RateQuestion *question, const Counts *stored, size_t n_even)
{
    size_t last = question->n_commits - 1, from = 0;
    g_autofree bool *marked = g_new0(bool, question->n_commits);
    mark_changes(marked, question, stored);
    GArray *probes = g_array_new(false, false, sizeof(size_t));
    g_array_append_val(probes, from);
    for (size_t to = 1; to <= last; to++) {
        if (!marked[to] && to < last)
            continue;
        size_t gaps = ((to - from) * (n_even - 1) + last - 1) / last;
        for (size_t i = 1; i <= gaps; i++) {
            size_t commit = from + (to - from) * i / gaps;
            g_array_append_val(probes, commit);
        }
        from = to;
    }
    return probes;
}
