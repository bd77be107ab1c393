#include "reports/render/html_chart.h"
#include "reports/render/html_pages.h"
#include "src/questions/bisect/view.h"

#include <math.h>

enum { RATES_HEIGHT = 150, CHANCES_HEIGHT = 60, COMMITS_SHOWN = 1000, PATHS_SHOWN = 5 };

static bool has_culprit(const json_t *answer)
{
    return text_is(answer, "outcome", "culprit");
}

static Rate side_rate(const json_t *answer, const char *side)
{
    return rate_of(json_object_get(answer, side));
}

static void add_commit(Html *html, const json_t *commit)
{
    const json_t *paths = json_object_get(commit, "paths");
    size_t shown = MIN(json_array_size(paths), PATHS_SHOWN);
    json_int_t others = json_get_int(commit, "path_count") - (json_int_t)shown;
    html_add(html, "<p><b>%s</b><br><span class=note><code>%s</code>", text_in(commit, "subject"),
             text_in(commit, "id"));
    if (json_get_text(commit, "author"))
        html_add(html, " · %s", text_in(commit, "author"));
    for (size_t i = 0; i < shown; i++)
        html_add(html, "%s<code>%s</code>", i ? ", " : " · changes ", text_item(paths, i));
    if (others > 0)
        html_add(html, " and %s", counted(others, "more file").text);
    html_add(html, "</span></p>");
}

static void add_culprit(Html *html, const json_t *answer)
{
    const json_t *best = json_object_get(answer, "best");
    bool is_fix = text_is(answer, "direction", "fix");
    html_answer(html, is_fix ? TONE_GOOD : TONE_BAD, is_fix ? "fix found" : "culprit found",
                "%.12s %s the failure rate from %s to %s", text_in(best, "id"),
                is_fix ? "lowered" : "raised", percent(side_rate(answer, "before").rate).text,
                percent(side_rate(answer, "after").rate).text);
    add_commit(html, best);
    html_fact(html, "Probability", probability(json_get_number(answer, "probability")).text);
    html_fact(html, "Fisher's p, corrected",
              figure("%.2g", json_get_number(answer, "p_adjusted")).text);
}

static void add_answer(Html *html, const json_t *answer)
{
    if (has_culprit(answer)) {
        add_culprit(html, answer);
    } else if (text_is(answer, "outcome", "no-change")) {
        html_answer(html, TONE_PLAIN, "no change", "No change in the failure rate was found");
        html_fact(
            html, "The ends differ by less than",
            figure("%.1f points", ceil(1000 * json_get_number(answer, "excluded_change")) / 10)
                .text);
    } else {
        html_answer(html, TONE_WARN, "undecided", "Undecided: %s", text_bisect_reason(answer));
        html_fact(html, "Chance that the rate changed",
                  probability(json_get_number(answer, "change_probability")).text);
    }
    html_fact(html, "Commits", grouped(json_get_int(answer, "candidates")).text);
    html_fact(html, "Runs", grouped(json_get_int(answer, "runs")).text);
    html_fact(html, "Builds", grouped(json_get_int(answer, "builds")).text);
    html_fact(html, "Rig time", duration(json_get_number(answer, "rig_seconds")).text);
    if (has_culprit(answer) && json_get_bool(answer, "unexplained"))
        html_add(html, "<p class='prose warn'>The rate also changes at another commit. Bisect the "
                       "ranges on either side of this one to find it.</p>");
    html_prose(html, TONE_WARN, text_bisect_cautions, answer);
    if (text_is(answer, "outcome", "undecided"))
        html_add(html, "<p><a href='#text'>The answer as text</a> says how to go on.</p>");
}

/* As it was typed, unless that was its id. */
static const char *end_name(const json_t *end, Figure *short_id)
{
    *short_id = figure("%.12s", text_in(end, "id"));
    return text_is(end, "name", text_in(end, "id")) ? short_id->text : text_in(end, "name");
}

static void end_chart(const Chart *chart, const json_t *answer, const char *legend)
{
    Figure old, new;
    chart_end(chart, end_name(json_object_get(answer, "old"), &old),
              end_name(json_object_get(answer, "new"), &new), legend);
}

static void draw_rates(Html *html, const json_t *answer)
{
    const json_t *tested = json_object_get(answer, "tested");
    const json_t *best = json_object_get(answer, "best");
    double split = json_get_number(best, "index");
    bool is_found = has_culprit(answer);
    Chart chart = { html, RATES_HEIGHT, json_get_number(answer, "commits"),
                    chart_rate_top(tested) };
    chart_begin(&chart, "Failure rate at each commit tested", chart_percent);
    if (is_found) {
        chart_level(&chart, (Interval){ 0, split }, side_rate(answer, "before"));
        chart_level(&chart, (Interval){ split, chart.slots }, side_rate(answer, "after"));
        chart_flag(&chart, split + 0.5, figure("%.12s", text_in(best, "id")).text);
    }
    size_t i;
    json_t *commit;
    json_array_foreach (tested, i, commit)
        chart_rate(&chart, is_found && json_get_bool(commit, "has_best") ? "solid" : "hollow",
                   json_get_number(commit, "index"), text_in(commit, "id"), commit);
    end_chart(&chart, answer,
              is_found ? "hollow=without the culprit|solid=with it|whisker=95% interval|"
                         "level=pooled rate and interval|cross=no result"
                       : "hollow=observed rate|whisker=95% interval|cross=no result");
}

