#include "src/space/commits.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/signals.h"
#include "src/git/checkout.h"
#include "src/git/command.h"
#include "src/git/edit_watch.h"
#include "src/git/repo.h"
#include "src/git/revert.h"
#include "src/space/commit_map.h"
#include "src/space/inner.h"
#include "src/space/items.h"
#include "src/space/patcher.h"
#include "src/space/products.h"
#include "stats/search/search.h"

const Option workplace_flags[] = {
    { "in-place", OPTION_SWITCH, .help = "check out commits here, not in a private worktree",
      .traits = FLAG_KEPT, .topic = TOPIC_BUILDS },
    { "worktree-dir", OPTION_TEXT, "DIR", "put private worktrees here, not in the store",
      .traits = FLAG_KEPT },
    { "keep-worktrees", OPTION_SWITCH,
      .help = "keep the worktrees and their builds for the next search", .traits = FLAG_KEPT },
    { "clean", OPTION_SWITCH, .help = "build each commit from nothing, and use no earlier build",
      .traits = FLAG_KEPT },
    { 0 },
};

typedef struct {
    Checkout *checkout;
    const char *commit;      /* with the patches */
    const char *point;       /* several may have one commit */
    bool is_built, is_clean; /* at that commit; from nothing */
    GHashTable *replaced;    /* the products of the same commit that a clean build replaces */
    bool replaced_clean;
    uint64_t builds_seen; /* of its workplace, when it was last entered */
} Worktree;

typedef struct {
    Worktree trees[SEARCH_TREES];
    bool has_one_tree; /* the first stands for them all */
    uint64_t builds;
    bool trees_mix;  /* a return has changed a kept tree's products, so each one builds again */
    bool is_spoiled; /* by that return, which was the last run */
} Workplace;

typedef struct {
    Space space;
    const Location *location;
    Checkout *in_place;
    Workplace *places; /* each belongs to the thread of the worker with its index */
    size_t n_places, n_builders;
    char *home, *name; /* of the private worktrees */
    LocalScripts *scripts;
    ScriptWatch *script_watch;
    bool has_build_step, keeps_worktrees;
    guint builds_differ; /* atomic. Once that is known, no more products are read */
    EditWatch *edits;    /* NULL unless in place */
    Patcher *patcher;
} Commits;

static Map *load_map(Space *space, const MapRequest *request, GError **error)
{
    return commit_map_load(((Commits *)space)->location->dir, request, error);
}

/* A build that leaves nothing in its tree may keep its products elsewhere. Two trees would then
 * share them without knowing it. */
static bool has_products(const Commits *commits, const Worktree *tree)
{
    g_auto(GStrv) paths = products_list(checkout_top(tree->checkout), NULL);
    return paths && g_strv_length(paths) >
                        (commits->scripts ? g_strv_length(commits->scripts->untracked) : 0);
}

static bool check_out(const Commits *commits, Worktree *tree, bool clean, const char *id,
                      const char *point, const char *dir, GError **error)
{
    const char *top = checkout_top(tree->checkout);
    g_clear_pointer(&tree->replaced, g_hash_table_unref);
    if (tree->commit == id && tree->point == point && tree->is_built && !commits->in_place &&
        !g_atomic_int_get(&commits->builds_differ))
        tree->replaced = products_digests(top);
    tree->replaced_clean = tree->is_clean;
    tree->is_clean = clean;
    tree->is_built = false;
    if (!checkout_move(tree->checkout, id, error))
        return false;
    tree->commit = id;
    tree->point = point;
    if (clean && !commits->in_place && !products_remove(top, error))
        return false;
    /* This commit may lack the folder. */
    return make_dirs(dir, error) &&
           (!commits->scripts ||
            local_scripts_copy(commits->scripts, commits->location->dir, dir, error));
}

/* A kept build moves from a builder's tree to a worker's, whose path must be as long: see
 * src/lab/build_contents.h. It ends alike, since a linker lets strings share their ends. */
