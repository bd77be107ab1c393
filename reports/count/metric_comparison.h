/* Did measurements change between two samples? */
#pragma once
#include "reports/count/comparison.h"

extern const Option smallest_change_flags[];

/* From the flags "metric", "higher-is-better" and "smallest-change". */
MetricOptions metric_options_from(const json_t *flags);

/* Refuses those flags without --metric. */
bool metric_flags_check(const json_t *flags, GError **error);

typedef enum {
    METRIC_WORSE,
    METRIC_BETTER,
    METRIC_UNDECIDED, /* `doubt` says why */
    METRIC_TRIVIAL,   /* significant, but below --smallest-change */
    METRIC_UNCHANGED, /* not significant */
    METRIC_ONLY_NEW,
    METRIC_CHANGES,
} MetricChange;

/* As JSON spells them. */
extern const char *const metric_change_names[METRIC_CHANGES];

struct ComparedMetric {
    const char *name, *unit;
    const MetricSeries *series[SIDE_COUNT]; /* either may be NULL */
    MetricSummary summary[SIDE_COUNT];
    uint64_t failed[SIDE_COUNT], missing[SIDE_COUNT]; /* runs that gave no value */
    bool higher_is_better;
    double delta, ratio; /* new minus old, and new over old; NaN where there is none */
    Interval ratio_interval;
    double
        offset_limit; /* in its unit: what neighbours' builds may differ by; NaN if not measured */
    double p, p_adjusted;
    bool is_significant, is_unsteady;
    bool may_be_layout; /* it changed by little, and nothing measured how much builds differ */
    MetricChange change;
    const char *doubt; /* a clause; NULL unless undecided */
};

/* Sets the comparison's metrics, the most notable first, and lets them decide its blindness. */
void comparison_judge_metrics(Comparison *comparison);

/* How many commits before OLD show the builds' own offsets, at most and at least. */
enum { OFFSET_NEIGHBOURS = 9, FEWEST_OFFSET_NEIGHBOURS = 5 };

/* The runs that each of those needs; 0 if they could not change the verdict. */
uint64_t comparison_neighbour_runs(const Comparison *comparison);

/* How many times as long the new side's tests took, if that is a large change; else NaN. */
double comparison_time_ratio(const Comparison *comparison);
