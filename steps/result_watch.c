#include "steps/result_watch.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/secrets.h"
#include "src/base/walk.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

enum { ENDING_SIZE = 4096 };

/* A file as it was before the command. */
typedef struct {
    struct stat status;
    char *ending; /* a digest of its last bytes */
} Earlier;

struct ResultWatch {
    const json_t *given;
    GPtrArray *patterns; /* with variables expanded */
    GPtrArray *claims;
    char *dir;
    GHashTable *earlier; /* path to Earlier */
    GHashTable *prints;  /* fingerprint() of each of those */
};

static GMutex claims_lock;
static GHashTable *claims; /* the absolute patterns of the steps that are running */

static void release_claim(void *claim)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&claims_lock);
    g_hash_table_remove(claims, claim);
}

static bool claim(ResultWatch *watch, const char *pattern, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&claims_lock);
    g_autofree char *absolute = g_canonicalize_filename(pattern, watch->dir);
    if (!claims)
        claims = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_ptr_array_find_with_equal_func(watch->claims, absolute, g_str_equal, NULL))
        return true;
    if (g_hash_table_contains(claims, absolute))
        return fail(error,
                    "parallel iterations would share the results in %s; write them under "
                    "$BISECT_ARTIFACT_DIR",
                    pattern);
    g_hash_table_add(claims, absolute);
    g_ptr_array_add(watch->claims, g_steal_pointer(&absolute));
    return true;
}

/* $NAME and ${NAME}. */
static char *expand(const char *pattern, char **env, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = pattern; *at;) {
        bool is_braced = at[0] == '$' && at[1] == '{';
        size_t length =
            *at == '$' ? strspn(at + 1 + is_braced, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_")
                       : 0;
        if (!length || (is_braced && at[2 + length] != '}')) {
            g_string_append_c(out, *at++);
            continue;
        }
        g_autofree char *name = g_strndup(at + 1 + is_braced, length);
        if (!g_environ_getenv(env, name))
            return fail_null(error, "results: %s: $%s is not set", pattern, name);
        g_string_append(out, g_environ_getenv(env, name));
        at += 1 + length + 2 * is_braced;
    }
    return g_strdup(out->str);
}

/* A folder may hold other kinds of file too. */
static bool holds_results(const char *path, const ResultFormat *format)
{
    const ResultFormat *found;
    ResultInput input = { .path = path };
    if (g_str_has_suffix(path, "/"))
        return false;
    if (!result_format_recognise(&input, &found, NULL))
        return true; /* reading it will say why not */
    if (!found)
        return result_input_is_damaged(&input, path);
    return !format || found == format ||
           (g_str_has_suffix(found->name, "tap") && g_str_has_suffix(format->name, "tap"));
}

/* Of the files in a folder it takes all; or, given `results` for its gaps, those in the format. */
static GPtrArray *find_matches(const ResultWatch *watch, size_t index, const ResultFormat *format,
                               Results *results)
{
    GPtrArray *matches = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) paths = walk_pattern(watch->dir, watch->patterns->pdata[index]);
    for (size_t i = 0; i < paths->len; i++) {
        bool is_folder = g_file_test(paths->pdata[i], G_FILE_TEST_IS_DIR);
        g_autoptr(GError) cause = NULL;
        g_autoptr(GPtrArray) inside = is_folder ? walk_everything(paths->pdata[i], &cause) : NULL;
        if (cause && results)
            results_note_gap(results, "%s", cause->message);
        for (size_t j = 0; inside && j < inside->len; j++)
            if (!results || holds_results(inside->pdata[j], format))
                g_ptr_array_add(matches, g_strdup(inside->pdata[j]));
        if (g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR) ||
            !g_file_test(paths->pdata[i], G_FILE_TEST_EXISTS))
            g_ptr_array_add(matches, g_strdup(paths->pdata[i]));
    }
    return matches;
}

static char *digest_before(const char *path, uint64_t end)
{
    guchar bytes[ENDING_SIZE];
    size_t length = MIN(end, sizeof bytes);
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = fd >= 0 && read_all_at(fd, bytes, length, end - length);
    return ok ? g_compute_checksum_for_data(G_CHECKSUM_MD5, bytes, length) : NULL;
}

static void earlier_free(void *earlier)
{
    g_free(((Earlier *)earlier)->ending);
    g_free(earlier);
}

static int64_t micros_of(struct timespec time)
{
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

/* File times move in ticks, so a file written again within one would look untouched. */
static void outwait_tick(struct timespec changed)
{
    int64_t tick = changed.tv_nsec ? 1 : 2 * G_USEC_PER_SEC;
    for (struct timespec now; clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0; g_usleep(250)) {
        int64_t age = micros_of(now) - micros_of(changed);
        if (age >= tick || age < -G_USEC_PER_SEC / 50)
            return;
    }
}

/* What stays the same when a file is moved, linked, restored or given another mode; and, if its
 * content tells when it ran, when it is touched or copied. */
static char *fingerprint(const char *path, const struct stat *status, const char *ending)
{
    bool is_stamped;
    g_autofree char *start = result_input_digest(&(ResultInput){ .path = path }, "", &is_stamped);
    return g_strdup_printf("%s %s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT, start,
                           ending ? ending : "", (int64_t)status->st_size,
                           is_stamped ? 0 : micros_of(status->st_mtim));
}

static void remember(ResultWatch *watch, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return;
    Earlier earlier = { status, digest_before(path, status.st_size) };
    g_hash_table_insert(watch->earlier, g_strdup(path), g_memdup2(&earlier, sizeof earlier));
    g_hash_table_add(watch->prints, fingerprint(path, &status, earlier.ending));
    outwait_tick(status.st_ctim);
}

ResultWatch *result_watch_new(const json_t *patterns, const char *dir, char **env, GError **error)
{
    g_autoptr(ResultWatch) watch = g_new(ResultWatch, 1);
    *watch = (ResultWatch){ .given = patterns,
                            .patterns = g_ptr_array_new_with_free_func(g_free),
                            .claims = g_ptr_array_new_with_free_func(release_claim),
                            .dir = g_canonicalize_filename(dir ? dir : ".", NULL),
                            .prints = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                            .earlier = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                             earlier_free) };
    for (size_t i = 0; i < json_array_size(patterns); i++) {
        char *pattern = expand(json_string_value(json_array_get(patterns, i)), env, error);
        g_ptr_array_add(watch->patterns, pattern);
        if (!pattern || !claim(watch, pattern, error))
            return NULL;
        g_autoptr(GPtrArray) matches = find_matches(watch, i, NULL, NULL);
        for (size_t j = 0; j < matches->len; j++)
            remember(watch, matches->pdata[j]);
    }
    return g_steal_pointer(&watch);
}

