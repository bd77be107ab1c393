/* TAP and KTAP: finds their lines in console output, and the message of each failure. */
#include "steps/parsers/console.h"
#include "steps/parsers/tap_suites.h"

enum { NOTES_LIMIT = 4 * CASE_MESSAGE_LIMIT, PREFIX_LIMIT = 200, NOTE_LINES = 3 };

typedef struct {
    Findings *findings;
    TapSuites *suites;
    bool is_kernel;
    GString *prefix; /* what stood before the version line, such as syslog's date and host */
    GString *held;   /* the start of a line that a kernel message broke into */
    GString *notes;  /* comments since the last result */
    Entry *failed;   /* a case whose message may still follow */
    GString *remark; /* from its own line */
    GString *name, *untimed;
    GPtrArray *braced; /* of GString: the result lines of the subtests in braces that are open */
    bool after_brace;  /* the last of them may yet prove to be a case whose name ends in one */
    bool has_untimed_result, in_kselftest;
    bool after_result, in_yaml, in_yaml_message;
    size_t result_indent, yaml_indent;
} Tap;

static void free_string(void *string)
{
    g_string_free(string, true);
}

static void *start(Findings *findings, bool is_kernel)
{
    Tap *tap = findings_allocate(findings, sizeof(Tap));
    tap->findings = findings;
    tap->suites = tap_suites_new(findings, is_kernel);
    tap->is_kernel = is_kernel;
    tap->prefix = findings_string(findings);
    tap->held = findings_string(findings);
    tap->notes = findings_string(findings);
    tap->remark = findings_string(findings);
    tap->name = findings_string(findings);
    tap->untimed = findings_string(findings);
    tap->braced = g_ptr_array_new_with_free_func(free_string);
    return tap;
}

static void add_note(Tap *tap, Slice text)
{
    if (tap->notes->len > NOTES_LIMIT) {
        if (!tap->is_kernel)
            return;
        g_string_erase(tap->notes, 0, tap->notes->len - NOTES_LIMIT / 2);
    }
    g_string_append_len(tap->notes, text.at, MIN(slice_length(text), CASE_MESSAGE_LIMIT));
    g_string_append_c(tap->notes, '\n');
}

/* The kernel explains before the result: from the failed check on, or else in the last lines. */
static Slice telling_notes(const Tap *tap)
{
    Slice notes = slice_of_string(tap->notes);
    const char *at = slice_find(notes, " FAILED at ");
    size_t lines = at ? 1 : NOTE_LINES + 1;
    for (at = at ? at : notes.end; at > notes.at && (at[-1] != '\n' || --lines);)
        at--;
    return (Slice){ at, notes.end };
}

static void explain_failure(Tap *tap)
{
    if (tap->failed) {
        entry_explain(tap->failed,
                      tap->is_kernel ? telling_notes(tap) : slice_of_string(tap->notes));
        entry_explain(tap->failed, slice_of_string(tap->remark));
    }
    tap->failed = NULL;
    tap->notes->len = 0;
}

static void note_yaml_message(Tap *tap, Slice text, size_t indent)
{
    if (indent == tap->yaml_indent) {
        tap->in_yaml_message = slice_take(&text, "message:") || slice_take(&text, "error:");
        text = slice_trim(text);
        if (slice_starts(text, "|") || slice_starts(text, ">"))
            return;
        if (slice_length(text) > 1 && strchr("'\"", *text.at) && text.end[-1] == *text.at)
            text = (Slice){ text.at + 1, text.end - 1 };
    }
    if (tap->in_yaml_message)
        add_note(tap, text);
}

/* Whether the line belongs to a YAML block, where nothing is a result. */
static bool read_yaml(Tap *tap, Slice text)
{
    Slice body = slice_trim(text);
    size_t indent = body.at - text.at;
    if (!tap->in_yaml) {
        tap->in_yaml = slice_is(body, "---") && indent > tap->result_indent;
        tap->yaml_indent = indent;
        return tap->in_yaml;
    }
    if (slice_is_empty(body))
        return true;
    if (indent < tap->yaml_indent || (indent == tap->yaml_indent && slice_is(body, "..."))) {
        tap->in_yaml = false;
        return indent == tap->yaml_indent;
    }
    if (tap->failed)
        note_yaml_message(tap, body, indent);
    return true;
}

