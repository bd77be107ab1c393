#include "src/questions/run/export_cases.h"

#include "reports/count/case_filter.h"
#include "reports/file/artifacts.h"
#include "reports/file/merge.h"
#include "src/base/error.h"
#include "src/base/files.h"

#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    const RunAnswer *answer;
    const char *path;
    GHashTable *taken; /* steps of this iteration */
} CaseExport;

static void take_step(StepResult *step, G_GNUC_UNUSED const char *round, void *context)
{
    CaseExport *export = context;
    const ShowOptions *show =
        selection_step_options(export->answer->selection, step->name, step->cat);
    if (!step->is_test || g_strcmp0(show->export_db, export->path) == 0)
        g_hash_table_add(export->taken, step);
}

static void strip_step(StepResult *step, G_GNUC_UNUSED const char *round, void *context)
{
    g_array_set_size(step->attachments, 0);
    for (size_t i = 0; i < step->attempts->len; i++)
        g_array_index(step->attempts, Attempt, i).log.length = 0;
    if (g_hash_table_contains(((CaseExport *)context)->taken, step) || step->rounds)
        return;
    case_set_free(step->cases);
    step->cases = case_set_new();
    step_result_set_verdict(step, VERDICT_NA);
}

static bool adjust(Iteration *iteration, void *context)
{
    CaseExport *export = context;
    Selection *selection = export->answer->selection;
    case_filter_apply(selection, iteration);
    g_hash_table_remove_all(export->taken);
    iteration_walk(iteration, &selection->filter, take_step, export);
    iteration_walk(iteration, NULL, strip_step, export);
    return !selection->only || spans_contain(selection->only, iteration->number);
}

static bool write_db(const RunAnswer *answer, const char *path, GError **error)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    Report source = *answer->report;
    g_autoptr(json_t) header = source.header = json_copy(source.header);
    json_object_set_new(header, "exported_cases", json_true());
    source.adjust = adjust;
    source.adjust_context = &(CaseExport){ answer, path, taken };
    g_autoptr(GPtrArray) reports = g_ptr_array_new();
    g_ptr_array_add(reports, &source);

    struct stat status;
    bool is_new = stat(path, &status) < 0 || (S_ISREG(status.st_mode) && !status.st_size);
    g_autoptr(Report) earlier = is_new ? NULL : report_open(path, error);
    if (!is_new && !earlier)
        return false;
    if (earlier && !json_get_bool(earlier->header, "exported_cases"))
        return fail(error, "%s is a whole report, so it is left as it is", path);
    if (earlier)
        g_ptr_array_add(reports, earlier);
    if (earlier && !merge_check(reports, false, NULL))
        return fail(error, "%s holds another commit's cases; name a new file", path);
    return merge_reports(reports, path, true, &(Merged){ 0 }, error);
}

bool case_export_db(const RunAnswer *answer, GError **error)
{
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < answer->steps->len; i++) {
        const RunStep *step = &g_array_index(answer->steps, RunStep, i);
        const char *path = step->show->export_db;
        if (!step->tally->is_test || !path || !g_hash_table_add(written, (void *)path))
            continue;
        if (!(*path ? write_db(answer, path, error) : fail(error, "it needs a file's name")))
            return fail_prefixed(error, "export-db: ");
    }
    return true;
}

typedef struct {
    RunAnswer *answer;
    GHashTable *uploads;
    json_t *dumps; /* from each file's name to the ordered set of paths for it */
    const Iteration *iteration;
} ArtifactLister;

static void list_artifact(ArtifactLister *lister, const StepResult *step, const ShowOptions *show,
                          const char *recorded)
{
    const char *url = json_get_text(g_hash_table_lookup(lister->uploads, recorded), "url");
    const char *path = url && !g_file_test(recorded, G_FILE_TEST_EXISTS) ? url : recorded;
    const char *dump = show->dump_artifact_dirs;
    if (show->artifact_dirs || show->verbose) {
        ListedArtifact *artifact = g_malloc(sizeof *artifact + strlen(path) + 1);
        *artifact = (ListedArtifact){ lister->iteration->number, step->name };
        g_stpcpy(artifact->path, path);
        g_ptr_array_add(lister->answer->artifacts, artifact);
    }
    if (dump && !json_object_get(lister->dumps, dump))
        json_object_set_new_nocheck(lister->dumps, dump, json_object());
    if (dump)
        json_object_set_new_nocheck(json_object_get(lister->dumps, dump), path, json_null());
}

static void list_step(StepResult *step, G_GNUC_UNUSED const char *round, void *context)
{
    ArtifactLister *lister = context;
    const ShowOptions *show =
        selection_step_options(lister->answer->selection, step->name, step->cat);
    if (!step->is_test || (step->cases && !case_set_size(step->cases)) ||
        (step->verdict != VERDICT_BAD && show->only_issues))
        return;
    if (json_get_text(step->data, "artifacts"))
        list_artifact(lister, step, show, json_get_text(step->data, "artifacts"));
    g_autofree char *path = artifacts_of_iteration(lister->iteration);
    if (path)
        list_artifact(lister, step, show, path);
}

static bool list_iteration(Iteration *iteration, void *context, G_GNUC_UNUSED GError **error)
{
    ArtifactLister *lister = context;
    lister->iteration = iteration;
    iteration_walk(iteration, &lister->answer->selection->filter, list_step, lister);
    return true;
}

static bool append_keys(const char *name, json_t *paths, GError **error)
{
    FILE *file = fopen(name, "ae");
    if (!file)
        return fail_errno(error, "dump-artifact-dirs: cannot write '%s'", name);
    for (void *at = json_object_iter(paths); at; at = json_object_iter_next(paths, at))
        fprintf(file, "%s\n", json_object_iter_key(at));
    return fclose(file) == 0 || fail_errno(error, "dump-artifact-dirs: cannot write '%s'", name);
}

bool case_export_artifacts(RunAnswer *answer, GError **error)
{
    const Selection *selection = answer->selection;
    if (!selection_uses(selection, "show-artifact-dirs") &&
        !selection_uses(selection, "dump-artifact-dirs") && !selection_uses(selection, "verbose"))
        return true;
    g_autoptr(json_t) dumps = json_object();
    g_autoptr(GHashTable) uploads = artifacts_uploaded(answer->report);
    answer->artifacts = g_ptr_array_new_with_free_func(g_free);
    ArtifactLister lister = { answer, uploads, dumps, NULL };
    Replay replay = { .only = selection->only, .iteration = list_iteration, .context = &lister };
    if (!report_replay(answer->report, &replay, error))
        return false;
    const char *name;
    json_t *paths;
    json_object_foreach (dumps, name, paths)
        if (!append_keys(name, paths, error))
            return false;
    return true;
}
