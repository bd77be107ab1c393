#include "src/questions/run/view.h"

#include "reports/render/text_breakdown.h"
#include "src/base/text.h"
#include "src/questions/compare/old_view.h"
#include "src/questions/run/view_cases.h"

enum { ENDINGS_SHOWN = 10 };

static Ink verdict_ink(const char *verdict)
{
    if (g_str_equal(verdict, "good"))
        return INK_GOOD;
    return g_str_equal(verdict, "bad") ? INK_BAD : INK_WARN;
}

void text_run_provenance(const json_t *answer, Page *page)
{
    const json_t *commits = json_object_get(answer, "commits");
    const char *commit = json_get_text(answer, "commit");
    if (json_get_text(answer, "description"))
        page_line(page, INK_PLAIN, "Description: %s", json_get_text(answer, "description"));
    if (commit)
        page_line(page, INK_PLAIN, "Commit: %.12s%s", commit,
                  json_get_bool(answer, "dirty") ? " with uncommitted changes (dirty)" : "");
    if (json_array_size(commits) > 1)
        page_line(page, INK_WARN, "It mixes %zu commits.", json_array_size(commits));
    g_autofree char *created = g_strndup(json_get_text_or(answer, "created", ""), 19);
    if (*created)
        page_line(page, INK_PLAIN, "Creation time: %s", g_strdelimit(created, "T", ' '));
}

static void add_iterations(const json_t *answer, Page *page)
{
    const char *verdict;
    json_t *count;
    const char *separator = ": ";
    page_add(page, INK_PLAIN, "Iterations: %lld", json_get_int(answer, "iterations"));
    json_object_foreach (json_object_get(answer, "verdicts"), verdict, count) {
        if (!json_integer_value(count))
            continue;
        page_add(page, INK_PLAIN, "%s%lld %s", *separator == ':' ? " (" : separator,
                 json_integer_value(count),
                 g_str_equal(verdict, "na") ? "with no verdict" : verdict);
        separator = ", ";
    }
    page_add(page, INK_PLAIN, "%s\n", *separator == ':' ? "" : ")");
    g_autofree char *mean = format_duration(json_get_number(answer, "mean_seconds"));
    if (json_get_number(answer, "mean_seconds") > 0)
        page_line(page, INK_PLAIN, "Average iteration runtime: %s", mean);
}

void text_run_cautions(const json_t *answer, Page *page)
{
    if (*json_get_text(answer, "set_aside"))
        page_line(page, INK_WARN, "Set aside: %.200s", json_get_text(answer, "set_aside"));
    if (json_get_int(answer, "earlier_aborts"))
        page_line(page, INK_WARN, "Earlier aborts, which no longer decide the verdict: %lld",
                  json_get_int(answer, "earlier_aborts"));
    if (json_get_bool(answer, "live"))
        page_line(page, INK_WARN, "The run is still going.");
    if (json_get_bool(answer, "cut_short"))
        page_line(page, INK_WARN, "The run was cut short; every whole iteration is counted.");
    if (json_get_text(answer, "damage"))
        page_line(page, INK_BAD, "The report is %s; iterations may be missing.",
                  json_get_text(answer, "damage"));
}

static void add_totals_row(Table *table, const json_t *step)
{
    json_int_t failed = json_get_int(step, "failed");
    json_int_t other = json_get_int(step, "error") + json_get_int(step, "skipped") +
                       json_get_int(step, "undecided");
    table_cell(table, INK_PLAIN, "%*s%s", 2 * (int)json_get_int(step, "depth"), "",
               json_get_text(step, "name"));
    table_cell(table, INK_PLAIN, "%lld", json_get_int(step, "passed"));
    table_cell(table, failed ? INK_BAD : INK_PLAIN, "%lld", failed);
    table_cell(table, other ? INK_WARN : INK_PLAIN, "%lld", other);
    table_rate_cells(table, step);
    g_autofree char *mean = format_duration(json_get_number(step, "mean_seconds"));
    table_cell(table, INK_PLAIN, "%s", mean);
}

static void add_totals(const json_t *steps, Page *page)
{
    g_autoptr(Table) table = table_new("lrrrrrr");
    table_heading(table, "step|passed|failed|other|failure rate|95% interval|mean time");
    for (size_t i = 0; i < json_array_size(steps); i++)
        add_totals_row(table, json_array_get(steps, i));
    page_add(page, INK_PLAIN, "\n");
    page_table(page, table);
}

static void add_ending(const json_t *ending, Page *page)
{
    const char *verdict = json_get_text(ending, "verdict");
    bool passed = json_get_bool(ending, "passed");
    bool has_say = !passed && !g_str_equal(verdict, "na");
    g_autofree char *list = iterations_in_brief(json_get_text(ending, "iterations"));
    g_autofree char *count = g_str_has_suffix(list, "...")
                                 ? g_strdup_printf(" (%lld in all)", json_get_int(ending, "count"))
                                 : g_strdup("");
    page_line(page, has_say ? verdict_ink(verdict) : INK_PLAIN, "    #%s%s : %s%s%s", list, count,
              json_get_text(ending, "what"), has_say ? ", bisect " : "", has_say ? verdict : "");
}

static void add_step(const json_t *step, Page *page)
{
    const json_t *show = json_object_get(step, "show");
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    size_t i;
    json_t *ending;
    json_array_foreach (json_object_get(step, "endings"), i, ending)
        if (!json_get_bool(ending, "passed") || !json_get_bool(show, "ignore-non-issue"))
            g_ptr_array_add(shown, ending);
    if (!json_get_bool(show, "show-basic") || !shown->len)
        return;
    page_add(page, INK_PLAIN, "\n");
    page_line(page, INK_BOLD, "%s/%s (%s)", json_get_text(step, "cat"), json_get_text(step, "name"),
              json_get_text(step, "class"));
    g_autofree char *command = g_strchomp(g_strdup(json_get_text_or(step, "command", "")));
    g_auto(GStrv) lines = g_strsplit(command, "\n", -1);
    for (char **line = lines; *line; line++)
        page_line(page, INK_PLAIN, "    %s %s", line == lines ? "command:" : "        ", *line);
    for (i = 0; i < MIN(shown->len, ENDINGS_SHOWN); i++)
        add_ending(shown->pdata[i], page);
    if (shown->len > ENDINGS_SHOWN)
        page_line(page, INK_PLAIN, "    and %u other endings", shown->len - ENDINGS_SHOWN);
}

void text_run(const json_t *answer, Page *page)
{
    const json_t *steps = json_object_get(answer, "steps");
    const char *verdict = json_get_text(answer, "verdict");
    text_run_provenance(answer, page);
    add_iterations(answer, page);
    text_run_cautions(answer, page);
    if (json_array_size(steps))
        add_totals(steps, page);
    text_breakdown(answer, page);
    for (size_t i = 0; i < json_array_size(steps); i++)
        add_step(json_array_get(steps, i), page);
    text_cases(answer, page);
    page_add(page, INK_PLAIN, "\n");
    if (json_object_get(answer, "baseline")) {
        text_compare(json_object_get(answer, "baseline"), page);
        page_add(page, INK_PLAIN, "\n");
    }
    if (json_get_number(answer, "allowed_bad") > 0)
        page_line(page, INK_PLAIN, "Up to %g%% of iterations may be bad.",
                  json_get_number(answer, "allowed_bad"));
    page_add(page, INK_PLAIN, "Overall bisect result: ");
    page_line(page, verdict_ink(verdict), "%s%s", verdict,
              g_str_equal(verdict, "abort") ? "" : " commit");
}
