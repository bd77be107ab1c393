/* The commits of a submodule, as points of the repository around it. */
#pragma once
#include "src/git/checkout.h"
#include "src/space/space.h"

/* As `list_moves` and `load_inner` of a Space, the first without and with `around`.
 * `scratch` is a private worktree, which is moved. */
json_t *inner_list_moves(const char *dir, const char *parent, const char *id, bool *changes_more,
                         GError **error);
json_t *inner_list_nested(Checkout *scratch, const char *parent, const char *id, const char *around,
                          bool *changes_more, GError **error);
Map *inner_load(Checkout *scratch, const InnerRequest *request, json_t *own_ids, GError **error);
