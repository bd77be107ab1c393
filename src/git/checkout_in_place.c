/* The user's own checkout. Its note holds the way back, then the commits that the last move was
 * between, so that a later process can tell our detached HEAD from one that the user chose. */
#include "src/git/checkout_kind.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/git/command.h"
#include "src/git/repo.h"
#include "src/git/rescue.h"
#include "src/git/submodules.h"

static const char BRANCHES[] = "refs/heads/";

/* submodule.recurse would discard edits there that submodule.NAME.ignore hides from the status. */
static const char SPARE_SUBMODULES[] = "--no-recurse-submodules";

static const char *branch_name(const char *origin)
{
    return g_str_has_prefix(origin, BRANCHES) ? origin + strlen(BRANCHES) : NULL;
}

/* The reset drops what steps, or the user, did to tracked files. The checkout stops rather than
 * overwrite an untracked or ignored file, except on the way back. Both kinds are saved first. */
static bool move(Checkout *checkout, const char *commit, GError **error)
{
    g_autofree char *head = repo_resolve(checkout->top, "HEAD", error);
    g_autofree char *origin = repo_resolve(checkout->top, checkout->origin, NULL);
    g_autofree char *note = g_strjoin(" ", checkout->origin, commit, head, NULL);
    bool is_forced = g_strcmp0(commit, origin) == 0;
    const char *care = is_forced ? "--force" : "--no-overwrite-ignore";
    if (head && checkout->commit && !g_str_equal(head, checkout->commit))
        console_notice("HEAD was moved during the search. To keep that commit: git branch NAME %s",
                       head);
    /* Unlike `git reset --hard`, this leaves ORIG_HEAD as the user had it. */
    const char *const *reset = GIT_ARGS("read-tree", "--reset", "-u", SPARE_SUBMODULES, "HEAD");
    return head && rescue_changes(checkout->top, is_forced ? commit : NULL, error) &&
           checkout_write_note(checkout, note, error) &&
           command_succeeds(checkout->top, reset, error) &&
           command_succeeds(
               checkout->top,
               GIT_ARGS("checkout", "--quiet", "--detach", SPARE_SUBMODULES, care, commit),
               error) &&
           submodules_update(checkout->top, error);
}

static bool go_back(Checkout *checkout, GError **error)
{
    const char *branch = branch_name(checkout->origin);
    g_autofree char *commit = repo_resolve(checkout->top, checkout->origin, error);
    bool moved = commit && checkout_move(checkout, commit, error);
    /* Tried even so: a post-checkout hook fails a move that has been made. */
    bool attached =
        !branch || command_succeeds(checkout->top,
                                    GIT_ARGS("checkout", "--quiet", SPARE_SUBMODULES, branch, "--"),
                                    moved ? error : NULL);
    return moved && attached;
}

static bool close_in_place(Checkout *checkout, bool keep G_GNUC_UNUSED, GError **error)
{
    g_auto(GStrv) note = checkout_read_note(checkout);
    if (note[0] && !go_back(checkout, error))
        return fail_prefixed(error, "on the way back to %s: ", checkout->origin);
    return checkout_write_note(checkout, "", error);
}

static bool find_origin(Checkout *checkout, GError **error)
{
    g_autofree char *head = repo_resolve(checkout->top, "HEAD", error);
    if (!head)
        return false;
    g_auto(GStrv) note = checkout_read_note(checkout);
    char *branch = command_line(checkout->top, GIT_ARGS("symbolic-ref", "--quiet", "HEAD"), NULL);
    if (!branch && note[0] && g_strv_contains((const char *const *)note + 1, head)) {
        checkout->origin = g_strdup(note[0]);
        return true;
    }
    checkout->origin = branch ? branch : g_strdup(head);
    return checkout_write_note(checkout, "", error);
}

/* Git calls such a file unchanged whatever it holds, and a checkout drops the mark. */
static bool check_nothing_assumed(const char *top, GError **error)
{
    g_auto(GStrv) tagged = command_fields(top, GIT_ARGS("ls-files", "-z", "-v"), error);
    for (char **entry = tagged; entry && *entry; entry++)
        if (**entry == 'h')
            return fail(error,
                        "%s is marked assume-unchanged, so working in place could destroy changes "
                        "to it: see `git update-index --no-assume-unchanged`",
                        *entry + strlen("h "));
    return tagged != NULL;
}

static bool check_idle(const Checkout *checkout, GError **error)
{
    g_auto(GStrv) note = checkout_read_note(checkout);
    bool is_dirty = repo_is_dirty(checkout->top);
    if (is_dirty && note[0])
        return fail(error,
                    "%s has uncommitted changes, perhaps from a search that was killed. If none is "
                    "yours, `git checkout --force %s` goes back to where it began",
                    checkout->top, branch_name(note[0]) ? branch_name(note[0]) : note[0]);
    if (is_dirty)
        return fail(error,
                    "%s has uncommitted changes, which working in place would destroy: commit or "
                    "stash them",
                    checkout->top);
    return repo_check_idle(checkout->top, true, error) &&
           check_nothing_assumed(checkout->top, error);
}

Checkout *checkout_open_in_place(const char *dir, GError **error)
{
    g_autofree char *top = repo_top_dir(dir);
    g_autofree char *git_dir = repo_git_dir(dir);
    if (!top || !git_dir)
        return fail_null(error, "there is no git checkout here to work in");
    g_autofree char *note_path = g_build_filename(git_dir, "bisector-in-place", NULL);
    g_autoptr(Checkout) checkout = checkout_new(top, note_path, error);
    if (!checkout && error && !*error)
        error_set(error, "another bisector is already working in %s", top);
    if (!checkout || !find_origin(checkout, error) || !check_idle(checkout, error))
        return NULL;
    checkout->move = move;
    checkout->close = close_in_place;
    return g_steal_pointer(&checkout);
}
