/* The state of each case in a history, and the changes that led to it. */
#pragma once
#include "reports/render/figure.h"
#include "src/questions/shared/stored/state.h"

/* The worst first. */
typedef enum {
    TREND_BROKEN,
    TREND_WORSE,
    TREND_FLAKY,
    TREND_RECOVERED,
    TREND_IMPROVED, /* a measurement that is better than it ever was */
    TREND_NEW,
    TREND_GONE,
    TREND_STEADY,
    TREND_COUNT,
} CaseTrend;

extern const char *const trend_names[TREND_COUNT];

/* A stretch between changes. */
typedef struct {
    double value;  /* the failure rate, or the median */
    Counts counts; /* a measurement's values count as passes */
} HistoryLevel;

typedef struct CaseHistory CaseHistory;

typedef struct {
    const CaseHistory *item;
    size_t older, newer; /* points: the change came after the first, and by the second */
    size_t likeliest;    /* the first point after it */
    HistoryLevel before, after;
    double p_adjusted;
    bool is_worse;
    bool is_open; /* the case has not recovered from it */
} CaseChange;

struct CaseHistory {
    const Track *track;
    char *label;      /* its name, with what tells it from others of that name in its lane */
    const char *lane; /* NULL unless the name is in several */
    CaseTrend trend;
    Counts total;
    HistoryLevel now;
    size_t first, last;  /* points */
    const char *message; /* the commonest */
    const HistoryResult *latest;
    const HistoryResult *failure; /* the latest; or NULL */
    GArray *changes;              /* of CaseChange; NULL if there are none */
    size_t failing_since;         /* how many of its last points failed, if that is unlike it */
    bool may_have_risen;          /* it ends with more failures, which may be a burst */
    bool broke_once;              /* all its failures came in a row, and are over */
    bool is_overdue;              /* it has missed the latest of its turns */
    bool is_new;
    bool came_late;       /* after the history began, if only because its lane did */
    bool passes_on_retry; /* in its latest failure */
    bool is_lab;          /* its trouble is its board's */
};

/* Changes that came together. The first has the narrowest range. */
typedef struct {
    GPtrArray *changes; /* of CaseChange */
    bool is_open;
    char *command; /* that finds the commit; or NULL */
} HistoryFinding;

typedef struct {
    const Lane *lane;
    const HistoryResult *result; /* a bad night; NULL for a bad board */
    size_t cases;
    bool may_be_code; /* no other result of that night's commit was sound */
} LabTrouble;

typedef struct {
    const char *case_glob; /* may be NULL */
    const char *metric;    /* may be NULL */
    bool higher_is_better;
    double alpha, confidence;
} HistoryOptions;

typedef struct {
    ResultHistory *history;
    HistoryOptions options;
    GPtrArray *cases;    /* of CaseHistory, the worst first */
    GPtrArray *findings; /* the open ones first */
    GArray *troubles;    /* of LabTrouble */
    size_t trends[TREND_COUNT];
    size_t results, placed_by[BY_NOTHING + 1];
    double burstiness;
    size_t worse; /* cases that got worse and have not recovered */
    char *doubt;  /* why it cannot say that nothing is worse; or NULL */
} HistoryAnswer;

/* Borrows the history, and marks its bad nights. Fails if the glob or the metric fits nothing. */
HistoryAnswer *history_answer_new(ResultHistory *history, HistoryOptions options, GError **error);
void history_answer_free(HistoryAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HistoryAnswer, history_answer_free)

/* BAD if something is worse, UNTESTABLE in doubt, else GOOD. */
Verdict history_verdict(const HistoryAnswer *answer);

static inline size_t case_changes(const CaseHistory *item)
{
    return item->changes ? item->changes->len : 0;
}

static inline CaseChange *case_change(const CaseHistory *item, size_t index)
{
    return &g_array_index(item->changes, CaseChange, index);
}

/* Whether its latest failures are unlike it, though they make no change. */
static inline bool case_just_failed(const CaseHistory *item)
{
    return item->failing_since || item->may_have_risen;
}

/* Whether it fails now and then, and not by a fault of the lab or only of late. */
bool case_is_for_quarantine(const CaseHistory *item);

/* The `bisect` command for a change; NULL if its range is not one of commits. */
char *change_command(const HistoryAnswer *answer, const CaseChange *change);

/* "2024-01-31 23:59", in UTC; "" for 0. */
Figure history_time(int64_t time_ms);

/* Both are of a HistoryAnswer. */
json_t *history_json(const void *answer);
void history_flaky_list(const void *answer, GString *out);
