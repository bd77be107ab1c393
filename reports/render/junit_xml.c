#include "reports/render/junit_xml.h"

#include "src/base/text.h"

#include <inttypes.h>

static void append_escaped(GString *out, const char *raw)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_printable(text, raw ? raw : "", -1, false);
    /* Valid UTF-8, but not XML. */
    g_string_replace(text, "\xef\xbf\xbe", "\ufffd", 0);
    g_string_replace(text, "\xef\xbf\xbf", "\ufffd", 0);
    g_autofree char *escaped = g_markup_escape_text(text->str, (gssize)text->len);
    g_string_append(out, escaped);
}

JunitSuite junit_begin(void)
{
    return (JunitSuite){ .cases = g_string_new(NULL) };
}

void junit_add(JunitSuite *suite, JunitCase item)
{
    static const char *const elements[] = {
        [OUTCOME_FAILED] = "failure", [OUTCOME_ERROR] = "error", [OUTCOME_SKIPPED] = "skipped"
    };
    GString *out = suite->cases;
    append_escaped(g_string_append(out, "    <testcase classname=\""), item.class_name);
    append_escaped(g_string_append(out, "\" name=\""), item.name);
    if (item.outcome == OUTCOME_PASSED) {
        append_escaped(g_string_append(out, "\"><system-out>"), item.message);
        g_string_append(out, "</system-out></testcase>\n");
    } else {
        g_string_append_printf(out, "\"><%s message=\"", elements[item.outcome]);
        append_escaped(out, item.message);
        g_string_append(out, "\"/></testcase>\n");
    }
    suite->counts[item.outcome]++;
    suite->total++;
}

void junit_end(JunitSuite *suite, const char *name, GString *out)
{
    g_autofree char *totals =
        g_strdup_printf("name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", name,
                        suite->total, suite->counts[OUTCOME_FAILED], suite->counts[OUTCOME_ERROR]);
    g_string_append_printf(out,
                           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
                           "  <testsuite %s skipped=\"%zu\">\n%s  </testsuite>\n</testsuites>\n",
                           totals, totals, suite->counts[OUTCOME_SKIPPED], suite->cases->str);
    g_string_free(suite->cases, true);
}

void junit_append_counts(GString *message, const uint64_t counts[OUTCOME_COUNT])
{
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (counts[outcome] || outcome <= OUTCOME_FAILED)
            g_string_append_printf(message, "%s%" PRIu64 " %s", outcome ? ", " : "",
                                   counts[outcome], outcome_name(outcome));
}
