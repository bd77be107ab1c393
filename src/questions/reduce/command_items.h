/* Where the items of `reduce` come from. The report keeps their names and a digest, and so a resume
 * reads them again. */
#pragma once
#include "src/cli/command.h"
#include "src/engine/session.h"
#include "src/space/items.h"

/* Fails unless the flags name one source of items, or resume a report. */
bool reduce_check_source(const Args *args, GError **error);

/* Reads them, has their secrets masked, and completes a fresh session's header. */
Items *reduce_load_items(Session *session, const Args *args, GError **error);
