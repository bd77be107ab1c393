#include "src/questions/run/view_parts.h"

enum { QUIET_CASES_LISTED = 50, UNMARKED_CASES_SHOWN = 5000 };
enum { WORST_CASES_SHOWN = 5, MESSAGE_CHARACTERS = 100 };

static const char *const words[OUTCOME_COUNT] = { "passed", "FAILED", "ERROR", "skipped",
                                                  "undecided" };
static const Ink inks[OUTCOME_COUNT] = { INK_PLAIN, INK_BAD, INK_BAD, INK_WARN, INK_WARN };

static const CaseNotes *notes_of(const RunAnswer *answer, const CaseTally *item)
{
    static const CaseNotes none;
    const CaseNotes *notes = g_hash_table_lookup(answer->case_notes, item);
    return notes ? notes : &none;
}

static void add_details(Document *doc, const CaseDetails *details, bool is_brief)
{
    const char *message = details->message ? details->message : "";
    g_autofree char *list = spans_format(details->numbers, RANGES_SHOWN);
    g_auto(GStrv) lines = g_strsplit(details->text ? details->text : message, "\n", -1);
    doc_line(doc, INK_PLAIN, "        #%s)%s%s%s%.*s", list, details->uuid ? " UUID=" : "",
             details->uuid ? details->uuid : "", *message ? " " : "", (int)strcspn(message, "\n"),
             message);
    for (size_t i = 0; !is_brief && lines[i]; i++)
        if (*lines[i] && (i || !g_str_has_prefix(message, lines[0])))
            doc_log(doc, "            ", lines[i]);
}

static void add_rate(Document *doc, const CaseTally *item, const GPtrArray *all_details,
                     Outcome outcome, const ShowOptions *show)
{
    uint64_t count = item->counts[outcome], total = outcomes_total(item->counts);
    bool is_shown = outcome == OUTCOME_PASSED
                        ? show->pass_rate || (count && (all_details || count == total))
                        : count > 0;
    if (!is_shown || (show->only_issues && outcome != OUTCOME_FAILED && outcome != OUTCOME_ERROR))
        return;
    if (!show->no_rates || all_details)
        doc_line(doc, inks[outcome], "    %s: %s %" PRIu64 "/%" PRIu64 " (%.1f%%)", item->label,
                 words[outcome], count, total, 100 * (double)count / (double)MAX(total, 1));
    for (size_t i = 0; all_details && i < all_details->len; i++) {
        const CaseDetails *details = all_details->pdata[i];
        if (details->outcome == outcome)
            add_details(doc, details, show->brief_details);
    }
}

static void add_case(Document *doc, const CaseTally *item, const CaseNotes *notes,
                     const ShowOptions *show)
{
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        add_rate(doc, item, notes->details, outcome, show);
    if (notes->dist && show->no_rates)
        doc_line(doc, INK_PLAIN, "    %s:", item->label);
    if (notes->dist)
        doc_line(doc, INK_PLAIN, "        %s", notes->dist);
}

static void add_totals(Document *doc, const GPtrArray *cases)
{
    size_t with[OUTCOME_COUNT] = { 0 }, all = cases->len;
    for (size_t i = 0; i < all; i++) {
        const uint64_t *counts = ((const CaseTally *)cases->pdata[i])->counts;
        with[OUTCOME_PASSED] += counts[OUTCOME_PASSED] == outcomes_total(counts);
        for (Outcome outcome = OUTCOME_FAILED; outcome < OUTCOME_COUNT; outcome++)
            with[outcome] += counts[outcome] > 0;
    }
    doc_line(doc, INK_PLAIN,
             "    Error: %zu/%zu, Failed: %zu/%zu, Undecided: %zu/%zu, Skipped: %zu/%zu, Passed: "
             "%zu/%zu",
             with[OUTCOME_ERROR], all, with[OUTCOME_FAILED], all, with[OUTCOME_UNDECIDED], all,
             with[OUTCOME_SKIPPED], all, with[OUTCOME_PASSED], all);
}

static void list_cases(Document *doc, const RunAnswer *answer, const RunStep *step)
{
    const GPtrArray *cases = step->tally->cases;
    const ShowOptions *show = step->show;
    bool asks_for_more =
        show->rates || show->pass_rate || show->dist || show->details || show->verbose;
    /* A step that is its own only case has been shown already. */
    if (!asks_for_more && cases->len == 1 &&
        g_str_equal(((const CaseTally *)cases->pdata[0])->label, step->tally->name))
        return;
    doc_heading(doc, INK_BOLD, "Cases of %s", step->tally->name);
    if (!cases->len) {
        doc_line(doc, INK_WARN, "    There are none, or the report options leave none.");
        return;
    }
    bool lists_quiet = !show->only_issues && (asks_for_more || cases->len <= QUIET_CASES_LISTED);
    for (size_t i = 0; i < cases->len; i++) {
        const CaseTally *item = cases->pdata[i];
        if (lists_quiet || outcomes_wrong(item->counts))
            add_case(doc, item, notes_of(answer, item), show);
    }
    add_totals(doc, cases);
}

/* Without a log on the page, the iteration's number still tells what to ask `report --log` for. */
static void add_log_cell(Document *doc, const RunTimeline *timeline, const CaseTally *item)
{
    uint64_t number = run_timeline_first_wrong(timeline, item);
    doc_cells(doc, "%s", "");
    if (!run_view_failure_link(doc, timeline, item) && number)
        doc_add(doc, INK_PLAIN, "#%" PRIu64, number);
}

