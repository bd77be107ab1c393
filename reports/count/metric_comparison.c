#include "reports/count/metric_comparison.h"

#include "src/base/error.h"
#include "stats/fisher.h"
#include "stats/quantile.h"
#include "stats/search/survey.h"
#include "stats/shift.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* Code layout gives each build an offset of its own, which no number of runs averages out. Two
 * builds cannot show its size, and neighbours may happen to build alike. So at least the lesser of
 * these is allowed: a share of the level, and of the standard deviation. */
static const double LAYOUT_OF_LEVEL = 0.05, LAYOUT_OF_SPREAD = 0.8;
static const double STORED_FACTOR = 1.5; /* each stored side also had a flash or boot of its own */
static const double TREND_SHARE = 0.75;  /* of a trend too faint to be significant, taken as real */
static const double NEIGHBOURS_APART = 0.954; /* at the median, in standard deviations */

/* A change by this share of the level is never put down to layout. */
static const double BEYOND_LAYOUT = 0.5;
/* A neighbour runs until the change is so many standard errors of its level. */
static const double NEIGHBOUR_ERRORS = 12;

const char *const metric_change_names[] = { "regression", "improvement",     "undecided",
                                            "trivial",    "not-significant", "only-new" };

const Option smallest_change_flags[] = {
    { "smallest-change", OPTION_PERCENT, "PERCENT",
      "with --metric: a smaller change is no regression", .traits = FLAG_KEPT,
      .topic = TOPIC_METRICS },
    { 0 },
};

MetricOptions metric_options_from(const json_t *flags)
{
    const json_t *smallest = json_object_get(flags, "smallest-change");
    return (MetricOptions){ json_array_size(json_object_get(flags, "metric")),
                            json_get_bool(flags, "higher-is-better"),
                            .smallest_change = smallest ? json_number_value(smallest) / 100 : NAN };
}

bool metric_flags_check(const json_t *flags, GError **error)
{
    MetricOptions options = metric_options_from(flags);
    return options.count || (!options.higher_is_better && isnan(options.smallest_change)) ||
           fail(error, "--%s needs --metric",
                options.higher_is_better ? "higher-is-better" : "smallest-change");
}

/* One flag serves all the metrics, so among several it leaves times and memory alone. */
static bool is_higher_better(const Comparison *comparison, const ComparedMetric *item)
{
    bool is_cost = g_regex_match_simple("^([^.:]*\\.)?((time|cpu|memory)(:|$)|(bytes|allocs):)",
                                        item->name, G_REGEX_RAW, 0);
    return unit_is_rate(item->unit) || (comparison->options.metrics.higher_is_better &&
                                        (comparison->n_metrics == 1 || !is_cost));
}

static bool is_positive(const ComparedMetric *item)
{
    return item->summary[SIDE_OLD].least > 0 && item->summary[SIDE_NEW].least > 0;
}

/* On the scale of logarithms where it can be, so that a shift is a ratio. */
static Shift test_metric(const Comparison *comparison, const ComparedMetric *item)
{
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(ShiftRun));
    bool is_shuffled = comparison->is_randomised;
    bool is_comparable = item->summary[SIDE_OLD].count && item->summary[SIDE_NEW].count &&
                         g_str_equal(item->series[SIDE_OLD]->unit, item->series[SIDE_NEW]->unit);
    for (Side side = 0; is_comparable && side < SIDE_COUNT; side++)
        for (size_t i = 0; i < item->summary[side].count; i++) {
            const MetricPoint *point = &g_array_index(item->series[side]->points, MetricPoint, i);
            unsigned board = 0;
            g_ptr_array_find(comparison->pairing->boards, point->board, &board);
            ShiftRun run = { is_positive(item) ? log(point->number) : point->number,
                             is_shuffled ? point->round : board, is_shuffled ? point->block : 0,
                             side == SIDE_NEW };
            if (!is_shuffled || point->round)
                g_array_append_val(runs, run);
        }
    return (is_shuffled ? shift_of_shuffled : shift_of_stored)(
        (ShiftRun *)(void *)runs->data, runs->len, comparison->options.alpha);
}

static double ratio_of(const ComparedMetric *item, double shift)
{
    double level = item->summary[SIDE_OLD].median;
    return is_positive(item) ? exp(shift) : level > 0 ? 1 + shift / level : NAN;
}

static void take_shift(ComparedMetric *item, const Shift *shift)
{
    item->ratio = ratio_of(item, shift->shift);
    item->ratio_interval =
        (Interval){ ratio_of(item, shift->interval.low), ratio_of(item, shift->interval.high) };
    item->delta =
        is_positive(item) ? item->summary[SIDE_OLD].median * expm1(shift->shift) : shift->shift;
    item->p = shift->test.p;
    item->is_unsteady = shift->drift > 0;
}

