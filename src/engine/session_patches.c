#include "src/engine/session_patches.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/secrets.h"
#include "src/base/secrets_spot.h"
#include "src/lab/authorship.h"
#include "src/space/patch_file.h"
#include "src/space/patch_flags.h"
#include "src/space/patcher.h"
#include "src/space/revision.h"

enum { SHORTEST_KEY_LINE = 24 };

void patches_add_identity(json_t *identity, const json_t *given)
{
    for (const Option *flag = patch_flags; flag->name; flag++)
        json_object_set(identity, flag->name, json_object_get(given, flag->name));
    json_object_set(identity, "clean", json_object_get(given, "clean"));
}

/* As source and configuration files write it: a name, and then a quoted or a last word. */
static bool mask_assigned(const GRegex *assignment, const char *line, const char *public_text)
{
    bool found = false;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(assignment, line, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_autofree char *value = g_match_info_fetch(match, 2);
        if (!secret_is_named(name, value))
            continue;
        found = true;
        secrets_add(name, value, public_text);
    }
    return found;
}

/* They may stand in a string of source code. */
static void mask_key_lines(const char *text)
{
    g_auto(GStrv) words = g_regex_split_simple("\\\\n|[^A-Za-z0-9+/=]", text, G_REGEX_RAW, 0);
    for (char **word = words; *word; word++)
        if (strlen(*word) >= SHORTEST_KEY_LINE)
            secrets_add("PRIVATE_KEY", *word, "");
}

/* Masks the secrets of a patch or another file from now on. False if it seems to hold none. */
static bool mask_secrets(const Session *session, const char *name, GBytes *bytes)
{
    g_autofree char *header = json_serialise(session->header, JSON_COMPACT);
    size_t length = g_bytes_get_size(bytes);
    g_autofree char *text = g_utf8_make_valid(g_bytes_get_data(bytes, NULL), (gssize)length);
    g_autoptr(GRegex) assignment =
        g_regex_new("\\b(\\w[\\w-]*+)(?|(?:[\"']|\\[\\])?[\\s:=]+[\"']([^\"']+)[\"']|"
                    "\\s*[:=]\\s*([^\\s;,(){}]+)\\s*$)",
                    G_REGEX_RAW, 0, NULL);
    bool found = secrets_find(text) || strstr(text, "PRIVATE KEY-----"), is_in_key = false;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *content = *line + (**line == '+' || **line == '-');
        if (is_in_key || strstr(content, "PRIVATE KEY-----")) {
            mask_key_lines(content);
            is_in_key = !strstr(content, "-----END") && !g_str_has_prefix(content, "@@");
        }
        g_autoptr(GArray) spots = secret_spots(content);
        if (spots->len)
            secrets_add_written(name, content, header);
        found |= mask_assigned(assignment, content, header) || spots->len;
    }
    return found;
}

/* A plain digest would let a reader of the report try guesses. */
static const char *private_digest(GBytes *text)
{
    g_autofree char *plain = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, text);
    g_autoptr(json_t) list = json_pack("[s]", plain);
    g_autofree char *digest = authorship_digest(list);
    return g_intern_string(digest);
}

bool session_note_input(Session *session, const char *name, GBytes *text)
{
    bool is_secret = mask_secrets(session, name, text);
    g_autofree char *plain = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, text);
    if (!session->resumed)
        json_object_set_new(session->header, "digest",
                            json_string(is_secret ? private_digest(text) : plain));
    const char *stored = json_get_text_or(session->header, "digest", "");
    return !session->resumed || g_str_equal(stored, plain) ||
           g_str_equal(stored, private_digest(text));
}

static void withhold(Patch *patch)
{
    g_autofree char *path = g_canonicalize_filename(patch->name, NULL);
    patch->path = g_intern_string(path);
    patch->digest = private_digest(patch->text);
    patch->is_withheld = true;
    console_notice("%s seems to hold a secret, so the report does not keep it, and --resume will "
                   "need the file",
                   patch->name);
}

