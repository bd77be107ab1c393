/* The real search of `reduce` against simulated lists of items.
 *
 *     bench_reduce [CASES [FIRST-SEED [ROW-GLOB]]]
 *
 * Runs include the confirmation and the builds that failed. An answer is wrong if it names other
 * items than were planted, or says that planted ones do not matter. Exits 1 if a row misses its
 * target. */
#include "tests/support/subset_scene.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    SubsetScene scene;
    double most_runs; /* the target; 0: none */
} ReduceRow;

static const double LEAST_EXACT = 0.95;

static const ReduceRow rows[] = {
    { "table: 1 always", { 1000, 1, .rate = 1 }, 20 },
    { "table: 2 always", { 1000, 2, .rate = 1 }, 32 },
    { "table: 3 always", { 1000, 3, .rate = 1 }, 44 },
    { "table: 1 at 70%", { 1000, 1, .rate = 0.7 }, 38 },
    { "table: 2 at 70%", { 1000, 2, .rate = 0.7 }, 68 },
    { "table: 3 at 70%", { 1000, 3, .rate = 0.7 }, 100 },
    { "table: 1 at 30%", { 1000, 1, .rate = 0.3 }, 105 },
    { "table: 2 at 30%", { 1000, 2, .rate = 0.3 }, 175 },
    { "table: 3 at 30%", { 1000, 3, .rate = 0.3 }, 240 },
    { "shape: 8 together", { 1000, 8, .rate = 1 }, 0 },
    { "shape: 30 of 100", { 100, 30, .rate = 1 }, 0 },
    { "shape: any 1 of 3", { 1000, 3, .any_one = true, .rate = 1 }, 0 },
    { "shape: 1 absent", { 1000, 0, 1, .rate = 0.7 }, 0 },
    { "shape: 1, and 1 absent", { 1000, 1, 1, .rate = 0.7 }, 0 },
    { "shape: the same, metric", { 1000, 1, 1, .gap = 4 }, 0 },
    { "shape: 2, metric", { 1000, 2, .gap = 4 }, 0 },
    { "shape: 2, 4 boards", { 1000, 2, .rate = 0.7, .workers = 4 }, 0 },
    { "builds: 8, 3 needs", { 8, 1, .rate = 1, .needs = 3 }, 0 },
    { "builds: 40, 15 needs", { 40, 2, .rate = 1, .needs = 15 }, 0 },
    { "builds: 200, 40 needs", { 200, 1, .rate = 0.7, .needs = 40 }, 0 },
    { "builds: stale", { 1000, 2, .rate = 0.7, .is_stale = true }, 0 },
    { "builds: 10% flaky", { 1000, 2, .rate = 0.7, .flaky_builds = 0.1 }, 0 },
    { "builds: cost 20", { 1000, 2, .rate = 0.3, .switch_cost = 20 }, 0 },
    { "rig: 90%, base 10%", { 1000, 2, .rate = 0.9, .base_rate = 0.1 }, 0 },
    { "rig: 50%, base 10%", { 1000, 2, .rate = 0.5, .base_rate = 0.1 }, 0 },
    { "rig: burst", { 1000, 2, .rate = 0.5, .noise = NOISE_BURST }, 0 },
    { "rig: step", { 1000, 2, .rate = 0.5, .noise = NOISE_STEP }, 0 },
    { "rig: wave", { 1000, 2, .rate = 0.5, .noise = NOISE_WAVE }, 0 },
    { "rig: flash", { 1000, 2, .rate = 0.5, .noise = NOISE_FLASH }, 0 },
    { "rig: recorded", { 1000, 2, .rate = 0.5, .noise = NOISE_RECORDED }, 0 },
    { "no cause: 20%", { 1000, .base_rate = 0.2 }, 0 },
    { "no cause: always", { 1000, .base_rate = 1 }, 0 },
    { "no cause: burst", { 1000, .noise = NOISE_BURST }, 0 },
    { "no cause: wave", { 1000, .noise = NOISE_WAVE }, 0 },
    { "no cause: recorded", { 1000, .noise = NOISE_RECORDED }, 0 },
};

static bool measure(const ReduceRow *row, guint cases, guint first_seed)
{
    bool has_cause = row->scene.needed || row->scene.absent;
    double runs = 0, builds = 0, broken = 0, repeated = 0, right = 0, wrong = 0;
    for (guint i = 0; i < cases; i++) {
        SubsetOutcome outcome = subset_scene_search(&row->scene, first_seed + i, false);
        bool is_right = has_cause ? outcome.is_exact : outcome.status == SUBSET_INDEPENDENT;
        runs += outcome.cost.runs;
        builds += outcome.cost.builds;
        broken += outcome.cost.failed_builds;
        repeated += outcome.repeated_breaks;
        right += is_right;
        wrong +=
            !is_right && (outcome.status == SUBSET_FOUND || outcome.status == SUBSET_INDEPENDENT);
    }
    bool met = !row->most_runs || (runs / cases <= row->most_runs && right / cases >= LEAST_EXACT);
    printf("%-24s %7.1f %7.1f %7.1f %7.1f %6.1f%% %6.1f%%%s\n", row->name, runs / cases,
           builds / cases, broken / cases, repeated / cases, 100 * right / cases,
           100 * wrong / cases, met ? "" : "  misses its target");
    fflush(stdout);
    return met;
}

int main(int argc, char **argv)
{
    guint cases = argc > 1 ? strtoul(argv[1], NULL, 10) : 100;
    guint first_seed = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;
    bool met = true;
    printf("%-24s %7s %7s %7s %7s %7s %7s\n", "", "runs", "builds", "broken", "again", "right",
           "wrong");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (g_pattern_match_simple(argc > 3 ? argv[3] : "*", rows[i].name))
            met &= measure(&rows[i], cases, first_seed);
    return !met;
}
