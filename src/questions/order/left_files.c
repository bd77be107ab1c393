#include "src/questions/order/left_files.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_PATHS = 1000000,  /* the rest of a larger tree is not watched */
    LEAST_RANDOM_NAME = 8, /* in bytes */
};

struct LeftFiles {
    char *top, *aside;
    GStrv spared;
    GHashTable *theirs;
    GHashTable *start;  /* path to stamp */
    GHashTable *places; /* path to where it was last set aside */
};

static bool is_harmless(const char *name, const struct stat *info)
{
    static const char *const globs[] = {
        ".git",
        "node_modules",
        "__pycache__",
        ".*cache",
        ".venv",
        "target",
        "Testing",
        "CMakeFiles",
        "coverage",
        "htmlcov",
        ".coverage*",
        ".rspec_status",
        "examples.txt",
        "*.log",
        "*.pyc",
        "*.[oad]",
        "*.class",
        "*.gc[dn][ao]",
        "*.profraw",
        ".ninja_*",
        ".*.sw?",
        "*~",
        "Cargo.lock",
        "Gemfile.lock",
        "package-lock.json",
        "go.sum",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(globs); i++)
        if (glob_matches(globs[i], name))
            return true;
    return S_ISREG(info->st_mode) && info->st_mode & S_IXUSR;
}

/* A folder that the first run built. Moving it would cost a build and a copy for each run. One that
 * was there before is watched like any other, since tests often run in it. */
static bool is_new_build(const LeftFiles *left, const char *path, const char *name,
                         const struct stat *info)
{
    return S_ISDIR(info->st_mode) && left->start && !g_hash_table_contains(left->start, path) &&
           g_regex_match_simple("^(_?build(-.*)?|dist|venv|\\.[nt]ox|.*\\.egg-info)$", name, 0, 0);
}

static bool is_spared(const LeftFiles *left, const char *path)
{
    return g_strv_contains((const char *const *)left->spared, path) ||
           file_is_at(STDOUT_FILENO, path) || file_is_at(STDERR_FILENO, path);
}

static char *stamp_of(const struct stat *info)
{
    if (S_ISDIR(info->st_mode))
        return g_strdup("");
    return g_strdup_printf("%jd %jd.%ld", (intmax_t)info->st_size, (intmax_t)info->st_mtim.tv_sec,
                           info->st_mtim.tv_nsec);
}

