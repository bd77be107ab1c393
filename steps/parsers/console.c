#include "steps/parsers/console.h"

#include "src/base/screen.h"

bool console_read(const ResultInput *input, BytesFunc receive, void *context, GError **error)
{
    g_autoptr(ScreenLines) screen = screen_lines_new(RESULT_LINE_LIMIT, receive, context);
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
    for (const char *open; (open = slice_find_byte(line, '['));) {
        guint64 number;
        line.at = open + 1;
        while (slice_take(&line, " "))
            ;
        if (!slice_take_number(&line, &number) || !slice_take(&line, "."))
            continue;
        const char *fraction = line.at;
        if (slice_take_number(&line, &number) && line.at - fraction == 6 && slice_take(&line, "]"))
            return open;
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
