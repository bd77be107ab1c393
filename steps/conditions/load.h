/* CPU, memory and disk load. It is made by threads of ours, or by a stress-ng that the guard
 * watches, so none outlives us. */
#pragma once
#include "src/model/condition.h"

typedef struct Load Load;

/* Starts what the condition asks for, which may be nothing. Disk load goes to a file with no name
 * in `dir`. However many loads run at once, together they hold at most a tenth of the available
 * memory, up to 256 MiB, and a twentieth of the free disk, up to 64 MiB. */
Load *load_start(const Condition *condition, const char *dir, GError **error);
void load_stop(Load *load);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Load, load_stop)