static bool is_within(const ComparedMetric *item, double share)
{
    return fabs(item->delta) < share * fabs(item->summary[SIDE_OLD].median);
}

/* From the steps between neighbours, which drift and outliers hardly change. */
static double deviation_of(const MetricSeries *series)
{
    size_t count = series->points->len - 1;
    const MetricPoint *points = &g_array_index(series->points, MetricPoint, 0);
    g_autofree double *steps = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        steps[i] = fabs(points[i + 1].number - points[i].number);
    return median_in_place(steps, count) / NEIGHBOURS_APART;
}

/* Of a significant change. The offsets and the runs' noise are independent, so they add as squares.
 * A trend may have gone on from one side into the other. */
static bool may_be_offset(const ComparedMetric *item, const Shift *shift, bool is_shuffled)
{
    double level = fabs(item->summary[SIDE_OLD].median);
    double deviation =
        (deviation_of(item->series[SIDE_OLD]) + deviation_of(item->series[SIDE_NEW])) / 2;
    double offset = fmin(LAYOUT_OF_LEVEL * level, LAYOUT_OF_SPREAD * deviation) *
                    (is_shuffled ? 1 : STORED_FACTOR) / (is_positive(item) ? level : 1);
    double sign = copysign(1, shift->shift);
    double noise = fabs(shift->shift - (sign > 0 ? shift->interval.low : shift->interval.high));
    double trend = shift->drift > 0 ? 0 : fmax(0, sign * shift->rise) * TREND_SHARE;
    return fabs(shift->shift) - trend < hypot(offset, noise);
}

static double median_on(const MetricSeries *series, const char *board)
{
    g_autofree double *numbers = g_new(double, series->points->len);
    size_t count = 0;
    for (size_t i = 0; i < series->points->len; i++)
        if (g_array_index(series->points, MetricPoint, i).board == board)
            numbers[count++] = g_array_index(series->points, MetricPoint, i).number;
    return median_in_place(numbers, count);
}

/* Of a significant change. Only a noisy number has offsets. */
static bool is_within_layout(const ComparedMetric *item)
{
    return is_within(item, BEYOND_LAYOUT) &&
           deviation_of(item->series[SIDE_OLD]) + deviation_of(item->series[SIDE_NEW]) > 0;
}

static bool neighbours_matter(const ComparedMetric *item, const CompareOptions *options)
{
    return isnan(options->metrics.smallest_change) && is_within_layout(item);
}

/* OLD and NEW are one more pair of builds. The median passes over real changes among the
 * neighbours, at the cost of about half the degrees of freedom. */
static double measure_offset_limit(const ComparedMetric *item, const CompareOptions *options)
{
    enum { FEWEST_GAPS = 3 };
    const GPtrArray *tables = options->metrics.neighbours;
    g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(double));
    const MetricSeries *before = NULL;
    for (size_t i = 0; tables && i < tables->len; i++) {
        before = i % SURVEY_GROUP ? before : NULL; /* only a group's commits took turns */
        const MetricSeries *series = metric_table_find(tables->pdata[i], item->name);
        if (!series || !series->points->len || !g_str_equal(series->unit, item->unit))
            continue;
        const char *board = g_array_index(series->points, MetricPoint, 0).board;
        double gap = before ? fabs(median_on(series, board) - median_on(before, board)) : NAN;
        if (!isnan(gap))
            g_array_append_val(gaps, gap);
        before = series;
    }
    if (gaps->len < FEWEST_GAPS)
        return NAN;
    return median_in_place((double *)(void *)gaps->data, gaps->len) / gsl_cdf_ugaussian_Qinv(0.25) *
           gsl_cdf_tdist_Qinv(options->alpha / 2, gaps->len / 2.0);
}

uint64_t comparison_neighbour_runs(const Comparison *comparison)
{
    double runs = 0;
    for (size_t i = 0; i < comparison->n_worse_metrics; i++) {
        const ComparedMetric *item = &comparison->metrics[i];
        if (!neighbours_matter(item, &comparison->options))
            return 0;
        double wanted =
            pow(NEIGHBOUR_ERRORS * deviation_of(item->series[SIDE_OLD]) / item->delta, 2);
        runs = fmax(runs, CLAMP(ceil(wanted), 3, 2 * (double)item->summary[SIDE_OLD].count));
    }
    return comparison_fails_more(comparison) ? 0 : (uint64_t)runs;
}

