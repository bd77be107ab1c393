#include "reports/count/log_cut.h"

#include "src/base/screen.h"
#include "src/base/text.h"
#include "src/model/message.h"

enum {
    LINE_BYTES = 400,
    MOST_LINES_BEFORE = 12, /* with more, a page would have to be scrolled to show the mark */
    ENDING_LINES = 4,
    SHORTEST_MESSAGE = 6,   /* a shorter one is in too many lines */
    CAUSE_BYTES = 64 << 10, /* further from the end, a word such as "error" is likely routine */
};

/* How well a line shows the failure. */
typedef enum {
    FIT_NONE,
    FIT_WEAK_CAUSE, /* of these two, the last line wins, as in message_from_log() */
    FIT_CAUSE,
    FIT_ANY_FAILED_CASE,
    FIT_NAME, /* from here on it is no guess */
    FIT_MESSAGE,
    FIT_FAILED_SHORT_NAME,
    FIT_FAILED_NAME,
    FIT_SIGNATURE,
} Fit;

typedef struct {
    LogFocus focus;
    char *message;          /* its first line; or NULL */
    const char *short_name; /* the case's, without its suite or class */
    GString *line;          /* the current one, ended by a NUL */
    uint64_t lines, bytes_left;
    Fit best;
    uint64_t best_line;
    size_t best_offset;
} LineFinder;

static bool is_name_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_';
}

/* "case-1" is not in "case-10" or "case-1-b". */
static const char *find_name(const char *line, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = line; length && (at = strstr(at, name)); at++) {
        const char *end = at + length;
        bool goes_on = is_name_byte(*end) || (*end == '-' && is_name_byte(end[1]));
        bool goes_back = at > line && (is_name_byte(at[-1]) ||
                                       (at[-1] == '-' && at - 1 > line && is_name_byte(at[-2])));
        if (!goes_on && !goes_back)
            return at;
    }
    return NULL;
}

static const char *without_suite(const char *name)
{
    const char *rest = name;
    for (const char *at = name; *at && !strchr("[(", *at); at++)
        if (strchr(".:/>", *at) && at[1])
            rest = at + 1;
    return rest + strspn(rest, " ");
}

static bool has_any(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (find_name(text, *words))
            return true;
    return false;
}

/* By the words around the name at `at`, which may itself hold "fail". */
static Fit fit_of_mention(const char *line, const char *at, const char *name, Fit if_failed)
{
    static const char *const failed[] = { "not ok", "fail", "failed", "failure", "error",
                                          "tfail",  "tbrk", "✗",      "✖",       NULL };
    static const char *const passed[] = { "ok", "pass", "passed", "tpass", NULL };
    g_autofree char *rest = g_strdup_printf("%.*s %s", (int)(at - line), line, at + strlen(name));
    g_autofree char *lower = g_ascii_strdown(rest, -1);
    return has_any(lower, failed) ? if_failed : has_any(lower, passed) ? FIT_NONE : FIT_NAME;
}

/* What follows "FAIL" in a summary such as "FAIL:  0". */
static bool counts_none(const char *rest)
{
    return *rest == ':' && g_str_equal(rest + 1 + strspn(rest + 1, " "), "0");
}

static bool tells_of_failed_case(const char *line)
{
    static const char *const starts[] = { "not ok",  "FAIL",     "FAILED",
                                          "FAILURE", "--- FAIL", "[  FAILED  ]" };
    line += strspn(line, " \t#");
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(line, starts[i]) && !is_name_byte(line[strlen(starts[i])]))
            return !strstr(line, "# TODO") && !strstr(line, "# SKIP") &&
                   !counts_none(line + strlen(starts[i]));
    return false;
}

static void consider(LineFinder *finder, Fit fit, size_t offset)
{
    if (fit > finder->best || (fit && fit == finder->best && fit <= FIT_CAUSE)) {
        finder->best = fit;
        finder->best_line = finder->lines;
        finder->best_offset = offset;
    }
}

static void consider_name(LineFinder *finder, const char *name, Fit if_failed)
{
    const char *line = finder->line->str, *at = name ? find_name(line, name) : NULL;
    if (at)
        consider(finder, fit_of_mention(line, at, name, if_failed), at - line);
}

static void consider_signature(LineFinder *finder)
{
    g_autoptr(GMatchInfo) match = NULL;
    int start;
    if (g_regex_match(finder->focus.signature, finder->line->str, 0, &match) &&
        g_match_info_fetch_pos(match, 0, &start, NULL))
        consider(finder, FIT_SIGNATURE, start);
}

static bool weigh_line(const char *bytes, size_t length, void *context,
                       GError **error G_GNUC_UNUSED)
{
    LineFinder *finder = context;
    finder->lines++;
    finder->bytes_left -= MIN(finder->bytes_left, length + 1);
    if (finder->focus.has_passed || finder->best == FIT_SIGNATURE)
        return true;
    const char *line =
        g_string_append_len(g_string_truncate(finder->line, 0), bytes, (gssize)length)->str;
    if (finder->focus.signature)
        consider_signature(finder);
    consider_name(finder, finder->focus.case_name, FIT_FAILED_NAME);
    consider_name(finder, finder->short_name, FIT_FAILED_SHORT_NAME);
    const char *message = finder->message ? strstr(line, finder->message) : NULL;
    if (message)
        consider(finder, FIT_MESSAGE, message - line);
    /* Another case's failure would mislead. */
    if (tells_of_failed_case(line))
        consider(finder, finder->focus.case_name ? FIT_NONE : FIT_ANY_FAILED_CASE, 0);
    else if (finder->bytes_left < CAUSE_BYTES && !g_str_has_prefix(line, "ok "))
        consider(finder, (Fit)message_cause_strength(line), 0);
    return true;
}

