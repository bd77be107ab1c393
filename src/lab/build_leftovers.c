#include "src/lab/build_leftovers.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/walk.h"
#include "src/lab/build_outputs.h"
#include "src/space/products.h"
#include "steps/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *commit;
    bool dirty;
} Sources;

struct Leftovers {
    const Location *location;
    char **patterns;
    GHashTable *cleared; /* from a folder to the Sources that it was last cleared for */
    /* The paths that are set aside, each ending in a zero. All who use these outputs share a lock
     * on it, and only one who has it alone may move them. */
    Fd list;
};

Leftovers *leftovers_new(const Location *location, char **patterns)
{
    Leftovers leftovers = { location, patterns,
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), -1 };
    return g_memdup2(&leftovers, sizeof leftovers);
}

static char *aside_name(const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    return g_strdup_printf("%.*s.%s" OUTPUT_ASIDE_SUFFIX, (int)(name - path), path, name);
}

static bool is_plain_folder(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* All at once, since the caller changes the folder. */
static GStrv names_in(const char *folder)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}

static bool bring_back(const char *aside, const char *path, GError **error)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return rename(aside, path) == 0 || errno == ENOENT ||
               fail_errno(error, "cannot move %s back to %s", aside, path);
    if (is_plain_folder(aside) && !S_ISDIR(status.st_mode))
        return fail(error, "cannot move %s back to %s, which is no longer a folder", aside, path);
    g_auto(GStrv) names = is_plain_folder(aside) ? names_in(aside) : NULL;
    for (char **name = names; name && *name; name++) {
        g_autofree char *from = g_build_filename(aside, *name, NULL);
        g_autofree char *to = g_build_filename(path, *name, NULL);
        if (!bring_back(from, to, error))
            return false;
    }
    return remove_tree(aside, error);
}

/* The last first, since it may be a folder that holds an earlier one. */
static bool bring_all_back(const Leftovers *leftovers, GError **error)
{
    size_t length = MAX(lseek(leftovers->list, 0, SEEK_END), 0);
    g_autofree char *paths = g_malloc0(length + 2); /* with a zero on each side */
    if (!read_all_at(leftovers->list, paths + 1, length, 0))
        return fail_errno(error, "cannot read the list of earlier outputs");
    for (const char *path = paths + length; path > paths; path--) {
        g_autofree char *aside = !path[-1] && *path == '/' ? aside_name(path) : NULL;
        if (aside && !bring_back(aside, path, error))
            return false;
    }
    return ftruncate(leftovers->list, 0) == 0 ||
           fail_errno(error, "cannot empty the list of earlier outputs");
}

/* The absolute paths of the tracked files, and of the folders that hold them. */
static GHashTable *tracked_paths(const char *top, GError **error)
{
    g_auto(GStrv) files = top ? products_tracked(top, error) : g_new0(char *, 1);
    if (!files)
        return NULL;
    GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **file = files; *file; file++) {
        g_autofree char *path = g_build_filename(top, *file, NULL);
        while (*path && g_hash_table_add(paths, g_strdup(path)))
            *strrchr(path, '/') = '\0';
    }
    return paths;
}

static bool set_aside(const Leftovers *leftovers, GHashTable *tracked, const char *path,
                      GError **error);

static bool set_contents_aside(const Leftovers *leftovers, GHashTable *tracked, const char *folder,
                               GError **error)
{
    g_auto(GStrv) names = names_in(folder);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (!g_str_equal(*name, ".git") && !set_aside(leftovers, tracked, path, error))
            return false;
    }
    return true;
}

/* What the path leads to; NULL unless that is in the checkout, and not the steps' own folder. */
static char *target_of(const Leftovers *leftovers, const char *path)
{
    const Location *location = leftovers->location;
    g_autofree char *top = realpath(location->top ? location->top : location->dir, NULL);
    g_autofree char *dir = realpath(location->dir, NULL), *real = realpath(path, NULL);
    return top && dir && real && path_below(top, real) && !path_below(real, dir)
               ? g_steal_pointer(&real)
               : NULL;
}

