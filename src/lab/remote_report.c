#include "src/lab/remote_report.h"

#include "reports/count/logs.h"
#include "reports/file/artifacts.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/secrets.h"
#include "src/lab/authorship.h"
#include "src/lab/uploader.h"
#include "src/remote/service.h"

#include <inttypes.h>
#include <stdlib.h>

static char *downloads;

static void remove_downloads(void)
{
    remove_tree(downloads, NULL);
}

char *remote_report_fetch(const char *name, GError **error)
{
    static unsigned count;
    if (!http_is_url(name))
        return g_strdup(name);
    if (!downloads) {
        downloads = g_dir_make_tmp("bisector-XXXXXX", error);
        if (!downloads)
            return NULL;
        atexit(remove_downloads);
    }
    g_autofree char *bare = g_strndup(name, strcspn(name, "?#;"));
    g_autofree char *last = name_as_filename(strrchr(bare, '/') + 1);
    g_autofree char *path = g_strdup_printf("%s/%u/%.100s", downloads, ++count, last);
    return service_download(name, path, error) ? g_steal_pointer(&path) : NULL;
}

char *remote_report_label(const char *name)
{
    char *label = http_is_url(name) ? http_public_url(name) : g_strdup(name);
    secrets_mask(label, strlen(label));
    return label;
}

typedef struct {
    const Selection *selection;
    GHashTable *uploads;
    const Iteration *iteration;
    unsigned failures;
    GError *error; /* the first: one archive that has expired must not keep back the others */
} ArchiveExport;

static bool export_archive(const char *url, const char *path, bool downloads_it, GError **error)
{
    g_autofree char *note = g_strconcat(path, ".url", NULL);
    g_autofree char *line = g_strconcat(url, "\n", NULL);
    if (downloads_it)
        return g_file_test(path, G_FILE_TEST_EXISTS) || service_download(url, path, error);
    return make_parent_dirs(note, error) && g_file_set_contents(note, line, -1, error);
}

static void export_step(StepResult *step, const char *round, void *context)
{
    ArchiveExport *export = context;
    g_autofree char *source = artifacts_of_step(export->iteration, step);
    const json_t *upload = source ? g_hash_table_lookup(export->uploads, source) : NULL;
    if (g_strcmp0(json_get_text(upload, "step"), step->name) != 0)
        return;
    const ShowOptions *options = selection_step_options(export->selection, step->name, step->cat);
    const char *root = options->export_logs;
    if (!root || (options->only_issues && step->outcome == OUTCOME_PASSED))
        return;
    bool is_own = json_get_text(step->data, "artifacts");
    g_autofree char *name = name_as_filename(step->name);
    g_autofree char *inner = g_strdelimit(g_strdup(is_own ? round : ""), ".", '/');
    g_autofree char *path =
        g_strdup_printf("%s/%s/%" PRIu64 "%s/%sartifacts.tar.gz", root, name,
                        export->iteration->number, inner, is_own ? "lisa_" : "");
    export->failures += !export_archive(json_get_text(upload, "url"), path, options->download,
                                        export->error ? NULL : &export->error);
}

static bool export_iteration(Iteration *iteration, void *context, G_GNUC_UNUSED GError **error)
{
    ArchiveExport *export = context;
    export->iteration = iteration;
    iteration_walk(iteration, &export->selection->filter, export_step, export);
    return true;
}

bool remote_report_export(const Report *report, const Selection *selection, GError **error)
{
    if (!selection_uses(selection, "export-logs"))
        return true;
    g_autoptr(GHashTable) uploads = artifacts_uploaded(report);
    ArchiveExport export = { selection, .uploads = uploads };
    Replay replay = { .only = selection->only, .iteration = export_iteration, .context = &export };
    bool ok = !g_hash_table_size(uploads) || report_replay(report, &replay, error);
    if (export.error)
        g_propagate_prefixed_error(ok ? error : NULL, export.error,
                                   "%u archives were not exported; the first: ", export.failures);
    return ok && !export.failures;
}

static json_t *chosen_steps(const Report *report, const Selection *selection)
{
    json_t *chosen = json_object();
    g_autoptr(GPtrArray) steps = report_stored_steps(report);
    for (size_t i = 0; i < steps->len; i++) {
        const char *name = json_get_text(steps->pdata[i], "name");
        const ShowOptions *options =
            selection_step_options(selection, name, json_get_text(steps->pdata[i], "cat"));
        if (options->upload_artifact)
            json_object_set(chosen, name, options->values);
    }
    return chosen;
}

bool remote_report_upload(const char *path, const Selection *selection, GError **error)
{
    if (!selection_uses(selection, "upload-artifact"))
        return true;
    if (http_is_url(path))
        return fail(error, "upload-artifact needs a local report, in which to record the URLs");
    g_autoptr(Report) report = NULL;
    g_autoptr(Journal) journal = service_check(error) ? journal_resume(path, &report, error) : NULL;
    if (!journal)
        return false;
    if (!authorship_is_ours(report->settings))
        return fail(error, "%s was not made by you, so the files that it names are not uploaded",
                    path);
    Uploader *uploader = uploader_new(path, chosen_steps(report, selection), NULL);
    bool ok = uploader_add_earlier(uploader, report, error) &&
              uploader_close(uploader, journal, error) &&
              (!uploader_failures(uploader) || fail(error, "not every artifact was uploaded"));
    uploader_free(uploader);
    return ok;
}
