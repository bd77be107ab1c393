#include "steps/exekall.h"

#include "generated/shims.h"
#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/lines.h"

static const char DATABASE[] = "VALUE_DB.pickle.xz";
static const char FOLDER_VARIABLE[] = "EXEKALL_ARTIFACT_DIR";

char *exekall_root(const char *chosen, const char *dir)
{
    return g_canonicalize_filename(chosen && *chosen ? chosen : "exekall_artifacts", dir);
}

char **exekall_prepare(char **env)
{
    /* Not under the step's folder, which in a search is a worktree that will go. */
    g_autofree char *root = exekall_root(g_environ_getenv(env, "EXEKALL_ARTIFACT_ROOT"),
                                         g_environ_getenv(env, "BISECT_ORIGINAL_DIR"));
    g_autofree char *date = date_for_filename();
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *path = g_strdup_printf("%s/%s_%s", root, date, unique);
    return g_environ_setenv(env, FOLDER_VARIABLE, path, true);
}

/* Each is [name, number as text, unit]. */
static void add_metrics(Results *results, const char *case_name, const json_t *metrics)
{
    size_t i;
    const json_t *metric;
    json_array_foreach (metrics, i, metric) {
        g_autofree char *name =
            g_strconcat(json_text_value(json_array_get(metric, 0)), ":", case_name, NULL);
        measurements_add_text(&results->measurements, name,
                              json_text_value(json_array_get(metric, 1)),
                              json_text_value(json_array_get(metric, 2)));
    }
}

static bool add_case(const char *line, size_t length, void *context, GError **error)
{
    Results *results = context;
    g_autoptr(json_t) found = json_loadb(line, length, 0, NULL);
    Outcome outcome;
    if (!outcome_from_name(json_get_text(found, "outcome"), &outcome) ||
        !json_get_text(found, "name"))
        return fail(error, "Python printed something other than a result");
    Case *item = case_set_add(results->cases, json_get_text(found, "name"), outcome,
                              json_get_text(found, "message"));
    if (outcome != OUTCOME_ERROR)
        json_object_set(found, "text", json_object_get(found, "message"));
    add_metrics(results, item->name, json_object_get(found, "metrics"));
    json_object_del(found, "metrics");
    json_object_del(found, "name");
    json_object_del(found, "outcome");
    json_object_del(found, "message");
    if (!item->details || outcome == OUTCOME_ERROR) {
        json_decref(item->details);
        item->details = json_incref(found);
    }
    return true;
}

static bool read_database(const StepRun *run, char **env, const char *path, Results *results,
                          GError **error)
{
    const char *lisa_python = g_environ_getenv(env, "LISA_PYTHON");
    const char *argv[] = {
        json_get_text(run->step->options, "shell"),
        "-c",
        "exec \"$@\"",
        "-", /* for the step's PATH */
        json_get_text_or(run->step->options, "python", lisa_python ? lisa_python : "python3"),
        "-c",
        shims_file("exekall_results.py"),
        path,
        NULL,
    };
    size_t length;
    g_autofree char *output = process_capture(
        &(ChildSpec){ .argv = argv, .env = (const char *const *)env, .dir = run->site->dir },
        &length, error);
    g_auto(Lines) lines = lines_start(RESULT_LINE_LIMIT, add_case, results);
    return output && lines_feed(output, length, &lines, error) && lines_finish(&lines, error);
}

void exekall_read(const StepRun *run, char **env, StepResult *step, Results *results)
{
    g_autofree char *path =
        g_build_filename(g_environ_getenv(env, FOLDER_VARIABLE), DATABASE, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        results_note_gap(results, "the command left no %s in $%s", DATABASE, FOLDER_VARIABLE);
        return;
    }
    if (!read_database(run, env, path, results, &cause)) {
        const char *last_line = strrchr(g_strchomp(cause->message), '\n');
        results_note_gap(results, "cannot read %s: %s", DATABASE,
                         last_line ? last_line + 1 : cause->message);
    }
    Spool *spool = run->iteration->spool;
    uint64_t start = spool_length(spool);
    if (!json_get_bool(run->step->options, "prune-db")) {
        result_input_read(&(ResultInput){ .path = path }, spool_receive, spool, NULL);
        step_result_attach(step, DATABASE, spool_since(spool, start));
    }
}

bool exekall_status_is_explained(int status, const Results *results)
{
    enum { RAISED = 20 }; /* LISA's status for any exception, and a test skips by raising one */
    return status == RAISED && (case_set_total(results->cases, OUTCOME_SKIPPED) ||
                                case_set_total(results->cases, OUTCOME_UNDECIDED));
}

static bool remove_hidden(const char *folder, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, error);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        bool is_folder =
            g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
        if (*name == '.' ? !remove_tree(path, error) : is_folder && !remove_hidden(path, error))
            return false;
    }
    return dir;
}

/* The folder goes only once the archive is whole. */
static bool compress(char **path, GError **error)
{
    g_autofree char *archive = g_strconcat(*path, ".tar.gz", NULL);
    if (!pack_folder(*path, archive, error))
        return false;
    g_autofree char *folder = *path;
    *path = g_steal_pointer(&archive);
    return remove_tree(folder, error);
}

void exekall_archive(const StepRun *run, char **env, StepResult *step)
{
    const json_t *options = run->step->options;
    g_autofree char *path = g_strdup(g_environ_getenv(env, FOLDER_VARIABLE));
    g_autoptr(GError) cause = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return;
    if (json_get_bool(options, "delete-artifact") && !json_get_bool(options, "upload-artifact")) {
        if (remove_tree(path, &cause))
            return;
    } else if ((!json_get_bool(options, "delete-artifact-hidden") || remove_hidden(path, &cause)) &&
               json_get_bool(options, "compress-artifact")) {
        compress(&path, &cause);
    }
    step_result_set_data(step, "artifacts", json_text(path));
    if (cause) {
        g_autofree char *text =
            g_strdup_printf("%s: artifacts stay in %s: %s", step->name, path, cause->message);
        run->site->on_event(text, run->site->context);
    }
}
