#include "reports/render/html_pages.h"
#include "reports/render/html_table.h"
#include "src/questions/diverge/view.h"

enum { VALUES_BEFORE = 8, VALUES_AFTER = 4, VALUE_LIMIT = 400, EXAMPLES_SHOWN = 50 };

/* One side of an example. */
typedef struct {
    const json_t *values, *points, *stack;
    const char *arguments, *ending, *detail;
    json_int_t length;  /* of the whole trace */
    json_int_t omitted; /* before the first of `values` */
} Trace;

static Trace trace_of(const json_t *example, const char *side)
{
    return (Trace){ .values = json_object_get(example, figure("%s_trace", side).text),
                    .points = json_object_get(example, figure("%s_points", side).text),
                    .stack = json_object_get(example, figure("%s_stack", side).text),
                    .arguments = json_get_text(example, figure("%s_arguments", side).text),
                    .ending = text_in(example, figure("%s_ending", side).text),
                    .detail = text_in(example, figure("%s_detail", side).text),
                    .length = json_get_int(example, figure("%s_length", side).text),
                    .omitted = json_get_int(example, "omitted") };
}

static const char *value_at(const Trace *trace, json_int_t position)
{
    return text_item(trace->values, position - trace->omitted);
}

/* Marks it from where it first differs from `other`. A long one is cut around there. */
static void add_value(Html *html, const char *value, const char *other)
{
    glong same = 0, length = g_utf8_strlen(value, -1);
    for (const char *at = value; *at && g_utf8_get_char(at) == g_utf8_get_char(other); same++) {
        at = g_utf8_next_char(at);
        other = g_utf8_next_char(other);
    }
    bool is_equal = same == length && !*other;
    glong start = is_equal || length <= VALUE_LIMIT ? 0 : MAX(same - VALUE_LIMIT / 2, 0);
    glong end = MIN(length, start + VALUE_LIMIT);
    g_autofree char *common = g_utf8_substring(value, start, MIN(same, end));
    g_autofree char *rest = g_utf8_substring(value, MIN(same, end), end);
    html_add(html, "<code>%s%s", start ? "…" : "", common);
    if (*rest)
        html_add(html, "<mark>%s</mark>", rest);
    html_add(html, "%s</code>", end < length ? "…" : "");
}

static void add_value_cell(Html *html, const Trace *trace, const Trace *other, json_int_t position)
{
    html_add(html, "<td class=wrap>");
    if (position >= trace->length) {
        html_add(html, "<small>no value</small>");
        return;
    }
    html_add(html, "<small>%s</small> ", text_item(trace->points, position - trace->omitted));
    add_value(html, value_at(trace, position), value_at(other, position));
}

static void add_gap(Html *html, json_int_t old, json_int_t new, const char *what)
{
    if (old > 0 || new > 0)
        html_add(html, "\n<tr><td class=n>⋮<td><small>%s %s</small><td><small>%s %s</small><td>",
                 grouped(MAX(old, 0)).text, what, grouped(MAX(new, 0)).text, what);
}

static void add_values(Html *html, const json_t *example, const Trace sides[2])
{
    bool is_marked = json_is_integer(json_object_get(example, "position"));
    json_int_t position = CLAMP(json_get_int(example, "position"), 0, G_MAXINT);
    json_int_t first = MAX(position - VALUES_BEFORE, MAX(sides[0].omitted, 0));
    json_int_t end = MIN(position + VALUES_AFTER + 1, MAX(sides[0].length, sides[1].length));
    add_gap(html, first, first, "earlier");
    for (json_int_t i = first; i < end; i++) {
        bool is_parting = is_marked && i == position;
        html_add(html, "\n<tr class=%s><td class=n>%lld", is_parting ? "parting" : "plain", i + 1);
        add_value_cell(html, &sides[0], &sides[1], i);
        add_value_cell(html, &sides[1], &sides[0], i);
        html_badge_cell(html, TONE_BAD, is_parting ? "first difference" : "");
    }
    add_gap(html, sides[0].length - end, sides[1].length - end, "more");
}

static void add_endings(Html *html, const Trace sides[2])
{
    html_add(html, "\n<tr><td class=n>end");
    for (int side = 0; side < 2; side++) {
        html_add(html, "<td class=wrap>%s", text_diverge_ending(sides[side].ending));
        add_value(html, sides[side].detail, sides[!side].detail);
    }
    html_add(html, "<td>");
}

static void add_places(Html *html, const Trace sides[2])
{
    if (!sides[0].arguments && !sides[1].arguments && !json_array_size(sides[0].stack) &&
        !json_array_size(sides[1].stack))
        return;
    html_add(html, "\n<tr><td class=n>where");
    for (int side = 0; side < 2; side++) {
        const Trace *trace = &sides[side];
        html_add(html, "<td class=wrap>");
        if (trace->arguments) {
            html_add(html, "<div>with ");
            add_value(html, trace->arguments, trace->arguments);
            html_add(html, "</div>");
        }
        for (size_t i = 0; i < json_array_size(trace->stack); i++)
            html_add(html, "<div>in <code>%s</code></div>", text_item(trace->stack, i));
    }
    html_add(html, "<td>");
}

static void add_example(Html *html, const json_t *example, size_t number)
{
    const char *version = json_get_text(example, "version");
    const Trace sides[] = { trace_of(example, "old"), trace_of(example, "new") };
    g_autofree char *title = version
                                 ? g_strdup_printf("The %s version disagrees with itself", version)
                                 : g_strdup(text_diverge_kind(text_in(example, "kind")));
    title[0] = g_ascii_toupper(title[0]);
    html_section(html, title, NULL);
    html_output(html, text_in(example, "call"));
    html_add(html,
             "<div class=table><table class=traces id=traces-%zu><thead><tr><th class=n>#<th>%s"
             "<th>%s<th><tbody>",
             number, version ? "First run" : "Old", version ? "Second run" : "New");
    add_values(html, example, sides);
    add_endings(html, sides);
    add_places(html, sides);
    html_table_end(html);
}

static void body(Html *html, const json_t *answer)
{
    const json_t *examples = json_object_get(answer, "examples");
    g_autofree char *conclusion = text_of(text_diverge_conclusion, answer);
    Tone tone = text_is(answer, "outcome", "mismatch") ? TONE_BAD
                : text_is(answer, "outcome", "same")   ? TONE_GOOD
                : text_is(answer, "outcome", "saved")  ? TONE_PLAIN
                                                       : TONE_WARN;
    html_answer_lines(html, tone, text_in(answer, "outcome"), conclusion);
    html_add(html, "<p><code>%s</code> in %s", text_in(answer, "function"), text_in(answer, "old"));
    if (json_get_text(answer, "new"))
        html_add(html, ", against %s", text_in(answer, "new"));
    html_add(html, "</p>");
    html_fact(html, "Cases", grouped(json_get_int(answer, "cases")).text);
    html_fact(html, "Reached a point", grouped(json_get_int(answer, "reached")).text);
    html_fact(html, "Time", duration(json_get_number(answer, "seconds")).text);
    html_fact(html, "Seed", figure("%lld", json_get_int(answer, "seed")).text);
    for (size_t i = 0; i < MIN(json_array_size(examples), EXAMPLES_SHOWN); i++)
        add_example(html, json_array_get(examples, i), i + 1);
    html_left_out(html, json_array_size(examples), EXAMPLES_SHOWN, "examples");
    html_text_section(html, "Cases", text_diverge_counts, answer);
}

void html_diverge(const json_t *answer, Page *page)
{
    html_document(page, &(HtmlKind){ "diverge", body, text_diverge }, answer);
}
