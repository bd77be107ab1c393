#include "src/questions/bisect/driver_stages.h"

#include "reports/count/counts_json.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/questions/bisect/answer.h"
#include "src/questions/bisect/driver_range.h"
#include "src/questions/shared/inner/driver.h"

#include <math.h>

/* A stray fault must not cost hundreds of flashes, so only a change this large is looked for. */
static const double SPARSE_CHANGE = 0.25;

/* Reads the report again, as a resume would. */
static bool reread(BisectStages *stages, GError **error)
{
    g_autoptr(Report) report = report_open(stages->session->path, error);
    Bisection *first =
        report ? bisection_new(report->records, report, stages->n_workers, error) : NULL;
    if (!first)
        return false;
    bisection_free(stages->first);
    stages->first = first;
    return true;
}

static bool begin_stage(BisectStages *stages, json_t *record, GError **error)
{
    json_set_count(record, "stage", stages->first->last_stage + 1);
    return journal_append_record(stages->session->journal, record, error) && reread(stages, error);
}

static bool walk_further(BisectStages *stages, Space *space, SearchState **next, GError **error)
{
    if (!bisect_walk_further(stages->session, space, stages->first, error) ||
        !reread(stages, error))
        return false;
    *next = stages->first->state;
    return true;
}

static bool was_traced(const Bisection *first, StepFault fault)
{
    for (size_t i = 0; i < first->traced->len; i++)
        if (step_fault_is(g_array_index(first->traced, StepFault, i), fault))
            return true;
    return false;
}

/* A change in the tests comes first, even one that could not be pinned to a commit. */
static bool leaves_room_for_fault(const BisectAnswer *failures, LoopEnd end)
{
    if (failures->outcome == BISECT_HIDDEN)
        return failures->found->p_adjusted > 1 - failures->bisection->strategy->options.confidence;
    return failures->outcome == BISECT_NO_CHANGE || failures->outcome == BISECT_ENDS_UNTESTABLE ||
           (failures->outcome == BISECT_STOPPED && end == LOOP_ABORTED);
}

static bool trace_fault(BisectStages *stages, bool takes_sparse, SearchState **next, GError **error)
{
    g_autoptr(GArray) leads = fault_counts_leads(stages->first->state->faults);
    for (size_t i = 0; i < leads->len && !*next; i++) {
        FaultLead lead = g_array_index(leads, FaultLead, i);
        StepFault fault = lead.fault;
        if (was_traced(stages->first, fault) || (lead.is_sparse && !takes_sparse))
            continue;
        console_notice("%s of step '%s' %s depend on the commit, so the search follows them",
                       step_fault_names[fault.kind], fault.step,
                       lead.is_sparse ? "may" : "seem to");
        g_autoptr(json_t) record =
            json_pack("{ss so ss}", "type", "fault", "step", json_text(fault.step), "kind",
                      step_fault_names[fault.kind]);
        if (lead.is_sparse)
            json_object_set_new(record, "smallest_change", json_real(SPARSE_CHANGE));
        if (!begin_stage(stages, record, error))
            return false;
        *next = bisection_current(stages->first)->state;
    }
    return true;
}

/* The commit is made again on each resume, since git may have pruned it. */
static bool check_revert(BisectStages *stages, Space *space, const BisectAnswer *answer,
                         SearchState **next, GError **error)
{
    const RevertCheck *earlier = bisect_revert(answer);
    if (revert_is_settled(earlier))
        return true;
    g_autoptr(json_t) record =
        revert_record(answer->map, answer->found->best, answer->confirmation.points[0], space);
    json_object_set_new(record, "before", counts_to_json(answer->found->before.counts));
    json_object_set_new(record, "after", counts_to_json(answer->found->after.counts));
    const char *commit = json_get_text(record, "commit");
    if (!revert_goes_on(earlier, record) && !begin_stage(stages, record, error))
        return false;
    SearchState *state = stages->first->revert.state;
    uint64_t budget = json_get_limit(stages->session->options, "max-runs");
    stages->is_reverting = state && state->other_runs < budget;
    *next = stages->is_reverting ? state : NULL;
    if (stages->is_reverting)
        console_say(CONSOLE_PROGRESS, "setting NEW against %s, which reverts the culprit",
                    point_label(commit).text);
    return true;
}

