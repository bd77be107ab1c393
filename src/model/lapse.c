#include "src/model/lapse.h"

static const char LAPSE_KEY[] = "lapse";

static void find_lapse(StepResult *step, const char *round G_GNUC_UNUSED, void *lapse)
{
    int64_t own = json_get_int(step->data, LAPSE_KEY);
    if (own > *(Lapse *)lapse && own <= LAPSE_EARLY)
        *(Lapse *)lapse = own;
}

Lapse iteration_lapse(const Iteration *iteration)
{
    Lapse lapse = LAPSE_NONE;
    iteration_walk(iteration, NULL, find_lapse, &lapse);
    return lapse;
}

static void find_dead(StepResult *step, const char *round G_GNUC_UNUSED, void *name)
{
    if (json_get_bool(step->data, DIED_KEY))
        *(const char **)name = step->name;
}

const char *iteration_failed_without(const Iteration *iteration)
{
    const char *name = NULL;
    iteration_walk(iteration, NULL, find_dead, &name);
    return name && iteration_verdict(iteration, NULL) == VERDICT_BAD ? name : NULL;
}

/* On the tests, since only steps come back from a Slurm job. */
static void mark_test(StepResult *step, const char *round G_GNUC_UNUSED, void *lapse)
{
    if (step->is_test)
        step_result_set_data(step, LAPSE_KEY, json_integer(*(Lapse *)lapse));
}

void iteration_set_lapse(Iteration *iteration, Lapse lapse)
{
    if (lapse != LAPSE_NONE)
        iteration_walk(iteration, NULL, mark_test, &lapse);
}

void step_result_discount(StepResult *result, Verdict verdict, const char *reason)
{
    step_result_set_verdict(result, verdict);
    g_free(result->reason);
    result->reason = g_strdup(reason);
    json_object_del(result->data, "message");
    json_object_del(result->data, "besides_cases");
    if (result->cases) {
        case_set_free(result->cases);
        result->cases = case_set_new();
    }
}

void iteration_discount(Iteration *iteration, const char *reason)
{
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, NULL);
    for (size_t i = steps->len; i-- > 0;) {
        StepResult *step = steps->pdata[i];
        if (step->rounds)
            step_result_judge_macro(step);
        else if (step->is_test && (step->verdict == VERDICT_GOOD || step->verdict == VERDICT_BAD))
            step_result_discount(step, VERDICT_UNTESTABLE, reason);
    }
}
