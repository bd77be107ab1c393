#include "src/questions/run/answer.h"

#include "reports/count/breakdown.h"
#include "reports/count/counts_json.h"
#include "reports/count/gate.h"
#include "src/base/json_pool.h"
#include "src/base/text.h"
#include "src/questions/shared/comparison_json.h"
#include "stats/interval.h"

static const double CONFIDENCE = 0.95;
enum { QUIET_CASES_SHOWN = 50 };

static void set_numbers(json_t *object, const char *key, const Spans *numbers)
{
    g_autofree char *text = spans_format(numbers, SIZE_MAX);
    json_object_set_new(object, key, json_string(text));
}

static void set_outcomes(json_t *object, const uint64_t outcomes[OUTCOME_COUNT])
{
    Counts counts = { .failed = outcomes[OUTCOME_FAILED], .passed = outcomes[OUTCOME_PASSED] };
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        json_set_count(object, outcome_name(outcome), outcomes[outcome]);
    Interval interval = rate_interval(counts, CONFIDENCE);
    json_object_set_new(
        object, "rate",
        json_finite((double)counts.failed / (double)(counts.failed + counts.passed)));
    json_object_set_new(object, "interval", interval_to_json(interval));
}

static json_t *command_of(const json_t *stored)
{
    g_auto(GStrv) argv = json_to_strv(json_object_get(stored, "argv"));
    g_autofree char *joined = *argv ? shell_join((const char *const *)argv) : NULL;
    return json_text(json_get_text_or(stored, "cmd", joined));
}

static json_t *endings_answer(const StepTally *step)
{
    json_t *endings = json_array();
    for (size_t i = 0; i < step->endings->len; i++) {
        const StepEnding *ending = step->endings->pdata[i];
        json_t *item = json_pack("{sosssb}", "what", json_text(ending->what), "verdict",
                                 verdict_name(ending->verdict), "passed", ending->passed);
        set_numbers(item, "iterations", ending->numbers);
        json_set_count(item, "count", spans_count(ending->numbers));
        json_array_append_new(endings, item);
    }
    return endings;
}

static json_t *step_answer(const StepTally *step, const json_t *stored, const Selection *selection)
{
    uint64_t runs = 0;
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        runs += step->outcomes[outcome];
    json_t *answer =
        json_pack("{sosososbsiso}", "name", json_text(step->name), "cat", json_text(step->cat),
                  "class", json_text(step->class_name), "test", step->is_test, "depth",
                  (int)step->depth, "command", command_of(stored));
    set_outcomes(answer, step->outcomes);
    json_set_count(answer, "timed_out", step->timed_out);
    json_set_count(answer, "trials", step->attempts);
    json_object_set_new(answer, "mean_seconds", json_finite(step->seconds / (double)runs));
    json_object_set_new(answer, "endings", endings_answer(step));
    json_object_set_new(answer, "show", selection_step_options(selection, step->name, step->cat));
    return answer;
}

/* In the pipeline's order; a merged report may hold others, which go last. */
static json_t *steps_answer(const Report *report, const Selection *selection, const Tally *tally)
{
    json_t *steps = json_array();
    g_autoptr(GPtrArray) stored = report_stored_steps(report);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < stored->len + tally->steps->len; i++) {
        const json_t *settings = i < stored->len ? stored->pdata[i] : NULL;
        StepTally *step =
            settings ? g_hash_table_lookup(tally->step_index,
                                           g_intern_string(json_get_text(settings, "name")))
                     : tally->steps->pdata[i - stored->len];
        if (step && g_hash_table_add(listed, step))
            json_array_append_new(steps, step_answer(step, settings, selection));
    }
    return steps;
}

bool quiet_cases_are_counted(const json_t *show, size_t case_count)
{
    static const char *const requests[] = { "show-rates", "show-pass-rate", "show-dist",
                                            "show-details", "verbose" };
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++)
        if (json_get_bool(show, requests[i]) || json_get_text(show, requests[i]))
            return false;
    return case_count > QUIET_CASES_SHOWN;
}

static json_t *case_answer(const CaseTally *item, const char *name)
{
    json_t *answer =
        json_pack("{soso}", "name", json_text(name), "step", json_text(item->step->name));
    set_outcomes(answer, item->counts);
    return answer;
}