/* A folder that was not there at the start counts as a whole. */
static void scan(const LeftFiles *left, const char *folder, GHashTable *stamps)
{
    g_autofree char *whole = g_build_filename(left->top, folder, NULL);
    g_autoptr(GDir) dir = g_dir_open(whole, 0, NULL);
    for (const char *name;
         dir && g_hash_table_size(stamps) < MOST_PATHS && (name = g_dir_read_name(dir));) {
        g_autofree char *absolute = g_build_filename(whole, name, NULL);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat info;
        if (lstat(absolute, &info) != 0 || is_harmless(name, &info) || is_spared(left, absolute) ||
            is_new_build(left, path, name, &info))
            continue;
        g_hash_table_insert(stamps, g_strdup(path), stamp_of(&info));
        if (S_ISDIR(info.st_mode) && (!left->start || g_hash_table_contains(left->start, path)))
            scan(left, path, stamps);
    }
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static gboolean is_in_any(void *path, G_GNUC_UNUSED void *stamp, void *known)
{
    g_autofree char *part = g_strdup(path);
    for (char *end = part + strlen(part); end; end = strrchr(part, '/')) {
        *end = 0;
        if (g_hash_table_contains(known, part))
            return true;
    }
    return false;
}

/* Each folder in `aside` is named by its time. */
static void find_places(LeftFiles *left)
{
    g_autoptr(GDir) dir = g_dir_open(left->aside, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *folder = g_build_filename(left->aside, name, NULL);
        GHashTableIter iter;
        void *path;
        for (g_hash_table_iter_init(&iter, left->theirs);
             g_hash_table_iter_next(&iter, &path, NULL);) {
            g_autofree char *place = g_build_filename(folder, path, NULL);
            if (folder_has(folder, path) &&
                g_strcmp0(place, g_hash_table_lookup(left->places, path)) > 0)
                g_hash_table_insert(left->places, g_strdup(path), g_steal_pointer(&place));
        }
    }
}

LeftFiles *left_files_new(const char *top, const char *const *spared, GHashTable *theirs,
                          const char *aside)
{
    LeftFiles *left = g_new(LeftFiles, 1);
    *left = (LeftFiles){ g_strdup(top), g_strdup(aside), g_strdupv((char **)spared), theirs,
                         .places = new_table() };
    find_places(left);
    GHashTable *start = new_table();
    scan(left, "", start);
    g_hash_table_foreach_remove(start, is_in_any, theirs);
    left->start = start;
    return left;
}

void left_files_free(LeftFiles *left)
{
    g_free(left->top);
    g_free(left->aside);
    g_strfreev(left->spared);
    g_hash_table_unref(left->start);
    g_hash_table_unref(left->places);
    g_free(left);
}

/* As the names that a test makes up are: in one folder, as long, and with the same extension. */
static gboolean is_like(void *theirs, G_GNUC_UNUSED void *value, void *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    size_t folder = name - (char *)path;
    return strlen(name) >= LEAST_RANDOM_NAME && strlen(theirs) == strlen(path) &&
           strncmp(theirs, path, folder) == 0 && !strchr((char *)theirs + folder, '/') &&
           g_strcmp0(strrchr((char *)theirs + folder, '.'), strrchr(name, '.')) == 0;
}

static bool may_move(const LeftFiles *left, char *path, bool takes_any)
{
    return g_utf8_validate(path, -1, NULL) &&
           (takes_any || g_hash_table_contains(left->theirs, path) ||
            g_hash_table_find(left->theirs, is_like, path));
}

void left_files_list(const LeftFiles *left, bool takes_any, json_t *added, json_t *changed)
{
    g_autoptr(GHashTable) now = new_table();
    scan(left, "", now);
    GHashTableIter iter;
    void *path, *stamp;
    if (g_hash_table_size(left->start) >= MOST_PATHS) {
        json_array_append_new(changed, json_string("(too many files to watch)"));
        return;
    }
    for (g_hash_table_iter_init(&iter, now); g_hash_table_iter_next(&iter, &path, NULL);)
        if (!g_hash_table_contains(left->start, path))
            json_array_append_new(may_move(left, path, takes_any) ? added : changed,
                                  json_text(path));
    for (g_hash_table_iter_init(&iter, left->start); g_hash_table_iter_next(&iter, &path, &stamp);)
        if (g_strcmp0(g_hash_table_lookup(now, path), stamp) != 0)
            json_array_append_new(changed, json_text(path));
}

bool left_files_set_aside(LeftFiles *left, GError **error)
{
    g_autofree char *folder =
        g_strdup_printf("%s/%" G_GINT64_FORMAT, left->aside, g_get_real_time());
    g_autoptr(json_t) added = json_array(), changed = json_array();
    left_files_list(left, false, added, changed);
    for (size_t i = 0; i < json_array_size(added); i++) {
        const char *path = json_string_value(json_array_get(added, i));
        g_autofree char *from = g_build_filename(left->top, path, NULL);
        g_autofree char *to = g_build_filename(folder, path, NULL);
        if (!make_parent_dirs(to, error))
            return false;
        if (rename(from, to) != 0) {
            error_set_errno(error, "give --reset, since %s cannot be moved to %s", from, to);
            return false;
        }
        g_hash_table_insert(left->places, g_strdup(path), g_steal_pointer(&to));
    }
    return true;
}

void left_files_put_back(LeftFiles *left)
{
    GHashTableIter iter;
    void *path, *place;
    for (g_hash_table_iter_init(&iter, left->places);
         g_hash_table_iter_next(&iter, &path, &place);) {
        g_autofree char *home = g_build_filename(left->top, path, NULL);
        if (!folder_has(left->top, path))
            rename(place, home); /* or else it stays in the folder that the user was told of */
    }
}
