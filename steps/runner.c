/* The order of steps in an iteration: skipping, bailing out, teardown and macros. */
#include "steps/runner.h"

#include "src/base/clock.h"
#include "src/base/signals.h"
#include "src/model/lapse.h"
#include "steps/beside.h"
#include "steps/command.h"
#include "steps/outputs.h"
#include "steps/provoked.h"

#include <inttypes.h>
#include <math.h>

/* Lets a background step begin before a short test is over. */
enum { HEAD_START_US = 50000 };

typedef struct {
    Beside *beside;
    StepResult *result;
    double *ended_at;     /* owned */
    double first_test_at; /* when the first test beside it began; 0 until then */
} Background;

typedef struct {
    const Site *site;
    Iteration *iteration;
    RunEnd end;
    bool halted; /* only teardown may still run, at any depth */
    bool unfit;  /* the build or the board has failed, so what still runs proves nothing */
    GError **error;
    const Condition *condition; /* or NULL */
    GArray *backgrounds;        /* of Background: those that are running */
    double tests_ended_at;      /* when another step followed the latest test; else infinite */
    Lapse lapse;
    char *lapse_reason; /* NULL unless it makes passes untestable */
} Run;

typedef struct {
    const StepFilter *filter;
    bool early_bailout;
    bool is_teardown; /* inside a macro with `always: true` */
    Position position;
} StepScope;

static void note_end(Run *run, RunEnd end)
{
    run->end = MAX(run->end, end);
    run->halted |= end != RUN_FINISHED;
}

static bool runs_once(const Step *step, const Site *site)
{
    const json_t *once = json_object_get(step->options, "once");
    return once ? json_is_true(once) : site->setup_once && step->step_class->is_setup;
}

static bool is_due(const Step *step, const StepScope *level)
{
    uint64_t period = MAX(json_get_int(step->options, "every-n-iterations"), 1);
    return level->position.iteration % period == 0;
}

static bool is_wanted(const Run *run, const Step *step, const StepFilter *filter, StepFilter *inner)
{
    return step_filter_admits(filter, step->name, step->cat, step->steps, inner) &&
           !g_hash_table_contains(run->site->done_once, step) &&
           !(run->condition && json_is_false(json_object_get(run->condition->steps, step->name)));
}

/* Whether a command is left to run. `filter` is the one for a macro's own steps. */
static bool has_work(const Run *run, const Step *step, const StepFilter *filter)
{
    StepFilter inner;
    for (size_t i = 0; step->steps && i < step->steps->len; i++)
        if (is_wanted(run, step->steps->pdata[i], filter, &inner) &&
            has_work(run, step->steps->pdata[i], &inner))
            return true;
    return !step->steps;
}

/* `filter` is the one for a macro's own steps. */
static void note_unreached(const Run *run, const Step *step, const StepFilter *filter,
                           StepResult *last)
{
    StepFilter inner;
    if (step->step_class->kind == STEP_TEST)
        step_result_add_unreached(last, step->name, step->cat);
    for (size_t i = 0; step->steps && i < step->steps->len; i++)
        if (is_wanted(run, step->steps->pdata[i], filter, &inner))
            note_unreached(run, step->steps->pdata[i], &inner, last);
}

static void run_steps(Run *run, const GPtrArray *steps, const StepScope *level, GPtrArray *results);

static void run_macro(Run *run, const Step *step, StepScope level, StepResult *result)
{
    const json_t *options = step->options;
    const char *outer_stack = level.position.stack;
    double timeout = json_get_number(options, "timeout");
    int64_t start = g_get_monotonic_time();
    result->rounds = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    result->allowed_bad =
        json_object_get(options, "allowed-bad")
            ? json_get_number(options, "allowed-bad")
            : json_get_number(json_object_get(options, "stat-test"), "allowed_bad_percent");
    level.early_bailout = json_get_bool(options, "bail-out-early");
    for (uint64_t round = 1; round <= json_get_limit(options, "iterations"); round++) {
        g_autofree char *stack = g_strdup_printf("%s %" PRIu64, outer_stack, round);
        GPtrArray *results = step_results_new();
        level.position = (Position){ round, stack };
        g_ptr_array_add(result->rounds, results);
        run_steps(run, step->steps, &level, results);
        if (run->halted || (timeout > 0 && seconds_since(start) >= timeout) ||
            !has_work(run, step, level.filter))
            break;
    }
    if (!result->rounds->len)
        note_unreached(run, step, level.filter, result);
    step_result_judge_macro(result);
}

