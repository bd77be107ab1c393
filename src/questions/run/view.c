#include "src/questions/run/view_parts.h"

#include "src/base/text.h"
#include "src/model/map.h"
#include "src/questions/shared/boards_view.h"
#include "src/questions/shared/comparison_view.h"
#include "src/questions/shared/condition_notes.h"
#include "src/questions/shared/culprit_view.h"

enum { ENDINGS_SHOWN = 10, PATHS_SHOWN = 10 };

Ink verdict_ink(Verdict verdict)
{
    return verdict == VERDICT_GOOD ? INK_GOOD : verdict == VERDICT_BAD ? INK_BAD : INK_WARN;
}

Figure date_and_time(const char *iso)
{
    Figure shown = figure("%.19s", iso);
    g_strdelimit(shown.text, "T", ' ');
    return shown;
}

double rate_scale_top(double top, Counts counts)
{
    double high = counts_total(counts) ? rate_interval(counts, 0.95).high : 0;
    return high > top ? MIN(chart_ceiling(high), 1) : top;
}

static void add_page_headline(Document *doc, const RunAnswer *answer)
{
    const uint64_t *verdicts = answer->tally->verdicts;
    uint64_t all = tally_iterations(answer->tally), bad = verdicts[VERDICT_BAD];
    Verdict verdict = answer->verdict;
    Ink ink = verdict_ink(verdict);
    Figure iterations = counted(all, "iteration");
    doc_verdict(doc, ink, answer->report->damage ? "no verdict" : verdict_name(verdict));
    if (answer->report->damage)
        doc_page_headline(doc, "The report is damaged; %s could be read", iterations.text);
    else if (ink == INK_WARN && verdicts[verdict])
        doc_page_headline(doc, "%s of %s %s%s", grouped(verdicts[verdict]).text, iterations.text,
                          verdict == VERDICT_ABORT ? "aborted" : "could not be tested",
                          bad ? figure(", and %s failed", grouped(bad).text).text : "");
    else if (ink == INK_WARN && answer->missing)
        doc_page_headline(doc, "Unfinished after %s", iterations.text);
    else if (answer->is_doubted)
        doc_page_headline(doc, "No verdict, since a board kept failing at once");
    else if (ink == INK_WARN)
        doc_page_headline(doc, "No verdict from %s", iterations.text);
    else if (verdicts[VERDICT_GOOD] == all)
        doc_page_headline(doc, "%s passed, and none failed%s", iterations.text,
                          answer->filter ? ", in what the filter takes" : "");
    else
        doc_page_headline(doc, "%s of %s failed", grouped(bad).text, iterations.text);
}

static void add_facts(Document *doc, const RunAnswer *answer)
{
    const Tally *tally = answer->tally;
    Rate rate = rate_estimate(
        (Counts){ tally->verdicts[VERDICT_BAD], tally->verdicts[VERDICT_GOOD] }, 0.95);
    size_t failing = 0;
    for (size_t i = 0; i < tally->cases->len; i++)
        failing += ((const CaseTally *)tally->cases->pdata[i])->counts[OUTCOME_FAILED] > 0;
    if (counts_total(rate.counts)) {
        doc_fact(doc, "Failure rate", percent(rate.rate).text);
        doc_fact(doc, "95% interval", interval_text(rate.interval).text);
    }
    if (answer->allowed_bad > 0)
        doc_fact(doc, "Allowed", figure("%g%%", answer->allowed_bad).text);
    if (tally->cases->len > 1)
        doc_fact(doc, "Cases that failed",
                 figure("%s of %s", grouped(failing).text, grouped(tally->cases->len).text).text);
    if (answer->mean_seconds > 0)
        doc_fact(doc, "Mean iteration", duration(answer->mean_seconds).text);
}

static void add_provenance(Document *doc, const RunAnswer *answer)
{
    guint commits = g_hash_table_size(answer->tally->commits);
    if (answer->description)
        doc_line(doc, INK_PLAIN, "Description: %s", answer->description);
    if (answer->commit)
        doc_line(doc, INK_PLAIN, "Commit: {%s}%s", point_label(answer->commit).text,
                 answer->dirty ? " with uncommitted changes (dirty)" : "");
    if (commits > 1)
        doc_line(doc, INK_WARN, "It mixes %u commits.", commits);
    if (answer->created && *answer->created)
        doc_line(doc, INK_PLAIN, "Creation time: %s", date_and_time(answer->created).text);
}

