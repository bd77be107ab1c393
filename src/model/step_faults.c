#include "src/model/step_faults.h"

const char *const step_fault_names[STEP_FAULT_KINDS] = { "aborts", "timeouts", "retries" };

static void add_faults(StepResult *step, const char *round G_GNUC_UNUSED, void *context)
{
    GArray *faults = context;
    if (!step->attempts->len)
        return;
    size_t first = 0;
    while (first < faults->len && g_array_index(faults, StepFault, first).step != step->name)
        first += STEP_FAULT_KINDS;
    for (StepFaultKind kind = 0; faults->len < first + STEP_FAULT_KINDS; kind++)
        g_array_append_val(faults, ((StepFault){ step->name, kind, false }));

    StepFault *own = &g_array_index(faults, StepFault, first);
    own[STEP_FAULT_ABORT].happened |= step->verdict == VERDICT_ABORT;
    own[STEP_FAULT_RETRY].happened |= step->attempts->len > 1;
    for (size_t i = 0; i < step->attempts->len; i++)
        own[STEP_FAULT_TIMEOUT].happened |= g_array_index(step->attempts, Attempt, i).timed_out;
}

GArray *iteration_step_faults(const Iteration *iteration, const StepFilter *filter)
{
    GArray *faults = g_array_new(false, false, sizeof(StepFault));
    iteration_walk(iteration, filter, add_faults, faults);
    return faults;
}
