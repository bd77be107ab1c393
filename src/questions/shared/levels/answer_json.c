#include "reports/count/counts_json.h"
#include "src/questions/shared/culprit_view.h"
#include "src/questions/shared/levels/answer.h"
#include "src/questions/shared/rig_view.h"

#include <math.h>

static const char *id_of(const MetricAnswer *answer, size_t point)
{
    return answer->map->points[point].id;
}

static const char *reason_of(const MetricAnswer *answer, const LevelFinding *finding)
{
    const char *const reasons[] = { [LEVEL_SEARCHING] =
                                        answer->is_out_of_runs ? "max-runs" : "unfinished",
                                    [LEVEL_BLURRED] = "layout",
                                    [LEVEL_HIDDEN] = "hidden",
                                    [LEVEL_GRADUAL] = "gradual",
                                    [LEVEL_ENDS_UNTESTABLE] = "ends-untestable",
                                    [LEVEL_UNSEEN] = "unseen",
                                    [LEVEL_LOSSY] = "failures" };
    if (answer->stale)
        return stale_doubt_name(answer->stale);
    return reasons[metric_walks_on(answer) ? LEVEL_SEARCHING : finding->status];
}

static json_t *finding_json(const MetricAnswer *answer, const LevelFinding *finding)
{
    json_t *suspects = json_array(), *chances = json_array();
    for (size_t i = 0; i < finding->suspects->len; i++) {
        LevelSuspect suspect = g_array_index(finding->suspects, LevelSuspect, i);
        json_array_append_new(suspects, json_string(id_of(answer, suspect.point)));
        json_array_append_new(chances, json_finite(suspect.probability));
    }
    double delta = finding->after - finding->before;
    const char *direction = metric_is_regression(answer, finding) ? "regression" : "fix";
    return json_pack(
        "{ss ss ss ss? so so so s[oo] so so ss? so so so}", "older", id_of(answer, finding->older),
        "newer", id_of(answer, finding->newer), "subject",
        answer->map->points[finding->newer].subject, "reason", reason_of(answer, finding), "before",
        json_finite(finding->before), "after", json_finite(finding->after), "delta",
        json_finite(delta), "delta_interval", json_finite(finding->change.low),
        json_finite(finding->change.high), "ratio", json_finite(finding->after / finding->before),
        "share", json_finite(metric_share(answer, finding)), "direction",
        isnan(delta) || finding->status == LEVEL_NO_CHANGE ? NULL : direction, "suspects", suspects,
        "probabilities", chances, "confirmation",
        confirmation_to_json(answer->map, answer->search->strategy->context.confirmation,
                             &finding->confirmation));
}

static json_t *revert_json(const MetricAnswer *answer)
{
    const RevertCheck *revert = answer->revert;
    json_t *json = answer->has_revert ? revert_to_json(revert) : json_null();
    if (revert && revert->state)
        json_with(json, json_pack("{so so}", "reverted_level",
                                  json_finite(reversal_level(revert->strategy, REVERSAL_REVERTED)),
                                  "new_level",
                                  json_finite(reversal_level(revert->strategy, REVERSAL_NEW))));
    return json;
}

static json_t *bisect_json(const MetricAnswer *answer)
{
    const LevelFinding *finding = metric_finding(answer, 0);
    const LevelSuspect *best =
        finding->suspects->len ? (const void *)finding->suspects->data : NULL;
    bool walks_on = metric_walks_on(answer), is_found = best && metric_culprit(answer) != NO_POINT,
         is_same = finding->status == LEVEL_NO_CHANGE && !walks_on && !answer->stale;
    json_t *json =
        json_pack("{ss ss ss? so so so ss?}", "kind", "bisect", "outcome",
                  is_found  ? "culprit"
                  : is_same ? "no-change"
                            : "undecided",
                  "culprit", is_found ? id_of(answer, best->point) : NULL, "probability",
                  json_finite(best ? best->probability : NAN), "change_probability",
                  json_finite(finding->change_probability), "excluded_change",
                  json_finite(is_same ? level_finding_excluded(finding) : NAN), "undone_near",
                  finding->stray == NO_POINT ? NULL : id_of(answer, finding->stray));
    json_object_set_new(json, "revert", revert_json(answer));
    return json_with(json, finding_json(answer, finding));
}

static json_t *inner_json(const MetricAnswer *outer, size_t index)
{
    const MetricAnswer *inner = outer->inner->pdata[index];
    json_t *json = inner_record_to_json(json_array_get(outer->begun, index));
    if (!inner)
        return json;
    json_object_del(json_with(json, bisect_json(inner)), "kind");
    json_set_count(json, "runs", search_runs(inner->search->common->search));
    if (metric_is_other_change(outer, inner))
        inner_write_other_change(json);
    return json;
}

static json_t *stages_json(const MetricAnswer *answer)
{
    const json_t *walk = answer->search->walk;
    json_t *searches = json_array();
    for (size_t i = 0; i < answer->inner->len; i++)
        if (metric_has_inner_at(answer, i))
            json_array_append_new(searches, inner_json(answer, i));
    json_t *json =
        json_pack("{so?}", "walk",
                  walk ? json_pack("{sI sb sb}", "distance", json_get_int(walk, "distance"),
                                   "arrived", answer->is_finished && !metric_walks_on(answer),
                                   "last", json_get_bool(walk, "last"))
                       : NULL);
    inner_write_json(searches, json);
    return json;
}

