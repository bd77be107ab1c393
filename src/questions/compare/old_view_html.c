#include "reports/render/html_pages.h"
#include "src/questions/compare/old_view.h"
#include "src/questions/run/view_html.h"

#include <math.h>

enum { DRAWN_CASES = 1000, LISTED_CASES = 5000, SMALL_SUITE = 30 };

typedef struct {
    const char *key, *words;
    Tone tone;
} ChangeStyle;

/* In the order that they are listed. */
static const ChangeStyle CHANGES[] = {
    { "regression", "regression", TONE_BAD },
    { "broken", "only errors now", TONE_BAD },
    { "improvement", "improvement", TONE_GOOD },
    { "not-significant", "not significant", TONE_PLAIN },
    { "only-new", "only in new", TONE_WARN },
    { "only-old", "only in old", TONE_WARN },
    { "untested", "not compared", TONE_WARN },
};

static const ChangeStyle *change_of(const json_t *item)
{
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(CHANGES) && !text_is(item, "change", CHANGES[i].key))
        i++;
    return &CHANGES[i];
}

static double by_change_then_p(const json_t *item)
{
    return 2.0 * (double)(change_of(item) - CHANGES) + json_get_number(item, "p");
}

static json_int_t on_both_sides(const json_t *item, const char *key)
{
    return json_get_int(json_object_get(item, "old"), key) +
           json_get_int(json_object_get(item, "new"), key);
}

static void add_side_cell(Html *html, const json_t *counts)
{
    Rate rate = rate_of(counts);
    html_number_cell(html, rate.rate, rate_fraction(rate).text);
    if (!isnan(rate.rate))
        html_add(html, " <small>%s</small>", percent(rate.rate).text);
    if (json_get_int(counts, "error"))
        html_add(html, "<br><small>%s</small>",
                 counted(json_get_int(counts, "error"), "error").text);
}

static Figure points(double fraction)
{
    Figure size = percent(fabs(fraction));
    return figure("%s%.*s",
                  fraction < 0   ? "−"
                  : fraction > 0 ? "+"
                                 : "",
                  (int)strlen(size.text) - 1, size.text);
}

static void add_difference(Html *html, const json_t *item, double reach)
{
    bool is_tested = json_is_number(json_object_get(item, "delta"));
    double delta = is_tested ? json_get_number(item, "delta") : NAN;
    double p = is_tested ? json_get_number(item, "p_adjusted") : NAN;
    Interval interval = interval_of(json_object_get(item, "delta_interval"));
    const ChangeStyle *change = change_of(item);
    html_row(html, change->tone, text_in(item, "name"));
    html_badge_cell(html, change->tone, change->words);
    add_side_cell(html, json_object_get(item, "old"));
    add_side_cell(html, json_object_get(item, "new"));
    html_number_cell(html, delta, points(delta).text);
    html_number_cell(
        html, is_tested ? interval.low : NAN,
        figure("%s to %s", points(interval.low).text, points(interval.high).text).text);
    html_interval_cell(html, delta, interval, (Interval){ -reach, reach });
    html_number_cell(html, p, figure("%.2g", p).text);
}

static void add_differences(Html *html, const json_t *answer, const GPtrArray *cases)
{
    size_t shown = MIN(cases->len, DRAWN_CASES);
    double reach = 0;
    for (size_t i = 0; i < shown; i++) {
        Interval interval = interval_of(json_object_get(cases->pdata[i], "delta_interval"));
        reach = fmax(reach, fmax(-interval.low, interval.high));
    }
    reach = fmin(chart_ceiling(reach), 1);
    g_autofree char *titles = g_strdup_printf(
        "Case|Finding|#Old failed|#New failed|#Change|#%g%% interval|~−%g · 0 · +%g|#%s",
        100 * (1 - json_get_number(answer, "alpha")), 100 * reach, 100 * reach,
        text_is(answer, "correction", "none") ? "p" : "Adjusted p");
    html_table(html, "differences", titles);
    for (size_t i = 0; i < shown; i++)
        add_difference(html, cases->pdata[i], reach);
    html_table_end(html);
    html_left_out(html, cases->len, shown, "cases");
}

