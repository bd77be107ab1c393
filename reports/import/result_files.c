#include "reports/import/result_files.h"

#include "reports/file/journal.h"
#include "reports/file/siblings.h"
#include "reports/import/result_runs.h"
#include "reports/import/result_samples.h"
#include "reports/import/result_source.h"
#include "src/base/error.h"
#include "src/base/walk.h"
#include "src/model/case_order.h"

#include <inttypes.h>

static const char STEP_NAME[] = "results";

enum { KEPT_CASES = 1 << 19 }; /* files past this many are read twice, to bound memory */

static bool is_report(const char *path)
{
    g_autoptr(json_t) header = g_file_test(path, G_FILE_TEST_IS_REGULAR) && report_recognise(path)
                                   ? report_read_header(path, NULL)
                                   : NULL;
    return header;
}

bool result_files_recognise(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_file_test(path, G_FILE_TEST_EXISTS);
    g_auto(ResultSource) source = { 0 };
    const ResultFormat *format = NULL;
    if (!result_source_open(&source, path, NULL))
        return false;
    if (report_recognise(path)) /* as an empty file is too */
        return !is_report(path) && result_input_is_damaged(&source.input, path);
    return result_format_recognise(&source.input, &format, NULL) &&
           (format || !source.is_cut || result_input_is_damaged(&source.input, path));
}

typedef struct {
    Journal *journal;
    GPtrArray *files;    /* of ResultFile */
    GHashTable *formats; /* from a shape of path to the format of the first such file with one */
    GHashTable *owners;  /* from a case's name to the last file that has it */
    size_t kept_cases;
    Iteration *iteration; /* the one being filled; NULL between them */
    Results *results;
    const char *run; /* of its files; may be NULL */
    uint64_t count;
    GPtrArray *order;
    json_t *paths;       /* of the iteration's files so far */
    json_t *sources;     /* for each iteration taken: its number, time and files */
    GChecksum *identity; /* of the iteration's files so far */
    GHashTable *origins; /* of the iterations taken */
    bool with_case_times;
} ResultImport;

static void import_clear(ResultImport *import)
{
    journal_free(import->journal);
    iteration_free(import->iteration);
    g_clear_pointer(&import->results, results_free);
    g_ptr_array_unref(import->order);
    json_decref(import->paths);
    json_decref(import->sources);
    g_ptr_array_unref(import->files);
    g_checksum_free(import->identity);
    g_hash_table_unref(import->origins);
    g_hash_table_unref(import->formats);
    g_hash_table_unref(import->owners);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ResultImport, import_clear)

static bool append_iteration(ResultImport *import, Iteration *iteration, Results *results,
                             GError **error)
{
    iteration->number = ++import->count;
    StepResult *step = step_result_new(STEP_NAME, "test", "test");
    step->is_test = true;
    g_ptr_array_set_size(iteration->steps, 0);
    g_ptr_array_add(iteration->steps, step);
    case_order_apply(import->order, &results->cases);
    step_take_results(step, results, false);
    if (!step->cases) /* no command ran that could stand in for them */
        step->cases = case_set_new();
    json_array_append_new(import->sources,
                          json_pack("{sIsIso}", "iteration", (json_int_t)iteration->number, "start",
                                    (json_int_t)iteration->start_ms, "paths",
                                    json_copy(import->paths)));
    return journal_append(import->journal, iteration, error);
}

static bool end_iteration(ResultImport *import, GError **error)
{
    g_autoptr(Iteration) iteration = g_steal_pointer(&import->iteration);
    g_autoptr(Results) results = g_steal_pointer(&import->results);
    if (!iteration)
        return true;
    g_autofree char *digest = g_strndup(g_checksum_get_string(import->identity), 16);
    iteration->origin = iteration_origin(digest);
    if (!g_hash_table_add(import->origins, (void *)iteration->origin))
        return true;
    if (!results->samples_are_runs || !results->measurements || results->gap)
        return append_iteration(import, iteration, results, error);
    g_autoptr(GPtrArray) runs = results_split_runs(results);
    for (size_t i = 0; i < runs->len; i++, iteration->serial++)
        if (!append_iteration(import, iteration, runs->pdata[i], error))
            return false;
    return true;
}

