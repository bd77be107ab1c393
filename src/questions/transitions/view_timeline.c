#include "reports/render/html_chart.h"
#include "reports/render/html_pages.h"
#include "src/questions/transitions/view.h"

enum { LINE_HEIGHT = 40, LANE_HEIGHT = 22, RATES_HEIGHT = 170, NUMBERS_ACROSS = 50 };
enum { LANES_SHOWN = 200, PAIRS_SHOWN = 200, CHANGES_SHOWN = 10, MARKS_SHOWN = 1000 };

typedef struct {
    Html *html;
    const json_t *answer;
    json_t *places; /* a commit's place on the first-parent line, by id */
    double commits;
} Timeline;

static json_t *find_places(const json_t *answer)
{
    json_t *places = json_object();
    size_t i;
    json_t *visit;
    json_array_foreach (json_object_get(answer, "visited"), i, visit)
        json_object_set(places, text_in(visit, "commit"), json_object_get(visit, "index"));
    json_object_set_new(places, text_in(answer, "new"),
                        json_integer(json_get_int(answer, "commits") - 1));
    json_object_set_new(places, text_in(answer, "old"), json_integer(0));
    return places;
}

/* The slots of the commits that could have made the change; one on a branch is at its merge.
 * Empty for a branch of a branch. */
static Interval slots_of(const Timeline *line, const json_t *pair)
{
    const char *merge = json_get_text(pair, "merged_by");
    const json_t *place = json_object_get(line->places, merge ? merge : text_in(pair, "newer"));
    double end = json_number_value(place) + 1, between = json_get_number(pair, "between");
    if (!json_is_number(place))
        return (Interval){ 0, 0 };
    return (Interval){ end - 1 - (merge ? 0 : between), end };
}

static void draw_pairs(const Timeline *line, const Chart *chart, const json_t *owner, bool located)
{
    const json_t *pairs = json_object_get(owner, located ? "transitions" : "unlocated");
    for (size_t i = 0; i < MIN(json_array_size(pairs), PAIRS_SHOWN); i++) {
        const json_t *pair = json_array_get(pairs, i);
        Interval slots = slots_of(line, pair);
        if (slots.high <= slots.low)
            continue;
        chart_group(chart, figure("at-%.12s", text_in(pair, "newer")).text, "%s%.12s %s",
                    located ? "" : "Not located, up to ", text_in(pair, "newer"),
                    text_in(pair, "subject"));
        if (located)
            chart_sign(chart, "change", slots.low + 0.5, chart->top / 2, "◆");
        else
            chart_box(chart, "unknown", slots, (Interval){ 0.2 * chart->top, 0.8 * chart->top });
        chart_group_end(chart);
    }
}

static void draw_lane(const Timeline *line, const Chart *chart, const json_t *owner)
{
    chart_line(chart, "whisker", (Interval){ 0, chart->slots }, (Interval){ 0.5, 0.5 });
    draw_pairs(line, chart, owner, false);
    draw_pairs(line, chart, owner, true);
}

/* As they are numbered further down, where there is room. */
static void number_changes(const Timeline *line, const Chart *chart)
{
    const json_t *pairs = json_object_get(line->answer, "transitions");
    double free_from = 0;
    for (size_t i = 0; i < MIN(json_array_size(pairs), PAIRS_SHOWN); i++) {
        Interval slots = slots_of(line, json_array_get(pairs, i));
        if (slots.high <= slots.low)
            continue;
        bool has_room = slots.low >= free_from;
        chart_flag(chart, slots.low + 0.5, has_room ? figure("%zu", i + 1).text : "");
        free_from = has_room ? slots.low + chart->slots / NUMBERS_ACROSS : free_from;
    }
}

static void end_chart(const Timeline *line, const Chart *chart, const char *legend)
{
    chart_end(chart, figure("%.12s", text_in(line->answer, "old")).text,
              figure("%.12s", text_in(line->answer, "new")).text, legend);
}