static Checkout *open_tree(const Commits *commits, size_t worker, GError **error)
{
    const char *role = worker >= commits->n_places - commits->n_builders ? "-build.tree"
                       : commits->n_builders                             ? "-tests.tree"
                                                                         : "";
    g_autofree char *name = g_strconcat(commits->name, role, NULL);
    Checkout *checkout = checkout_open_private(commits->location->dir, commits->home, name, error);
    if (checkout && commits->keeps_worktrees)
        checkout_keep_always(checkout);
    return checkout;
}

static const Patched *patch(Space *space, const char *id, GError **error)
{
    return patcher_patch(((Commits *)space)->patcher, id, error);
}

/* The commit to check out for a point. */
static const char *stand_in_for(Space *space, const char *point, GError **error)
{
    const Patched *patched = patch(space, point, error);
    if (patched && patched->obstacle)
        g_set_error_literal(error, UNPATCHABLE_ERROR, 0, patched->obstacle);
    return patched ? patched->id : NULL;
}

/* A build may work in a folder that all trees share, and copy its products from there. It then
 * takes another tree's for up to date. So the first return after another tree's build is checked.
 */
static void watch_return(Workplace *place, Worktree *tree)
{
    if (tree->is_built && tree->builds_seen != place->builds && !place->trees_mix &&
        !tree->replaced)
        tree->replaced = products_digests(checkout_top(tree->checkout));
    place->builds += !tree->is_built;
    tree->builds_seen = place->builds;
}

bool commits_enter_as(Space *space, const SearchRun *run, const char *id, const char *point,
                      Stand *stand, GError **error)
{
    Commits *commits = (Commits *)space;
    Workplace *place = &commits->places[commits->in_place ? 0 : run->worker];
    if (run->tree == 1 && place->trees[0].checkout && !place->trees[1].checkout &&
        !place->has_one_tree)
        place->has_one_tree = !has_products(commits, &place->trees[0]);
    Worktree *tree = &place->trees[place->has_one_tree ? 0 : run->tree];
    if (!tree->checkout)
        tree->checkout = open_tree(commits, run->worker, error);
    if (!tree->checkout)
        return false;
    const char *top = checkout_top(tree->checkout);
    g_autofree char *dir = g_build_filename(top, commits->location->subdir, NULL);
    /* One tree cannot keep a second clean build, so it makes it again. */
    bool arrives = run->times.arrival != ARRIVAL_STAYED || place->is_spoiled;
    bool clean = run->clean || (place->has_one_tree && run->clean_build && arrives);
    if ((tree->commit != id || tree->point != point || clean) &&
        !check_out(commits, tree, clean, id, point, dir, error))
        return false;
    watch_return(place, tree);
    if (clean || (place->trees_mix && arrives)
            ? !products_outdate(top, error)
            : place->trees[1].checkout && arrives && !products_touch_programs(top, error))
        return false;
    if (commits->edits)
        edit_watch_start(commits->edits);
    *stand = (Stand){ g_steal_pointer(&dir), commits->in_place ? NULL : top, place->is_spoiled };
    place->is_spoiled = false;
    return true;
}

static bool enter(Space *space, const SearchRun *run, const char *point, Stand *stand,
                  GError **error)
{
    const char *id = stand_in_for(space, point, error);
    return id && commits_enter_as(space, run, id, id, stand, error);
}

