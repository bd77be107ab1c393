/* Each test gets an empty repository as its current directory. */
#include "src/base/files.h"
#include "src/base/process.h"
#include "src/git/checkout.h"
#include "src/git/command.h"
#include "src/git/objects.h"
#include "src/git/range.h"
#include "src/git/repo.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

/* `c NAME [FILE]` commits NAME as the content of FILE, and tags it. */
static const char PRELUDE[] = "c() { echo $1 >${2:-file}; git add -A; git commit -qm $1; "
                              "git tag $1; }; ";

static void sh(const char *script)
{
    g_autofree char *whole = g_strconcat(PRELUDE, script, NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *output =
        process_capture(&(ChildSpec){ .argv = GIT_ARGS("sh", "-ec", whole) }, NULL, &error);
    if (!output)
        fail_msg("%s", error->message);
}

static int enter_repository(void **state)
{
    char *folder = g_dir_make_tmp("bisector-git-XXXXXX", NULL);
    g_autofree char *config = g_build_filename(folder, "config", NULL);
    *state = folder;
    g_setenv("GIT_CONFIG_GLOBAL", config, true);
    assert_int_equal(chdir(folder), 0);
    sh("git config --global user.name Test; git config --global user.email test@example.org;"
       "git config --global init.defaultBranch main; git init -q repo");
    return chdir("repo");
}

static int leave_repository(void **state)
{
    g_autofree char *folder = *state;
    return chdir("/") || !remove_tree(folder, NULL);
}

/* As in "a b(a) c(b)", with a star on each commit that `marks` holds. */
static void assert_range(const Map *range, const bool *marks, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < range->graph.n_points; i++) {
        g_string_append_printf(text, "%s%s%s", i ? " " : "", marks && marks[i] ? "*" : "",
                               range->points[i].subject);
        for (size_t p = range->graph.parent_start[i]; p < range->graph.parent_start[i + 1]; p++)
            g_string_append_printf(text, "(%s)", range->points[range->graph.parents[p]].subject);
    }
    assert_string_equal(text->str, expected);
}

static void assert_history(const char *dir, const char *old, const char *new, bool first_parent,
                           const char *expected)
{
    g_autoptr(Map) range = range_load(dir, old, new, first_parent, false, NULL);
    assert_non_null(range);
    assert_range(range, NULL, expected);
    assert_string_equal(range->points[range->graph.old_end].subject, old);
    assert_string_equal(range->points[range->graph.new_end].subject, new);
}

static void assert_refused(const char *dir, const char *old, const char *new, const char *cause)
{
    g_autoptr(GError) error = NULL;
    assert_null(range_load(dir, old, new, false, false, &error));
    assert_non_null(strstr(error->message, cause));
}

static void move_to(Checkout *checkout, const char *revision)
{
    g_autofree char *id = repo_resolve(NULL, revision, NULL);
    g_autoptr(GError) error = NULL;
    if (!checkout_move(checkout, id, &error))
        fail_msg("%s", error->message);
}

static const char MERGED[] = "c a; c b; git checkout -qb side a; c s other; git checkout -q main;"
                             "git merge -qm m side; git tag m; c d";

static void ranges_follow_merges_and_forks(void **state G_GNUC_UNUSED)
{
    sh(MERGED);
    assert_history(NULL, "a", "d", false, "a b(a) s(a) m(b)(s) d(m)");
    assert_history(NULL, "b", "d", false, "b s m(b)(s) d(m)");
    assert_history(NULL, "a", "d", true, "a b(a) m(b) d(m)");
    assert_history(NULL, "s", "d", true, "s b(s) m(b) d(m)");
    assert_history(NULL, "d", "m", false, "m d(m)");
    g_autoptr(Map) fork = range_load(NULL, "s", "b", false, false, NULL);
    assert_int_equal(fork->graph.n_points, 3);
    assert_true(fork->graph.weights[0] == 0);
    g_autoptr(Map) forked = range_load(NULL, "b", "d", false, true, NULL);
    g_autofree char *a = repo_resolve(NULL, "a", NULL);
    assert_range(forked, NULL, "b s() m(b)(s) d(m) ");
    assert_int_equal(map_find(forked, a), 4);
    assert_refused(NULL, "d", "HEAD", "same commit");
    assert_refused(NULL, "--all", "d", "names no commit");
    assert_refused(NULL, "^a", "d", "names no commit");
}

