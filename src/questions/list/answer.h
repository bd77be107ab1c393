/* What the store holds, and pruning it. */
#pragma once
#include "reports/file/report.h"
#include "src/lab/build_cache.h"
#include "src/model/verdict.h"
#include "stats/counts.h"

typedef struct {
    double older_than; /* seconds since the last write; 0: any age */
    size_t keep;       /* so many of the latest are left out */
    bool prune;        /* delete those selected, unless a run holds them */
    bool only_builds;
    char *(*answer_of)(const Report *report); /* a search's answer in a line; or NULL */
} ListRequest;

/* Any text but the path may be NULL. */
typedef struct {
    char *path;
    uint64_t bytes;
    char *problem; /* why it cannot be read, or not all of it */
    bool pruned;
    bool opened; /* else the rest is empty */
    char *kind, *created, *commit, *description;
    uint64_t iterations;
    Verdict verdict; /* NA unless it is a sound report of a run */
    Counts counts;   /* of a run: its bad and good iterations */
    char *answer;    /* of a search */
    bool live;
} ListedReport;

typedef struct {
    const char *store;
    bool prunes;
    GArray *reports; /* of ListedReport, last written first */
    bool only_builds;
    GArray *builds; /* of StoredBuild, last used first; they are selected as reports are */
} ListAnswer;

/* `store` must outlive it. */
ListAnswer *list_answer_new(const char *store, ListRequest request, GError **error);
void list_answer_free(ListAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ListAnswer, list_answer_free)

/* Of a ListAnswer. */
json_t *list_json(const void *answer);
