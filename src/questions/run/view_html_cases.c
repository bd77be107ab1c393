/* Cases and boards against iterations. */
#include "src/questions/run/view_html.h"

#include "src/questions/run/answer_timeline.h"

enum { OTHER_CASES_SHOWN = 5000, STRIP_HEIGHT = 18 };

/* Each mark is a stroke of its own thickness at its own height, so colour is never needed. */
static const struct {
    char mark;
    const char *style;
    int top, bottom;
} STROKES[] = {
    { MARK_PASSED, "pass", 15, 18 },    { MARK_SKIPPED, "skip", 5, 12 },
    { MARK_ERROR, "other", 0, 6 },      { MARK_FAILED, "fail", 9, 18 },
    { MARK_FAILED + 1, "fail", 6, 18 }, { MARK_FAILED + 2, "fail", 3, 18 },
    { MARK_FAILED + 3, "fail", 0, 18 },
};

static void add_strip_cell(Html *html, const char *marks)
{
    html_add(html, "<td><svg class=strip viewBox='0 0 %zu %d' preserveAspectRatio=none>",
             strlen(marks), STRIP_HEIGHT);
    for (size_t i = 0; i < G_N_ELEMENTS(STROKES); i++) {
        const char mark[] = { STROKES[i].mark, '\0' };
        g_autoptr(GString) path = g_string_new(NULL);
        for (const char *at = marks, *pen = marks; (at = strchr(at, *mark)); pen = at) {
            size_t length = strspn(at, mark);
            g_string_append_printf(path, "m%td 0h%zu", at - pen, length);
            at += length;
        }
        if (path->len)
            html_add(html, "<path class=%s stroke-width=%d d='M0 %g%s'/>", STROKES[i].style,
                     STROKES[i].bottom - STROKES[i].top, (STROKES[i].top + STROKES[i].bottom) / 2.0,
                     path->str);
    }
    html_add(html, "</svg>");
}

static json_int_t wrong_count(const json_t *item)
{
    return json_get_int(item, "failed") + json_get_int(item, "error");
}

static json_int_t unjudged_count(const json_t *item)
{
    return json_get_int(item, "skipped") + json_get_int(item, "undecided");
}

static double most_wrong_first(const json_t *item)
{
    return -(double)wrong_count(item);
}

/* Returns the top of a scale that just holds the intervals of the rows. */
static double open_table(Html *html, const char *id, const char *first_titles,
                         const GPtrArray *rows)
{
    double top = 0;
    for (size_t i = 0; i < rows->len; i++) {
        Rate rate = rate_of(rows->pdata[i]);
        top = counts_total(rate.counts) ? MAX(top, rate.interval.high) : top;
    }
    top = MIN(chart_ceiling(top), 1);
    g_autofree char *titles =
        g_strdup_printf("%s|#Rate|#95%% interval|~0 to %s|~First to last iteration", first_titles,
                        chart_percent(top).text);
    html_table(html, id, titles);
    return top;
}

static void add_drawn_cases(Html *html, const GPtrArray *cases)
{
    double top = open_table(html, "cases", "Case|#Failed|#Errors", cases);
    for (size_t i = 0; i < cases->len; i++) {
        const json_t *item = cases->pdata[i];
        Rate rate = rate_of(item);
        html_row(html,
                 rate.counts.failed  ? TONE_BAD
                 : wrong_count(item) ? TONE_WARN
                                     : TONE_PLAIN,
                 text_in(item, "name"));
        html_number_cell(html, (double)rate.counts.failed, rate_fraction(rate).text);
        html_count_cell(html, json_get_int(item, "error"));
        html_estimate_cells(html, rate, top);
        add_strip_cell(html, text_in(item, "marks"));
    }
    html_table_end(html);
    html_legend(html, "fail=failed; tallest where that case failed most|pass=passed|other=error|"
                      "skip=skipped or undecided");
}

static void add_other_cases(Html *html, const GPtrArray *cases)
{
    size_t wrong = 0;
    while (wrong < cases->len && wrong_count(cases->pdata[wrong]))
        wrong++;
    html_add(html, "<details id=others><summary>%s ", counted(cases->len, "case").text);
    if (wrong)
        html_add(html, "not drawn, %s of them with failures or errors", grouped(wrong).text);
    else
        html_add(html, "with no failure or error");
    html_add(html, "</summary>");
    html_table(html, "other-cases", "Case|#Failed|#Errors|#Passed|#Skipped or undecided");
    for (size_t i = 0; i < MIN(cases->len, OTHER_CASES_SHOWN); i++) {
        const json_t *item = cases->pdata[i];
        html_row(html, i < wrong ? TONE_BAD : TONE_PLAIN, text_in(item, "name"));
        html_add(html, "<td class=n>%lld<td class=n>%lld<td class=n>%lld<td class=n>%lld",
                 json_get_int(item, "failed"), json_get_int(item, "error"),
                 json_get_int(item, "passed"), unjudged_count(item));
    }
    html_table_end(html);
    html_left_out(html, cases->len, OTHER_CASES_SHOWN, "cases");
    html_add(html, "</details>");
}

void html_run_cases(Html *html, const json_t *answer)
{
    g_autoptr(GPtrArray) cases = ranked(json_object_get(answer, "cases"), most_wrong_first);
    g_autoptr(GPtrArray) drawn = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (size_t i = 0; i < cases->len; i++)
        g_ptr_array_add(json_get_text(cases->pdata[i], "marks") ? drawn : others, cases->pdata[i]);
    if (cases->len)
        html_section(html, "Cases", NULL);
    if (drawn->len)
        add_drawn_cases(html, drawn);
    if (others->len)
        add_other_cases(html, others);
}

void html_run_boards(Html *html, const json_t *answer)
{
    const json_t *marks = json_object_get(json_object_get(answer, "history"), "boards");
    g_autoptr(GPtrArray) boards = ranked(json_object_get(answer, "boards"), most_wrong_first);
    if (!boards->len)
        return;
    html_section(html, "Boards", NULL);
    double top = open_table(html, "boards", "Board|#Failed|#No verdict", boards);
    for (size_t i = 0; i < boards->len; i++) {
        const json_t *board = boards->pdata[i];
        Rate rate = rate_of(board);
        html_board_row(html, board);
        html_number_cell(html, (double)rate.counts.failed, rate_fraction(rate).text);
        html_count_cell(html, json_get_int(board, "untestable") + json_get_int(board, "aborted"));
        html_estimate_cells(html, rate, top);
        add_strip_cell(html, text_in(marks, text_in(board, "name")));
    }
    html_table_end(html);
}
