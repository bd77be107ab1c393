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

static void append_counts(GString *out, const json_t *object)
{
    uint64_t counts[OUTCOME_COUNT];
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        counts[outcome] = json_get_int(object, outcome_name(outcome));
    junit_append_counts(out, counts);
}

static void add_run_cases(JunitSuite *suite, const json_t *cases)
{
    size_t i;
    json_t *item;
    json_array_foreach (cases, i, item) {
        Outcome worst = json_get_int(item, "failed")   ? OUTCOME_FAILED
                        : json_get_int(item, "error")  ? OUTCOME_ERROR
                        : json_get_int(item, "passed") ? OUTCOME_PASSED
                                                       : OUTCOME_SKIPPED;
        g_autoptr(GString) message = g_string_new(NULL);
        append_counts(message, item);
        junit_add(suite, (JunitCase){ json_get_text(item, "step"), json_get_text(item, "name"),
                                      worst, message->str });
    }
}

static Outcome outcome_of_change(const char *change)
{
    if (g_str_equal(change, "regression"))
        return OUTCOME_FAILED;
    if (g_str_equal(change, "broken"))
        return OUTCOME_ERROR;
    bool tested = g_str_equal(change, "improvement") || g_str_equal(change, "not-significant");
    return tested ? OUTCOME_PASSED : OUTCOME_SKIPPED;
}

static void add_compared_case(JunitSuite *suite, const json_t *item)
{
    const char *change = json_get_text_or(item, "change", "");
    g_autoptr(GString) message = g_string_new(change);
    if (json_object_get(item, "old"))
        append_counts(g_string_append(message, "; old: "), json_object_get(item, "old"));
    if (json_object_get(item, "new"))
        append_counts(g_string_append(message, "; new: "), json_object_get(item, "new"));
    if (json_is_number(json_object_get(item, "delta")))
        g_string_append_printf(message, "; p=%.2e, adjusted %.2e", json_get_number(item, "p"),
                               json_get_number(item, "p_adjusted"));
    junit_add(suite, (JunitCase){ "compare", json_get_text(item, "name"), outcome_of_change(change),
                                  message->str });
}

static void add_comparison(JunitSuite *suite, const json_t *answer)
{
    const char *const lists[] = { "cases", "only_old", "only_new" };
    size_t i;
    json_t *item;
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++)
        json_array_foreach (json_object_get(answer, lists[list]), i, item)
            add_compared_case(suite, item);
}

void junit_run(const json_t *answer, Page *page)
{
    JunitSuite suite = junit_begin();
    if (json_object_get(answer, "baseline"))
        add_comparison(&suite, json_object_get(answer, "baseline"));
    else
        add_run_cases(&suite, json_object_get(answer, "cases"));
    const char *verdict = json_get_text_or(answer, "verdict", "");
    bool is_bad = g_str_equal(verdict, "bad");
    bool is_red = suite.counts[OUTCOME_FAILED] || suite.counts[OUTCOME_ERROR];
    if (json_get_text(answer, "damage"))
        junit_add(&suite, (JunitCase){ "bisector", "report", OUTCOME_ERROR,
                                       json_get_text(answer, "damage") });
    if (!g_str_equal(verdict, "good") && !(is_bad && is_red))
        junit_add(&suite, (JunitCase){ "bisector", "verdict",
                                       is_bad ? OUTCOME_FAILED : OUTCOME_ERROR, verdict });
    junit_end(&suite, "bisector report", page->text);
}
