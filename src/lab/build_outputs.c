#include "src/lab/build_outputs.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/walk.h"
#include "src/space/products.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char *top; /* with no link in it */
    GHashTable *paths, *followed;
    char *stray; /* a match that is not in the worktree */
    GError *error;
} OutputList;

static void output_list_clear(OutputList *list)
{
    g_free(list->top);
    g_hash_table_unref(list->paths);
    g_hash_table_unref(list->followed);
    g_free(list->stray);
    g_clear_error(&list->error);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutputList, output_list_clear)

static bool add_match(OutputList *list, const char *path);

/* The next place that a link leads to, which may be another link. */
static bool add_target(OutputList *list, const char *link)
{
    g_autofree char *text = g_file_read_link(link, NULL);
    g_autofree char *folder = g_path_get_dirname(link);
    g_autofree char *target = text ? g_canonicalize_filename(text, folder) : NULL;
    g_autofree char *real = realpath(link, NULL);
    return !target || !real || !g_hash_table_add(list->followed, g_strdup(link)) ||
           add_match(list, target) || add_match(list, real);
}

/* A link in a folder brings a file along, but not a folder, which may well be the sources. */
static void add_entry(OutputList *list, const char *path)
{
    const char *name = path_below(list->top, path);
    if (g_str_equal(name, ".git") || !g_hash_table_add(list->paths, g_strdup(name)))
        return;
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            add_target(list, path);
        return;
    }
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return;
    g_autoptr(GDir) dir = g_dir_open(path, 0, list->error ? NULL : &list->error);
    for (const char *entry; dir && (entry = g_dir_read_name(dir));) {
        g_autofree char *below = g_build_filename(path, entry, NULL);
        add_entry(list, below);
    }
}

/* A path through a link stands for that link and all that it leads to. False if that is outside. */
static bool add_match(OutputList *list, const char *path)
{
    const char *name = path_below(list->top, path);
    if (!name || !*name)
        return false;
    for (const char *end = name; *end;) {
        end = strchrnul(end + 1, '/');
        g_autofree char *part = g_strndup(path, end - path);
        if (!g_file_test(part, G_FILE_TEST_IS_SYMLINK))
            continue;
        add_entry(list, part);
        g_autofree char *real = realpath(part, NULL);
        return !real || (add_match(list, real) && add_target(list, part));
    }
    add_entry(list, path);
    return true;
}

static char *real_path(const char *path)
{
    char *real = realpath(path, NULL);
    return real ? real : g_strdup(path);
}

static OutputList find_outputs(const OutputTree *tree)
{
    OutputList list = { real_path(tree->top),
                        .paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        .followed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    g_autofree char *dir = real_path(tree->dir);
    for (char **pattern = tree->patterns; *pattern; pattern++) {
        g_autoptr(GPtrArray) found = walk_pattern(dir, *pattern);
        for (size_t i = 0; i < found->len; i++) {
            g_autofree char *path = g_canonicalize_filename(found->pdata[i], dir);
            if (!add_match(&list, path) && !list.stray)
                list.stray = g_strdup(*pattern);
        }
    }
    return list;
}

static int compare_bytes(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A folder comes before what it holds. */
static GPtrArray *sorted_paths(const OutputList *list)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, list->paths);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);)
        g_ptr_array_add(paths, g_strdup(path));
    g_ptr_array_sort(paths, compare_bytes);
    return paths;
}

static char *mark_of(const char *top)
{
    return g_strconcat(top, ".building", NULL);
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

/* Not for shared folders such as /tmp, nor for the files of /proc and /sys, which have no blocks.
 */
static bool was_written(const char *path, struct timespec since)
{
    struct stat status;
    if (lstat(path, &status) < 0 || status.st_uid != geteuid() || status.st_mode & S_ISVTX)
        return false;
    if (!S_ISDIR(status.st_mode))
        return S_ISREG(status.st_mode) && status.st_blocks && is_before(since, status.st_ctim);
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *below = g_build_filename(path, name, NULL);
        if (was_written(below, since))
            return true;
    }
    return false;
}

/* A link in a folder may lead out to the system's files, but not to what the build has written. */
static char *find_link_to_product(const OutputList *list, const char *top)
{
    g_autofree char *mark = mark_of(top);
    struct stat began;
    if (stat(mark, &began) < 0)
        return NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, list->paths);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);) {
        g_autofree char *path = g_build_filename(list->top, name, NULL);
        g_autofree char *real =
            g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? realpath(path, NULL) : NULL;
        if (real && !path_below(list->top, real) && !path_below(real, list->top) &&
            was_written(real, began.st_mtim))
            return g_strdup(name);
    }
    return NULL;
}

GPtrArray *build_outputs_list(const OutputTree *tree, GError **error)
{
    g_auto(OutputList) list = find_outputs(tree);
    if (list.error)
        return fail_null(error, "cannot keep the build: %s", list.error->message);
    if (!list.stray)
        list.stray = find_link_to_product(&list, tree->top);
    if (list.stray)
        return fail_null(error,
                         "outputs: '%s' leads out of the worktree, where another commit's build "
                         "could change it; have the build copy it in",
                         list.stray);
    return sorted_paths(&list);
}

/* Some builds leave folders that are read-only. */
static bool remove_entry(const char *path)
{
    if (remove(path) == 0 || errno == ENOENT || errno == ENOTEMPTY || errno == EEXIST)
        return true;
    g_autofree char *parent = g_path_get_dirname(path);
    return errno == EACCES && chmod(parent, 0755) == 0 && (remove(path) == 0 || errno == ENOTEMPTY);
}

bool build_outputs_remove(const OutputTree *tree, GError **error)
{
    g_auto(OutputList) list = find_outputs(tree);
    if (!g_hash_table_size(list.paths))
        return true;
    g_auto(GStrv) tracked = products_tracked(tree->top, error);
    if (!tracked)
        return false;
    for (char **path = tracked; *path; path++)
        g_hash_table_remove(list.paths, *path);
    g_autoptr(GPtrArray) paths = sorted_paths(&list);
    for (size_t i = paths->len; i-- > 0;) {
        g_autofree char *path = g_build_filename(tree->top, paths->pdata[i], NULL);
        if (!remove_entry(path))
            return fail_errno(error, "cannot remove %s, an output of an earlier build", path);
    }
    return true;
}

static bool remove_written_since(const char *top, struct timespec since, GError **error)
{
    g_auto(GStrv) paths = products_untracked(top, error);
    for (char **path = paths; path && *path; path++) {
        g_autofree char *file = g_build_filename(top, *path, NULL);
        struct stat status;
        if (lstat(file, &status) == 0 && !is_before(status.st_ctim, since) && !remove_entry(file))
            return fail_errno(error, "cannot remove %s, which an unfinished build left", file);
    }
    return paths;
}

bool build_note_start(const char *top, GError **error)
{
    g_autofree char *mark = mark_of(top);
    struct stat status;
    return (stat(mark, &status) < 0 || remove_written_since(top, status.st_mtim, error)) &&
           file_write(mark, "\n", 1, error);
}

void build_note_success(const char *top)
{
    g_autofree char *mark = mark_of(top);
    unlink(mark);
}
