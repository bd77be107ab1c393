#include "reports/count/logs.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"

#include <inttypes.h>
#include <unistd.h>

typedef struct StepLogReader StepLogReader;
struct StepLogReader {
    const Selection *selection;
    /* `place` is the iteration with its inner ones: "2.1". */
    bool (*step)(const StepLogReader *reader, const StepResult *step, const char *place,
                 GError **error);
    FILE *out;
    const Report *report;
    uint64_t number;
    bool ok;
    GError **error;
};

static void visit_step(StepResult *step, const char *round, void *context)
{
    StepLogReader *reader = context;
    g_autofree char *place = g_strdup_printf("%" PRIu64 "%s", reader->number, round);
    reader->ok = reader->ok && (step->rounds || reader->step(reader, step, place, reader->error));
}

typedef struct {
    const char *step;
    Spool *spool;
    Log *log;
} LogRequest;

static Attempt *last_attempt_of(const Iteration *iteration, const char *name)
{
    for (size_t i = 0; i < iteration->steps->len; i++) {
        const StepResult *step = iteration->steps->pdata[i];
        if (g_str_equal(step->name, name))
            return (Attempt *)step_result_last_attempt(step);
    }
    return NULL;
}

static bool copy_log(Iteration *earlier, void *context, GError **error)
{
    const LogRequest *request = context;
    const Attempt *attempt = last_attempt_of(earlier, request->step);
    return !attempt || log_copy(attempt->log, request->spool, request->log, error);
}

/* If the report has lost the earlier iteration, the line that names it stays. */
static bool restore_repeated_logs(const Report *report, Iteration *iteration, GError **error)
{
    const char *step;
    json_t *number;
    json_object_foreach (json_object_get(iteration->data, SAME_LOG_AS), step, number) {
        Attempt *attempt = last_attempt_of(iteration, step);
        if (!attempt || !iteration->spool)
            continue;
        g_autoptr(Spans) only = spans_new();
        spans_add(only, json_integer_value(number), json_integer_value(number));
        LogRequest request = { step, iteration->spool, &attempt->log };
        Replay replay = { .with_logs = true,
                          .with_aside = true,
                          .only = only,
                          .iteration = copy_log,
                          .context = &request };
        if (!report_replay(report, &replay, error))
            return false;
    }
    return true;
}

static bool visit_iteration(Iteration *iteration, void *context, GError **error)
{
    StepLogReader *reader = context;
    if (!restore_repeated_logs(reader->report, iteration, error))
        return false;
    reader->number = iteration->number;
    reader->error = error;
    reader->ok = true;
    iteration_walk(iteration, &reader->selection->filter, visit_step, reader);
    return reader->ok;
}

/* Iterations asked for by number are shown even if set aside. */
static bool walk_logs(const Report *report, const Spans *only, StepLogReader reader, GError **error)
{
    reader.report = report;
    Replay replay = { .with_logs = true,
                      .with_aside = only,
                      .only = only,
                      .iteration = visit_iteration,
                      .context = &reader };
    return report_replay(report, &replay, error);
}

static bool put_bytes(const char *bytes, size_t length, void *file, GError **error)
{
    return fwrite(bytes, 1, length, file) == length || fail_errno(error, "cannot write");
}

static Attempt attempt_at(const StepResult *step, size_t index)
{
    return g_array_index(step->attempts, Attempt, index);
}

static bool print_raw(const StepLogReader *reader, const StepResult *step,
                      G_GNUC_UNUSED const char *place, GError **error)
{
    for (size_t i = 0; i < step->attempts->len; i++)
        if (!log_read(attempt_at(step, i).log, put_bytes, reader->out, error))
            return false;
    return true;
}

bool logs_print_raw(const Report *report, const Selection *selection, uint64_t number, FILE *out,
                    GError **error)
{
    if (!spans_contain(report->numbers, number))
        return fail(error, "%s has no iteration %" PRIu64, report->path, number);
    g_autoptr(Spans) only = spans_new();
    spans_add(only, number, number);
    return walk_logs(report, only, (StepLogReader){ selection, print_raw, .out = out }, error);
}

static bool put_indented(const char *line, size_t length, void *file, GError **error)
{
    g_autoptr(GString) safe = g_string_new("    ");
    append_printable(safe, line, (gssize)length, true);
    g_string_append_c(safe, '\n');
    return put_bytes(safe->str, safe->len, file, error);
}

