#include "src/questions/history/view.h"

#include "reports/render/table.h"
#include "src/model/map.h"
#include "src/model/metric.h"

enum {
    MOST_FINDINGS = 20,
    MOST_MEMBERS = 8,
    MOST_ROWS = 100,
    MOST_STEADY = 20, /* measurements; more would bury those that changed */
    MOST_PAGE_ROWS = 1000,
    MOST_TROUBLES = 10
};

Figure history_point_label(const ResultHistory *history, size_t index)
{
    const HistoryPoint *point = history_point(history, index);
    if (point->commit)
        return figure("%s", point_label(point->commit).text);
    if (history->order == ORDER_TIME)
        return history_time(point->time_ms);
    size_t length = strlen(point->path), room = sizeof(Figure) - 1;
    return figure("%s", point->path + (length > room ? length - room : 0));
}

Ink trend_ink(CaseTrend trend)
{
    static const Ink inks[TREND_COUNT] = { INK_BAD, INK_BAD, INK_WARN, INK_GOOD, INK_GOOD };
    return inks[trend];
}

void history_add_lane(Document *doc, const CaseHistory *item)
{
    if (item->lane)
        doc_add(doc, INK_PLAIN, " on %s", item->lane);
}

static void add_headline(Document *doc, const HistoryAnswer *answer)
{
    const char *noun = answer->options.metric ? "measurement" : "case";
    doc_source(doc, "history", NULL);
    if (answer->worse) {
        doc_verdict(doc, INK_BAD, "worse");
        doc_headline(doc, INK_BAD, "%s got worse and %s not recovered.",
                     counted(answer->worse, noun).text, answer->worse == 1 ? "has" : "have");
    } else if (answer->doubt) {
        doc_verdict(doc, INK_WARN, "undecided");
        doc_headline(doc, INK_WARN, "Cannot tell: %s.", answer->doubt);
    } else {
        doc_verdict(doc, INK_GOOD, "no worse");
        doc_headline(doc, INK_GOOD, "Nothing is significantly worse.");
    }
    if (!answer->cases->len)
        return;
    doc_line(doc, INK_PLAIN, "%s:", counted(answer->cases->len, noun).text);
    const char *comma = "";
    for (CaseTrend trend = 0; trend < TREND_COUNT; trend++) {
        if (!answer->trends[trend])
            continue;
        doc_add(doc, INK_PLAIN, "%s %s %s", comma, grouped(answer->trends[trend]).text,
                trend_names[trend]);
        doc_fact(doc, trend_names[trend], grouped(answer->trends[trend]).text);
        comma = ",";
    }
    doc_add(doc, INK_PLAIN, ".");
}

static void add_sources(Document *doc, const HistoryAnswer *answer)
{
    static const char *const orders[] = { "git's order", "order of the times that they give",
                                          "order of the numbers that --pattern finds" };
    static const char *const ways[BY_NOTHING] = { "reports", "ids in paths", "tags in paths",
                                                  "properties in files", "--pattern" };
    const ResultHistory *history = answer->history;
    if (!history->points->len)
        return;
    doc_line(doc, INK_PLAIN, "%s of %s, {%s} to {%s}, in %s.",
             counted(answer->results, "result").text,
             counted(history->points->len, history->order == ORDER_GIT ? "commit" : "run").text,
             history_point_label(history, 0).text,
             history_point_label(history, history->points->len - 1).text, orders[history->order]);
    const char *lead = " Commits come from";
    for (size_t i = 0; i < BY_NOTHING; i++) {
        if (answer->placed_by[i]) {
            doc_add(doc, INK_PLAIN, "%s %s", lead, ways[i]);
            lead = " and";
        }
    }
    if (answer->placed_by[BY_NOTHING] < answer->results)
        doc_add(doc, INK_PLAIN, ".");
}

static Figure level_text(const CaseHistory *item, HistoryLevel level)
{
    if (!item->track->values)
        return figure("%s (%s)", percent(level.value).text,
                      rate_fraction((Rate){ .counts = level.counts }).text);
    g_autofree char *text = metric_format(level.value, item->track->step);
    return figure("%s", text);
}

static void add_finding(Document *doc, const HistoryAnswer *answer, const HistoryFinding *finding)
{
    const ResultHistory *history = answer->history;
    const CaseChange *leader = finding->changes->pdata[0];
    const char *subject = history_point(history, leader->likeliest)->subject;
    doc_subheading(doc, finding->is_open ? INK_BAD : INK_PLAIN,
                   "%s in {%s%s%s}%s:", leader->is_worse ? "Worse" : "Better",
                   history_point_label(history, leader->older).text,
                   history_point(history, leader->older)->commit ? ".." : " .. ",
                   history_point_label(history, leader->newer).text,
                   leader->is_worse && !finding->is_open ? ", for a time" : "");
    for (size_t i = 0; i < MIN(finding->changes->len, MOST_MEMBERS); i++) {
        const CaseChange *change = finding->changes->pdata[i];
        doc_item(doc, INK_PLAIN, "  {%s}", change->item->label);
        history_add_lane(doc, change->item);
        doc_add(doc, INK_PLAIN, ": %s to %s, p=%.2g", level_text(change->item, change->before).text,
                level_text(change->item, change->after).text, MAX(change->p_adjusted, 1e-300));
    }
    if (finding->changes->len > MOST_MEMBERS)
        doc_item(doc, INK_PLAIN, "  and %u more", finding->changes->len - MOST_MEMBERS);
    doc_line(doc, INK_PLAIN, "  %s first seen at {%s}%s%s",
             leader->newer - leader->older > 1 ? "Most likely" : "It was",
             history_point_label(history, leader->likeliest).text, subject ? " " : "",
             subject ? subject : "");
    if (finding->command && finding->is_open)
        doc_verbatim(doc, "  ", finding->command);
}

