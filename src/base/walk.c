#include "src/base/walk.h"

#include "src/base/text.h"

#include <fnmatch.h>
#include <glob.h>

int compare_naturally(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* With `links`, it puts links aside there, and lists empty folders too. Without, it lists only
 * files, and passes over folders that cannot be read. */
static bool add_files(GPtrArray *files, GPtrArray *links, const char *folder, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, error);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (*name == '.')
            continue;
        bool is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);
        size_t before = files->len;
        if (is_link && links) {
            g_ptr_array_add(links, g_steal_pointer(&path));
        } else if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            g_ptr_array_add(files, g_steal_pointer(&path));
        } else if (!is_link && g_file_test(path, G_FILE_TEST_IS_DIR)) {
            size_t links_before = links ? links->len : 0;
            if (!add_files(files, links, path, error) && links)
                return false;
            if (links && files->len == before && links->len == links_before)
                g_ptr_array_add(files, g_strconcat(path, "/", NULL));
        }
    }
    return dir;
}

/* Whether the real path, or a folder above it, is in the set. */
static bool is_covered(GHashTable *real_paths, const char *real)
{
    g_autofree char *path = g_strdup(real);
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = 0;
        if (g_hash_table_contains(real_paths, path))
            return true;
    }
    return false;
}

/* Lists what the link leads to, unless that is listed already or holds the top folder. */
static bool follow(GPtrArray *files, GPtrArray *links, const char *link, const char *top,
                   GHashTable *listed, GError **error)
{
    g_autofree char *real = realpath(link, NULL);
    if (!real) {
        g_ptr_array_add(files, g_strdup(link));
        return true;
    }
    g_autofree char *above = g_build_filename(real, "/", NULL);
    if (is_covered(listed, real) || g_str_has_prefix(top, above))
        return true;
    g_hash_table_add(listed, g_strdup(real));
    size_t before = files->len + links->len;
    if (g_file_test(link, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add(files, g_strdup(link));
    else if (!g_file_test(link, G_FILE_TEST_IS_DIR))
        return true;
    else if (!add_files(files, links, link, error))
        return false;
    if (files->len + links->len == before)
        g_ptr_array_add(files, g_strconcat(link, "/", NULL));
    return true;
}

GPtrArray *walk_everything(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) links = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!add_files(files, links, folder, error))
        return NULL;
    char *top = realpath(folder, NULL);
    top = top ? top : g_strdup(folder);
    g_hash_table_add(listed, top);
    g_ptr_array_sort(links, compare_naturally);
    for (size_t i = 0; i < links->len; i++)
        if (!follow(files, links, links->pdata[i], top, listed, error))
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
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    add_files(files, NULL, folder, NULL);
    for (size_t i = 0; i < files->len; i++)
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
