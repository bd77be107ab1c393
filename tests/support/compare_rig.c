#include "tests/support/compare_rig.h"

#include "reports/count/gate.h"
#include "src/questions/compare/state.h"
#include "tests/support/simulator.h"

#include <math.h>

typedef struct {
    const CompareTrial *trial;
    GRand *random;
    Noise noise;
    Sample *sides[SIDE_COUNT];
    const Blocks *blocks;
} CompareRig;

static Iteration *iteration_of(bool fails, size_t board)
{
    Iteration *iteration = iteration_new();
    StepResult *step = step_result_new("test", "test", "test");
    step->is_test = true;
    step_result_set_verdict(step, fails ? VERDICT_BAD : VERDICT_GOOD);
    g_ptr_array_add(iteration->steps, step);
    iteration->target = g_intern_string((char[]){ (char)('a' + board), 0 });
    iteration->data = json_object();
    return iteration;
}

static double rate_of(void *context, size_t point, size_t board G_GNUC_UNUSED)
{
    return ((const CompareRig *)context)->trial->rates[point];
}

static void add_run(void *context, const SearchRun *run)
{
    const CompareRig *rig = context;
    g_autoptr(Iteration) iteration = iteration_of(run->reading == READING_FAIL, run->board);
    compare_state_label(rig->blocks, run->worker, (int)run->point, iteration);
    sample_add(rig->sides[run->point], iteration, 1);
}

static void run_both(CompareRig *rig)
{
    static const Graph ends = { .n_points = 2, .new_end = 1 };
    const CompareTrial *trial = rig->trial;
    SearchOptions options = { .n_workers = trial->boards,
                              .switch_cost = trial->switch_cost,
                              .flash_cost = trial->switch_cost,
                              .seed = g_rand_int(rig->random) };
    g_autoptr(Search) search = search_new(&ends, &options);
    rig->blocks = blocks_strategy_new(search, trial->runs, 0);
    simulate(search, &(SimulatedLab){ .rate = rate_of,
                                      .on_run = add_run,
                                      .context = rig,
                                      .random = rig->random,
                                      .noise = rig->noise,
                                      .n_boards = trial->boards });
}

/* A `run`, which flashes once. With a gate, its iterations go there. */
static void run_one(CompareRig *rig, Side side, Gate *gate)
{
    const CompareTrial *trial = rig->trial;
    double flash = noise_flash(&rig->noise, rig->random);
    Counts counts = { 0 };
    for (uint64_t i = 0; i < trial->runs; i++) {
        double time = (double)(side * trial->runs + i) / (double)trial->boards +
                      (side + 1) * trial->switch_cost;
        bool fails = g_rand_double(rig->random) <
                     noise_rate(&rig->noise, trial->rates[side], side, flash, time, rig->random);
        g_autoptr(Iteration) iteration = iteration_of(fails, i % trial->boards);
        if (trial->way == COMPARE_COUNTS)
            counts = counts_add(counts, (Counts){ fails, !fails });
        else if (!gate)
            sample_add(rig->sides[side], iteration, 1);
        else if (gate_add(gate, iteration))
            break;
    }
    if (trial->way == COMPARE_COUNTS)
        sample_add_counts(rig->sides[side], "test", counts);
}

static void tally_comparison(const Comparison *comparison, double share, CompareShares *shares)
{
    shares->regressions += share * (comparison_verdict(comparison) == VERDICT_BAD);
    shares->blind += share * (comparison_verdict(comparison) == VERDICT_UNTESTABLE);
    shares->improvements += share * (comparison->changes[CHANGE_IMPROVEMENT] > 0);
    shares->new_runs += share * (double)comparison->sides[SIDE_NEW]->iterations;
    shares->clustered += share * (comparison->cases[0].design_effect > 1);
}

static void compare_once(CompareRig *rig, double share, CompareShares *shares)
{
    if (rig->trial->way == COMPARE_RUNNING)
        run_both(rig);
    else
        run_one(rig, SIDE_OLD, NULL);
    if (rig->trial->way == COMPARE_BASELINE) {
        g_autoptr(json_t) settings = json_object();
        gate_store(settings, rig->sides[SIDE_OLD]);
        g_autoptr(Gate) gate = gate_new(settings, NULL);
        run_one(rig, SIDE_NEW, gate);
        const Comparison *final;
        gate_verdict(gate, &final);
        tally_comparison(final, share, shares);
        return;
    }
    if (rig->trial->way != COMPARE_RUNNING)
        run_one(rig, SIDE_NEW, NULL);
    g_autoptr(Comparison) comparison =
        comparison_new(rig->sides[SIDE_OLD], rig->sides[SIDE_NEW],
                       &(CompareOptions){ .alpha = DEFAULT_ALPHA }, NULL);
    tally_comparison(comparison, share, shares);
}

CompareShares simulate_comparisons(CompareTrial trial, unsigned count)
{
    CompareShares shares = { 0 };
    for (unsigned seed = 1; seed <= count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Sample) old = sample_new("old", NULL), new = sample_new("new", NULL);
        Noise noise =
            trial.noise == NOISE_KINDS ? noise_random(random) : noise_standard(trial.noise, random);
        compare_once(&(CompareRig){ &trial, random, noise, .sides = { old, new } }, 1.0 / count,
                     &shares);
    }
    return shares;
}
