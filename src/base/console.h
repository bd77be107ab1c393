/* Progress on stderr and in the run's log file. Safe from any thread. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef enum {
    CONSOLE_QUIET,    /* notices only */
    CONSOLE_PROGRESS, /* and progress */
    CONSOLE_ECHO,     /* and the steps' output */
    CONSOLE_LOG_ONLY, /* for what is never shown */
} ConsoleLevel;

/* Appends to the log file, which gets everything whatever the level. One that `rolls` starts
 * again when it has grown long. */
bool console_open(const char *log_path, ConsoleLevel level, bool truncate, bool rolls,
                  GError **error);
void console_close(void);

/* One line, shown from that level up. Control characters in it are escaped. */
void console_say(ConsoleLevel from, const char *format, ...) G_GNUC_PRINTF(2, 3);
#define console_notice(...) console_say(CONSOLE_QUIET, __VA_ARGS__)

/* A step's output. It never waits for the reader of stderr: one that is 16 MiB behind misses some.
 */
void console_output(const char *bytes, size_t length);

/* Whether there is a live line: stderr is a terminal, and the level is not quiet. */
bool console_is_live(void);

/* Replaces the live line; NULL removes it. */
void console_live(const char *text);
