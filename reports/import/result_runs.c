#include "reports/import/result_runs.h"

#include "reports/import/result_shards.h"
#include "src/base/text.h"

enum { SHORTEST_ID = 7 };

void result_file_free(ResultFile *file)
{
    g_clear_pointer(&file->results, results_free);
    g_clear_pointer(&file->copies, g_ptr_array_unref);
    g_free(file->shape);
    g_free(file->gap);
    g_free(file->digest);
    g_free(file->run);
    result_labels_clear(&file->labels);
    g_free(file);
}

/* The length of the number, date, commit id or UUID that starts at that place; or 0. */
static size_t number_length(const char *path, size_t at)
{
    size_t length = strspn(path + at, G_CSET_DIGITS "abcdef-");
    while (length && path[at + length - 1] == '-')
        length--;
    bool is_word = path[at] != '-' && (!at || !g_ascii_isalnum(path[at - 1])) &&
                   !g_ascii_isalnum(path[at + length]);
    bool is_id = is_word && length >= SHORTEST_ID && strcspn(path + at, G_CSET_DIGITS) < length;
    return is_id ? length : strspn(path + at, G_CSET_DIGITS);
}

/* Adds the text up to the next number to `shape`, and steps over that number. False at the end. */
static bool take_number(const char *path, size_t *at, GString *shape)
{
    for (; path[*at]; (*at)++) {
        size_t length = number_length(path, *at);
        if (length) {
            *at += length;
            return true;
        }
        g_string_append_c(shape, path[*at]);
    }
    return false;
}

char *path_shape(const char *path)
{
    GString *shape = g_string_new(NULL);
    for (size_t at = 0; take_number(path, &at, shape);)
        ;
    return g_string_free(shape, false);
}

static GHashTable *string_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

static int64_t nanos_of(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + time.tv_nsec);
}

/* What a file shares with its copy, if that kept the time. `place` narrows it down. */
static char *signature_of(const ResultFile *file, const char *place)
{
    return g_strdup_printf("%s %p %" G_GINT64_FORMAT " %s", file->digest, (void *)file->first_case,
                           file->is_stamped ? 0 : nanos_of(file->status.st_mtim), place);
}

static ResultFile *find_like(GHashTable *table, const ResultFile *file, const char *place)
{
    g_autofree char *signature = signature_of(file, place);
    return g_hash_table_lookup(table, signature);
}

/* Passing runs may well be equal, and written or unpacked within one tick of the clock. So a copy
 * must also show by its name, or by having been given its time after the original was made. */
static bool is_copy(GHashTable *table, const ResultFile *file)
{
    const ResultFile *oldest = find_like(table, file, "");
    if (file->is_stamped)
        return oldest != file;
    for (const char *at = file->inner; (at = strchr(at, '/'));)
        if (*++at && find_like(table, file, at))
            return true;
    int64_t changed = nanos_of(file->status.st_ctim);
    return file->status.st_mtim.tv_nsec && !g_str_equal(file->shape, oldest->shape) &&
           changed > nanos_of(file->status.st_mtim) && changed > nanos_of(oldest->status.st_ctim);
}

static void drop_copies(GPtrArray *files)
{
    g_autoptr(GHashTable) table = string_table_new(NULL);
    for (size_t i = 0; i < files->len; i++) {
        ResultFile *file = files->pdata[i];
        if (!file->counts)
            continue;
        const ResultFile *oldest = find_like(table, file, "");
        if (!oldest || (!file->is_stamped &&
                        nanos_of(file->status.st_ctim) < nanos_of(oldest->status.st_ctim)))
            g_hash_table_insert(table, signature_of(file, ""), file);
        g_hash_table_insert(table, signature_of(file, file->inner), file);
    }
    for (size_t i = 0; i < files->len; i++) {
        ResultFile *file = files->pdata[i];
        file->is_copy = file->counts && is_copy(table, file);
        file->original = file->is_copy && file->is_stamped ? find_like(table, file, "") : NULL;
        file->counts &= !file->is_copy;
    }
}

static bool has_same_content(const ResultFile *a, const ResultFile *b)
{
    return a->first_case == b->first_case && g_str_equal(a->digest, b->digest);
}

/* If the path has a word such as "backup": the file whose path is the same without it. `place` is
 * set to the path up to there if the word is a folder's, else to the word. */