static Rebuild note_build(Space *space, const SearchRun *run, int64_t built_ms)
{
    Commits *commits = (Commits *)space;
    if (commits->in_place)
        return commits->has_build_step ? REBUILD_OUTSIDE : REBUILD_NOTHING;
    Workplace *place = &commits->places[run->worker];
    Worktree *tree = &place->trees[place->has_one_tree ? 0 : run->tree];
    bool is_new = !tree->is_built;
    tree->is_built = true;
    g_autoptr(GHashTable) replaced = g_steal_pointer(&tree->replaced);
    if (is_new ? !run->clean : !replaced)
        return REBUILD_UNCHECKED;
    BuiltFiles built = { commits->scripts ? commits->scripts->untracked : NULL,
                         commits->has_build_step ? built_ms : 0 };
    ProductsMatch match = products_match(checkout_top(tree->checkout), built, replaced);
    if (!is_new) {
        place->trees_mix = place->is_spoiled = match == PRODUCTS_DIFFER;
        return REBUILD_UNCHECKED;
    }
    /* Other files do not show that the tree holds its build. */
    place->has_one_tree |= match == PRODUCTS_NONE && !place->trees[1].checkout;
    if (match == PRODUCTS_NONE)
        return commits->has_build_step ? REBUILD_OUTSIDE : REBUILD_NOTHING;
    /* An incremental build may differ by being stale. */
    if (!replaced || (match == PRODUCTS_DIFFER && !tree->replaced_clean))
        return REBUILD_UNCHECKED;
    g_atomic_int_or(&commits->builds_differ, match == PRODUCTS_DIFFER);
    return match == PRODUCTS_SAME ? REBUILD_SAME : REBUILD_DIFFERENT;
}

static EditFinding find_edits(Space *space)
{
    Commits *commits = (Commits *)space;
    Worktree *tree = &commits->places[0].trees[0];
    EditFinding edit =
        commits->edits ? edit_watch_judge_commit(commits->edits, tree->commit) : EDIT_NONE;
    if (edit >= EDIT_FOUND)
        tree->commit = NULL;
    return edit == EDIT_NONE && script_watch_has_change(commits->script_watch) ? EDIT_TOLERATED
                                                                               : edit;
}

/* Git's failures are passed over, since the commit may be gone by now. */
static PointDetails describe(Space *space, const char *id)
{
    const char *dir = ((Commits *)space)->location->dir;
    char *author = command_line(dir,
                                GIT_ARGS("log", "-1", "--no-show-signature", "--encoding=UTF-8",
                                         "--format=%an <%ae>, %as", id, "--"),
                                NULL);
    return (PointDetails){ author, repo_changed_paths(dir, id, NULL) };
}

static char **list_before(Space *space, const char *id, size_t count)
{
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    for (size_t back = 1; back <= count; back++) {
        g_autofree char *revision = g_strdup_printf("%s~%zu", id, back);
        g_autofree char *found = repo_resolve(((Commits *)space)->location->dir, revision, NULL);
        if (!found)
            break;
        g_strv_builder_add(ids, found);
    }
    return g_strv_builder_end(ids);
}

static size_t count_hunks(Space *space, const char *id)
{
    g_autofree char *parent = g_strconcat(id, "^", NULL);
    g_autoptr(Items) hunks = items_of_hunks(((Commits *)space)->location->top, parent, id, NULL);
    return hunks ? hunks->labels->len : 0;
}

static bool has_file(Space *space, const char *id, const char *path)
{
    const char *patched = stand_in_for(space, id, NULL);
    g_autofree char *object = g_strconcat(patched ? patched : id, ":./", path, NULL);
    return command_succeeds(((Commits *)space)->location->dir, GIT_ARGS("cat-file", "-e", object),
                            NULL);
}

