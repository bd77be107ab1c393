#include "reports/import/result_files.h"

#include "reports/file/journal.h"
#include "reports/file/siblings.h"
#include "reports/import/result_source.h"
#include "src/base/error.h"
#include "src/base/walk.h"
#include "src/model/case_order.h"

static const char STEP_NAME[] = "results";

bool result_files_recognise(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return g_file_test(path, G_FILE_TEST_EXISTS);
    if (result_file_is_empty(path))
        return true;
    g_auto(ResultSource) source = { 0 };
    const ResultFormat *format = NULL;
    return !report_recognise(path) && result_source_open(&source, path, NULL) &&
           result_format_recognise(&source.input, &format, NULL) && format;
}

/* Files whose paths differ only in their digits. */
typedef struct {
    GPtrArray *paths;
    bool is_surveyed;
    const ResultFormat *format;                      /* of the first that holds results; or NULL */
    uint64_t with_cases, iterations, last_iteration; /* of those read so far */
} SimilarFiles;

static void similar_free(void *data)
{
    g_ptr_array_unref(((SimilarFiles *)data)->paths);
    g_free(data);
}

typedef struct {
    Journal *journal;
    Iteration *iteration; /* the one being filled; NULL between them */
    Results *results;
    uint64_t count, begun;
    GPtrArray *caseless; /* paths of whole files that hold no case */
    GPtrArray *order;
    GChecksum *identity; /* of the iteration's files so far */
    GHashTable *origins; /* of the iterations taken */
    GHashTable *similar; /* from the shape of a path to its SimilarFiles */
} ResultImport;

static void import_clear(ResultImport *import)
{
    journal_free(import->journal);
    iteration_free(import->iteration);
    g_clear_pointer(&import->results, results_free);
    g_ptr_array_unref(import->order);
    g_ptr_array_unref(import->caseless);
    g_checksum_free(import->identity);
    g_hash_table_unref(import->origins);
    g_hash_table_unref(import->similar);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ResultImport, import_clear)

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
    iteration->number = ++import->count;
    StepResult *step = step_result_new(STEP_NAME, "test", "test");
    step->is_test = true;
    g_ptr_array_add(iteration->steps, step);
    case_order_apply(import->order, &results->cases);
    step_take_results(step, results, false);
    if (!step->cases) /* no command ran that could stand in for them */
        step->cases = case_set_new();
    return journal_append(import->journal, iteration, error);
}

