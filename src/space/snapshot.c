#include "src/space/snapshot.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/process.h"
#include "src/base/walk.h"
#include "src/space/products.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SIZE_LIMIT_MB = 1000 };

/* A file that is dated this long before it was last touched has brought its date along. */
enum { BROUGHT_SECONDS = 60 };

/* Python environments and the build folders of CMake and Meson name their own path. A copy would
 * install or build in the original, and go on running what it had. */
static bool is_bound(const char *folder)
{
    return folder_has(folder, "pyvenv.cfg") || folder_has(folder, "meson-private") ||
           (folder_has(folder, "CMakeCache.txt") && !folder_has(folder, "CMakeLists.txt"));
}

static bool is_copied(const char *dir, const char *name, const char *const *left_out)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return !g_str_equal(name, ".git") && !is_bound(path) && !g_strv_contains(left_out, path);
}

/* In natural order. With no `left_out`, it lists them all. */
static char **list_entries(const char *dir, const char *const *left_out, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(dir, 0, error);
    if (!entries)
        return NULL;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *name; (name = g_dir_read_name(entries));)
        if (!left_out || is_copied(dir, name, left_out))
            g_strv_builder_add(names, name);
    char **sorted = g_strv_builder_end(names);
    qsort(sorted, g_strv_length(sorted), sizeof *sorted, compare_naturally);
    return sorted;
}

/* The output of a command whose words end with `names`; nothing if there are none. */
static char *run_on(const char *dir, const char *const *words, char **names, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)words);
    g_strv_builder_addv(builder, (const char **)names);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    ChildSpec child = { (const char *const *)argv, .dir = dir };
    return *names ? process_capture(&child, NULL, error) : g_strdup("");
}

static bool check_size(const char *dir, char **names, GError **error)
{
    g_autofree char *sizes = run_on(
        dir,
        (const char *[]){ "du", "--apparent-size", "--summarize", "--total", "-BMB", "--", NULL },
        names, error);
    const char *total = sizes ? strrchr(g_strchomp(sizes), '\n') : NULL;
    if (total && g_ascii_strtoull(total, NULL, 10) > SIZE_LIMIT_MB)
        return fail(error, "it is larger than the limit of %d MB", SIZE_LIMIT_MB);
    return sizes;
}

static bool copy_into(const char *dir, char **names, const char *copy, GError **error)
{
    const char *words[] = { "cp", "--archive", "--reflink=auto", "-t", copy, "--", NULL };
    g_autofree char *output = remove_tree(copy, error) && make_dirs(copy, error)
                                  ? run_on(dir, words, names, error)
                                  : NULL;
    return output;
}

typedef struct {
    char *path;
    bool was_written_here; /* and not unpacked, or copied with its date */
    int64_t date_ns;
} Dated;

typedef struct {
    const char *dir, *snapshot;
    GArray *files; /* of Dated */
    GChecksum *digest;
} FolderScan;

static void add_to_digest(GChecksum *digest, const char *path, const char *name,
                          const struct stat *info)
{
    g_autofree char *content =
        S_ISREG(info->st_mode) ? products_digest_of(path) : g_file_read_link(path, NULL);
    g_autofree char *line =
        g_strdup_printf("%s %o %s\n", name, info->st_mode & S_IXUSR, content ? content : "");
    g_checksum_update(digest, (const guchar *)line, -1);
}

static void note_file(FolderScan *survey, const char *name, const struct stat *info)
{
    g_autofree char *original = g_build_filename(survey->dir, name, NULL);
    struct stat there;
    Dated file = { g_build_filename(survey->snapshot, name, NULL),
                   lstat(original, &there) == 0 &&
                       there.st_ctime - there.st_mtime < BROUGHT_SECONDS,
                   info->st_mtim.tv_sec * 1000000000LL + info->st_mtim.tv_nsec };
    g_array_append_val(survey->files, file);
    add_to_digest(survey->digest, file.path, name, info);
}

/* Notes all files at or below `name`, and removes the bound folders among them. */
static bool survey_entry(FolderScan *survey, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(survey->snapshot, name, NULL);
    struct stat info;
    if (lstat(path, &info) != 0)
        return fail_errno(error, "cannot read %s", path);
    if (!S_ISDIR(info.st_mode)) {
        note_file(survey, name, &info);
        return true;
    }
    if (is_bound(path))
        return remove_tree(path, error);
    if (g_str_has_suffix(path, "/.git")) /* even `git status` writes in it */
        return true;
    g_auto(GStrv) names = list_entries(path, NULL, error);
    for (char **each = names; each && *each; each++) {
        g_autofree char *below = g_build_filename(name, *each, NULL);
        if (!survey_entry(survey, below, error))
            return false;
    }
    return names;
}

