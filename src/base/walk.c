#include "src/base/walk.h"

#include "src/base/text.h"

#include <fnmatch.h>
#include <glob.h>

int compare_naturally(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static bool add_files(GPtrArray *files, const char *folder, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, error);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (*name == '.')
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(files, g_steal_pointer(&path));
        else if (g_file_test(path, G_FILE_TEST_IS_DIR) &&
                 !g_file_test(path, G_FILE_TEST_IS_SYMLINK) && !add_files(files, path, error) &&
                 error)
            return false;
    }
    return dir;
}

GPtrArray *walk_files(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (!add_files(files, folder, error))
        return NULL;
    g_ptr_array_sort(files, compare_naturally);
    return g_steal_pointer(&files);
}

/* Whether `tail` matches the path from some folder on. */
static bool matches_tail(const char *tail, const char *path)
{
    for (const char *at = path; at; at = strchr(at, '/')) {
        at += *at == '/';
        if (fnmatch(tail, at, strstr(tail, "**") ? 0 : FNM_PATHNAME) == 0)
            return true;
    }
    return false;
}

static void add_deep_matches(GPtrArray *found, const char *folder, const char *tail)
{
    g_autoptr(GPtrArray) files = walk_files(folder, NULL);
    for (size_t i = 0; files && i < files->len; i++)
        if (matches_tail(tail, (char *)files->pdata[i] + strlen(folder)))
            g_ptr_array_add(found, g_strdup(files->pdata[i]));
}

GPtrArray *walk_pattern(const char *dir, const char *pattern)
{
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *literal = g_canonicalize_filename(pattern, dir);
    if (g_file_test(literal, G_FILE_TEST_EXISTS)) {
        g_ptr_array_add(found, g_steal_pointer(&literal));
        return found;
    }
    const char *stars = strstr(pattern, "**/");
    g_autofree char *head = g_strndup(pattern, stars ? (size_t)(stars - pattern) : strlen(pattern));
    g_autofree char *base = backslash_escape(g_path_is_absolute(pattern) ? "" : dir, "*?[{\\");
    g_autofree char *whole = g_build_filename(base, head, NULL);
    glob_t matches;
    if (glob(whole, GLOB_BRACE | GLOB_NOSORT, NULL, &matches) != 0)
        return found;
    for (size_t i = 0; i < matches.gl_pathc; i++)
        if (stars)
            add_deep_matches(found, matches.gl_pathv[i], stars + strlen("**/"));
        else
            g_ptr_array_add(found, g_strdup(matches.gl_pathv[i]));
    globfree(&matches);
    g_ptr_array_sort(found, compare_naturally);
    return found;
}
