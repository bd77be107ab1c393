#include "src/cli/ends_versions.h"

#include "src/base/error.h"
#include "src/engine/session_patches.h"
#include "src/space/version_list.h"

const Option version_flags[] = {
    { "versions", OPTION_TEXT, "FILE",
      "search its lines, oldest first, in place of commits; steps get $BISECT_VERSION",
      .traits = FLAG_KEPT, .topic = TOPIC_COMMITS },
    { 0 },
};

bool versions_check_flags(const json_t *given, GError **error)
{
    static const char *const refused[] = {
        "good",           "bad",    "first-parent", "path",        "weight-path",
        "weight-message", "revert", "apply",        "cherry-pick", "take",
        "descend",        "build",  "earlier",      "provoke",     "keep-worktrees",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        const json_t *value = json_object_get(given, refused[i]);
        if (value && !json_is_false(value))
            return fail(error, "--%s is for commits, so it does not go with --versions",
                        refused[i]);
    }
    return true;
}

static char **typed_ends(const Args *args, const json_t *list)
{
    if (!args->operand_count)
        return g_new0(char *, 1);
    bool is_range = args->operand_count == 1 &&
                    version_list_find(list, args->operands[0]) == json_array_size(list);
    return is_range ? g_strsplit(args->operands[0], "..", 2) : g_strdupv((char **)args->operands);
}

/* OLD and NEW are the first and the last line, unless the operands name others. */
static bool find_ends(const Args *args, const json_t *list, char *names[2], GError **error)
{
    const char *path = json_get_text(args->given, "versions");
    size_t places[] = { 0, json_array_size(list) - 1 };
    if (args->operand_count > 2)
        return fail(error, "give at most two versions, OLD and NEW. A command goes after --");
    g_auto(GStrv) typed = typed_ends(args, list);
    for (size_t i = 0; i < 2; i++) {
        if (i < g_strv_length(typed) && *typed[i])
            places[i] = version_list_find(list, typed[i]);
        names[i] = (char *)json_string_value(json_array_get(list, places[i]));
        if (!names[i])
            return fail(error, "'%s' is not a line of %s", typed[i], path);
    }
    return places[0] < places[1] ||
           fail(error, "OLD (%s) must come before NEW (%s) in %s", names[0], names[1], path);
}

Session *versions_open_session(const Args *args, const SessionRequest *request, GError **error)
{
    g_autoptr(json_t) list = versions_check_flags(args->given, error)
                                 ? version_list_read(json_get_text(args->given, "versions"), error)
                                 : NULL;
    char *names[3] = { 0 };
    if (!list || !find_ends(args, list, names, error))
        return NULL;
    g_autofree char *text = json_serialise(list, JSON_COMPACT);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    json_object_update_new(request->identity, json_pack("{ss# ss ss}", "list", digest, 16, "old",
                                                        names[0], "new", names[1]));
    SessionRequest named = *request;
    named.names = names;
    g_autoptr(Session) session = session_open(&named, error);
    if (!session || !session_patches_settle(session, args->given, error))
        return NULL;
    json_object_set(session->header, "versions", list);
    return g_steal_pointer(&session);
}
