#include "reports/render/html_chart.h"
#include "reports/render/html_pages.h"
#include "src/questions/order/view.h"

#include <math.h>

enum { ROUNDS_HEIGHT = 140, ROUNDS_SHOWN = 1000, TESTS_SHOWN = 200 };

static void add_tests(Html *html, const json_t *answer, const char *title, const json_t *ids)
{
    if (!json_array_size(ids))
        return;
    html_add(html, "<h3>%s</h3><ul>", title);
    for (size_t i = 0; i < MIN(json_array_size(ids), TESTS_SHOWN); i++)
        html_add(html, "<li><code>%s</code> %s", text_item(ids, i),
                 text_in(json_object_get(answer, "titles"), text_item(ids, i)));
    html_add(html, "</ul>");
    html_left_out(html, json_array_size(ids), TESTS_SHOWN, "tests");
}

static void add_found(Html *html, const json_t *answer)
{
    const json_t *culprits = json_object_get(answer, "culprits");
    const char *symptom = json_get_text_or(answer, "symptom", "fails");
    bool is_inverted = text_is(answer, "mode", "inverted");
    html_answer(html, TONE_BAD, "order-dependent", "%s %s alone, and %s after %s",
                text_in(answer, "victim"), is_inverted ? symptom : "passes",
                is_inverted ? "passes" : symptom,
                counted(json_array_size(culprits), "other test").text);
    add_tests(html, answer, is_inverted ? "It needs" : "It is broken by", culprits);
    if (!json_get_bool(answer, "minimal"))
        html_add(html, "<p class='prose warn'>Some of these may only be needed by the others.</p>");
    html_fact(html, "Reproduces in", percent(json_get_number(answer, "rate")).text);
    html_fact(html, "Fisher's p", figure("%.2g", json_get_number(answer, "p")).text);
}

static void add_not_found(Html *html, const json_t *answer)
{
    g_autofree char *reason = text_of(text_order_reason, answer);
    bool is_decided = text_is(answer, "outcome", "independent");
    html_answer_lines(html, is_decided ? TONE_PLAIN : TONE_WARN, text_in(answer, "outcome"),
                      reason);
    if (json_get_text(answer, "victim"))
        html_add(html, "<p>Victim: <code>%s</code></p>", text_in(answer, "victim"));
    add_tests(html, answer, "Smallest reproduction so far, not confirmed",
              json_object_get(answer, "smallest"));
}

static void draw_rounds(Html *html, const json_t *rounds)
{
    size_t count = MIN(json_array_size(rounds), ROUNDS_SHOWN);
    double most = 2;
    for (size_t i = 0; i < count; i++)
        most = fmax(most, json_get_number(json_array_get(rounds, i), "ran"));
    Chart chart = { html, ROUNDS_HEIGHT, (double)count, 2 * ceil(chart_ceiling(most) / 2) };
    chart_begin(&chart, "Tests in each run", chart_number);
    for (size_t i = 0; i < count; i++) {
        const json_t *round = json_array_get(rounds, i);
        double at = (double)i, ran = json_get_number(round, "ran");
        double suspects = json_get_number(round, "suspects");
        bool failed = text_is(round, "result", "fail"), passed = text_is(round, "result", "pass");
        chart_group(&chart, NULL, "#%lld, %s: %.0f tests, %s", json_get_int(round, "iteration"),
                    text_in(round, "purpose"), ran, text_in(round, "result"));
        chart_box(&chart, "reach", (Interval){ at, at + 1 }, (Interval){ 0, chart.top });
        chart_bar(&chart,
                  failed   ? "fail"
                  : passed ? "outline"
                           : "unknown",
                  at, (Interval){ 0, fmax(ran, chart.top / 25) });
        if (suspects > 0)
            chart_line(&chart, "level", (Interval){ at, at + 1 }, (Interval){ suspects, suspects });
        chart_group_end(&chart);
    }
    chart_end(&chart, "first run", figure("run %zu", count).text,
              "fail=the victim failed|outline=it passed|unknown=no result|"
              "level=smallest reproduction so far");
}