static InnerStanding judge_inner(const void *self, size_t index)
{
    const BisectAnswer *outer = self;
    const InnerSearch *inner = &g_array_index(outer->bisection->first->inner, InnerSearch, index);
    g_auto(BisectAnswer) standing = bisect_standing(inner->bisection);
    BisectOutcome outcome = standing.outcome;
    if (outcome == BISECT_STOPPED || outcome == BISECT_NO_CHANGE)
        return (InnerStanding){ .end =
                                    outcome == BISECT_STOPPED ? INNER_UNFINISHED : INNER_INNOCENT };
    if (outcome == BISECT_HIDDEN || outcome == BISECT_ENDS_UNTESTABLE ||
        outcome == BISECT_NOTHING_TESTABLE || bisect_is_other_change(outer, inner, &standing))
        return (InnerStanding){ .end = INNER_OBSTRUCTED };
    bool is_named = outcome == BISECT_CULPRIT && standing.confirmation.blocks;
    return (InnerStanding){ INNER_ENDED, is_named ? standing.map : NULL,
                            standing.confirmation.points[0], standing.found->best };
}

/* Excluding every small change would take hundreds of runs for each innocent submodule. So it looks
 * for the rate that is half as far from 0, by the arcsine distance, as the culprit's two rates. */
static json_t *inner_question(const BisectAnswer *answer)
{
    const CulpritAnswer *found = answer->found;
    const StepFault *fault = bisect_fault(answer);
    double distance = asin(sqrt(found->after.rate)) - asin(sqrt(found->before.rate));
    return json_pack("{sf so* ss*}", "smallest_change", pow(sin(distance / 2), 2), "step",
                     fault ? json_text(fault->step) : NULL, "kind",
                     fault ? step_fault_names[fault->kind] : NULL);
}

/* Sets `inner` to the inner search to run, after storing the stages that it takes to get there. */
static bool find_inner(BisectStages *stages, Space *space, const InnerSearch **inner,
                       GError **error)
{
    for (;;) {
        g_auto(BisectAnswer) answer = bisect_standing(bisection_current(stages->first));
        if (!answer.confirmation.blocks)
            return true;
        g_autoptr(json_t) question = inner_question(&answer);
        InnerStep step = inner_next_step(&(InnerDescent){
            space, answer.map, answer.confirmation.points[0], answer.found->best,
            stages->first->begun, stages->old_stages, question, judge_inner, &answer });
        g_autoptr(json_t) record = step.record;
        if (step.index != NO_POINT)
            *inner = &g_array_index(stages->first->inner, InnerSearch, step.index);
        if (!record)
            return true;
        if (!begin_stage(stages, record, error))
            return false;
    }
}

static bool follow_culprit(BisectStages *stages, Space *space, SearchState **next, GError **error)
{
    const json_t *options = stages->session->options;
    if (!json_get_bool(options, "no-descend") && !find_inner(stages, space, &stages->inner, error))
        return false;
    if (stages->inner) {
        SearchState *state = stages->inner->bisection->state;
        *next = state->other_runs < json_get_limit(options, "max-runs") ? state : NULL;
        inner_announce(stages->inner->record);
        return true;
    }
    g_auto(BisectAnswer) answer = bisect_standing(bisection_current(stages->first));
    return !stages->first->wants_revert || check_revert(stages, space, &answer, next, error);
}

bool bisect_next_stage(BisectStages *stages, Space *space, Bisection *ended, LoopEnd end,
                       SearchState **next, GError **error)
{
    if (stages->is_reverting)
        return true;
    if (g_steal_pointer(&stages->inner))
        return end != LOOP_DONE || !search_is_finished(ended->state->search) ||
               follow_culprit(stages, space, next, error);
    if (ended != bisection_current(stages->first)) { /* the fault was the lab's after all */
        *next = stages->first->state;
        return true;
    }
    if (bisection_walk_status(ended) == WALK_FURTHER)
        return end != LOOP_DONE || walk_further(stages, space, next, error);
    g_auto(BisectAnswer) answer = bisect_standing(ended);
    if (answer.outcome == BISECT_CULPRIT)
        return end != LOOP_DONE || follow_culprit(stages, space, next, error);
    return bisect_fault(&answer) || !leaves_room_for_fault(&answer, end) ||
           trace_fault(stages, answer.outcome == BISECT_NO_CHANGE, next, error);
}
