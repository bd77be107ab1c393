/* The driver of `diverge`. Its cases are far too small to be iterations: the report takes them in
 * records of many, with one letter for each, which is enough to replay the search. */
#pragma once
#include "src/engine/session.h"

/* Compares the versions that the session's header names, until its budget is spent or it is
 * interrupted. Begins the session. */
bool diverge_run(Session *session, GError **error);