static void begin_iteration(ResultImport *import, const ResultFile *file)
{
    import->run = NULL;
    json_array_clear(import->paths);
    g_checksum_reset(import->identity);
    import->results = results_new();
    import->iteration = iteration_new();
    import->iteration->serial = 1;
    int64_t time_ms = file->labels.time_ms ? file->labels.time_ms : time_in_path(file->inner, NULL);
    import->iteration->start_ms = time_ms ? time_ms : file->status.st_mtim.tv_sec * 1000;
}

static bool repeats_a_case(CaseSet *earlier, const CaseSet *cases)
{
    for (size_t i = 0; i < case_set_size(cases); i++)
        if (case_set_find(earlier, case_set_at(cases, i)->name))
            return true;
    return false;
}

/* A run that broke before any case had a name is a run all the same. */
static bool stands_alone(const Results *results)
{
    size_t count = case_set_size(results->cases);
    return count ? case_is_unnamed(case_set_at(results->cases, 0)->name)
                 : results->gap || results->fault;
}

/* The content if it tells which run it is. Otherwise the path and time stand in, as a passing TAP
 * file is the same every time. */
static char *identity_of(const ResultFile *file)
{
    if (file->is_stamped)
        return g_strdup(file->digest);
    if (S_ISFIFO(file->status.st_mode) || S_ISSOCK(file->status.st_mode) ||
        S_ISCHR(file->status.st_mode))
        return g_uuid_string_random();
    g_autofree char *real = realpath(file->path, NULL);
    return g_strdup_printf("%s %" PRId64 ".%09ld", real ? real : file->path,
                           (int64_t)file->status.st_mtim.tv_sec, file->status.st_mtim.tv_nsec);
}

static Results *read_source(bool with_case_times, const ResultFile *file,
                            const ResultFormat *format, ResultSource *source, GError **error)
{
    g_autoptr(Results) found = results_new();
    found->wants_case_times = with_case_times;
    if (!file->format)
        results_note_gap(found, "%s " HOLDS_NO_RESULTS, file->path);
    if (format && !results_read(found, format, &source->input, error))
        return NULL;
    if (source->is_cut)
        results_note_gap(found, "%s: the compressed data is cut off or damaged", file->path);
    return g_steal_pointer(&found);
}

static void note_cases(ResultImport *import, ResultFile *file, const CaseSet *cases)
{
    size_t repeated = 0;
    for (size_t i = 0; i < case_set_size(cases); i++) {
        void *name = (void *)case_set_at(cases, i)->name;
        const ResultFile *owner = g_hash_table_lookup(import->owners, name);
        repeated += owner != NULL;
        file->repeats = file->repeats ? file->repeats : owner;
        file->first_case = i ? file->first_case : name;
        g_hash_table_insert(import->owners, name, file);
    }
    if (2 * repeated < case_set_size(cases))
        file->repeats = NULL;
}

/* Reads a file that counts, to learn what result_runs_find() needs. */
static bool survey(ResultImport *import, ResultFile *file, const ResultFormat *format,
                   ResultSource *source, GError **error)
{
    g_autoptr(Results) found = read_source(import->with_case_times, file, format, source, error);
    if (!found)
        return false;
    g_autoptr(GString) totals = g_string_new(NULL); /* a log may have grown */
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        g_string_append_printf(totals, " %" PRIu64, case_set_total(found->cases, outcome));
    file->digest = result_input_digest(&source->input, totals->str, &file->is_stamped);
    file->counts = true;
    g_autoptr(GString) start = result_input_start(&source->input);
    file->labels = result_labels_read(start);
    if (file->format)
        note_cases(import, file, found->cases);
    if (!file->format || import->kept_cases < KEPT_CASES) {
        import->kept_cases += case_set_size(found->cases);
        file->results = g_steal_pointer(&found);
    }
    return true;
}