static void read_statement(Tap *tap, const TapLine *line)
{
    if (line->kind == TAP_COMMENT) {
        if (tap->is_kernel ? !slice_starts(line->text, "Totals: ") : tap->failed != NULL)
            add_note(tap, line->text);
        tap_suites_read(tap->suites, line);
        return;
    }
    if (!tap->is_kernel)
        explain_failure(tap);
    tap->failed = tap_suites_read(tap->suites, line);
    if (tap->failed)
        string_assign_slice(tap->remark, line->remark);
    if (tap->is_kernel && line->kind == TAP_BAIL_OUT)
        add_note(tap, line->text);
    else if (tap->is_kernel)
        explain_failure(tap);
    tap->after_result = line->kind == TAP_RESULT;
    tap->result_indent = line->indent;
}

static void read_panic(Tap *tap, Slice panic)
{
    explain_failure(tap);
    bool was_running = tap_suites_stop(tap->suites, panic);
    if (!was_running && !panic_ends_boot(panic) && !slice_ends(panic, "]---"))
        findings_fault(tap->findings, "%.*s", SLICE_ARGS(panic));
}

/* Digits and letters vary from line to line; punctuation stays where it is. */
static bool take_learnt_prefix(const Tap *tap, Slice *text)
{
    if (!tap->prefix->len || slice_length(*text) < tap->prefix->len)
        return false;
    for (size_t i = 0; i < tap->prefix->len; i++)
        if (g_ascii_ispunct(tap->prefix->str[i]) && text->at[i] != tap->prefix->str[i])
            return false;
    text->at += tap->prefix->len;
    return true;
}

static void learn_prefix(Tap *tap, Slice prefix)
{
    while (slice_ends(prefix, "  ") || slice_ends(prefix, "\t"))
        prefix.end--;
    for (const char *at = prefix.at; at < prefix.end && slice_length(prefix) < PREFIX_LIMIT; at++)
        if (g_ascii_ispunct(*at)) {
            string_assign_slice(tap->prefix, prefix);
            return;
        }
}

/* A version line or a panic may stand anywhere in a line. */
static void read_noise(Tap *tap, Slice text, const TapLine *noise)
{
    const char *version = tap_find_version(noise->text);
    Slice panic = console_find_panic(noise->text);
    if (!slice_is_empty(panic)) {
        read_panic(tap, panic);
    } else if (version) {
        learn_prefix(tap, (Slice){ text.at, version });
        read_statement(tap, &(TapLine){ .kind = TAP_VERSION });
    } else if (tap->is_kernel && tap->notes->len && noise->indent) {
        add_note(tap, noise->text);
    }
}

/* `bats --timing` ends every name with " in 12ms". */
static bool drop_bats_timing(Slice *name)
{
    Slice bare = { name->at, name->end - (slice_ends(*name, "ms") ? 2 : slice_length(*name)) };
    while (bare.end > bare.at && g_ascii_isdigit(bare.end[-1]))
        bare.end--;
    if (!slice_ends(bare, " in "))
        return false;
    name->end = bare.end - strlen(" in ");
    return true;
}

/* Testem writes "BROWSER - [12 ms] - NAME". */
static bool drop_testem_timing(Tap *tap, Slice *name)
{
    const char *open = slice_find_byte(*name, '[');
    Slice rest = { open ? open + 1 : name->end, name->end };
    guint64 time;
    if (!(slice_take_number(&rest, &time) || slice_take(&rest, "undefined")) ||
        !slice_take(&rest, " ms] - "))
        return false;
    string_assign_slice(tap->untimed, (Slice){ name->at, open });
    *name = slice_of_string(g_string_append_len(tap->untimed, rest.at, slice_length(rest)));
    return true;
}

static Slice unescape(Tap *tap, Slice text)
{
    g_string_truncate(tap->name, 0);
    for (; !slice_is_empty(text); text.at++) {
        text.at += slice_starts(text, "\\#") || slice_starts(text, "\\\\");
        g_string_append_c(tap->name, *text.at);
    }
    return slice_of_string(tap->name);
}

