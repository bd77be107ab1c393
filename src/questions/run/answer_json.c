#include "src/questions/run/answer.h"

#include "reports/count/counts_json.h"
#include "src/questions/shared/comparison_json.h"
#include "src/questions/shared/condition_notes.h"

static void set_outcomes(json_t *object, const uint64_t outcomes[OUTCOME_COUNT])
{
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        json_set_count(object, outcome_name(outcome), outcomes[outcome]);
    json_set_rate(object, outcomes_judged(outcomes));
}

static json_t *ending_json(const void *item)
{
    const StepEnding *ending = item;
    return json_pack("{sosssbsosI}", "what", json_text(ending->what), "verdict",
                     verdict_name(ending->verdict), "passed", ending->passed, "iterations",
                     spans_to_json(ending->numbers), "count",
                     (json_int_t)spans_count(ending->numbers));
}

static json_t *array_json(const GPtrArray *items, json_t *(*item_json)(const void *item))
{
    json_t *list = json_array();
    for (size_t i = 0; i < items->len; i++)
        json_array_append_new(list, item_json(items->pdata[i]));
    return list;
}

static json_t *step_json(const RunStep *step)
{
    const StepTally *tally = step->tally;
    json_t *json =
        json_pack("{sosososbsiso}", "name", json_text(tally->name), "cat", json_text(tally->cat),
                  "class", json_text(tally->class_name), "test", tally->is_test, "depth",
                  (int)tally->depth, "command", json_text(step->command));
    set_outcomes(json, tally->outcomes);
    json_set_count(json, "timed_out", tally->timed_out);
    json_set_count(json, "trials", tally->attempts);
    if (tally->retried)
        json_set_count(json, "retried", tally->retried);
    json_object_set_new(json, "mean_seconds", json_finite(step->mean_seconds));
    json_object_set_new(json, "endings", array_json(tally->endings, ending_json));
    json_object_set(json, "show", step->show->values);
    return json;
}

static json_t *details_json(const void *item)
{
    const CaseDetails *details = item;
    json_t *json =
        json_pack("{sossso}", "iterations", spans_to_json(details->numbers), "outcome",
                  outcome_name(details->outcome), "message", json_text(details->message));
    json_object_update_missing(json, details->stored);
    return json;
}

static json_t *case_json(const CaseTally *item, const CaseNotes *notes)
{
    json_t *json =
        json_pack("{soso}", "name", json_text(item->label), "step", json_text(item->step->name));
    set_outcomes(json, item->counts);
    if (notes && notes->details_first) /* holds the key's place */
        json_object_set_new(json, "details", json_null());
    if (notes && notes->message)
        json_object_set_new(json, "message", json_text(notes->message));
    if (notes && notes->details)
        json_object_set_new(json, "details", array_json(notes->details, details_json));
    if (notes && notes->dist)
        json_object_set_new(json, "dist", json_string(notes->dist));
    return json;
}

static json_t *name_json(const void *name)
{
    return json_text(name);
}

static json_t *group_json(const void *item)
{
    const FailureGroup *group = item;
    return json_pack("{sososIsosIso}", "message", json_text(group->message), "example",
                     json_text(group->example), "count", (json_int_t)group->count, "iterations",
                     spans_to_json(group->numbers), "case_count",
                     (json_int_t)g_hash_table_size(group->cases), "cases",
                     array_json(group->first_cases, name_json));
}

static json_t *cluster_json(const void *item)
{
    const FailureCluster *cluster = item;
    return json_pack(
        "{sIsIsIsIsIsIsfsososo}", "first", (json_int_t)cluster->numbers.first, "last",
        (json_int_t)cluster->numbers.last, "failed", (json_int_t)cluster->inside.failed, "runs",
        (json_int_t)counts_total(cluster->inside), "failed_elsewhere",
        (json_int_t)cluster->elsewhere.failed, "runs_elsewhere",
        (json_int_t)counts_total(cluster->elsewhere), "p", cluster->p, "message",
        json_text(cluster->message), "first_started", json_text(cluster->first_started),
        "last_started", json_text(cluster->last_started));
}