static const char *purpose_of(const json_t *round)
{
    static const char *const purposes[][2] = {
        { "first", "Find the failing order" },    { "whole", "Repeat the whole order" },
        { "alone", "Run the victim alone" },      { "scan", "Scan for where it breaks" },
        { "reduce", "Try fewer tests" },          { "confirm", "Confirm the culprits" },
        { "command", "Check the command shown" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(purposes); i++)
        if (text_is(round, "purpose", purposes[i][0]))
            return purposes[i][1];
    return text_in(round, "purpose");
}

static void add_round(Html *html, const json_t *round)
{
    double seconds = json_get_number(round, "seconds");
    json_int_t suspects = json_get_int(round, "suspects");
    html_add(html, "\n<tr>");
    html_count_cell(html, json_get_int(round, "iteration"));
    html_add(html, "<th>%s", purpose_of(round));
    html_badge_cell(html,
                    text_is(round, "result", "fail")   ? TONE_BAD
                    : text_is(round, "result", "pass") ? TONE_GOOD
                                                       : TONE_WARN,
                    text_in(round, "result"));
    html_count_cell(html, json_get_int(round, "ran"));
    html_number_cell(html, suspects ? (double)suspects : NAN, grouped(suspects).text);
    html_number_cell(html, seconds, duration(seconds).text);
}

static void add_rounds(Html *html, const json_t *rounds)
{
    size_t count = json_array_size(rounds);
    if (!count)
        return;
    html_section(html, "The search", NULL);
    draw_rounds(html, rounds);
    html_add(html, "<details id=runs><summary>Each run</summary>");
    html_table(html, "rounds", "#Run|Purpose|Victim|#Tests|#Suspects left|#Time");
    for (size_t i = 0; i < MIN(count, ROUNDS_SHOWN); i++)
        add_round(html, json_array_get(rounds, i));
    html_table_end(html);
    html_add(html, "</details>");
    html_left_out(html, count, ROUNDS_SHOWN, "runs");
}

static void add_evidence(Html *html, const json_t *answer)
{
    static const char *const rows[][2] = { { "alone", "Alone" },
                                           { "in_order", "In the whole order" },
                                           { "confirming", "After the culprits" } };
    if (!json_object_get(answer, "alone"))
        return;
    html_section(html, "Evidence", NULL);
    html_table(html, "evidence", "The victim|" RATE_TITLES);
    for (size_t i = 0; i < (text_is(answer, "outcome", "found") ? 3 : 2); i++) {
        html_row(html, TONE_PLAIN, rows[i][1]);
        html_rate_cells(html, rate_of(json_object_get(answer, rows[i][0])));
    }
    html_table_end(html);
}

static void add_command(Html *html, const json_t *answer)
{
    if (!json_get_text(answer, "command"))
        return;
    html_section(html, "To reproduce", NULL);
    html_output(html, text_in(answer, "command"));
    if (*text_in(answer, "command_output")) {
        html_add(html, "<p>Its output ends:</p>");
        html_output(html, text_in(answer, "command_output"));
    }
}

static void body(Html *html, const json_t *answer)
{
    if (text_is(answer, "outcome", "found"))
        add_found(html, answer);
    else
        add_not_found(html, answer);
    html_fact(html, "Runs", grouped(json_get_int(answer, "runs")).text);
    html_fact(html, "Tests run", grouped(json_get_int(answer, "tests_run")).text);
    html_fact(html, "Time", duration(json_get_number(answer, "seconds")).text);
    add_tests(html, answer, "These failed too; pick one with --victim",
              json_object_get(answer, "failing"));
    add_rounds(html, json_object_get(answer, "rounds"));
    add_evidence(html, answer);
    add_command(html, answer);
}

void html_order(const json_t *answer, Page *page)
{
    html_document(page, &(HtmlKind){ "order", body, text_order }, answer);
}
