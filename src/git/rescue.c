#include "src/git/rescue.h"

#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/text.h"
#include "src/git/command.h"
#include "src/git/mirror.h"
#include "src/git/repo.h"

#include <sys/stat.h>
#include <time.h>

enum { KEPT_SECONDS = 30 * 24 * 60 * 60 };

/* Paths from the top. */
typedef struct {
    const char *top;
    GPtrArray *changed, *untracked;
    bool has_staged; /* a version that only the index holds */
} Losses;

static void losses_clear(Losses *losses)
{
    g_ptr_array_unref(losses->changed);
    g_ptr_array_unref(losses->untracked);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Losses, losses_clear)

static Losses losses_in(const char *top)
{
    return (Losses){ top, g_ptr_array_new_with_free_func(g_free),
                     .untracked = g_ptr_array_new_with_free_func(g_free) };
}

/* The name; or the file or link that stands where one of its folders should, and would have to make
 * way. NULL if there is neither. */
static char *occupant_of(const char *top, const char *name)
{
    for (const char *end = strchrnul(name, '/');; end = strchrnul(end + 1, '/')) {
        g_autofree char *part = g_strndup(name, end - name);
        g_autofree char *path = g_build_filename(top, part, NULL);
        struct stat status;
        if (lstat(path, &status) < 0)
            return NULL;
        if (!*end || !S_ISDIR(status.st_mode))
            return g_steal_pointer(&part);
    }
}

static bool is_committed_file(const char *top, const char *name)
{
    g_autofree char *object = g_strconcat("HEAD:", name, NULL);
    g_autofree char *type = command_line(top, GIT_ARGS("cat-file", "-t", object), NULL);
    return g_strcmp0(type, "blob") == 0;
}

/* A name that ends in a slash is a repository of its own, which git leaves alone. */
static void add_existing(const char *top, GPtrArray *names, const char *name)
{
    g_autofree char *occupant = g_str_has_suffix(name, "/") ? NULL : occupant_of(top, name);
    if (occupant && (g_str_equal(occupant, name) ||
                     (!g_ptr_array_find_with_equal_func(names, occupant, g_str_equal, NULL) &&
                      !is_committed_file(top, occupant))))
        g_ptr_array_add(names, g_steal_pointer(&occupant));
}

static bool add_listed(const char *top, GPtrArray *names, const char *const *args,
                       const char *const *more, GError **error)
{
    size_t length = 0;
    g_autofree char *listed = command_output(top, args, more, &length, error);
    for (size_t at = 0; at < length; at += strlen(listed + at) + 1)
        add_existing(top, names, listed + at);
    return listed;
}

static bool find_changed(Losses *losses, GError **error)
{
    g_auto(GStrv) entries =
        command_fields(losses->top,
                       GIT_ARGS("--no-optional-locks", "status", "--porcelain", "-z",
                                "--no-renames", "--untracked-files=no", "--ignore-submodules=all"),
                       error);
    for (char **entry = entries; entry && *entry; entry++) {
        losses->has_staged |= (*entry)[0] != ' ' && (*entry)[1] != ' ';
        add_existing(losses->top, losses->changed, *entry + strlen("XY "));
    }
    return entries;
}

static bool differs_from_head(const char *top, const char *name)
{
    g_autofree char *object = g_strconcat("HEAD:", name, NULL);
    g_autofree char *committed = command_line(top, GIT_ARGS("rev-parse", object), NULL);
    g_autofree char *present = command_line(top, GIT_ARGS("hash-object", "--", name), NULL);
    return !present || g_strcmp0(present, committed) != 0;
}

/* Git calls a file that is marked assume-unchanged clean whatever it holds, yet resets it. */
static bool find_assumed(Losses *losses, GError **error)
{
    g_auto(GStrv) tagged = command_fields(losses->top, GIT_ARGS("ls-files", "-z", "-v"), error);
    for (char **entry = tagged; entry && *entry; entry++)
        if (**entry == 'h' && differs_from_head(losses->top, *entry + strlen("h ")))
            add_existing(losses->top, losses->changed, *entry + strlen("h "));
    return tagged;
}

static char *rescued_path(const char *top, const char *name)
{
    g_autofree char *common = repo_common_dir(top);
    return g_build_filename(common ? common : top, "bisector", "rescued", name, NULL);
}

static void remove_expired(const char *home)
{
    g_autoptr(GDir) entries = g_dir_open(home, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(home, name, NULL);
        struct stat status;
        if (lstat(path, &status) == 0 && status.st_ctime < time(NULL) - KEPT_SECONDS)
            remove_tree(path, NULL);
    }
}