/* A runner times all its cases or none, but Testem not its own errors. */
static void drop_timing(Tap *tap, Slice *name)
{
    tap->has_untimed_result =
        !drop_bats_timing(name) && !drop_testem_timing(tap, name) && !tap->untimed->len;
}

static inline void tidy_name(Tap *tap, TapLine *line)
{
    if (line->kind == TAP_RESULT && !tap->has_untimed_result)
        drop_timing(tap, &line->text);
    if (slice_find_byte(line->text, '\\'))
        line->text = unescape(tap, line->text);
}

/* Reads the innermost line that ended in a brace as a heading, or for good as a result. */
static void read_braced(Tap *tap, TapKind kind, bool is_subtest)
{
    TapLine line;
    tap_line_parse(slice_of_string(tap->braced->pdata[tap->braced->len - 1]), false, &line);
    if (is_subtest && slice_ends(line.text, "{"))
        line.text = slice_trim((Slice){ line.text.at, line.text.end - 1 });
    tidy_name(tap, &line);
    line.kind = kind;
    read_statement(tap, &line);
    if (kind == TAP_RESULT)
        g_ptr_array_set_size(tap->braced, tap->braced->len - 1);
    tap->after_brace = false;
}

/* Test2 writes a parent's result first: "ok 1 - NAME {", its subtests, and "}". The result is put
 * off until then, where other producers have it. True if the line has been dealt with. */
static bool read_braces(Tap *tap, Slice text, const TapLine *line)
{
    if (tap->braced->len) {
        const GString *last = tap->braced->pdata[tap->braced->len - 1];
        TapLine opening;
        tap_line_parse(slice_of_string(last), false, &opening);
        if (line->kind == TAP_NOISE && slice_is(line->text, "}") &&
            line->indent == opening.indent) {
            read_braced(tap, TAP_RESULT, true);
            return true;
        }
        bool is_deeper = line->indent > opening.indent;
        if (tap->after_brace && line->kind != TAP_NOISE && line->kind != TAP_COMMENT)
            read_braced(tap, is_deeper ? TAP_HEADING : TAP_RESULT, is_deeper);
    }
    if (line->kind != TAP_RESULT || !slice_ends(line->text, "{") ||
        tap->braced->len == RESULT_DEPTH_LIMIT || slice_length(text) > CASE_NAME_LIMIT)
        return false;
    explain_failure(tap);
    g_ptr_array_add(tap->braced, g_string_new_len(text.at, slice_length(text)));
    tap->after_brace = tap->after_result = true;
    tap->result_indent = line->indent;
    return true;
}

static void read_text(Tap *tap, Slice text)
{
    if ((tap->after_result || tap->in_yaml) && !tap->is_kernel && read_yaml(tap, text))
        return;
    if (!tap->is_kernel && tap_suites_read_prove(tap->suites, text))
        return;
    TapLine line;
    tap_line_parse(text, tap->is_kernel, &line);
    if (G_UNLIKELY(tap->braced->len || slice_ends(line.text, "{")) && !tap->is_kernel &&
        read_braces(tap, text, &line))
        return;
    if (line.kind == TAP_HEADING)
        tap->in_kselftest |= slice_starts(line.text, "selftests: ");
    if (line.kind == TAP_RESULT || line.kind == TAP_HEADING)
        tidy_name(tap, &line);
    if (line.kind == TAP_NOISE)
        read_noise(tap, text, &line);
    else
        read_statement(tap, &line);
}

static Slice without_hashes(Slice text)
{
    while (text.at < text.end && (is_blank(*text.at) || *text.at == '#'))
        text.at++;
    return text;
}

static void release_held(Tap *tap)
{
    if (!slice_is_empty(without_hashes(slice_of_string(tap->held))))
        read_text(tap, slice_of_string(tap->held));
    tap->held->len = 0;
}

static TapKind kind_of(Slice text)
{
    TapLine line;
    tap_line_parse(text, true, &line);
    return line.kind;
}

