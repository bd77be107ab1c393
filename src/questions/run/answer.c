#include "src/questions/run/answer.h"

#include "reports/count/case_filter.h"
#include "src/base/text.h"

static char *command_of(const json_t *stored)
{
    g_auto(GStrv) argv = json_to_strv(json_object_get(stored, "argv"));
    if (json_get_text(stored, "cmd") || !*argv)
        return g_strdup(json_get_text(stored, "cmd"));
    return shell_join((const char *const *)argv);
}

/* A merged report may hold steps that its pipeline lacks. They go last. */
static void list_steps(RunAnswer *answer)
{
    const Tally *tally = answer->tally;
    g_autoptr(GPtrArray) stored = report_stored_steps(answer->report);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < stored->len + tally->steps->len; i++) {
        const json_t *settings = i < stored->len ? stored->pdata[i] : NULL;
        StepTally *step =
            settings ? g_hash_table_lookup(tally->step_index,
                                           g_intern_string(json_get_text(settings, "name")))
                     : tally->steps->pdata[i - stored->len];
        if (!step || !g_hash_table_add(listed, step))
            continue;
        RunStep item = { step, selection_step_options(answer->selection, step->name, step->cat),
                         command_of(settings),
                         step->seconds / (double)outcomes_total(step->outcomes) };
        g_array_append_val(answer->steps, item);
    }
}

/* A baseline decides between good and bad; aborts and untestable iterations still come first. */
static Verdict judge_results(RunAnswer *answer)
{
    const Tally *tally = answer->tally;
    if (answer->report->damage) /* what was lost may have failed */
        return VERDICT_UNTESTABLE;
    answer->gate = gate_new(answer->report->settings, tally->filter);
    if (!answer->gate)
        return tally_verdict(tally, answer->allowed_bad);
    answer->allowed_bad = 0;
    gate_sample(answer->gate)->only = tally->only;
    /* The tally has read the same batches, so this cannot fail. */
    sample_add_report(gate_sample(answer->gate), answer->report, NULL, NULL, NULL);
    Verdict compared = gate_verdict(answer->gate, &answer->baseline);
    if (gate_stopped_early(answer->gate))
        answer->missing = 0;
    return MAX(compared, tally_verdict(tally, 100));
}

/* Iterations that the user has set aside, or left out, did run. Those of a dead board did not. */
static uint64_t count_missing(const RunAnswer *answer)
{
    const Report *report = answer->report;
    const Spans *only = answer->tally->only;
    uint64_t wanted = json_get_limit(report_options(report), "iterations");
    if (wanted == UINT64_MAX || json_get_bool(report->header, "exported_cases") ||
        (only && spans_last(only) <= spans_last(report->numbers)))
        return 0;
    uint64_t done =
        only ? spans_count(report->numbers) : answer->tally->finished + spans_count(report->aside);
    for (size_t i = 0; i < answer->dead_boards->len; i++)
        done -= MIN(done, spans_count(g_array_index(answer->dead_boards, DeadBoard, i).numbers));
    return wanted - MIN(wanted, done);
}

/* A bug that ends the test at once on one board looks just like a dead board. */
static bool doubts_a_board(const RunAnswer *answer)
{
    for (size_t i = 0; i < answer->dead_boards->len; i++) {
        g_autoptr(Spans) chosen = spans_chosen(
            g_array_index(answer->dead_boards, DeadBoard, i).numbers, answer->tally->only);
        if (chosen->len)
            return true;
    }
    return false;
}

/* The iterations that an unfinished run lacks might have failed. But LISA's scripts expect a
 * verdict after a yield, and after an abort that they leave out. */
static Verdict judge(RunAnswer *answer)
{
    answer->dead_boards = report_dead_boards(answer->report);
    answer->missing = count_missing(answer);
    Verdict verdict = judge_results(answer);
    bool is_short = answer->missing && !answer->tally->ends_as_asked;
    answer->is_doubted = verdict == VERDICT_GOOD && doubts_a_board(answer);
    bool lacks_values = answer->metrics && metric_table_unmet(answer->metrics);
    return (verdict == VERDICT_GOOD && (is_short || lacks_values)) || answer->is_doubted
               ? VERDICT_UNTESTABLE
               : verdict;
}

Verdict run_verdict(Report *report, Tally *tally)
{
    RunAnswer answer = { .report = report,
                         .tally = tally,
                         .allowed_bad = json_get_number(report_options(report), "allowed-bad") };
    if (json_object_get(report_options(report), "metric"))
        answer.metrics =
            run_metrics_read(report, NULL, (MetricScope){ .filter = tally->filter }, NULL);
    Verdict verdict = judge(&answer);
    metric_table_free(answer.metrics);
    gate_free(answer.gate);
    g_array_unref(answer.dead_boards);
    return verdict;
}