static char *new_folder(const char *top, GError **error)
{
    g_autofree char *home = rescued_path(top, NULL);
    g_autofree char *date = date_for_filename();
    g_autofree char *folder = g_strdup_printf("%s/%s-XXXXXX", home, date);
    remove_expired(home);
    if (!make_dirs(home, error) ||
        !(g_mkdtemp(folder) || fail_errno(error, "cannot create %s", folder)))
        return NULL;
    return g_steal_pointer(&folder);
}

/* Hard links cost no space, and are as good as copies of files that are about to be deleted. */
static bool keep_untracked(const char *top, const char *folder, const GPtrArray *names,
                           GError **error)
{
    return mirror_paths(top, folder, names, "--link", NULL) ||
           mirror_paths(top, folder, names, "--remove-destination", error);
}

static bool keep_staged(const char *top, const char *folder, GError **error)
{
    g_autofree char *patch = g_strconcat(folder, "/staged.patch", NULL);
    if (!command_succeeds(
            top, GIT_ARGS("diff-index", "--cached", "--binary", "--output", patch, "HEAD"), error))
        return false;
    console_notice("what was staged is saved as %s", patch);
    return true;
}

/* It may be a step's, so it must not stop the reset. */
static void tell_of_operation(const char *top)
{
    static const char *const operations[][2] = { { "merge", "MERGE_HEAD" },
                                                 { "cherry-pick", "CHERRY_PICK_HEAD" },
                                                 { "revert", "REVERT_HEAD" } };
    for (size_t i = 0; i < G_N_ELEMENTS(operations); i++) {
        const char *name = operations[i][0];
        g_autofree char *theirs =
            command_line(top, GIT_ARGS("rev-parse", "-q", "--verify", operations[i][1]), NULL);
        g_autofree char *head = theirs ? repo_resolve(top, "HEAD", NULL) : NULL;
        if (head)
            console_notice("the reset ends a %s that was begun at %s. To begin it again there, "
                           "before putting files back: git %s --no-commit %s",
                           name, head, name, theirs);
    }
}

static bool keep(const Losses *losses, GError **error)
{
    const char *top = losses->top;
    unsigned count = losses->changed->len + losses->untracked->len;
    if (!count && !losses->has_staged)
        return true;
    g_autofree char *folder = new_folder(top, error);
    g_autofree char *files = folder ? g_strconcat(folder, "/files/.", NULL) : NULL;
    if (!folder || !make_dirs(files, error) ||
        !keep_untracked(top, files, losses->untracked, error) ||
        !mirror_paths(top, files, losses->changed, "--remove-destination", error) ||
        (losses->has_staged && !keep_staged(top, folder, error)))
        return fail_prefixed(error, "cannot save the changes in %s, so they stay there: ", top);
    tell_of_operation(top);
    g_autofree char *command =
        shell_join((const char *[]){ "cp", "-RP", "--remove-destination", files, top, NULL });
    if (count)
        console_notice("saved %u changed or new file%s before resetting the checkout. To put %s "
                       "back: %s",
                       count, count > 1 ? "s" : "", count > 1 ? "them" : "it", command);
    return true;
}

bool rescue_changes(const char *top, const char *forced_commit, GError **error)
{
    g_auto(Losses) losses = losses_in(top);
    const char *const *added = GIT_ARGS("diff-index", "-z", "--cached", "--name-only",
                                        "--diff-filter=D", "--ignore-submodules", forced_commit);
    return find_changed(&losses, error) && find_assumed(&losses, error) &&
           (!forced_commit || add_listed(top, losses.changed, added, NULL, error)) &&
           keep(&losses, error);
}

static bool keep_build(const char *top, const char *const *exclusions, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = rescued_path(top, "last-build");
    if (!add_listed(top, names, GIT_ARGS("ls-files", "-z", "--others"), exclusions, error))
        return false;
    if (!names->len)
        return true;
    console_say(CONSOLE_PROGRESS, "keeping what the run left, until the next one ends, in %s",
                folder);
    return remove_tree(folder, error) && make_dirs(folder, error) &&
           keep_untracked(top, folder, names, error);
}

bool rescue_all(const char *top, const char *const *exclusions, bool after_build, GError **error)
{
    g_auto(Losses) losses = losses_in(top);
    const char *const *others =
        GIT_ARGS("ls-files", "-z", "--others", after_build ? "--exclude-standard" : NULL);
    return find_changed(&losses, error) && find_assumed(&losses, error) &&
           add_listed(top, losses.untracked, others, exclusions, error) && keep(&losses, error) &&
           (!after_build || keep_build(top, exclusions, error));
}