static json_t *transitions_json(const MetricAnswer *answer)
{
    json_t *json = json_pack("{ss s[] s[] sb}", "kind", "transitions", "transitions", "unlocated",
                             "all_located", answer->all_located);
    json_object_set_new(json, "excluded_change", json_finite(answer->largest_left));
    for (size_t i = 0; i < answer->findings->len; i++) {
        const LevelFinding *finding = metric_finding(answer, i);
        json_t *change = finding_json(answer, finding);
        if (finding->status == LEVEL_FOUND)
            culprit_actions_write_json(&answer->actions[i], change);
        json_append_at(json, finding->status == LEVEL_FOUND ? "transitions" : "unlocated", change);
    }
    return json;
}

static json_t *tested_json(const MetricAnswer *answer)
{
    json_t *tested = json_array();
    for (size_t i = 0; i < answer->commits->len; i++) {
        MeasuredCommit commit = g_array_index(answer->commits, MeasuredCommit, i);
        json_array_append_new(
            tested,
            json_pack("{ss ss sI so sI sI sI sb}", "id", id_of(answer, commit.point), "subject",
                      answer->map->points[commit.point].subject, "index", (json_int_t)commit.point,
                      "level", json_finite(commit.level), "values", (json_int_t)commit.values,
                      "failed", (json_int_t)commit.lacking.failed, "missing",
                      (json_int_t)commit.lacking.missing, "untestable", commit.is_untestable));
    }
    return tested;
}

static json_t *losses_json(const MetricAnswer *answer)
{
    const LevelLosses *losses = &answer->losses;
    if (!losses->is_significant)
        return json_null();
    return json_pack("{ss ss so so sf}", "older", id_of(answer, losses->older), "newer",
                     id_of(answer, losses->newer), "before", counts_to_json(losses->counts[0]),
                     "after", counts_to_json(losses->counts[1]), "p", losses->p);
}

static json_t *metric_json(const MetricAnswer *answer)
{
    const MetricSearch *search = answer->search;
    return json_pack("{so so sb sb so so so so s[oo]}", "name", json_text(search->common->metric),
                     "unit", json_text(answer->unit), "higher_is_better",
                     search->higher_is_better || unit_is_rate(answer->unit), "exact",
                     search->strategy->context.is_exact, "noise", json_finite(answer->noise),
                     "layout", json_finite(answer->layout), "old", json_finite(answer->ends[0]),
                     "new", json_finite(answer->ends[1]), "delta_interval",
                     json_finite(answer->whole.low), json_finite(answer->whole.high));
}

static json_t *way_on_json(const MetricAnswer *answer)
{
    g_autofree char *resume = answer->is_finished && !metric_walks_on(answer)
                                  ? NULL
                                  : search_resume_command(answer->report, answer->is_out_of_runs);
    json_t *json =
        json_pack("{so sn sn}", "resume", json_text(resume), "likeliest_range", "runs_needed");
    if (metric_has_outlook(answer)) {
        json_object_set_new(json, "likeliest_range",
                            likely_range_to_json(answer->map, metric_likeliest_range(answer)));
        if (metric_runs_needed(answer))
            json_set_count(json, "runs_needed", metric_runs_needed(answer));
    }
    return json;
}

json_t *metric_answer_to_json(const void *data)
{
    const MetricAnswer *answer = data;
    const Search *search = answer->search->common->search;
    json_t *json =
        json_with(json_pack("{si}", "schema", 1),
                  answer->every_step ? transitions_json(answer)
                                     : json_with(bisect_json(answer), stages_json(answer)));
    json_t *rig =
        json_with(rig_to_json(answer->rig, (RigChange){ 0 }, 0),
                  json_pack("{sb ss?}", "stale_builds", answer->search->strategy->only_clean,
                            "rebuild", rebuild_names[search->rebuild]));
    json_with(json, json_pack("{so sb sb ss ss sI so so}", "metric", metric_json(answer), "creep",
                              answer->is_creep, "finished", answer->is_finished, "old",
                              id_of(answer, search->graph->old_end), "new",
                              id_of(answer, search->graph->new_end), "commits",
                              (json_int_t)search->graph->n_points, "tested", tested_json(answer),
                              "rig", rig));
    json_with(json, search_effort_to_json(search));
    json_set_count(json, "earlier_runs", answer->earlier_runs);
    json_object_set_new(json, "failure_change", losses_json(answer));
    json_object_set_new(json, "report", json_text(answer->report->path));
    json_with(json, way_on_json(answer));
    if (!answer->every_step)
        culprit_actions_write_json(answer->actions, json);
    json_object_set_new(json, "obstacle_log", log_excerpt_to_json(&answer->obstacle_log));
    failed_builds_write_json(answer->failed_builds, json);
    patch_notes_write_json(answer->patches, json);
    return json;
}