static void add_findings(Document *doc, const HistoryAnswer *answer)
{
    if (!answer->findings->len)
        return;
    g_autofree char *lead = g_strdup_printf("Each range holds its change with %g%% confidence.",
                                            100 * answer->options.confidence);
    doc_section(doc, "Changes", lead);
    for (size_t i = 0; i < MIN(answer->findings->len, MOST_FINDINGS); i++)
        add_finding(doc, answer, answer->findings->pdata[i]);
    if (answer->findings->len > MOST_FINDINGS)
        doc_line(doc, INK_NOTE, "%u more changes are in --format json.",
                 answer->findings->len - MOST_FINDINGS);
}

static void add_troubles(Document *doc, const HistoryAnswer *answer)
{
    if (answer->troubles->len)
        doc_heading(doc, INK_PLAIN, "Set aside:");
    /* Boards come last in the list, and matter most. */
    for (size_t i = 0; i < MIN(answer->troubles->len, MOST_TROUBLES); i++) {
        const LabTrouble *trouble =
            &g_array_index(answer->troubles, LabTrouble, answer->troubles->len - 1 - i);
        if (trouble->result)
            doc_item(doc, INK_PLAIN, "  A bad night%s: %zu of %s failed in {%s}",
                     trouble->may_be_code ? ", or a break that was soon undone" : " in the lab",
                     trouble->cases, counted(trouble->result->cases, "case").text,
                     trouble->result->path);
        else
            doc_item(doc, INK_PLAIN, "  A bad board: %s fail on {%s} alone",
                     counted(trouble->cases, "case").text, trouble->lane->name);
    }
    if (answer->troubles->len > MOST_TROUBLES)
        doc_item(doc, INK_PLAIN, "  and %u more", answer->troubles->len - MOST_TROUBLES);
}

static void add_row(Document *doc, const HistoryAnswer *answer, const CaseHistory *item)
{
    doc_cell(doc, INK_PLAIN, "%s", item->label);
    history_add_lane(doc, item);
    doc_cell(doc, trend_ink(item->trend), "%s%s", trend_names[item->trend],
             item->is_lab                                        ? " (lab)"
             : case_just_failed(item) && !answer->options.metric ? " (just began)"
                                                                 : "");
    if (answer->options.metric) {
        doc_number_cell(doc, item->now.value, "%s", level_text(item, item->now).text);
        doc_count_cell(doc, INK_PLAIN, item->now.counts.passed);
        return;
    }
    Rate rate = rate_estimate(item->now.counts, answer->options.confidence);
    doc_cells(doc, "%s", rate_fraction(rate).text);
    doc_estimate_cells(doc, rate, 1);
    doc_cells(doc, "%s", item->message ? item->message : "");
}

static void add_cases(Document *doc, const HistoryAnswer *answer)
{
    bool with_steady = answer->options.case_glob ||
                       (answer->options.metric &&
                        (doc_is_page(doc) || answer->trends[TREND_STEADY] <= MOST_STEADY));
    size_t count = answer->cases->len - (with_steady ? 0 : answer->trends[TREND_STEADY]);
    size_t shown = MIN(count, doc_is_page(doc) ? MOST_PAGE_ROWS : MOST_ROWS);
    if (answer->options.metric)
        doc_table(doc, "cases", 0, "measurement|state|#median|#values");
    else
        doc_table(doc, "cases", 0,
                  "case|state|#failed|#rate|#interval|~0 to 100%%|&commonest message");
    doc_table_title(doc, "Since the last change of each:", NULL);
    for (size_t i = 0; i < shown; i++)
        add_row(doc, answer, answer->cases->pdata[i]);
    if (shown < count)
        doc_line(doc, INK_NOTE, "%zu more are in --format json.", count - shown);
}

void history_view(Document *doc, const void *data)
{
    const HistoryAnswer *answer = data;
    add_headline(doc, answer);
    add_sources(doc, answer);
    if (answer->worse && answer->doubt)
        doc_line(doc, INK_WARN, "Besides, %s.", answer->doubt);
    for (size_t i = 0; i < answer->history->notes->len; i++)
        doc_line(doc, INK_WARN, "%s", (const char *)answer->history->notes->pdata[i]);
    if (answer->burstiness > 1)
        doc_line(doc, INK_NOTE, "Failures come in bursts here, so %.1f runs count as one.",
                 answer->burstiness);
    add_findings(doc, answer);
    if (doc_is_page(doc))
        history_grid_view(doc, answer);
    add_troubles(doc, answer);
    add_cases(doc, answer);
    if (doc_is_page(doc))
        history_failures_view(doc, answer);
}
