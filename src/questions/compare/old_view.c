#include "src/questions/compare/old_view.h"

#include "src/base/text.h"
#include "src/model/cases.h"

#include <math.h>

static bool has_change(const json_t *item, const char *change)
{
    return g_strcmp0(json_get_text(item, "change"), change) == 0;
}

static size_t count_changes(const json_t *answer, const char *change)
{
    size_t i, count = 0;
    json_t *item;
    json_array_foreach (json_object_get(answer, "cases"), i, item)
        count += has_change(item, change);
    return count;
}

static long long judged(const json_t *counts)
{
    return json_get_int(counts, "failed") + json_get_int(counts, "passed");
}

static double delta_bound(const json_t *item, size_t end)
{
    return 100 * json_number_value(json_array_get(json_object_get(item, "delta_interval"), end));
}

/* One, or as many as it takes for a rare fault or a significant change not to show as 0.0%. */
static int decimals(const json_t *item)
{
    double rate = fmax(json_get_number(json_object_get(item, "old"), "rate"),
                       json_get_number(json_object_get(item, "new"), "rate"));
    if (json_get_bool(item, "significant"))
        rate = fabs(json_get_number(item, "delta"));
    return rate > 0 ? (int)fmax(1, ceil(-log10(rate)) - 1) : 1;
}

static void add_table(Page *page, const char *title, const Table *table)
{
    if (table_rows(table) < 2)
        return;
    page_add(page, INK_PLAIN, "\n");
    page_line(page, INK_BOLD, "%s", title);
    page_table(page, table);
}

static void add_fraction(Table *table, const json_t *counts)
{
    table_cell(table, INK_PLAIN, "%lld/%lld", json_get_int(counts, "failed"), judged(counts));
}

static void add_percent(Table *table, const json_t *value, int digits)
{
    if (json_is_number(value))
        table_cell(table, INK_PLAIN, "%.*f%%", digits, 100 * json_number_value(value));
    else
        table_cell(table, INK_PLAIN, "-");
}

static void add_runs(Table *table, const json_t *runs)
{
    if (json_is_integer(runs))
        table_cell(table, INK_PLAIN, "%lld", json_integer_value(runs));
    else
        table_cell(table, INK_PLAIN, "%s", runs ? "n/a" : "");
}

static void add_change(Table *table, const json_t *item, bool adjusted)
{
    const json_t *old = json_object_get(item, "old"), *new = json_object_get(item, "new");
    int digits = decimals(item);
    Ink ink = has_change(item, "regression")    ? INK_BAD
              : has_change(item, "improvement") ? INK_GOOD
                                                : INK_PLAIN;
    table_cell(table, ink, "%s", json_get_text(item, "name"));
    add_fraction(table, old);
    add_fraction(table, new);
    add_percent(table, json_object_get(old, "rate"), digits);
    add_percent(table, json_object_get(new, "rate"), digits);
    add_percent(table, json_object_get(item, "delta"), digits);
    if (json_is_number(json_object_get(item, "delta")))
        table_cell(table, INK_PLAIN, "%.*f to %.*f", digits, delta_bound(item, 0), digits,
                   delta_bound(item, 1));
    else
        table_cell(table, INK_PLAIN, "-");
    table_cell(table, INK_PLAIN, "%.2e", json_get_number(item, "p"));
    if (adjusted)
        table_cell(table, INK_PLAIN, "%.2e", json_get_number(item, "p_adjusted"));
    add_runs(table, json_object_get(item, "fix_iterations"));
    add_runs(table, json_object_get(item, "fix_iterations_80"));
}

static void add_changes(const json_t *answer, Page *page)
{
    const json_t *cases = json_object_get(answer, "cases");
    bool all = json_get_bool(answer, "non_significant");
    bool adjusted =
        json_array_size(cases) > 1 && g_strcmp0(json_get_text(answer, "correction"), "none");
    double alpha = json_get_number(answer, "alpha");
    g_autofree char *alignment = g_strnfill(10 + adjusted + all, 'r');
    alignment[0] = 'l';
    g_autoptr(Table) table = table_new(alignment);
    table_heading(table, "testcase|old|new|old%|new%|delta%");
    table_cell(table, INK_BOLD, "%g%% interval", 100 * (1 - alpha));
    table_heading(table, adjusted ? "pvalue|adjusted" : "pvalue");
    table_heading(table, all ? "fix_iter#|80% power|significant" : "fix_iter#|80% power");
    size_t i;
    json_t *item;
    json_array_foreach (cases, i, item) {
        bool significant = json_get_bool(item, "significant");
        if (all || significant)
            add_change(table, item, adjusted);
        if (all)
            table_cell(table, INK_PLAIN, "%s", significant ? "*" : "");
    }
    g_autofree char *title = g_strdup_printf("testcase failure rate changes with alpha=%g", alpha);
    add_table(page, title, table);
}