static void commits_are_picked_by_path_and_message(void **state G_GNUC_UNUSED)
{
    sh(MERGED);
    g_autoptr(Map) range = range_load(NULL, "a", "d", false, false, NULL);
    g_autofree bool *touching = range_touching(NULL, range, GIT_ARGS("oth*"), NULL);
    assert_range(range, touching, "a b(a) *s(a) *m(b)(s) d(m)");
    g_autoptr(GRegex) pattern = g_regex_new("^[bd]", 0, 0, NULL);
    g_autofree bool *mentioning = range_mentioning(NULL, range, pattern, NULL);
    assert_range(range, mentioning, "a *b(a) s(a) m(b)(s) *d(m)");
    g_auto(GStrv) changed = repo_changed_paths(NULL, "m", NULL);
    assert_true(g_strv_equal((const char *const *)changed, GIT_ARGS("other")));
}

static void assert_readable(const char *dir)
{
    assert_history(dir, "b", "d", false, "b c(b) d(c)");
    g_autofree char *id = repo_resolve(dir, "c", NULL);
    g_autoptr(Objects) objects = objects_open(dir);
    assert_null(objects_file(objects, id, "no such file", NULL, NULL));
    assert_null(objects_file(objects, id, "", NULL, NULL));
    g_autofree char *content = objects_file(objects, id, "file", NULL, NULL);
    assert_string_equal(content, "c\n");
    Checkout *checkout = checkout_open_private(dir, "../trees", "t", NULL);
    assert_true(checkout_move(checkout, id, NULL));
    sh("grep -x c ../trees/t-1/file");
    assert_true(checkout_close(checkout, false, NULL));
}

static void every_kind_of_clone_works(void **state G_GNUC_UNUSED)
{
    sh("c a; c b; c c; c d; git config uploadpack.allowFilter true; url=file://$PWD;"
       "git worktree add -q ../linked b; cd ..; git clone -q --depth 3 $url shallow;"
       "git clone -q --filter=blob:none $url partial; git clone -q --bare $url bare;"
       "git init -q --object-format=sha256 sha256; cd sha256; c a; c b; c c; c d");
    const char *clones[] = { ".", "../linked", "../shallow", "../partial", "../bare", "../sha256" };
    for (size_t i = 0; i < G_N_ELEMENTS(clones); i++)
        assert_readable(clones[i]);
    assert_refused("../shallow", "HEAD~3", "d", "--unshallow");
}

static void cleaning_spares_the_named_files(void **state G_GNUC_UNUSED)
{
    sh("c a; echo changed >file; mkdir out; touch junk out/junk 'out/r [1].xz'");
    assert_true(repo_is_dirty(NULL));
    g_autofree char *spared = g_canonicalize_filename("out/r [1].xz", NULL);
    assert_true(repo_clean("out", GIT_ARGS(spared, "/elsewhere"), NULL));
    assert_false(repo_is_dirty(NULL));
    sh("test ! -e junk; test \"$(ls out)\" = 'r [1].xz'");
}

static void worktrees_keep_builds_and_survive_a_kill(void **state G_GNUC_UNUSED)
{
    sh("c a; c b added");
    Checkout *first = checkout_open_private(NULL, ".git/trees", "t", NULL);
    Checkout *second = checkout_open_private(NULL, ".git/trees", "t", NULL);
    assert_string_not_equal(checkout_top(first), checkout_top(second));
    assert_true(checkout_close(second, false, NULL));
    move_to(first, "a");
    assert_true(checkout_close(first, true, NULL));
    /* What a kill leaves in the middle of a move to b. */
    sh("git rev-parse b >.git/trees/t-1.lock; touch .git/worktrees/t-1/index.lock;"
       "cd .git/trees/t-1; touch built added");
    first = checkout_open_private(NULL, ".git/trees", "t", NULL);
    move_to(first, "a");
    sh("cd .git/trees/t-1; test -e built; test ! -e added; rm .git");
    move_to(first, "b");
    sh("test -e .git/trees/t-1/added; test $(git symbolic-ref HEAD) = refs/heads/main");
    assert_true(checkout_close(first, false, NULL));
    sh("test $(git worktree list | wc -l) = 1; test ! -e .git/trees/t-1");
}