static bool print_verbose(const StepLogReader *reader, const StepResult *step, const char *place,
                          GError **error)
{
    const ShowOptions *options = selection_step_options(reader->selection, step->name, step->cat);
    if (!options->verbose || (options->only_issues && step->outcome == OUTCOME_PASSED))
        return true;
    g_autofree char *ending = step_result_describe(step);
    g_autofree char *title =
        g_strdup_printf("%s/%s #%s : %s", step->cat, step->name, place, ending);
    g_autofree char *safe_title = printable(title);
    fprintf(reader->out, "%s\n", safe_title);
    for (size_t i = 0; i < step->attempts->len; i++) {
        if (step->attempts->len > 1)
            fprintf(reader->out, "  trial %zu:\n", i + 1);
        if (!log_read_lines(attempt_at(step, i).log, put_indented, reader->out, error))
            return false;
    }
    return true;
}

bool logs_print_verbose(const Report *report, const Selection *selection, FILE *out, GError **error)
{
    return !selection_uses(selection, "verbose") ||
           walk_logs(report, selection->only,
                     (StepLogReader){ selection, print_verbose, .out = out }, error);
}

char *name_as_filename(const char *name)
{
    GString *safe = g_string_new(*name ? NULL : "%");
    for (const char *at = name; *at; at++) {
        if (*at == '/' || *at == '%' || g_ascii_iscntrl(*at) || (*at == '.' && at == name))
            g_string_append_printf(safe, "%%%02X", (guchar)*at);
        else
            g_string_append_c(safe, *at);
    }
    return g_string_free(safe, false);
}

static bool write_log_file(const char *dir, const char *name, Log log, const char *trailer,
                           GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autoptr(GString) last = log_tail(log, 1, error);
    if (!last || !make_parent_dirs(path, error))
        return false;
    unlink(path); /* it may be a link from an earlier export */
    FILE *file = fopen(path, "wbe");
    if (!file)
        return fail_errno(error, "cannot write %s", path);
    bool ok = log_read(log, put_bytes, file, error);
    if (trailer)
        fprintf(file, "%s%s", last->len && last->str[0] != '\n' ? "\n" : "", trailer);
    if (fclose(file) != 0 && ok)
        return fail_errno(error, "cannot write %s", path);
    return ok;
}

static bool link_artifacts(const char *dir, const char *target, GError **error)
{
    if (!target || !g_path_is_absolute(target))
        return true;
    g_autofree char *path = g_build_filename(
        dir, g_str_has_suffix(target, ".tar.gz") ? "lisa_artifacts.tar.gz" : "lisa_artifacts",
        NULL);
    unlink(path);
    return make_parent_dirs(path, error) &&
           (symlink(target, path) == 0 || fail_errno(error, "cannot write %s", path));
}

static bool export_step(const StepLogReader *reader, const StepResult *step, const char *place,
                        GError **error)
{
    const ShowOptions *options = selection_step_options(reader->selection, step->name, step->cat);
    const char *root = options->export_logs;
    if (!root || (options->only_issues && step->outcome == OUTCOME_PASSED))
        return true;
    g_autofree char *name = name_as_filename(step->name);
    g_autofree char *nested = g_strdelimit(g_strdup(place), ".", '/');
    g_autofree char *dir = g_build_filename(root, name, nested, NULL);
    for (size_t i = 0; i < step->attempts->len; i++) {
        Attempt attempt = attempt_at(step, i);
        g_autofree char *status =
            attempt.timed_out ? g_strdup("None") : g_strdup_printf("%d", attempt.status);
        g_autofree char *file = g_strdup_printf("log_%zu_%s", i + 1, status);
        g_autofree char *trailer = g_strdup_printf("------------\nExit status: %s\n", status);
        if (!write_log_file(dir, file, attempt.log, trailer, error))
            return false;
    }
    for (size_t i = 0; i < step->attachments->len; i++) {
        Attachment attachment = g_array_index(step->attachments, Attachment, i);
        g_autofree char *file = name_as_filename(attachment.name);
        if (!write_log_file(dir, file, attachment.log, NULL, error))
            return false;
    }
    return link_artifacts(dir, json_get_text(step->data, "artifacts"), error);
}

bool logs_export(const Report *report, const Selection *selection, GError **error)
{
    return !selection_uses(selection, "export-logs") ||
           walk_logs(report, selection->only, (StepLogReader){ selection, .step = export_step },
                     error);
}
