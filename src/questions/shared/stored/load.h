/* Reads reports and result files into a ResultHistory. */
#pragma once
#include "src/questions/shared/stored/state.h"
#include "src/space/lineage.h"

typedef struct {
    char *const *paths;    /* none: the store */
    const GRegex *pattern; /* may be NULL */
    const char *metric;    /* NULL: passes and failures */
    bool files_only;       /* reports are passed over */
} LoadRequest;

/* Its results have no places yet. `lineage` learns the commits that they name. */
ResultHistory *history_load(const LoadRequest *request, Lineage *lineage, GError **error);