/* A link to a folder stays, since it may say where the build is to write. */
static bool set_aside(const Leftovers *leftovers, GHashTable *tracked, const char *path,
                      GError **error)
{
    bool is_folder = is_plain_folder(path);
    if (strstr(path, OUTPUT_ASIDE_SUFFIX) ||
        (!is_folder && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return true;
    if (g_hash_table_contains(tracked, path) && g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
        g_autofree char *target = target_of(leftovers, path);
        return !target || set_aside(leftovers, tracked, target, error);
    }
    if (g_hash_table_contains(tracked, path))
        return !is_folder || set_contents_aside(leftovers, tracked, path, error);
    g_autofree char *aside = aside_name(path);
    if (write_all(leftovers->list, path, strlen(path) + 1) && rename(path, aside) == 0)
        return true;
    return is_folder && errno == EBUSY /* a mount point */
               ? set_contents_aside(leftovers, tracked, path, error)
               : fail_errno(error, "cannot move %s, an earlier output, out of the way", path);
}

/* For a link that a pattern names, and that stays. */
static bool set_target_aside(const Leftovers *leftovers, GHashTable *tracked, const char *link,
                             GError **error)
{
    g_autofree char *target = target_of(leftovers, link);
    if (!target)
        return fail(error,
                    "outputs: %s leads out of the worktree, where an earlier build's files could "
                    "pass for new ones; have the build copy them in",
                    link);
    return is_plain_folder(target) ? set_contents_aside(leftovers, tracked, target, error)
                                   : set_aside(leftovers, tracked, target, error);
}

/* Git knows a file by the path that goes through no link. */
static bool set_match_aside(const Leftovers *leftovers, GHashTable *tracked, const char *match,
                            GError **error)
{
    g_autofree char *whole = g_canonicalize_filename(match, NULL);
    g_autofree char *folder = g_path_get_dirname(whole), *real = realpath(folder, NULL);
    g_autofree char *path = real ? g_build_filename(real, strrchr(whole, '/'), NULL) : NULL;
    if (!path || !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    bool is_lasting_link =
        g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
        (g_hash_table_contains(tracked, path) || g_file_test(path, G_FILE_TEST_IS_DIR));
    return is_lasting_link ? set_target_aside(leftovers, tracked, path, error)
                           : set_aside(leftovers, tracked, path, error);
}

static bool set_all_aside(const Leftovers *leftovers, GError **error)
{
    g_autoptr(GHashTable) tracked = tracked_paths(leftovers->location->top, error);
    for (char **pattern = leftovers->patterns; tracked && *pattern; pattern++) {
        g_autoptr(GPtrArray) found = walk_pattern(leftovers->location->dir, *pattern);
        for (size_t i = 0; i < found->len; i++)
            if (!set_match_aside(leftovers, tracked, found->pdata[i], error))
                return false;
    }
    return tracked;
}

static bool open_list(Leftovers *leftovers, GError **error)
{
    const Location *location = leftovers->location;
    g_autofree char *patterns = g_strjoinv("\n", leftovers->patterns);
    g_autofree char *key = g_strconcat(location->dir, "\n", patterns, NULL);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_MD5, key, -1);
    g_autofree char *path = g_build_filename(location->store, "set-aside", name, NULL);
    if (!make_parent_dirs(path, error))
        return false;
    leftovers->list = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    return leftovers->list >= 0 || fail_errno(error, "cannot write %s", path);
}

/* If another worker or command is using these outputs, it has cleared them already. */
static bool clear_users_folder(Leftovers *leftovers, GError **error)
{
    if (leftovers->list < 0 && !open_list(leftovers, error))
        return false;
    bool is_clear = flock(leftovers->list, LOCK_EX | LOCK_NB) < 0 ||
                    (bring_all_back(leftovers, error) && set_all_aside(leftovers, error));
    flock(leftovers->list, LOCK_SH);
    return is_clear;
}

bool leftovers_clear(Leftovers *leftovers, const char *dir, const char *commit, bool dirty,
                     GError **error)
{
    const Sources *last = g_hash_table_lookup(leftovers->cleared, dir);
    if (!*leftovers->patterns || (last && last->commit == commit && last->dirty == dirty))
        return true;
    Sources sources = { commit, dirty };
    g_hash_table_insert(leftovers->cleared, g_strdup(dir), g_memdup2(&sources, sizeof sources));
    g_autofree char *top = location_other_top(leftovers->location, dir);
    return top ? build_outputs_remove(&(OutputTree){ top, dir, leftovers->patterns }, error)
               : clear_users_folder(leftovers, error);
}

void leftovers_free(Leftovers *leftovers)
{
    g_autoptr(GError) error = NULL;
    if (leftovers->list >= 0 && flock(leftovers->list, LOCK_EX | LOCK_NB) == 0 &&
        !bring_all_back(leftovers, &error))
        console_notice("%s", error->message);
    fd_close(&leftovers->list);
    g_hash_table_unref(leftovers->cleared);
    g_strfreev(leftovers->patterns);
    g_free(leftovers);
}
