/* Tells the format of results from their content. */
#include "steps/parsers/console.h"
#include "steps/parsers/findings.h"
#include "steps/parsers/gotest_event.h"
#include "steps/parsers/tap_line.h"

/* How far past the first line of TAP to look for the kernel's dialect. */
enum { DIALECT_LINES = 200 };

typedef struct {
    const ResultFormat *format;
    unsigned tap_lines;
    bool has_lava_signal;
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
    if (slice_find(text, "<testsuite"))
        return &format_junit;
    if (slice_find(text, lava_case))
        return &format_lava;
    GoEvent event;
    text.at = slice_find(text, "{\"");
    return text.at && go_event_parse(text, &event) && !slice_is_empty(event.action) ? &format_gotest
                                                                                    : NULL;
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
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