/* Whether the text could go on to be a line that counts: "not o", "# ok 3 some_na", "#". */
static bool starts_statement(Slice text)
{
    static const char *const starts[] = {
        "ok ", "not ok ", "1..", "TAP version ", "KTAP version ", "selftests: ",
    };
    Slice rest = without_hashes(text);
    for (size_t i = 0; !slice_is_empty(rest) && i < G_N_ELEMENTS(starts); i++)
        if (memcmp(rest.at, starts[i], MIN(slice_length(rest), strlen(starts[i]))) == 0)
            return true;
    return slice_is_empty(rest) && slice_ends(text, "#");
}

/* Whether a line of the program's is the rest of the one that is held. */
static bool continues_held(const Tap *tap, Slice text)
{
    Slice held = slice_of_string(tap->held), bare = without_hashes(text);
    /* Every line that a kselftest prints gets a "# ". The runner's results have none. */
    if (slice_is_empty(without_hashes(held)) && slice_ends(held, " "))
        return !slice_starts(text, "#") && !slice_find(text, "selftests: ");
    TapKind kind = kind_of(held);
    return kind == TAP_NOISE || kind == TAP_COMMENT || kind_of(text) == TAP_NOISE ||
           (kind == TAP_RESULT && (slice_starts(bare, "SKIP") || slice_starts(bare, "XFAIL")));
}

/* The kernel writes its messages into the middle of a program's line, whose rest follows. */
static void read_shared_console(Tap *tap, Slice text, bool is_from_kernel)
{
    const char *message = console_find_timestamp(text);
    Slice own = { text.at, message ? message : text.end }, hashes = own;
    /* After "# ", the program may instead be quoting the kernel's log. The next line tells. */
    bool may_quote = message && slice_is_empty(without_hashes(own)) && slice_find_byte(own, '#') &&
                     !slice_ends(own, "#");
    if (may_quote) {
        message = NULL;
        own = text;
    }
    bool continues = tap->held->len && !is_from_kernel && tap->held->len < RESULT_LINE_LIMIT &&
                     continues_held(tap, own);
    if (tap->held->len && !continues &&
        (!is_from_kernel || kind_of(own) != TAP_NOISE || !slice_is_empty(console_find_panic(own))))
        release_held(tap);
    if (continues || (message && !is_from_kernel && starts_statement(own)))
        g_string_append_len(tap->held, own.at, slice_length(own));
    else
        read_text(tap, own);
    if (message) {
        text.at = message;
        console_take_prefix(&text);
        if (!slice_is_empty(console_find_panic(text)))
            release_held(tap);
        read_text(tap, text);
    } else if (continues) {
        release_held(tap);
    }
    if (may_quote && tap->in_kselftest && !is_from_kernel)
        string_assign_slice(tap->held, hashes);
}

static bool read_line(const char *bytes, size_t length, void *context, GError **error G_GNUC_UNUSED)
{
    Tap *tap = context;
    Slice text = { bytes, bytes + length };
    tap->findings->line++;
    /* Byte order marks, and the garbage of a serial line coming up. */
    while (text.at < text.end && (guchar)*text.at >= 0x80 && !tap->in_yaml)
        text.at++;
    bool has_prefix = tap->is_kernel && console_take_prefix(&text);
    if (take_learnt_prefix(tap, &text) && tap->is_kernel)
        has_prefix |= console_take_prefix(&text);
    if (tap->is_kernel && (tap->held->len || slice_find_byte(text, '[')))
        read_shared_console(tap, text, has_prefix);
    else
        read_text(tap, text);
    return true;
}

static void finish(void *context)
{
    Tap *tap = context;
    release_held(tap);
    if (tap->after_brace)
        read_braced(tap, TAP_RESULT, false);
    g_ptr_array_unref(tap->braced);
    explain_failure(tap);
    tap_suites_stop(tap->suites, slice_of("the output ended before its result"));
}

static void *start_tap(Findings *findings)
{
    return start(findings, false);
}

static void *start_ktap(Findings *findings)
{
    return start(findings, true);
}

const ResultFormat format_tap = { "tap", start_tap, NULL, read_line, finish };
const ResultFormat format_ktap = { "ktap", start_ktap, NULL, read_line, finish };
