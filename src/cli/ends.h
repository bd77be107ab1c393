/* For commands that run something between two revisions, OLD and NEW. */
#pragma once
#include "src/cli/command.h"
#include "src/engine/session.h"

/* Adds the operands' ids to the request's identity as "old" and "new", and opens the session,
 * whose header gets them as typed in "names". With --resume they may be left out. It also
 * settles the session's patches. */
Session *ends_open_session(const Args *args, const SessionRequest *request, GError **error);
