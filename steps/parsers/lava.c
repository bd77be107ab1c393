/* The signals that LAVA's test shell writes to the console. */
#include "steps/parsers/console.h"
#include "steps/parsers/findings.h"

static const char signal_start[] = "<LAVA_SIGNAL_";

enum { TIMESTAMP_LIMIT = 32 }; /* bytes */

typedef struct {
    Findings *findings;
    Entry *run, *set; /* NULL outside one */
    uint64_t scope;   /* the run's */
    Entry *running;   /* a case that has started and has no result yet */
    bool has_ended;   /* `running` did, so only its result is missing */
    GString *held;    /* the start of a signal that a kernel message broke into */
} Lava;

static void *start(Findings *findings)
{
    Lava *lava = findings_allocate(findings, sizeof(Lava));
    lava->findings = findings;
    lava->held = findings_string(findings);
    return lava;
}

static Entry *case_named(Lava *lava, Slice name)
{
    Entry *parent = lava->set ? lava->set : lava->run ? lava->run : lava->findings->root;
    return findings_entry(lava->findings, parent, name);
}

/* Outside a run, nothing tells a case that ran again from another of the same name. */
static Entry *count_case(Lava *lava, Entry *entry, Outcome outcome)
{
    if (lava->run)
        entry = findings_distinct(lava->findings, entry, lava->scope);
    entry_count(entry, outcome);
    return entry;
}

/* False if no case was running. */
static bool fail_running(Lava *lava, Slice cause)
{
    Entry *running = g_steal_pointer(&lava->running);
    if (running && lava->has_ended)
        findings_gap(lava->findings, "%s ended with no result", running->name.at);
    if (!running || lava->has_ended)
        return false;
    entry_explain(count_case(lava, running, OUTCOME_FAILED), cause);
    return true;
}

static void end_run(Lava *lava, bool is_complete)
{
    fail_running(lava, slice_of("the output ended before its result"));
    if (lava->run && !is_complete)
        findings_gap(lava->findings, "the run %s never ended, so results may be missing",
                     lava->run->name.at);
    lava->run = lava->set = NULL;
}

static void start_run(Lava *lava, Slice name)
{
    /* "0_dmesg": the number is only the run's place in the job. */
    Slice rest = name;
    guint64 place;
    if (slice_take_number(&rest, &place) && slice_take(&rest, "_"))
        name = rest;
    Entry *run = findings_entry(lava->findings, lava->findings->root, name);
    if (run != lava->run)
        end_run(lava, false);
    lava->run = run;
    lava->scope = findings_new_scope(lava->findings);
}

/* NULL if it is malformed. */
static Entry *read_result(Lava *lava, Slice name, Slice result)
{
    static const OutcomeWord words[] = {
        { "pass", OUTCOME_PASSED },
        { "fail", OUTCOME_FAILED },
        { "skip", OUTCOME_SKIPPED },
        { "unknown", OUTCOME_UNDECIDED },
        { 0 },
    };
    int outcome = outcome_of_word(words, result);
    if (outcome < 0 || slice_is_empty(name)) {
        findings_gap(lava->findings, "a test case's signal lacks a name or a known result");
        return NULL;
    }
    Entry *entry = case_named(lava, name);
    if (entry == lava->running)
        lava->running = NULL;
    return count_case(lava, entry, outcome);
}

static void read_case(Lava *lava, Slice fields)
{
    Slice name = slice_of(""), result = name, number = name, unit = name;
    while (!slice_is_empty(fields)) {
        Slice field = slice_take_word(&fields);
        if (slice_is_empty(name) && slice_take(&field, "TEST_CASE_ID="))
            name = field;
        else if (slice_is_empty(result) && slice_take(&field, "RESULT="))
            result = field;
        else if (slice_take(&field, "MEASUREMENT="))
            number = field;
        else if (slice_take(&field, "UNITS="))
            unit = field;
    }
    Entry *entry = read_result(lava, name, result);
    if (!entry || slice_is_empty(number) || entry->latest == OUTCOME_SKIPPED)
        return;
    g_autofree char *number_text = g_strndup(number.at, slice_length(number));
    g_autofree char *unit_text = g_strndup(unit.at, slice_length(unit));
    measurements_add_text(entry_values(entry), "", number_text, unit_text);
}