static bool give_back(Checkout *checkout, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (checkout_close(checkout, false, &cause))
        return true;
    if (error && *error)
        g_prefix_error(error, "%s; before that: ", cause->message);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* Files that will not go, such as those of a build that ran as root, must not cost the answer. */
static void close_private(Checkout *checkout, bool keep)
{
    g_autoptr(GError) cause = NULL;
    if (keep)
        console_say(CONSOLE_PROGRESS, "keeping the worktree %s", checkout_top(checkout));
    if (!checkout_close(checkout, keep, &cause))
        console_notice("%s", cause->message);
}

static char *revert(Space *space, const char *base, const char *id, char ***conflicts,
                    GError **error)
{
    const Commits *commits = (Commits *)space;
    Checkout *scratch =
        checkout_open_private(commits->location->dir, commits->home, "revert", error);
    if (!scratch)
        return NULL;
    char *reverted = revert_commit(scratch, base, id, conflicts, error);
    close_private(scratch, false);
    return reverted;
}

static json_t *list_moves(Space *space, const char *parent, const char *id, const char *around,
                          bool *changes_more, GError **error)
{
    const Commits *commits = (Commits *)space;
    if (!around)
        return inner_list_moves(commits->location->dir, parent, id, changes_more, error);
    Checkout *scratch =
        checkout_open_private(commits->location->dir, commits->home, "inner", error);
    if (!scratch)
        return NULL;
    json_t *moves = inner_list_nested(scratch, parent, id, around, changes_more, error);
    close_private(scratch, false);
    return moves;
}

static Map *load_inner(Space *space, const InnerRequest *request, json_t *own_ids, GError **error)
{
    const Commits *commits = (Commits *)space;
    Checkout *scratch =
        checkout_open_private(commits->location->dir, commits->home, "inner", error);
    if (!scratch)
        return NULL;
    Map *map = inner_load(scratch, request, own_ids, error);
    close_private(scratch, false);
    return map;
}

static bool close_all(Space *space, bool keep, GError **error)
{
    Commits *commits = (Commits *)space;
    signals_allow_clean_up();
    bool closed = !commits->in_place || give_back(commits->in_place, error);
    for (size_t i = 0; !commits->in_place && i < commits->n_places * SEARCH_TREES; i++) {
        Worktree *tree = &commits->places[i / SEARCH_TREES].trees[i % SEARCH_TREES];
        g_clear_pointer(&tree->replaced, g_hash_table_unref);
        if (tree->checkout) /* a later command can use only each worker's first */
            close_private(tree->checkout, keep && i % SEARCH_TREES == 0);
    }
    g_clear_pointer(&commits->scripts, local_scripts_free);
    g_clear_pointer(&commits->script_watch, script_watch_free);
    g_clear_pointer(&commits->edits, edit_watch_free);
    patcher_free(commits->patcher);
    g_free(commits->places);
    g_free(commits->home);
    g_free(commits->name);
    g_free(commits);
    return closed;
}

static char *short_digest(const json_t *steps, const char *variant)
{
    g_autofree char *stored = json_serialise(steps, JSON_SORT_KEYS);
    g_autofree char *text = g_strconcat(stored, variant, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strndup(digest, 8);
}

Space *commits_open(const CommitsSettings *settings, GError **error)
{
    const Location *location = settings->location;
    Checkout *in_place = NULL;
    if (settings->in_place && !(in_place = checkout_open_in_place(location->dir, error)))
        return NULL;
    const char *variant = patches_variant(settings->patches);
    Commits *commits = g_new(Commits, 1);
    *commits = (Commits){ { load_map, enter, describe, has_file, revert, close_all, find_edits,
                            note_build, patch, NULL, variant, list_moves, load_inner, list_before,
                            .count_hunks = count_hunks },
                          location,
                          in_place,
                          g_new0(Workplace, settings->n_workers),
                          settings->n_workers,
                          settings->n_builders,
                          settings->worktree_dir
                              ? g_canonicalize_filename(settings->worktree_dir, location->dir)
                              : g_build_filename(location->store, "worktrees", NULL),
                          .name = short_digest(settings->steps, variant),
                          .patcher = patcher_new(location, settings->patches) };
    commits->places[0] = (Workplace){ .trees[0].checkout = in_place, .has_one_tree = in_place };
    commits->keeps_worktrees = settings->keeps_worktrees;
    /* Those of the same steps are taken over, with what was built in them. */
    checkout_reclaim(location->dir, commits->home, commits->name);
    commits->edits = in_place ? edit_watch_new(checkout_top(in_place)) : NULL;
    return &commits->space;
}

void commits_bring_scripts(Space *space, const Pipeline *pipeline, bool is_per_file)
{
    Commits *commits = (Commits *)space;
    if (!commits->in_place)
        commits->scripts = local_scripts_of_command(commits->location, pipeline, is_per_file);
    commits->script_watch = script_watch_new(commits->location, pipeline);
    commits->has_build_step = pipeline_has_class(pipeline, "build");
    space->argv = commits->scripts ? commits->scripts->argv : NULL;
}
