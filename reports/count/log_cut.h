/* The part of a log that shows a failure. */
#pragma once
#include "src/base/json.h"
#include "src/base/spool.h"

/* How many lines a cut has at most: in a text answer, and behind a fold on a page. */
enum { LOG_CUT_BRIEF = 15, LOG_CUT_LONG = 80 };

/* What to look for, in order of preference. Any may be NULL. */
typedef struct {
    const GRegex *signature;
    const char *case_name; /* of a case that failed */
    const char *message;   /* that case's */
    bool has_passed;       /* there is no failure to find, so take the end */
} LogFocus;

/* Texts are whole lines, each ended by a LF, and safe to print. Lines count from 1. */
typedef struct {
    char *text;
    uint64_t first_line;  /* of `text`, in the log */
    uint64_t marked_line; /* in the log; 0 if no line shows the failure */
    uint64_t log_lines;
    char *ending; /* the log's last lines, if the mark is a guess and lies far from them; or NULL */
} LogCut;

/* Cuts around the line that `focus` names. Failing that, it guesses from words such as "not ok" and
 * "panic", or else takes the end. It replaces what `cut` holds, and sets `text` even on an error.
 */
bool log_cut(LogCut *cut, Log log, LogFocus focus, unsigned most_lines, GError **error);

LogCut log_cut_copy(const LogCut *cut);
void log_cut_clear(LogCut *cut);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LogCut, log_cut_clear)

/* An object with a key for each field. Format 1 has only "text". */
json_t *log_cut_to_json(const LogCut *cut);
LogCut log_cut_from_json(const json_t *object);
