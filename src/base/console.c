#include "src/base/console.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/base/threads.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { ROLLING_LOG_BYTES = 16 << 20, BACKLOG_BYTES = 16 << 20 };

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

    /* A step must never wait for whoever reads our output. So text for the screen is queued, and
     * written without `lock`. */
    GString *backlog;
    GMutex writing;      /* taken before `lock` */
    GThreadPool *writer; /* for the steps' output; NULL if stderr is a file, which never blocks */
    bool is_dropping;    /* the backlog has overflowed */
} console = { .level = CONSOLE_PROGRESS, .screen.fd = STDERR_FILENO, .log.fd = -1 };

static void write_backlog(G_GNUC_UNUSED void *task, G_GNUC_UNUSED void *unused)
{
    g_mutex_lock(&console.writing);
    g_mutex_lock(&console.lock);
    g_autoptr(GString) due = g_steal_pointer(&console.backlog);
    console.is_dropping = false;
    g_mutex_unlock(&console.lock);
    if (due)
        write_all(STDERR_FILENO, due->str, due->len);
    g_mutex_unlock(&console.writing);
}

static void emit(const Sink *sink, const char *bytes, size_t length)
{
    if (sink == &console.log)
        write_all(sink->fd, bytes, length);
    else if (console.backlog)
        g_string_append_len(console.backlog, bytes, (gssize)length);
    else
        console.backlog = g_string_new_len(bytes, (gssize)length);
}

bool console_open(const char *log_path, ConsoleLevel level, bool truncate, bool rolls,
                  GError **error)
{
    console.level = level;
    console.log_rolls = rolls;
    console.is_terminal = isatty(STDERR_FILENO);
    if (level == CONSOLE_ECHO && !console.writer && lseek(STDERR_FILENO, 0, SEEK_CUR) < 0)
        console.writer = thread_pool_new(write_backlog, NULL, 1);
    if (!make_parent_dirs(log_path, error))
        return false;
    console.log.fd =
        open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (truncate ? O_TRUNC : 0), 0666);
    return console.log.fd >= 0 || fail_errno(error, "cannot write %s", log_path);
}

void console_close(void)
{
    if (console.writer)
        g_thread_pool_free(g_steal_pointer(&console.writer), false, true);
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
        emit(sink, ERASE_LINE, strlen(ERASE_LINE));
        console.shows_live_line = false;
    }
    if (sink == &console.log && console.log_rolls &&
        lseek(sink->fd, 0, SEEK_END) > ROLLING_LOG_BYTES && ftruncate(sink->fd, 0) == 0)
        dprintf(sink->fd, "bisector: earlier output is in the report\n");
    if (on_new_line && sink->mid_line)
        emit(sink, "\n", 1);
    emit(sink, bytes, length);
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
    if (console.level >= from)
        write_backlog(NULL, NULL);
}

static void echo(const char *bytes, size_t length)
{
    static const char note[] = "bisector: output comes faster than it is read, so some is not "
                               "shown; the report has it all\n";
    if (console.backlog && console.backlog->len > BACKLOG_BYTES) {
        if (!console.is_dropping)
            put(&console.screen, note, strlen(note), true);
        console.is_dropping = true;
    } else if (console.is_terminal) {
        g_autoptr(GString) safe = g_string_sized_new(length);
        append_printable(safe, bytes, (gssize)length, true);
        put(&console.screen, safe->str, safe->len, false);
    } else {
        put(&console.screen, bytes, length, false);
    }
}

void console_output(const char *bytes, size_t length)
{
    g_mutex_lock(&console.lock);
    put(&console.log, bytes, length, false);
    bool needs_writing = console.level == CONSOLE_ECHO && !console.backlog;
    if (console.level == CONSOLE_ECHO)
        echo(bytes, length);
    g_mutex_unlock(&console.lock);
    if (needs_writing && console.writer)
        g_thread_pool_push(console.writer, &console, NULL);
    else if (needs_writing)
        write_backlog(NULL, NULL);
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
        emit(&console.screen, line, strlen(line));
        console.shows_live_line = text;
    }
    g_mutex_unlock(&console.lock);
    write_backlog(NULL, NULL);
}