static bool is_folder_or_lost(const char *path)
{
    return g_str_has_suffix(path, "/") || !g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool survey_if_recognised(ResultImport *import, ResultFile *file, GError **error)
{
    g_auto(ResultSource) source = { 0 };
    if (is_folder_or_lost(file->path))
        return true;
    if (!result_source_open(&source, file->path, error) ||
        !result_format_recognise(&source.input, &file->format, error))
        return false;
    file->status = source.status;
    file->is_damaged =
        !file->format && (source.is_cut || result_input_is_damaged(&source.input, file->path));
    if (file->format && !g_hash_table_contains(import->formats, file->shape))
        g_hash_table_insert(import->formats, file->shape, (void *)file->format);
    return !file->format || survey(import, file, file->format, &source, error);
}

/* Named like the others but holding nothing: that run broke early, perhaps in a panic. */
static bool survey_if_expected(ResultImport *import, ResultFile *file, GError **error)
{
    const ResultFormat *format = g_hash_table_lookup(import->formats, file->shape);
    g_auto(ResultSource) source = { 0 };
    if (!g_file_test(file->path, G_FILE_TEST_EXISTS)) {
        file->gap = g_strdup_printf("%s is a link to nothing", file->path);
        file->digest = g_strdup(file->path);
        file->counts = true;
        lstat(file->path, &file->status);
        return true;
    }
    return (!format && !file->is_damaged) || (result_source_open(&source, file->path, error) &&
                                              survey(import, file, format, &source, error));
}

Results *result_file_take(ResultFile *file, bool with_case_times, GError **error)
{
    g_auto(ResultSource) source = { 0 };
    Results *found = g_steal_pointer(&file->results);
    if (!found && !file->format)
        found = results_new();
    else if (!found && result_source_open(&source, file->path, error))
        found = read_source(with_case_times, file, file->format, &source, error);
    if (found && file->gap)
        results_note_gap(found, "%s", file->gap);
    return found;
}

static bool add_file(ResultImport *import, ResultFile *file, GError **error)
{
    g_autoptr(Results) found = result_file_take(file, import->with_case_times, error);
    if (!found)
        return false;
    bool is_alone = !file->run && stands_alone(found);
    bool is_of_another_run = g_strcmp0(import->run, file->run) != 0;
    if (import->results &&
        (is_alone || is_of_another_run || repeats_a_case(import->results->cases, found->cases)) &&
        !end_iteration(import, error))
        return false;
    if (!import->results)
        begin_iteration(import, file);
    import->run = file->run;
    g_autofree char *identity = identity_of(file);
    g_checksum_update(import->identity, (const guchar *)identity, -1);
    results_add_all(import->results, found);
    json_array_append_new(import->paths, json_text(file->path));
    return !is_alone || end_iteration(import, error);
}

static bool survey_all(ResultImport *import, GError **error)
{
    GPtrArray *files = import->files;
    for (size_t i = 0; i < files->len; i++)
        if (!survey_if_recognised(import, files->pdata[i], error))
            return false;
    for (size_t i = 0; i < files->len; i++)
        if (!((ResultFile *)files->pdata[i])->counts &&
            !survey_if_expected(import, files->pdata[i], error))
            return false;
    result_runs_find(files);
    return true;
}

static bool add_iterations(ResultImport *import, GError **error)
{
    GPtrArray *files = import->files;
    if (!survey_all(import, error))
        return false;
    for (size_t i = 0; i < files->len; i++)
        if (((ResultFile *)files->pdata[i])->counts && !add_file(import, files->pdata[i], error))
            return false;
    return end_iteration(import, error);
}

static void list_file(ResultImport *import, const char *path, const char *folder)
{
    ResultFile *file = g_new0(ResultFile, 1);
    file->path = path;
    file->inner = g_str_has_prefix(path, folder) ? path + strlen(folder) : path;
    file->inner += *file->inner == '/';
    file->shape = path_shape(file->inner);
    g_ptr_array_add(import->files, file);
}

static bool sort_files(ResultImport *import, const char *folder, const GPtrArray *files,
                       GPtrArray *reports, GError **error)
{
    g_autoptr(GHashTable) found = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < files->len; i++) {
        char *path = files->pdata[i];
        if (is_sibling_of_any(path, found))
            continue;
        if (!is_report(path)) {
            list_file(import, path, folder);
        } else if (reports) {
            g_ptr_array_add(reports, g_strdup(path));
            g_hash_table_add(found, path);
        } else {
            return fail(error,
                        "%s is a report: name it alone, or join the folder's contents with "
                        "`bisector merge`",
                        path);
        }
    }
    return true;
}

