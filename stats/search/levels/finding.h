/* What the search for a step has found, in points of the search and in the number's own unit. */
#pragma once
#include "stats/search/levels/step.h"

typedef struct {
    size_t point;
    double probability;
} LevelSuspect;

int level_likeliest_first(const void *suspect, const void *other);

/* A value that is not known is NaN. */
typedef struct {
    LevelStatus status;
    /* The commits that ran on either side of the suspects, or the ends if there is no step. */
    size_t older, newer;
    double before, after; /* their levels */
    Interval change;      /* of `after` minus `before`, at the confidence */
    GArray *suspects; /* of LevelSuspect: the likeliest first, holding the confidence together */
    double change_probability;
    ConfirmedPair confirmation;
    size_t stray;  /* a commit between like ends that is unlike them; or NO_POINT */
    double layout; /* the standard deviation of the builds' offsets; 0 unless they are likely */
    RigKind rig;
    double unseen; /* with no change: the largest step that noise and offsets could hide; or 0 */
} LevelFinding;

/* Of a finding of no change: the size beyond which one is ruled out. */
double level_finding_excluded(const LevelFinding *finding);

LevelFinding level_finding_of(LevelStep *step);
void level_finding_clear(LevelFinding *finding);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LevelFinding, level_finding_clear)

/* The level of a point, on the first board; NaN if it has given no value. */
double level_step_value(const LevelStep *step, size_t point);

/* The noise of one run near that level, which may be NaN. */
double level_step_noise(const LevelStep *step, double level);

/* For the level of the newer point minus that of the older. */
Interval level_step_difference(const LevelStep *step, size_t older, size_t newer);