static void add_iterations(Document *doc, const RunAnswer *answer)
{
    bool any = false;
    doc_line(doc, INK_PLAIN, "Iterations: %" PRIu64, tally_iterations(answer->tally));
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        uint64_t count = answer->tally->verdicts[verdict];
        if (!count || verdict == VERDICT_YIELD)
            continue;
        doc_add(doc, INK_PLAIN, "%s%" PRIu64 " %s", any ? ", " : " (", count,
                verdict == VERDICT_NA ? "with no verdict" : verdict_name(verdict));
        any = true;
    }
    doc_add(doc, INK_PLAIN, "%s", any ? ")" : "");
    if (answer->mean_seconds > 0 && !doc_is_page(doc))
        doc_line(doc, INK_PLAIN, "Average iteration runtime: %s",
                 duration(answer->mean_seconds).text);
}

static void add_dead_boards(Document *doc, const Report *report, const GArray *boards)
{
    g_autofree char *path = report_word(report);
    for (size_t i = 0; i < boards->len; i++) {
        const DeadBoard *board = &g_array_index(boards, DeadBoard, i);
        g_autofree char *list = spans_format(board->numbers, SIZE_MAX);
        doc_line(doc, INK_WARN,
                 "Board %s was retired as dead: its test kept failing at once while the other "
                 "boards passed. To count those failures: {bisector edit %s --restore %s}",
                 board->name, path, list);
    }
}

static void add_retries(Document *doc, const GArray *steps)
{
    for (size_t i = 0; i < steps->len; i++) {
        const StepTally *step = g_array_index(steps, RunStep, i).tally;
        if (step->retried)
            doc_line(doc, INK_WARN, "Step %s was retried in %s of %s, and took %s in all.",
                     step->name, grouped(step->retried).text,
                     counted(outcomes_total(step->outcomes), "run").text,
                     counted(step->attempts, "trial").text);
    }
}

static void add_cautions(Document *doc, const RunAnswer *answer)
{
    const Report *report = answer->report;
    g_autofree char *aside = spans_format(report->aside, SIZE_MAX);
    if (answer->filter)
        doc_line(doc, INK_WARN, "Filter: {%s}", answer->filter);
    if (answer->missing)
        doc_line(doc, INK_WARN, "The run is unfinished: it is %s short.",
                 counted(answer->missing, "iteration").text);
    if (answer->missing && !report->live && !report->damage && !report->converted)
        search_resume_view(doc, report, false);
    if (*aside)
        doc_line(doc, INK_WARN, "Set aside: %.200s", aside);
    add_dead_boards(doc, report, answer->dead_boards);
    if (answer->is_doubted)
        doc_line(doc, INK_WARN,
                 "The run is not called good, since the code may fail on that board alone.");
    add_retries(doc, answer->steps);
    if (answer->tally->earlier_aborts)
        doc_line(doc, INK_WARN, "Earlier aborts, which no longer decide the verdict: %" PRIu64,
                 answer->tally->earlier_aborts);
    if (report->live)
        doc_line(doc, INK_WARN, "The run is still going.");
    if (answer->cut_short)
        doc_line(doc, INK_WARN, "The run was cut short; every whole iteration is counted.");
    if (report->damage)
        doc_line(doc, INK_BAD, "The report is %s; iterations may be missing.", report->damage);
}

static void add_steps(Document *doc, const GArray *steps)
{
    doc_section(doc, "Steps", NULL);
    doc_table(doc, "steps", 0,
              "step|+class|#passed|#failed|#other|#+timed out|#failure rate|#95%% interval|"
              "~0 to 100%%|#mean time");
    for (size_t i = 0; i < steps->len; i++) {
        const RunStep *step = &g_array_index(steps, RunStep, i);
        const StepTally *tally = step->tally;
        Counts judged = outcomes_judged(tally->outcomes);
        doc_row(doc, judged.failed ? INK_BAD : INK_PLAIN);
        doc_cells(doc, "%*s%s|", 2 * (int)tally->depth, "", tally->name);
        doc_add_tip(doc, INK_PLAIN, tally->class_name, step->command ? step->command : "");
        doc_count_cell(doc, INK_PLAIN, judged.passed);
        doc_count_cell(doc, INK_BAD, judged.failed);
        doc_count_cell(doc, INK_WARN, outcomes_total(tally->outcomes) - counts_total(judged));
        doc_count_cell(doc, INK_WARN, tally->timed_out);
        doc_estimate_cells(doc, rate_estimate(judged, 0.95), 1);
        doc_number_cell(doc, step->mean_seconds, "%s", duration(step->mean_seconds).text);
    }
}

