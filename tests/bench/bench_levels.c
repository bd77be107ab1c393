/* Simulated searches for a change of a number. usage: bench_levels [SEARCHES [SEED [GLOB]]] */
#include "tests/support/level_scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const struct {
    const char *name;
    LevelScene scene;
} rows[] = {
    { "shift 0.5", { .shift = 0.5 } },
    { "shift 1", { .shift = 1 } },
    { "shift 2", { .shift = 2 } },
    { "shift 5", { .shift = 5 } },
    { "exact", { 1, .is_exact = true } },
    { "rough: skewed, outliers", { 1, .is_skewed = true, .outliers = 0.05 } },
    { "rough: bursts", { 1, .rig = NOISE_BURST } },
    { "rough: step", { 1, .rig = NOISE_STEP } },
    { "rough: wave", { 1, .rig = NOISE_WAVE } },
    { "layout, shift 1", { 1, .layout = 0.3 } },
    { "none", { .shift = 0 } },
    { "none, layout", { .layout = 0.3 } },
    { "more: none, bursts", { .rig = NOISE_BURST } },
    { "more: none, wave", { .rig = NOISE_WAVE } },
    { "more: none, layout 3", { .layout = 3 } },
    { "more: layout, shift 0.5", { 0.5, .layout = 0.3 } },
    { "more: flashes differ", { 1, .rig = NOISE_FLASH } },
    { "more: coarse clock", { 1, .is_coarse = true } },
    { "more: returning costs 10", { 1, .flash_cost = 10 } },
    { "more: merges", { 2, .shape = RIG_TANGLE } },
    { "more: 4 boards", { 1, .boards = 4 } },
    { "more: 4 boards, 2 builders", { 1, .boards = 4, .builders = 2 } },
    { "more: 4 boards, builds take turns", { 5, .boards = 4, .host = HOST_LOCKED } },
    { "more: 20% broken", { 2, .broken_share = 0.2 } },
    { "more: stale builds", { 5, .stale_stretch = 16 } },
    { "more: 3 steps of 5", { 5, .steps = 3 } },
    { "more: creep of 5", { .creep = 5 } },
    { "every: 3 steps of 2", { 2, .steps = 3, .every_step = true } },
    { "every: 3 steps of 20", { 20, .steps = 3, .every_step = true } },
    { "every: 10 exact steps", { 1, .steps = 10, .is_exact = true, .every_step = true } },
    { "every: 3 steps of 5, layout", { 5, .steps = 3, .layout = 0.3, .every_step = true } },
    { "every: creep of 5", { .creep = 5, .every_step = true } },
    { "every: creep of 5, step of 5", { 5, .creep = 5, .every_step = true } },
    { "every: 3 steps of 40, layout 3", { 40, .steps = 3, .layout = 3, .every_step = true } },
    { "every: 12 steps of 10", { 10, .steps = 12, .every_step = true } },
    { "every: 12 steps of 10, layout 1", { 10, .steps = 12, .layout = 1, .every_step = true } },
    { "every: 3 steps of 2, layout", { 2, .steps = 3, .layout = 0.3, .every_step = true } },
    { "every: 3 steps of 5, bursts", { 5, .steps = 3, .rig = NOISE_BURST, .every_step = true } },
    { "every: none, layout", { .layout = 0.3, .every_step = true } },
    { "every: none, layout 1", { .layout = 1, .every_step = true } },
    { "every: none, layout 3", { .layout = 3, .every_step = true } },
    { "every: none", { .every_step = true } },
};

int main(int argc, char **argv)
{
    int searches = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1000;
    int seed = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1;
    printf("%-30s %6s %6s %6s %6s %6s %6s %8s %6s %7s %8s %6s %6s %6s %6s\n", "per 100 searches",
           "named", "wrong", "held", "missed", "none", "denied", "excluded", "creep", "omitted",
           "suspects", "runs", "builds", "time", "CPU ms");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (argc > 3 && !g_pattern_match_simple(argv[3], rows[i].name))
            continue;
        clock_t start = clock();
        LevelTotals sum = level_scene_play(rows[i].scene, searches, seed);
        double each = 1 / sum.searches;
        printf("%-30s %6.1f %6.1f %6.1f %6.1f %6.1f %6.1f %8.2f %6.1f %7.1f %8.1f %6.0f %6.1f "
               "%6.0f %6.0f\n",
               rows[i].name, 100 * each * sum.named, 100 * each * sum.wrong, 100 * each * sum.held,
               100 * each * sum.missed, 100 * each * sum.no_change, 100 * each * sum.denied,
               sum.excluded / MAX(sum.no_change, 1), 100 * each * sum.gradual,
               100 * each * sum.omitted, sum.suspects / MAX(sum.held + sum.missed, 1),
               each * sum.runs, each * sum.builds, each * sum.time,
               each * 1000 * (double)(clock() - start) / CLOCKS_PER_SEC);
        fflush(stdout);
    }
    return 0;
}