void result_watch_free(ResultWatch *watch)
{
    g_ptr_array_unref(watch->patterns);
    g_ptr_array_unref(watch->claims);
    g_hash_table_unref(watch->earlier);
    g_hash_table_unref(watch->prints);
    g_free(watch->dir);
    g_free(watch);
}

typedef struct {
    const ResultWatch *watch;
    const ResultFormat *format;
    Spool *spool;
    StepResult *step;
    Results *results;
    GHashTable *names; /* of attachments */
} WatchedFiles;

/* Written again, it may also start as it did before: a run that crashed, then one that went on.
 * That is taken to be so only if neither part makes sense alone. */
static bool was_appended_to(const WatchedFiles *files, ResultInput input, uint64_t earlier_size)
{
    g_autoptr(Results) added = results_new();
    g_autoptr(Results) before = results_new();
    input.offset = earlier_size;
    results_read(added, files->format, &input, NULL);
    if (!added->gap && case_set_size(added->cases))
        return true;
    input.offset = 0;
    input.limit = earlier_size;
    results_read(before, files->format, &input, NULL);
    g_autofree char *reason = NULL;
    return results_verdict(before, &reason) == VERDICT_GOOD;
}

/* Where this trial's bytes start; -1 if it wrote none. */
static int64_t find_start(const WatchedFiles *files, const ResultInput *file)
{
    const Earlier *earlier = g_hash_table_lookup(files->watch->earlier, file->path);
    struct stat now;
    if (!g_hash_table_size(files->watch->prints) || stat(file->path, &now) < 0)
        return 0;
    g_autofree char *last_bytes = digest_before(file->path, now.st_size);
    g_autofree char *print = fingerprint(file->path, &now, last_bytes);
    if (g_hash_table_contains(files->watch->prints, print))
        return -1;
    if (!earlier || now.st_ino != earlier->status.st_ino)
        return 0;
    int64_t size = earlier->status.st_size;
    g_autofree char *ending = size && now.st_size > size ? digest_before(file->path, size) : NULL;
    return ending && g_strcmp0(ending, earlier->ending) == 0 && was_appended_to(files, *file, size)
               ? size
               : 0;
}

static const char *attachment_name(WatchedFiles *files, const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *numbered = g_strdup_printf("%u-%s", files->step->attachments->len + 1, base);
    const char *name = g_intern_string(base);
    return g_hash_table_add(files->names, (void *)name) ? name : g_intern_string(numbered);
}

static bool read_file(WatchedFiles *files, const char *path, GError **error)
{
    const char *name = attachment_name(files, path);
    ResultInput file = { .path = path };
    int64_t start = find_start(files, &file);
    if (start < 0) {
        results_note_gap(files->results, "%s is left from before: the step did not write it", name);
        return true;
    }
    file.offset = start;
    uint64_t spooled = spool_length(files->spool);
    g_autoptr(GError) cause = NULL;
    Masker masker = masker_for_spool(files->spool);
    if (!result_input_read(&file, masker_feed, &masker, &cause))
        results_note_gap(files->results, "%s", cause->message);
    masker_finish(&masker);
    ResultInput copy = { .name = name,
                         .log = spool_since(files->spool, spooled),
                         .root = files->watch->dir };
    step_result_attach(files->step, name, copy.log);
    if (!copy.log.length)
        results_note_gap(files->results, "%s is empty", name);
    return results_read(files->results, files->format, &copy, error);
}

/* False for a link to a file that was read, and for a copy whose content tells when it ran. */
static bool is_first_reading(GHashTable *read, const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return true;
    bool is_stamped;
    g_autofree char *ending = digest_before(path, status.st_size);
    g_autofree char *content =
        result_input_digest(&(ResultInput){ .path = path }, ending ? ending : "", &is_stamped);
    return g_hash_table_add(read, is_stamped ? g_steal_pointer(&content)
                                             : g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev,
                                                               (uintmax_t)status.st_ino));
}

bool result_watch_read(const ResultWatch *watch, const ResultFormat *format, Spool *spool,
                       StepResult *step, Results *results, GError **error)
{
    g_autoptr(GHashTable) read = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    WatchedFiles files = { watch, format, spool, step, results, names };
    for (size_t i = 0; i < watch->patterns->len; i++) {
        g_autoptr(GPtrArray) matches = find_matches(watch, i, format, results);
        for (size_t j = 0; j < matches->len; j++)
            if (is_first_reading(read, matches->pdata[j]) &&
                !read_file(&files, matches->pdata[j], error))
                return false;
        if (!matches->len)
            results_note_gap(results, "no result file matches %s",
                             json_string_value(json_array_get(watch->given, i)));
    }
    return true;
}
