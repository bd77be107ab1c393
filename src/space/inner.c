#include "src/space/inner.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/git/command.h"
#include "src/git/range.h"
#include "src/git/repo.h"
#include "src/git/submodules.h"

#include <stdio.h>

/* Their map is stored as one record. */
enum { INNER_COMMIT_LIMIT = 50000 };

/* An entry of `git diff-tree`: its modes, its ids and its path. */
typedef struct {
    char modes[2][8], ids[2][72];
    const char *path;
} DiffEntry;

static DiffEntry change_at(char **fields)
{
    DiffEntry change = { .path = fields[1] };
    sscanf(fields[0], ":%7s %7s %71s %71s", change.modes[0], change.modes[1], change.ids[0],
           change.ids[1]);
    return change;
}

static bool is_submodule_in(const DiffEntry *change, size_t side)
{
    return g_str_equal(change->modes[side], "160000");
}

/* The change that holds the old side of a submodule, which is another one if it was renamed. */
static DiffEntry origin_of(const char *dir, const char *const commits[2], char **fields,
                           DiffEntry change)
{
    for (; !is_submodule_in(&change, 0) && fields[0] && fields[1]; fields += 2) {
        DiffEntry gone = change_at(fields);
        if (is_submodule_in(&gone, 0) && !is_submodule_in(&gone, 1) &&
            submodules_are_same(dir, commits, (const char *[]){ gone.path, change.path }))
            return gone;
    }
    return change;
}

static json_t *path_in(const char *around, const char *path)
{
    g_autofree char *whole = g_build_filename(around, path, NULL);
    return json_text(whole);
}

/* `dir` is the repository at the path `around`, which is "" for the outermost. */
static json_t *list_moves(const char *dir, const char *around, const char *const commits[2],
                          bool *changes_more, GError **error)
{
    g_auto(GStrv) fields = command_fields(
        dir, GIT_ARGS("diff-tree", "-r", "-z", "--ignore-submodules=none", commits[0], commits[1]),
        error);
    if (!fields)
        return NULL;
    json_t *moves = json_array();
    for (char **field = fields; field[0] && field[1]; field += 2) {
        DiffEntry new = change_at(field);
        DiffEntry old = is_submodule_in(&new, 1) ? origin_of(dir, commits, fields, new) : new;
        if (is_submodule_in(&old, 0) && is_submodule_in(&new, 1) &&
            !g_str_equal(old.ids[0], new.ids[1]))
            json_array_append_new(
                moves, json_pack("{so so* ss ss}", "path", path_in(around, new.path), "old_path",
                                 old.path == new.path ? NULL : path_in(around, old.path), "old",
                                 old.ids[0], "new", new.ids[1]));
    }
    *changes_more = g_strv_length(fields) > 2;
    return moves;
}

json_t *inner_list_moves(const char *dir, const char *parent, const char *id, bool *changes_more,
                         GError **error)
{
    return list_moves(dir, "", (const char *[]){ parent, id }, changes_more, error);
}

json_t *inner_list_nested(Checkout *scratch, const char *parent, const char *id, const char *around,
                          bool *changes_more, GError **error)
{
    g_autofree char *dir = g_build_filename(checkout_top(scratch), around, NULL);
    g_autofree char *old =
        checkout_move(scratch, parent, error) ? repo_resolve(dir, "HEAD", error) : NULL;
    g_autofree char *new =
        old &&checkout_move(scratch, id, error) ? repo_resolve(dir, "HEAD", error) : NULL;
    return new ? list_moves(dir, around, (const char *[]){ old, new }, changes_more, error) : NULL;
}

/* Checking out both sides fetches what the user's copy of the submodule lacks. */
static Map *load_own(Checkout *scratch, const InnerRequest *request, GError **error)
{
    if (!checkout_move(scratch, request->parent, error) ||
        !checkout_move(scratch, request->culprit, error))
        return NULL;
    g_autofree char *dir =
        g_build_filename(checkout_top(scratch), json_get_text(request->move, "path"), NULL);
    if (!folder_has(dir, ".git"))
        return fail_null(error, "it is not checked out, since it is inactive or has no URL");
    g_autoptr(Map) own =
        range_load(dir, json_get_text(request->move, "old"), json_get_text(request->move, "new"),
                   request->first_parent, false, error);
    if (own && own->graph.n_points > INNER_COMMIT_LIMIT)
        return fail_null(error, "it moves by more than the limit of %d commits",
                         INNER_COMMIT_LIMIT);
    return g_steal_pointer(&own);
}

Map *inner_load(Checkout *scratch, const InnerRequest *request, json_t *own_ids, GError **error)
{
    g_autoptr(Map) own = load_own(scratch, request, error);
    if (!own || !checkout_move(scratch, request->base, error))
        return NULL;
    for (size_t i = 0; i < own->graph.n_points; i++)
        json_array_append_new(own_ids, json_string(own->points[i].id));
    g_auto(GStrv) targets = json_to_strv(own_ids);
    g_auto(GStrv) ids = checkout_commit_moves(
        scratch, inner_path_on(request->move, g_str_equal(request->base, request->parent)), targets,
        error);
    return ids ? map_with_ids(own, ids) : NULL;
}
