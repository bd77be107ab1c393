/* Error rates and power of `history`, on simulated series. Usage: bench_history [HISTORIES [SEED]]
 */
#include "tests/support/history_rig.h"

#include <stdio.h>

static void print_score(HistoryScore score)
{
    printf(" noticed %5.1f%%  doubted %5.1f%%  within 10 %5.1f%%  range holds %5.1f%%  %.2f ms\n",
           100 * score.noticed, 100 * score.doubted, 100 * score.near, 100 * score.held,
           1000 * score.seconds);
}

int main(int argc, char **argv)
{
    size_t histories = argc > 1 ? g_ascii_strtoull(argv[1], NULL, 10) : 1000;
    uint32_t seed = argc > 2 ? g_ascii_strtoull(argv[2], NULL, 10) : 1;
    static const RateScene rates[] = {
        { 1, 1000, 500, 0.01, 0.01, 0.01, .bursts = BURSTS_NONE },
        { 1, 1000, 500, 0.1, 0.1, 0.01, .bursts = BURSTS_NONE },
        { 1, 1000, 500, 0, 0.02, 0.01, .bursts = BURSTS_NONE },
        { 1, 1000, 500, 0, 0.05, 0.01, .bursts = BURSTS_NONE },
        { 1, 1000, 500, 0.05, 0.15, 0.01, .bursts = BURSTS_NONE },
        { 1, 1000, 900, 0.05, 0.15, 0.01, .bursts = BURSTS_NONE },
        { 1, 1000, 500, 0.05, 0.05, 0.05, .bursts = BURSTS_OF_CASES },
        { 1, 90, 45, 0.05, 0.05, 0.05, .bursts = BURSTS_OF_CASES },
        { 1, 300, 150, 0.05, 0.05, 0.05, .bursts = BURSTS_OF_CASES },
        { 1, 90, 45, 0, 0, 0.05, .bursts = BURSTS_OF_CASES },
        { 1, 1000, 500, 0, 0, 0.05, .bursts = BURSTS_OF_CASES },
        { 1, 90, 45, 0.05, 0.05, 0.05, BURSTS_OF_CASES, { 0.1, 10, 0.5 } },
        { 1, 90, 45, 0.05, 0.05, 0.05, BURSTS_OF_CASES, { 0.05, 5, 0.9 } },
        { 1, 90, 45, 0, 0.2, 0.05, .bursts = BURSTS_NONE },
        { 1, 90, 60, 0.02, 0.5, 0.05, .bursts = BURSTS_NONE },
        { 50, 90, 45, 0.05, 0.05, 0.05, .bursts = BURSTS_NONE },
        { 50, 90, 45, 0.05, 0.05, 0.05, .bursts = BURSTS_OF_FIRST },
        { 50, 90, 45, 0.05, 0.05, 0.05, .bursts = BURSTS_OF_CASES },
        { 50, 90, 45, 0.05, 0.05, 0.05, .bursts = BURSTS_OF_SUITE },
        { 50, 1000, 500, 0.05, 0.05, 0.05, .bursts = BURSTS_NONE },
        { 50, 1000, 500, 0.05, 0.05, 0.05, .bursts = BURSTS_OF_CASES },
        { 50, 1000, 500, 0.05, 0.05, 0.05, .bursts = BURSTS_OF_SUITE },
        { 50, 90, 60, 0.02, 0.5, 0.05, .bursts = BURSTS_NONE },
        { 50, 90, 87, 0, 1, 0.05, .bursts = BURSTS_NONE },
        { 50, 1000, 500, 0.05, 0.3, 0.05, .bursts = BURSTS_OF_CASES },
    };
    static const char *const bursts[] = { "none", "of cases", "of suite", "of first" };
    for (const RateScene *scene = rates; scene < rates + G_N_ELEMENTS(rates); scene++) {
        printf("%2zu x %4zu, %3g to %3g%% at %3zu, alpha %g%%, bursts %-8s", scene->cases,
               scene->points, 100 * scene->before, 100 * scene->after, scene->at,
               100 * scene->alpha, bursts[scene->bursts]);
        print_score(history_rig_rates(*scene, scene->cases > 1 ? histories / 4 : histories, seed));
    }
    static const LevelScene levels[] = {
        { 0, 0, 0 }, { 0, 0, 0.02 }, { 0, 0.5, 0 },  { 0.5, 0, 0 },
        { 1, 0, 0 }, { 2, 0, 0 },    { 1, 0, 0.02 }, { 1, 0.5, 0 }
    };
    for (const LevelScene *scene = levels; scene < levels + G_N_ELEMENTS(levels); scene++) {
        printf("step %3g, AR(%3g), outliers %g%%", scene->step, scene->correlation,
               100 * scene->outliers);
        print_score(history_rig_levels(*scene, histories, seed));
    }
    return 0;
}
