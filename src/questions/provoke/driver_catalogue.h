/* Lists the conditions that a session's test can be tried under. */
#pragma once
#include "src/engine/session.h"

/* --try and --sweep */
extern const Option catalogue_flags[];

/* Puts them in the settings, unless a resumed report has them: see CATALOGUE_KEY. */
bool catalogue_settle(Session *session, GError **error);
