#include "src/git/backports.h"

#include "src/git/command.h"
#include "src/git/repo.h"

/* Only commits that change the same files can be copies. More would not fit on a command line. */
enum { MOST_PATHS = 500 };

static char *list_commits(const char *dir, const char *const *args, char **paths, GError **error)
{
    return command_output(dir, args,
                          g_strv_length(paths) <= MOST_PATHS ? (const char *const *)paths : NULL,
                          NULL, error);
}

/* For one path, git follows only the parent of a merge that the merge took it from. So a commit
 * whose change was reverted still shows, and one whose change a merge left out does not. */
bool backports_was_dropped(const char *dir, const char *tip, const char *wanted)
{
    g_auto(GStrv) paths =
        command_succeeds(dir, GIT_ARGS("merge-base", "--is-ancestor", wanted, tip), NULL)
            ? repo_changed_paths(dir, wanted, NULL)
            : NULL;
    g_autofree char *parent = g_strconcat(wanted, "^", NULL);
    for (size_t i = 0; paths && paths[i] && i < MOST_PATHS; i++) {
        g_autofree char *shown = list_commits(
            dir, GIT_ARGS("--literal-pathspecs", "rev-list", tip, "--not", parent, "--"),
            (char *[]){ paths[i], NULL }, NULL);
        if (shown && !strstr(shown, wanted))
            return true;
    }
    return false;
}

bool backports_find(const char *dir, const char *tip, const char *wanted, bool *is_held,
                    GError **error)
{
    *is_held = command_succeeds(dir, GIT_ARGS("merge-base", "--is-ancestor", wanted, tip), NULL);
    if (*is_held)
        return true;
    g_auto(GStrv) paths = repo_changed_paths(dir, wanted, error);
    if (!paths)
        return false;
    g_autofree char *both = g_strconcat(tip, "...", wanted, NULL);
    g_autofree char *parent = g_strconcat(wanted, "^", NULL);
    g_autofree char *marked =
        list_commits(dir,
                     GIT_ARGS("--literal-pathspecs", "rev-list", "--cherry-mark", "--right-only",
                              both, "--not", parent, "--"),
                     paths, error);
    if (!marked)
        return false;
    /* As `git cherry-pick -x` and the stable kernels write it. */
    g_autofree char *says_so =
        g_strdup_printf("--grep=^(\\(cherry picked from commit %s\\)|commit %s upstream|"
                        "\\[ ?Upstream commit %s ?\\])",
                        wanted, wanted, wanted);
    g_autofree char *copy = list_commits(dir,
                                         GIT_ARGS("--literal-pathspecs", "rev-list", "-1", "-E",
                                                  "-i", says_so, tip, "--not", wanted, "--"),
                                         paths, error);
    *is_held = *marked == '=' || (copy && *copy);
    return copy;
}
