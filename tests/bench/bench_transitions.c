/* The searches behind `transitions`, on simulated rigs: bench_transitions [SEARCHES [GLOB]]
 * Exits 1 if a target is missed. */
#include "tests/support/transitions_rig.h"

#include <stdio.h>
#include <stdlib.h>

static OutputCost cost_of(size_t n_commits, const size_t *changes, size_t count, size_t n_workers)
{
    g_autoptr(GArray) strands = strands_of_line(n_commits);
    g_autofree OutputState *states = states_with_changes(n_commits, changes, count);
    g_autofree bool *visited = g_new0(bool, n_commits);
    TransitionOptions options = { .n_commits = n_commits, .n_channels = 1 };
    return simulate_outputs(strands, &options, n_workers, states, visited);
}

static bool bench_outputs(size_t n_workers, size_t searches)
{
    OutputCost cluster = cost_of(220, (size_t[]){ 55, 59, 65 }, 3, n_workers);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double builds = 0, rounds = 0;
    for (size_t i = 0; i < searches; i++) {
        size_t changes[8];
        draw_changes(random, 1000, 1, changes, G_N_ELEMENTS(changes));
        OutputCost cost = cost_of(1000, changes, G_N_ELEMENTS(changes), n_workers);
        builds += (double)cost.builds / (double)searches;
        rounds += (double)cost.rounds / (double)searches;
    }
    printf("%zu jobs: 220 commits, 3 changes: %zu visits in %zu rounds; "
           "1000 commits, 8 changes: %.1f visits in %.1f rounds\n",
           n_workers, cluster.builds, cluster.rounds, builds, rounds);
    return n_workers == 1 ? cluster.builds <= 14 && builds <= 59 : 3 * cluster.rounds <= 23;
}

static const struct {
    const char *name;
    RateRig rig;
} rigs[] = {
    { "0, 10, 50, 5%", { .n_commits = 1000, .n_rates = 4, .rates = { 0, 0.1, 0.5, 0.05 } } },
    { "same, anywhere",
      { .n_commits = 1000, .n_rates = 4, .rates = { 0, 0.1, 0.5, 0.05 }, .anywhere = true } },
    { "same, 64 commits", { .n_commits = 64, .n_rates = 4, .rates = { 0, 0.1, 0.5, 0.05 } } },
    { "same, 4 jobs",
      { .n_commits = 1000, .n_rates = 4, .rates = { 0, 0.1, 0.5, 0.05 }, .n_jobs = 4 } },
    { "same, 20% untestable",
      { .n_commits = 1000, .n_rates = 4, .rates = { 0, 0.1, 0.5, 0.05 }, .untestable = 0.2 } },
    { "same, 1 bad board of 4",
      { .n_commits = 1000,
        .n_rates = 4,
        .rates = { 0, 0.1, 0.5, 0.05 },
        .n_boards = 4,
        .bad_board = 0.4 } },
    { "0, 20, 0%", { .n_commits = 1000, .n_rates = 3, .rates = { 0, 0.2, 0 } } },
    { "40, 60, 40%", { .n_commits = 1000, .n_rates = 3, .rates = { 0.4, 0.6, 0.4 } } },
    { "10, 30, 50, 70, 90%",
      { .n_commits = 1000, .n_rates = 5, .rates = { 0.1, 0.3, 0.5, 0.7, 0.9 } } },
    { "0, 100, 0%", { .n_commits = 1000, .n_rates = 3, .rates = { 0, 1, 0 } } },
    { "30, 38%", { .n_commits = 1000, .n_rates = 2, .rates = { 0.3, 0.38 } } },
    { "30% throughout", { .n_commits = 1000, .n_rates = 1, .rates = { 0.3 } } },
    { "5%, 1 bad board of 4",
      { .n_commits = 1000, .n_rates = 1, .rates = { 0.05 }, .n_boards = 4, .bad_board = 0.4 } },
    { "calm: 5, 30, 5%", { 1000, 3, { 0.05, 0.3, 0.05 }, .noise = NOISE_CALM } },
    { "burst: 5, 30, 5%", { 1000, 3, { 0.05, 0.3, 0.05 }, .noise = NOISE_BURST } },
    { "burst: 5% throughout", { 1000, 1, { 0.05 }, .noise = NOISE_BURST } },
    { "step: 5, 30, 5%", { 1000, 3, { 0.05, 0.3, 0.05 }, .noise = NOISE_STEP } },
    { "step: 5% throughout", { 1000, 1, { 0.05 }, .noise = NOISE_STEP } },
    { "wave: 5, 30, 5%", { 1000, 3, { 0.05, 0.3, 0.05 }, .noise = NOISE_WAVE } },
    { "wave: 5% throughout", { 1000, 1, { 0.05 }, .noise = NOISE_WAVE } },
    { "flash: 5, 30, 5%", { 1000, 3, { 0.05, 0.3, 0.05 }, .noise = NOISE_FLASH } },
    { "flash: 5% throughout", { 1000, 1, { 0.05 }, .noise = NOISE_FLASH } },
    { "recorded: 5, 30, 5%", { 1000, 3, { 0.05, 0.3, 0.05 }, .noise = NOISE_RECORDED } },
    { "recorded: 5% throughout", { 1000, 1, { 0.05 }, .noise = NOISE_RECORDED } },
    { "build: 5, 30, 5%", { 1000, 3, { 0.05, 0.3, 0.05 }, .noise = NOISE_BUILD } },
    { "build: 5% throughout", { 1000, 1, { 0.05 }, .noise = NOISE_BUILD } },
    { "misbuild: 5, 30, 5%", { 1000, 3, { 0.05, 0.3, 0.05 }, .noise = NOISE_MISBUILD } },
    { "misbuild: 5% throughout", { 1000, 1, { 0.05 }, .noise = NOISE_MISBUILD } },
    { "layout: 5, 30, 5%", { 1000, 3, { 0.05, 0.3, 0.05 }, .noise = NOISE_LAYOUT } },
    { "layout: 5% throughout", { 1000, 1, { 0.05 }, .noise = NOISE_LAYOUT } },
    { "stored: none", { 1000, 4, { 0, 0.1, 0.5, 0.05 }, .stored_runs = 0 } },
    { "stored: none, brief", { 1000, 3, { 0, 0.5, 0 }, .undone_after = 20 } },
    { "stored: one run", { 1000, 4, { 0, 0.1, 0.5, 0.05 }, .stored_runs = 1 } },
    { "stored: ten runs", { 1000, 4, { 0, 0.1, 0.5, 0.05 }, .stored_runs = 10 } },
    { "stored: anywhere", { 1000, 4, { 0, 0.1, 0.5, 0.05 }, .anywhere = true, .stored_runs = 1 } },
    { "stored: brief", { 1000, 3, { 0, 0.5, 0 }, .undone_after = 20, .stored_runs = 1 } },
    { "stored: stale",
      { 1000, 4, { 0, 0.1, 0.5, 0.05 }, .stored_runs = 10, .stored_fault = STORED_STALE } },
    { "stored: outage",
      { 1000, 4, { 0, 0.1, 0.5, 0.05 }, .stored_runs = 10, .stored_fault = STORED_OUTAGE } },
    { "stored: burst", { 1000, 3, { 0.05, 0.3, 0.05 }, .noise = NOISE_BURST, .stored_runs = 1 } },
    { "stale: 5, 30%", { 1000, 2, { 0.05, 0.3 }, .rebuilds_every = 200 } },
    { "stale, burst: 5, 30%",
      { 1000, 2, { 0.05, 0.3 }, .noise = NOISE_BURST, .rebuilds_every = 200 } },
};