/* What follows a failed build, flash or boot would test something other than this commit. */
static bool is_needed(const Step *step)
{
    return step->step_class->failure >= VERDICT_UNTESTABLE;
}

static GError **first_error(const Run *run)
{
    return run->end == RUN_FAILED ? NULL : run->error;
}

static RunEnd start_background(Run *run, StepRun *command, StepResult *result)
{
    g_autofree double *ended_at = command->ended_at = g_new0(double, 1);
    Beside *beside = beside_start(command, true, first_error(run));
    if (!beside)
        return RUN_FAILED;
    Background background = { beside, result, g_steal_pointer(&ended_at), 0 };
    g_array_append_val(run->backgrounds, background);
    g_usleep(HEAD_START_US);
    return RUN_FINISHED;
}

/* The tests needed it until `closed_at`. */
static void note_lapse(Run *run, const Background *background, double closed_at)
{
    if (background->result->outcome == OUTCOME_PASSED) {
        run->lapse = MAX(run->lapse, *background->ended_at < closed_at ? LAPSE_QUIT : LAPSE_NONE);
    } else if (*background->ended_at < run->tests_ended_at) {
        bool is_early = *background->ended_at < background->first_test_at;
        run->lapse = MAX(run->lapse, is_early ? LAPSE_EARLY : LAPSE_LATE);
        step_result_set_data(background->result, DIED_KEY, json_true());
        if (!run->lapse_reason)
            run->lapse_reason =
                g_strdup_printf("background step '%s' failed", background->result->name);
    }
}

static void note_test_start(const Run *run)
{
    for (size_t i = 0; i < run->backgrounds->len; i++) {
        Background *background = &g_array_index(run->backgrounds, Background, i);
        if (background->first_test_at == 0)
            background->first_test_at = monotonic_seconds();
    }
}

/* Ends all but the first `kept`, the latest first. */
static void end_backgrounds(Run *run, size_t kept)
{
    double closed_at = MIN(run->tests_ended_at, monotonic_seconds());
    for (size_t i = run->backgrounds->len; i-- > kept;) {
        Background background = g_array_index(run->backgrounds, Background, i);
        note_end(run, beside_finish(background.beside, background.result, first_error(run)));
        note_lapse(run, &background, closed_at);
        g_free(background.ended_at);
    }
    g_array_set_size(run->backgrounds, kept);
}

/* What runs once serves runs under any condition, so it sees none. */
static RunEnd run_command(Run *run, StepRun *command, StepResult *result)
{
    const Step *step = command->step;
    if (!step->step_class->is_setup &&
        (step->step_class->kind == STEP_TEST || !runs_once(step, run->site)))
        command->condition = run->condition;
    run->tests_ended_at = step->step_class->kind == STEP_TEST
                              ? INFINITY
                              : MIN(run->tests_ended_at, monotonic_seconds());
    if (step->step_class->kind == STEP_TEST)
        note_test_start(run);
    if (json_get_bool(step->options, "background"))
        return start_background(run, command, result);
    return command->condition && step->step_class->kind == STEP_TEST
               ? provoked_run(command, result, first_error(run))
               : step_command_run(command, result, first_error(run));
}

static StepResult *run_step(Run *run, const Step *step, const StepScope *level)
{
    StepResult *result = step_result_new(step->name, step->cat, step->step_class->name);
    int64_t start = g_get_monotonic_time();
    if (step->steps) {
        run_macro(run, step, *level, result);
    } else {
        StepRun command = { step,
                            run->site,
                            run->iteration,
                            level->position,
                            .is_teardown = level->is_teardown,
                            .has_background = run->backgrounds->len > 0 };
        note_end(run, run_command(run, &command, result));
    }
    result->seconds = seconds_since(start);
    if (run->unfit && result->is_test)
        step_result_discount(result, VERDICT_NA, "not counted after a failed build or an abort");
    if (json_object_get(result->data, NO_NAPS_KEY) && !run->lapse_reason) {
        run->lapse = MAX(run->lapse, LAPSE_LATE);
        run->lapse_reason = g_strdup(NO_NAPS_REASON);
    }
    /* A search counts its time as part of the build. The setup classes need no mark. */
    if (run->site->setup_once && runs_once(step, run->site) && !step->step_class->is_setup)
        step_result_set_data(result, "once", json_true());
    if (result->outcome == OUTCOME_PASSED && runs_once(step, run->site) && !run->end && !run->unfit)
        g_hash_table_add(run->site->done_once, (void *)step);
    run->unfit |= result->verdict == VERDICT_ABORT ||
                  (result->verdict == VERDICT_UNTESTABLE && is_needed(step));
    return result;
}