static void a_hooks_environment_does_not_reach_the_users_checkout(void **state G_GNUC_UNUSED)
{
    sh("c a; c b");
    g_autofree char *git_dir = repo_git_dir(NULL);
    g_autofree char *index = g_build_filename(git_dir, "index", NULL);
    g_setenv("GIT_DIR", git_dir, true);
    g_setenv("GIT_INDEX_FILE", index, true);
    Checkout *checkout = checkout_open_private(NULL, "../trees", "t", NULL);
    move_to(checkout, "a");
    g_unsetenv("GIT_DIR");
    g_unsetenv("GIT_INDEX_FILE");
    sh("grep -x a ../trees/t-1/file; test -z \"$(git status -s)\"; git symbolic-ref HEAD");
    assert_true(checkout_close(checkout, false, NULL));
}

static void submodules_follow_without_their_origin(void **state G_GNUC_UNUSED)
{
    sh("export GIT_ALLOW_PROTOCOL=file; git init -q ../inner; git init -q ../lib;"
       "(cd ../inner; c i); (cd ../lib; git submodule -q add ../inner inner; c one);"
       "c a; git submodule -q add ../lib lib; git submodule -q update --init --recursive; c b;"
       "(cd lib; c two); c d; rm -rf ../lib ../inner; cp .git/config ../before");
    Checkout *checkout = checkout_open_private(NULL, "../trees", "t", NULL);
    move_to(checkout, "b");
    sh("cd ../trees/t-1; grep -x one lib/file; grep -x i lib/inner/file");
    move_to(checkout, "a");
    sh("test ! -e ../trees/t-1/lib");
    move_to(checkout, "d");
    sh("cd ../trees/t-1; grep -x two lib/file; grep -x i lib/inner/file");
    assert_true(checkout_close(checkout, false, NULL));
    sh("cmp .git/config ../before; test -z \"$(git status -s)\"");

    checkout = checkout_open_in_place(NULL, NULL);
    move_to(checkout, "b");
    sh("grep -x one lib/file");
    assert_true(checkout_close(checkout, false, NULL));
    sh("grep -x two lib/file; test -z \"$(git status -s)\"");
}

static void working_in_place_loses_nothing(void **state G_GNUC_UNUSED)
{
    sh("c a notes; git rm -q notes; c b; c d; echo mine >notes; echo edit >file");
    g_autoptr(GError) error = NULL;
    assert_null(checkout_open_in_place(NULL, &error));
    assert_non_null(strstr(error->message, "uncommitted"));
    sh("git checkout -q file");
    Checkout *checkout = checkout_open_in_place(NULL, NULL);
    assert_null(checkout_open_in_place(NULL, NULL));
    move_to(checkout, "b");
    sh("grep -x b file; echo by a step >file");
    g_autofree char *overwrites_notes = repo_resolve(NULL, "a", NULL);
    assert_false(checkout_move(checkout, overwrites_notes, NULL));
    assert_true(checkout_close(checkout, false, NULL));
    sh("grep -x d file; grep -x mine notes; test $(git symbolic-ref HEAD) = refs/heads/main");
}

#define IN_REPOSITORY(test)                                                                        \
    cmocka_unit_test_setup_teardown(test, enter_repository, leave_repository)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_REPOSITORY(ranges_follow_merges_and_forks),
        IN_REPOSITORY(commits_are_picked_by_path_and_message),
        IN_REPOSITORY(every_kind_of_clone_works),
        IN_REPOSITORY(cleaning_spares_the_named_files),
        IN_REPOSITORY(worktrees_keep_builds_and_survive_a_kill),
        IN_REPOSITORY(a_hooks_environment_does_not_reach_the_users_checkout),
        IN_REPOSITORY(submodules_follow_without_their_origin),
        IN_REPOSITORY(working_in_place_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
