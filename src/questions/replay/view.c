#include "src/questions/replay/view.h"

#include "src/questions/run/view.h"

static const char *verdict_text(const json_t *change, const char *key)
{
    const char *verdict = json_get_text(change, key);
    return g_str_equal(verdict, "na") ? "no verdict" : verdict;
}

static void add_changes(const json_t *changes, Page *page)
{
    g_autoptr(Table) table = table_new("llrl");
    table_heading(table, "was|now|count|iterations");
    size_t i;
    const json_t *change;
    json_array_foreach (changes, i, change) {
        g_autofree char *list = iterations_in_brief(json_get_text(change, "iterations"));
        Ink ink = json_equal(json_object_get(change, "was"), json_object_get(change, "now"))
                      ? INK_PLAIN
                      : INK_WARN;
        table_cell(table, ink, "%s", verdict_text(change, "was"));
        table_cell(table, ink, "%s", verdict_text(change, "now"));
        table_cell(table, ink, "%lld", json_get_int(change, "count"));
        table_cell(table, INK_PLAIN, "%s", list);
    }
    page_table(page, table);
}

static void add_counts(Table *table, const json_t *counts)
{
    table_cell(table, INK_PLAIN, "%lld passed, %lld failed, %lld in error",
               json_get_int(counts, "passed"), json_get_int(counts, "failed"),
               json_get_int(counts, "error"));
}

/* Both sides judged the same runs, so any difference is real, whatever its p. */
static void add_changed_cases(const json_t *cases, Page *page)
{
    g_autoptr(Table) table = table_new("lll");
    table_heading(table, "case|was|now");
    bool any = false;
    size_t i;
    const json_t *item;
    json_array_foreach (cases, i, item) {
        if (json_equal(json_object_get(item, "old"), json_object_get(item, "new")))
            continue;
        table_cell(table, INK_PLAIN, "%s", json_get_text(item, "name"));
        add_counts(table, json_object_get(item, "old"));
        add_counts(table, json_object_get(item, "new"));
        any = true;
    }
    if (any) {
        page_add(page, INK_PLAIN, "\n");
        page_table(page, table);
    }
}

void text_replay_changes(const json_t *answer, Page *page)
{
    const json_t *replay = json_object_get(answer, "replay");
    page_line(page, INK_BOLD,
              "Against the original, %s:", json_get_text_or(replay, "original", ""));
    add_changes(json_object_get(replay, "changes"), page);
    g_autofree char *lacking = iterations_in_brief(json_get_text(replay, "without_artifacts"));
    if (*lacking)
        page_line(page, INK_WARN, "Not replayed, for lack of artifacts: #%s", lacking);
    add_changed_cases(json_object_get(json_object_get(replay, "comparison"), "cases"), page);
}

void text_replay(const json_t *answer, Page *page)
{
    text_run(answer, page);
    page_add(page, INK_PLAIN, "\n");
    text_replay_changes(answer, page);
}
