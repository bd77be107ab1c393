#include "src/base/screen.h"

#include "src/base/lines.h"
#include "src/base/secrets.h"

/* A string is a window's title or a link's address. */
typedef enum { IN_TEXT, AFTER_ESCAPE, IN_SEQUENCE, IN_STRING } EscapeState;

struct ScreenLines {
    Lines lines;
    EscapeState state;
    bool after_return; /* the last byte kept was a CR */
    bool in_line;      /* text has come since the last line end */
    bool needs_edits;  /* there may be backspaces or no-break spaces */
    GString *clean, *edited;
    BytesFunc receive;
    void *context;
};

/* A log copied from a web page has these in place of its spaces. */
static const char NBSP[] = "\xc2\xa0";

static bool pass_line(const char *bytes, size_t length, void *context, GError **error)
{
    ScreenLines *screen = context;
    if (!screen->needs_edits)
        return screen->receive(bytes, length, screen->context, error);
    GString *line = g_string_truncate(screen->edited, 0);
    for (size_t i = 0; i < length; i++) {
        bool is_nbsp = i + 1 < length && bytes[i] == NBSP[0] && bytes[i + 1] == NBSP[1];
        if (bytes[i] == '\b') {
            const char *last = g_utf8_find_prev_char(line->str, line->str + line->len);
            g_string_truncate(line, last ? last - line->str : 0);
        } else {
            g_string_append_c(line, is_nbsp ? ' ' : bytes[i]);
        }
        i += is_nbsp;
    }
    return screen->receive(line->str, line->len, screen->context, error);
}

/* Whether the byte belongs to an escape sequence. Control characters cut one short. */
static bool swallow(ScreenLines *screen, guchar byte)
{
    EscapeState state = screen->state;
    screen->state = byte == '\033' ? AFTER_ESCAPE : IN_TEXT;
    if (state == IN_TEXT || byte < ' ')
        return byte == '\033' || (state == IN_STRING && byte == '\a');
    if (state == IN_STRING || (state == AFTER_ESCAPE && byte == ']'))
        screen->state = IN_STRING;
    else if (state == AFTER_ESCAPE ? byte == '[' || byte < '0' : byte < '@')
        screen->state = IN_SEQUENCE;
    return true;
}

static char *clean_byte(ScreenLines *screen, char byte, char *out)
{
    if (!byte || swallow(screen, byte))
        return out;
    if (byte == '\r') {
        screen->after_return = screen->in_line;
        return out;
    }
    if (screen->after_return && byte != '\n')
        *out++ = '\n';
    screen->after_return = false;
    screen->in_line = byte != '\n';
    *out++ = byte;
    return out;
}

bool screen_lines_feed(const char *bytes, size_t length, void *context, GError **error)
{
    ScreenLines *screen = context;
    if (!length)
        return true;
    screen->needs_edits |= memchr(bytes, NBSP[1], length) || memchr(bytes, '\b', length);
    if (screen->state == IN_TEXT && !screen->after_return && !memchr(bytes, '\r', length) &&
        !memchr(bytes, '\033', length) && !memchr(bytes, 0, length)) {
        screen->in_line = bytes[length - 1] != '\n';
        return lines_feed(bytes, length, &screen->lines, error);
    }
    /* Cleaned in place, one byte to the left to make room for a line end owed. The copy ends in a
     * NUL, which lets strcspn() skip plain text. */
    g_string_append_len(g_string_assign(screen->clean, " "), bytes, length);
    char *out = screen->clean->str;
    for (const char *at = out + 1, *end = at + length; at < end;) {
        bool is_plain = screen->state == IN_TEXT && !screen->after_return;
        size_t plain = is_plain ? strcspn(at, "\r\033") : 0;
        if (plain) {
            screen->in_line = at[plain - 1] != '\n';
            out = (char *)memmove(out, at, plain) + plain;
            at += plain;
        }
        if (at < end)
            out = clean_byte(screen, *at++, out);
    }
    return lines_feed(screen->clean->str, out - screen->clean->str, &screen->lines, error);
}

bool screen_lines_finish(ScreenLines *screen, GError **error)
{
    return lines_finish(&screen->lines, error);
}

ScreenLines *screen_lines_new(size_t limit, BytesFunc receive, void *context)
{
    ScreenLines *screen = g_new(ScreenLines, 1);
    *screen = (ScreenLines){ .lines = lines_start(limit, pass_line, screen),
                             .clean = g_string_new(NULL),
                             .edited = g_string_new(NULL),
                             .receive = receive,
                             .context = context };
    return screen;
}

void screen_lines_free(ScreenLines *screen)
{
    lines_clear(&screen->lines);
    g_string_free(screen->clean, true);
    g_string_free(screen->edited, true);
    g_free(screen);
}

bool log_read_screen_lines(Log log, BytesFunc receive, void *context, GError **error)
{
    g_autoptr(ScreenLines) screen = screen_lines_new(LOG_LINE_LIMIT, receive, context);
    return log_read(log, screen_lines_feed, screen, error) && screen_lines_finish(screen, error);
}

typedef struct {
    const GRegex *pattern;
    char *found;
} LineSearch;

static bool search_line(const char *line, size_t length, void *context, GError **error)
{
    LineSearch *search = context;
    GError *problem = NULL;
    if (!search->found && g_regex_match_full(search->pattern, line, length, 0, 0, NULL, &problem))
        search->found = g_strndup(line, length);
    if (problem)
        g_propagate_error(error, problem);
    return !problem;
}

bool log_find_line(Log log, const GRegex *pattern, char **line, GError **error)
{
    LineSearch search = { .pattern = pattern };
    g_autoptr(ScreenLines) screen = screen_lines_new(LOG_LINE_LIMIT, search_line, &search);
    bool ok = log_read_unmasked(log, screen_lines_feed, screen, error) &&
              screen_lines_finish(screen, error);
    if (search.found)
        secrets_mask(search.found, strlen(search.found));
    *line = search.found;
    return ok;
}

static bool append_line(const char *bytes, size_t length, void *text, GError **error G_GNUC_UNUSED)
{
    return g_string_append_c(g_string_append_len(text, bytes, (gssize)length), '\n');
}

char *log_screen_end(Log log)
{
    uint64_t length = MIN(log.length, 1 << 20);
    GString *text = g_string_new(NULL);
    if (length)
        log_read_screen_lines((Log){ log.spool, log.offset + log.length - length, length },
                              append_line, text, NULL);
    return g_string_free(text, false);
}