static bool find_line(LineFinder *finder, Log log, GError **error)
{
    const char *message = finder->focus.message ? finder->focus.message : "";
    g_autofree char *first_line = g_strstrip(g_strndup(message, strcspn(message, "\r\n")));
    g_autoptr(GString) line = g_string_new(NULL);
    finder->line = line;
    finder->message = strlen(first_line) >= SHORTEST_MESSAGE ? first_line : NULL;
    finder->short_name = finder->focus.case_name ? without_suite(finder->focus.case_name) : NULL;
    finder->bytes_left = log.length;
    return log_read_screen_lines(log, weigh_line, finder, error);
}

typedef struct {
    const LineFinder *found;
    uint64_t line, first, last, first_of_ending;
    GString *text, *ending;
} LineKeeper;

static size_t start_of_character(const char *bytes, size_t offset)
{
    for (int i = 0; i < 3 && offset && ((guchar)bytes[offset] & 0xc0) == 0x80; i++)
        offset--;
    return offset;
}

/* Of a long line, the part around `offset`. */
static void append_line(GString *out, const char *bytes, size_t length, size_t offset)
{
    size_t start = 0, end = length;
    if (length > LINE_BYTES && offset > LINE_BYTES / 2)
        start = start_of_character(bytes, offset - LINE_BYTES / 4);
    if (length - start > LINE_BYTES)
        end = start_of_character(bytes, start + LINE_BYTES);
    g_string_append(out, start ? "..." : "");
    append_printable(out, bytes + start, (gssize)(end - start), true);
    g_string_append(out, end < length ? "...\n" : "\n");
}

static bool keep_line(const char *bytes, size_t length, void *context, GError **error G_GNUC_UNUSED)
{
    LineKeeper *keeper = context;
    uint64_t line = ++keeper->line;
    if (keeper->first <= line && line <= keeper->last)
        append_line(keeper->text, bytes, length,
                    line == keeper->found->best_line ? keeper->found->best_offset : 0);
    else if (line >= keeper->first_of_ending)
        append_line(keeper->ending, bytes, length, 0);
    return true;
}

static LineKeeper choose_lines(const LineFinder *found, unsigned most)
{
    uint64_t lines = found->lines, mark = found->best_line;
    uint64_t first = lines - MIN(lines, most) + 1; /* of the end */
    if (mark && lines > most) {
        uint64_t before = MIN(most / 2, MOST_LINES_BEFORE);
        uint64_t around = mark - MIN(mark - 1, before);
        first = most > LOG_CUT_BRIEF ? around : MIN(first, around);
    }
    LineKeeper keeper = { found, .first = first, .last = first + most - 1,
                          .first_of_ending = UINT64_MAX };
    if (found->best < FIT_NAME && keeper.last + ENDING_LINES >= lines)
        keeper.last = lines;
    else if (found->best < FIT_NAME)
        keeper.first_of_ending = lines - ENDING_LINES + 1;
    return keeper;
}

bool log_cut(LogCut *cut, Log log, LogFocus focus, unsigned most_lines, GError **error)
{
    LineFinder finder = { focus, .best = FIT_NONE };
    bool ok = find_line(&finder, log, error);
    LineKeeper keeper = choose_lines(&finder, most_lines);
    keeper.text = g_string_new(NULL);
    keeper.ending = g_string_new(NULL);
    ok = ok && log_read_screen_lines(log, keep_line, &keeper, error);
    bool has_ending = keeper.ending->len > 0;
    log_cut_clear(cut);
    *cut = (LogCut){ g_string_free(keeper.text, false), keeper.first, finder.best_line,
                     finder.lines, g_string_free(keeper.ending, !has_ending) };
    return ok;
}

LogCut log_cut_copy(const LogCut *cut)
{
    return (LogCut){ g_strdup(cut->text), cut->first_line, cut->marked_line, cut->log_lines,
                     g_strdup(cut->ending) };
}

void log_cut_clear(LogCut *cut)
{
    g_free(cut->text);
    g_free(cut->ending);
    *cut = (LogCut){ 0 };
}

json_t *log_cut_to_json(const LogCut *cut)
{
    return json_pack("{so sI sI sI so}", "text", json_text(cut->text), "first_line",
                     (json_int_t)cut->first_line, "marked_line", (json_int_t)cut->marked_line,
                     "log_lines", (json_int_t)cut->log_lines, "ending", json_text(cut->ending));
}

LogCut log_cut_from_json(const json_t *object)
{
    return (LogCut){ g_strdup(json_get_text_or(object, "text", "")),
                     json_get_int(object, "first_line"), json_get_int(object, "marked_line"),
                     json_get_int(object, "log_lines"), g_strdup(json_get_text(object, "ending")) };
}
