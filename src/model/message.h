/* Failure messages, reduced to what stays the same from one failure to the next. */
#pragma once
#include "src/base/spool.h"

enum { MASKED_MESSAGE_LIMIT = 200 }; /* bytes */

/* One printable line, with "ADDR" for addresses and ids, "TMP" for the random part of a temporary
 * path, and "N" for numbers. Digits within a word, as in "ext4", stay. */
char *message_mask(const char *message);

/* The lines at the end of a log, among which a message is looked for. */
char **message_lines(Log log);

/* 2 for a line with a word such as "panic", 1 for one such as "fail", else 0. */
int message_cause_strength(const char *line);

/* Whether the line speaks of a failure, and is not just the last that was printed. */
bool message_names_cause(const char *line);

/* The line near the end of a log that says most about why it failed; NULL if there is none. */
char *message_from_log(Log log);
