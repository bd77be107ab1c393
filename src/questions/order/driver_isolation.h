/* Keeps what one run leaves behind from the next, or at least notes it. For a search without
 * `--reset`. */
#pragma once
#include "src/engine/session.h"
#include "src/questions/order/driver_task.h"
#include "src/questions/order/state.h"

typedef struct Isolation Isolation;

/* Call it once the report and its log exist, so that they are not taken for the tests' files. It
 * borrows all three. */
Isolation *isolation_new(const Session *session, const OrderState *state, OrderTask *task);

/* Puts back the files that were set aside. */
void isolation_free(Isolation *isolation);

/* Readies the tree and the task for its run. */
bool isolation_begin_run(Isolation *isolation, GError **error);

/* Adds what the run left behind to its data. */
void isolation_end_run(Isolation *isolation, json_t *data);

/* The user is at work in the checkout, so new files may well be theirs. */
void isolation_note_edit(Isolation *isolation);

/* Says which files are moved from now on, if any are. */
void isolation_announce(const Isolation *isolation);
