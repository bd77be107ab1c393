#include "src/questions/transitions/outputs/capture.h"

#include "src/base/parse.h"
#include "src/base/signals.h"
#include "src/base/text.h"
#include "src/model/map.h"

#include <string.h>

enum { SHORTEST_ID = 7, SHORTEST_BOARD = 3 };

/* A compiler's "file:12:5: error:", "error[E0308]:" or "error C2065:". */
#define SEVERITY(word) "(?i)(?:^|[:\\]] *|\\bfatal )" word "(?:\\[[\\w-]+\\]| [A-Z]+\\d+)? ?:"
#define ERROR_LINE                                                                                 \
    SEVERITY("error")                                                                              \
    "|undefined reference to|multiple definition of|^\\S+\\.go:\\d+:\\d+: "
#define WARNING_LINE SEVERITY("warning")
#define LOCATION "(?<=\\w)(?::\\d+(?::\\d+)?(?=:)|\\(\\d+(?:,\\d+)?\\)(?= ?:)|\\+0x[[:xdigit:]]+)"

static const char NOT_BUILT[] = "does not build";

bool capture_failed_to_build(const Capture *capture)
{
    return g_str_equal(capture->status, NOT_BUILT);
}

ComparedPart compared_part_from_name(const char *name)
{
    return name ? (ComparedPart)(parse_choice(name, BUILD_PARTS, NULL) + 1) : PART_TESTS;
}

static bool replace_matches(GString *text, const GRegex *pattern, const char *replacement)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match_full(pattern, text->str, (gssize)text->len, 0, G_REGEX_MATCH_NOTEMPTY,
                            &match, NULL))
        return false;
    g_autoptr(GString) replaced = g_string_sized_new(text->len);
    int copied = 0;
    for (int start = 0; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int from = copied;
        g_match_info_fetch_pos(match, 0, &start, &copied);
        g_string_append_len(replaced, text->str + from, MAX(start - from, 0));
        g_string_append(replaced, replacement);
    }
    g_string_append_len(replaced, text->str + copied, (gssize)text->len - copied);
    g_string_append_len(g_string_truncate(text, 0), replaced->str, (gssize)replaced->len);
    return true;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static Log spool_sorted(Spool *spool, GPtrArray *lines)
{
    uint64_t start = spool_length(spool);
    g_ptr_array_sort(lines, compare_strings);
    for (size_t i = 0; i < lines->len; i++) {
        spool_append(spool, lines->pdata[i], strlen(lines->pdata[i]));
        spool_append(spool, "\n", 1);
    }
    return spool_since(spool, start);
}

typedef struct {
    GRegex *wanted, *location;
    GPtrArray *lines;
} Diagnostics;

static bool keep_diagnostic(const char *bytes, size_t length, void *context,
                            G_GNUC_UNUSED GError **error)
{
    Diagnostics *diagnostics = context;
    g_autoptr(GString) line = g_string_new(NULL);
    append_printable(line, bytes, (gssize)length, true);
    if (g_regex_match(diagnostics->wanted, line->str, 0, NULL)) {
        replace_matches(line, diagnostics->location, ":_");
        g_ptr_array_add(diagnostics->lines, g_strdup(line->str));
    }
    return true;
}

/* Sorted, since a parallel build prints them in any order. */
static bool take_diagnostics(Log log, const char *pattern, Spool *spool, Log *text, GError **error)
{
    g_autoptr(GRegex) wanted = regex_compile(pattern, NULL);
    g_autoptr(GRegex) location = regex_compile(LOCATION, NULL);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    if (!log_read_lines(log, keep_diagnostic, &(Diagnostics){ wanted, location, lines }, error))
        return false;
    *text = spool_sorted(spool, lines);
    return true;
}

static char *case_line(const Case *item)
{
    GString *line = g_string_new(NULL);
    append_printable(line, item->name, -1, false);
    const char *separator = "\t";
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        if (item->counts[outcome] == 0)
            continue;
        g_string_append(g_string_append(line, separator), outcome_name(outcome));
        separator = " and ";
    }
    g_autofree char *message = g_strdup(item->message);
    if (message)
        append_printable(g_string_append(line, ": "), g_strdelimit(message, "\r\n\t", ' '), -1,
                         false);
    return g_string_free(line, false);
}

