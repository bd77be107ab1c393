/* What the paths and labels of result files say of their commits, times and lanes. */
#pragma once
#include "reports/import/result_runs.h"
#include "src/questions/shared/stored/state.h"
#include "src/space/lineage.h"

/* The named groups that --pattern may have. */
#define PATTERN_GROUPS "commit|date|number|branch|board|platform"

typedef struct {
    HistoryResult result;
    const char *lane;   /* interned */
    const char *labels; /* as in Lane */
    bool is_board;
} PathReading;

/* Adds to the set each interned name that may be the file's commit. `pattern` may be NULL. */
void paths_add_commit_names(const ResultFile *file, const GRegex *pattern, Lineage *lineage,
                            GHashTable *names);

/* One for each ResultFile, once `lineage` has learnt those names. Free it with g_free(). */
PathReading *paths_read(const GPtrArray *files, const GRegex *pattern, Lineage *lineage);

/* Adds a stale result for each copy of the file that stands in the place of another run. */
void paths_add_stale(const ResultFile *file, const GRegex *pattern, Lineage *lineage, Lane *lane);