static void summarise(RunAnswer *answer)
{
    const Report *report = answer->report;
    answer->allowed_bad = answer->selection->allowed_bad;
    answer->verdict = judge(answer);
    g_auto(GStrv) filter = selection_describe(answer->selection, report);
    answer->filter = *filter ? g_strjoinv(" ", filter) : NULL;
    answer->description = json_get_text(report_options(report), "desc");
    answer->created = json_get_text(report->header, "created");
    answer->commit = json_get_text(report->header, "commit");
    answer->dirty = answer->tally->dirty || json_get_bool(report->header, "dirty");
    answer->cut_short = report->torn && !report->live;
    answer->mean_seconds = answer->tally->seconds / (double)answer->tally->finished;
    answer->breakdown = breakdown_new(report, answer->selection);
    list_steps(answer);
}

/* NULL if the tally has none of the group's cases. */
static const CaseTally *worst_case_of(const FailureGroup *group, const Tally *tally)
{
    const CaseTally *worst = NULL;
    for (size_t i = 0; i < tally->cases->len; i++) {
        const CaseTally *item = tally->cases->pdata[i];
        if (outcomes_wrong(item->counts) > (worst ? outcomes_wrong(worst->counts) : 0) &&
            (g_hash_table_contains(group->cases, item->label) ||
             g_hash_table_contains(group->cases, item->name)))
            worst = item;
    }
    return worst;
}

static bool read_lead(RunAnswer *answer, GError **error)
{
    const GPtrArray *groups = answer->failures->list;
    const FailureGroup *commonest = groups->len ? groups->pdata[0] : NULL;
    if (!commonest || !commonest->first_cases->len)
        return true;
    /* A search could not repeat these runs: it takes no edits, sweeps or replayed artifacts. */
    bool can_search = answer->verdict == VERDICT_BAD && !answer->dirty &&
                      g_hash_table_size(answer->tally->commits) == 1 &&
                      !json_object_get(report_options(answer->report), "sweep") &&
                      g_str_equal(report_kind(answer->report), "run");
    const CaseTally *worst = worst_case_of(commonest, answer->tally);
    /* A fault such as a stray write hits another case each time. */
    bool is_one_of_many =
        worst && 4 * outcomes_wrong(worst->counts) <= spans_count(commonest->numbers);
    FailureLeadRequest request = { worst ? worst->name : commonest->first_cases->pdata[0],
                                   .bad = can_search ? answer->commit : NULL, commonest->numbers,
                                   is_one_of_many };
    return failure_lead_read(&answer->lead, answer->report, request, error);
}

RunAnswer *run_answer_new(const Report *whole, const json_t *options, json_t *overrides,
                          bool for_page, GError **error)
{
    Selection *selection = selection_new(whole, options, overrides, error);
    if (!selection)
        return NULL;
    Report *report = g_new(Report, 1);
    *report = case_filter_report(whole, selection);
    Tally *tally = tally_report(report, &selection->filter, selection->only, error);
    g_autoptr(RunAnswer) answer = g_new(RunAnswer, 1);
    *answer =
        (RunAnswer){ selection, report, tally, .steps = g_array_new(false, false, sizeof(RunStep)),
                     .failures = failure_groups_new() };
    if (!tally)
        return NULL;
    answer->metrics = run_metrics_read(
        report, options, (MetricScope){ .filter = tally->filter, .only = tally->only }, error);
    if (!answer->metrics)
        return NULL;
    summarise(answer);
    answer->case_notes = case_notes_gather(report, selection, tally, answer->failures, error);
    if (!answer->case_notes || !failure_groups_finish(answer->failures, report, tally, error))
        return NULL;
    if (!read_lead(answer, error))
        return NULL;
    if (for_page && !(answer->timeline = run_timeline_new(report, tally, answer->failures, error)))
        return NULL;
    return g_steal_pointer(&answer);
}

void run_answer_free(RunAnswer *answer)
{
    for (size_t i = 0; i < answer->steps->len; i++)
        g_free(g_array_index(answer->steps, RunStep, i).command);
    g_array_unref(answer->steps);
    g_clear_pointer(&answer->dead_boards, g_array_unref);
    g_free(answer->filter);
    failure_lead_clear(&answer->lead);
    g_clear_pointer(&answer->timeline, run_timeline_free);
    g_clear_pointer(&answer->artifacts, g_ptr_array_unref);
    g_clear_pointer(&answer->case_notes, g_hash_table_unref);
    failure_groups_free(answer->failures);
    metric_table_free(answer->metrics);
    breakdown_free(answer->breakdown);
    gate_free(answer->gate);
    tally_free(answer->tally);
    g_free(answer->report);
    selection_free(answer->selection);
    g_free(answer);
}
