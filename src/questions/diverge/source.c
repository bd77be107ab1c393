#include "src/questions/diverge/source.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/git/command.h"
#include "src/git/objects.h"
#include "src/git/repo.h"
#include "steps/languages/language.h"

#include <string.h>

/* Git takes a path from the top; people also type it from where they stand. */
static char *path_from_top(char **tree, const char *path)
{
    bool is_relative = g_str_has_prefix(path, "./") || g_str_has_prefix(path, "../");
    if (!is_relative && g_strv_contains((const char *const *)tree, path))
        return g_strdup(path);
    g_autofree char *prefix = command_line(NULL, GIT_ARGS("rev-parse", "--show-prefix"), NULL);
    g_autofree char *base = g_strconcat("/", prefix, NULL);
    g_autofree char *whole = g_canonicalize_filename(path, base);
    return g_strv_contains((const char *const *)tree, whole + 1) ? g_strdup(whole + 1) : NULL;
}

static bool may_be_needed(const char *other, const char *wanted)
{
    const char *slash = strrchr(wanted, '/');
    bool is_beside_or_below = !slash || strncmp(other, wanted, slash + 1 - wanted) == 0;
    const Language *language = language_of(wanted);
    return !strstr(other, "../") &&
           (is_beside_or_below || (language && language_of(other) == language));
}

static bool write_tree(const char *commit, char **tree, const char *wanted, const char *folder,
                       GError **error)
{
    g_autoptr(Objects) objects = objects_open(NULL);
    for (char **name = tree; *name; name++) {
        bool is_wanted = g_str_equal(*name, wanted);
        size_t length;
        g_autofree char *text =
            may_be_needed(*name, wanted)
                ? objects_file(objects, commit, *name, &length, is_wanted ? error : NULL)
                : NULL;
        if (!text && !is_wanted) /* not needed, or a submodule */
            continue;
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (!text || !make_parent_dirs(path, error) || !file_write(path, text, length, error))
            return false;
    }
    return true;
}

char *source_locate(const char *operand, const char *folder, GError **error)
{
    if (g_file_test(operand, G_FILE_TEST_IS_REGULAR))
        return g_canonicalize_filename(operand, NULL);
    const char *colon = strchr(operand, ':');
    if (!colon || colon == operand) {
        error_set(error, "%s: neither a source file nor REVISION:PATH", operand);
        return NULL;
    }
    g_autofree char *revision = g_strndup(operand, colon - operand);
    g_autofree char *commit = repo_resolve(NULL, revision, error);
    g_auto(GStrv) tree =
        commit
            ? command_fields(NULL, GIT_ARGS("ls-tree", "-rz", "--name-only", "--full-tree", commit),
                             NULL, error)
            : NULL;
    g_autofree char *wanted = tree ? path_from_top(tree, colon + 1) : NULL;
    if (tree && !wanted)
        error_set(error, "%s has no file %s", revision, colon + 1);
    return wanted && write_tree(commit, tree, wanted, folder, error)
               ? g_build_filename(folder, wanted, NULL)
               : NULL;
}

char *source_locate_near(const char *source, const char *file, GError **error)
{
    g_autofree char *tail = g_strconcat("/", file, NULL);
    if (g_str_has_suffix(source, tail))
        return g_strdup(source);
    g_autofree char *folder = g_strdup(source);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        g_autofree char *path = g_canonicalize_filename(file, *folder ? folder : "/");
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    error_set(error, "a point names %s, which is not beside the source or above it", file);
    return NULL;
}
