/* A linked worktree. Its note names the commit that it was last sent to, and has a second word
 * until it is closed. With that word and no lock, its process was killed. */
#include "src/git/checkout_kind.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/git/command.h"
#include "src/git/repo.h"
#include "src/git/submodules.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOTE_SUFFIX ".lock"
#define IN_USE "in-use"

/* Git's list of worktrees is not safe to read while one is half made or half removed. */
static GRWLock worktree_list;

/* Where git manages worktrees. safe.directory names a checkout's top, not its git directory. */
static const char *users_folder(const Checkout *checkout)
{
    return checkout->source_top ? checkout->source_top : checkout->source;
}

/* A builder that was killed leaves a link to the folder beside it, where it had moved the tree. */
static bool remove_folder(const char *top, GError **error)
{
    g_autofree char *name = g_file_read_link(top, NULL);
    g_autofree char *home = g_path_get_dirname(top);
    g_autofree char *moved =
        name && *name == '_' && !strchr(name, '/') ? g_build_filename(home, name, NULL) : NULL;
    return (!moved || remove_tree(moved, error)) && remove_tree(top, error);
}

static bool remove_worktree(const Checkout *checkout, GError **error)
{
    /* Git will not remove a damaged worktree. Once the folder is gone it only forgets it, or
     * fails because it never knew it. */
    g_rw_lock_writer_lock(&worktree_list);
    bool removed = remove_folder(checkout->top, error);
    command_succeeds(users_folder(checkout), GIT_ARGS("worktree", "remove", "-ff", checkout->top),
                     NULL);
    g_rw_lock_writer_unlock(&worktree_list);
    return removed;
}

static bool add_worktree(const Checkout *checkout, const char *commit, GError **error)
{
    g_rw_lock_writer_lock(&worktree_list);
    bool added = command_succeeds(users_folder(checkout),
                                  GIT_ARGS("worktree", "add", "--quiet", "-ff", "--detach",
                                           "--no-checkout", checkout->top, commit),
                                  error);
    g_rw_lock_writer_unlock(&worktree_list);
    return added;
}

static bool note_use(const Checkout *checkout, const char *commit, GError **error)
{
    g_autofree char *words = g_strconcat(commit, checkout->is_always_kept ? "" : " " IN_USE, NULL);
    return checkout_write_note(checkout, words, error);
}

static bool switch_to(const Checkout *checkout, const char *commit, GError **error)
{
    /* Named outright: had a step removed .git, git would find the user's checkout above us. */
    g_autofree char *git_file = g_build_filename(checkout->top, ".git", NULL);
    g_auto(GStrv) earlier = submodules_paths(checkout->top);
    g_rw_lock_reader_lock(&worktree_list);
    bool switched =
        note_use(checkout, commit, error) &&
        command_succeeds(checkout->top,
                         GIT_ARGS("--git-dir", git_file, "checkout", "--quiet", "--force",
                                  "--detach", "--no-recurse-submodules", commit),
                         error);
    g_rw_lock_reader_unlock(&worktree_list);
    return switched &&
           submodules_follow(checkout->top, checkout->source, checkout->source_top, earlier, error);
}

/* We hold the note's lock, so git's own locks are stale. Ending the move that a kill cut short
 * makes git own the files that it wrote, which would otherwise stay in every later commit. */
static bool mend(const Checkout *checkout)
{
    g_auto(GStrv) note = checkout_read_note(checkout);
    g_autofree char *git_file = g_build_filename(checkout->top, ".git", NULL);
    if (!note[0] || !*note[0] || !g_file_test(git_file, G_FILE_TEST_IS_REGULAR))
        return false;
    g_autofree char *git_dir = repo_git_dir(checkout->top);
    if (!git_dir)
        return false;
    g_autofree char *index_lock = g_build_filename(git_dir, "index.lock", NULL);
    g_autofree char *head_lock = g_build_filename(git_dir, "HEAD.lock", NULL);
    unlink(index_lock);
    unlink(head_lock);
    return switch_to(checkout, note[0], NULL);
}