static json_t *artifact_json(const void *item)
{
    const ListedArtifact *artifact = item;
    return json_pack("{sIsoso}", "iteration", (json_int_t)artifact->iteration, "step",
                     json_text(artifact->step), "path", json_text(artifact->path));
}

static json_t *summary_json(const RunAnswer *answer, const char *kind)
{
    const Tally *tally = answer->tally;
    const Report *report = answer->report;
    g_autofree const char **commits =
        (const char **)g_hash_table_get_keys_as_array(tally->commits, NULL);
    json_t *verdicts = json_object();
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        if (verdict != VERDICT_YIELD)
            json_set_count(verdicts, verdict_name(verdict), tally->verdicts[verdict]);
    json_t *json = json_pack(
        "{sisssssIsosfsIsoso}", "schema", 1, "kind", kind, "verdict", verdict_name(answer->verdict),
        "iterations", (json_int_t)tally_iterations(tally), "verdicts", verdicts, "allowed_bad",
        answer->allowed_bad, "earlier_aborts", (json_int_t)tally->earlier_aborts, "set_aside",
        spans_to_json(report->aside), "mean_seconds", json_finite(answer->mean_seconds));
    json_t *provenance = json_pack(
        "{sosososososbsbsbso}", "report", json_text(report->path), "description",
        json_text(answer->description), "created", json_text(answer->created), "commit",
        json_text(answer->commit), "commits", json_from_strv(commits), "dirty", answer->dirty,
        "live", report->live, "cut_short", answer->cut_short, "damage", json_text(report->damage));
    json_object_update_new(json, provenance);
    return json;
}

/* Each key is there only if it applies. */
static void add_cautions(const RunAnswer *answer, json_t *json)
{
    if (answer->filter)
        json_object_set_new(json, "filter", json_text(answer->filter));
    if (answer->missing)
        json_set_count(json, "missing_iterations", answer->missing);
    for (size_t i = 0; i < answer->dead_boards->len; i++) {
        const DeadBoard *board = &g_array_index(answer->dead_boards, DeadBoard, i);
        json_append_at(json, "dead_boards",
                       json_pack("{soso}", "name", json_text(board->name), "iterations",
                                 spans_to_json(board->numbers)));
    }
}

json_t *run_json_as(const RunAnswer *answer, const char *kind, json_t *more)
{
    json_t *json = summary_json(answer, kind), *steps = json_array(), *cases = json_array();
    for (size_t i = 0; i < answer->steps->len; i++)
        json_array_append_new(steps, step_json(&g_array_index(answer->steps, RunStep, i)));
    for (size_t i = 0; i < answer->tally->cases->len; i++) {
        const CaseTally *item = answer->tally->cases->pdata[i];
        json_array_append_new(cases,
                              case_json(item, g_hash_table_lookup(answer->case_notes, item)));
    }
    json_object_set_new(json, "steps", steps);
    json_object_set_new(json, "cases", cases);
    add_cautions(answer, json);
    failure_lead_write_json(&answer->lead, json);
    run_metrics_write_json(answer->metrics, json);
    condition_notes_write_json(condition_notes_read(answer->report), json);
    breakdown_write_json(answer->breakdown, json);
    if (answer->gate && gate_fix(answer->gate) != FIX_NOT_ASKED)
        json_object_set_new(json, "fix", json_string(fix_names[gate_fix(answer->gate)]));
    if (answer->baseline)
        json_object_set_new(json, "baseline", comparison_to_json(answer->baseline));
    json_object_set_new(json, "failure_groups", array_json(answer->failures->list, group_json));
    json_object_set_new(json, "clusters", array_json(answer->failures->clusters, cluster_json));
    if (answer->report->sources)
        json_object_set(json, "sources", answer->report->sources);
    if (more)
        json_object_set_new(json, kind, more);
    if (answer->artifacts)
        json_object_set_new(json, "artifacts", array_json(answer->artifacts, artifact_json));
    return json;
}

json_t *run_json(const void *answer)
{
    return run_json_as(answer, "run", NULL);
}
