#include "src/git/mirror.h"

#include "src/base/files.h"
#include "src/base/process.h"
#include "src/git/command.h"
#include "src/git/repo.h"
#include "src/git/submodules.h"

enum { PATHS_PER_COPY = 256 };

static bool is_wanted(const char *source, const char *name, const char *const *spared)
{
    g_autofree char *path = g_build_filename(source, name, NULL);
    g_autofree char *bare = g_canonicalize_filename(path, NULL);
    return folder_has(source, name) && !g_strv_contains(spared, bare) &&
           !folder_has(path, "CMakeCache.txt") && !folder_has(path, "meson-private");
}

bool mirror_paths(const char *source, const char *copy, const GPtrArray *names, const char *option,
                  GError **error)
{
    for (size_t first = 0; first < names->len; first += PATHS_PER_COPY) {
        g_autoptr(GStrvBuilder) words = g_strv_builder_new();
        g_strv_builder_add_many(words, "cp", "--archive", "--parents", option, "--target-directory",
                                copy, "--", NULL);
        for (size_t i = first; i < MIN(first + PATHS_PER_COPY, names->len); i++)
            g_strv_builder_add(words, names->pdata[i]);
        g_auto(GStrv) argv = g_strv_builder_end(words);
        if (!process_succeeds(&(ChildSpec){ .argv = (const char *const *)argv, .dir = source },
                              error))
            return false;
    }
    return true;
}

/* Those that git was told not to look at, and so calls unchanged. */
static char **unwatched_files(const char *source, GError **error)
{
    g_auto(GStrv) tagged = command_fields(source, GIT_ARGS("ls-files", "-z", "-v"), error);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char **entry = tagged; entry && *entry; entry++)
        if (**entry == 'S' || g_ascii_islower(**entry))
            g_strv_builder_add(names, *entry + strlen("S "));
    return tagged ? g_strv_builder_end(names) : NULL;
}

/* Takes `listed`, which is NULL after an error. */
static bool mirror_listed(const char *source, const char *copy, const char *const *spared,
                          char **listed, GError **error)
{
    g_auto(GStrv) names = listed;
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (char **name = names; name && *name; name++) {
        g_autofree char *stale = g_build_filename(copy, *name, NULL);
        if (!remove_tree(stale, error))
            return false;
        if (is_wanted(source, *name, spared))
            g_ptr_array_add(wanted, *name);
    }
    return names && mirror_paths(source, copy, wanted, "--reflink=auto", error);
}

bool mirror_changes(const char *source, const char *copy, const char *const *spared, GError **error)
{
    g_autofree char *commit = repo_resolve(copy, "HEAD", error);
    /* Plumbing, since `git diff` would refresh the user's index. */
    const char *const *changed =
        GIT_ARGS("diff-index", "-z", "--name-only", "--ignore-submodules", commit);
    const char *const *untracked = GIT_ARGS("ls-files", "-z", "--others", "--directory");
    if (!commit || !repo_clean(copy, NULL, error) ||
        !mirror_listed(source, copy, spared, command_fields(source, changed, error), error) ||
        !mirror_listed(source, copy, spared, unwatched_files(source, error), error) ||
        !mirror_listed(source, copy, spared, command_fields(source, untracked, error), error))
        return false;
    g_auto(GStrv) submodules = submodules_paths(copy);
    for (char **path = submodules; path && *path; path++) {
        g_autofree char *inner_source = g_build_filename(source, *path, NULL);
        g_autofree char *inner_copy = g_build_filename(copy, *path, NULL);
        if (folder_has(inner_source, ".git") && folder_has(inner_copy, ".git") &&
            !mirror_changes(inner_source, inner_copy, spared, error))
            return false;
    }
    return true;
}