static void add_breakdown(Document *doc, const RunAnswer *answer, bool by_board)
{
    const GArray *rows = by_board ? answer->breakdown->boards : answer->breakdown->values;
    bool has_marks = by_board && doc_is_page(doc);
    double top = 0;
    for (size_t i = 0; i < rows->len; i++)
        top = rate_scale_top(top, g_array_index(rows, BreakdownRow, i).counts);
    doc_section(doc, by_board ? "Boards" : "Sweep", NULL);
    doc_table(doc, by_board ? "boards" : "sweep", 0,
              "%s|#good|#bad|#untestable|#aborted|#failure rate|#95%% interval|~0 to %s%s",
              by_board ? "board" : "value", chart_percent(top > 0 ? top : 1).text,
              has_marks ? "|~first iteration to last" : "");
    for (size_t i = 0; i < rows->len; i++) {
        const BreakdownRow *row = &g_array_index(rows, BreakdownRow, i);
        board_name_cell(doc, row->name, row->stands_out);
        doc_count_cell(doc, INK_PLAIN, row->counts.passed);
        doc_count_cell(doc, INK_BAD, row->counts.failed);
        doc_count_cell(doc, INK_WARN, row->untestable);
        doc_count_cell(doc, INK_WARN, row->aborted);
        doc_estimate_cells(doc, rate_estimate(row->counts, 0.95), top);
        if (has_marks)
            run_view_marks_cell(doc, answer, row->name);
    }
}

static void add_ending(Document *doc, const StepEnding *ending)
{
    bool has_verdict = !ending->passed && ending->verdict != VERDICT_NA;
    g_autofree char *list = spans_format(ending->numbers, RANGES_SHOWN);
    Figure count = figure(" (%" PRIu64 " in all)", spans_count(ending->numbers));
    doc_line(doc, has_verdict ? verdict_ink(ending->verdict) : INK_PLAIN, "    #%s%s : %s%s%s",
             list, ending->numbers->len > RANGES_SHOWN ? count.text : "", ending->what,
             has_verdict ? ", bisect " : "", has_verdict ? verdict_name(ending->verdict) : "");
}

static void add_endings(Document *doc, const RunStep *step)
{
    const StepTally *tally = step->tally;
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (size_t i = 0; i < tally->endings->len; i++) {
        StepEnding *ending = tally->endings->pdata[i];
        if (!ending->passed || !step->show->only_issues)
            g_ptr_array_add(shown, ending);
    }
    if (!step->show->basic || !shown->len)
        return;
    doc_subheading(doc, INK_BOLD, "%s/%s (%s)", tally->cat, tally->name, tally->class_name);
    g_autofree char *command = g_strchomp(g_strdup(step->command ? step->command : ""));
    g_auto(GStrv) lines = g_strsplit(command, "\n", -1);
    for (char **line = lines; *line; line++)
        doc_line(doc, INK_PLAIN, "    %s %s", line == lines ? "command:" : "        ", *line);
    for (size_t i = 0; i < MIN(shown->len, ENDINGS_SHOWN); i++)
        add_ending(doc, shown->pdata[i]);
    if (shown->len > ENDINGS_SHOWN)
        doc_line(doc, INK_PLAIN, "    and %u other endings", shown->len - ENDINGS_SHOWN);
}

static void add_artifacts(Document *doc, const GPtrArray *artifacts)
{
    if (artifacts && artifacts->len)
        doc_heading(doc, INK_BOLD, "Artifacts");
    for (size_t i = 0; artifacts && i < artifacts->len; i++) {
        const ListedArtifact *artifact = artifacts->pdata[i];
        doc_line(doc, INK_PLAIN, "    #%" PRIu64 " %s: {%s}", artifact->iteration, artifact->step,
                 artifact->path);
    }
}

