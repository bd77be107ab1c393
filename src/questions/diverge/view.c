#include "src/questions/diverge/view.h"

#include "src/base/text.h"

enum { VALUES_AROUND = 4, MAX_VALUE_WIDTH = 120 };

const char *text_diverge_kind(const char *kind)
{
    static const char *const titles[][2] = {
        { "value", "a different value" },
        { "old-longer", "the old trace is longer" },
        { "new-longer", "the new trace is longer" },
        { "old-empty", "the old trace is empty" },
        { "new-empty", "the new trace is empty" },
        { "exception", "a different exception" },
        { "old-crash", "the old version crashes" },
        { "new-crash", "the new version crashes" },
        { "old-timeout", "the old version times out" },
        { "new-timeout", "the new version times out" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        if (g_str_equal(titles[i][0], kind))
            return titles[i][1];
    return kind;
}

const char *text_diverge_ending(const char *ending)
{
    return g_str_equal(ending, "return")    ? "returns "
           : g_str_equal(ending, "raise")   ? "raises "
           : g_str_equal(ending, "crash")   ? "crashes: "
           : g_str_equal(ending, "timeout") ? "times out"
                                            : "runs out of memory";
}

static json_t *of_side(const json_t *example, const char *side, const char *key)
{
    g_autofree char *name = g_strconcat(side, "_", key, NULL);
    return json_object_get(example, name);
}

static char *joined(const json_t *strings, const char *separator)
{
    g_auto(GStrv) list = json_to_strv(strings);
    return g_strjoinv(separator, list);
}

/* A long value is cut around where it first differs from `other`. */
static void append_value(GString *out, const char *value, const char *other)
{
    size_t same = 0;
    while (value[same] && value[same] == other[same])
        same++;
    glong length = g_utf8_strlen(value, -1);
    glong start = length <= MAX_VALUE_WIDTH || value[same] == other[same]
                      ? 0
                      : MAX(g_utf8_strlen(value, (gssize)same) - MAX_VALUE_WIDTH / 2, 0);
    glong end = MIN(length, start + MAX_VALUE_WIDTH);
    g_autofree char *part = g_utf8_substring(value, start, end);
    g_string_append_printf(out, "%s%s%s", start ? "..." : "", part, end < length ? "..." : "");
}

static void append_values(GString *out, const json_t *example, const char *side, const char *other)
{
    const json_t *values = of_side(example, side, "trace");
    json_int_t omitted = json_get_int(example, "omitted");
    json_int_t length = json_integer_value(of_side(example, side, "length"));
    bool is_marked = json_is_integer(json_object_get(example, "position"));
    json_int_t position = CLAMP(json_get_int(example, "position"), 0, G_MAXINT);
    json_int_t first = MAX(position - VALUES_AROUND, 0);
    json_int_t end = MIN(position + VALUES_AROUND + 1, length);
    if (first)
        g_string_append_printf(out, "(%lld earlier) ", first);
    for (json_int_t i = first; i < end; i++) {
        bool is_first_difference = is_marked && i == position;
        g_string_append(out, is_first_difference ? ">>" : "");
        append_value(
            out, json_text_value(json_array_get(values, i - omitted)),
            json_text_value(json_array_get(of_side(example, other, "trace"), i - omitted)));
        g_string_append(out, is_first_difference ? "<<" : "");
        g_string_append(out, i + 1 < end ? ", " : " ");
    }
    if (end < length)
        g_string_append_printf(out, "(%lld more) ", length - end);
    bool returned = g_str_equal(json_text_value(of_side(example, side, "ending")), "return");
    if (returned && is_marked && position >= length)
        g_string_append(out, length ? ">>(no more)<<" : ">>(no value)<<");
    else if (returned && !length)
        g_string_append(out, "returns");
}

static void add_side(Page *page, const json_t *example, const char *side, const char *label)
{
    const char *other = g_str_equal(side, "old") ? "new" : "old";
    const char *ending = json_text_value(of_side(example, side, "ending"));
    g_autoptr(GString) line = g_string_new(NULL);
    append_values(line, example, side, other);
    if (!g_str_equal(ending, "return")) {
        g_string_append(line, text_diverge_ending(ending));
        append_value(line, json_text_value(of_side(example, side, "detail")),
                     json_text_value(of_side(example, other, "detail")));
    }
    page_line(page, INK_PLAIN, "  %s %s", label, g_strchomp(line->str));
    const json_t *point =
        json_array_get(of_side(example, side, "points"),
                       json_get_int(example, "position") - json_get_int(example, "omitted"));
    const json_t *arguments = of_side(example, side, "arguments");
    g_autofree char *stack = joined(of_side(example, side, "stack"), " < ");
    if (arguments) {
        g_string_truncate(line, 0);
        append_value(line, json_text_value(arguments), json_text_value(arguments));
        page_line(page, INK_PLAIN, "       at %s, with %s", json_text_value(point), line->str);
    }
    if (*stack)
        page_line(page, INK_PLAIN, "       in %s", stack);
}

static void add_example(Page *page, const json_t *example)
{
    const char *version = json_get_text(example, "version");
    page_add(page, INK_PLAIN, "\n");
    if (version)
        page_line(page, INK_WARN, "nondeterministic: the %s version disagrees with itself",
                  version);
    else
        page_line(page, INK_BAD, "%s", text_diverge_kind(json_get_text_or(example, "kind", "")));
    page_line(page, INK_BOLD, "  %s", json_get_text_or(example, "call", ""));
    add_side(page, example, "old", version ? "1st:" : "old:");
    add_side(page, example, "new", version ? "2nd:" : "new:");
}

static void add_count(Table *table, const json_t *answer, const char *label, json_int_t count)
{
    table_cell(table, INK_PLAIN, "%s", label);
    table_cell(table, INK_PLAIN, "%lld", count);
    table_cell(table, INK_PLAIN, "%.1f%%", 100.0 * count / MAX(json_get_int(answer, "cases"), 1));
}

void text_diverge_counts(const json_t *answer, Page *page)
{
    static const char *const asides[][2] = {
        { "nondeterministic", "nondeterministic" },
        { "raised", "raised alike" },
        { "raised_later", "agree, but then raise differently" },
        { "crashed", "crashed on both sides" },
        { "stopped", "too slow or large on both sides" },
        { "cut", "compared only in part" },
        { "opaque", "cannot be compared" },
    };
    g_autoptr(Table) table = table_new("lrr");
    add_count(table, answer, "cases", json_get_int(answer, "cases"));
    add_count(table, answer, "reached a point", json_get_int(answer, "reached"));
    if (!json_object_get(answer, "saved"))
        add_count(table, answer, "mismatch", json_get_int(answer, "mismatches"));
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(answer, "kinds"), i, row) {
        g_autofree char *label =
            g_strconcat("  ", text_diverge_kind(json_get_text(row, "kind")), NULL);
        add_count(table, answer, label, json_get_int(row, "count"));
    }
    const json_t *groups = json_object_get(answer, "points");
    for (i = 0; json_array_size(groups) > 1 && i < json_array_size(groups); i++) {
        row = json_array_get(groups, i);
        g_autofree char *old = joined(json_object_get(row, "old"), ",");
        g_autofree char *new = joined(json_object_get(row, "new"), ",");
        g_autofree char *label = g_strdup_printf("differ at %s=%s", old, new);
        add_count(table, answer, label, json_get_int(row, "mismatches"));
    }
    for (i = 0; i < G_N_ELEMENTS(asides); i++)
        if (json_get_int(answer, asides[i][0]))
            add_count(table, answer, asides[i][1], json_get_int(answer, asides[i][0]));
    page_table(page, table);
}

void text_diverge_conclusion(const json_t *answer, Page *page)
{
    const char *outcome = json_get_text(answer, "outcome");
    json_int_t cases = json_get_int(answer, "cases");
    if (g_str_equal(outcome, "mismatch"))
        page_line(page, INK_BAD, "The versions part ways on %lld of %lld cases.",
                  json_get_int(answer, "mismatches"), cases);
    else if (g_str_equal(outcome, "same") && json_get_int(answer, "raised_later"))
        page_line(page, INK_WARN,
                  "The points agree, but past them the versions raise differently on %lld of %lld "
                  "cases. Leave out --poi to see one.",
                  json_get_int(answer, "raised_later"), cases);
    else if (g_str_equal(outcome, "same"))
        page_line(page, INK_GOOD, "No mismatch in %lld case%s%s.",
                  cases - json_get_int(answer, "stopped"), plural_s(cases),
                  json_get_bool(answer, "inputs_used_up") ? "; no other input is left" : "");
    else if (g_str_equal(outcome, "nondeterministic"))
        page_line(page, INK_WARN, "No verdict: the function is nondeterministic.");
    else if (g_str_equal(outcome, "opaque"))
        page_line(page, INK_WARN,
                  "No verdict: some calls need a missing module, or give nothing, a pointer or a "
                  "function. Choose values to compare with --poi.");
    else if (g_str_equal(outcome, "failing"))
        page_line(
            page, INK_WARN,
            "No verdict: both versions fail on these inputs. Give fitting ones with --types.");
    else if (g_str_equal(outcome, "unreached"))
        page_line(page, INK_WARN, "No verdict: no case reached a point.");
    else if (g_str_equal(outcome, "unfinished"))
        page_line(page, INK_WARN, "No verdict: no mismatch so far, but the run is unfinished.");
    if (json_get_int(answer, "saved"))
        page_line(page, INK_PLAIN, "Saved %lld cases. To check a version: bisector diverge %s NEW",
                  json_get_int(answer, "saved"), json_get_text(answer, "report"));
}

void text_diverge(const json_t *answer, Page *page)
{
    const char *new = json_get_text(answer, "new");
    page_line(page, INK_BOLD, "%s: %s%s%s (seed %lld, %.1fs)",
              json_get_text_or(answer, "function", ""), json_get_text_or(answer, "old", ""),
              new ? " against " : "", new ? new : "", json_get_int(answer, "seed"),
              json_get_number(answer, "seconds"));
    text_diverge_counts(answer, page);
    size_t i;
    json_t *example;
    json_array_foreach (json_object_get(answer, "examples"), i, example)
        add_example(page, example);
    page_add(page, INK_PLAIN, "\n");
    text_diverge_conclusion(answer, page);
}
