#include "src/questions/order/written_files.h"

#include "src/base/files.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    DEPTH = 3,            /* enough for ~/.config/program/file */
    MOST_ENTRIES = 20000, /* below each root */
    LEAST_WHOLE_RUNS = 2,
    MOST_LISTED = 20,
};

struct WrittenFiles {
    char *top;
    GStrv spared;
    GHashTable *stamps; /* of the suspected paths, from before the run; NULL until a whole run */
    guint whole_runs;
};

WrittenFiles *written_files_new(const char *top, const char *const *spared)
{
    WrittenFiles written = { g_strdup(top), .spared = g_strdupv((char **)spared) };
    return g_memdup2(&written, sizeof written);
}

void written_files_free(WrittenFiles *written)
{
    g_free(written->top);
    g_strfreev(written->spared);
    g_clear_pointer(&written->stamps, g_hash_table_unref);
    g_free(written);
}

static char *stamp_of(const struct stat *info)
{
    return g_strdup_printf("%ju %jd %jd.%ld", (uintmax_t)info->st_ino, (intmax_t)info->st_size,
                           (intmax_t)info->st_ctim.tv_sec, info->st_ctim.tv_nsec);
}

/* Empty if it is not there. */
static char *stamp_at(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0 ? stamp_of(&info) : g_strdup("");
}

static bool is_passed_over(const WrittenFiles *written, const char *name, const char *path)
{
    return g_str_equal(name, ".git") || g_str_equal(name, "node_modules") ||
           g_str_has_prefix(name, "bisector-") ||
           g_strv_contains((const char *const *)written->spared, path);
}

/* The user's own files, level by level. It stays on one file system, since another may be slow. */
static void scan(const WrittenFiles *written, const char *root, GHashTable *stamps)
{
    struct stat start, info;
    if (stat(root, &start) != 0)
        return;
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(root));
    for (guint at = 0, depth = 1, level_end = 1, entries = 0; at < folders->len; at++) {
        if (at == level_end) {
            level_end = folders->len;
            depth++;
        }
        g_autoptr(GDir) dir = g_dir_open(folders->pdata[at], 0, NULL);
        for (const char *name; dir && entries++ < MOST_ENTRIES && (name = g_dir_read_name(dir));) {
            g_autofree char *path = g_build_filename(folders->pdata[at], name, NULL);
            if (is_passed_over(written, name, path) || lstat(path, &info) != 0 ||
                info.st_uid != geteuid() || info.st_dev != start.st_dev)
                continue;
            if (!S_ISDIR(info.st_mode))
                g_hash_table_insert(stamps, g_steal_pointer(&path), stamp_of(&info));
            else if (depth < DEPTH)
                g_ptr_array_add(folders, g_steal_pointer(&path));
        }
    }
}

static GHashTable *scan_all(const WrittenFiles *written)
{
    const char *roots[] = { written->top, g_get_home_dir(), "/tmp", "/var/tmp", "/dev/shm" };
    GHashTable *stamps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++)
        scan(written, roots[i], stamps);
    return stamps;
}

void written_files_before(WrittenFiles *written, bool is_whole)
{
    if (!written->whole_runs) {
        g_clear_pointer(&written->stamps, g_hash_table_unref);
        written->stamps = is_whole ? scan_all(written) : NULL;
        return;
    }
    GHashTableIter iter;
    void *path;
    for (g_hash_table_iter_init(&iter, written->stamps);
         g_hash_table_iter_next(&iter, &path, NULL);)
        g_hash_table_iter_replace(&iter, stamp_at(path));
}

static gboolean is_as_before(void *path, void *stamp, void *before)
{
    return g_strcmp0(g_hash_table_lookup(before, path), stamp) == 0;
}

static gboolean is_cleared(void *path, void *stamp, void *is_whole)
{
    g_autofree char *now = stamp_at(path);
    return g_str_equal(now, stamp) == *(bool *)is_whole;
}

void written_files_after(WrittenFiles *written, bool is_whole)
{
    if (written->whole_runs) {
        g_hash_table_foreach_remove(written->stamps, is_cleared, &is_whole);
    } else if (is_whole) {
        g_autoptr(GHashTable) before = written->stamps;
        written->stamps = scan_all(written);
        g_hash_table_foreach_remove(written->stamps, is_as_before, before);
    }
    written->whole_runs += is_whole;
}

json_t *written_files_list(const WrittenFiles *written)
{
    if (written->whole_runs < LEAST_WHOLE_RUNS)
        return NULL;
    json_t *paths = json_array();
    GHashTableIter iter;
    void *path;
    for (g_hash_table_iter_init(&iter, written->stamps);
         json_array_size(paths) < MOST_LISTED && g_hash_table_iter_next(&iter, &path, NULL);) {
        const char *within = path_below(written->top, path);
        json_array_append_new(paths, json_text(within ? within : path));
    }
    return paths;
}