/* Why its values cannot be compared at all; or NULL. */
static const char *find_obstacle(const ComparedMetric *item)
{
    const MetricSeries *old = item->series[SIDE_OLD], *new = item->series[SIDE_NEW];
    for (Side side = SIDE_COUNT; side-- > 0;) {
        if (item->summary[side].count)
            continue;
        const char *why = item->series[side] ? item->series[side]->why : NULL;
        g_autofree char *text = g_strdup_printf("the %s side has no value: %s", side_name(side),
                                                why                   ? why
                                                : item->missing[side] ? "no step measures it"
                                                                      : "no run passed");
        return case_name_intern(text);
    }
    if (!g_str_equal(old->unit, new->unit) || old->other_units || new->other_units)
        return "its values differ in unit";
    return isnan(item->delta) ? "the sides share no board or round (see --pool-boards)" : NULL;
}

/* Why finding no regression would not be a pass; or NULL. `level` is the lowest that it must pass.
 */
static const char *find_doubt(const ComparedMetric *item, const Shift *shift, double level,
                              const Comparison *comparison)
{
    bool is_worse = item->delta != 0 && (item->delta > 0) != item->higher_is_better;
    double smallest = comparison->options.metrics.smallest_change;
    Counts lost[] = { { item->missing[SIDE_OLD], item->summary[SIDE_OLD].count },
                      { item->missing[SIDE_NEW], item->summary[SIDE_NEW].count } };
    if (counts_rate(lost[SIDE_NEW]) > counts_rate(lost[SIDE_OLD]) &&
        fisher_greater(lost[SIDE_OLD], lost[SIDE_NEW]) <= level)
        return "more of the new side's runs pass without giving a value";
    if (item->is_significant && !(is_worse && isnan(smallest) && item->change == METRIC_TRIVIAL))
        return NULL;
    if (fabs(item->delta) <= item->offset_limit)
        return "it got worse, but the builds of the commits before the old one may differ as much, "
               "as code layout makes them; say what counts with --smallest-change";
    if (item->is_significant)
        return comparison->is_randomised
                   ? "it got worse, but by so little that code layout may be the cause; give a "
                     "higher -n, or say what counts with --smallest-change"
                   : "it got worse, but by so little that code layout or the rig may be the cause; "
                     "run both sides in a random order, or say what counts with --smallest-change";
    if (shift->test.least > level)
        return "there are too few runs to show any change (samples from one process count as one)";
    if (is_worse && shift->drift > 0 && shift->plain_p <= level && !is_within(item, smallest))
        return "it got worse, but the rig drifts as much within a side; run both sides in a "
               "random order";
    bool is_wide =
        item->higher_is_better ? item->ratio_interval.low <= 0.5 : item->ratio_interval.high >= 2;
    /* A count that was 0 has no ratio, and any rise more than doubles it. */
    is_wide |= !item->higher_is_better && item->summary[SIDE_OLD].median == 0 &&
               item->summary[SIDE_OLD].least == 0 && shift->interval.high > 0;
    return is_wide ? "the runs vary so much that it may be twice as bad" : NULL;
}

static void classify(ComparedMetric *item, const Shift *shift, double level,
                     const Comparison *comparison)
{
    const CompareOptions *options = &comparison->options;
    if (!item->series[SIDE_OLD] && item->summary[SIDE_NEW].count) {
        item->change = METRIC_ONLY_NEW;
        return;
    }
    item->is_significant = item->p_adjusted <= options->alpha && item->delta != 0;
    double smallest = options->metrics.smallest_change;
    if (item->is_significant && neighbours_matter(item, options))
        item->offset_limit = measure_offset_limit(item, options);
    bool is_small = item->is_significant &&
                    (isnan(smallest) ? may_be_offset(item, shift, comparison->is_randomised) ||
                                           fabs(item->delta) <= item->offset_limit
                                     : is_within(item, smallest));
    item->change = !item->is_significant                         ? METRIC_UNCHANGED
                   : is_small                                    ? METRIC_TRIVIAL
                   : (item->delta > 0) == item->higher_is_better ? METRIC_BETTER
                                                                 : METRIC_WORSE;
    item->may_be_layout = item->change <= METRIC_BETTER && isnan(item->offset_limit) &&
                          is_within_layout(item) && (isnan(smallest) || !comparison->is_randomised);
    if (item->change == METRIC_WORSE)
        return;
    item->doubt = find_obstacle(item);
    item->doubt = item->doubt ? item->doubt : find_doubt(item, shift, level, comparison);
    item->change = item->doubt ? METRIC_UNDECIDED : item->change;
}

/* Two files of one benchmark each are what the user set out to compare, whatever their names. */
static const MetricSeries *find_series(const MetricTable *const *tables, Side side,
                                       const char *name)
{
    for (Side each = 0; each < SIDE_COUNT; each++)
        if (tables[each]->series->len != 1 ||
            !g_strv_contains((const char *const *)tables[each]->patterns, "time") ||
            !g_str_has_prefix(((const MetricSeries *)tables[each]->series->pdata[0])->name,
                              "time:"))
            return metric_table_find(tables[side], name);
    return tables[side]->series->pdata[0];
}

