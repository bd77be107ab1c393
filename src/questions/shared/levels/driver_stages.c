#include "src/questions/shared/levels/driver_stages.h"

#include "src/questions/shared/inner/driver.h"

#include <math.h>

static InnerStanding judge_inner(const void *self, size_t index)
{
    const MetricAnswer *outer = self, *inner = outer->inner->pdata[index];
    const LevelFinding *finding = metric_finding(inner, 0);
    LevelStatus status = finding->status;
    if (status == LEVEL_SEARCHING)
        return (InnerStanding){ .end = inner->is_out_of_runs ? INNER_ENDED : INNER_UNFINISHED };
    if (status == LEVEL_NO_CHANGE)
        return (InnerStanding){ .end = INNER_INNOCENT };
    if (status == LEVEL_HIDDEN || status == LEVEL_ENDS_UNTESTABLE ||
        metric_is_other_change(outer, inner))
        return (InnerStanding){ .end = INNER_OBSTRUCTED };
    size_t culprit = metric_culprit(inner);
    return (InnerStanding){ INNER_ENDED, culprit == NO_POINT ? NULL : inner->search->common->map,
                            finding->older, culprit };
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

static json_t *record_of_revert(const MetricAnswer *answer, Space *space)
{
    const LevelFinding *finding = metric_finding(answer, 0);
    double at_new = isnan(answer->ends[1]) ? finding->after : answer->ends[1];
    double noise = level_step_noise(level_strategy_whole(answer->search->strategy), at_new);
    return json_with(revert_record(answer->map, metric_culprit(answer), finding->older, space),
                     json_pack("{so so so so}", "at_new", json_finite(at_new), "step",
                               json_finite(finding->after - finding->before), "noise",
                               json_finite(noise), "layout", json_finite(finding->layout)));
}

/* The record that begins a revert, or NULL. The commit is made again on each resume, since git may
 * have pruned it. */
static json_t *next_revert(MetricStages *stages, Space *space)
{
    const MetricAnswer *answer = stages->answer;
    const RevertCheck *revert = answer->revert;
    if (!answer->has_revert || revert_is_settled(revert))
        return NULL;
    bool is_new = revert && (uint64_t)json_get_int(revert->record, "stage") > stages->old_stages;
    g_autoptr(json_t) record = is_new ? NULL : record_of_revert(answer, space);
    if (!revert || (!is_new && !revert_goes_on(revert, record)))
        return g_steal_pointer(&record);
    if (revert->state &&
        revert->state->other_runs < json_get_limit(stages->session->options, "max-runs"))
        stages->revert = revert->state;
    return NULL;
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
    return json_pack("[o*]", step.record || *next ? step.record : next_revert(stages, space));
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
