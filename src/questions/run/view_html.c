#include "src/questions/run/view_html.h"

#include "reports/render/html_pages.h"
#include "src/questions/compare/old_view.h"
#include "src/questions/replay/view.h"
#include "src/questions/run/view.h"

Tone verdict_tone(const char *verdict)
{
    if (g_str_equal(verdict, "good"))
        return TONE_GOOD;
    return g_str_equal(verdict, "bad") ? TONE_BAD : TONE_WARN;
}

static void add_headline(Html *html, const json_t *answer, Counts judged)
{
    const char *verdict = text_in(answer, "verdict");
    Tone tone = verdict_tone(verdict);
    uint64_t all = json_get_int(answer, "iterations");
    uint64_t decisive = json_get_int(json_object_get(answer, "verdicts"), verdict);
    Figure iterations = counted(all, "iteration");
    if (json_get_text(answer, "damage"))
        html_answer(html, TONE_WARN, "no verdict", "The report is damaged; %s could be read",
                    iterations.text);
    else if (tone == TONE_WARN && decisive)
        html_answer(html, tone, verdict, "%s of %s %s%s", grouped(decisive).text, iterations.text,
                    text_is(answer, "verdict", "abort") ? "aborted" : "could not be tested",
                    judged.failed ? figure(", and %s failed", grouped(judged.failed).text).text
                                  : "");
    else if (tone == TONE_WARN)
        html_answer(html, tone, verdict, "No verdict from %s", iterations.text);
    else if (judged.passed == all)
        html_answer(html, tone, verdict, "%s passed, and none failed", iterations.text);
    else
        html_answer(html, tone, verdict, "%s of %s failed", grouped(judged.failed).text,
                    iterations.text);
}

static void add_facts(Html *html, const json_t *answer, Counts judged)
{
    const json_t *cases = json_object_get(answer, "cases");
    size_t failing = 0;
    for (size_t i = 0; i < json_array_size(cases); i++)
        failing += json_get_int(json_array_get(cases, i), "failed") > 0;
    if (counts_total(judged)) {
        html_fact(html, "Failure rate", percent(counts_rate(judged)).text);
        html_fact(html, "95% interval", interval_text(rate_interval(judged, 0.95)).text);
    }
    if (json_get_number(answer, "allowed_bad") > 0)
        html_fact(html, "Allowed", figure("%g%%", json_get_number(answer, "allowed_bad")).text);
    if (json_array_size(cases) > 1)
        html_fact(
            html, "Cases that failed",
            figure("%s of %s", grouped(failing).text, grouped(json_array_size(cases)).text).text);
    if (json_get_number(answer, "mean_seconds") > 0)
        html_fact(html, "Mean iteration", duration(json_get_number(answer, "mean_seconds")).text);
}

static void add_sweep(Html *html, const json_t *sweep)
{
    if (!json_array_size(sweep))
        return;
    html_section(html, "Sweep", NULL);
    html_table(html, "sweep", "Setting|" RATE_TITLES);
    for (size_t i = 0; i < json_array_size(sweep); i++) {
        html_row(html, TONE_PLAIN, text_in(json_array_get(sweep, i), "name"));
        html_rate_cells(html, rate_of(json_array_get(sweep, i)));
    }
    html_table_end(html);
}

static void add_steps(Html *html, const json_t *steps)
{
    if (!json_array_size(steps))
        return;
    html_section(html, "Steps", NULL);
    html_table(html, "steps", "Step|Class|" RATE_TITLES "|#Other|#Timed out|#Mean time");
    size_t i;
    json_t *step;
    json_array_foreach (steps, i, step) {
        double seconds = json_get_number(step, "mean_seconds");
        html_row(html, json_get_int(step, "failed") ? TONE_BAD : TONE_PLAIN, text_in(step, "name"));
        html_add(html, "<td title='%s'>%s", text_in(step, "command"), text_in(step, "class"));
        html_rate_cells(html, rate_of(step));
        html_count_cell(html, json_get_int(step, "error") + json_get_int(step, "skipped") +
                                  json_get_int(step, "undecided"));
        html_count_cell(html, json_get_int(step, "timed_out"));
        html_number_cell(html, seconds, duration(seconds).text);
    }
    html_table_end(html);
}

static void body(Html *html, const json_t *answer)
{
    const json_t *verdicts = json_object_get(answer, "verdicts");
    const json_t *baseline = json_object_get(answer, "baseline");
    Counts judged = { .failed = json_get_int(verdicts, "bad"),
                      .passed = json_get_int(verdicts, "good") };
    add_headline(html, answer, judged);
    if (baseline) {
        html_add(html, "<h3>Against the baseline</h3>");
        html_prose(html, TONE_PLAIN, text_compare_conclusion, baseline);
    }
    html_prose(html, TONE_PLAIN, text_run_provenance, answer);
    html_prose(html, TONE_WARN, text_run_cautions, answer);
    add_facts(html, answer, judged);
    if (json_object_get(answer, "replay"))
        html_text_section(html, "What the replay changed", text_replay_changes, answer);
    html_run_iterations(html, answer);
    if (baseline)
        html_comparison(html, baseline);
    html_run_boards(html, answer);
    add_sweep(html, json_object_get(answer, "sweep"));
    html_run_cases(html, answer);
    html_run_failures(html, answer);
    add_steps(html, json_object_get(answer, "steps"));
    html_run_logs(html, answer);
}

void html_run(const json_t *answer, Page *page)
{
    static const HtmlKind run = { "run", body, text_run }, replay = { "replay", body, text_replay };
    html_document(page, json_object_get(answer, "replay") ? &replay : &run, answer);
}