static void begin_iteration(ResultImport *import, const struct stat *status)
{
    import->begun++;
    g_checksum_reset(import->identity);
    import->results = results_new();
    import->iteration = iteration_new();
    import->iteration->serial = 1;
    import->iteration->start_ms = status->st_mtim.tv_sec * 1000;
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

static bool add_results(ResultImport *import, const ResultSource *source, const Results *found,
                        GError **error)
{
    bool is_alone = stands_alone(found);
    if (import->results && (is_alone || repeats_a_case(import->results->cases, found->cases)) &&
        !end_iteration(import, error))
        return false;
    if (!import->results)
        begin_iteration(import, &source->status);
    g_autofree char *identity = result_source_identity(source, found->cases);
    g_checksum_update(import->identity, (const guchar *)identity, -1);
    results_add_all(import->results, found);
    return !is_alone || end_iteration(import, error);
}

/* "run12/console.log" and "run3/console.log" have the same shape. */
static SimilarFiles *similar_files(ResultImport *import, const char *path)
{
    g_auto(GStrv) pieces = g_strsplit_set(path, G_CSET_DIGITS, -1);
    g_autofree char *shape = g_strjoinv("", pieces);
    SimilarFiles *similar = g_hash_table_lookup(import->similar, shape);
    if (!similar) {
        similar = g_new(SimilarFiles, 1);
        *similar = (SimilarFiles){ .paths = g_ptr_array_new() };
        g_hash_table_insert(import->similar, g_steal_pointer(&shape), similar);
    }
    return similar;
}

/* A file that cannot be read is reported when its turn comes. */
static const ResultFormat *format_of_similar(SimilarFiles *similar)
{
    size_t count = similar->is_surveyed || similar->paths->len == 1 ? 0 : similar->paths->len;
    for (size_t i = 0; i < count && !similar->format; i++) {
        g_auto(ResultSource) source = { 0 };
        if (result_source_open(&source, similar->paths->pdata[i], NULL))
            result_format_recognise(&source.input, &similar->format, NULL);
    }
    similar->is_surveyed = true;
    return similar->format;
}

static void note_place(ResultImport *import, const char *path, const Results *found)
{
    SimilarFiles *similar = similar_files(import, path);
    if (case_set_size(found->cases)) {
        similar->with_cases++;
        similar->iterations += similar->last_iteration != import->begun;
        similar->last_iteration = import->begun;
    } else if (!stands_alone(found)) {
        g_ptr_array_add(import->caseless, (void *)path);
    }
}

static bool add_file(ResultImport *import, const char *path, GError **error)
{
    g_auto(ResultSource) source = { 0 };
    const ResultFormat *own;
    if (!result_source_open(&source, path, error) ||
        !result_format_recognise(&source.input, &own, error))
        return false;
    /* Named like the others but holding nothing: that run broke early, perhaps in a panic. */
    const ResultFormat *format = own ? own : format_of_similar(similar_files(import, path));
    if (!format && !result_file_is_empty(path))
        return true;
    g_autoptr(Results) found = results_new();
    if (!own)
        results_note_gap(found, "%s holds no results in a known format", path);
    if (!results_read(found, format, &source.input, error))
        return false;
    if (source.is_cut)
        results_note_gap(found, "%s: the compressed data is cut off or damaged", path);
    if (!add_results(import, &source, found, error))
        return false;
    note_place(import, path, found);
    return true;
}

/* A shard may have no cases. Among files that are each of a run of their own, a run had none. */
static bool add_caseless_runs(ResultImport *import, GError **error)
{
    for (size_t i = 0; i < import->caseless->len; i++) {
        const char *path = import->caseless->pdata[i];
        const SimilarFiles *similar = similar_files(import, path);
        if (similar->iterations < 2 || similar->iterations < similar->with_cases)
            continue;
        g_auto(ResultSource) source = { 0 };
        g_autoptr(Results) found = results_new();
        results_note_gap(found, "%s holds no test case", path);
        if (!result_source_open(&source, path, error) ||
            !add_results(import, &source, found, error))
            return false;
    }
    return true;
}

static bool is_report(const char *path)
{
    g_autoptr(json_t) header = g_file_test(path, G_FILE_TEST_IS_REGULAR) && report_recognise(path)
                                   ? report_read_header(path, NULL)
                                   : NULL;
    return header;
}

static bool add_files(ResultImport *import, const GPtrArray *files, GPtrArray *reports,
                      GError **error)
{
    g_autoptr(GHashTable) found = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (size_t i = 0; i < files->len; i++) {
        char *path = files->pdata[i];
        if (is_sibling_of_any(path, found))
            continue;
        if (!is_report(path)) {
            g_ptr_array_add(others, path);
            g_ptr_array_add(similar_files(import, path)->paths, path);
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
    for (size_t i = 0; i < others->len; i++)
        if (!add_file(import, others->pdata[i], error))
            return false;
    return end_iteration(import, error) && add_caseless_runs(import, error);
}

static GPtrArray *list_files(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return walk_files(path, error);
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(files, g_strdup(path));
    return files;
}

Report *result_files_open(const char *path, GPtrArray *reports, GError **error)
{
    g_autoptr(json_t) settings = json_pack("{s{}s[{ssssss}]}", "options", "steps", "class", "test",
                                           "name", STEP_NAME, "cat", "test");
    g_autoptr(json_t) header = journal_header("run", settings);
    json_object_del(header, "created");
    g_auto(ResultImport) import = { .journal = journal_create_temporary(header, error),
                                    .order = g_ptr_array_new(),
                                    .caseless = g_ptr_array_new(),
                                    .identity = g_checksum_new(G_CHECKSUM_SHA256),
                                    .origins = g_hash_table_new(NULL, NULL),
                                    .similar = g_hash_table_new_full(g_str_hash, g_str_equal,
                                                                     g_free, similar_free) };
    g_autoptr(GPtrArray) files = import.journal ? list_files(path, error) : NULL;
    size_t earlier_reports = reports ? reports->len : 0;
    if (!files || !add_files(&import, files, reports, error))
        return NULL;
    if (!import.count && (!reports || reports->len == earlier_reports))
        error_set(error, "%s holds no JUnit XML, TAP, KTAP, go test -json or LAVA results", path);
    return import.count ? journal_read_back(import.journal, path, error) : NULL;
}
