/* The text of `go test -bench`: "BenchmarkJoin-8  100  205.0 ns/op  112 B/op". */
#include "steps/parsers/gobench.h"

typedef struct {
    Findings *findings;
    Entry *package;
    Entry
        *running; /* its name is printed, and what it printed itself has come before its numbers */
    bool has_failure;
} GoBench;

static void *start(Findings *findings)
{
    GoBench *go = findings_allocate(findings, sizeof(GoBench));
    *go = (GoBench){ findings, .package = findings->root };
    return go;
}

static void add_number(Entry *entry, Slice number, Slice unit)
{
    static const struct {
        const char *printed, *kind, *unit;
    } known[] = { { "ns/op", "time", "ns" },
                  { "B/op", "bytes", "B" },
                  { "allocs/op", "allocs", "" },
                  { "MB/s", "speed", "MB/s" } };
    g_autofree char *text = g_strndup(number.at, slice_length(number));
    g_autofree char *printed = g_strndup(unit.at, slice_length(unit));
    size_t i = 0;
    while (i < G_N_ELEMENTS(known) && !g_str_equal(printed, known[i].printed))
        i++;
    bool is_known = i < G_N_ELEMENTS(known);
    measurements_add_text(entry_values(entry), is_known ? known[i].kind : printed, text,
                          is_known ? known[i].unit : printed);
}

bool gobench_is_result(Slice text)
{
    guint64 count;
    Slice first = slice_take_word(&text), number = slice_take_word(&text);
    return slice_take_number(&first, &count) && slice_is_empty(first) && !slice_is_empty(number) &&
           strchr("0123456789+-N", *number.at) && slice_find_byte(text, '/');
}

void gobench_add_numbers(Findings *findings, Entry *entry, Slice text)
{
    if (!entry->counts[OUTCOME_PASSED]) /* -count repeats it in one process */
        entry_count(entry, OUTCOME_PASSED);
    slice_take_word(&text);
    for (Slice number; !slice_is_empty(number = slice_take_word(&text));) {
        Slice unit = slice_take_word(&text);
        if (slice_is_empty(unit))
            findings_gap(findings, "the line of %s is cut off", entry->name.at);
        else
            add_number(entry, number, unit);
    }
}

static void read_ending(GoBench *go, Slice rest, Outcome outcome)
{
    go->running = NULL;
    go->has_failure |= outcome == OUTCOME_FAILED;
    Slice name = slice_take_word(&rest);
    if (!slice_is_empty(name))
        entry_count(findings_entry(go->findings, go->package, name), outcome);
}

static bool read_line(const char *bytes, size_t length, void *context, GError **error G_GNUC_UNUSED)
{
    GoBench *go = context;
    Slice text = { bytes, bytes + length }, rest = text;
    Slice name = slice_take_word(&rest);
    go->findings->line++;
    if (slice_starts(text, "Benchmark") &&
        (slice_find_byte(rest, '\t') || gobench_is_result(rest))) {
        go->running = findings_entry(go->findings, go->package, name);
        text = rest;
    }
    text = slice_trim(text);
    if (go->running && gobench_is_result(text)) {
        gobench_add_numbers(go->findings, g_steal_pointer(&go->running), text);
    } else if (slice_take(&text, "--- FAIL: ")) {
        read_ending(go, text, OUTCOME_FAILED);
    } else if (slice_take(&text, "--- SKIP: ")) {
        read_ending(go, text, OUTCOME_SKIPPED);
    } else if (slice_take(&text, "pkg: ")) {
        go->package = findings_entry(go->findings, go->findings->root, slice_trim(text));
    } else if (slice_starts(text, "panic: ") || (slice_is(name, "FAIL") && !go->has_failure)) {
        findings_fault(go->findings, "%.*s", SLICE_ARGS(text));
    }
    return true;
}

static void finish(void *context)
{
    const GoBench *go = context;
    if (go->running)
        findings_gap(go->findings, "%s never gave its numbers", go->running->name.at);
}

const ResultFormat format_gobench = { "gobench", start, NULL, read_line, finish };
