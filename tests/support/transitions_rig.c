#include "tests/support/transitions_rig.h"

#include <math.h>
#include <stdlib.h>

static int compare_sizes(const void *a, const void *b)
{
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

void draw_changes(GRand *random, size_t n_commits, size_t apart, size_t *changes, size_t count)
{
    size_t slack = n_commits - (count + 1) * apart + 1;
    for (size_t i = 0; i < count; i++)
        changes[i] = g_rand_int_range(random, 0, (gint32)slack);
    qsort(changes, count, sizeof *changes, compare_sizes);
    for (size_t i = 0; i < count; i++)
        changes[i] += (i + 1) * apart;
}

static size_t changes_up_to(const size_t *changes, size_t count, size_t commit)
{
    size_t passed = 0;
    while (passed < count && changes[passed] <= commit)
        passed++;
    return passed;
}

OutputState *states_with_changes(size_t n_commits, const size_t *changes, size_t count)
{
    OutputState *states = g_new(OutputState, n_commits);
    for (size_t i = 0; i < n_commits; i++)
        states[i] = 1 + changes_up_to(changes, count, i);
    return states;
}

OutputCost simulate_outputs(GArray *strands, const TransitionOptions *options, size_t n_workers,
                            const OutputState *states, bool *visited)
{
    g_autoptr(TransitionSearch) search = transition_search_new(strands, options);
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(Visit));
    g_autofree size_t *ends_at = g_new(size_t, options->n_commits);
    OutputCost cost = { 0 };
    for (;;) {
        Visit visit;
        while (queue->len < n_workers && transition_search_next(search, n_workers, &visit)) {
            g_assert(!visited[visit.commit]);
            visited[visit.commit] = true;
            ends_at[visit.commit] = cost.rounds + 1;
            cost.builds++;
            g_array_append_val(queue, visit);
        }
        if (queue->len == 0)
            return cost;
        visit = g_array_index(queue, Visit, 0);
        g_array_remove_index(queue, 0);
        cost.rounds = ends_at[visit.commit];
        transition_search_record(search, visit, states + visit.commit * options->n_channels);
    }
}

enum { SWITCH_COST = 10, FLASH_COST = 1 };

typedef struct {
    const RateRig *rig;
    GRand *random;
    size_t changes[RIG_MOST_RATES];
    bool *untestable;
    RateEvidence *evidence;
    RateScore *score;
    bool went_clean;
} RateWorld;

static double rate_of(void *context, size_t commit, size_t board)
{
    const RateWorld *world = context;
    const RateRig *rig = world->rig;
    double rate = rig->rates[changes_up_to(world->changes, rig->n_rates - 1, commit)];
    return 1 - (1 - rate) * (1 - (board == 0 ? rig->bad_board : 0));
}

static void watch_builds(void *context, G_GNUC_UNUSED const SearchRun *run)
{
    RateWorld *world = context;
    world->went_clean |= world->evidence->only_clean;
}

static void judge(const RateWorld *world, const Search *search)
{
    g_autoptr(RateFindings) findings = rate_evidence_weigh(world->evidence);
    size_t count = world->rig->n_rates - 1;
    bool found[RIG_MOST_RATES] = { false }, any_false = false, any_wrong = false, all = true,
         all_large = true, claims_all = findings->doubts->len == 0;
    for (size_t i = 0; i < findings->changes->len; i++) {
        const RateChange *change = &g_array_index(findings->changes, RateChange, i);
        size_t before = changes_up_to(world->changes, count, change->older);
        bool real = before < changes_up_to(world->changes, count, change->newer);
        bool is_named = rate_change_is_named(search, change);
        any_wrong |= is_named && !real;
        any_false |= !real;
        claims_all &= is_named;
        found[before] |= real && is_named;
    }
    for (size_t i = 0; i < count; i++) {
        all &= found[i];
        all_large &= found[i] || fabs(world->rig->rates[i + 1] - world->rig->rates[i]) < 0.1999;
    }
    world->score->any_false += any_false;
    world->score->any_wrong += any_wrong;
    world->score->gave_up += rate_strategy_has_given_up(search);
    world->score->went_clean += world->went_clean;
    world->score->dropped_builds += world->evidence->only_clean;
    Unsteadiness rig = rate_unsteadiness(search, world->evidence, findings);
    world->score->blamed_builds += rig.has_stale_builds;
    world->score->kinds[rig.kind]++;
    world->score->outages += rig.change.is_outage;
    world->score->moments += rig.change.number > 0;
    world->score->all_found += all;
    world->score->missed_silently += !all_large && claims_all && !rig.change.is_outage;
    world->score->all_large_found += all_large;
}

