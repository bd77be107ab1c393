/* The ends of a search through a list of versions. */
#pragma once
#include "src/cli/command.h"
#include "src/engine/session.h"

/* --versions */
extern const Option version_flags[];

/* Fails if one of the flags has a meaning only for commits. */
bool versions_check_flags(const json_t *given, GError **error);

/* Opens the session of a command that was given --versions. Its header has the lines in "versions",
 * and two of them in "old", "new" and "names". */
Session *versions_open_session(const Args *args, const SessionRequest *request, GError **error);
