#include "src/questions/diverge/answer.h"

void case_result_append(GString *results, CaseResult result)
{
    g_string_append_c(results, (result.is_new ? 'A' : 'a') + result.kind);
    if (result.is_costly)
        g_string_append_c(results, '!');
}

bool case_result_read(const char **results, CaseResult *result)
{
    const char *at = *results;
    int kind = g_ascii_tolower(*at) - 'a';
    if (kind < 0 || kind >= CASE_KINDS)
        return false;
    *result = (CaseResult){ kind, g_ascii_isupper(*at), at[1] == '!' };
    *results += 1 + result->is_costly;
    return true;
}

typedef struct {
    json_int_t kinds[CASE_KINDS];
    json_int_t cases, mismatches;
    const json_t *last; /* record */
} Totals;

static Totals add_up(const Report *report, json_t *examples)
{
    Totals totals = { 0 };
    for (size_t i = 0; i < json_array_size(report->records); i++) {
        const json_t *record = json_array_get(report->records, i);
        const char *at = json_get_text(record, "results");
        if (!at)
            continue;
        for (CaseResult result; case_result_read(&at, &result); totals.cases++) {
            totals.kinds[result.kind]++;
            totals.mismatches += case_is_mismatch(result.kind);
        }
        json_array_extend(examples, json_object_get(record, "examples"));
        totals.last = record;
    }
    return totals;
}

/* Over all records, of `key`, or of `key` in each one's `object`. */
static json_int_t sum_of(const Report *report, const char *object, const char *key)
{
    uint64_t sum = 0; /* unsigned, as a damaged report may hold any number */
    for (size_t i = 0; i < json_array_size(report->records); i++) {
        const json_t *record = json_array_get(report->records, i);
        sum += json_get_int(object ? json_object_get(record, object) : record, key);
    }
    return (json_int_t)sum;
}

/* Calls that all fail alike, for want of a module or of fitting inputs, show nothing. Many random
 * inputs are rightly rejected, but they should not crash. */
static bool has_only_failed(const Report *report, const Totals *totals)
{
    json_int_t same = totals->kinds[CASE_SAME];
    return !json_array_size(json_object_get(report->header, "groups")) &&
           ((same && sum_of(report, NULL, "raised") == same) ||
            sum_of(report, NULL, "crashed") / 10 > same);
}

static const char *outcome(const Report *report, const Totals *totals)
{
    const char *end = json_get_text(totals->last, "end");
    if (totals->mismatches)
        return "mismatch";
    if (totals->kinds[CASE_NONDETERMINISTIC])
        return "nondeterministic";
    if (!end || totals->cases < json_get_int(report->header, "suite_cases"))
        return "unfinished";
    if (sum_of(report, NULL, "opaque"))
        return "opaque";
    if (has_only_failed(report, totals))
        return "failing";
    if (!totals->kinds[CASE_SAME])
        return "unreached";
    return json_array_size(json_object_get(report->header, "versions")) == 1 ? "saved" : "same";
}

static json_t *list_kinds(const Totals *totals)
{
    json_t *kinds = json_array();
    for (CaseKind kind = CASE_VALUE; kind < CASE_KINDS; kind++)
        if (totals->kinds[kind])
            json_array_append_new(kinds, json_pack("{sssIsf}", "kind", case_kind_names[kind],
                                                   "count", totals->kinds[kind], "share",
                                                   (double)totals->kinds[kind] / totals->cases));
    return kinds;
}

static json_t *list_groups(const Report *report)
{
    json_t *groups = json_array();
    const json_t *stored = json_object_get(report->header, "groups");
    for (size_t i = 0; i < json_array_size(stored); i++) {
        g_autofree char *key = g_strdup_printf("%zu", i);
        json_t *group = json_deep_copy(json_array_get(stored, i));
        json_object_set_new(group, "mismatches", json_integer(sum_of(report, "groups", key)));
        json_array_append_new(groups, group);
    }
    return groups;
}

json_t *diverge_answer(const Report *report)
{
    g_autoptr(json_t) found = json_array();
    Totals totals = add_up(report, found);
    const json_t *header = report->header;
    const json_t *versions = json_object_get(header, "versions");
    json_t *answer = json_pack(
        "{sisssssosO?sO?sO?sO?sO?}", "schema", 1, "kind", "diverge", "outcome",
        outcome(report, &totals), "report", json_text(report->path), "old",
        json_array_get(versions, OLD), "new", json_array_get(versions, NEW), "function",
        json_object_get(header, "function"), "parameters", json_object_get(header, "parameters"),
        "seed", json_object_get(report_options(report), "seed"));
    json_int_t unreached = totals.kinds[CASE_UNREACHED] + totals.kinds[CASE_STOPPED] +
                           sum_of(report, NULL, "unreached_mismatches");
    json_set_count(answer, "cases", totals.cases);
    json_set_count(answer, "reached", totals.cases - unreached);
    json_set_count(answer, "mismatches", totals.mismatches);
    json_set_count(answer, "nondeterministic", totals.kinds[CASE_NONDETERMINISTIC]);
    json_set_count(answer, "stopped", totals.kinds[CASE_STOPPED]);
    static const char *const asides[] = { "raised", "raised_later", "crashed", "cut", "opaque" };
    for (size_t i = 0; i < G_N_ELEMENTS(asides); i++)
        json_set_count(answer, asides[i], sum_of(report, NULL, asides[i]));
    if (json_array_size(versions) == 1)
        json_set_count(answer, "saved", totals.kinds[CASE_SAME] + totals.kinds[CASE_UNREACHED]);
    json_object_set(answer, "suite_cases", json_object_get(header, "suite_cases"));
    json_object_set_new(answer, "inputs_used_up",
                        json_boolean(!g_strcmp0(json_get_text(totals.last, "end"), "inputs")));
    json_object_set_new(answer, "seconds", json_real(json_get_number(totals.last, "seconds")));
    json_object_set_new(answer, "kinds", list_kinds(&totals));
    json_object_set_new(answer, "points", list_groups(report));
    json_object_set(answer, "examples", found);
    return answer;
}