/* The step's own status counts only where no case accounts for it. */
static void take_cases(const StepResult *step, Spool *spool, Capture *capture)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < case_set_size(step->cases); i++)
        g_ptr_array_add(lines, case_line(case_set_at(step->cases, i)));
    if (step->outcome != OUTCOME_PASSED && !case_set_total(step->cases, OUTCOME_FAILED) &&
        !case_set_total(step->cases, OUTCOME_ERROR))
        g_ptr_array_add(lines, g_strdup_printf("(%s)\t%s", step->name, capture->status));
    capture->kind = CAPTURE_CASES;
    capture->status = g_intern_static_string("cases");
    capture->text = spool_sorted(spool, lines);
}

static bool take_log(Log log, Spool *spool, Capture *capture, GError **error)
{
    if (log.length > (uint64_t)OUTPUT_LIMIT_MIB << 20) {
        capture->kind = CAPTURE_TOO_LARGE;
        return true;
    }
    return log_copy(log, spool, &capture->text, error);
}

static Log stderr_of(const StepResult *step)
{
    for (size_t i = step->attachments->len; i-- > 0;)
        if (g_str_has_prefix(g_array_index(step->attachments, Attachment, i).name, "stderr"))
            return g_array_index(step->attachments, Attachment, i).log;
    return (Log){ 0 };
}

static const char *status_of(const StepResult *step)
{
    const Attempt *last = step_result_last_attempt(step);
    g_autoptr(GString) status = g_string_new(NULL);
    if (last->timed_out)
        g_string_append(status, "timed out");
    else if (last->status < 0)
        g_string_append(status, signal_name(-last->status).text);
    else
        g_string_printf(status, "exit %d", last->status);
    if (step->reason)
        g_string_append_printf(status, ", %s", step->reason);
    return g_intern_string(status->str);
}

static bool take_failed_build(const StepResult *build, Spool *spool, Capture *capture,
                              GError **error)
{
    capture->kind = CAPTURE_NOT_BUILT;
    capture->status = g_intern_static_string(NOT_BUILT);
    return take_diagnostics(step_result_last_attempt(build)->log, ERROR_LINE, spool, &capture->text,
                            error);
}

static bool take_step(const StepResult *step, ComparedPart part, Spool *spool, Capture *capture,
                      GError **error)
{
    Log log = step_result_last_attempt(step)->log;
    bool passed = step->outcome == OUTCOME_PASSED;
    if (step->is_test && step->verdict == VERDICT_UNTESTABLE)
        return true;
    capture->kind = CAPTURE_OUTPUT;
    capture->status =
        part == PART_TESTS ? status_of(step) : g_intern_string(passed ? "builds" : NOT_BUILT);
    switch (part) {
    case PART_ERRORS:
        return take_diagnostics(log, ERROR_LINE, spool, &capture->text, error);
    case PART_WARNINGS: /* a build that stopped early has shown only some of them */
        return passed ? take_diagnostics(log, WARNING_LINE, spool, &capture->text, error)
                      : take_failed_build(step, spool, capture, error);
    case PART_STDERR:
        return take_log(stderr_of(step), spool, capture, error);
    default:
        if (case_set_size(step->cases) == 0)
            return take_log(log, spool, capture, error);
        take_cases(step, spool, capture);
        return true;
    }
}

static Capture untestable_capture(const Iteration *iteration, bool is_first)
{
    int64_t start = iteration->start_ms / 1000;
    return (Capture){
        .status = g_intern_static_string("untestable"),
        .iteration = iteration->number,
        .after_build = is_first && json_object_get(iteration->data, "visit"),
        .is_clean = json_get_bool(iteration->data, "clean_build"),
        .clock = { start, start + 1 + (int64_t)CLAMP(iteration->seconds, 0, G_MAXINT),
                   (int)json_get_int(iteration->data, "utc_offset") },
        .commit = iteration->commit,
        .worktree = g_intern_string(json_get_text(iteration->data, "worktree")),
        .board = iteration->target,
    };
}

GArray *captures_take(const Iteration *iteration, const char *step, ComparedPart part, Spool *spool,
                      GError **error)
{
    g_autoptr(GArray) captures = g_array_new(false, false, sizeof(Capture));
    g_autoptr(GPtrArray) results = iteration_steps(iteration, NULL);
    const StepResult *failed_build = NULL;
    for (size_t i = 0; i < results->len; i++) {
        const StepResult *result = results->pdata[i];
        if (!step_result_last_attempt(result))
            continue;
        if (!result->is_test && result->verdict == VERDICT_UNTESTABLE)
            failed_build = result;
        if (!g_str_equal(result->name, step))
            continue;
        Capture capture = untestable_capture(iteration, captures->len == 0);
        if (!take_step(result, part, spool, &capture, error))
            return NULL;
        g_array_append_val(captures, capture);
    }
    if (captures->len > 0)
        return g_steal_pointer(&captures);
    Capture capture = untestable_capture(iteration, true);
    if (failed_build && !take_failed_build(failed_build, spool, &capture, error))
        return NULL;
    return g_array_append_val(g_steal_pointer(&captures), capture);
}