static void read_signal(Lava *lava, Slice text)
{
    Slice kind = slice_take_word(&text);
    if (slice_is(kind, "TESTCASE")) {
        read_case(lava, text);
        return;
    }
    Slice rest = text, name = slice_take_word(&rest);
    if (slice_is(kind, "STARTTC")) {
        fail_running(lava, slice_of("it never reported a result"));
        lava->running = case_named(lava, name);
        lava->has_ended = false;
    } else if (slice_is(kind, "ENDTC")) {
        lava->has_ended = true;
    } else if (slice_is(kind, "STARTRUN")) {
        start_run(lava, name);
    } else if (slice_is(kind, "ENDRUN")) {
        end_run(lava, true);
    } else if (slice_is(kind, "TESTSET")) {
        lava->set = NULL;
        if (slice_is(name, "START"))
            lava->set = case_named(lava, slice_take_word(&rest));
    } else if (slice_is(kind, "TESTREFERENCE")) {
        read_result(lava, name, slice_take_word(&rest));
    } else if (slice_is(kind, "TESTRAISE")) {
        findings_fault(lava->findings, "the test raised: %.*s", SLICE_ARGS(slice_trim(text)));
    } else if (!slice_is(kind, "TESTEVENT") && slice_find(text, "RESULT=")) {
        findings_gap(lava->findings, "a LAVA signal is damaged");
    }
}

static void drop_held(Lava *lava)
{
    if (lava->held->len)
        findings_gap(lava->findings, "a LAVA signal is cut off");
    lava->held->len = 0;
}

static void hold(Lava *lava, Slice start)
{
    drop_held(lava);
    string_assign_slice(lava->held, start);
}

/* In a line with no whole "<LAVA_SIGNAL_": a kernel message may have broken into that. */
static void read_remains(Lava *lava, Slice text)
{
    for (Slice rest = text; (rest.at = slice_find_byte(rest, '<')); rest.at++) {
        Slice after = rest;
        for (const char *letter = signal_start;
             *letter && after.at < after.end && *after.at == *letter; letter++)
            after.at++;
        after.end = MIN(after.end, after.at + TIMESTAMP_LIMIT);
        if (console_find_timestamp(after) == after.at) {
            hold(lava, (Slice){ rest.at, after.at });
            return;
        }
    }
    if (slice_ends(text, ">") && slice_find(text, "RESULT="))
        findings_gap(lava->findings, "a LAVA signal has lost its start");
}

static void read_signals(Lava *lava, Slice text)
{
    const char *at = slice_find_byte(text, '<');
    if (!at && !slice_ends(text, ">"))
        return;
    for (text.at = at ? at : text.at; (at = slice_find(text, signal_start));) {
        text.at = at + strlen(signal_start);
        const char *close = slice_find_byte(text, '>');
        /* That may be the end of a kernel message's level, "<6>". */
        const char *end = close && close[-2] != '<' ? close : text.end;
        const char *message = console_find_timestamp((Slice){ text.at, end });
        if (message || !close) {
            hold(lava, (Slice){ at, message ? message : text.end });
            return;
        }
        read_signal(lava, (Slice){ text.at, close });
        text.at = close + 1;
        if (slice_is_empty(text))
            return;
    }
    read_remains(lava, text);
}

static void read_panic(Lava *lava, Slice panic)
{
    if (!fail_running(lava, panic) && !slice_ends(panic, "]---"))
        findings_fault(lava->findings, "%.*s", SLICE_ARGS(panic));
}

static bool read_line(const char *bytes, size_t length, void *context, GError **error G_GNUC_UNUSED)
{
    Lava *lava = context;
    Slice text = { bytes, bytes + length }, rest = text;
    lava->findings->line++;
    /* The shell's trace names the run even when its signal is lost, and repeats what is echoed. */
    if (slice_take(&rest, "+ export ")) {
        slice_take(&rest, "'");
        rest.end -= slice_ends(rest, "'");
        if (slice_take(&rest, "TESTRUN_ID=") && !lava->run && !slice_find_byte(rest, '['))
            start_run(lava, slice_trim(rest));
    } else if (slice_starts(text, "+ echo ") || slice_starts(text, "+ printf ")) {
        text.at = console_find_timestamp(text);
        if (!text.at)
            return true;
    }
    if (lava->held->len && lava->held->len < CASE_NAME_LIMIT && !console_take_prefix(&rest) &&
        !slice_find(text, signal_start)) {
        g_autoptr(GString) whole = g_string_new_len(lava->held->str, lava->held->len);
        lava->held->len = 0;
        read_signals(lava, slice_of_string(g_string_append_len(whole, bytes, length)));
    } else {
        read_signals(lava, text);
    }
    Slice panic = console_find_panic(text);
    if (!slice_is_empty(panic))
        read_panic(lava, panic);
    return true;
}

static void finish(void *context)
{
    Lava *lava = context;
    drop_held(lava);
    end_run(lava, false);
}

const ResultFormat format_lava = { "lava", start, NULL, read_line, finish };
