#include "tests/support/metric_rig.h"

#include "reports/count/metric_comparison.h"
#include "stats/search/blocks.h"
#include "stats/search/survey.h"

#include <math.h>

static const double NOISE = 0.05;

const char *const metric_rig_names[] = { "calm", "outliers", "correlated", "burst",    "ramp",
                                         "walk", "flash",    "layout 0.3", "layout 1", "layout 3" };

typedef struct {
    MetricTrial trial;
    GRand *random;
    double state, flash, layout[SIDE_COUNT];
    unsigned time;
} NumberRig;

static double normal(GRand *random)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return radius * cos(2 * G_PI * g_rand_double(random));
}

static double next_noise(NumberRig *rig, Side side)
{
    double noise = normal(rig->random), luck = g_rand_double(rig->random);
    switch (rig->trial.rig) {
    case METRIC_RIG_OUTLIERS:
        return noise + (luck < 0.05 ? log(1 + 40 * luck) / NOISE : 0);
    case METRIC_RIG_CORRELATED:
        return rig->state = 0.5 * rig->state + sqrt(0.75) * noise;
    case METRIC_RIG_BURST:
        if (luck < (!rig->time ? 0.2 : rig->state > 0 ? 1 / 20.0 : 1 / 80.0))
            rig->state = 3 - rig->state;
        return noise + rig->state;
    case METRIC_RIG_RAMP:
        return noise + 1.5 * rig->time / rig->trial.runs;
    case METRIC_RIG_WALK:
        return noise + (rig->state += 0.2 * normal(rig->random));
    case METRIC_RIG_FLASH:
        return noise + rig->flash;
    case METRIC_RIG_LAYOUT:
    case METRIC_RIG_LAYOUT_1:
    case METRIC_RIG_LAYOUT_3:
        return noise + rig->layout[side];
    default:
        return noise;
    }
}

static void add_run(NumberRig *rig, Sample *sample, Side side, BlockRound round)
{
    g_autoptr(Iteration) iteration = iteration_new();
    StepResult *step = step_result_new("test", "test", "test");
    g_ptr_array_add(iteration->steps, step);
    step->is_test = true;
    step_result_set_verdict(step, VERDICT_GOOD);
    measurements_add(&step->measurements, "x",
                     exp(NOISE * (next_noise(rig, side) + side * rig->trial.shift)), "s");
    iteration->number = ++rig->time;
    if (round.number)
        iteration->data =
            json_pack("{s{sIsI}}", "round", "number", (json_int_t)round.number, "later",
                      (json_int_t)round.later[0] + (json_int_t)round.later[1]);
    sample_add(sample, iteration, 1);
}

static void run_sides(NumberRig *rig, Sample **sides)
{
    unsigned runs = rig->trial.runs;
    g_autoptr(Blocks) blocks = blocks_new(runs, 0, 1, g_rand_int(rig->random));
    uint64_t last_block = UINT64_MAX;
    for (unsigned i = 0; i < 2 * runs; i++) {
        int side = rig->trial.is_shuffled ? blocks_next(blocks, 0) : i >= runs;
        BlockRound round =
            rig->trial.is_shuffled ? blocks_round(blocks, 0, side) : (BlockRound){ 0 };
        uint64_t block = (round.number << 16) + 2 * (round.later[0] + round.later[1]) + side;
        if (block != last_block)
            rig->flash = 0.5 * normal(rig->random);
        last_block = block;
        add_run(rig, sides[side], side, round);
        blocks_record(blocks, 0, side, 1);
    }
}

static double draw_layout(const NumberRig *rig)
{
    MetricRig kind = rig->trial.rig;
    return normal(rig->random) * (kind == METRIC_RIG_LAYOUT_3   ? 3
                                  : kind == METRIC_RIG_LAYOUT_1 ? 1
                                                                : 0.3);
}

/* In the order that `compare` runs them. */
static GPtrArray *run_neighbours(NumberRig *rig, const json_t *patterns, uint64_t runs)
{
    Sample *samples[OFFSET_NEIGHBOURS];
    double layouts[OFFSET_NEIGHBOURS];
    for (size_t i = 0; i < OFFSET_NEIGHBOURS; i++) {
        samples[i] = sample_new("neighbour", NULL);
        samples[i]->metrics = metric_table_new(patterns);
        layouts[i] = draw_layout(rig);
    }
    const Graph graph = { OFFSET_NEIGHBOURS, .new_end = 1 };
    g_autoptr(Search) search = search_new(&graph, &(SearchOptions){ .n_workers = 1 });
    survey_start(search, runs);
    for (SearchRun run = { 0 }; search_next(search, &run); search_record(search, &run)) {
        rig->layout[SIDE_OLD] = layouts[run.point];
        if (run.times.arrival != ARRIVAL_STAYED)
            rig->flash = 0.5 * normal(rig->random);
        add_run(rig, samples[run.point], SIDE_OLD, (BlockRound){ 0 });
    }
    GPtrArray *tables = g_ptr_array_new_with_free_func((GDestroyNotify)metric_table_free);
    for (size_t i = 0; i < OFFSET_NEIGHBOURS; i++) {
        g_ptr_array_add(tables, g_steal_pointer(&samples[i]->metrics));
        sample_free(samples[i]);
    }
    return tables;
}

MetricShares simulate_metric_comparisons(MetricTrial trial, unsigned count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(trial.rig * 1000 + trial.runs);
    g_autoptr(json_t) flags = json_pack("{s[s]}", "metric", "x");
    CompareOptions options = { DEFAULT_ALPHA, .metrics = metric_options_from(flags) };
    MetricShares shares = { 0 };
    for (unsigned i = 0; i < count; i++) {
        NumberRig rig = { .trial = trial, .random = random };
        g_autoptr(Sample) old = sample_new("old", NULL);
        g_autoptr(Sample) new = sample_new("new", NULL);
        Sample *sides[] = { old, new };
        for (Side side = 0; side < SIDE_COUNT; side++) {
            rig.layout[side] = draw_layout(&rig);
            sides[side]->metrics = metric_table_new(json_object_get(flags, "metric"));
        }
        run_sides(&rig, sides);
        options.metrics.neighbours = NULL;
        g_autoptr(Comparison) comparison = comparison_new(old, new, &options, NULL);
        uint64_t runs = trial.is_shuffled ? comparison_neighbour_runs(comparison) : 0;
        g_autoptr(GPtrArray) neighbours =
            runs ? run_neighbours(&rig, json_object_get(flags, "metric"), runs) : NULL;
        if (neighbours) {
            options.metrics.neighbours = neighbours;
            comparison_free(comparison);
            comparison = comparison_new(old, new, &options, NULL);
        }
        Interval range = comparison->metrics[0].ratio_interval;
        double truth = exp(NOISE * trial.shift);
        shares.significant += comparison->metrics[0].is_significant / (double)count;
        shares.regressions += (comparison_verdict(comparison) == VERDICT_BAD) / (double)count;
        shares.undecided += (comparison_verdict(comparison) == VERDICT_UNTESTABLE) / (double)count;
        shares.covered += (range.low <= truth && truth <= range.high) / (double)count;
    }
    return shares;
}
