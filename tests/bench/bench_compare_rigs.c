/* False alarms and power of `compare` and `run --baseline` on simulated rigs.
 *
 *     bench_compare_rigs [COMPARISONS [RUNS [RIG [WAY]]]]
 *
 * RIG and WAY are globs. The rig "hangs" has boots that hang, beside a test that fails at 5%.
 */
#include "tests/support/compare_rig.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name;
    CompareTrial trial;
} WAYS[] = {
    { "Fisher's test on the counts", { COMPARE_COUNTS, .boards = 1, .switch_cost = 10 } },
    { "running both", { COMPARE_RUNNING, .boards = 1, .switch_cost = 10 } },
    { "running both, free switches", { COMPARE_RUNNING, .boards = 1 } },
    { "running both, 4 boards", { COMPARE_RUNNING, .boards = 4, .switch_cost = 10 } },
    { "stored runs", { COMPARE_STORED, .boards = 1, .switch_cost = 10 } },
    { "stored runs, 4 flashes", { COMPARE_STORED, .boards = 1, .switch_cost = 10, .flashes = 4 } },
    { "stored runs, 4 boards", { COMPARE_STORED, .boards = 4, .switch_cost = 10 } },
    { "stored runs, 4 separate boards",
      { COMPARE_STORED, .boards = 4, .switch_cost = 10, .boards_differ = true } },
    { "stored baseline", { COMPARE_BASELINE, .boards = 1, .switch_cost = 10 } },
    { "stored baseline, 4 boards", { COMPARE_BASELINE, .boards = 4, .switch_cost = 10 } },
};

/* `changed` is the same trial with a regression. */
static void print_row(const char *rig, const char *way, CompareTrial trial, CompareTrial changed,
                      unsigned count)
{
    CompareShares same = simulate_comparisons(trial, count);
    CompareShares worse = simulate_comparisons(changed, count);
    printf("%-20s %-30s %5.1f%% %5.1f%% %5.1f%% %5.1f%% %5.1f%% | %5.1f%% %5.1f%% %5.0f\n", rig,
           way, 100 * same.regressions, 100 * (same.regressions + same.improvements),
           100 * same.blind, 100 * same.lab_broke, 100 * same.clustered, 100 * worse.regressions,
           100 * worse.blind, worse.new_runs);
}

/* The regression is from 5 to 15%. */
static void print_failures(const char *way, CompareTrial trial, const char *rigs, unsigned count)
{
    for (trial.noise = 0; trial.noise <= NOISE_KINDS; trial.noise++) {
        const char *rig = trial.noise < NOISE_KINDS ? noise_names[trial.noise] : "random";
        CompareTrial changed = trial;
        changed.rates[1] = 0.15;
        if ((trial.noise < NOISE_LAYOUT || trial.noise == NOISE_KINDS) &&
            g_pattern_match_simple(rigs, rig))
            print_row(rig, way, trial, changed, count);
    }
}

/* The lab hangs one boot in twenty, and more in its bursts. The regression hangs two in five. */
static void print_hangs(const char *way, CompareTrial trial, unsigned count)
{
    trial.hangs[0] = trial.hangs[1] = 0.05;
    /* An abort ends a `run`, so stored runs hold only the hangs that were retried. */
    for (int retries = trial.way != COMPARE_RUNNING; retries <= 1; retries++)
        for (trial.hang_noise = NOISE_CALM; trial.hang_noise <= NOISE_BURST; trial.hang_noise++) {
            trial.retries_boots = retries;
            CompareTrial changed = trial;
            changed.hangs[1] = 0.4;
            g_autofree char *rig = g_strdup_printf("%s, %s", retries ? "retries" : "aborts",
                                                   noise_names[trial.hang_noise]);
            print_row(rig, way, trial, changed, count);
        }
}

int main(int argc, char **argv)
{
    unsigned count = argc > 1 ? strtoul(argv[1], NULL, 10) : 1000;
    const char *rigs = argc > 3 ? argv[3] : "*", *ways = argc > 4 ? argv[4] : "*";
    printf("%-51s %-34s | %s\n", "", "No change", "A regression");
    printf("%-20s %-30s exit 1  alarm    125    253 bursts | exit 1    125  runs\n", "rig", "way");
    for (size_t i = 0; i < G_N_ELEMENTS(WAYS); i++) {
        CompareTrial trial = WAYS[i].trial;
        trial.rates[0] = trial.rates[1] = 0.05;
        trial.runs = argc > 2 ? strtoul(argv[2], NULL, 10) : 200;
        if (!g_pattern_match_simple(ways, WAYS[i].name))
            continue;
        print_failures(WAYS[i].name, trial, rigs, count);
        if (trial.way != COMPARE_COUNTS && g_pattern_match_simple(rigs, "hangs"))
            print_hangs(WAYS[i].name, trial, count);
    }
    return 0;
}