static void draw_outputs(const Timeline *line)
{
    const json_t *visited = json_object_get(line->answer, "visited");
    size_t stride = json_array_size(visited) / MARKS_SHOWN + 1;
    Chart chart = { line->html, LINE_HEIGHT, line->commits, 1 };
    chart_begin(&chart, "Changes along the first-parent line", NULL);
    for (size_t i = 0; i < json_array_size(visited); i += stride) {
        const json_t *index = json_object_get(json_array_get(visited, i), "index");
        double middle = json_number_value(index) + 0.5;
        if (json_is_number(index))
            chart_line(&chart, "whisker", (Interval){ middle, middle }, (Interval){ 0.3, 0.7 });
    }
    number_changes(line, &chart);
    draw_lane(line, &chart, line->answer);
    end_chart(line, &chart,
              "change=a change|whisker=a commit that was run|"
              "unknown=not located");
}

static void draw_rates(const Timeline *line)
{
    const json_t *visited = json_object_get(line->answer, "visited");
    Chart chart = { line->html, RATES_HEIGHT, line->commits, chart_rate_top(visited) };
    chart_begin(&chart, "Failure rate at each commit tested", chart_percent);
    draw_pairs(line, &chart, line->answer, false);
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(line->answer, "levels"), i, item) {
        double first = json_get_number(line->places, text_in(item, "first"));
        chart_level(&chart, (Interval){ first, first + json_get_number(item, "commits") },
                    rate_of(item));
    }
    number_changes(line, &chart);
    for (i = 0; i < json_array_size(visited); i += json_array_size(visited) / MARKS_SHOWN + 1) {
        item = json_array_get(visited, i);
        chart_rate(&chart, "hollow", json_get_number(item, "index"), text_in(item, "commit"), item);
    }
    end_chart(line, &chart,
              "hollow=observed rate|whisker=its interval|level=pooled rate and interval|"
              "unknown=not located|cross=no result");
}

static size_t change_count(const json_t *target)
{
    return json_array_size(json_object_get(target, "transitions")) +
           json_array_size(json_object_get(target, "unlocated"));
}

static double troubled_first(const json_t *target)
{
    return json_object_get(target, "problem") ? 0 : change_count(target) ? 1 : 2;
}

static void add_targets(const Timeline *line)
{
    Html *html = line->html;
    g_autoptr(GPtrArray) targets = ranked(json_object_get(line->answer, "targets"), troubled_first);
    if (!targets->len)
        return;
    html_table(html, "timeline", "Target|Oldest|Newest|#Changes|~Oldest to newest commit");
    for (size_t i = 0; i < MIN(targets->len, LANES_SHOWN); i++) {
        const json_t *target = targets->pdata[i], *problem = json_object_get(target, "problem");
        html_row(html, problem ? TONE_WARN : TONE_PLAIN, text_in(target, "name"));
        if (problem) {
            html_add(html, "<td><td><td>");
            html_badge_cell(html, TONE_WARN, text_in(problem, "reason"));
            continue;
        }
        html_add(html, "<td>%s<td>%s", text_in(json_object_get(target, "oldest"), "state"),
                 text_in(json_object_get(target, "newest"), "state"));
        html_count_cell(html, change_count(target));
        html_add(html, "<td><svg class=lane>");
        draw_lane(line, &(Chart){ html, LANE_HEIGHT, line->commits, 1 }, target);
        html_add(html, "</svg>");
    }
    html_table_end(html);
    html_left_out(html, targets->len, LANES_SHOWN, "targets");
}

static void add_diff(Html *html, const json_t *diff)
{
    const json_t *lines = json_object_get(diff, "lines");
    if (!json_array_size(lines))
        return;
    html_add(html, "<pre class=diff tabindex=0>");
    for (size_t i = 0; i < json_array_size(lines); i++) {
        if (*text_item(lines, i) == '+')
            html_add(html, "<ins>%s</ins>", text_item(lines, i));
        else
            html_add(html, "<del>%s</del>", text_item(lines, i));
    }
    if (json_get_int(diff, "omitted"))
        html_add(html, "<span>(%s)</span>",
                 counted(json_get_int(diff, "omitted"), "more line").text);
    html_add(html, "</pre>");
}

static void add_changes(Html *html, const json_t *changes)
{
    for (size_t i = 0; i < MIN(json_array_size(changes), CHANGES_SHOWN); i++) {
        const json_t *change = json_array_get(changes, i);
        html_add(html, "<p><b>%s</b>: ", text_in(change, "target"));
        if (text_is(change, "from", text_in(change, "to")))
            html_add(html, "still %s</p>", text_in(change, "to"));
        else
            html_add(html, "%s → %s</p>", text_in(change, "from"), text_in(change, "to"));
        add_diff(html, json_object_get(change, "diff"));
    }
    html_left_out(html, json_array_size(changes), CHANGES_SHOWN, "targets that changed here");
}

