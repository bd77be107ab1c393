/* Tells the format of results from their content. */
#include "src/base/text.h"
#include "steps/parsers/console.h"
#include "steps/parsers/findings.h"
#include "steps/parsers/gotest_event.h"
#include "steps/parsers/tap_line.h"

/* How far past the first line of TAP to look for the kernel's dialect. */
enum { DIALECT_LINES = 200 };

/* How many bytes of an input may hold its time, and what comes before an XML root. */
enum { STAMP_LENGTH = 1024, PROLOG_LENGTH = 16 << 10 };

/* Two runs do not agree in this many digits of noise. */
enum { TELLING_DIGITS = 12 };

typedef struct {
    const ResultFormat *format;
    unsigned tap_lines;
    bool has_lava_signal;
    unsigned benchmark_marks; /* a bit for each that was seen */
} Clues;

static const char lava_case[] = "<LAVA_SIGNAL_TESTCASE ";

static const ResultFormat *tap_dialect(Slice text)
{
    while (text.at < text.end && (guchar)*text.at >= 0x80)
        text.at++;
    bool has_prefix = console_take_prefix(&text);
    TapLine line;
    tap_line_parse(text, true, &line);
    Slice bare = slice_trim(text);
    if (line.kind == TAP_NOISE && tap_find_version(bare))
        return slice_find(bare, "KTAP") || slice_find(bare, "kernel") ||
                       console_find_timestamp(bare)
                   ? &format_ktap
                   : &format_tap;
    if (line.kind == TAP_NOISE || line.kind == TAP_COMMENT)
        return NULL;
    bool is_commented = *bare.at == '#';
    if (has_prefix || slice_starts(line.text, "KTAP") || slice_starts(line.text, "selftests: ") ||
        (line.kind == TAP_VERSION && is_commented) ||
        (line.kind == TAP_HEADING && *text.at == '\t'))
        return &format_ktap;
    return is_commented ? NULL : &format_tap;
}

static const ResultFormat *other_format(Slice text)
{
    static const struct {
        const char *mark;
        const ResultFormat *format;
    } marks[] = {
        { "<testsuite", &format_junit },   { "<test-run ", &format_nunit },
        { "<test-run>", &format_nunit },   { "<test-results", &format_nunit },
        { "<test-suite ", &format_nunit }, { "<TestRun ", &format_trx },
        { "<TestRun>", &format_trx },      { "<UnitTestResult", &format_trx },
        { lava_case, &format_lava },
    };
    /* The first mark decides, since a test's output may quote the others. */
    for (Slice rest = text; (rest.at = slice_find_byte(rest, '<')); rest.at++)
        for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
            if (slice_starts(rest, marks[i].mark))
                return marks[i].format;
    if (slice_find(text, "\"test_fqn\""))
        return &format_ltp;
    GoEvent event;
    text.at = slice_find(text, "{\"");
    return text.at && go_event_parse(text, &event) && !slice_is_empty(event.action) ? &format_gotest
                                                                                    : NULL;
}

/* A benchmark tool's output has both of its marks. They count only if no other format shows. */
static const struct {
    const char *marks[2];
    const ResultFormat *format;
} benchmark_tools[] = {
    { { "\"machine_info\":", "\"benchmarks\":" }, &format_pytest_benchmark },
    { { "\"fullname\":", "\"benchmarks\":" }, &format_pytest_benchmark },
    { { "\"real_time\":", "\"benchmarks\":" }, &format_google_benchmark },
    { { "\"num_cpus\":", "\"mhz_per_cpu\":" }, &format_google_benchmark },
    { { "\"command\":", "\"times\":" }, &format_hyperfine },
    { { "Benchmark", " ns/op" }, &format_gobench },
    { { "Benchmark", "goarch: " }, &format_gobench },
};

static void note_benchmark_marks(Clues *clues, Slice text)
{
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(benchmark_tools); i++) {
        const char *mark = benchmark_tools[i / 2].marks[i % 2];
        if (g_ascii_isalpha(*mark)
                ? slice_starts(text, mark)
                : memmem(text.at, slice_length(text), mark, strlen(mark)) != NULL)
            clues->benchmark_marks |= 1U << i;
    }
}

static const ResultFormat *benchmark_format(const Clues *clues)
{
    for (size_t i = 0; i < G_N_ELEMENTS(benchmark_tools); i++)
        if ((clues->benchmark_marks >> 2 * i & 3) == 3)
            return benchmark_tools[i].format;
    return NULL;
}

/* False once the format is known. */
static bool weigh_line(const char *bytes, size_t length, void *context,
                       GError **error G_GNUC_UNUSED)
{
    Clues *clues = context;
    Slice text = { bytes, bytes + length };
    const ResultFormat *format = tap_dialect(text);
    if (!format && !clues->format)
        format = other_format(text);
    clues->has_lava_signal |= slice_find(text, "<LAVA_SIGNAL_") != NULL;
    if (!format && !clues->format &&
        (slice_find(text, "\":") || slice_find(text, "/op") || slice_starts(text, "Benchmark") ||
         slice_starts(text, "goarch")))
        note_benchmark_marks(clues, text);
    if (format)
        clues->format = format;
    return !clues->format || (clues->format == &format_tap && ++clues->tap_lines < DIALECT_LINES);
}

