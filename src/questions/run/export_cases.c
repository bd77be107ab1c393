#include "src/questions/run/export_cases.h"

#include "reports/file/artifacts.h"
#include "reports/file/merge.h"
#include "src/base/error.h"
#include "src/base/files.h"

#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    CaseFilter *filter;
    const Selection *selection;
    const char *path;
    GHashTable *taken; /* steps of this iteration */
} Export;

static void take_step(StepResult *step, G_GNUC_UNUSED const char *round, void *context)
{
    Export *export = context;
    const char *path = json_get_text(case_filter_options(export->filter, step), "export-db");
    if (!step->is_test || g_strcmp0(path, export->path) == 0)
        g_hash_table_add(export->taken, step);
}

static void strip_step(StepResult *step, G_GNUC_UNUSED const char *round, void *context)
{
    g_array_set_size(step->attachments, 0);
    for (size_t i = 0; i < step->attempts->len; i++)
        g_array_index(step->attempts, Attempt, i).log.length = 0;
    if (g_hash_table_contains(((Export *)context)->taken, step) || step->rounds)
        return;
    case_set_free(step->cases);
    step->cases = case_set_new();
    step_result_set_verdict(step, VERDICT_NA);
}

static bool adjust(Iteration *iteration, void *context)
{
    Export *export = context;
    case_filter_apply(export->filter, iteration);
    g_hash_table_remove_all(export->taken);
    iteration_walk(iteration, &export->selection->filter, take_step, export);
    iteration_walk(iteration, NULL, strip_step, export);
    return !export->selection->only || spans_contain(export->selection->only, iteration->number);
}

static bool write_db(CaseFilter *filter, const Selection *selection, const char *path,
                     GError **error)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    Report source = *case_filter_report(filter);
    g_autoptr(json_t) header = source.header = json_copy(source.header);
    json_object_set_new(header, "exported_cases", json_true());
    source.adjust = adjust;
    source.adjust_context = &(Export){ filter, selection, path, taken };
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

bool case_export_db(CaseFilter *filter, const Selection *selection, const Tally *tally,
                    GError **error)
{
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < tally->steps->len; i++) {
        const StepTally *step = tally->steps->pdata[i];
        g_autoptr(json_t) options = selection_step_options(selection, step->name, step->cat);
        const char *path = json_get_text(options, "export-db");
        if (!step->is_test || !path || !g_hash_table_add(written, g_strdup(path)))
            continue;
        if (!(*path ? write_db(filter, selection, path, error)
                    : fail(error, "it needs a file's name"))) {
            g_prefix_error(error, "export-db: ");
            return false;
        }
    }
    return true;
}

typedef struct {
    CaseFilter *filter;
    const Selection *selection;
    const Iteration *iteration;
    GHashTable *uploads;
    json_t *shown;
    json_t *dumps; /* from each file's name to the set of paths for it */
} Listing;

static void list_artifact(Listing *listing, const StepResult *step, const char *recorded)
{
    const char *url = json_get_text(g_hash_table_lookup(listing->uploads, recorded), "url");
    const char *path = url && !g_file_test(recorded, G_FILE_TEST_EXISTS) ? url : recorded;
    const json_t *options = case_filter_options(listing->filter, step);
    const char *dump = json_get_text(options, "dump-artifact-dirs");
    if (json_get_bool(options, "show-artifact-dirs") || json_get_bool(options, "verbose"))
        json_array_append_new(listing->shown,
                              json_pack("{sIsoso}", "iteration",
                                        (json_int_t)listing->iteration->number, "step",
                                        json_text(step->name), "path", json_text(path)));
    if (dump && !json_object_get(listing->dumps, dump))
        json_object_set_new_nocheck(listing->dumps, dump, json_object());
    if (dump)
        json_object_set_new_nocheck(json_object_get(listing->dumps, dump), path, json_null());
}

static void list_step(StepResult *step, G_GNUC_UNUSED const char *round, void *context)
{
    Listing *listing = context;
    if (!step->is_test || (step->cases && !case_set_size(step->cases)) ||
        (step->verdict != VERDICT_BAD &&
         json_get_bool(case_filter_options(listing->filter, step), "ignore-non-issue")))
        return;
    if (json_get_text(step->data, "artifacts"))
        list_artifact(listing, step, json_get_text(step->data, "artifacts"));
    g_autofree char *path = artifacts_of_iteration(listing->iteration);
    if (path)
        list_artifact(listing, step, path);
}

static bool list_iteration(Iteration *iteration, void *context, G_GNUC_UNUSED GError **error)
{
    Listing *listing = context;
    listing->iteration = iteration;
    iteration_walk(iteration, &listing->selection->filter, list_step, listing);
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

bool case_export_artifacts(json_t *answer, CaseFilter *filter, const Selection *selection,
                           GError **error)
{
    if (!selection_uses(selection, "show-artifact-dirs") &&
        !selection_uses(selection, "dump-artifact-dirs") && !selection_uses(selection, "verbose"))
        return true;
    g_autoptr(json_t) dumps = json_object();
    g_autoptr(GHashTable) uploads = artifacts_uploaded(case_filter_report(filter));
    Listing listing = { filter, selection, .uploads = uploads, .shown = json_array(),
                        .dumps = dumps };
    json_object_set_new(answer, "artifacts", listing.shown);
    Replay replay = { .only = selection->only, .iteration = list_iteration, .context = &listing };
    if (!report_replay(case_filter_report(filter), &replay, error))
        return false;
    const char *name;
    json_t *paths;
    json_object_foreach (dumps, name, paths)
        if (!append_keys(name, paths, error))
            return false;
    return true;
}
