#include "steps/parsers/console.h"

#include "src/base/screen.h"

static const char DATE_PATTERN[] = "0000-00-00T00:00:00";

typedef struct {
    BytesFunc receive;
    void *context;
} LineReceiver;

/* Not inlined, which would slow every other line. */
__attribute__((noinline)) static bool pass_without_date(Slice line, const LineReceiver *next,
                                                        GError **error)
{
    Slice rest = line;
    for (const char *wanted = DATE_PATTERN; *wanted; wanted++, rest.at++)
        if (*wanted == '0' ? !g_ascii_isdigit(*rest.at) : *rest.at != *wanted)
            return next->receive(line.at, slice_length(line), next->context, error);
    while (!slice_is_empty(rest) && strchr(G_CSET_DIGITS ".,:+-Z", *rest.at))
        rest.at++;
    slice_take(&rest, " ");
    return next->receive(rest.at, slice_length(rest), next->context, error);
}

static bool pass_line(const char *bytes, size_t length, void *context, GError **error)
{
    const LineReceiver *next = context;
    if (G_UNLIKELY(length >= strlen(DATE_PATTERN) && bytes[4] == '-'))
        return pass_without_date((Slice){ bytes, bytes + length }, next, error);
    return next->receive(bytes, length, next->context, error);
}

bool console_read(const ResultInput *input, BytesFunc receive, void *context, GError **error)
{
    LineReceiver next = { receive, context };
    g_autoptr(ScreenLines) screen = screen_lines_new(RESULT_LINE_LIMIT, pass_line, &next);
    return result_input_read(input, screen_lines_feed, screen, error) &&
           screen_lines_finish(screen, error);
}

bool console_take_prefix(Slice *line)
{
    const char *start = line->at;
    while (line->at < line->end && (*line->at == '[' || *line->at == '<')) {
        const char *close = slice_find_byte(*line, *line->at == '[' ? ']' : '>');
        if (!close || close - line->at > (*line->at == '[' ? 40 : 4))
            break;
        line->at = close + 1;
        if (slice_starts(*line, " [") || slice_starts(*line, " <"))
            line->at++;
    }
    if (line->at == start)
        return false;
    slice_take(line, " ");
    return true;
}

const char *console_find_timestamp(Slice line)
{
    const char *start = line.at;
    for (const char *open; (open = slice_find_byte(line, '['));) {
        guint64 number;
        line.at = open + 1;
        while (slice_take(&line, " "))
            ;
        if (!slice_take_number(&line, &number) || !slice_take(&line, "."))
            continue;
        const char *fraction = line.at;
        if (!slice_take_number(&line, &number) || line.at - fraction != 6 ||
            !slice_take(&line, "]"))
            continue;
        bool has_level =
            open - start >= 3 && open[-3] == '<' && g_ascii_isdigit(open[-2]) && open[-1] == '>';
        return has_level ? open - 3 : open;
    }
    return NULL;
}

Slice console_find_panic(Slice line)
{
    const char *found = slice_find(line, "Kernel panic - not syncing");
    return (Slice){ found ? found : line.end, line.end };
}

bool panic_ends_boot(Slice panic)
{
    return slice_find(panic, "Unable to mount root fs") || slice_find(panic, "No working init") ||
           slice_find(panic, "Attempted to kill init! exitcode=0x00000000");
}
