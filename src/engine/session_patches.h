/* The patches of a search: those given, or on resume those of the report. */
#pragma once
#include "src/engine/session.h"
#include "src/space/space.h"

/* Adds --cherry-pick, --take, --apply and --clean, as far as they are given, to the identity of a
 * request. */
void patches_add_identity(json_t *identity, const json_t *given);

/* Between session_open() and session_begin(): sets the session's `patches`, checks them, and adds
 * them to its settings. */
bool session_patches_settle(Session *session, const json_t *given, GError **error);

/* Stores what became of the patches at a commit, once a session. With `names_result`, also the id
 * that a person should check out. Returns what it stored, or NULL on error. */
const Patched *session_patches_note(Session *session, Space *space, const char *commit,
                                    bool names_result, GError **error);

/* For a text that the steps get but the report does not keep. Masks its secrets as a patch's are,
 * and puts its "digest" in a fresh header. False if a resumed report had another text. */
bool session_note_input(Session *session, const char *name, GBytes *text);