enum { OWN_WORKTREE, OWN_COMMIT, OWN_BOARD, OWN_COUNT };
static const char *const own_kinds[] = { "worktree path", "the commit's own id", "board name" };

struct Scrubber {
    GPtrArray *patterns;
    bool *matched; /* OWN_COUNT, and then one for each pattern */
};

Scrubber *scrubber_new(const json_t *patterns, GError **error)
{
    Scrubber *scrubber = g_new(Scrubber, 1);
    *scrubber = (Scrubber){ g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref),
                            g_new0(bool, OWN_COUNT + json_array_size(patterns)) };
    g_auto(GStrv) texts = json_to_strv(patterns);
    for (char **text = texts; *text; text++) {
        GRegex *pattern = g_regex_new(*text, G_REGEX_RAW | G_REGEX_MULTILINE, 0, error);
        if (!pattern) {
            scrubber_free(scrubber);
            return NULL;
        }
        g_ptr_array_add(scrubber->patterns, pattern);
    }
    return scrubber;
}

void scrubber_free(Scrubber *scrubber)
{
    g_ptr_array_unref(scrubber->patterns);
    g_free(scrubber->matched);
    g_free(scrubber);
}

/* Replaces `before`, `literal` and `after`, of which the first and last are patterns. */
static bool replace_literal(GString *text, const char *before, const char *literal,
                            const char *after, const char *replacement)
{
    if (!memmem(text->str, text->len, literal, strlen(literal)))
        return false;
    g_autofree char *escaped = g_regex_escape_string(literal, -1);
    g_autofree char *whole = g_strconcat(before, escaped, after, NULL);
    g_autoptr(GRegex) pattern = regex_compile(whole, NULL);
    return pattern && replace_matches(text, pattern, replacement);
}

/* Its last name differs between workers too, and tools print it as the project's. */
static bool scrub_worktree(GString *text, const char *worktree)
{
    g_autofree char *name = g_path_get_basename(worktree);
    bool whole = replace_literal(text, "", worktree, "", "<worktree>");
    return replace_literal(text, "(?<!\\w)", name, "(?!\\w)", "<worktree>") || whole;
}

/* With the count of commits that `git describe` puts before it. */
static bool scrub_commit(GString *text, const char *commit)
{
    g_autofree char *start = g_strndup(commit, SHORTEST_ID);
    return replace_literal(text, "(?:-\\d+-g|(?<![[:xdigit:]]))", start, "[0-9a-f]*", "<commit>");
}

void scrubber_apply(Scrubber *scrubber, const Capture *capture, GString *text)
{
    bool *matched = scrubber->matched;
    if (capture->worktree)
        matched[OWN_WORKTREE] |= scrub_worktree(text, capture->worktree);
    if (point_is_hash(capture->commit)) /* a version such as 1.2 may be a result too */
        matched[OWN_COMMIT] |= scrub_commit(text, capture->commit);
    if (capture->board && strlen(capture->board) >= SHORTEST_BOARD)
        matched[OWN_BOARD] |=
            replace_literal(text, "(?<!\\w)", capture->board, "(?!\\w)", "<board>");
    for (size_t i = 0; i < scrubber->patterns->len; i++)
        matched[OWN_COUNT + i] |= replace_matches(text, scrubber->patterns->pdata[i], "<masked>");
}

void scrubber_list(const Scrubber *scrubber, GArray *examples)
{
    for (size_t i = 0; i < OWN_COUNT; i++)
        if (scrubber->matched[i])
            g_array_append_val(examples, ((MaskExample){ .kind = own_kinds[i] }));
    for (size_t i = 0; i < scrubber->patterns->len; i++) {
        const char *pattern = g_intern_string(g_regex_get_pattern(scrubber->patterns->pdata[i]));
        MaskExample example = { "--mask", .pattern = pattern,
                                .has_matched = scrubber->matched[OWN_COUNT + i] };
        g_array_append_val(examples, example);
    }
}