static GPtrArray *list_files(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return walk_everything(path, error);
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(files, g_strdup(path));
    return files;
}

static ResultImport import_new(Journal *journal, bool with_case_times)
{
    return (ResultImport){ .journal = journal,
                           .with_case_times = with_case_times,
                           .order = g_ptr_array_new(),
                           .paths = json_array(),
                           .sources = json_array(),
                           .files =
                               g_ptr_array_new_with_free_func((GDestroyNotify)result_file_free),
                           .identity = g_checksum_new(G_CHECKSUM_SHA256),
                           .origins = g_hash_table_new(NULL, NULL),
                           .formats = g_hash_table_new(g_str_hash, g_str_equal),
                           .owners = g_hash_table_new(NULL, NULL) };
}

/* With several operands, their own names are part of what tells their files apart. One that is
 * named twice counts once. */
static bool list_operands(ResultImport *import, char *const *paths, GPtrArray *names,
                          GPtrArray *reports, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (char *const *path = paths; *path; path++) {
        GPtrArray *listed = list_files(*path, error);
        if (!listed)
            return false;
        for (size_t i = 0; i < listed->len; i++) {
            char *real = paths[1] ? realpath(listed->pdata[i], NULL) : NULL;
            if (!real || g_hash_table_add(seen, real))
                g_ptr_array_add(files, listed->pdata[i]);
        }
        g_ptr_array_extend_and_steal(names, listed);
    }
    if (paths[1])
        g_ptr_array_sort(files, compare_naturally);
    return sort_files(import, paths[1] ? "" : paths[0], files, reports, error);
}

static void keep_copy(ResultFile *copy)
{
    ResultFile *original = copy->original;
    if (!original->copies)
        original->copies = g_ptr_array_new_with_free_func((GDestroyNotify)result_file_free);
    g_clear_pointer(&copy->results, results_free);
    g_ptr_array_add(original->copies, copy);
}

GPtrArray *result_files_survey(char *const *paths, GPtrArray *names, GPtrArray *reports,
                               bool with_case_times, GError **error)
{
    g_auto(ResultImport) import = import_new(NULL, with_case_times);
    if (*paths &&
        (!list_operands(&import, paths, names, reports, error) || !survey_all(&import, error)))
        return NULL;
    GPtrArray *files = g_ptr_array_new_with_free_func((GDestroyNotify)result_file_free);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func((GDestroyNotify)result_file_free);
    for (size_t i = 0; i < import.files->len; i++) {
        ResultFile *file = import.files->pdata[i];
        file->repeats = NULL;
        if (file->counts)
            g_ptr_array_add(files, file);
        else if (file->original)
            keep_copy(file);
        else
            g_ptr_array_add(others, file);
    }
    g_ptr_array_set_free_func(import.files, NULL);
    return files;
}

Report *result_files_read(const char *path, GPtrArray *reports, bool with_case_times,
                          GError **error)
{
    return result_files_read_all((char *[]){ (char *)path, NULL }, reports, with_case_times, error);
}

Report *result_files_read_all(char *const *paths, GPtrArray *reports, bool with_case_times,
                              GError **error)
{
    const char *path = paths[0];
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(json_t) settings = json_pack("{s{}s[{ssssss}]}", "options", "steps", "class", "test",
                                           "name", STEP_NAME, "cat", "test");
    g_autoptr(json_t) header = journal_header("run", settings);
    json_object_del(header, "created");
    json_object_set_new(header, "files", json_from_strv((const char *const *)paths));
    g_auto(ResultImport) import =
        import_new(journal_create_temporary(header, error), with_case_times);
    size_t earlier_reports = reports ? reports->len : 0;
    if (!import.journal || !list_operands(&import, paths, names, reports, error) ||
        !add_iterations(&import, error))
        return NULL;
    if (!import.count && (!reports || reports->len == earlier_reports))
        error_set(error, "%s: not a bisector report, and it " HOLDS_NO_RESULTS, path);
    Report *report = import.count ? journal_read_back(import.journal, path, error) : NULL;
    if (report)
        report->sources = json_incref(import.sources);
    return report;
}
