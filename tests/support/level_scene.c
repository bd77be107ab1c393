#include "tests/support/level_scene.h"

#include <math.h>

enum { BASE = 1000, RIG_SCALE = 5, BUILD_COST = 10, MOST_RUNS = 50000 };

/* Of the logarithm of skewed noise. */
static const double SKEW = 0.5;

typedef struct {
    const LevelScene *scene;
    Rig *rig; /* its rates are the levels */
    Noise noise;
    double flashes[SIMULATED_WORKERS];
} LevelRig;

static double measure(void *context, size_t point, const SearchRun *run, double time)
{
    LevelRig *own = context;
    const LevelScene *scene = own->scene;
    GRand *random = own->rig->random;
    double noise = noise_normal(random), variance = exp(SKEW * SKEW);
    if (scene->is_skewed)
        noise = (exp(SKEW * noise) - 1) / sqrt(variance * (variance - 1));
    if (g_rand_double(random) < scene->outliers)
        noise += g_rand_double_range(random, 5, 50);
    if (run->times.arrival != ARRIVAL_STAYED)
        own->flashes[run->worker] = noise_flash(&own->noise, random);
    noise += own->flashes[run->worker] + RIG_SCALE * noise_extra(&own->noise, time, random) +
             3 * (double)run->board;
    double value = own->rig->rate[point] + (scene->is_exact ? 0 : noise);
    return scene->is_coarse ? 2 * round(value / 2) : value;
}

static void count_finding(LevelTotals *totals, const LevelFinding *finding, const bool *is_culprit)
{
    bool holds = false;
    for (size_t i = 0; i < finding->suspects->len; i++)
        holds |= is_culprit[g_array_index(finding->suspects, LevelSuspect, i).point];
    bool is_list = finding->status == LEVEL_BLURRED || finding->status == LEVEL_HIDDEN;
    totals->named += finding->status == LEVEL_FOUND && holds;
    totals->wrong += finding->status == LEVEL_FOUND && !holds;
    totals->held += is_list && holds;
    totals->missed += is_list && !holds;
    totals->suspects += is_list ? finding->suspects->len : 0;
    totals->no_change += finding->status == LEVEL_NO_CHANGE;
    totals->gradual += finding->status == LEVEL_GRADUAL;
}

static bool is_listed(const GArray *findings, size_t point)
{
    for (size_t i = 0; i < findings->len; i++) {
        const LevelFinding *finding = &g_array_index(findings, LevelFinding, i);
        if (finding->status != LEVEL_NO_CHANGE && point > finding->older && point <= finding->newer)
            return true;
    }
    return false;
}

static void plant(Rig *rig, const LevelScene *scene, bool *is_culprit, bool *rebuilds)
{
    size_t n = rig->graph.n_points;
    double shift = g_rand_boolean(rig->random) ? scene->shift : -scene->shift;
    for (size_t i = 0; shift != 0 && i < MAX(scene->steps, 1); i++) {
        size_t culprit = rig_random_candidate(rig);
        is_culprit[culprit] = true;
        rig_change_rate(rig, culprit, shift);
    }
    for (size_t i = 0; i < n; i++) {
        rig->rate[i] +=
            scene->layout * noise_normal(rig->random) + scene->creep * (double)i / (double)n;
        rig->untestable[i] = i > 0 && i + 1 < n && g_rand_double(rig->random) < scene->broken_share;
        rebuilds[i] = scene->stale_stretch && i % scene->stale_stretch == 0 && !is_culprit[i];
    }
}

static void play(const LevelScene *scene, GRand *random, LevelTotals *totals)
{
    size_t n = scene->commits ? scene->commits : 1024;
    g_autoptr(Rig) rig = rig_new(scene->shape, n, BASE, random);
    g_autofree bool *is_culprit = g_new0(bool, n), *rebuilds = g_new0(bool, n);
    plant(rig, scene, is_culprit, rebuilds);
    SearchOptions limits = { MAX(scene->boards, 1),        .max_runs = MOST_RUNS,
                             .switch_cost = BUILD_COST,    .flash_cost = scene->flash_cost,
                             .seed = g_rand_int(random),   .shares_builds = scene->builders,
                             .n_builders = scene->builders };
    if (scene->stale_stretch)
        limits.switch_cost = limits.flash_cost = NAN;
    g_autoptr(Search) search = search_new(&rig->graph, &limits);
    LevelOptions options = { 0.95, .every_step = scene->every_step,
                             .samples = scene->every_step ? LEVEL_TRANSITIONS_SAMPLES
                                                          : LEVEL_BISECT_SAMPLES };
    LevelStrategy *strategy = level_strategy_new(search, &options);
    LevelRig own = { scene, rig, .noise = noise_standard(scene->rig, random) };
    SimulatedLab lab = { .measure = measure,
                         .context = &own,
                         .random = random,
                         .n_boards = scene->boards,
                         .host = scene->host,
                         .broken = rig->untestable,
                         .rebuilds = scene->stale_stretch ? rebuilds : NULL,
                         .clean_build_time = scene->stale_stretch ? 3 * BUILD_COST : 0 };
    SimulatedCost cost = simulate(search, &lab);
    g_autoptr(GArray) findings = level_strategy_findings(strategy);
    for (size_t i = 0; i < findings->len; i++)
        count_finding(totals, &g_array_index(findings, LevelFinding, i), is_culprit);
    const LevelFinding *first = &g_array_index(findings, LevelFinding, 0);
    if (!scene->every_step && first->status == LEVEL_NO_CHANGE) {
        totals->excluded += level_finding_excluded(first);
        totals->denied += level_finding_excluded(first) < scene->shift;
    }
    for (size_t point = 0; scene->every_step && point < n; point++)
        totals->omitted += is_culprit[point] && !is_listed(findings, point);
    totals->searches++;
    totals->runs += (double)cost.runs;
    totals->builds += (double)cost.builds;
    totals->time += cost.time;
}

LevelTotals level_scene_play(LevelScene scene, int searches, int seed)
{
    LevelTotals totals = { 0 };
    for (int i = 0; i < searches; i++) {
        guint32 key[] = { seed, i, (guint32)(scene.shift * 1e3), scene.rig };
        g_autoptr(GRand) random = g_rand_new_with_seed_array(key, G_N_ELEMENTS(key));
        play(&scene, random, &totals);
    }
    return totals;
}
