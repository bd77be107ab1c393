/* Keeps two commands from using one board at once. A board is known by its name. The locks are in
 * files that all users of the machine share, or in $BISECTOR_LOCK_DIR if that is set. */
#pragma once
#include "src/base/json.h"

typedef struct BoardLocks BoardLocks;

/* Borrows the `targets:` of a pipeline, which may be NULL. Locks nothing yet. */
BoardLocks *board_locks_new(const json_t *targets, GError **error);

/* Frees the boards. If we are killed instead, they stay locked until our steps have ended. */
void board_locks_free(BoardLocks *locks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BoardLocks, board_locks_free)

/* Takes all the boards or none, so that commands never wait for each other in a circle. Does not
 * block. A board that is in use is no error: it gives false, and a notice that says who has it. */
bool board_locks_try(BoardLocks *locks, GError **error);

/* "waiting for board juno, which process 12 ... is using"; NULL unless the last try met that. */
const char *board_locks_obstacle(const BoardLocks *locks);