static void add_errors(const json_t *answer, Page *page)
{
    g_autoptr(Table) table = table_new("lrrrl");
    table_heading(table, "testcase|old errors|new errors|pvalue|note");
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(answer, "cases"), i, item) {
        if (!json_object_get(item, "error_p"))
            continue;
        table_cell(table, INK_PLAIN, "%s", json_get_text(item, "name"));
        for (int side = 0; side < 2; side++) {
            const json_t *counts = json_object_get(item, side ? "new" : "old");
            long long errors = json_get_int(counts, "error");
            table_cell(table, INK_PLAIN, "%lld/%lld", errors, errors + judged(counts));
        }
        table_cell(table, INK_PLAIN, "%.2e", json_get_number(item, "error_p"));
        table_cell(table, INK_PLAIN, "%s",
                   has_change(item, "broken") ? "used to pass, now only errors" : "");
    }
    add_table(page, "Changes in errors", table);
}

static void add_one_sided(const json_t *answer, Page *page, const char *side)
{
    g_autoptr(Table) table = table_new("lrrrr");
    table_heading(table, "testcase|failed|error|skipped|undecided");
    g_autofree char *key = g_strconcat("only_", side, NULL);
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(answer, key), i, item) {
        const json_t *counts = json_object_get(item, side);
        table_cell(table, INK_PLAIN, "%s", json_get_text(item, "name"));
        add_fraction(table, counts);
        for (Outcome outcome = OUTCOME_ERROR; outcome < OUTCOME_COUNT; outcome++)
            table_cell(table, INK_PLAIN, "%lld", json_get_int(counts, outcome_name(outcome)));
    }
    g_autofree char *title = g_strconcat("Only in ", side, NULL);
    add_table(page, title, table);
}

/* Cases that both sides list, but whose passes and failures on one side have no counterpart. */
static void add_untested(const json_t *answer, Page *page)
{
    g_autoptr(Table) table = table_new("lrr");
    table_heading(table, "testcase|old|new");
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(answer, "cases"), i, item) {
        const json_t *old = json_object_get(item, "old"), *new = json_object_get(item, "new");
        if (!has_change(item, "untested") || !(judged(old) + judged(new)))
            continue;
        table_cell(table, INK_PLAIN, "%s", json_get_text(item, "name"));
        add_fraction(table, old);
        add_fraction(table, new);
    }
    add_table(page, "Not compared, for lack of passes or failures on both sides", table);
}

static void add_boards(const json_t *answer, Page *page)
{
    g_autoptr(Table) table = table_new("lrrl");
    table_heading(table, "board|old|new|note");
    size_t i;
    json_t *board;
    json_array_foreach (json_object_get(answer, "boards"), i, board) {
        const json_t *old = json_object_get(board, "old"), *new = json_object_get(board, "new");
        table_cell(table, INK_PLAIN, "%s", json_get_text(board, "name"));
        add_fraction(table, old);
        add_fraction(table, new);
        if (json_get_bool(board, "outlier"))
            table_cell(table, INK_PLAIN, "fails more than the others (p=%.2e)",
                       json_get_number(board, "p"));
        else
            table_cell(table, INK_PLAIN, "%s",
                       judged(old) && judged(new) ? "" : "not on both sides: left out");
    }
    add_table(page, "Compared board by board (bad iterations)", table);
}

