/* The answer of `bisect --metric` and of `transitions --metric`. */
#pragma once
#include "src/questions/shared/culprit_view.h"
#include "src/questions/shared/failed_builds.h"
#include "src/questions/shared/hunks_offer.h"
#include "src/questions/shared/inner/state.h"
#include "src/questions/shared/levels/state.h"
#include "src/questions/shared/patch_notes.h"
#include "src/questions/shared/stale_builds.h"
#include "stats/search/levels/losses.h"

/* A commit that was tried. */
typedef struct {
    size_t point, values;
    double level; /* NaN without values */
    RunsWithoutValue lacking;
    bool is_untestable;
} MeasuredCommit;

typedef struct {
    MetricSearch *search;
    const Map *map;
    const Report *report; /* borrowed */
    const char *unit;
    bool every_step;
    GArray *findings;    /* of LevelFinding: the one of `bisect`, or the changes, largest first */
    GArray *commits;     /* of MeasuredCommit, oldest first */
    double ends[2];      /* the levels of OLD and NEW, or NaN */
    Interval whole;      /* for their difference */
    double largest_left; /* the most that a stretch with no change may have changed */
    double noise, layout;
    RigKind rig;
    bool is_creep; /* the number changes, and no commit makes much of that */
    bool is_finished, is_out_of_runs, all_located;
    StaleDoubt stale;         /* about an answer that has no change */
    RunsWithoutValue lacking; /* of all commits */
    LevelLosses losses;
    bool has_revert;           /* it has to say how one went, if only that it is unfinished */
    const RevertCheck *revert; /* or NULL */
    size_t earlier_runs;       /* that count */
    FailedBuilds *failed_builds;
    PatchNotes *patches;
    CulpritActions *actions; /* for each finding, and one at least; NULL unless it was read */
    HunksOffer offer;
    LogExcerpt obstacle_log;
    json_t *begun;        /* from inner_records(); NULL in the answer of such a search */
    GPtrArray *inner;     /* a MetricAnswer for each of those, or NULL for one with a problem */
    const json_t *record; /* of those, the one that began this search; or NULL */
    Map *own_map;         /* with a record, it is `map`: see inner_own_map() */
} MetricAnswer;

MetricAnswer *metric_answer_read(const Report *report, GError **error);
/* The same with searches that can go on, on those workers. */
MetricAnswer *metric_answer_for(const Report *report, SearchOptions options, GError **error);
void metric_answer_free(MetricAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MetricAnswer, metric_answer_free)

static inline const LevelFinding *metric_finding(const MetricAnswer *answer, size_t index)
{
    return &g_array_index(answer->findings, LevelFinding, index);
}

/* The point that `bisect` names; NO_POINT if there is none. */
size_t metric_culprit(const MetricAnswer *answer);

/* Of an unfinished search that has suspects: the range of the largest change that is still open,
 * and a rough count. That is 0 for `transitions`, which spends most runs on ruling steps out. */
LikelyRange metric_likeliest_range(const MetricAnswer *answer);
uint64_t metric_runs_needed(const MetricAnswer *answer);

/* Whether those two say anything. */
bool metric_has_outlook(const MetricAnswer *answer);

/* Whether a search with no good commit has finished a range and must try a longer one. */
bool metric_walks_on(const MetricAnswer *answer);

/* Whether that place in `begun` is a search inside this answer's culprit. */
bool metric_has_inner_at(const MetricAnswer *answer, size_t index);

/* Whether an inner search has found a change that is not the one of the culprit around it. */
bool metric_is_other_change(const MetricAnswer *outer, const MetricAnswer *inner);

/* How much of the change between the ends a finding makes; NaN if they do not differ. */
double metric_share(const MetricAnswer *answer, const LevelFinding *finding);

bool metric_is_regression(const MetricAnswer *answer, const LevelFinding *finding);

/* Of a MetricAnswer. docs/bisect-metric.md lists the keys. */
json_t *metric_answer_to_json(const void *answer);