static bool bench_rates(const char *name, const RateRig *rig, size_t searches)
{
    RateScore score = simulate_rates(rig, searches, 2);
    double n = (double)searches;
    printf("%-24s %11.1f%% %9.1f%% %6.1f%% %6.1f%% %6.1f%% %9.1f%% %6.0f %6.0f %7.0f %6.0f\n", name,
           100 * score.all_large_found / n, 100 * score.all_found / n, 100 * score.any_wrong / n,
           100 * score.any_false / n, 100 * score.gave_up / n, 100 * score.dropped_builds / n,
           score.runs / n, score.builds / n, score.returns / n, score.time / n);
    printf("    missed one and exited 0: %.1f%%; built all clean for a while: %.1f%%\n",
           100 * score.missed_silently / n, 100 * score.went_clean / n);
    printf("    said: stale builds %.0f%%, bursts %.0f%%, drift %.0f%%, flashes %.0f%%, a moment "
           "%.0f%%, an outage %.0f%%\n",
           100 * score.blamed_builds / n, 100 * score.kinds[RIG_BURSTS] / n,
           100 * score.kinds[RIG_DRIFTS] / n, 100 * score.kinds[RIG_FLASHES] / n,
           100 * score.moments / n, 100 * score.outages / n);
    fflush(stdout);
    /* On the layout rig every commit differs from its parent, so the search need only end. A
     * brief change falls between the samples, unless stored runs show it. */
    return rig->noise == NOISE_LAYOUT || (rig->undone_after && rig->stored_runs == 0) ||
           (score.all_large_found >= 0.9 * n && score.missed_silently <= 0.05 * n &&
            score.any_wrong <= 0.05 * n);
}

int main(int argc, char **argv)
{
    size_t searches = argc > 1 ? strtoul(argv[1], NULL, 10) : 500;
    bool met = bench_outputs(1, searches);
    met &= bench_outputs(4, searches);
    printf("\n%-24s %12s %10s %7s %7s %7s %10s %6s %6s %7s %6s\n", "--rates", "large found",
           "all found", "wrong", "false", "gave up", "only clean", "runs", "builds", "returns",
           "time");
    for (size_t i = 0; i < G_N_ELEMENTS(rigs); i++)
        if (argc < 3 || g_pattern_match_simple(argv[2], rigs[i].name))
            met &= bench_rates(rigs[i].name, &rigs[i].rig, searches);
    return !met;
}
