/* False alarms and power of `compare --metric`, for docs/benchmarks.md.
 * usage: bench_compare_metrics [COMPARISONS] */
#include "tests/support/metric_rig.h"

#include <stdio.h>

static void print_row(MetricTrial trial, unsigned count)
{
    static const double shifts[] = { 0, 1, 2, 5 };
    printf("| %s | %u |", metric_rig_names[trial.rig], trial.runs);
    for (size_t i = 0; i < G_N_ELEMENTS(shifts); i++) {
        trial.shift = shifts[i];
        MetricShares shares = simulate_metric_comparisons(trial, count);
        printf(" %.1f (%.0f) |", 100 * shares.regressions, 100 * shares.undecided);
        if (!i)
            printf(" %.0f |", 100 * shares.covered);
    }
    printf("\n");
}

int main(int argc, char **argv)
{
    unsigned count = argc > 1 ? strtoul(argv[1], NULL, 10) : 1000;
    for (int is_shuffled = 1; is_shuffled >= 0; is_shuffled--) {
        printf("\n%s: %% that exit 1 (%% that exit 125)\n\n", is_shuffled ? "Shuffled" : "Stored");
        printf("| Rig | Runs | No change | Interval holds 1 | Shift 1 | Shift 2 | Shift 5 |\n");
        printf("|---|---|---|---|---|---|---|\n");
        for (MetricRig rig = 0; rig < METRIC_RIG_KINDS; rig++)
            for (unsigned runs = 20; runs <= 100; runs *= 5)
                print_row((MetricTrial){ .rig = rig, .is_shuffled = is_shuffled, .runs = runs },
                          count);
    }
    return 0;
}
