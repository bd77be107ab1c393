/* Prepares a fresh session of `transitions`. */
#pragma once
#include "src/engine/session.h"
#include "src/space/space.h"

/* Puts the commits and the steps to compare in the header, and fits the pipeline to the question:
 * a step for each --file, and for --build nothing but the build. */
bool transitions_prepare(Session *session, Space *space, GError **error);

/* The first part of that: stores the commits in the header. */
bool transitions_store_map(Session *session, Space *space, GError **error);