/* The result files of the iterations that were not good. */
static void add_sources(Document *doc, const RunAnswer *answer)
{
    enum { MOST_LISTED = 20 };
    const json_t *sources = answer->report->sources;
    size_t listed = 0;
    for (size_t i = 0; json_array_size(sources) > 1 && i < json_array_size(sources); i++) {
        const json_t *source = json_array_get(sources, i),
                     *paths = json_object_get(source, "paths");
        uint64_t number = json_get_int(source, "iteration");
        if (!spans_contain(answer->tally->by_verdict[VERDICT_BAD], number) &&
            !spans_contain(answer->tally->by_verdict[VERDICT_UNTESTABLE], number))
            continue;
        if (!listed++)
            doc_heading(doc, INK_BOLD, "Files of the iterations that were not good");
        if (listed > MOST_LISTED)
            continue;
        doc_item(doc, INK_PLAIN, "    #%" PRIu64 " {%s}", number,
                 json_text_value(json_array_get(paths, 0)));
        if (json_array_size(paths) > 1)
            doc_add(doc, INK_PLAIN, " and %zu more", json_array_size(paths) - 1);
    }
    if (listed > MOST_LISTED)
        doc_item(doc, INK_PLAIN, "    %zu more are in --format json", listed - MOST_LISTED);
}

/* Result files seldom say which commit they are of. */
static void add_history_hint(Document *doc, const RunAnswer *answer)
{
    if (json_array_size(answer->report->sources) < 2 || answer->verdict != VERDICT_BAD)
        return;
    g_auto(GStrv) paths = json_to_strv(json_object_get(answer->report->header, "files"));
    g_autofree char *words = shell_join((const char *const *)paths);
    g_autofree char *command = g_strconcat(
        "bisector history ", g_strv_length(paths) > PATHS_SHOWN ? "FILE..." : words, NULL);
    doc_card(doc);
    doc_gap(doc);
    next_command_view(
        doc,
        "These files were counted as runs of one commit. If they are of several, use:", command);
}

static void add_baseline(Document *doc, const RunAnswer *answer)
{
    comparison_view(doc, answer->baseline);
    if (gate_fix(answer->gate) != FIX_NOT_ASKED)
        doc_line(doc, verdict_ink(answer->verdict), "%s", gate_fix_sentence(answer->gate));
}

/* The lines around a failure tell of passes too, which a report option may have asked to hide. */
static void add_failing_log(Document *doc, const RunAnswer *answer)
{
    for (size_t i = 0; i < answer->steps->len; i++) {
        const RunStep *step = &g_array_index(answer->steps, RunStep, i);
        if (step->tally->name == answer->lead.log.step && step->show->basic &&
            !step->show->only_issues)
            failure_lead_view_log(doc, &answer->lead);
    }
}

void run_view_ending(Document *doc, const void *data)
{
    const RunAnswer *answer = data;
    if (doc_is_page(doc))
        return;
    doc_gap(doc);
    if (answer->baseline) {
        add_baseline(doc, answer);
        doc_gap(doc);
    }
    if (answer->allowed_bad > 0)
        doc_line(doc, INK_PLAIN, "Up to %g%% of iterations may be bad.", answer->allowed_bad);
    doc_line(doc, INK_PLAIN, "Overall bisect result: ");
    doc_add(doc, verdict_ink(answer->verdict), "%s%s", verdict_name(answer->verdict),
            answer->verdict == VERDICT_ABORT ? "" : " commit");
}

/* A page leads with what a terminal prints last, and has logs in place of the lists of endings. */
void run_view(Document *doc, const void *data)
{
    const RunAnswer *answer = data;
    bool is_page = doc_is_page(doc);
    doc_source(doc, "run", answer->report->path);
    add_page_headline(doc, answer);
    add_provenance(doc, answer);
    condition_notes_view(doc, condition_notes_read(answer->report));
    add_iterations(doc, answer);
    add_cautions(doc, answer);
    if (is_page) {
        add_facts(doc, answer);
        run_view_worst_cases(doc, answer);
        run_view_timeline(doc, answer);
    }
    if (is_page && answer->baseline) {
        doc_card(doc);
        doc_subheading(doc, INK_BOLD, "Against the baseline");
        add_baseline(doc, answer);
    }
    add_steps(doc, answer->steps);
    run_view_metrics(doc, answer);
    add_breakdown(doc, answer, true);
    bad_boards_view(doc, answer->breakdown);
    add_breakdown(doc, answer, false);
    for (size_t i = 0; !is_page && i < answer->steps->len; i++)
        add_endings(doc, &g_array_index(answer->steps, RunStep, i));
    run_view_cases(doc, answer);
    add_artifacts(doc, answer->artifacts);
    run_view_failure_groups(doc, answer);
    add_sources(doc, answer);
    add_history_hint(doc, answer);
    if (is_page) {
        run_view_logs(doc, answer);
        failure_lead_view_search(doc, &answer->lead);
    } else {
        run_view_clusters(doc, answer);
        add_failing_log(doc, answer);
        failure_lead_view_search(doc, &answer->lead);
    }
}
