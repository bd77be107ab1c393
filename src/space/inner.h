/* The commits of a submodule, as points of the repository around it. */
#pragma once
#include "src/git/checkout.h"
#include "src/space/space.h"

/* As `list_moves` and `load_inner` of a Space. `scratch` is a private worktree, which is moved. */
json_t *inner_list_moves(const char *dir, const char *parent, const char *id, bool *changes_more,
                         GError **error);
Map *inner_load(Checkout *scratch, const InnerRequest *request, json_t *own_ids, GError **error);
