#include "steps/provoked.h"

#include "src/base/error.h"
#include "steps/beside.h"
#include "steps/conditions/load.h"
#include "steps/conditions/naps.h"

#include <sched.h>

/* Keeps this thread, and so all that it starts, to that many of the cores that it has. */
static bool keep_to_cores(unsigned count, cpu_set_t *before, GError **error)
{
    cpu_set_t kept;
    CPU_ZERO(&kept);
    if (sched_getaffinity(0, sizeof *before, before) < 0)
        return fail_errno(error, "cannot keep the test to %u cores", count);
    int first = MAX(sched_getcpu(), 0);
    for (int i = 0; i < CPU_SETSIZE && CPU_COUNT(&kept) < (int)count; i++)
        if (CPU_ISSET((first + i) % CPU_SETSIZE, before))
            CPU_SET((first + i) % CPU_SETSIZE, &kept);
    return sched_setaffinity(0, sizeof kept, &kept) == 0 ||
           fail_errno(error, "cannot keep the test to %u cores", count);
}

static RunEnd run_copies(const StepRun *command, StepResult *result, GError **error)
{
    g_autoptr(GPtrArray) copies = g_ptr_array_new();
    StepRun run = *command;
    for (run.copy = 2; run.copy <= command->condition->strength[STRESS_COPIES]; run.copy++)
        g_ptr_array_add(copies, beside_start(&run, false, NULL));
    run.copy = 1;
    RunEnd end = step_command_run(&run, result, error);
    for (size_t i = 0; i < copies->len; i++) {
        RunEnd its = beside_finish(copies->pdata[i], result, end == RUN_FAILED ? NULL : error);
        end = MAX(end, its);
    }
    return end;
}

static RunEnd run_loaded(const StepRun *command, StepResult *result, GError **error)
{
    g_autoptr(Load) load = load_start(command->condition, command->site->dir, error);
    return load ? run_copies(command, result, error) : RUN_FAILED;
}

static void note_unreached(const StepRun *run, StepResult *result)
{
    bool reached_any;
    g_autoptr(json_t) names = naps_watch_unreached(run->naps_watch, &reached_any);
    const char *name;
    json_t *value;
    json_object_foreach (run->condition->unreached, name, value)
        json_object_del(names, name);
    if (!json_object_size(names))
        return;
    step_result_set_data(result, NO_NAPS_KEY, g_steal_pointer(&names));
    if (!reached_any)
        step_result_set_data(result, NO_NAPS_AT_ALL_KEY, json_true());
}

RunEnd provoked_run(const StepRun *command, StepResult *result, GError **error)
{
    const unsigned *strength = command->condition->strength;
    g_autoptr(NapsWatch) watch =
        strength[STRESS_NAPS] ? naps_watch_new(command->has_background, error) : NULL;
    if (strength[STRESS_NAPS] && !watch)
        return RUN_FAILED;
    StepRun run = *command;
    run.naps_watch = watch;
    cpu_set_t cores;
    if (strength[STRESS_CORES] && !keep_to_cores(strength[STRESS_CORES], &cores, error))
        return RUN_FAILED;
    RunEnd end = run_loaded(&run, result, error);
    if (strength[STRESS_CORES])
        sched_setaffinity(0, sizeof cores, &cores);
    if (watch)
        note_unreached(&run, result);
    return end;
}

const char *provoked_copies_obstacle(const Step *step)
{
    if (step->step_class->kind != STEP_TEST)
        return NULL;
    if (step->step_class->runs_exekall ||
        json_array_size(json_object_get(json_object_get(step->options, "results"), "files")))
        return "copies would write the same result files";
    return json_get_bool(step->options, "interactive") ? "copies cannot share the terminal" : NULL;
}

static bool has_background(const Pipeline *pipeline, const char *name)
{
    for (size_t i = 0; i < pipeline->all->len; i++) {
        const Step *step = pipeline->all->pdata[i];
        if (json_get_bool(step->options, "background") && g_str_equal(step->name, name))
            return true;
    }
    return false;
}

bool provoked_check(const Pipeline *pipeline, const Condition *condition, GError **error)
{
    for (size_t i = 0; condition->strength[STRESS_COPIES] > 1 && i < pipeline->all->len; i++) {
        const Step *step = pipeline->all->pdata[i];
        if (provoked_copies_obstacle(step))
            return fail(error, "step '%s': %s", step->name, provoked_copies_obstacle(step));
    }
    const char *name;
    json_t *runs;
    json_object_foreach (condition->steps, name, runs)
        if (!has_background(pipeline, name))
            return fail(error, "there is no background step '%s'", name);
    return true;
}
