#include "src/questions/diverge/suite.h"

#include "src/base/error.h"
#include "src/base/parse.h"
#include "stats/search/inputs/trace_compare.h"

#include <string.h>

json_t *suite_case(const char *input, const Trace *trace)
{
    g_autoptr(GString) values = g_string_new(NULL);
    for (unsigned i = 0; i < trace->entries->len; i++)
        g_string_append_printf(values, "%u %s\n", trace_point(trace, i), trace_value(trace, i));
    return json_pack("{sssosssosbsbsoso}", "input", input, "values", json_text(values->str),
                     "ending", ending_names[trace->ending], "detail",
                     json_text(trace_detail(trace)), "cut", trace->is_cut, "misfit",
                     trace->is_misfit, "effects", json_text(trace_effects(trace)), "asides",
                     json_text(trace->asides ? trace->asides->str : ""));
}

static Trace *read_trace(const json_t *saved)
{
    g_autoptr(Trace) trace = trace_new();
    for (const char *line = json_get_text_or(saved, "values", ""); *line;) {
        char *text;
        unsigned long point = strtoul(line, &text, 10);
        const char *end = strchr(text, '\n');
        if (!end || *text != ' ' || point >= MAX_POINTS)
            return NULL;
        trace_add(trace, point, text + 1, end - text - 1);
        line = end + 1;
    }
    int ending = parse_choice(json_get_text_or(saved, "ending", ""), "return|raise|crash", NULL);
    if (ending < 0)
        return NULL;
    trace_end(trace, ending, json_get_text_or(saved, "detail", ""));
    trace->is_cut = json_get_bool(saved, "cut");
    trace->is_misfit = json_get_bool(saved, "misfit");
    g_auto(GStrv) effects = g_strsplit(json_get_text_or(saved, "effects", ""), "\n", 0);
    for (char **line = effects; *line && **line; line++)
        trace_add_line(&trace->effects, *line, strlen(*line));
    if (*json_get_text_or(saved, "asides", ""))
        trace->asides = g_string_new(json_get_text(saved, "asides"));
    return g_steal_pointer(&trace);
}

static bool add_cases(SavedSuite *suite, const json_t *cases)
{
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const char *input = json_get_text(json_array_get(cases, i), "input");
        if (!input || strchr(input, '\n'))
            return false;
        if (g_hash_table_contains(suite->traces, input))
            continue;
        Trace *trace = read_trace(json_array_get(cases, i));
        if (!trace)
            return false;
        char *key = g_strdup(input);
        g_ptr_array_add(suite->inputs, key);
        g_hash_table_insert(suite->traces, key, trace);
    }
    return true;
}

static bool add_record(SavedSuite *suite, const json_t *record)
{
    const char *key;
    json_t *news;
    json_object_foreach (json_object_get(record, "news"), key, news) {
        const json_t *numbers = json_object_get(news, side_names[NEW]);
        for (size_t i = 0; i < json_array_size(numbers); i++) {
            guint32 number = (guint32)json_integer_value(json_array_get(numbers, i));
            g_array_append_val(suite->covered, number);
        }
    }
    if (!suite->unseen)
        suite->unseen = g_strdup(json_get_text(record, "unseen"));
    return add_cases(suite, json_object_get(record, "saved"));
}

static int by_length(const void *a, const void *b)
{
    return (int)strlen(*(char *const *)a) - (int)strlen(*(char *const *)b);
}

SavedSuite *suite_load(const char *path, GError **error)
{
    g_autoptr(Report) report = report_open(path, error);
    if (!report)
        return NULL;
    SavedSuite *suite = g_new(SavedSuite, 1);
    *suite = (SavedSuite){ json_incref(report->header), g_ptr_array_new_with_free_func(g_free),
                           g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                 (GDestroyNotify)trace_free),
                           g_array_new(false, false, sizeof(guint32)), NULL };
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < json_array_size(report->records); i++)
        is_sound = add_record(suite, json_array_get(report->records, i));
    if (!is_sound || !suite->inputs->len) {
        suite_free(suite);
        return fail_null(error, "%s: %s", path,
                         is_sound ? "holds no suite; `bisector diverge FILE` saves one"
                                  : "a saved case is damaged");
    }
    g_ptr_array_sort(suite->inputs, by_length);
    return suite;
}

void suite_free(SavedSuite *suite)
{
    if (!suite)
        return;
    json_decref(suite->header);
    g_hash_table_unref(suite->traces);
    g_ptr_array_unref(suite->inputs);
    g_array_unref(suite->covered);
    g_free(suite->unseen);
    g_free(suite);
}