/* What was written here comes first, and backwards: each product is then older than its sources.
 * Unpacked files keep their order, or a release would try to make its `configure` again. */
static int compare_dates(const void *a, const void *b)
{
    const Dated *one = a, *other = b;
    if (one->was_written_here != other->was_written_here)
        return one->was_written_here ? -1 : 1;
    int order = (one->date_ns > other->date_ns) - (one->date_ns < other->date_ns);
    return one->was_written_here ? -order : order;
}

/* They all become older than whatever the steps unpack. */
static bool backdate(GArray *files, GError **error)
{
    g_array_sort(files, compare_dates);
    struct timespec date = { SNAPSHOT_FIRST_DATE, 0 };
    for (size_t i = 0; i < files->len; i++) {
        const Dated *file = &g_array_index(files, Dated, i);
        date.tv_sec += i && compare_dates(file - 1, file);
        if (utimensat(AT_FDCWD, file->path, (struct timespec[]){ date, date },
                      AT_SYMLINK_NOFOLLOW) != 0)
            return fail_errno(error, "cannot date %s", file->path);
    }
    return true;
}

static void clear_dated(void *file)
{
    g_free(((Dated *)file)->path);
}

json_t *snapshot_take(const char *dir, const char *snapshot, const char *const *left_out,
                      GPtrArray *written, GError **error)
{
    g_auto(GStrv) names = list_entries(dir, left_out, error);
    if (!names || !check_size(dir, names, error) || !copy_into(dir, names, snapshot, error))
        return NULL;
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(Dated));
    g_array_set_clear_func(files, clear_dated);
    g_autoptr(json_t) digests = json_object();
    for (char **name = names; *name; name++) {
        g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
        if (!survey_entry(&(FolderScan){ dir, snapshot, files, digest }, *name, error))
            return NULL;
        g_autofree char *key = g_utf8_make_valid(*name, -1);
        json_object_set_new(digests, key, json_string(g_checksum_get_string(digest)));
    }
    if (!backdate(files, error))
        return NULL;
    for (size_t i = 0; i < files->len && g_array_index(files, Dated, i).was_written_here; i++)
        g_ptr_array_add(written,
                        g_strdup(path_below(snapshot, g_array_index(files, Dated, i).path)));
    return g_steal_pointer(&digests);
}

bool snapshot_restore(const char *snapshot, const char *copy, GError **error)
{
    return copy_into(snapshot, (char *[]){ ".", NULL }, copy, error);
}

/* Appends the paths of the files at or below `path` that did not come with the snapshot. */
static void list_changes(const char *path, GPtrArray *changes)
{
    struct stat info;
    if (lstat(path, &info) != 0 || g_str_has_suffix(path, ".log"))
        return;
    bool is_original = info.st_mtime >= SNAPSHOT_FIRST_DATE && info.st_mtime < SNAPSHOT_END_DATE;
    if (!is_original && (S_ISREG(info.st_mode) || S_ISLNK(info.st_mode)))
        g_ptr_array_add(changes, g_strdup(path));
    g_auto(GStrv) names = S_ISDIR(info.st_mode) && !g_str_has_suffix(path, "/.git")
                              ? list_entries(path, NULL, NULL)
                              : NULL;
    for (char **name = names; name && *name; name++) {
        g_autofree char *below = g_build_filename(path, *name, NULL);
        list_changes(below, changes);
    }
}

void snapshot_forget_reads(const char *copy)
{
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(g_free);
    list_changes(copy, changes);
    for (size_t i = 0; i < changes->len; i++)
        utimensat(AT_FDCWD, changes->pdata[i], (struct timespec[]){ { 0, 0 }, { 0, UTIME_OMIT } },
                  AT_SYMLINK_NOFOLLOW);
}

/* A read of our own shows whether the file system notes them. */
static bool may_have_been_read(const char *path, struct stat info)
{
    if (info.st_atime || S_ISLNK(info.st_mode))
        return true;
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 || read(fd, &(char){ 0 }, 1) < 0 || fstat(fd, &info) != 0 || !info.st_atime;
}

char *snapshot_digest_changes(const char *copy, int64_t until_ms, bool only_read)
{
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    list_changes(copy, changes);
    for (size_t i = 0; i < changes->len; i++) {
        const char *path = changes->pdata[i];
        struct stat info;
        if (lstat(path, &info) == 0 &&
            info.st_ctim.tv_sec * 1000 + info.st_ctim.tv_nsec / 1000000 <= until_ms &&
            (!only_read || may_have_been_read(path, info)))
            add_to_digest(digest, path, path_below(copy, path), &info);
    }
    return g_strdup(g_checksum_get_string(digest));
}
