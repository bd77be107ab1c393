/* Where nothing is checked out, the steps may install a version anywhere on the host. Several
 * workers would then test each other's. */
#pragma once
#include "src/engine/session.h"

/* Fails unless there is one worker, or the steps show that each has a place of its own. */
bool workers_check_apart(const Session *session, GError **error);
