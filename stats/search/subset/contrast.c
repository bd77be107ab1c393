#include "stats/search/subset/contrast.h"

#include "stats/fisher.h"
#include "stats/shift.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum {
    ALWAYS_FAILS_RUNS = 20, /* on each side, as all of these */
    LEAST_VALUES = 5,
    LEAST_NOISY_VALUES = 20,
    LEAST_FAILURES = 5, /* for two rates to be alike, and not just too low to tell */
};

/* Strict, because they are tested after every run. */
static const double RATES_ALPHA = 0.005, VALUES_ALPHA = 0.01, ALIKE_SIGMAS = 2.5;

struct Contrast {
    ContrastOptions options;
    Counts counts[2];
    GArray *values; /* of ShiftRun */
    Shift shift;
};

Contrast *contrast_new(ContrastOptions options)
{
    Contrast contrast = { options, .values = g_array_new(false, false, sizeof(ShiftRun)) };
    return g_memdup2(&contrast, sizeof contrast);
}

void contrast_free(Contrast *contrast)
{
    g_array_unref(contrast->values);
    g_free(contrast);
}

void contrast_add(Contrast *contrast, int side, const SearchRun *run)
{
    contrast->counts[side] = counts_add(contrast->counts[side], reading_counts(run->reading));
    if (!contrast->options.is_metric)
        return;
    GArray *values = contrast->values;
    g_array_append_vals(values, &(ShiftRun){ run->value, run->board, values->len, side }, 1);
    contrast->shift =
        shift_of_shuffled((ShiftRun *)(void *)values->data, values->len, VALUES_ALPHA);
}

Counts contrast_counts(const Contrast *contrast, int side)
{
    return contrast->counts[side];
}

static uint64_t fewest_runs(const Contrast *contrast)
{
    return MIN(counts_total(contrast->counts[0]), counts_total(contrast->counts[1]));
}

/* On this scale, n runs measure any rate with a variance of 1 / n. */
static double angle(double rate)
{
    return 2 * asin(sqrt(rate));
}

static ContrastState judge_rates(const Contrast *contrast, int *worse)
{
    const Counts *counts = contrast->counts;
    *worse = counts_rate(counts[1]) > counts_rate(counts[0]);
    if (fisher_two_sided(counts[0], counts[1]) <= RATES_ALPHA)
        return CONTRAST_DIFFERS;
    Counts both = counts_add(counts[0], counts[1]);
    if (!fewest_runs(contrast) || both.failed < LEAST_FAILURES)
        return CONTRAST_OPEN;
    double gap = fabs(angle(counts_rate(counts[0])) - angle(counts_rate(counts[1])));
    double error = sqrt(1 / (double)counts_total(counts[0]) + 1 / (double)counts_total(counts[1]));
    return (!both.passed && fewest_runs(contrast) >= ALWAYS_FAILS_RUNS) ||
                   gap + ALIKE_SIGMAS * error < angle(contrast->options.smallest_change)
               ? CONTRAST_ALIKE
               : CONTRAST_OPEN;
}

double contrast_middle(const Contrast *contrast, size_t board)
{
    g_autofree double *numbers = g_new(double, contrast->values->len);
    size_t count = 0;
    for (guint i = 0; i < contrast->values->len; i++) {
        ShiftRun run = g_array_index(contrast->values, ShiftRun, i);
        if (run.group == board)
            numbers[count++] = run.number + contrast->shift.shift * (run.is_new ? -0.5 : 0.5);
    }
    return count ? gsl_stats_median(numbers, 1, count) : NAN;
}

bool contrast_is_hit(const Contrast *contrast, const SearchRun *run)
{
    if (!contrast->options.is_metric)
        return run->reading == READING_FAIL;
    double middle = contrast_middle(contrast, run->board);
    return contrast->options.higher_is_better ? run->value < middle : run->value > middle;
}

Counts contrast_hits(const Contrast *contrast, int side)
{
    Counts hits = contrast->options.is_metric ? (Counts){ 0 } : contrast->counts[side];
    for (guint i = 0; i < contrast->values->len; i++) {
        ShiftRun run = g_array_index(contrast->values, ShiftRun, i);
        bool hit =
            contrast_is_hit(contrast, &(SearchRun){ .board = run.group, .value = run.number });
        if (run.is_new == side)
            hits = counts_add(hits, (Counts){ .failed = hit, .passed = !hit });
    }
    return hits;
}

static ContrastState judge_values(const Contrast *contrast, int *worse)
{
    Shift shift = contrast->shift;
    if (fewest_runs(contrast) < LEAST_VALUES)
        return CONTRAST_OPEN;
    *worse = (shift.shift > 0) != contrast->options.higher_is_better;
    if (shift.plain_p <= VALUES_ALPHA && shift.shift != 0)
        return CONTRAST_DIFFERS;
    double level = contrast_middle(contrast, g_array_index(contrast->values, ShiftRun, 0).group);
    double reach = fmax(fabs(shift.interval.low), fabs(shift.interval.high));
    return fewest_runs(contrast) >= LEAST_NOISY_VALUES &&
                   reach <= contrast->options.smallest_change * fabs(level)
               ? CONTRAST_ALIKE
               : CONTRAST_OPEN;
}

ContrastState contrast_judge(const Contrast *contrast, int *worse)
{
    return contrast->options.is_metric ? judge_values(contrast, worse)
                                       : judge_rates(contrast, worse);
}
