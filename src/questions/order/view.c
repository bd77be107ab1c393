#include "src/questions/order/view.h"

#include "src/base/text.h"

enum { LISTED_LIMIT = 20 };

static bool has(const json_t *answer, const char *key, const char *value)
{
    return g_strcmp0(json_get_text(answer, key), value) == 0;
}

static void show_test(const json_t *answer, const char *label, const char *id, Page *page)
{
    const char *title = json_get_text(json_object_get(answer, "titles"), id);
    page_line(page, INK_BOLD, "%s%s%s%s", label, id, title ? "  " : "", title ? title : "");
}

static void list_tests(const json_t *answer, const json_t *ids, size_t limit, Page *page)
{
    for (size_t i = 0; i < MIN(json_array_size(ids), limit); i++)
        if (json_is_string(json_array_get(ids, i)))
            show_test(answer, "  ", json_string_value(json_array_get(ids, i)), page);
    if (json_array_size(ids) > limit)
        page_line(page, INK_PLAIN, "  and %zu more", json_array_size(ids) - limit);
}

static void show_found(const json_t *answer, Page *page)
{
    const json_t *culprits = json_object_get(answer, "culprits");
    const char *symptom = json_get_text_or(answer, "symptom", "fails");
    g_autofree char *these = json_array_size(culprits) == 1
                                 ? g_strdup("this test")
                                 : g_strdup_printf("these %zu tests", json_array_size(culprits));
    if (has(answer, "mode", "inverted"))
        page_line(page, INK_BAD, "It %s alone, and passes after %s:", symptom, these);
    else
        page_line(page, INK_BAD, "It passes alone, and %s after %s:", symptom, these);
    list_tests(answer, culprits, SIZE_MAX, page);
    if (!json_get_bool(answer, "minimal"))
        page_line(page, INK_WARN,
                  "Without some of them the victim was never reached, so those may "
                  "only be needed by the others.");
}

static void show_unfinished(const json_t *answer, Page *page)
{
    const json_t *smallest = json_object_get(answer, "smallest");
    size_t count = json_array_size(smallest);
    if (!count)
        return;
    page_line(
        page, INK_PLAIN, "Smallest reproduction so far, not confirmed: it %s after %zu test%s%s",
        has(answer, "mode", "inverted") ? "passes" : json_get_text_or(answer, "symptom", "fails"),
        count, plural_s(count), count <= LISTED_LIMIT ? ":" : ".");
    if (count <= LISTED_LIMIT)
        list_tests(answer, smallest, LISTED_LIMIT, page);
}

void text_order_reason(const json_t *answer, Page *page)
{
    static const struct {
        const char *reason, *verdict, *advice;
    } reasons[] = {
        { "flaky", "Not order-dependent: it is flaky, alone as much as in order.", NULL },
        { "always-fails", "Not order-dependent: it fails alone just as it does in this order.",
          "To see how it fails alone: bisector report --log 2\n"
          "If it passes in some suite or order, give that command, and --victim.\n"
          "If it passes when only its own file is loaded, loading another file breaks it.\n"
          "If it passed alone before, look for a file or a row that the suite left behind." },
        { "subtests",
          "Undecided: it fails with no other top-level test, but one of its subtests may break "
          "another.",
          "Subtests are not searched. To see which one fails: bisector report --log 2\n"
          "Run that one with -run 'Test/subtest'. If it then passes, a sibling breaks it." },
        { "not-reproduced", "Undecided: the failure did not reproduce.",
          "Give the seed of a run that failed. For a test that only fails alone, give --victim." },
        { "unconfirmed", "Undecided: no set of tests stood up to confirmation.",
          "The failure may be too rare, or depend on more than the order." },
        { "untestable", "Undecided: the tests could not be run as needed.", NULL },
        { "unfinished", "Undecided: the search is not finished.", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++) {
        if (!has(answer, "reason", reasons[i].reason))
            continue;
        page_line(page, INK_WARN, "%s", reasons[i].verdict);
        if (json_get_text(answer, "problem"))
            page_line(page, INK_PLAIN, "%s", json_get_text(answer, "problem"));
        else if (reasons[i].advice)
            page_add(page, INK_PLAIN, "%s\n", reasons[i].advice);
    }
}

static void add_counts(Table *table, const char *label, const json_t *counts)
{
    json_int_t failed = json_get_int(counts, "failed"), passed = json_get_int(counts, "passed");
    if (!failed && !passed)
        return;
    table_cell(table, INK_PLAIN, "%s", label);
    table_cell(table, failed ? INK_BAD : INK_PLAIN, "%" JSON_INTEGER_FORMAT, failed);
    table_cell(table, passed ? INK_GOOD : INK_PLAIN, "%" JSON_INTEGER_FORMAT, passed);
}

static void show_evidence(const json_t *answer, Page *page)
{
    bool found = has(answer, "outcome", "found");
    g_autoptr(Table) table = table_new("lrr");
    table_heading(table, "victim|failed|passed");
    add_counts(table, "alone", json_object_get(answer, "alone"));
    add_counts(table, "in the whole order", json_object_get(answer, "in_order"));
    if (found)
        add_counts(table, "after the culprits", json_object_get(answer, "confirming"));
    page_add(page, INK_PLAIN, "\n");
    page_table(page, table);
    if (found)
        page_line(page, INK_PLAIN,
                  "Reproduces in %.0f%% of runs. Fisher's test against alone: p = %.2g",
                  100 * json_get_number(answer, "rate"), json_get_number(answer, "p"));
    else if (has(answer, "reason", "flaky") || has(answer, "reason", "unconfirmed"))
        page_line(page, INK_PLAIN, "Fisher's test of alone against in order: p = %.2g",
                  json_get_number(answer, "p"));
}

static void show_command(const json_t *answer, Page *page)
{
    const char *command = json_get_text(answer, "command");
    if (!command)
        return;
    page_add(page, INK_PLAIN, "\nTo reproduce:\n  %s\n", command);
    const char *output = json_get_text(answer, "command_output");
    g_auto(GStrv) lines = g_strsplit(output ? output : "", "\n", -1);
    if (*lines)
        page_add(page, INK_PLAIN, "\nIts output ends:\n");
    for (char **line = lines; *line; line++)
        page_add(page, INK_PLAIN, "  |%s%s\n", **line ? " " : "", *line);
}

void text_order(const json_t *answer, Page *page)
{
    if (json_get_text(answer, "victim"))
        show_test(answer, "Victim: ", json_get_text(answer, "victim"), page);
    if (has(answer, "outcome", "found")) {
        show_found(answer, page);
    } else {
        text_order_reason(answer, page);
        show_unfinished(answer, page);
    }
    if (json_object_get(answer, "alone"))
        show_evidence(answer, page);
    show_command(answer, page);
    const json_t *failing = json_object_get(answer, "failing");
    if (json_array_size(failing)) {
        page_add(page, INK_PLAIN, "\nThese failed too; pick one with --victim:\n");
        list_tests(answer, failing, LISTED_LIMIT, page);
    }
    g_autofree char *took = format_duration(json_get_number(answer, "seconds"));
    size_t runs = json_get_int(answer, "runs"), tests = json_get_int(answer, "tests_run");
    page_add(page, INK_PLAIN, "\n%zu run%s of %zu test%s in all, in %s\n", runs, plural_s(runs),
             tests, plural_s(tests), took);
}
