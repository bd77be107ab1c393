/* Reads and checks what --cherry-pick, --take and --apply name. */
#pragma once
#include "src/base/options.h"
#include "src/model/patches.h"
#include "src/space/location.h"

extern const Option patch_flags[];

/* Those of the flags `given`, in the order in which they act. `new` is the id of NEW. */
Patches *patches_resolve(const Location *location, const json_t *given, const char *new,
                         GError **error);