static bool halts(const Step *step, const StepResult *result)
{
    return result->verdict >= VERDICT_YIELD ||
           (is_needed(step) && result->outcome != OUTCOME_PASSED &&
            json_get_bool(step->options, "bail-out"));
}

static void run_steps(Run *run, const GPtrArray *steps, const StepScope *level, GPtrArray *results)
{
    bool bailed = false;
    size_t outer_backgrounds = run->backgrounds->len;
    for (size_t i = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        StepFilter inner;
        StepScope own = *level;
        own.filter = &inner;
        own.is_teardown |= json_get_bool(step->options, "always");
        if (!is_wanted(run, step, level->filter, &inner) || !has_work(run, step, &inner) ||
            !is_due(step, level))
            continue;
        if ((run->halted || bailed) && !own.is_teardown) {
            if (results->len)
                note_unreached(run, step, &inner, results->pdata[results->len - 1]);
            continue;
        }
        if (signals_caught() && !own.is_teardown) {
            note_end(run, RUN_INTERRUPTED);
            continue;
        }
        StepResult *result = run_step(run, step, &own);
        g_ptr_array_add(results, result);
        if (run->site->on_built && g_str_equal(step->step_class->name, "build"))
            run->site->on_built(run->site->context);
        run->halted |= halts(step, result);
        bailed |= level->early_bailout && result->verdict >= VERDICT_BAD &&
                  json_get_bool(step->options, "bail-out");
    }
    end_backgrounds(run, outer_backgrounds);
}

static GPtrArray *steps_of_part(const Pipeline *pipeline, const Site *site)
{
    if (site->part == STEPS_ALL)
        return g_ptr_array_ref(pipeline->steps);
    g_autoptr(GPtrArray) kept = outputs_steps(pipeline, site->filter);
    GPtrArray *steps = g_ptr_array_new();
    for (size_t i = 0; i < pipeline->steps->len; i++)
        if (g_ptr_array_find(kept, pipeline->steps->pdata[i], NULL) == (site->part == STEPS_KEPT))
            g_ptr_array_add(steps, pipeline->steps->pdata[i]);
    return steps;
}

RunEnd pipeline_run(const Pipeline *pipeline, const Site *site, Iteration *iteration,
                    GError **error)
{
    const char *text = g_environ_getenv((char **)site->env, CONDITION_VARIABLE);
    g_autoptr(Condition) condition = text ? condition_parse(text, error) : NULL;
    if (text && !condition)
        return RUN_FAILED;
    g_autoptr(GArray) backgrounds = g_array_new(false, false, sizeof(Background));
    Run run = { site, iteration, .error = error, .condition = condition,
                .backgrounds = backgrounds };
    g_autofree char *stack = g_strdup_printf("%" PRIu64, iteration->number);
    StepScope level = { site->filter, site->early_bailout, false, { iteration->number, stack } };
    int64_t start = g_get_monotonic_time();
    iteration->start_ms = epoch_ms();
    g_autoptr(GPtrArray) steps = steps_of_part(pipeline, site);
    run_steps(&run, steps, &level, iteration->steps);
    iteration_set_lapse(iteration, run.lapse);
    /* Without the load or the naps that were asked for, a pass is no evidence. A failure stands: it
     * may be what ended the load. */
    if (run.lapse_reason && steps_verdict(iteration->steps, NULL, VERDICT_BAD) != VERDICT_BAD)
        iteration_discount(iteration, run.lapse_reason);
    g_free(run.lapse_reason);
    iteration->seconds = seconds_since(start);
    return run.end;
}