static bool start_afresh(Session *session, const json_t *given, GError **error)
{
    const char *old = json_get_text(session->header, "old");
    const char *new = json_get_text(session->header, "new");
    Patches *patches = session->patches = patches_resolve(session->location, given, new, error);
    if (!patches || !patches->len)
        return patches;
    g_autoptr(Patcher) patcher = patcher_new(session->location, patches);
    if (!patcher_check_ends(patcher, old ? old : new, new, error)) /* a walk has no OLD yet */
        return false;
    for (size_t i = 0; i < patches->len; i++)
        if (patch_at(patches, i)->text &&
            mask_secrets(session, patch_at(patches, i)->name, patch_at(patches, i)->text))
            withhold(patch_at(patches, i));
    patches_store(patches, session->settings);
    return true;
}

/* `again` are the flags as given this time. Their names are the report's, but what they name may
 * have changed. */
static bool check_unchanged(Patches *stored, const Patches *again, GError **error)
{
    for (size_t i = 0; i < again->len; i++) {
        const Patch *now = patch_at(again, i);
        for (size_t k = 0; k < stored->len; k++) {
            Patch *then = patch_at(stored, k);
            if (then->kind != now->kind || then->name != now->name)
                continue;
            if (then->is_withheld && now->text)
                then->text = then->text ? then->text : g_bytes_ref(now->text);
            else if (then->digest != now->digest)
                return fail(error,
                            "--%s %s has changed since the search began. Leave the flag out to go "
                            "on with the report's, or start a new search",
                            patch_flags_by_kind[now->kind], now->name);
        }
    }
    return true;
}

/* Finds again what the report only names. */
static bool recover(Patch *patch, bool is_ours, GError **error)
{
    if (patch->commit) {
        g_autofree char *id = revision_commit(patch->commit, error);
        patch->commit = g_intern_string(id);
        return id;
    }
    if (!patch->is_withheld)
        return true;
    if (!is_ours)
        return fail(error, "it held a secret, so only the user who began the search can go on");
    if (!patch->text && !(patch->text = patch_file_read(patch->path, error)))
        return fail_prefixed(error, "reports keep no secrets, so it is needed again: ");
    return private_digest(patch->text) == patch->digest ||
           fail(error, "it has changed since the search began, and the report has no copy, since "
                       "it held a secret");
}

static bool take_up(Session *session, const json_t *given, GError **error)
{
    const json_t *settings = session->resumed->settings;
    session->patches = patches_from_settings(settings, error);
    if (!session->patches)
        return fail_prefixed(error, "%s: ", session->path);
    g_autoptr(Patches) again =
        patches_resolve(session->location, given, json_get_text(session->header, "new"), error);
    if (!again || !check_unchanged(session->patches, again, error))
        return false;
    for (size_t i = 0; i < session->patches->len; i++) {
        Patch *patch = patch_at(session->patches, i);
        if (!recover(patch, authorship_is_ours(settings), error))
            return fail_prefixed(error, "--%s %s: ", patch_flags_by_kind[patch->kind], patch->name);
        if (patch->is_withheld && patch->text)
            mask_secrets(session, patch->name, patch->text);
    }
    return true;
}

bool session_patches_settle(Session *session, const json_t *given, GError **error)
{
    session->patches_noted = g_hash_table_new(NULL, NULL);
    return session->resumed ? take_up(session, given, error) : start_afresh(session, given, error);
}

const Patched *session_patches_note(Session *session, Space *space, const char *commit,
                                    bool names_result, GError **error)
{
    const Patched *patched = space->patch(space, commit, error);
    if (!patched || !session->patches->len ||
        !g_hash_table_add(session->patches_noted, (void *)patched))
        return patched;
    g_autoptr(json_t) record = patched_to_record(patched, session->patches->len, commit);
    if (names_result && patched->id)
        json_object_set_new(record, "as", json_string(patched->id));
    return journal_append_record(session->journal, record, error) ? patched : NULL;
}
