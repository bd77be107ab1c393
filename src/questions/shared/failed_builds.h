/* The builds that failed during a search, and why. */
#pragma once
#include "reports/file/report.h"
#include "src/questions/shared/log_view.h"

/* One commit. The step, its ending and the log are those of its latest failure. */
typedef struct {
    const char *commit, *step; /* interned */
    char *what;
    uint64_t latest; /* the iteration */
    uint64_t failures;
    uint64_t retried; /* failures that did not count, because the tree had not been cleaned */
    bool built;       /* it has built since */
    LogExcerpt log;   /* only for the first, and for the first that has not built */
} FailedBuild;

/* Of FailedBuild, the latest first. */
typedef GPtrArray FailedBuilds;

/* Reads only summaries, unless a build failed. */
FailedBuilds *failed_builds_read(const Report *report, GError **error);
/* Takes NULL too. */
void failed_builds_free(FailedBuilds *builds);

/* Sets "failed_builds" in an answer. */
void failed_builds_write_json(const FailedBuilds *builds, json_t *answer);

/* A section, unless no build failed. It does not repeat the text of `shown`, which may be NULL. */
void failed_builds_view(Document *doc, const FailedBuilds *builds, const LogExcerpt *shown);