static const ResultFile *find_original(GHashTable *paths, const GRegex *words,
                                       const ResultFile *file, char **place)
{
    g_autoptr(GMatchInfo) match = NULL;
    int start, end;
    if (!file->counts || !g_regex_match(words, file->inner, 0, &match) ||
        !g_match_info_fetch_pos(match, 0, &start, &end))
        return NULL;
    int from = strchr(file->inner + end - 1, '/') ? 0 : start;
    *place = g_strndup(file->inner + from, end - from);
    g_autofree char *path = g_strdup_printf("%.*s%s", start, file->inner, file->inner + end);
    return g_hash_table_lookup(paths, path);
}

/* Nothing but its name gives away a copy that has a new time. If any file in a backup differs from
 * its namesake, that holds earlier runs, and those that are equal are so by chance. */
static void drop_backups(GPtrArray *files)
{
    g_autoptr(GRegex) words = regex_compile("(?i)(?<![^/])(?:copy of |(?:copy|backups?|bak)/)|[-_. "
                                            "]+(?:copy|backup|bak|orig)(?![^./])|~$",
                                            NULL);
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) differing = string_table_new(NULL);
    for (size_t i = 0; i < files->len; i++)
        if (((ResultFile *)files->pdata[i])->counts)
            g_hash_table_insert(paths, (void *)((ResultFile *)files->pdata[i])->inner,
                                files->pdata[i]);
    for (size_t i = 0; i < files->len; i++) {
        g_autofree char *place = NULL;
        const ResultFile *original = find_original(paths, words, files->pdata[i], &place);
        if (original && !has_same_content(original, files->pdata[i]))
            g_hash_table_add(differing, g_steal_pointer(&place));
    }
    for (size_t i = 0; i < files->len; i++) {
        ResultFile *file = files->pdata[i];
        g_autofree char *place = NULL;
        file->is_copy |=
            find_original(paths, words, file, &place) && !g_hash_table_contains(differing, place);
        file->counts &= !file->is_copy;
    }
}

/* "a.xml" beside "a.trx" is the same run, converted for a CI system. */
static void drop_converted(GPtrArray *files)
{
    g_autoptr(GHashTable) originals = string_table_new(NULL);
    for (size_t i = 0; i < files->len; i++) {
        const ResultFile *file = files->pdata[i];
        if (file->first_case && g_str_has_suffix(file->inner, ".xml"))
            g_hash_table_add(originals, g_strdup_printf("%.*s.trx",
                                                        (int)(strlen(file->inner) - strlen(".xml")),
                                                        file->inner));
    }
    for (size_t i = 0; i < files->len; i++) {
        ResultFile *file = files->pdata[i];
        file->counts &= !g_hash_table_contains(originals, file->inner);
    }
}

/* If the paths first differ in a number: the shape before it, and where it ends in each. */
static char *find_differing_number(const char *a, const char *b, size_t *a_end, size_t *b_end)
{
    g_autoptr(GString) a_shape = g_string_new(NULL);
    g_autoptr(GString) b_shape = g_string_new(NULL);
    *a_end = *b_end = 0;
    while (take_number(a, a_end, a_shape) && take_number(b, b_end, b_shape) &&
           g_string_equal(a_shape, b_shape))
        if (*a_end != *b_end || memcmp(a, b, *a_end) != 0)
            return g_strdup(a_shape->str);
    return NULL;
}

static bool starts_alike(const ResultFile *a, const ResultFile *b, size_t length)
{
    return strncmp(a->inner, b->inner, length) == 0 && !g_ascii_isdigit(a->inner[length]);
}

/* A number in a path counts runs, not shards, if two of its values in a row have the same cases.
 * Returns the shapes that come before such numbers. */
static GHashTable *find_run_numbers(const GPtrArray *files)
{
    GHashTable *shapes = string_table_new(NULL);
    for (size_t i = 0; i < files->len; i++) {
        const ResultFile *file = files->pdata[i], *earlier = file->repeats;
        size_t earlier_end, end;
        g_autofree char *shape =
            file->counts && earlier
                ? find_differing_number(earlier->inner, file->inner, &earlier_end, &end)
                : NULL;
        if (!shape || g_hash_table_contains(shapes, shape))
            continue;
        const ResultFile *before = file;
        for (size_t j = i;
             before != earlier && (!before->first_case || starts_alike(before, file, end));)
            before = files->pdata[--j];
        if (starts_alike(before, earlier, earlier_end))
            g_hash_table_add(shapes, g_steal_pointer(&shape));
    }
    return shapes;
}

static void name_run(ResultFile *file, GHashTable *run_shapes)
{
    g_autoptr(GString) shape = g_string_new(NULL);
    size_t end = 0;
    for (size_t at = 0; take_number(file->inner, &at, shape);)
        end = g_hash_table_contains(run_shapes, shape->str) ? at : end;
    file->run = end ? g_strndup(file->inner, end) : NULL;
}