static void add_message_cell(Document *doc, const char *message)
{
    g_autofree char *line = g_utf8_make_valid(message, (gssize)strcspn(message, "\n"));
    bool is_long = g_utf8_strlen(line, -1) > MESSAGE_CHARACTERS;
    if (is_long)
        *g_utf8_offset_to_pointer(line, MESSAGE_CHARACTERS) = '\0';
    doc_cells(doc, "%s%s", line, is_long ? "..." : "");
}

void run_view_worst_cases(Document *doc, const RunAnswer *answer)
{
    const RunTimeline *timeline = answer->timeline;
    doc_below_facts(doc);
    doc_table(doc, "worst", 0, "worst cases|#failed|#rate|log|&message");
    for (size_t i = 0; i < MIN(timeline->n_marked, WORST_CASES_SHOWN); i++) {
        const CaseTally *item = timeline->cases->pdata[i];
        if (!outcomes_wrong(item->counts))
            break;
        const FailureExcerpt *example = run_timeline_failure(timeline, item);
        Rate rate = rate_estimate(outcomes_judged(item->counts), 0.95);
        doc_cells(doc, "%s|%s", item->label, rate_fraction(rate).text);
        if (item->counts[OUTCOME_ERROR])
            doc_add(doc, INK_NOTE, " and %s", counted(item->counts[OUTCOME_ERROR], "error").text);
        doc_number_cell(doc, rate.rate, "%s", percent(rate.rate).text);
        add_log_cell(doc, timeline, item);
        const char *message = example ? example->message : notes_of(answer, item)->message;
        add_message_cell(doc, message ? message : "");
    }
}

static void add_marked_cases(Document *doc, const RunAnswer *answer, CaseTally **cases,
                             size_t count)
{
    double top = 0;
    for (size_t i = 0; i < count; i++)
        top = rate_scale_top(top, outcomes_judged(cases[i]->counts));
    doc_table(doc, "cases", 0,
              "case|#failed|#errors|#rate|#95%% interval|~0 to %s|log|~first iteration to last",
              chart_percent(top > 0 ? top : 1).text);
    for (size_t i = 0; i < count; i++) {
        Rate rate = rate_estimate(outcomes_judged(cases[i]->counts), 0.95);
        uint64_t errors = cases[i]->counts[OUTCOME_ERROR];
        doc_row(doc, rate.counts.failed ? INK_BAD : errors ? INK_WARN : INK_PLAIN);
        doc_cells(doc, "%s", cases[i]->label);
        doc_number_cell(doc, (double)rate.counts.failed, "%s", rate_fraction(rate).text);
        doc_count_cell(doc, INK_PLAIN, errors);
        doc_estimate_cells(doc, rate, top);
        add_log_cell(doc, answer->timeline, cases[i]);
        run_view_marks_cell(doc, answer, cases[i]);
    }
    chart_legend(doc, "fail=failed; tallest where that case failed most|pass=passed|other=error|"
                      "skip=skipped or undecided");
}

static void add_unmarked_cases(Document *doc, CaseTally **cases, size_t count)
{
    size_t wrong = 0;
    while (wrong < count && outcomes_wrong(cases[wrong]->counts))
        wrong++;
    doc_anchor(doc, "others");
    if (wrong)
        doc_fold(doc, INK_PLAIN, "%s not drawn, %s of them with failures or errors",
                 counted(count, "case").text, grouped(wrong).text);
    else
        doc_fold(doc, INK_PLAIN, "%s with no failure or error", counted(count, "case").text);
    doc_table(doc, "other-cases", 0, "case|#failed|#errors|#passed|#skipped or undecided");
    for (size_t i = 0; i < MIN(count, UNMARKED_CASES_SHOWN); i++) {
        const uint64_t *counts = cases[i]->counts;
        doc_row(doc, i < wrong ? INK_BAD : INK_PLAIN);
        doc_cells(doc, "%s|%" PRIu64 "|%" PRIu64 "|%" PRIu64 "|%" PRIu64, cases[i]->label,
                  counts[OUTCOME_FAILED], counts[OUTCOME_ERROR], counts[OUTCOME_PASSED],
                  counts[OUTCOME_SKIPPED] + counts[OUTCOME_UNDECIDED]);
    }
    doc_left_out(doc, count, UNMARKED_CASES_SHOWN, "cases");
    doc_fold_end(doc);
}

static void add_case_tables(Document *doc, const RunAnswer *answer)
{
    CaseTally **cases = (CaseTally **)answer->timeline->cases->pdata;
    size_t count = answer->timeline->cases->len, marked = answer->timeline->n_marked;
    doc_section(doc, "Cases", NULL);
    if (marked)
        add_marked_cases(doc, answer, cases, marked);
    if (count > marked)
        add_unmarked_cases(doc, cases + marked, count - marked);
}

void run_view_cases(Document *doc, const RunAnswer *answer)
{
    if (doc_is_page(doc)) {
        add_case_tables(doc, answer);
        return;
    }
    for (size_t i = 0; i < answer->steps->len; i++) {
        const RunStep *step = &g_array_index(answer->steps, RunStep, i);
        if (step->tally->is_test)
            list_cases(doc, answer, step);
    }
}
