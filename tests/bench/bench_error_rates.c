/* Prints the simulated error rates that docs/benchmarks.md quotes. */
#include <stdio.h>

#include "tests/support/error_rates.h"

static void print_suites(unsigned regressed, bool boschloo)
{
    SuiteOutcome outcome = simulate_suites(2000, regressed, boschloo);
    const Detection *rows[] = { &outcome.uncorrected, &outcome.holm, &outcome.holm_tarone };
    const char *names[] = { "no correction", "plain Holm", "Holm with exclusion" };
    for (int i = 0; i < 3; i++)
        printf("%s, %u regressed, %s: any false alarm %.2f%%, found %.1f%%\n",
               boschloo ? "Boschloo" : "Fisher", regressed, names[i], 100 * rows[i]->false_alarms,
               100 * rows[i]->found);
}

int main(void)
{
    print_suites(0, false);
    print_suites(10, false);
    print_suites(10, true);

    const double rates[][2] = { { 0.02, 0.02 }, { 0.1, 0.1 },  { 0.5, 0.5 },
                                { 0.05, 0.2 },  { 0.05, 0.5 }, { 0.05, 1 } };
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
        GateOutcome gate = simulate_gates(2000, rates[i][0], rates[i][1]);
        printf("baseline %g%%, run %g%%: bad %.1f%%, %.1f of 200 iterations\n", 100 * rates[i][0],
               100 * rates[i][1], 100 * gate.bad, gate.mean_runs);
    }

    const double bad_rates[] = { 0.05, 0.5 };
    for (size_t i = 0; i < 2; i++) {
        LabOutcome lab = simulate_labs(10000, bad_rates[i]);
        printf("one board at %g%%: pooled %.1f%%, stratified %.1f%%, board pointed out %.1f%%\n",
               100 * bad_rates[i], 100 * lab.pooled, 100 * lab.stratified, 100 * lab.pointed_out);
    }
    return 0;
}
