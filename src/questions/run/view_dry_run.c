#include "src/questions/run/view.h"

#include "src/base/json.h"

static void list_steps(Document *doc, const json_t *steps, int indent)
{
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const char *bullet = "- ";
        const char *key;
        json_t *value;
        json_object_foreach (json_array_get(steps, i), key, value) {
            g_autoptr(GString) text = g_string_new(NULL);
            bool is_nested = g_str_equal(key, "steps");
            if (!is_nested)
                json_append(g_string_append_c(text, ' '), value, JSON_REAL_PRECISION(15));
            doc_line(doc, INK_PLAIN, "%*s%s%s:%s", indent, "", bullet, key, text->str);
            if (is_nested)
                list_steps(doc, value, indent + 4);
            bullet = "  ";
        }
    }
}

void dry_run_view(Document *doc, const void *settings)
{
    const char *const sections[] = { "steps", "targets" };
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++) {
        if (json_object_get(settings, sections[i]))
            doc_line(doc, INK_BOLD, "%s:", sections[i]);
        list_steps(doc, json_object_get(settings, sections[i]), 2);
    }
}