static void list_metrics(Comparison *comparison)
{
    const MetricTable *tables[] = { comparison->sides[SIDE_OLD]->metrics,
                                    comparison->sides[SIDE_NEW]->metrics };
    comparison->metrics = g_new0(ComparedMetric, tables[0]->series->len + tables[1]->series->len);
    for (Side from = 0; from < SIDE_COUNT; from++)
        for (size_t i = 0; i < tables[from]->series->len; i++) {
            const MetricSeries *series = tables[from]->series->pdata[i];
            if (from == SIDE_NEW && find_series(tables, SIDE_OLD, series->name))
                continue;
            ComparedMetric *item = &comparison->metrics[comparison->n_metrics++];
            item->name = series->name;
            item->offset_limit = NAN;
            item->unit = "";
            for (Side side = 0; side < SIDE_COUNT; side++) {
                item->series[side] = find_series(tables, side, series->name);
                item->summary[side] = metric_series_summary(item->series[side]);
                item->failed[side] = tables[side]->failed;
                item->missing[side] =
                    tables[side]->passed - MIN(tables[side]->passed, item->summary[side].count);
                item->unit = item->summary[side].count ? item->series[side]->unit : item->unit;
            }
        }
}

static int by_change(const void *left, const void *right)
{
    const ComparedMetric *a = left, *b = right;
    return a->change != b->change ? (int)a->change - (int)b->change : strcmp(a->name, b->name);
}

/* A pattern that finds nothing on both sides is most likely misspelt. */
static const char *find_unmatched(const Comparison *comparison)
{
    for (char **pattern = comparison->sides[SIDE_NEW]->metrics->patterns; *pattern; pattern++) {
        bool is_matched = false;
        for (size_t i = 0; i < comparison->n_metrics; i++) {
            const char *name = comparison->metrics[i].name;
            is_matched |= comparison->metrics[i].change != METRIC_ONLY_NEW &&
                          metric_pattern_covers(*pattern, name);
        }
        if (!is_matched)
            return *pattern;
    }
    return NULL;
}

static char *find_blindness(const Comparison *comparison)
{
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (comparison->sides[side]->shortfall)
            return g_strdup(comparison->sides[side]->shortfall);
    for (size_t i = 0; i < comparison->n_metrics; i++)
        if (comparison->metrics[i].doubt)
            return g_strdup_printf("%s: %s.", comparison->metrics[i].name,
                                   comparison->metrics[i].doubt);
    const char *pattern = find_unmatched(comparison);
    return pattern ? g_strdup_printf("the two sides share no values of '%s'.", pattern) : NULL;
}

void comparison_judge_metrics(Comparison *comparison)
{
    const CompareOptions *options = &comparison->options;
    list_metrics(comparison);
    size_t count = comparison->n_metrics;
    g_autofree Shift *shifts = g_new(Shift, count);
    g_autofree Hypothesis *family = g_new(Hypothesis, count);
    for (size_t i = 0; i < count; i++) {
        ComparedMetric *item = &comparison->metrics[i];
        item->higher_is_better = is_higher_better(comparison, item);
        shifts[i] = test_metric(comparison, item);
        take_shift(item, &shifts[i]);
        family[i] = shifts[i].test;
        family[i].adjusted = family[i].p;
    }
    if (count && options->correction == CORRECTION_HOLM)
        correct_holm(family, count);
    else if (count && options->correction == CORRECTION_FDR)
        correct_fdr(family, count, options->alpha);
    double level = options->alpha / (options->correction == CORRECTION_NONE ? 1 : (double)count);
    for (size_t i = 0; i < count; i++) {
        comparison->metrics[i].p_adjusted = family[i].adjusted;
        classify(&comparison->metrics[i], &shifts[i], level, comparison);
        comparison->n_worse_metrics += comparison->metrics[i].change == METRIC_WORSE;
    }
    if (count)
        qsort(comparison->metrics, count, sizeof *comparison->metrics, by_change);
    if (comparison->suspects_rig) /* of a rise in failures */
        return;
    g_free(comparison->blindness);
    bool is_bad = comparison->n_worse_metrics || comparison_fails_more(comparison);
    comparison->blindness = is_bad ? NULL : find_blindness(comparison);
}

double comparison_time_ratio(const Comparison *comparison)
{
    enum { FEWEST_RUNS = 3 };
    static const double large = 1.5, least_seconds = 0.04; /* less is a busy machine's jitter */
    const Sample *old = comparison->sides[SIDE_OLD], *new = comparison->sides[SIDE_NEW];
    double before = sample_mean_seconds(old), after = sample_mean_seconds(new);
    return MIN(old->timed, new->timed) >= FEWEST_RUNS && fabs(after - before) >= least_seconds &&
                   fmax(before, after) >= large * fmin(before, after)
               ? after / before
               : NAN;
}