static bool move(Checkout *checkout, const char *commit, GError **error)
{
    if ((checkout->commit || mend(checkout)) && switch_to(checkout, commit, NULL))
        return true;
    return note_use(checkout, "", error) && remove_worktree(checkout, error) &&
           add_worktree(checkout, commit, error) && switch_to(checkout, commit, error);
}

char **checkout_commit_moves(const Checkout *checkout, const char *path, char **targets,
                             GError **error)
{
    return submodules_commit_moves(checkout->top, checkout->source, checkout->source_top, path,
                                   targets, error);
}

static bool close_private(Checkout *checkout, bool keep, GError **error)
{
    g_auto(GStrv) note = checkout_read_note(checkout);
    if (keep)
        return !note[0] || checkout_write_note(checkout, note[0], error);
    /* With no commit in its note, a half removed tree is not used again. */
    return note_use(checkout, "", error) && remove_worktree(checkout, error) &&
           checkout_write_note(checkout, "", error);
}

void checkout_keep_always(Checkout *checkout)
{
    checkout->is_always_kept = true;
}

static bool close_folder(Checkout *checkout, bool keep G_GNUC_UNUSED, GError **error)
{
    bool removed = remove_tree(checkout->top, error);
    if (removed)
        unlink(checkout->note_path);
    return removed;
}

Checkout *checkout_open_folder(const char *path, GError **error)
{
    g_autofree char *note_path = g_strconcat(path, NOTE_SUFFIX, NULL);
    g_autoptr(Checkout) checkout = checkout_new(path, note_path, error);
    if (!checkout && error && !*error)
        error_set(error, "another bisector is already working in %s", path);
    if (!checkout || !note_use(checkout, "", error) || !remove_tree(path, error) ||
        !(mkdir(path, S_IRWXU) == 0 || fail_errno(error, "cannot make %s", path)))
        return NULL;
    checkout->close = close_folder;
    return g_steal_pointer(&checkout);
}

static bool says_in_use(const char *note_path)
{
    g_autofree char *note = g_file_test(note_path, G_FILE_TEST_IS_REGULAR)
                                ? file_read(note_path, 4096, NULL, NULL)
                                : NULL;
    return note && g_regex_match_simple("^[0-9a-f]* " IN_USE "\n", note, G_REGEX_RAW, 0);
}

void checkout_reclaim(const char *dir, const char *home, const char *spared)
{
    g_autoptr(GDir) entries = g_dir_open(home, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *note_path = g_build_filename(home, name, NULL);
        if (*name == '.' || !g_str_has_suffix(name, NOTE_SUFFIX) ||
            (spared && g_str_has_prefix(name, spared)) || !says_in_use(note_path))
            continue;
        g_autofree char *top = g_strndup(note_path, strlen(note_path) - strlen(NOTE_SUFFIX));
        g_autoptr(Checkout) left = checkout_new(top, note_path, NULL);
        if (!left || !says_in_use(note_path)) /* it may have been closed meanwhile */
            continue;
        left->source = g_strdup(dir);
        close_private(left, false, NULL);
    }
}

Checkout *checkout_open_private(const char *dir, const char *home, const char *name, GError **error)
{
    g_autofree char *source = repo_git_dir(dir);
    if (!source)
        return fail_null(error, "not in a git repository");
    g_autoptr(GError) cause = NULL;
    int stem = (int)strcspn(name, ".");
    for (unsigned slot = 1; !cause; slot++) {
        g_autofree char *folder =
            g_strdup_printf("%.*s-%0*u%s", stem, name, name[stem] ? 4 : 1, slot, name + stem);
        g_autofree char *path = g_build_filename(home, folder, NULL);
        g_autofree char *top = g_canonicalize_filename(path, NULL);
        g_autofree char *note_path = g_strconcat(top, NOTE_SUFFIX, NULL);
        Checkout *checkout = checkout_new(top, note_path, &cause);
        if (checkout) {
            checkout->move = move;
            checkout->close = close_private;
            checkout->source = g_steal_pointer(&source);
            checkout->source_top = repo_top_dir(dir);
            return checkout;
        }
    }
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}