static void draw_chances(Html *html, const json_t *answer)
{
    const json_t *posterior = json_object_get(answer, "posterior");
    const json_t *buckets = json_object_get(posterior, "buckets");
    double width = json_get_number(posterior, "commits_per_bucket"), highest = 0;
    for (size_t i = 0; i < json_array_size(buckets); i++)
        highest = fmax(highest, json_number_value(json_array_get(buckets, i)));
    Chart chart = { html, CHANCES_HEIGHT, json_get_number(answer, "commits"),
                    fmin(chart_ceiling(highest), 1) };
    g_autofree char *title =
        width > 1
            ? g_strdup_printf("Probability of holding the culprit, for each %.0f commits", width)
            : g_strdup("Probability of being the culprit");
    chart_begin(&chart, title, chart_percent);
    for (size_t i = 0; i < json_array_size(buckets); i++) {
        double mass = json_number_value(json_array_get(buckets, i)), first = (double)i * width;
        if (mass < chart.top / 1000)
            continue;
        chart_group(&chart, NULL, "%s", probability(mass).text);
        chart_box(&chart, "mass", (Interval){ first, fmin(first + width, chart.slots) },
                  (Interval){ 0, mass });
        chart_group_end(&chart);
    }
    end_chart(&chart, answer, NULL);
}

static void add_sides(Html *html, const json_t *answer)
{
    static const char *const sides[][2] = { { "before", "Without the culprit" },
                                            { "after", "With the culprit" },
                                            { "old", "The old end" },
                                            { "new", "The new end" } };
    html_section(html, "Evidence", NULL);
    html_table(html, "sides", "Commits|" RATE_TITLES);
    for (size_t i = has_culprit(answer) ? 0 : 2; i < G_N_ELEMENTS(sides); i++) {
        if (has_culprit(answer) && isnan(side_rate(answer, sides[i][0]).rate))
            continue;
        html_row(html, TONE_PLAIN, sides[i][1]);
        html_rate_cells(html, side_rate(answer, sides[i][0]));
    }
    html_table_end(html);
    html_add(html, "<p class=note>These intervals are at %g%%.",
             100 * json_get_number(answer, "confidence"));
    if (has_culprit(answer))
        html_add(html, " Fisher's exact test gives p = %.2g, or %.2g corrected for the search.",
                 json_get_number(answer, "p"), json_get_number(answer, "p_adjusted"));
    html_add(html, "</p>");
    html_prose(html, TONE_PLAIN, text_bisect_effort, answer);
}

static void add_suspects(Html *html, const json_t *suspects)
{
    size_t count = json_array_size(suspects);
    if (!count)
        return;
    html_section(html, "Suspects", "Their probabilities assume that the rate changed.");
    html_table(html, "suspects", "Commit|Subject|#Probability");
    for (size_t i = 0; i < MIN(count, COMMITS_SHOWN); i++) {
        const json_t *suspect = json_array_get(suspects, i);
        double chance = json_get_number(suspect, "probability");
        html_commit_row(html, TONE_PLAIN, text_in(suspect, "id"), text_in(suspect, "subject"));
        html_number_cell(html, chance, probability(chance).text);
    }
    html_table_end(html);
    html_left_out(html, count, COMMITS_SHOWN, "suspects");
}

static double oldest_first(const json_t *commit)
{
    return json_get_number(commit, "index");
}

static void add_tested(Html *html, const json_t *answer)
{
    g_autoptr(GPtrArray) tested = ranked(json_object_get(answer, "tested"), oldest_first);
    if (!tested->len)
        return;
    bool is_fix = text_is(answer, "direction", "fix");
    Tone tone = is_fix ? TONE_GOOD : TONE_BAD;
    html_section(html, "Commits tested", "Oldest first, with 95% intervals.");
    html_table(html, "tested", "Commit|Subject|" RATE_TITLES);
    for (size_t i = 0; i < MIN(tested->len, COMMITS_SHOWN); i++) {
        const json_t *commit = tested->pdata[i];
        bool is_culprit = text_is(commit, "id", text_in(answer, "culprit"));
        html_commit_row(html, is_culprit ? tone : TONE_PLAIN, text_in(commit, "id"),
                        text_in(commit, "subject"));
        if (is_culprit)
            html_add(html, " <span class='badge %s'>%s</span>", tone_class(tone),
                     is_fix ? "fix" : "culprit");
        if (json_get_bool(commit, "untestable"))
            html_add(html, " <span class='badge warn'>untestable</span>");
        html_rate_cells(html, rate_of(commit));
    }
    html_table_end(html);
    html_left_out(html, tested->len, COMMITS_SHOWN, "commits");
}

static void add_log(Html *html, const char *title, const json_t *log)
{
    if (!json_is_object(log))
        return;
    html_section(html, title, NULL);
    html_add(html, "<p>At <code>%.12s</code>, %s %s.</p>", text_in(log, "commit"),
             text_in(log, "step"), text_in(log, "what"));
    if (*text_in(log, "text"))
        html_output(html, text_in(log, "text"));
}

static void body(Html *html, const json_t *answer)
{
    bool is_undecided = text_is(answer, "outcome", "undecided");
    add_answer(html, answer);
    html_section(html, "Along the commits", NULL);
    draw_rates(html, answer);
    if (!text_is(answer, "outcome", "no-change"))
        draw_chances(html, answer);
    if (is_undecided)
        add_suspects(html, json_object_get(answer, "suspect_commits"));
    add_sides(html, answer);
    add_log(html, "A failure", json_object_get(answer, "failing_log"));
    add_log(html, "What stood in the way", json_object_get(answer, "obstacle_log"));
    add_tested(html, answer);
}

void html_bisect(const json_t *answer, Page *page)
{
    html_document(page, &(HtmlKind){ "bisect", body, text_bisect }, answer);
}
