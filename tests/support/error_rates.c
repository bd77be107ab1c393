#include "tests/support/error_rates.h"

#include <glib.h>

#include "stats/correction.h"
#include "stats/fisher.h"
#include "stats/outlier.h"
#include "stats/stratified.h"
#include "stats/unconditional.h"
#include "tests/support/compare_rig.h"

enum { CASES = 5000, FLAKY = 50, SUITE_RUNS = 100, GATE_RUNS = 200, BOARDS = 4, SEED = 1 };

static Counts draw(GRand *random, unsigned runs, double rate)
{
    uint64_t failed = 0;
    for (unsigned i = 0; i < runs && rate > 0; i++)
        failed += g_rand_double(random) < rate;
    return (Counts){ failed, runs - failed };
}

static void score(Detection *detection, const Hypothesis *cases, unsigned regressed,
                  unsigned comparisons)
{
    bool false_alarm = false;
    for (unsigned i = 0; i < CASES; i++) {
        if (cases[i].adjusted > SIMULATED_ALPHA)
            continue;
        if (i < regressed)
            detection->found += 1.0 / regressed / comparisons;
        else
            false_alarm = true;
    }
    detection->false_alarms += (double)false_alarm / comparisons;
}

SuiteOutcome simulate_suites(unsigned comparisons, unsigned regressed, bool boschloo)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autofree Hypothesis *cases = g_new(Hypothesis, CASES);
    SuiteOutcome outcome = { 0 };
    for (unsigned round = 0; round < comparisons; round++) {
        for (unsigned i = 0; i < CASES; i++) {
            double rate = i < FLAKY ? g_rand_double_range(random, 0.01, 0.3) : 0;
            Counts old = draw(random, SUITE_RUNS, rate);
            Counts new = draw(random, SUITE_RUNS, rate + (i < regressed ? 0.25 : 0));
            double p = (boschloo ? boschloo_two_sided : fisher_two_sided)(old, new);
            double least = (boschloo ? unconditional_least : fisher_two_sided_least)(old, new);
            cases[i] = (Hypothesis){ p, least, p };
        }
        score(&outcome.uncorrected, cases, regressed, comparisons);
        correct_holm(cases, CASES);
        score(&outcome.holm_tarone, cases, regressed, comparisons);
        for (unsigned i = 0; i < CASES; i++)
            cases[i].least = 0;
        correct_holm(cases, CASES);
        score(&outcome.holm, cases, regressed, comparisons);
    }
    return outcome;
}

GateOutcome simulate_gates(unsigned gates, double baseline_rate, double rate)
{
    CompareTrial trial = {
        COMPARE_BASELINE, NOISE_CALM, { baseline_rate, rate }, GATE_RUNS, .boards = 1
    };
    CompareShares shares = simulate_comparisons(trial, gates);
    return (GateOutcome){ shares.regressions, shares.new_runs };
}

LabOutcome simulate_labs(unsigned comparisons, double bad_rate)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    LabOutcome outcome = { 0 };
    for (unsigned round = 0; round < comparisons; round++) {
        Stratum strata[BOARDS], all = { 0 };
        Counts counts[2 * BOARDS];
        for (int board = 0; board < BOARDS; board++) {
            double rate = board ? 0.05 : bad_rate;
            counts[board] = draw(random, 25, rate);
            counts[BOARDS + board] = draw(random, board ? 15 : 60, rate);
            strata[board] = (Stratum){ counts[board], counts[BOARDS + board] };
            all.old = counts_add(all.old, strata[board].old);
            all.new = counts_add(all.new, strata[board].new);
        }
        double p[BOARDS];
        outlier_boards(counts, 2, BOARDS, p);
        outcome.pooled += fisher_two_sided(all.old, all.new) <= SIMULATED_ALPHA;
        outcome.stratified += stratified_two_sided(strata, BOARDS) <= SIMULATED_ALPHA;
        outcome.pointed_out += MIN(MIN(p[0], p[1]), MIN(p[2], p[3])) <= SIMULATED_ALPHA;
    }
    return (LabOutcome){ outcome.pooled / comparisons, outcome.stratified / comparisons,
                         outcome.pointed_out / comparisons };
}
