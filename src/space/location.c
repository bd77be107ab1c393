#include "src/space/location.h"

#include "reports/file/store.h"
#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/git/checkout.h"
#include "src/git/command.h"
#include "src/git/edit_watch.h"
#include "src/git/repo.h"
#include "src/git/rescue.h"
#include "src/model/map.h"

#include <stdlib.h>

Location *location_here(void)
{
    g_autofree char *real = realpath(".", NULL);
    Location *here = g_new(Location, 1);
    *here = (Location){ .dir = g_strdup(real ? real : "."),
                        .top = repo_top_dir(NULL),
                        .commit = repo_resolve(NULL, "HEAD", NULL),
                        .store = current_store() };
    here->subdir = here->commit ? g_strdup(path_below(here->top, here->dir)) : NULL;
    return here;
}

void location_free(Location *location)
{
    g_free(location->dir);
    g_free(location->top);
    g_free(location->subdir);
    g_free(location->commit);
    g_free(location->store);
    g_free(location);
}

void location_set_subdir(Location *location, const char *subdir)
{
    g_free(location->subdir);
    location->subdir = g_strdup(subdir);
    if (location->top && location->commit && subdir) {
        g_free(location->dir);
        location->dir = g_build_filename(location->top, subdir, NULL);
    }
}

char *location_other_top(const Location *location, const char *dir)
{
    g_autofree char *top = repo_top_dir(dir);
    return g_strcmp0(top, location->top) != 0 ? g_steal_pointer(&top) : NULL;
}

void location_reclaim(const Location *location, const char *worktree_dir)
{
    g_autofree char *store = g_canonicalize_filename(location->store, NULL);
    g_autofree char *home = g_build_filename(store, "worktrees", NULL);
    g_autofree char *other =
        worktree_dir ? g_canonicalize_filename(worktree_dir, location->dir) : NULL;
    checkout_reclaim(location->dir, home, NULL);
    if (other)
        checkout_reclaim(location->dir, other, NULL);
}

bool location_is_dirty(const Location *location)
{
    return location->top && repo_is_dirty(location->top);
}

bool location_check_cleanable(const Location *location, GError **error)
{
    return location->commit && location->top ? repo_check_idle(location->top, false, error)
                                             : fail(error, "--git-clean needs a git repository");
}

bool location_clean(const Location *location, const char *const *spared, bool after_build,
                    GError **error)
{
    g_auto(GStrv) exclusions = repo_exclusions(location->top, spared);
    return rescue_all(location->top, (const char *const *)exclusions, after_build, error) &&
           repo_clean(location->top, spared, error);
}

char **location_env_elsewhere(char **env, const char *dir)
{
    return g_environ_setenv(command_scrub_environment(env), "PWD", dir, true);
}

void location_refresh_head(const Location *location, Head *head)
{
    if (!location->commit)
        return;
    if (!head->watch)
        head->watch = edit_watch_new(location->top);
    const char *before = head->commit;
    bool was_undone;
    head->commit = edit_watch_look(head->watch, &head->dirty, &was_undone);
    head->disturbances += head->dirty || was_undone || head->commit != before;
}

void location_accept_head(const Location *location, Head *head)
{
    if (!location->commit)
        return;
    if (!head->watch)
        head->watch = edit_watch_new(location->top);
    edit_watch_accept(head->watch);
    head->commit = edit_watch_head(head->watch, &head->dirty);
}

EditFinding head_judge_run(Head *head)
{
    return head->watch ? edit_watch_judge_accepted(head->watch) : EDIT_NONE;
}

void head_clear(Head *head)
{
    g_clear_pointer(&head->watch, edit_watch_free);
}

char *expand_placeholders(const char *text, const char *commit, GError **error)
{
    if (!commit && strstr(text, "{commit}")) {
        return fail_null(error, "'%s': there is no {commit} outside a git repository", text);
    }
    g_autofree char *date = date_for_filename();
    GString *expanded = g_string_new(text);
    g_string_replace(expanded, "{date}", date, 0);
    g_string_replace(expanded, "{commit}", point_label(commit).text, 0);
    return g_string_free(expanded, false);
}

char *current_store(void)
{
    g_autofree char *common_dir = repo_common_dir(NULL);
    return store_dir(common_dir);
}
