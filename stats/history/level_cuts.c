#include "stats/history/level_cuts.h"

#include "stats/quantile.h"

#include <math.h>
#include <string.h>

enum { SHORTEST = 3, WIDEST_REACH = 5, ROUNDS = 6 };
static const double CLIP_SIGMAS = 2;
/* The median of |a - b| for two standard normal values. */
static const double MEDIAN_STEP = 0.9539;
static const double MOST_CORRELATION = 0.95;

/* From the steps between neighbours, which changes of level hardly touch. 0 if most are equal. */
static double noise_of(const double *values, size_t count)
{
    g_autofree double *steps = g_new(double, count);
    for (size_t i = 1; i < count; i++)
        steps[i - 1] = fabs(values[i] - values[i - 1]);
    return median_in_place(steps, count - 1) / MEDIAN_STEP;
}

/* The window narrows towards the ends, so that a change shows soon after it came. */
static double median_around(const double *values, size_t count, size_t at)
{
    double window[2 * WIDEST_REACH + 1];
    size_t to_end = MIN(at, count - 1 - at), reach = CLAMP(to_end, SHORTEST - 1, WIDEST_REACH);
    size_t width = 2 * reach + 1;
    memcpy(window, values + MIN(at - MIN(at, reach), count - width), width * sizeof *window);
    return median_in_place(window, width);
}

/* Pulls each value towards the median of its neighbours, which keeps steps and tames outliers.
 * The results are centred and scaled, so that no unit loses precision. */
static void add_up_clipped(const double *values, size_t count, Mass *before)
{
    double reach = CLIP_SIGMAS * noise_of(values, count), centre = 0, scale = 0;
    for (size_t i = 0; i < count; i++) {
        double median = median_around(values, count, i);
        centre = i ? centre : median;
        before[i + 1].sum = CLAMP(values[i], median - reach, median + reach) - centre;
        scale = fmax(scale, fabs(before[i + 1].sum));
    }
    for (size_t i = 0; i < count; i++)
        before[i + 1] =
            (Mass){ before[i].sum + (scale > 0 ? before[i + 1].sum / scale : 0), (double)i + 1 };
}

static double gain(const Segmenter *self, Mass a, Mass b)
{
    double difference = b.sum / b.weight - a.sum / a.weight;
    return difference * difference / (1 / a.weight + 1 / b.weight) / self->variance / 2;
}

/* Student's test, by Wallace's approximation. */
static double test(const Segmenter *self, Mass low, Mass high)
{
    double freedom = (double)self->count - 2;
    double z = sqrt((freedom - 0.5) * log1p(2 * gain(self, low, high) / freedom));
    return erfc(z / G_SQRT2) / 2;
}

/* The variance of a long sum of the residuals, for each of its terms, if they are AR(1). */
static double long_run_variance(const Segmenter *series, const GArray *cuts)
{
    double squares = 0, products = 0, count = (double)series->count, levels = cuts->len + 1.0;
    for (size_t i = 0; i <= cuts->len; i++) {
        size_t from = segments_start(cuts, i, series->count);
        size_t to = segments_start(cuts, i + 1, series->count);
        double mean = segments_mass(series, from, to).sum / (double)(to - from), last = 0;
        for (size_t at = from; at < to; at++) {
            double residual = segments_mass(series, at, at + 1).sum - mean;
            squares += residual * residual;
            products += residual * last;
            last = residual;
        }
    }
    double correlation = squares > 0 ? products / squares : 0;
    correlation += 2 * levels * (1 + 2 * correlation) / count; /* what fitting the levels hid */
    correlation = CLAMP(correlation, 0, MOST_CORRELATION);
    return squares / fmax(1, count - levels) * (1 + correlation) / (1 - correlation);
}

/* As if the noise were independent: too low if anything, and blind to changes of level. */
static double first_variance(const Segmenter *series)
{
    g_autofree double *clipped = g_new(double, series->count);
    for (size_t i = 0; i < series->count; i++)
        clipped[i] = segments_mass(series, i, i + 1).sum;
    return fmax(pow(noise_of(clipped, series->count), 2), 1e-18);
}

/* Changes that are not yet found look like drift, and drift looks like changes. So it starts with
 * too many, and drops them until the noise that is left explains no more. */
GArray *level_cuts_find(const double *values, size_t count, double alpha, double confidence)
{
    if (count < LEVEL_CUTS_FEWEST)
        return g_array_new(false, false, sizeof(SeriesCut));
    g_autofree Mass *before = g_new0(Mass, count + 1);
    add_up_clipped(values, count, before);
    Segmenter series = { before, count, SHORTEST, 0, gain, gain, test, NULL };
    series.variance = first_variance(&series);
    for (int round = 1;; round++) {
        GArray *cuts = segments_find(&series, alpha, confidence);
        double variance = long_run_variance(&series, cuts);
        if (!cuts->len || variance <= series.variance * 1.001 || round == ROUNDS)
            return cuts;
        series.variance = variance;
        g_array_unref(cuts);
    }
}
