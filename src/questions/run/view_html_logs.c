/* Failures by message, and the logs that they lead to. */
#include "src/questions/run/view_html.h"

#include "src/questions/run/answer_excerpts.h"

enum { GROUPS_SHOWN = 100, GROUP_CASES_SHOWN = 3, GROUP_ITERATIONS_SHOWN = 8 };

static const json_t *logs_of(const json_t *answer)
{
    return json_object_get(json_object_get(answer, "history"), "logs");
}

static bool has_log(const json_t *answer, json_int_t number)
{
    for (size_t i = 0; i < json_array_size(logs_of(answer)); i++)
        if (json_get_int(json_array_get(logs_of(answer), i), "iteration") == number)
            return true;
    return false;
}

static void add_iterations_cell(Html *html, const json_t *answer, const json_t *group)
{
    g_autoptr(Spans) numbers = spans_parse(text_in(group, "iterations"), NULL);
    uint64_t shown = 0, count = numbers ? spans_count(numbers) : 0;
    html_add(html, "<td class=wrap>");
    for (size_t i = 0; numbers && i < numbers->len; i++)
        for (json_int_t number = (json_int_t)spans_at(numbers, i).first;
             number <= (json_int_t)spans_at(numbers, i).last && shown < GROUP_ITERATIONS_SHOWN;
             number++, shown++) {
            if (has_log(answer, number))
                html_add(html, "<a href='#log-%lld'>#%lld</a> ", number, number);
            else
                html_add(html, "#%lld ", number);
        }
    if (count > shown)
        html_add(html, "and %s more", grouped(count - shown).text);
}

static void add_cases_cell(Html *html, const json_t *group)
{
    json_int_t count = json_get_int(group, "case_count");
    html_add(html, "<td class=wrap>");
    for (json_int_t i = 0; i < MIN(count, GROUP_CASES_SHOWN); i++)
        html_add(html, "%s%s", i ? ", " : "", text_item(json_object_get(group, "cases"), i));
    if (count > GROUP_CASES_SHOWN)
        html_add(html, " and %s more", grouped(count - GROUP_CASES_SHOWN).text);
}

void html_run_failures(Html *html, const json_t *answer)
{
    const json_t *groups = json_object_get(answer, "failure_groups");
    if (!json_array_size(groups))
        return;
    html_section(html, "Failures by message",
                 "Messages that differ only in numbers, addresses and the like count as one.");
    html_table(html, "failures", "Example|#Times|Cases|Iterations");
    for (size_t i = 0; i < MIN(json_array_size(groups), GROUPS_SHOWN); i++) {
        const json_t *group = json_array_get(groups, i);
        const char *example = text_in(group, "example");
        html_row(html, TONE_PLAIN, *example ? example : "(no message)");
        html_count_cell(html, json_get_int(group, "count"));
        add_cases_cell(html, group);
        add_iterations_cell(html, answer, group);
    }
    html_table_end(html);
    html_left_out(html, json_array_size(groups), GROUPS_SHOWN, "messages");
}

static void add_wrong_cases(Html *html, const json_t *step)
{
    const json_t *cases = json_object_get(step, "cases");
    size_t count = json_get_int(step, "case_count"), shown = json_array_size(cases);
    if (!count)
        return;
    html_add(html, "<ul>");
    for (size_t i = 0; i < shown; i++)
        html_add(html, "<li><b>%s</b> %s", text_in(json_array_get(cases, i), "name"),
                 text_in(json_array_get(cases, i), "message"));
    if (count > shown)
        html_add(html, "<li>and %s more", grouped(count - shown).text);
    html_add(html, "</ul>");
}

static void add_ending(Html *html, const json_t *step)
{
    html_add(html, "%s: %s", text_in(step, "name"), text_in(step, "what"));
    if (json_get_int(step, "case_count"))
        html_add(html, ", and %s went wrong",
                 counted(json_get_int(step, "case_count"), "case").text);
}

static void add_step_log(Html *html, const json_t *step, bool is_alone)
{
    if (!is_alone) {
        html_add(html, "<p>");
        add_ending(html, step);
        html_add(html, "</p>");
    }
    add_wrong_cases(html, step);
    if (json_get_int(step, "cut"))
        html_add(html, "<p class=note>Left out: the first %s.</p>",
                 counted(json_get_int(step, "cut"), "byte").text);
    if (*text_in(step, "text"))
        html_output(html, text_in(step, "text"));
    else
        html_add(html, "<p class=note>It printed nothing.</p>");
}

static void add_log(Html *html, const json_t *log)
{
    const json_t *steps = json_object_get(log, "steps");
    size_t count = json_array_size(steps);
    const json_t *last = json_array_get(steps, count - 1);
    const char *verdict = text_in(log, "verdict");
    json_int_t number = json_get_int(log, "iteration");
    html_add(html, "<details id=log-%lld><summary><span class='badge %s'>%s</span> <b>#%lld</b>",
             number, tone_class(verdict_tone(verdict)), verdict, number);
    if (json_get_text(log, "board"))
        html_add(html, " on %s", text_in(log, "board"));
    if (last) {
        html_add(html, " · ");
        add_ending(html, last);
    }
    html_add(html, "</summary>");
    for (size_t i = 0; i < count; i++)
        add_step_log(html, json_array_get(steps, i), count == 1);
    html_add(html, "</details>\n");
}

static double iteration_of(const json_t *log)
{
    return json_get_number(log, "iteration");
}

void html_run_logs(Html *html, const json_t *answer)
{
    g_autoptr(GPtrArray) logs = ranked(logs_of(answer), iteration_of);
    if (!logs->len)
        return;
    g_autofree char *report = shell_join((const char *[]){ text_in(answer, "report"), NULL });
    html_section(html, "Logs", NULL);
    html_add(html,
             "<p class=note>This page holds logs from %u of %s: the first that went wrong, an "
             "example of each common message, and one pass, if there was one. Each is the last %d "
             "KiB of a step that went wrong, or else of a test. For any whole log: <code>bisector "
             "report %s --log N</code></p>",
             logs->len, counted(json_get_int(answer, "iterations"), "iteration").text,
             EXCERPT_LOG_KIB, report);
    for (size_t i = 0; i < logs->len; i++)
        add_log(html, logs->pdata[i]);
}
