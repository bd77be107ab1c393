#include "src/base/console.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { ROLLING_LOG_BYTES = 16 << 20 };

typedef struct {
    int fd;
    bool mid_line;
} Sink;

static struct {
    GMutex lock;
    ConsoleLevel level;
    bool is_terminal;
    bool log_rolls;
    bool shows_live_line;
    Sink screen, log;
} console = { .level = CONSOLE_PROGRESS, .screen.fd = STDERR_FILENO, .log.fd = -1 };

bool console_open(const char *log_path, ConsoleLevel level, bool truncate, bool rolls,
                  GError **error)
{
    console.level = level;
    console.log_rolls = rolls;
    console.is_terminal = isatty(STDERR_FILENO);
    if (!make_parent_dirs(log_path, error))
        return false;
    console.log.fd =
        open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (truncate ? O_TRUNC : 0), 0666);
    return console.log.fd >= 0 || fail_errno(error, "cannot write %s", log_path);
}

void console_close(void)
{
    console_live(NULL);
    if (console.screen.mid_line)
        write_all(STDERR_FILENO, "\n", 1);
    fd_close(&console.log.fd);
    console.screen.mid_line = false;
}

/* The report holds all that matters, so a failure here must not end the run. */
static void put(Sink *sink, const char *bytes, size_t length, bool on_new_line)
{
    if (sink->fd < 0 || !length)
        return;
    if (sink == &console.screen && console.shows_live_line) {
        write_all(sink->fd, ERASE_LINE, strlen(ERASE_LINE));
        console.shows_live_line = false;
    }
    if (sink == &console.log && console.log_rolls &&
        lseek(sink->fd, 0, SEEK_END) > ROLLING_LOG_BYTES && ftruncate(sink->fd, 0) == 0)
        dprintf(sink->fd, "bisector: earlier output is in the report\n");
    if (on_new_line && sink->mid_line)
        write_all(sink->fd, "\n", 1);
    write_all(sink->fd, bytes, length);
    sink->mid_line = bytes[length - 1] != '\n';
}

void console_say(ConsoleLevel from, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autoptr(GString) line = g_string_new("bisector: ");
    append_printable(line, text, -1, false);
    g_string_append_c(line, '\n');

    g_mutex_lock(&console.lock);
    put(&console.log, line->str, line->len, true);
    if (console.level >= from)
        put(&console.screen, line->str, line->len, true);
    g_mutex_unlock(&console.lock);
}

void console_output(const char *bytes, size_t length)
{
    g_mutex_lock(&console.lock);
    put(&console.log, bytes, length, false);
    if (console.level == CONSOLE_ECHO && console.is_terminal) {
        g_autoptr(GString) safe = g_string_sized_new(length);
        append_printable(safe, bytes, (gssize)length, true);
        put(&console.screen, safe->str, safe->len, false);
    } else if (console.level == CONSOLE_ECHO) {
        put(&console.screen, bytes, length, false);
    }
    g_mutex_unlock(&console.lock);
}

bool console_is_live(void)
{
    return console.is_terminal && console.level > CONSOLE_QUIET &&
           g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void console_live(const char *text)
{
    struct winsize size = { 0 };
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    g_autofree char *safe = printable(text ? text : "");
    g_autofree char *fitting =
        g_utf8_substring(safe, 0, MIN(g_utf8_strlen(safe, -1), size.ws_col ? size.ws_col - 1 : 79));
    bool bold = wants_colour(STDERR_FILENO);
    g_autofree char *line =
        g_strconcat(ERASE_LINE, bold ? "\033[1m" : "", fitting, bold ? "\033[0m" : "", NULL);

    g_mutex_lock(&console.lock);
    /* In the background, or while a step has the terminal, the line is not ours to draw. */
    bool may_draw =
        console_is_live() && !console.screen.mid_line && tcgetpgrp(STDERR_FILENO) == getpgrp();
    if (may_draw && (text || console.shows_live_line)) {
        write_all(STDERR_FILENO, line, strlen(line));
        console.shows_live_line = text;
    }
    g_mutex_unlock(&console.lock);
}
