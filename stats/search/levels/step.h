/* The search for one step of a number, in a whole history or in a stretch of a line. No I/O.
 * docs/metric-method.md has the method. */
#pragma once
#include "stats/interval.h"
#include "stats/search/confirmation.h"
#include "stats/search/culprit/probes.h"
#include "stats/search/levels/posterior.h"

/* Too few to show the spread of the builds' own offsets. */
enum { LEVEL_FEW_COMMITS = 6 };
/* Of each end, to see the noise. */
enum { LEVEL_FIRST_RUNS = 3 };

typedef struct {
    double confidence;
    double smallest_change; /* a share of the number; 0 for what the noise allows */
    size_t samples;         /* commits between the ends that run before "no change" */
    bool every_step;        /* and not just one; the graph is then a line from 0 */
    bool checks_ends;       /* well, to show a second change */
} LevelOptions;

typedef enum {
    LEVEL_SEARCHING,
    LEVEL_FOUND,
    LEVEL_NO_CHANGE,
    LEVEL_BLURRED, /* the builds' own offsets, or the noise, keep the suspects from being split */
    LEVEL_HIDDEN,  /* untestable commits do */
    LEVEL_GRADUAL, /* the number changes, but no one commit stands out */
    LEVEL_ENDS_UNTESTABLE,
    LEVEL_UNSEEN, /* the ends agree, but the commits between them give no value */
    LEVEL_LOSSY,  /* the values agree, but the share of runs that give none does not */
} LevelStatus;

typedef enum {
    LEVEL_NEEDS_NOTHING,
    LEVEL_NEEDS_ENDS,
    LEVEL_NEEDS_SAMPLES,
    LEVEL_NEEDS_REPEAT, /* of the commit `odd` */
    LEVEL_NEEDS_LOCATION,
    LEVEL_NEEDS_CONFIRMATION,
} LevelNeed;

/* What all the steps of one search share. */
typedef struct {
    const Search *search;
    LevelOptions options;
    Confirmation *confirmation;
    bool is_exact;   /* no commit has given two different values */
    size_t *running; /* by worker: its point, or NO_POINT */
} LevelContext;

/* Its own commits are the search's points from `first` on. */
typedef struct {
    const LevelContext *context;
    size_t first, last;
    size_t samples;
    LevelPosterior *posterior;

    /* As of level_step_judge(). */
    LevelStatus status;
    LevelNeed need;
    size_t ends[2];         /* positions: the ends, or what stands in for them; or NO_POINT */
    CulpritSuspect suspect; /* in points of the search */
    size_t sample_runs;     /* that each sample should have */
    size_t n_samples, odd;
    size_t inherited; /* the values that it began with */

    bool is_judged;
} LevelStep;

/* With every point of the search it takes the search's graph, and otherwise a line. */
LevelStep *level_step_new(const LevelContext *context, size_t first, size_t last, size_t samples);
void level_step_free(LevelStep *step);

/* Ignores a run outside its stretch. */
void level_step_record(LevelStep *step, const SearchRun *run);
void level_step_judge(LevelStep *step);

/* As culprit_suspect_runs(). */
ConfirmedPair level_step_confirmation(const LevelStep *step);

/* The position of the nth sample. Each falls in the middle of a widest gap between the earlier. */
size_t level_step_sample(const LevelStep *step, size_t nth);

/* The commits that might run next to locate the step. */
void level_step_probes(const LevelStep *step, CulpritProbes *probes);

/* As `next` of a Strategy, for a step that is judged and still searching. */
size_t level_step_next(LevelStep *step, SearchRun *idle);

static inline size_t level_step_position(const LevelStep *step, size_t point)
{
    return point >= step->first && point <= step->last
               ? step->posterior->evidence->history->position[point - step->first]
               : NO_POINT;
}

static inline size_t level_step_point(const LevelStep *step, size_t position)
{
    return position == NO_POINT
               ? NO_POINT
               : step->first + step->posterior->evidence->history->commit[position];
}

static inline size_t level_step_runs(const LevelStep *step, size_t position)
{
    const LevelSite *site = level_site(step->posterior, position);
    return site ? site->runs : 0;
}
