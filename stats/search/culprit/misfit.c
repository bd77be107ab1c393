#include "stats/search/culprit/misfit.h"

#include "stats/fisher.h"
#include "stats/search/culprit/rates.h"

#include <math.h>
#include <stdlib.h>

static const double HINT_P = 0.02, UNLIKELY_CALM = 0.02;
/* The Bayes factor that a moment needs, after paying for the choice among all of them. */
static const double SHOWN = 20;

static int compare_with_tested(const void *commit, const void *tested)
{
    size_t wanted = *(const size_t *)commit, other = ((const CulpritTested *)tested)->commit;
    return (wanted > other) - (wanted < other);
}

/* With no change, all runs are on one side. */
static int side_of(const SearchRun *run, const CulpritAnswer *found)
{
    const CulpritTested *tested =
        bsearch(&run->point, found->tested, found->n_tested, sizeof *tested, compare_with_tested);
    return tested && tested->has_best && found->status != CULPRIT_NO_CHANGE;
}

static void count_run(Counts by_side[2], const SearchRun *run, const CulpritAnswer *found)
{
    int side = side_of(run, found);
    by_side[side] = counts_add(by_side[side], reading_counts(run->reading));
}

bool culprit_builds_seem_to_differ(const GArray *runs)
{
    g_autoptr(GHashTable) by_commit = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; i < runs->len; i++) {
        const SearchRun *run = &g_array_index(runs, SearchRun, i);
        Counts *counts = g_hash_table_lookup(by_commit, GSIZE_TO_POINTER(run->point));
        if (!counts)
            g_hash_table_insert(by_commit, GSIZE_TO_POINTER(run->point),
                                counts = g_new0(Counts, 2));
        counts[run->clean_build] =
            counts_add(counts[run->clean_build], reading_counts(run->reading));
    }
    GHashTableIter commits;
    g_hash_table_iter_init(&commits, by_commit);
    for (void *counts; g_hash_table_iter_next(&commits, NULL, &counts);)
        if (fisher_two_sided(((Counts *)counts)[0], ((Counts *)counts)[1]) < HINT_P)
            return true;
    return false;
}

RigKind culprit_rig_kind(const CulpritAnswer *found)
{
    RigKind likeliest = RIG_BURSTS;
    for (RigKind kind = RIG_BURSTS; kind < RIG_KINDS; kind++)
        likeliest = found->rig[kind] > found->rig[likeliest] ? kind : likeliest;
    return found->rig[RIG_CALM] < UNLIKELY_CALM ? likeliest : RIG_CALM;
}

static RigChange change_at(uint64_t number, bool got_worse, Counts before, Counts all)
{
    Counts worse = got_worse ? counts_minus(all, before) : before;
    Counts better = counts_minus(all, worse);
    return (RigChange){ number, got_worse, 2 * (1 - counts_rate(worse)) < 1 - counts_rate(better),
                        counts_total(worse) > counts_total(better) };
}

RigChange culprit_rig_change(const GArray *runs, const CulpritAnswer *found)
{
    Counts all[2] = { 0 }, early[2] = { 0 };
    for (size_t i = 0; i < runs->len; i++)
        count_run(all, &g_array_index(runs, SearchRun, i), found);
    RigChange change = { 0 };
    double best = log(SHOWN * MAX(runs->len, 1));
    for (size_t i = 0; i < runs->len; i++) {
        const SearchRun *run = &g_array_index(runs, SearchRun, i);
        double fit = 0, excess = 0;
        for (int side = 0; side < 2; side++) {
            fit += culprit_fit_apart(early[side], all[side]);
            excess += (double)early[side].failed -
                      counts_rate(all[side]) * (double)counts_total(early[side]);
        }
        if (fit > best) {
            best = fit;
            change = change_at(run->number, excess < 0, counts_add(early[0], early[1]),
                               counts_add(all[0], all[1]));
        }
        count_run(early, run, found);
    }
    return change;
}

bool culprit_ends_ran_in_outage(const Graph *graph, const GArray *runs, const CulpritAnswer *found)
{
    g_autoptr(GArray) of_ends = g_array_new(false, false, sizeof(SearchRun));
    for (size_t i = 0; i < runs->len; i++) {
        const SearchRun *run = &g_array_index(runs, SearchRun, i);
        if (run->point == graph->old_end || run->point == graph->new_end)
            g_array_append_val(of_ends, *run);
    }
    RigChange change = culprit_rig_change(of_ends, found);
    return change.is_outage && change.is_mostly_worse;
}
