#include "src/space/inner.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/git/command.h"
#include "src/git/range.h"
#include "src/git/trees.h"

/* Their map is stored as one record. */
enum { INNER_COMMIT_LIMIT = 50000 };

json_t *inner_list_moves(const char *dir, const char *parent, const char *id, bool *changes_more,
                         GError **error)
{
    g_auto(GStrv) fields = command_fields(
        dir, GIT_ARGS("diff-tree", "-r", "-z", "--ignore-submodules=none", parent, id), error);
    if (!fields)
        return NULL;
    json_t *moves = json_array();
    for (char **field = fields; field[0] && field[1]; field += 2) {
        g_auto(GStrv) words = g_strsplit(field[0], " ", -1);
        if (g_str_has_prefix(field[0], ":160000 160000 "))
            json_array_append_new(moves, json_pack("{so ss ss}", "path", json_text(field[1]), "old",
                                                   words[2], "new", words[3]));
    }
    *changes_more = g_strv_length(fields) > 2;
    return moves;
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
    g_autoptr(TreeEditor) editor = own ? tree_editor_new(checkout_top(scratch), error) : NULL;
    if (!editor)
        return NULL;
    for (size_t i = 0; i < own->graph.n_points; i++)
        json_array_append_new(own_ids, json_string(own->points[i].id));
    g_auto(GStrv) targets = json_to_strv(own_ids);
    g_auto(GStrv) ids = tree_commit_moves(editor, request->base,
                                          json_get_text(request->move, "path"), targets, error);
    return ids ? map_with_ids(own, ids) : NULL;
}
