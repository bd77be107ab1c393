#include "tests/support/history_rig.h"

#include "stats/history/level_cuts.h"
#include "stats/history/rate_cuts.h"

#include <math.h>
#include <time.h>

enum { NEAR = 10, LEVEL_POINTS = 1000 };
static const double CONFIDENCE = 0.95;

static void score_cuts(HistoryScore *score, const GArray *cuts, size_t at)
{
    bool is_near = false, is_held = false;
    for (size_t i = 0; i < cuts->len; i++) {
        const SeriesCut *cut = &g_array_index(cuts, SeriesCut, i);
        is_near |= cut->at + NEAR >= at && cut->at <= at + NEAR;
        is_held |= cut->earliest <= at && at <= cut->latest;
    }
    score->near += is_near;
    score->held += is_held;
}

static HistoryScore as_shares(HistoryScore score, double histories)
{
    return (HistoryScore){ score.noticed / histories, score.doubted / histories,
                           score.near / histories, score.held / fmax(1, score.noticed),
                           score.seconds / CLOCKS_PER_SEC / histories };
}

typedef struct {
    size_t points;
    bool *failed;
} Drawn;

static size_t load(size_t index, Counts *points, void *context)
{
    const Drawn *drawn = context;
    for (size_t i = 0; i < drawn->points; i++) {
        bool failed = drawn->failed[index * drawn->points + i];
        points[i] = (Counts){ failed, !failed };
    }
    return drawn->points;
}

static void draw_bursts(bool *in_burst, size_t points, BurstShape shape, GRand *random)
{
    double ends = 1 / shape.length, starts = ends * shape.share / (1 - shape.share);
    for (size_t i = 0; i < points; i++) {
        double chance = !i ? shape.share : in_burst[i - 1] ? 1 - ends : starts;
        in_burst[i] = g_rand_double(random) < chance;
    }
}

static void draw_rates(RateScene scene, bool *failed, GRand *random)
{
    BurstShape shape = scene.shape.share ? scene.shape : (BurstShape){ 0.05, 5, 0.5 };
    g_autofree bool *in_burst = g_new0(bool, scene.points);
    for (size_t item = 0; item < scene.cases; item++) {
        double steady = g_rand_double_range(random, 0.01, 0.2);
        if (scene.bursts == BURSTS_OF_CASES || (scene.bursts != BURSTS_NONE && !item))
            draw_bursts(in_burst, scene.points, shape, random);
        else if (scene.bursts == BURSTS_OF_FIRST)
            memset(in_burst, 0, scene.points);
        for (size_t i = 0; i < scene.points; i++) {
            double rate = item ? steady : i < scene.at ? scene.before : scene.after;
            *failed++ =
                g_rand_double(random) < rate + (in_burst[i] ? (1 - rate) * shape.strength : 0);
        }
    }
}

HistoryScore history_rig_rates(RateScene scene, size_t histories, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree bool *failed = g_new(bool, scene.cases *scene.points);
    RateSuite suite = { scene.cases, scene.points, load, &(Drawn){ scene.points, failed } };
    HistoryScore score = { 0 };
    for (size_t i = 0; i < histories; i++) {
        draw_rates(scene, failed, random);
        clock_t start = clock();
        g_autoptr(RateCuts) found = rate_cuts_find(&suite, scene.alpha, CONFIDENCE);
        score.seconds += (double)(clock() - start);
        bool any = false, may_have_risen = false;
        for (size_t j = 0; j < (scene.before == scene.after ? scene.cases : 1); j++) {
            may_have_risen |= found->may_have_risen[j];
            any |= ((GArray *)found->cuts->pdata[j])->len > 0;
        }
        score.noticed += any;
        score.doubted += may_have_risen && !any;
        score_cuts(&score, found->cuts->pdata[0], scene.at);
    }
    return as_shares(score, (double)histories);
}

static double draw_normal(GRand *random)
{
    double radius = sqrt(-2 * log1p(-g_rand_double(random)));
    return radius * cos(2 * G_PI * g_rand_double(random));
}

HistoryScore history_rig_levels(LevelScene scene, size_t histories, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    HistoryScore score = { 0 };
    for (size_t i = 0; i < histories; i++) {
        double values[LEVEL_POINTS], noise = draw_normal(random);
        for (size_t j = 0; j < LEVEL_POINTS; j++) {
            noise = scene.correlation * noise +
                    sqrt(1 - scene.correlation * scene.correlation) * draw_normal(random);
            values[j] = 100 + noise + (j >= LEVEL_POINTS / 2 ? scene.step : 0) +
                        (g_rand_double(random) < scene.outliers ? 10 : 0);
        }
        clock_t start = clock();
        g_autoptr(GArray) cuts = level_cuts_find(values, LEVEL_POINTS, 0.05, CONFIDENCE);
        score.seconds += (double)(clock() - start);
        score.noticed += cuts->len > 0;
        score_cuts(&score, cuts, LEVEL_POINTS / 2);
    }
    return as_shares(score, (double)histories);
}
