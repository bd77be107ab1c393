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
    Noise own_noise[SIMULATED_WORKERS], hang_noise;
    double time;
    bool hangs[SIDE_COUNT]; /* the next boot does */
    bool aborts[SIDE_COUNT];
    bool lab_broke;
} CompareRig;

static bool has_hangs(const CompareTrial *trial)
{
    return trial->hangs[0] > 0 || trial->hangs[1] > 0 || trial->hang_noise != NOISE_CALM;
}

static void draw_hangs(CompareRig *rig, double time)
{
    for (Side side = 0; has_hangs(rig->trial) && side < SIDE_COUNT; side++) {
        double rate =
            noise_rate(&rig->hang_noise, rig->trial->hangs[side], side, 0, time, rig->random);
        rig->hangs[side] = g_rand_double(rig->random) < rate;
        rig->aborts[side] = rig->hangs[side] && !rig->trial->retries_boots;
    }
}

static StepResult *boot_of(const CompareRig *rig, Side side)
{
    StepResult *boot = step_result_new("boot", "reboot", "boot");
    g_array_append_val(boot->attempts, ((Attempt){ .timed_out = rig->hangs[side] }));
    if (rig->hangs[side] && !rig->aborts[side])
        g_array_append_val(boot->attempts, ((Attempt){ 0 }));
    step_result_set_verdict(boot, rig->aborts[side] ? VERDICT_ABORT : VERDICT_NA);
    return boot;
}

static Iteration *iteration_of(const CompareRig *rig, Side side, bool fails, size_t board)
{
    Iteration *iteration = iteration_new();
    if (has_hangs(rig->trial))
        g_ptr_array_add(iteration->steps, boot_of(rig, side));
    if (!rig->aborts[side]) {
        StepResult *step = step_result_new("test", "test", "test");
        step->is_test = true;
        step_result_set_verdict(step, fails ? VERDICT_BAD : VERDICT_GOOD);
        g_ptr_array_add(iteration->steps, step);
    }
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
    CompareRig *rig = context;
    g_autoptr(Iteration) iteration =
        iteration_of(rig, (Side)run->point, run->reading == READING_FAIL, run->board);
    compare_state_label(rig->blocks, run->worker, (int)run->point, iteration);
    sample_add(rig->sides[run->point], iteration, 1);
    rig->time += run->times.total / (double)rig->trial->boards;
    draw_hangs(rig, rig->time);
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
    draw_hangs(rig, 0);
    rig->lab_broke = simulate(search, &(SimulatedLab){ .rate = rate_of,
                                                       .on_run = add_run,
                                                       .context = rig,
                                                       .random = rig->random,
                                                       .noise = rig->noise,
                                                       .n_boards = trial->boards,
                                                       .never_boots = rig->aborts })
                         .lab_broke;
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (policy_is_untestable(search->policy, side))
            sample_falls_short(rig->sides[side], "It was given up.");
}

/* A `run`. With a gate, its iterations go there. */
static void run_one(CompareRig *rig, Side side, Gate *gate)
{
    const CompareTrial *trial = rig->trial;
    double flashes[SIMULATED_WORKERS] = { 0 };
    Counts counts = { 0 };
    for (uint64_t i = 0; i < trial->runs; i++) {
        double time = (double)(side * trial->runs + i) / (double)trial->boards +
                      (side + 1) * trial->switch_cost;
        size_t board = i % trial->boards, own = trial->boards_differ ? board : 0;
        Noise *noise = own ? &rig->own_noise[own] : &rig->noise;
        if (i % (trial->runs / MAX(trial->flashes, 1)) == own)
            flashes[own] = noise_flash(noise, rig->random);
        bool fails = g_rand_double(rig->random) <
                     noise_rate(noise, trial->rates[side], side, flashes[own], time, rig->random);
        draw_hangs(rig, time);
        g_autoptr(Iteration) iteration = iteration_of(rig, side, fails, board);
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
    bool improved = false;
    for (size_t i = 0; i < comparison_tests(comparison); i++)
        improved |= comparison_test_at(comparison, i)->change == CHANGE_IMPROVEMENT;
    shares->improvements += share * (improved && comparison_verdict(comparison) != VERDICT_BAD);
    shares->new_runs += share * (double)comparison->sides[SIDE_NEW]->iterations;
    shares->clustered += share * (comparison->n_shared && comparison->cases[0].design_effect > 1);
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
    if (rig->lab_broke && !comparison_has_more_aborts(comparison))
        shares->lab_broke += share;
    else
        tally_comparison(comparison, share, shares);
}

static Noise noise_of(NoiseKind kind, GRand *random)
{
    return kind == NOISE_KINDS ? noise_random(random) : noise_standard(kind, random);
}

CompareShares simulate_comparisons(CompareTrial trial, unsigned count)
{
    CompareShares shares = { 0 };
    for (unsigned seed = 1; seed <= count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Sample) old = sample_new("old", NULL), new = sample_new("new", NULL);
        CompareRig rig = { &trial, random, noise_of(trial.noise, random), .sides = { old, new } };
        for (size_t i = 1; trial.boards_differ && i < trial.boards; i++)
            rig.own_noise[i] = noise_of(trial.noise, random);
        if (has_hangs(&trial))
            rig.hang_noise = noise_of(trial.hang_noise, random);
        compare_once(&rig, 1.0 / count, &shares);
    }
    return shares;
}
