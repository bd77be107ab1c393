#include "src/questions/shared/levels/driver_stages.h"

#include "src/questions/shared/inner/driver.h"

#include <math.h>

static InnerEnd judge_inner(const void *self, size_t index)
{
    const MetricAnswer *outer = self, *inner = outer->inner->pdata[index];
    LevelStatus status = metric_finding(inner, 0)->status;
    if (status == LEVEL_SEARCHING)
        return inner->is_out_of_runs ? INNER_ENDED : INNER_UNFINISHED;
    if (status == LEVEL_NO_CHANGE)
        return INNER_INNOCENT;
    return status == LEVEL_HIDDEN || status == LEVEL_ENDS_UNTESTABLE ||
                   metric_is_other_change(outer, inner)
               ? INNER_OBSTRUCTED
               : INNER_ENDED;
}

/* A move that makes under half of the culprit's change does not explain it. */
static InnerStep next_inner(const MetricStages *stages, Space *space)
{
    const MetricAnswer *answer = stages->answer;
    const LevelFinding *finding = metric_finding(answer, 0);
    if (metric_culprit(answer) == NO_POINT || json_get_bool(stages->session->options, "no-descend"))
        return (InnerStep){ .index = NO_POINT };
    double share = fabs(finding->after - finding->before) / 2 /
                   fmax(fabs(finding->before), fabs(finding->after));
    g_autoptr(json_t) question = json_pack("{sf}", "smallest_change", fmin(share, 0.5));
    return inner_next_step(&(InnerDescent){ space, answer->map, finding->older,
                                            metric_culprit(answer), answer->begun,
                                            stages->old_stages, question, judge_inner, answer });
}

/* The records that begin the next stage, none if there is a search to run or nothing to do. */
static json_t *next_records(MetricStages *stages, Space *space, MetricSearch **next, GError **error)
{
    const MetricAnswer *answer = stages->answer;
    if (answer->is_out_of_runs)
        return json_array();
    if (!answer->is_finished) {
        *next = answer->search;
        return json_array();
    }
    if (metric_walks_on(answer))
        return stages->request->walk_on(stages->session, space, answer->search->walk,
                                        metric_finding(answer, 0)->status == LEVEL_ENDS_UNTESTABLE,
                                        error);
    InnerStep step = next_inner(stages, space);
    if (step.index != NO_POINT) {
        const MetricAnswer *inner = answer->inner->pdata[step.index];
        *next = inner->search;
        stages->inner_map = inner->map;
        inner_announce(json_array_get(answer->begun, step.index));
    }
    return json_pack("[o*]", step.record);
}

bool metric_next_stage(MetricStages *stages, Space *space, MetricSearch **next, GError **error)
{
    Session *session = stages->session;
    for (*next = NULL;;) {
        g_autoptr(Report) report = report_open(session->path, error);
        MetricAnswer *answer = report ? metric_answer_for(report, stages->options, error) : NULL;
        if (!answer)
            return false;
        g_clear_pointer(&stages->answer, metric_answer_free);
        stages->answer = answer;
        stages->inner_map = NULL;
        g_autoptr(json_t) records = next_records(stages, space, next, error);
        if (*next && (*next)->common->other_runs >= json_get_limit(session->options, "max-runs"))
            *next = NULL;
        if (!json_array_size(records))
            return records;
        json_set_count(json_array_get(records, 0), "stage", metric_last_stage(report->records) + 1);
        for (size_t i = 0; i < json_array_size(records); i++)
            if (!journal_append_record(session->journal, json_array_get(records, i), error))
                return false;
    }
}
