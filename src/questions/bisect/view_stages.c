#include "src/questions/bisect/view_stages.h"

#include "reports/render/table.h"
#include "src/questions/shared/culprit_view.h"

#include <inttypes.h>

static const char *const FAULT_VERBS[STEP_FAULT_KINDS] = { "abort", "time out", "need a retry" };

void bisect_resume_view(Document *doc, const BisectAnswer *answer, bool lifts_budget)
{
    search_resume_view(doc, answer->report, lifts_budget);
}

char *bisect_deed(const BisectAnswer *answer)
{
    const StepFault *fault = bisect_fault(answer);
    if (!fault)
        return g_strdup(answer->is_fix ? "lowered the failure rate" : "raised the failure rate");
    return g_strdup_printf("made step '%s' %s %s often", fault->step, FAULT_VERBS[fault->kind],
                           answer->is_fix ? "less" : "more");
}

void bisect_fault_view(Document *doc, const BisectAnswer *answer)
{
    const StepFault *fault = bisect_fault(answer);
    if (!fault)
        return;
    doc_line(doc, INK_PLAIN, "The failures counted here are %s of step '%s'. %s",
             step_fault_names[fault->kind], fault->step,
             answer->failures_agree ? "The tests fail alike at both ends."
                                    : "Whether the tests changed too is undecided.");
}

void bisect_other_fault_view(Document *doc, const BisectAnswer *answer)
{
    const FaultLead *lead = &answer->other_fault;
    if (!lead->fault.step)
        return;
    doc_line(doc, INK_WARN,
             "The %s of step '%s' seem to depend on the commit too: %" PRIu64 " in %" PRIu64
             " runs before {%s}, and %" PRIu64 " in %" PRIu64
             " from there on. That is not confirmed.",
             step_fault_names[lead->fault.kind], lead->fault.step, lead->counts[0].failed,
             counts_total(lead->counts[0]), point_label(answer->map->points[lead->point].id).text,
             lead->counts[1].failed, counts_total(lead->counts[1]));
}

void bisect_walk_view(Document *doc, const BisectAnswer *answer)
{
    const Bisection *first = answer->bisection->first;
    if (!first->walk.strategy || first->walk.is_marked || answer->outcome == BISECT_NEVER_FAILS)
        return;
    doc_line(doc, INK_PLAIN, "Walked back %s from %s, to {%s}%s.",
             plural(first->walk.distance, "commit").text, bisect_end_name(answer, true),
             point_label(answer->map->points[answer->map->graph.old_end].id).text,
             bisection_walk_status(first) != WALK_ARRIVED ? ", and found no good one so far"
             : first->walk.is_last                        ? ", which is the first in this clone"
                                                          : "");
}

char *bisect_walk_status(const BisectAnswer *standing)
{
    Counts old = standing->found->old_end.counts, new = standing->found->new_end.counts;
    return g_strdup_printf("%s fails %" PRIu64 " of %" PRIu64 ", and %s %" PRIu64 " of %" PRIu64,
                           bisect_end_name(standing, true), new.failed, counts_total(new),
                           bisect_end_name(standing, false), old.failed, counts_total(old));
}

static void add_revert_runs(Document *doc, const char *new_name, ConfirmedPair runs)
{
    if (!runs.blocks)
        return;
    doc_table(doc, "revert", 0, "commit|#passed|#failed|#failure rate");
    for (int side = 1; side >= 0; side--) {
        Counts counts = runs.counts[side];
        doc_cells(doc, "%s%s|%" PRIu64 "|%" PRIu64 "|%s", new_name, side ? "" : " with the revert",
                  counts.passed, counts.failed,
                  counts_total(counts) ? percent(counts_rate(counts)).text : "-");
    }
    doc_line(doc, INK_PLAIN, "On clean builds, in %s of runs in a random order: p = %.2g.",
             plural(runs.blocks, "block").text, runs.p);
}

void bisect_revert_view(Document *doc, const BisectAnswer *answer)
{
    if (!bisect_has_revert(answer))
        return;
    const RevertCheck *revert = bisect_revert(answer);
    ReversalOutcome outcome = revert_outcome(revert);
    const char *finding = NULL, *new_name = bisect_end_name(answer, true);
    if (answer->is_fix && (outcome == REVERSAL_CURES || outcome == REVERSAL_DOES_NOT_CURE))
        finding = outcome == REVERSAL_CURES ? "brings the failures back"
                                            : "does not bring the failures back";
    revert_view(doc, revert, answer->map->points[answer->found->best].id, new_name, finding);
    if (revert && revert->state)
        add_revert_runs(doc, new_name, reversal_runs(revert->strategy));

    if (outcome == REVERSAL_UNFINISHED)
        bisect_resume_view(doc, answer, answer->search->options.max_runs);
}

char *bisect_revert_status(const RevertCheck *revert)
{
    ConfirmedPair runs = reversal_runs(revert->strategy);
    return g_strdup_printf("NEW fails %" PRIu64 " of %" PRIu64 ", and with the revert %" PRIu64
                           " of %" PRIu64,
                           runs.counts[1].failed, counts_total(runs.counts[1]),
                           runs.counts[0].failed, counts_total(runs.counts[0]));
}
