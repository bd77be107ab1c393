/* Seeded comparisons of a measurement on simulated rigs, through the product's samples and tests.
 */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* Sizes are in standard deviations of one run's noise, which is 5% of the level. */
typedef enum {
    METRIC_RIG_CALM,
    METRIC_RIG_OUTLIERS,   /* 5% of the runs take up to three times as long */
    METRIC_RIG_CORRELATED, /* 0.5 between neighbours */
    METRIC_RIG_BURST,      /* slower by 3 for a fifth of the time, in spells of 20 runs */
    METRIC_RIG_RAMP,       /* slower by 3 at the end than at the start */
    METRIC_RIG_WALK,       /* each run moves the level by 0.2 */
    METRIC_RIG_FLASH,      /* each flash adds an offset of 0.5 */
    METRIC_RIG_LAYOUT,     /* each commit has a lasting offset of 0.3 */
    METRIC_RIG_LAYOUT_1,   /* of 1 */
    METRIC_RIG_LAYOUT_3,   /* of 3 */
    METRIC_RIG_KINDS,
} MetricRig;

extern const char *const metric_rig_names[METRIC_RIG_KINDS];

typedef struct {
    MetricRig rig;
    bool is_shuffled; /* `compare` runs both sides; else one ran after the other */
    unsigned runs;    /* a side */
    double shift;
} MetricTrial;

/* Shares of the comparisons. */
typedef struct {
    double significant, regressions, undecided;
    double covered; /* the interval held the true ratio */
} MetricShares;

MetricShares simulate_metric_comparisons(MetricTrial trial, unsigned count);
