#include "reports/count/counts_json.h"

#include "src/questions/bisect/answer.h"
#include "src/questions/shared/culprit_view.h"
#include "src/questions/shared/rig_view.h"

enum { SUSPECTS_DESCRIBED = 1000 };

static json_t *rate_json(CulpritRate rate)
{
    return json_with(json_pack("{sfsfsf}", "rate", rate.rate, "low", rate.low, "high", rate.high),
                     counts_to_json(rate.counts));
}

static json_t *end_json(const BisectAnswer *answer, bool is_new)
{
    const Graph *graph = &answer->map->graph;
    json_t *end = json_with(commit_to_json(answer->map, is_new ? graph->new_end : graph->old_end),
                            rate_json(is_new ? answer->found->new_end : answer->found->old_end));
    return json_with(end, json_pack("{so}", "name", json_text(bisect_end_name(answer, is_new))));
}

static json_t *best_json(const BisectAnswer *answer)
{
    const CommitDetails *details = &answer->bisection->details;
    size_t best = answer->found->best;
    json_t *object = commit_to_json(answer->map, best);
    if (details->commit == best)
        json_with(object, json_pack("{sososI}", "author", json_text(details->author), "paths",
                                    json_from_strv((const char *const *)details->paths),
                                    "path_count", (json_int_t)details->n_paths));
    return json_with(
        object,
        json_pack("{sb}", "off_path", answer->map->paths && !answer->map->points[best].is_on_path));
}

static json_t *verdict_json(const BisectAnswer *answer)
{
    BisectStop stop = answer->bisection->stop;
    const char *const reasons[] = { [BISECT_HIDDEN] = "hidden",
                                    [BISECT_GRADUAL] = "gradual",
                                    [BISECT_OUTAGE] = "outage",
                                    [BISECT_STALE] = stale_doubt_name(answer->stale),
                                    [BISECT_ENDS_UNTESTABLE] = "ends-untestable",
                                    [BISECT_NOTHING_TESTABLE] = "nothing-testable",
                                    [BISECT_NEVER_FAILS] = "never-fails",
                                    [BISECT_OUT_OF_RUNS] = "max-runs",
                                    [BISECT_STOPPED] =
                                        stop ? bisect_stop_names[stop] : "unfinished" };
    const CulpritAnswer *found = answer->found;
    const char *culprit =
        answer->outcome == BISECT_CULPRIT ? answer->map->points[found->best].id : NULL;
    const char *outcome = bisect_is_undecided(answer) ? "undecided"
                          : culprit                   ? "culprit"
                                                      : "no-change";
    return json_pack("{siss ssss?ss? sfsfsfsfsfsfsb sosssoso}", "schema", 1, "kind", "bisect",
                     "outcome", outcome, "reason", reasons[answer->outcome], "culprit", culprit,
                     "probability", found->probability, "p", found->p, "p_adjusted",
                     found->p_adjusted, "confidence",
                     answer->bisection->strategy->options.confidence, "change_probability",
                     found->change_probability, "excluded_change", found->excluded_change,
                     "unexplained", found->unexplained, "best", best_json(answer), "direction",
                     answer->is_fix ? "fix" : "regression", "before", rate_json(found->before),
                     "after", rate_json(found->after));
}

static json_t *effort_json(const BisectAnswer *answer)
{
    const Search *search = answer->search;
    json_t *earlier = json_object();
    for (size_t i = 0; i < answer->bisection->earlier->len; i++) {
        const EarlierReport *report = &g_array_index(answer->bisection->earlier, EarlierReport, i);
        json_set_count(earlier, report->path, report->runs);
    }
    return json_with(search_effort_to_json(search),
                     json_pack("{so sf sI sf sb}", "earlier", earlier, "switch_cost",
                               search_cost(search, ARRIVAL_MOVED), "runs_needed",
                               (json_int_t)answer->runs_needed, "rig_seconds_needed",
                               answer->seconds_needed, "earlier_distrusted",
                               answer->bisection->distrusts));
}