static Counts *draw_stored(RateWorld *world)
{
    const RateRig *rig = world->rig;
    Counts *stored = g_new0(Counts, rig->n_commits);
    for (size_t run = 0; (double)run < rig->stored_runs * (double)rig->n_commits; run++) {
        size_t commit = (size_t)((double)run / rig->stored_runs);
        size_t built = rig->stored_fault == STORED_STALE ? MIN(commit, world->changes[0]) : commit;
        double rate = rate_of(world, built, 1);
        if (rig->stored_fault == STORED_OUTAGE && 10 * commit / rig->n_commits == 4)
            rate += (1 - rate) / 2;
        bool failed = g_rand_double(world->random) < rate;
        stored[commit] = counts_add(stored[commit], (Counts){ failed, !failed });
    }
    return stored;
}

static void run_search(RateWorld *world)
{
    const RateRig *rig = world->rig;
    Graph line = { .n_points = rig->n_commits, .new_end = rig->n_commits - 1 };
    SearchOptions options = { MAX(1, MAX(rig->n_boards, rig->n_jobs)), .switch_cost = SWITCH_COST,
                              .flash_cost = FLASH_COST, .seed = g_rand_int(world->random) };
    g_autoptr(Search) search = search_new(&line, &options);
    g_autofree Counts *stored = draw_stored(world);
    rate_strategy_start(search, world->evidence, RATE_DEFAULT_SAMPLES, stored);
    g_autofree bool *rebuilds = g_new0(bool, rig->n_commits);
    for (size_t i = 0; rig->rebuilds_every && i < rig->n_commits; i += rig->rebuilds_every)
        rebuilds[i] = true;
    SimulatedCost cost =
        simulate(search, &(SimulatedLab){ .rate = rate_of,
                                          .on_run = watch_builds,
                                          .context = world,
                                          .random = world->random,
                                          .noise = noise_standard(rig->noise, world->random),
                                          .rebuilds = rig->rebuilds_every ? rebuilds : NULL,
                                          .n_boards = rig->n_boards,
                                          .has_fast_board = rig->bad_board > 0,
                                          .broken = world->untestable,
                                          .flaky_builds = rig->flaky_builds,
                                          .lab_faults = rig->lab_faults,
                                          .loses_board_at = rig->retire_after });
    world->score->runs += cost.runs;
    world->score->builds += cost.builds;
    world->score->returns += cost.returns;
    world->score->time += cost.time;
    judge(world, search);
}

RateScore simulate_rates(const RateRig *rig, size_t searches, guint32 seed)
{
    RateScore score = { .searches = searches };
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    RateQuestion question = { rig->n_commits, MAX(rig->n_boards, 1), 0.05, 0.2, true };
    for (size_t i = 0; i < searches; i++) {
        g_autoptr(RateEvidence) evidence = rate_evidence_new(&question);
        g_autofree bool *untestable = g_new(bool, rig->n_commits);
        RateWorld world = { rig, random, { 0 }, untestable, evidence, .score = &score };
        draw_changes(random, rig->n_commits, rig->anywhere ? 1 : rig->n_commits / 8, world.changes,
                     rig->n_rates - 1);
        if (rig->undone_after)
            world.changes[1] = world.changes[0] + rig->undone_after;
        for (size_t k = 0; k < rig->n_commits; k++)
            untestable[k] = g_rand_double(random) < rig->untestable;
        for (size_t k = 0; k + 1 < rig->n_rates; k++)
            untestable[world.changes[k] - 1] = untestable[world.changes[k]] = false;
        run_search(&world);
    }
    return score;
}