static void add_cases(json_t *cases, const StepTally *step, bool shares_quiet)
{
    g_autoptr(JsonPool) quiet = json_pool_new();
    for (size_t i = 0; i < step->cases->len; i++) {
        const CaseTally *item = step->cases->pdata[i];
        if (!shares_quiet || item->counts[OUTCOME_FAILED] || item->counts[OUTCOME_ERROR]) {
            json_array_append_new(cases, case_answer(item, item->label));
            continue;
        }
        json_t **shared = json_pool_slot(quiet, item->counts, sizeof item->counts);
        *shared = *shared ? *shared : case_answer(item, NULL);
        json_array_append(cases, *shared);
    }
}

static json_t *cases_answer(const Selection *selection, const Tally *tally, bool is_brief)
{
    json_t *cases = json_array();
    for (size_t i = 0; i < tally->steps->len; i++) {
        const StepTally *step = tally->steps->pdata[i];
        g_autoptr(json_t) show = selection_step_options(selection, step->name, step->cat);
        add_cases(cases, step, is_brief && quiet_cases_are_counted(show, step->cases->len));
    }
    return cases;
}

static void set_provenance(json_t *answer, const Report *report, const Tally *tally)
{
    g_autofree const char **commits =
        (const char **)g_hash_table_get_keys_as_array(tally->commits, NULL);
    g_autoptr(json_t) provenance = json_pack(
        "{sosososososbsb}", "report", json_text(report->path), "description",
        json_text(json_get_text(report_options(report), "desc")), "created",
        json_text(json_get_text(report->header, "created")), "commit",
        json_text(json_get_text(report->header, "commit")), "commits", json_from_strv(commits),
        "dirty", tally->dirty || json_get_bool(report->header, "dirty"), "live", report->live);
    json_object_update(answer, provenance);
    json_object_set_new(answer, "cut_short", json_boolean(report->torn && !report->live));
    json_object_set_new(answer, "damage", json_text(report->damage));
}

/* A baseline decides between good and bad; aborts and untestable iterations still come first. */
Verdict run_verdict(const Report *report, const Tally *tally, double allowed_bad, json_t **baseline)
{
    if (report->damage) /* what was lost may have failed */
        return VERDICT_UNTESTABLE;
    g_autoptr(Gate) gate = gate_new(report->settings, tally->filter);
    if (!gate)
        return tally_verdict(tally, allowed_bad);
    gate_sample(gate)->only = tally->only;
    /* The tally has read the same batches, so this cannot fail. */
    sample_add_report(gate_sample(gate), report, NULL, NULL, NULL);
    const Comparison *comparison;
    Verdict compared = gate_verdict(gate, &comparison), apart = tally_verdict(tally, 100);
    if (baseline)
        *baseline = comparison_to_json(comparison);
    return MAX(compared, apart);
}

json_t *run_answer(const Report *report, const Selection *selection, const Tally *tally,
                   bool is_brief)
{
    json_t *baseline = NULL;
    json_t *answer =
        json_pack("{sissss}", "schema", 1, "kind", "run", "verdict",
                  verdict_name(run_verdict(report, tally, selection->allowed_bad, &baseline)));
    json_set_count(answer, "iterations", tally_iterations(tally));
    json_t *verdicts = json_object();
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        if (verdict != VERDICT_YIELD)
            json_set_count(verdicts, verdict_name(verdict), tally->verdicts[verdict]);
    json_object_set_new(answer, "verdicts", verdicts);
    json_object_set_new(answer, "allowed_bad", json_real(baseline ? 0 : selection->allowed_bad));
    json_set_count(answer, "earlier_aborts", tally->overcome);
    set_numbers(answer, "set_aside", report->aside);
    json_object_set_new(answer, "mean_seconds",
                        json_finite(tally->seconds / (double)tally->finished));
    set_provenance(answer, report, tally);
    json_object_set_new(answer, "steps", steps_answer(report, selection, tally));
    json_object_set_new(answer, "cases", cases_answer(selection, tally, is_brief));
    g_autoptr(Breakdown) breakdown = breakdown_new(report, selection);
    breakdown_write_json(breakdown, answer);
    if (baseline)
        json_object_set_new(answer, "baseline", baseline);
    return answer;
}