static json_t *range_json(const BisectAnswer *answer)
{
    const Map *map = answer->map;
    json_t *cut = json_array(), *buckets = json_array();
    for (size_t i = 0; i < map->graph.n_points; i++)
        if (map->points[i].is_cut)
            json_array_append_new(cut, json_string(map->points[i].id));
    for (size_t i = 0; i < answer->n_buckets; i++)
        json_array_append_new(buckets, json_real(answer->buckets[i]));
    return json_pack("{sososIsI sosbsososo s{sIso}}", "old", end_json(answer, false), "new",
                     end_json(answer, true), "commits", (json_int_t)map->graph.n_points,
                     "candidates", (json_int_t)graph_candidates(&map->graph), "paths",
                     map->paths ? json_from_strv((const char *const *)map->paths) : json_null(),
                     "first_parent", map->first_parent, "cut", cut, "match",
                     json_text(answer->bisection->match), "case",
                     json_text(answer->bisection->state->criteria.case_glob), "posterior",
                     "commits_per_bucket", (json_int_t)answer->bucket_width, "buckets", buckets);
}

static json_t *next_json(const BisectAnswer *answer)
{
    const SearchRun *next = &answer->next;
    if (next->point == NO_POINT)
        return json_null();
    return json_with(
        commit_to_json(answer->map, next->point),
        json_pack("{ss?sbsb}", "check_out",
                  patch_notes_stand_in(answer->patches, answer->map->points[next->point].id),
                  "confirms", next->bet.block > 0, "rebuild", next->bet.block && next->reflash));
}

static json_t *rig_json(const BisectAnswer *answer)
{
    return json_with(
        rig_to_json(culprit_rig_kind(answer->found), answer->rig_change, answer->rig_change_ms),
        json_pack("{sf sb ss? sb}", "calm_probability", answer->found->rig[RIG_CALM],
                  "stale_builds", answer->bisection->only_clean, "rebuild",
                  rebuild_names[answer->search->rebuild], "same_outputs", answer->same_outputs));
}

static json_t *fault_json(const StepFault *fault)
{
    return json_pack("{so ss}", "step", json_text(fault->step), "kind",
                     step_fault_names[fault->kind]);
}

static json_t *faults_json(const BisectAnswer *answer)
{
    const FaultLead *lead = &answer->other_fault;
    json_t *traced = NULL, *other = NULL;
    if (bisect_fault(answer))
        traced = json_with(
            fault_json(bisect_fault(answer)),
            json_pack("{ss}", "failures", answer->failures_agree ? "no-change" : "undecided"));
    if (lead->fault.step)
        other =
            json_with(fault_json(&lead->fault),
                      json_pack("{so so so sf}", "from", commit_to_json(answer->map, lead->point),
                                "before", counts_to_json(lead->counts[0]), "after",
                                counts_to_json(lead->counts[1]), "p", lead->p));
    return json_pack("{so? so?}", "fault", traced, "other_fault", other);
}

static json_t *inner_finding_json(const BisectAnswer *outer, const InnerSearch *inner)
{
    g_auto(BisectAnswer) standing = bisect_inner_standing(inner);
    json_t *object = verdict_json(&standing), *suspects = json_array();
    json_object_del(object, "schema");
    json_object_del(object, "kind");
    for (size_t i = 0; i < standing.found->n_suspects; i++)
        json_array_append_new(suspects,
                              json_string(standing.map->points[standing.found->suspects[i]].id));
    if (bisect_is_other_change(outer, inner, &standing))
        inner_write_other_change(object);
    return json_with(object, json_pack("{so so sI}", "suspects", suspects, "confirmation",
                                       confirmation_to_json(
                                           standing.map, inner->bisection->strategy->confirmation,
                                           &standing.confirmation),
                                       "runs", (json_int_t)search_runs(standing.search)));
}

static json_t *submodules_json(const BisectAnswer *answer)
{
    json_t *all = json_array();
    const InnerSearch *inner;
    for (size_t i = 0; (inner = bisect_inner_at(answer, i)); i++) {
        json_t *object = inner_record_to_json(inner->record);
        json_array_append_new(
            all, inner->bisection ? json_with(object, inner_finding_json(answer, inner)) : object);
    }
    return all;
}

