/* The logs on a run's page. */
#include "src/questions/run/view_parts.h"

#include "src/base/text.h"
#include "src/questions/shared/log_view.h"

Figure log_anchor(const RunTimeline *timeline, Span numbers)
{
    Figure anchor = { "" };
    for (size_t i = 0; i < timeline->excerpts->len; i++) {
        const IterationExcerpt *excerpt = &g_array_index(timeline->excerpts, IterationExcerpt, i);
        if (excerpt->number < numbers.first || excerpt->number > numbers.last)
            continue;
        anchor = figure("log-%" PRIu64, excerpt->number);
        if (excerpt->verdict != VERDICT_GOOD)
            break;
    }
    return anchor;
}

Figure failure_anchor(const FailureExcerpt *excerpt)
{
    return figure("failure-%zu", excerpt->index + 1);
}

bool run_view_failure_link(Document *doc, const RunTimeline *timeline, const void *owner)
{
    const FailureExcerpt *excerpt = run_timeline_failure(timeline, owner);
    if (excerpt)
        doc_add_link(doc, failure_anchor(excerpt).text, figure("#%" PRIu64, excerpt->number).text);
    return excerpt != NULL;
}

static void add_failure_log(Document *doc, const FailureExcerpt *excerpt)
{
    doc_anchor(doc, failure_anchor(excerpt).text);
    doc_fold(doc, INK_PLAIN, "{%s} in #%" PRIu64, excerpt->name, excerpt->number);
    if (excerpt->board)
        doc_add(doc, INK_PLAIN, " on %s", excerpt->board);
    /* A result file may say what the log does not. */
    if (excerpt->message && !strstr(excerpt->log.text, excerpt->message))
        doc_line(doc, INK_PLAIN, "Its message: %s", excerpt->message);
    log_cut_view(doc, &excerpt->log);
    doc_fold_end(doc);
}

static void add_ending(Document *doc, const StepExcerpt *step)
{
    doc_add(doc, INK_PLAIN, ": %s", step->ending);
    if (step->n_wrong_cases)
        doc_add(doc, INK_PLAIN, ", and %s went wrong", counted(step->n_wrong_cases, "case").text);
}

static void add_step_log(Document *doc, const StepExcerpt *step, bool is_alone)
{
    size_t listed = case_set_size(step->wrong_cases);
    if (!is_alone) {
        doc_line(doc, INK_PLAIN, "%s", step->name);
        add_ending(doc, step);
    }
    for (size_t i = 0; i < listed; i++) {
        const Case *item = case_set_at(step->wrong_cases, i);
        doc_item(doc, INK_PLAIN, "{%s} %s", item->name, item->message ? item->message : "");
    }
    if (step->n_wrong_cases > listed)
        doc_item(doc, INK_PLAIN, "and %s more", grouped(step->n_wrong_cases - listed).text);
    log_cut_view(doc, &step->log);
}

static void add_log(Document *doc, const RunTimeline *timeline, const IterationExcerpt *excerpt)
{
    const StepExcerpt *steps = (StepExcerpt *)excerpt->steps->data;
    size_t count = excerpt->steps->len;
    doc_anchor(doc, log_anchor(timeline, (Span){ excerpt->number, excerpt->number }).text);
    doc_fold(doc, INK_PLAIN, "%s", "");
    doc_add_badge(doc, verdict_ink(excerpt->verdict), verdict_name(excerpt->verdict));
    doc_add(doc, INK_BOLD, " #%" PRIu64, excerpt->number);
    if (excerpt->board)
        doc_add(doc, INK_PLAIN, " on %s", excerpt->board);
    if (count) {
        doc_add(doc, INK_PLAIN, " · %s", steps[count - 1].name);
        add_ending(doc, &steps[count - 1]);
    }
    for (size_t i = 0; i < count; i++)
        add_step_log(doc, &steps[i], count == 1);
    doc_fold_end(doc);
}

void run_view_logs(Document *doc, const RunAnswer *answer)
{
    const GArray *excerpts = answer->timeline->excerpts;
    if (!excerpts->len)
        return;
    g_autofree char *report = shell_join((const char *[]){ answer->report->path, NULL });
    doc_section(doc, "Logs by case",
                "An example of each failing case, common message and cluster.");
    for (size_t i = 0; i < answer->timeline->failures->len; i++)
        add_failure_log(doc, answer->timeline->failures->pdata[i]);
    doc_section(doc, "Logs by iteration", NULL);
    doc_line(doc, INK_NOTE,
             "This page holds logs from %u of %s: the first that went wrong, "
             "and one pass, if there was one. Each is cut around its failure. "
             "For any whole log: {bisector report %s --log N}",
             excerpts->len, counted(tally_iterations(answer->tally), "iteration").text, report);
    for (size_t i = 0; i < excerpts->len; i++)
        add_log(doc, answer->timeline, &g_array_index(excerpts, IterationExcerpt, i));
}
