/* Keeps a resume from mixing the runs of two versions of a script that history does not hold. */
#pragma once
#include "src/engine/session.h"

/* Notes their digests in the settings, as "scripts". Fails if one has changed since the report got
 * its results, unless the option "mix-scripts" is given. */
bool session_scripts_check(Session *session, const SessionRequest *request, GError **error);

/* The same, as "folder", for the digests of all entries of a folder that the steps run in copies
 * of. One that was added or removed has changed too. */
bool session_scripts_check_folder(const Session *session, json_t *entries, GError **error);
