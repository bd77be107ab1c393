#include "src/questions/list/view.h"

static const char *state_of(const json_t *entry)
{
    if (json_get_bool(entry, "pruned"))
        return "deleted";
    if (json_get_text(entry, "problem"))
        return "unreadable";
    return json_get_bool(entry, "live") ? "running" : json_get_text_or(entry, "verdict", "-");
}

void text_list(const json_t *answer, Page *page)
{
    const json_t *reports = json_object_get(answer, "reports");
    page_line(page, INK_PLAIN, "Reports in %s: %zu", json_get_text(answer, "store"),
              json_array_size(reports));
    g_autoptr(Table) table = table_new("lrlrl");
    if (json_array_size(reports))
        table_heading(table, "report|iterations|state|size|description");
    size_t i;
    json_t *entry;
    json_array_foreach (reports, i, entry) {
        g_autofree char *name = g_path_get_basename(json_get_text(entry, "path"));
        table_cell(table, INK_PLAIN, "%s", name);
        table_cell(table, INK_PLAIN, "%lld", json_get_int(entry, "iterations"));
        table_cell(table, json_get_text(entry, "problem") ? INK_BAD : INK_PLAIN, "%s",
                   state_of(entry));
        table_cell(table, INK_PLAIN, "%.1f kB", json_get_number(entry, "bytes") / 1000);
        table_cell(table, INK_PLAIN, "%s", json_get_text_or(entry, "description", ""));
    }
    page_table(page, table);
}