static void add_quiet_cases(Html *html, const GPtrArray *cases)
{
    html_add(html,
             "<details id=quiet><summary>%s with no failure or error on either side</summary>",
             counted(cases->len, "case").text);
    html_table(html, "quiet-cases", "Case|#Old passed|#New passed");
    for (size_t i = 0; i < MIN(cases->len, LISTED_CASES); i++) {
        const json_t *item = cases->pdata[i];
        html_row(html, TONE_PLAIN, text_in(item, "name"));
        html_count_cell(html, json_get_int(json_object_get(item, "old"), "passed"));
        html_count_cell(html, json_get_int(json_object_get(item, "new"), "passed"));
    }
    html_table_end(html);
    html_left_out(html, cases->len, LISTED_CASES, "cases");
    html_add(html, "</details>");
}

static void add_cases(Html *html, const json_t *answer)
{
    g_autoptr(json_t) all = json_array();
    const char *const keys[] = { "cases", "only_new", "only_old" };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_array_extend(all, json_object_get(answer, keys[i]));
    g_autoptr(GPtrArray) cases = ranked(all, by_change_then_p);
    g_autoptr(GPtrArray) drawn = g_ptr_array_new();
    g_autoptr(GPtrArray) quiet = g_ptr_array_new();
    for (size_t i = 0; i < cases->len; i++) {
        const json_t *item = cases->pdata[i];
        bool is_quiet = cases->len > SMALL_SUITE && text_is(item, "change", "not-significant") &&
                        !on_both_sides(item, "failed") && !on_both_sides(item, "error");
        g_ptr_array_add(is_quiet ? quiet : drawn, cases->pdata[i]);
    }
    if (cases->len)
        html_section(html, "Differences",
                     "The new failure rate less the old, in percentage points. A filled dot is a "
                     "significant change. Intervals are not corrected for the number of cases.");
    if (drawn->len)
        add_differences(html, answer, drawn);
    if (quiet->len)
        add_quiet_cases(html, quiet);
}

static void add_fix_costs(Html *html, const json_t *cases)
{
    size_t i, shown = 0;
    json_t *item;
    json_array_foreach (cases, i, item) {
        if (!text_is(item, "change", "regression") || !json_get_int(item, "fix_iterations") ||
            shown == DRAWN_CASES)
            continue;
        if (shown++ == 0) {
            html_section(html, "Iterations needed to confirm a fix", NULL);
            html_table(html, "fixes", "Case|#If the old rate returns exactly|#For 80% power");
        }
        double powered = json_get_number(item, "fix_iterations_80");
        html_row(html, TONE_PLAIN, text_in(item, "name"));
        html_count_cell(html, json_get_int(item, "fix_iterations"));
        html_number_cell(html, powered > 0 ? powered : NAN, grouped((uint64_t)powered).text);
    }
    if (shown)
        html_table_end(html);
}

static void add_boards(Html *html, const json_t *boards)
{
    if (!json_array_size(boards))
        return;
    html_section(html, "Compared board by board", "A board that is not on both sides is left out.");
    html_table(html, "compared-boards", "Board|#Old bad iterations|#New bad iterations");
    for (size_t i = 0; i < json_array_size(boards); i++) {
        const json_t *board = json_array_get(boards, i);
        html_board_row(html, board);
        add_side_cell(html, json_object_get(board, "old"));
        add_side_cell(html, json_object_get(board, "new"));
    }
    html_table_end(html);
}

void html_comparison(Html *html, const json_t *comparison)
{
    add_cases(html, comparison);
    add_boards(html, json_object_get(comparison, "boards"));
    add_fix_costs(html, json_object_get(comparison, "cases"));
}
