#include "src/questions/monitor/view.h"

#include "reports/render/table.h"

static char *value_text(const json_t *value)
{
    GString *text = g_string_new(json_string_value(value));
    if (!json_is_string(value) && !json_is_null(value))
        json_append(text, value, JSON_ENCODE_ANY);
    return g_string_free(text, false);
}

static void add_row(Document *doc, const json_t *run)
{
    const char *last = json_get_text(run, "description") ? "description" : "report";
    const char *const keys[] = { "pid", "command", "state", "status", last };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *text = value_text(json_object_get(run, keys[i]));
        doc_cells(doc, "%s", text);
    }
}

static void add_properties(Document *doc, json_t *run)
{
    const char *key;
    json_t *value;
    json_object_foreach (run, key, value) {
        g_autofree char *text = value_text(value);
        if (*text && !g_str_equal(text, "[]") && !g_str_equal(text, "{}"))
            doc_line(doc, INK_PLAIN, "%s: %s", key, text);
    }
}

void monitor_view(Document *doc, const void *data)
{
    const MonitorAnswer *answer = data;
    if (!answer->property && !answer->shows_all)
        doc_table(doc, "runs", TABLE_NO_GAP, "#pid|command|state|progress|description or report");
    for (size_t i = 0; i < json_array_size(answer->runs); i++) {
        json_t *run = json_array_get(answer->runs, i);
        if (answer->property) {
            g_autofree char *text = value_text(json_object_get(run, answer->property));
            doc_line(doc, INK_PLAIN, "%s", text);
        } else if (answer->shows_all) {
            if (i)
                doc_gap(doc);
            add_properties(doc, run);
        } else {
            add_row(doc, run);
        }
    }
}

json_t *monitor_json(const void *data)
{
    const MonitorAnswer *answer = data;
    return json_pack("{sisssOss*}", "schema", 1, "kind", "monitor", "runs", answer->runs,
                     "property", answer->property);
}
