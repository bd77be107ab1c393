/* The JSON report of the Linux Test Project's runners, kirk and runltp-ng. */
#include "steps/parsers/json_text.h"

static int outcome_of(const json_t *result, const json_t *test)
{
    static const OutcomeWord words[] = {
        { "pass", OUTCOME_PASSED },  { "fail", OUTCOME_FAILED },    { "brok", OUTCOME_ERROR },
        { "conf", OUTCOME_SKIPPED }, { "warn", OUTCOME_UNDECIDED }, { 0 },
    };
    const char *status = json_get_text_or(result, "status", json_get_text_or(test, "result", ""));
    int outcome = outcome_of_word(words, slice_of(status));
    if (outcome >= 0 && outcome_is_wrong(outcome))
        return outcome;
    /* The status follows the program's exit status, which can miss what it printed. */
    return json_get_int(test, "failed") > 0   ? OUTCOME_FAILED
           : json_get_int(test, "broken") > 0 ? OUTCOME_ERROR
                                              : outcome;
}

/* The log's first line that reports a failure, from its "TFAIL" or "TBROK" on. */
static Slice message_of(const char *log)
{
    const char *failed = strstr(log, "TFAIL"), *broken = strstr(log, "TBROK");
    const char *first = failed && (!broken || failed < broken) ? failed : broken;
    return first ? (Slice){ first, strchrnul(first, '\n') } : slice_of("");
}

/* When a suite times out, kirk makes up a skip for the test that hung and for each one after it. */
static bool is_made_up(const json_t *test)
{
    const json_t *duration = json_object_get(test, "duration");
    return json_is_number(duration) && json_number_value(duration) == 0 &&
           !*json_get_text_or(test, "log", "");
}

static void read_results(Findings *findings, const json_t *results)
{
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i), *test = json_object_get(result, "test");
        const char *name = json_get_text_or(result, "test_fqn", "");
        int outcome = outcome_of(result, test);
        if (!*name || outcome < 0) {
            findings_gap(findings, "result %zu lacks a name or a known status", i + 1);
            continue;
        }
        if (outcome == OUTCOME_SKIPPED && is_made_up(test)) {
            findings_gap(findings, "the suite timed out before %s had ended", name);
            continue;
        }
        Entry *entry = findings_entry(findings, findings->root, slice_of(name));
        entry_count(entry, outcome);
        if (outcome_is_wrong(outcome))
            entry_explain(entry, message_of(json_get_text_or(test, "log", "")));
    }
}

static void *start(Findings *findings)
{
    static const JsonFormat format = { "LTP", "results", read_results };
    return json_text_start(findings, &format);
}

const ResultFormat format_ltp = { "ltp", start, NULL, json_text_read_line, json_text_finish };
