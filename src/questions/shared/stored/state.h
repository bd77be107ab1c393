/* The results that a history is made of. Memory follows how often a case's outcome changes, so a
 * steady case costs the same over ten nights as over ten thousand. Every text is interned. */
#pragma once
#include "src/model/cases.h"
#include "stats/counts.h"

#define LEFT_OUT UINT32_MAX

/* What told a result's place. */
typedef enum { BY_REPORT, BY_PATH, BY_TAG, BY_PROPERTY, BY_PATTERN, BY_NOTHING } PlacedBy;

/* One iteration of a report, or one result file. */
typedef struct {
    const char *path;
    uint64_t iteration; /* 0 for a file */
    const char *commit; /* as it was named; or NULL */
    const char *night;  /* shared by the files of one run; or NULL */
    PlacedBy placed_by;
    char **steps_given; /* the flags that gave its pipeline; or NULL */
    int64_t time_ms;    /* 0: unknown */
    int64_t number;     /* from --pattern; 0: none */
    uint32_t cases;     /* that passed or failed, or values */
    uint32_t point;     /* or LEFT_OUT */
    bool is_partial;    /* some of its results are missing */
    bool is_lab;        /* a bad night */
    bool is_stale;      /* the file of an earlier run, filed again; it has no cases */
} HistoryResult;

/* Results that may be pooled: those of one board, or one entry of a CI matrix. */
typedef struct {
    const char *name; /* may be "" */
    bool is_board;
    GArray *results;    /* of HistoryResult, as they were read */
    GHashTable *by_key; /* from a step to a table from a name to its Track */
    const char *labels; /* the part of its name that is no guess from paths; NULL if none is */
} Lane;

/* Results in a row, in a lane's list, in which a case did the same. */
typedef struct {
    uint32_t first, length;
    uint32_t failed, passed; /* attempts in each */
    const char *message;     /* masked; or NULL */
} Streak;

typedef struct {
    uint32_t result;
    double number;
} TrackValue;

/* One case, or one measurement, in one lane. */
typedef struct {
    const char *name;
    const char *step;    /* for a measurement, its unit */
    const char *variant; /* a step that is its own case: its command; or NULL */
    Lane *lane;
    GArray *streaks;
    GArray *values; /* of TrackValue; NULL unless it is a measurement */
    bool is_step;   /* what a step did besides its cases: of interest only if it failed */
    bool has_failed;
    bool is_repeated; /* it passes several times in a result, so its attempts are not retries */
} Track;

/* A commit with results; or, in the order of time, a run. */
typedef struct {
    const char *commit; /* may be NULL */
    const char *subject;
    const char *path; /* of its first result */
    int64_t time_ms;
} HistoryPoint;

typedef enum { ORDER_GIT, ORDER_TIME, ORDER_NUMBER } HistoryOrder;

typedef struct {
    GPtrArray *lanes, *tracks;
    GHashTable *lanes_by_name;
    GArray *points; /* of HistoryPoint, oldest first */
    HistoryOrder order;
    GPtrArray *notes;     /* sentences on what was left out */
    char *doubt;          /* why the latest results may be missing; or NULL */
    GPtrArray *pipelines; /* owns each `steps_given` */
} ResultHistory;

ResultHistory *history_new(void);
void history_free(ResultHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ResultHistory, history_free)

void history_note(ResultHistory *history, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Both make it if need be. */
Lane *history_lane(ResultHistory *history, const char *name, bool is_board);
Track *history_track(ResultHistory *history, Lane *lane, const char *step, const char *name,
                     const char *variant);

/* Moves the results of `old` to `new`, and frees it. */
void history_join_lane(ResultHistory *history, Lane *old, Lane *new);

static inline HistoryResult *lane_result(const Lane *lane, size_t index)
{
    return &g_array_index(lane->results, HistoryResult, index);
}

static inline const HistoryPoint *history_point(const ResultHistory *history, size_t index)
{
    return &g_array_index(history->points, HistoryPoint, index);
}

/* These two add to the last result of the track's lane. Errors count as failures. */
void track_add_case(Track *track, const Case *item);
void track_add_value(Track *track, double number);

/* A run that fails gives no value, so a history of measurements notes what failed in the lane's
 * last result: a case, or with NULL the run itself. */
void history_add_failure(ResultHistory *history, Lane *lane, const char *name, const char *variant);

/* What each result of the streak counts for. Retries are one run, which failed if any did. */
Counts track_counts(const Track *track, const Streak *streak);

/* Visits each result that the track has and that has a place, with what the case did in it. */
typedef void (*TrackVisitor)(HistoryResult *result, const Streak *streak, void *context);
void track_walk(const Track *track, TrackVisitor visit, void *context);
/* The same for the failures that may have cost a measurement its value: those of its case, or if it
 * is of no case, those of the run. */
void track_walk_failures(const Track *measurement, TrackVisitor visit, void *context);