/* The files of one run. */
typedef struct {
    ResultFile *first;  /* the first that counts, or else the first */
    GHashTable *shapes; /* of those that count, to how many have it */
    bool has_cases, has_copies;
} RunFiles;

static void run_files_free(void *run)
{
    g_hash_table_unref(((RunFiles *)run)->shapes);
    g_free(run);
}

static size_t count_of(const RunFiles *run, const char *shape)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(run->shapes, shape));
}

static void add_to_run(RunFiles *run, ResultFile *file)
{
    run->has_copies |= file->is_copy;
    if (!file->counts)
        return;
    run->first = run->first->counts ? run->first : file;
    run->has_cases |= file->first_case != NULL;
    g_hash_table_insert(run->shapes, file->shape, GSIZE_TO_POINTER(count_of(run, file->shape) + 1));
}

/* The most files of that shape that at least half of the runs have. */
static size_t usual_count(const GPtrArray *runs, const char *shape)
{
    for (size_t count = 0;; count++) {
        size_t with_more = 0;
        for (size_t i = 0; i < runs->len; i++)
            with_more += count_of(runs->pdata[i], shape) > count;
        if (2 * with_more < runs->len)
            return count;
    }
}

static void note_gap(const RunFiles *run, const char *what, const char *name)
{
    ResultFile *file = run->first;
    if (!file->gap)
        file->gap = g_strdup_printf("%.*s%s %s%s", (int)(file->inner - file->path), file->path,
                                    file->run, what, name);
    file->counts = true;
}

/* Runs from before a file first came do not lack it, unless only the first is without it. */
static void find_missing_files(const GPtrArray *runs, const ResultFile *example)
{
    size_t usual = usual_count(runs, example->shape);
    bool is_expected = runs->len > 1 && count_of(runs->pdata[1], example->shape) >= usual;
    for (size_t i = 0; i < runs->len; i++) {
        const RunFiles *run = runs->pdata[i];
        if (count_of(run, example->shape) >= usual)
            is_expected = true;
        else if (is_expected && run->has_cases && !run->has_copies)
            note_gap(run, "has fewer files than other runs of those named like ", example->path);
    }
}

/* A stray file that is numbered like the runs is no run, but a folder is one. */
static void check_for_cases(const RunFiles *run)
{
    const ResultFile *first = run->first;
    if (!run->has_cases && !run->has_copies &&
        (first->counts || strchr(first->inner + strlen(first->run), '/')))
        note_gap(run, "holds no test case", "");
}

/* Files a run under its name, and once it has cases, in the series of those named like it. */
static void add_to_runs(GHashTable *runs, GHashTable *series, ResultFile *file)
{
    if (!g_hash_table_contains(runs, file->run)) {
        RunFiles run = { .first = file, .shapes = g_hash_table_new(g_str_hash, g_str_equal) };
        g_hash_table_insert(runs, file->run, g_memdup2(&run, sizeof run));
    }
    RunFiles *run = g_hash_table_lookup(runs, file->run);
    bool had_cases = run->has_cases;
    add_to_run(run, file);
    if (had_cases || !run->has_cases)
        return;
    g_autofree char *shape = path_shape(file->run);
    if (!g_hash_table_contains(series, shape))
        g_hash_table_insert(series, g_strdup(shape), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(series, shape), run);
}

static void find_missing(GPtrArray *files)
{
    g_autoptr(GHashTable) runs =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, run_files_free);
    g_autoptr(GHashTable) series = string_table_new((GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < files->len; i++)
        if (((ResultFile *)files->pdata[i])->run)
            add_to_runs(runs, series, files->pdata[i]);
    g_autoptr(GHashTable) checked = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < files->len; i++) {
        const ResultFile *file = files->pdata[i];
        if (!file->run)
            continue;
        check_for_cases(g_hash_table_lookup(runs, file->run));
        g_autofree char *shape = file->counts && file->first_case ? path_shape(file->run) : NULL;
        if (shape && g_hash_table_add(checked, file->shape))
            find_missing_files(g_hash_table_lookup(series, shape), file);
    }
}

void result_runs_find(GPtrArray *files)
{
    drop_copies(files);
    drop_backups(files);
    drop_converted(files);
    g_autoptr(GHashTable) run_shapes = find_run_numbers(files);
    for (size_t i = 0; i < files->len; i++)
        name_run(files->pdata[i], run_shapes);
    find_missing(files);
    result_shards_check(files);
}
