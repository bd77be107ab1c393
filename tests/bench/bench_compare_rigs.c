/* False alarms and power of `compare` and `run --baseline` on simulated rigs.
 *
 *     bench_compare_rigs [COMPARISONS [RUNS [RIG]]]
 */
#include "tests/support/compare_rig.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name;
    CompareWay way;
    size_t boards;
    double switch_cost;
} WAYS[] = {
    { "Fisher's test on the counts", COMPARE_COUNTS, 1, 10 },
    { "running both", COMPARE_RUNNING, 1, 10 },
    { "running both, free switches", COMPARE_RUNNING, 1, 0 },
    { "running both, 4 boards", COMPARE_RUNNING, 4, 10 },
    { "stored runs", COMPARE_STORED, 1, 10 },
    { "stored runs, 4 boards", COMPARE_STORED, 4, 10 },
    { "run --baseline", COMPARE_BASELINE, 1, 10 },
};

int main(int argc, char **argv)
{
    unsigned count = argc > 1 ? strtoul(argv[1], NULL, 10) : 1000;
    uint64_t runs = argc > 2 ? strtoul(argv[2], NULL, 10) : 200;
    printf("%-9s %-28s %10s %10s %10s %10s %10s\n", "rig", "way", "regression", "any alarm",
           "blind", "bursts", "5 to 15%");
    for (NoiseKind noise = 0; noise <= NOISE_KINDS; noise++) {
        const char *rig = noise < NOISE_KINDS ? noise_names[noise] : "random";
        if (noise == NOISE_LAYOUT || (argc > 3 && !g_str_equal(argv[3], rig)))
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(WAYS); i++) {
            CompareTrial trial = { WAYS[i].way, noise,          { 0.05, 0.05 },
                                   runs,        WAYS[i].boards, WAYS[i].switch_cost };
            CompareShares same = simulate_comparisons(trial, count);
            trial.rates[1] = 0.15;
            printf("%-9s %-28s %9.1f%% %9.1f%% %9.1f%% %9.1f%% %9.1f%%\n", rig, WAYS[i].name,
                   100 * same.regressions, 100 * (same.regressions + same.improvements),
                   100 * same.blind, 100 * same.clustered,
                   100 * simulate_comparisons(trial, count).regressions);
        }
    }
    return 0;
}