static bool seek_lava_case(const char *bytes, size_t length, void *context,
                           GError **error G_GNUC_UNUSED)
{
    if (!slice_find((Slice){ bytes, bytes + length }, lava_case))
        return true;
    ((Clues *)context)->format = &format_lava;
    return false;
}

bool result_format_recognise(const ResultInput *input, const ResultFormat **format, GError **error)
{
    Clues clues = { 0 };
    GError *failure = NULL;
    console_read(input, weigh_line, &clues, &failure);
    /* A LAVA job's log may hold TAP too, but the signals are what the job reports. */
    if (!failure && (clues.format == &format_tap || clues.format == &format_ktap))
        result_input_read(input, seek_lava_case, &clues, &failure);
    *format = !clues.format && clues.has_lava_signal ? &format_lava : clues.format;
    *format = *format ? *format : benchmark_format(&clues);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static bool keep_start(const char *bytes, size_t length, void *start, GError **error G_GNUC_UNUSED)
{
    return g_string_append_len(start, bytes, length)->len < PROLOG_LENGTH;
}

static GString *read_start(ResultInput input, size_t length)
{
    GString *start = g_string_new(NULL);
    input.limit = length;
    result_input_read(&input, keep_start, start, NULL);
    return g_string_truncate(start, length);
}

GString *result_input_start(const ResultInput *input)
{
    return read_start(*input, PROLOG_LENGTH);
}

/* Compiles the pattern into `*regex` on first use. */
static bool matches(GRegex **regex, const char *pattern, const GString *text)
{
    return g_regex_match_full(regex_once(regex, pattern), text->str, (gssize)text->len, 0, 0, NULL,
                              NULL);
}

static bool has_extension(const char *path, const char *extension)
{
    Slice name = slice_of(path);
    if (slice_ends(name, ".gz") || slice_ends(name, ".xz"))
        name.end -= strlen(".gz");
    return slice_ends(name, extension);
}

bool result_input_is_damaged(const ResultInput *input, const char *name)
{
    /* UTF-16, or a root element that is not a server's error page. */
    static const char other_xml[] = "(?s)\\A(?:\\xff\\xfe|\\xfe\\xff|(?:\\xef\\xbb\\xbf)?"
                                    "(?>\\s+|<!--.*?-->|<[?!][^>]*>)*+"
                                    "<(?!(?i:html|error)\\b)[A-Za-z_][-\\w:.]*[\\s/>])";
    static GRegex *other, *blank;
    bool is_xml = has_extension(name, ".xml");
    if (!is_xml && !has_extension(name, ".json"))
        return has_extension(name, ".tap") || has_extension(name, ".ktap") ||
               has_extension(name, ".trx");
    g_autoptr(GString) start = read_start(*input, PROLOG_LENGTH);
    return is_xml ? !matches(&other, other_xml, start)
                  : matches(&blank, "\\A[\\s\\x00]*+(?:\\z|<|\\{\"Time\":[^\\n]*\\z)", start);
}

/* The digits that another run would not repeat. Its first two may well, and so may the zeros of a
 * sleep's "2.001". Past the sixth decimal there may be only an error of rounding. */
static size_t noisy_digits(const char *duration)
{
    char rounded[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(rounded, sizeof rounded, "%.6f", g_ascii_strtod(duration, NULL));
    size_t count = 0;
    for (const char *at = rounded; *at; at++)
        count += *at >= '1' && *at <= '9';
    return count - MIN(count, 2);
}

/* Whether the measured times of its tests tell this run from any other. */
static bool has_telling_durations(const GString *start)
{
    static GRegex *regex;
    static const char pattern[] =
        "(?: (?:time|duration)=\"|# time=|\"(?:duration|mean|median|real_time|cpu_time)\": ?| "
        "duration_ms: )\\K\\d{1,9}\\.\\d+";
    if (!matches(&regex, pattern, start))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    size_t digits = 0;
    for (g_regex_match_full(regex, start->str, (gssize)start->len, 0, 0, &match, NULL);
         digits < TELLING_DIGITS && g_match_info_matches(match); g_match_info_next(match, NULL)) {
        char *duration = g_match_info_fetch(match, 0);
        if (g_hash_table_add(seen, duration))
            digits += noisy_digits(duration);
    }
    return digits >= TELLING_DIGITS;
}

char *result_input_digest(const ResultInput *input, const char *suffix, bool *is_stamped)
{
    static const char stamp[] =
        "(?m)(?:<testsuites?\\s[^>]*\\btimestamp=|^\\{\"Time\":)[\"'][-0-9T :]+\\.0*[1-9]|"
        "<test-run\\s[^>]*\\bstart-time=[^>]*\\bduration=\"\\d+\\.0*[1-9]|"
        "<TestRun\\s[^>]*\\bid=\"0*[1-9a-f]";
    static GRegex *regex;
    g_autoptr(GString) longer = read_start(*input, PROLOG_LENGTH);
    g_autoptr(GString) head = g_string_new_len(longer->str, MIN(longer->len, STAMP_LENGTH));
    bool has_stamp = matches(&regex, stamp, head);
    GString *start = has_stamp ? head : longer;
    *is_stamped = has_stamp || has_telling_durations(longer);
    g_string_append(start, suffix);
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)start->str, start->len);
}