static json_t *walk_json(const Bisection *first)
{
    if (!first->walk.strategy || first->walk.is_marked)
        return json_null();
    return json_pack("{sI sb sb}", "distance", (json_int_t)first->walk.distance, "arrived",
                     bisection_walk_status(first) == WALK_ARRIVED, "last", first->walk.is_last);
}

static json_t *commits_json(const BisectAnswer *answer)
{
    const CulpritAnswer *found = answer->found;
    json_t *ids = json_array(), *suspects = json_array(), *tested = json_array(),
           *ranges = json_array();
    for (size_t i = 0; i < found->n_suspects; i++) {
        size_t commit = found->suspects[i];
        json_array_append_new(ids, json_string(answer->map->points[commit].id));
        if (i < SUSPECTS_DESCRIBED || found->status == CULPRIT_HIDDEN)
            json_array_append_new(
                suspects, json_with(commit_to_json(answer->map, commit),
                                    json_pack("{sf}", "probability", found->posterior[commit])));
    }
    for (size_t i = 0; i < found->n_tested; i++) {
        const CulpritTested *site = &found->tested[i];
        json_t *row =
            json_with(commit_to_json(answer->map, site->commit), counts_to_json(site->counts));
        json_with(row, json_pack("{sIsbsb}", "set_aside", (json_int_t)site->set_aside, "untestable",
                                 site->untestable, "has_best", site->has_best));
        json_array_append_new(tested, row);
    }
    for (size_t i = 0; i < answer->ranges->len; i++) {
        LikelyRange range = g_array_index(answer->ranges, LikelyRange, i);
        json_array_append_new(ranges, likely_range_to_json(answer->map, range));
    }
    return json_pack("{sososososo}", "suspects", ids, "suspect_commits", suspects, "tested", tested,
                     "stretches", ranges, "next", next_json(answer));
}

static json_t *way_on_json(const BisectAnswer *answer)
{
    if (!bisect_is_unfinished(answer))
        return json_pack("{snsn}", "likeliest_range", "resume");
    g_autofree char *resume =
        search_resume_command(answer->report, answer->outcome == BISECT_OUT_OF_RUNS);
    LikelyRange range = likeliest_range(answer->found->posterior, answer->map->graph.n_points);
    return json_pack("{soso}", "likeliest_range", likely_range_to_json(answer->map, range),
                     "resume", json_text(resume));
}

json_t *bisect_answer_to_json(const void *data)
{
    const BisectAnswer *answer = data;
    json_t *object = json_with(verdict_json(answer), effort_json(answer));
    json_with(object, range_json(answer));
    json_with(object, commits_json(answer));
    json_with(object,
              json_pack("{so so sf}", "confirmation",
                        confirmation_to_json(answer->map, answer->bisection->strategy->confirmation,
                                             &answer->confirmation),
                        "rig", rig_json(answer), "flash_cost", search_return_cost(answer->search)));
    json_with(object, faults_json(answer));
    inner_write_json(submodules_json(answer), object);
    json_object_set_new(object, "walk", walk_json(answer->bisection->first));

    json_object_set_new(object, "revert",
                        bisect_has_revert(answer) ? revert_to_json(bisect_revert(answer))
                                                  : json_null());
    breakdown_write_json(answer->breakdown, object);
    json_object_set_new(object, "report", json_text(answer->report->path));
    json_with(object, way_on_json(answer));
    culprit_actions_write_json(&answer->actions, object);
    json_object_set_new(object, "failing_log", log_excerpt_to_json(&answer->failing_log));
    json_object_set_new(object, "obstacle_log", log_excerpt_to_json(&answer->obstacle_log));
    failed_builds_write_json(answer->failed_builds, object);
    condition_notes_write_json(answer->condition, object);
    patch_notes_write_json(answer->patches, object);
    return object;
}
