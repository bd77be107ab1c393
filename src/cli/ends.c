#include "src/cli/ends.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/git/checkout.h"
#include "src/git/repo.h"

/* A search in place that was killed left HEAD somewhere else, and the operands may name HEAD. */
static bool bring_head_back(GError **error)
{
    Checkout *checkout = checkout_open_in_place(NULL, error);
    return checkout && checkout_close(checkout, false, error);
}

static bool add_ends(json_t *identity, const Args *args, GError **error)
{
    if (args->operand_count == 0 && json_get_bool(args->given, "resume"))
        return true;
    if (args->operand_count != 2)
        return fail(error, "give two revisions, OLD and NEW, or --resume%s",
                    args->operand_count > 2 ? ". A command goes after --" : "");
    if (json_get_bool(args->given, "in-place") && !bring_head_back(error))
        return false;
    g_autofree char *old = repo_resolve(NULL, args->operands[0], error);
    g_autofree char *new = old ? repo_resolve(NULL, args->operands[1], error) : NULL;
    if (!new)
        return false;
    json_object_update_new(identity, json_pack("{ssss}", "old", old, "new", new));
    return !g_str_equal(old, new) ||
           fail(error, "%s and %s are the same commit", args->operands[0], args->operands[1]);
}

Session *ends_open_session(const Args *args, const SessionRequest *request, GError **error)
{
    g_autoptr(Session) session =
        add_ends(request->identity, args, error) ? session_open(request, error) : NULL;
    if (!session || session->resumed)
        return g_steal_pointer(&session);
    if (!args->operand_count) {
        error_set(error, "there is no report to resume: give OLD and NEW");
        return NULL;
    }
    if (!json_get_bool(args->given, "manual") && repo_is_dirty(NULL))
        console_notice("only commits are tested, so your uncommitted changes are left out");
    json_object_set_new(session->header, "names",
                        json_from_strv((const char *const *)args->operands));
    return g_steal_pointer(&session);
}
