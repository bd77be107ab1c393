/* Hands out the points of a session's --sweep evenly, overall and on each board. */
#pragma once
#include "src/engine/worker.h"

typedef struct Sweeper Sweeper;

/* Counts what a resumed report holds. Without --sweep, the calls below do nothing. */
Sweeper *sweeper_new(const Session *session, GError **error);
void sweeper_free(Sweeper *sweeper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sweeper, sweeper_free)

/* Sets the trial's variables and data to the point that has run least. */
void sweeper_assign(Sweeper *sweeper, const Worker *worker, Trial *trial);

/* The point of an aborted iteration is handed out again. */
void sweeper_record(Sweeper *sweeper, const Iteration *iteration);
