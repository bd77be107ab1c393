#include "src/space/revision.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/git/checkout.h"
#include "src/git/command.h"
#include "src/git/objects.h"
#include "src/git/repo.h"
#include "src/git/trees.h"

char *revision_commit(const char *revision, GError **error)
{
    return repo_resolve(NULL, revision, error);
}

#define AS_BISECTOR "-c", "user.name=bisector", "-c", "user.email=bisector@localhost"

/* `git stash create` would refuse a file that was added with `git add -N`. */
char *revision_of_working_tree(GError **error)
{
    g_autofree char *top = command_line(NULL, GIT_ARGS("rev-parse", "--show-toplevel"), error);
    size_t length = 0;
    char *diff = top ? command_output(top,
                                      GIT_ARGS("diff-index", "-U3", "--binary", "--no-renames",
                                               "--ignore-submodules=dirty", "HEAD", "--"),
                                      NULL, &length, error)
                     : NULL;
    if (!diff)
        return NULL;
    g_autoptr(GBytes) patch = g_bytes_new_take(diff, length);
    if (!length)
        return repo_resolve(NULL, "HEAD", error);
    g_autoptr(TreeEditor) editor = tree_editor_new(top, error);
    g_autofree char *tree = editor ? tree_apply(editor, "HEAD", patch, error) : NULL;
    if (!tree)
        return NULL;
    return command_line(NULL,
                        GIT_ARGS(AS_BISECTOR, "commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m",
                                 "Uncommitted changes", tree),
                        error);
}

char **revision_differing_files(const char *old, const char *new, bool are_added, GError **error)
{
    return command_fields(NULL,
                          GIT_ARGS("diff-tree", "-r", "-z", "--name-only",
                                   are_added ? "--diff-filter=A" : "--diff-filter=a",
                                   "--end-of-options", old, new),
                          error);
}

bool revision_is_ancestor(const char *ancestor, const char *revision)
{
    return command_succeeds(
        NULL, GIT_ARGS("merge-base", "--is-ancestor", "--end-of-options", ancestor, revision),
        NULL);
}

bool revision_has_parent(const char *id)
{
    g_autofree char *name = g_strconcat(id, "^", NULL);
    g_autofree char *parent = revision_commit(name, NULL);
    return parent;
}

bool revision_distance(const char *old, const char *new, uint64_t *distance, GError **error)
{
    g_autofree char *range = g_strconcat(old, "..", new, NULL);
    g_autofree char *count =
        command_line(NULL, GIT_ARGS("rev-list", "--first-parent", "--count", range, "--"), error);
    *distance = count ? g_ascii_strtoull(count, NULL, 10) : 0;
    return count;
}

char *revision_back(const char *id, uint64_t *distance, bool *is_first, GError **error)
{
    g_autofree char *most = g_strdup_printf("--max-count=%" G_GUINT64_FORMAT, *distance + 2);
    g_autofree char *listed =
        command_line(NULL, GIT_ARGS("rev-list", "--first-parent", most, id, "--"), error);
    if (!listed)
        return NULL;
    g_auto(GStrv) ids = g_strsplit(listed, "\n", -1);
    uint64_t count = g_strv_length(ids);
    if (count < 2)
        return fail_null(
            error, "there is no commit before the bad one%s",
            repo_is_shallow(NULL) ? " in this shallow clone: try `git fetch --unshallow`" : "");
    *is_first = count < *distance + 2;
    *distance = MIN(*distance, count - 1);
    return g_strdup(ids[*distance]);
}

static bool bring_head_back(GError **error)
{
    Checkout *checkout = checkout_open_in_place(NULL, error);
    return checkout && checkout_close(checkout, false, error);
}

char **revision_ends(const char *old, const char *new, bool in_place, GError **error)
{
    g_auto(GStrv) ids = g_new0(char *, 3);
    if ((in_place && !bring_head_back(error)) || (old && !(ids[0] = revision_commit(old, error))) ||
        !(ids[old != NULL] = revision_commit(new, error)))
        return NULL;
    if (g_strcmp0(ids[0], ids[1]) != 0)
        return g_steal_pointer(&ids);
    return fail_null(error, "%s and %s are the same commit", old, new);
}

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

static bool write_tree(const char *commit, char **tree, const char *wanted, FileIsNeeded is_needed,
                       const char *folder, GError **error)
{
    g_autoptr(Objects) objects = objects_open(NULL);
    for (char **name = tree; *name; name++) {
        bool is_wanted = g_str_equal(*name, wanted);
        size_t length;
        g_autofree char *text =
            is_needed(*name, wanted)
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

char *revision_extract_file(const char *revision, const char *path, FileIsNeeded is_needed,
                            const char *folder, GError **error)
{
    g_autofree char *commit = repo_resolve(NULL, revision, error);
    const char *const *list = GIT_ARGS("ls-tree", "-rz", "--name-only", "--full-tree", commit);
    g_auto(GStrv) tree = commit ? command_fields(NULL, list, error) : NULL;
    g_autofree char *wanted = tree ? path_from_top(tree, path) : NULL;
    if (tree && !wanted)
        error_set(error, "%s has no file %s", revision, path);
    bool written = wanted && write_tree(commit, tree, wanted, is_needed, folder, error);
    return written ? g_build_filename(folder, wanted, NULL) : NULL;
}
