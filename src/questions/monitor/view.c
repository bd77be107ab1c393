#include "src/questions/monitor/view.h"

static char *value_text(const json_t *value)
{
    GString *text = g_string_new(json_string_value(value));
    if (!json_is_string(value) && !json_is_null(value))
        json_append(text, value, JSON_ENCODE_ANY);
    return g_string_free(text, false);
}

void text_monitor_list(const json_t *answer, Page *page)
{
    const json_t *runs = json_object_get(answer, "runs");
    g_autoptr(Table) table = table_new("rllll");
    table_heading(table, "pid|command|state|progress|description or report");
    size_t i;
    const json_t *run;
    json_array_foreach (runs, i, run) {
        table_cell(table, INK_PLAIN, "%lld", json_get_int(run, "pid"));
        table_cell(table, INK_PLAIN, "%s", json_get_text(run, "command"));
        table_cell(table, INK_PLAIN, "%s", json_get_text(run, "state"));
        table_cell(table, INK_PLAIN, "%s", json_get_text(run, "status"));
        table_cell(table, INK_PLAIN, "%s",
                   json_get_text_or(run, "description", json_get_text(run, "report")));
    }
    if (json_array_size(runs))
        page_table(page, table);
}

void text_monitor_status(const json_t *answer, Page *page)
{
    size_t i;
    json_t *run;
    json_array_foreach (json_object_get(answer, "runs"), i, run) {
        const char *key;
        json_t *value;
        page_add(page, INK_PLAIN, "%s", i ? "\n" : "");
        json_object_foreach (run, key, value) {
            g_autofree char *text = value_text(value);
            if (*text && !g_str_equal(text, "[]") && !g_str_equal(text, "{}"))
                page_line(page, INK_PLAIN, "%s: %s", key, text);
        }
    }
}

void text_monitor_property(const json_t *answer, Page *page)
{
    size_t i;
    const json_t *run;
    json_array_foreach (json_object_get(answer, "runs"), i, run) {
        g_autofree char *text = value_text(json_object_get(run, json_get_text(answer, "property")));
        page_line(page, INK_PLAIN, "%s", text);
    }
}
