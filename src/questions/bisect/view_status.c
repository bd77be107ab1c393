#include "src/questions/bisect/view.h"

#include "src/base/text.h"

#include <math.h>

enum { STRIP_WIDTH = 12 };

/* The range from left to right, darker where the probability lies. */
static void append_strip(GString *line, const json_t *buckets)
{
    static const char shades[] = " .:+#";
    double masses[STRIP_WIDTH] = { 0 };
    size_t n_buckets = json_array_size(buckets);
    size_t width = MIN(n_buckets, STRIP_WIDTH);
    for (size_t i = 0; i < n_buckets; i++)
        masses[i * width / n_buckets] += json_number_value(json_array_get(buckets, i));
    g_string_append_c(line, '[');
    for (size_t i = 0; i < width; i++) {
        double mass = masses[i];
        g_string_append_c(line,
                          shades[(mass > 0.01) + (mass > 0.1) + (mass > 0.25) + (mass > 0.6)]);
    }
    g_string_append_c(line, ']');
}

static void append_rate(GString *line, const json_t *side)
{
    if (json_get_int(side, "passed") + json_get_int(side, "failed"))
        g_string_append_printf(line, "%.0f%%", 100 * json_get_number(side, "rate"));
    else
        g_string_append_c(line, '?');
}

char *text_bisect_status(const json_t *standing, const char *commit, unsigned jobs)
{
    GString *line = g_string_new(NULL);
    if (commit)
        g_string_append_printf(line, "at %.8s ", commit);
    append_strip(line, json_object_get(json_object_get(standing, "posterior"), "buckets"));
    g_string_append_printf(line, " %.8s %.0f%%, fails ",
                           json_get_text(json_object_get(standing, "best"), "id"),
                           floor(100 * json_get_number(standing, "probability")));
    append_rate(line, json_object_get(standing, "before"));
    g_string_append(line, " -> ");
    append_rate(line, json_object_get(standing, "after"));
    double seconds = json_get_number(standing, "rig_seconds_needed");
    g_autofree char *left = format_duration(seconds / jobs);
    if (seconds > 0)
        g_string_append_printf(line, ", about %s left", left);
    return g_string_free(line, false);
}
