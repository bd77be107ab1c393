#include "src/cli/ends.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/engine/session_patches.h"
#include "src/space/revision.h"

static bool is_working_tree(const char *operand)
{
    return g_str_equal(operand, ".");
}

/* The revision that an operand stands for. */
static char *end_of(const char *operand, const Args *args, GError **error)
{
    if (!is_working_tree(operand))
        return g_strdup(operand);
    if (json_get_bool(args->given, "in-place") || json_get_bool(args->given, "resume"))
        return fail_null(error, "'.' is the working tree as it is now, so it goes with neither "
                                "--in-place nor --resume; --resume needs no revisions");
    console_notice("'.' stands for the tracked files as they are now; `git add` any new ones");
    return revision_of_working_tree(error);
}

static bool add_ends(json_t *identity, const Args *args, GError **error)
{
    if (args->operand_count == 0 && json_get_bool(args->given, "resume"))
        return true;
    if (args->operand_count != 2)
        return fail(error, "give two revisions, OLD and NEW, or --resume%s",
                    args->operand_count > 2 ? ". A command goes after --" : "");
    g_autofree char *old = end_of(args->operands[0], args, error);
    g_autofree char *new = old ? end_of(args->operands[1], args, error) : NULL;
    g_auto(GStrv) ids =
        new ? revision_ends(old, new, json_get_bool(args->given, "in-place"), error) : NULL;
    if (ids)
        json_object_update_new(identity, json_pack("{ssss}", "old", ids[0], "new", ids[1]));
    return ids;
}

Session *ends_open_session(const Args *args, const SessionRequest *request, GError **error)
{
    SessionRequest named = *request;
    named.names = args->operands;
    patches_add_identity(request->identity, args->given);
    if (json_get_bool(args->given, "provoke"))
        json_object_set_new(request->identity, "provoke", json_true());
    g_autoptr(Session) session =
        add_ends(request->identity, args, error) ? session_open(&named, error) : NULL;
    if (session && !session->resumed && !args->operand_count)
        return fail_null(error, "there is no report to resume: give OLD and NEW");
    if (!session || !session_patches_settle(session, args->given, error))
        return NULL;
    if (session->resumed)
        return g_steal_pointer(&session);
    if (!is_working_tree(args->operands[0]) && !is_working_tree(args->operands[1]) &&
        !json_get_bool(args->given, "manual") && location_is_dirty(session->location))
        console_notice("only commits are tested, so your uncommitted changes are left out");
    return g_steal_pointer(&session);
}