void text_compare_sides(const json_t *answer, Page *page)
{
    for (int i = 0; i < 2; i++) {
        const json_t *side = json_object_get(answer, i ? "new" : "old");
        const json_t *commits = json_object_get(side, "commits");
        long long iterations = json_get_int(side, "iterations");
        g_autoptr(GString) facts = g_string_new(NULL);
        g_string_printf(facts, "%lld iteration%s", iterations, plural_s(iterations));
        if (json_get_int(side, "unjudged"))
            g_string_append_printf(facts, ", %lld with no verdict", json_get_int(side, "unjudged"));
        if (json_array_size(commits) == 1)
            g_string_append_printf(facts, ", commit %.12s",
                                   json_string_value(json_array_get(commits, 0)));
        else if (json_array_size(commits))
            g_string_append_printf(facts, ", from %zu commits", json_array_size(commits));
        if (json_get_bool(side, "dirty"))
            g_string_append(facts, ", with uncommitted changes");
        page_line(page, INK_PLAIN, "%s: %s (%s)", i ? "New" : "Old", json_get_text(side, "name"),
                  facts->str);
    }
}

static void add_method(const json_t *answer, Page *page, size_t tested)
{
    const char *test = json_get_text_or(answer, "test", "fisher");
    const char *correction = json_get_text_or(answer, "correction", "none");
    const char *corrected = tested == 1                       ? ""
                            : strcmp(correction, "holm") == 0 ? ", with Holm's correction"
                            : strcmp(correction, "fdr") == 0 ? ", with false discovery rate control"
                                                             : ", with no correction";
    page_line(page, INK_PLAIN, "%zu case%s compared by %c%s's exact test, %s-sided, at alpha=%g%s.",
              tested, plural_s(tested), g_ascii_toupper(*test), *test ? test + 1 : "",
              json_get_bool(answer, "one_sided") ? "one" : "two", json_get_number(answer, "alpha"),
              corrected);
}

/* A test that finds nothing has not shown that the rates are equal, so say what is still open. */
static void add_doubt(const json_t *answer, Page *page)
{
    double rise = 0;
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(answer, "cases"), i, item)
        if (has_change(item, "not-significant"))
            rise = fmax(rise, delta_bound(item, 1));
    if (rise > 0)
        page_line(page, INK_PLAIN,
                  "These runs do not rule out a rise of up to %.3g points; more runs "
                  "would narrow that.",
                  rise);
}

static void add_error_caution(const json_t *answer, Page *page)
{
    size_t i, count = 0;
    json_t *item;
    json_array_foreach (json_object_get(answer, "cases"), i, item)
        count += json_get_int(json_object_get(item, "new"), "error") > 0;
    if (count)
        page_line(page, INK_WARN,
                  "%zu case%s had errors on the new side, which these rates leave out.", count,
                  plural_s(count));
}

void text_compare_conclusion(const json_t *answer, Page *page)
{
    size_t worse = count_changes(answer, "regression"),
           better = count_changes(answer, "improvement");
    size_t broken = count_changes(answer, "broken");
    size_t tested = worse + better + count_changes(answer, "not-significant");
    page_add(page, INK_PLAIN, "\n");
    if (tested)
        add_method(answer, page, tested);
    if (worse)
        page_line(page, INK_BAD, "Regression: %zu case%s significantly more often.", worse,
                  worse == 1 ? " fails" : "s fail");
    if (broken)
        page_line(page, INK_BAD, "Broken: %zu case%s that used to pass now only error%s.", broken,
                  plural_s(broken), broken == 1 ? "s" : "");
    if (better)
        page_line(page, INK_GOOD, "Improvement: %zu case%s significantly less often.", better,
                  better == 1 ? " fails" : "s fail");
    if (worse || broken)
        return;
    if (!tested) {
        page_line(
            page, INK_BAD, "Nothing to compare: no case has passes or failures on both sides%s.",
            json_array_size(json_object_get(answer, "boards")) ? " on one board (see --pool-boards)"
                                                               : "");
        return;
    }
    if (!better)
        page_line(page, INK_BOLD, "Not significant: too little evidence of a %s.",
                  json_get_bool(answer, "one_sided") ? "regression" : "difference");
    add_doubt(answer, page);
    add_error_caution(answer, page);
}

void text_compare(const json_t *answer, Page *page)
{
    text_compare_sides(answer, page);
    size_t i;
    json_t *note;
    json_array_foreach (json_object_get(answer, "notes"), i, note)
        page_line(page, INK_PLAIN, "Note: %s", json_string_value(note));
    add_one_sided(answer, page, "old");
    add_one_sided(answer, page, "new");
    add_untested(answer, page);
    add_errors(answer, page);
    add_boards(answer, page);
    add_changes(answer, page);
    text_compare_conclusion(answer, page);
}