static void add_evidence(Html *html, const json_t *pair)
{
    Rate before = rate_of(json_object_get(pair, "before"));
    Rate after = rate_of(json_object_get(pair, "after"));
    if (json_object_get(pair, "changes"))
        add_changes(html, json_object_get(pair, "changes"));
    else if (json_object_get(pair, "before"))
        html_add(html,
                 "<p>The failure rate goes from <b>%s</b> (%s) to <b>%s</b> (%s). Fisher's exact "
                 "test gives p = %.2g, or %.2g corrected for the search.</p>",
                 percent(before.rate).text, rate_fraction(before).text, percent(after.rate).text,
                 rate_fraction(after).text, json_get_number(pair, "p"),
                 json_get_number(pair, "p_adjusted"));
    else
        html_add(html, "<p>One end has no result, so nothing is known here.</p>");
}

static void add_pairs(Html *html, const json_t *pairs, bool located)
{
    size_t count = json_array_size(pairs);
    if (count)
        html_section(html, located ? "Changes" : "Not located", NULL);
    for (size_t i = 0; i < MIN(count, PAIRS_SHOWN); i++) {
        const json_t *pair = json_array_get(pairs, i);
        const char *older = text_in(pair, "older"), *newer = text_in(pair, "newer");
        if (located)
            html_add(html, "<h3 id='at-%.12s'>%zu. <code title='%s'>%.12s</code> %s</h3>", newer,
                     i + 1, newer, newer, text_in(pair, "subject"));
        else
            html_add(html, "<h3 id='at-%.12s'>In the %s of <code>%.12s..%.12s</code></h3>", newer,
                     counted(json_get_int(pair, "between") + 1, "commit").text, older, newer);
        if (json_get_text(pair, "merged_by"))
            html_add(html, "<p class=note>On the branch that <code>%.12s</code> merged.</p>",
                     text_in(pair, "merged_by"));
        add_evidence(html, pair);
    }
    html_left_out(html, count, PAIRS_SHOWN, "changes");
}

static void add_levels(Html *html, const json_t *levels)
{
    if (!json_array_size(levels))
        return;
    html_section(html, "Rate of each stretch", NULL);
    html_table(html, "levels", "Stretch|#Commits|" RATE_TITLES);
    size_t i;
    json_t *level;
    json_array_foreach (levels, i, level) {
        html_row(html, TONE_PLAIN,
                 figure("%.12s to %.12s", text_in(level, "first"), text_in(level, "last")).text);
        html_count_cell(html, json_get_int(level, "commits"));
        html_rate_cells(html, rate_of(level));
    }
    html_table_end(html);
}

static void add_answer(Html *html, const json_t *answer)
{
    g_autofree char *headline = text_of(text_transitions_headline, answer);
    bool is_complete = json_get_bool(answer, "all_located");
    html_answer(html, is_complete ? TONE_GOOD : TONE_WARN,
                is_complete ? "all located" : "incomplete", "%s", headline);
    html_prose(html, TONE_PLAIN, text_transitions_cost, answer);
}

static void body(Html *html, const json_t *answer)
{
    g_autoptr(json_t) places = find_places(answer);
    Timeline line = { html, answer, places, json_get_number(answer, "commits") };
    add_answer(html, answer);
    html_section(html, "Timeline", NULL);
    if (text_is(answer, "compared", "rates"))
        draw_rates(&line);
    else
        draw_outputs(&line);
    add_targets(&line);
    html_text_section(html, "Not searched", text_transitions_problems, answer);
    add_pairs(html, json_object_get(answer, "transitions"), true);
    add_pairs(html, json_object_get(answer, "unlocated"), false);
    add_levels(html, json_object_get(answer, "levels"));
    html_board_rates(html, json_object_get(answer, "boards"));
    html_text_section(html, "What this leaves open", text_transitions_limits, answer);
}

void html_transitions(const json_t *answer, Page *page)
{
    html_document(page, &(HtmlKind){ "transitions", body, text_transitions }, answer);
}
