/* The JSON of hyperfine, Google Benchmark and pytest-benchmark. Each benchmark is a case. */
#include "steps/parsers/json_text.h"

#include <math.h>

static double number_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* NULL, with a gap, if it has no name. */
static Entry *entry_named(Findings *findings, const char *name, size_t index)
{
    if (name && *name)
        return findings_entry(findings, findings->root, slice_of(name));
    findings_gap(findings, "benchmark %zu has no name", index + 1);
    return NULL;
}

/* Repeats in one process are one attempt. */
static void pass_once(Entry *entry)
{
    if (!entry->counts[OUTCOME_PASSED])
        entry_count(entry, OUTCOME_PASSED);
}

/* Each of its times is of a process of its own. Its CPU time is only given as a mean. */
static void read_hyperfine_runs(Entry *entry, const json_t *result)
{
    const json_t *times = json_object_get(result, "times");
    const json_t *statuses = json_object_get(result, "exit_codes");
    bool has_failed = false;
    for (size_t i = 0; i < json_array_size(times); i++) {
        const json_t *status = json_array_get(statuses, i);
        bool is_failure = status && number_of(status) != 0; /* null after a signal */
        if (is_failure)
            measurements_add_missing(entry_values(entry), "time", RUN_FAILED_REASON);
        else
            measurements_add(entry_values(entry), "time", number_of(json_array_get(times, i)), "s");
        has_failed |= is_failure;
    }
    entry_count(entry, has_failed ? OUTCOME_FAILED : OUTCOME_PASSED);
}

static void read_hyperfine(Findings *findings, const json_t *results)
{
    uint64_t scope = findings_new_scope(findings);
    findings->results->samples_are_runs = true;
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        Entry *entry = entry_named(findings, json_get_text(result, "command"), i);
        if (entry && json_array_size(json_object_get(result, "times")))
            read_hyperfine_runs(findings_distinct(findings, entry, scope), result);
        else
            findings_gap(findings, "benchmark %zu has no times", i + 1);
    }
}

static void read_google_numbers(Entry *entry, json_t *run)
{
    static const char *const not_measured[] = { "family_index",
                                                "per_family_instance_index",
                                                "repetitions",
                                                "repetition_index",
                                                "threads",
                                                "iterations",
                                                NULL };
    const char *key, *time_unit = json_get_text_or(run, "time_unit", "ns");
    json_t *value;
    json_object_foreach (run, key, value) {
        if ((!json_is_number(value) && !json_is_null(value)) || g_strv_contains(not_measured, key))
            continue;
        bool is_real = g_str_equal(key, "real_time"), is_cpu = g_str_equal(key, "cpu_time");
        const char *unit = is_real || is_cpu                      ? time_unit
                           : g_str_equal(key, "bytes_per_second") ? "B/s"
                           : g_str_equal(key, "items_per_second") ? "items/s"
                                                                  : NULL;
        measurements_add(entry_values(entry),
                         is_real  ? "time"
                         : is_cpu ? "cpu"
                                  : key,
                         number_of(value), unit);
    }
}

static void read_google(Findings *findings, const json_t *runs)
{
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        const char *aggregate = json_get_text(run, "aggregate_name");
        if (aggregate && !g_str_equal(aggregate, "median"))
            continue;
        Entry *entry =
            entry_named(findings, json_get_text_or(run, "run_name", json_get_text(run, "name")), i);
        if (!entry || (aggregate && entry->measurements)) /* the median of what was just read */
            continue;
        if (json_get_bool(run, "error_occurred")) {
            entry_count(entry, OUTCOME_FAILED);
            entry_explain(entry, slice_of(json_get_text_or(run, "error_message", "")));
        } else if (json_get_bool(run, "skipped")) {
            entry_count(entry, OUTCOME_SKIPPED);
        } else {
            pass_once(entry);
            read_google_numbers(entry, run);
        }
    }
}

static void read_pytest(Findings *findings, const json_t *benchmarks)
{
    for (size_t i = 0; i < json_array_size(benchmarks); i++) {
        const json_t *item = json_array_get(benchmarks, i);
        Entry *entry = entry_named(
            findings, json_get_text_or(item, "fullname", json_get_text(item, "name")), i);
        if (!entry)
            continue;
        pass_once(entry);
        measurements_add(entry_values(entry), "time",
                         number_of(json_object_get(json_object_get(item, "stats"), "median")), "s");
    }
}

static void *start_hyperfine(Findings *findings)
{
    static const JsonFormat format = { "hyperfine", "results", read_hyperfine };
    return json_text_start(findings, &format);
}

static void *start_google(Findings *findings)
{
    static const JsonFormat format = { "Google Benchmark", "benchmarks", read_google };
    return json_text_start(findings, &format);
}

static void *start_pytest(Findings *findings)
{
    static const JsonFormat format = { "pytest-benchmark", "benchmarks", read_pytest };
    return json_text_start(findings, &format);
}

const ResultFormat format_hyperfine = { "hyperfine", start_hyperfine, NULL, json_text_read_line,
                                        json_text_finish };
const ResultFormat format_google_benchmark = { "google-benchmark", start_google, NULL,
                                               json_text_read_line, json_text_finish };
const ResultFormat format_pytest_benchmark = { "pytest-benchmark", start_pytest, NULL,
                                               json_text_read_line, json_text_finish };
