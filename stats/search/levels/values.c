#include "stats/search/levels/values.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* A value is judged by the median of so many neighbours, so that a lasting shift gets through. */
enum { WINDOW = 9, LEAST_WINDOW = 3 };
/* How far it may lie from that median, in units of the noise. */
static const double REACH = 2.3;
/* The median distance between two draws of a standard normal. */
static const double MEDIAN_DISTANCE = 0.954;
/* The unit is at least this share of the range, which keeps the filters' sums precise. */
static const double FINEST = 1e-4;

LevelValues level_values_start(void)
{
    return (LevelValues){ g_array_new(false, false, sizeof(LevelValue)), true, .unit = 1 };
}

void level_values_clear(LevelValues *values)
{
    g_array_unref(values->all);
}

static double plain(const LevelValues *values, size_t index)
{
    double measured = level_value(values, index)->measured;
    return values->is_log ? log(measured) : measured;
}

/* From the distances between neighbours, which neither a change nor a drift widens. */
static double noise_of(const LevelValues *values)
{
    g_autofree double *distances = g_new(double, values->all->len);
    size_t count = 0, ties = 0;
    for (size_t i = 0; i < values->all->len; i++) {
        size_t earlier = level_value(values, i)->earlier;
        double distance = earlier == SIZE_MAX ? 0 : fabs(plain(values, i) - plain(values, earlier));
        if (distance > 0)
            distances[count++] = distance;
        ties += earlier != SIZE_MAX && distance == 0;
    }
    if (!count)
        return 0;
    /* A coarse clock gives mostly ties, and its ticks are not outliers. */
    double limit = 2.5 * G_SQRT2 * gsl_stats_median(distances, 1, count) / MEDIAN_DISTANCE, sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += pow(fmin(distances[i], limit), 2);
    return sqrt(sum / (2 * ((double)count + (double)ties / 2)));
}

static double cleaned(const LevelValues *values, size_t index)
{
    double window[WINDOW], own = plain(values, index);
    size_t count = 0;
    window[count++] = own;
    size_t before = level_value(values, index)->earlier, after = level_value(values, index)->later;
    while (count < WINDOW && (before != SIZE_MAX || after != SIZE_MAX)) {
        bool goes_back =
            after == SIZE_MAX || (before != SIZE_MAX && index - before < after - index);
        size_t at = goes_back ? before : after;
        window[count++] = plain(values, at);
        before = goes_back ? level_value(values, at)->earlier : before;
        after = goes_back ? after : level_value(values, at)->later;
    }
    double middle = count < LEAST_WINDOW ? own : gsl_stats_median(window, 1, count);
    return (middle - values->centre) / values->unit +
           CLAMP((own - middle) / values->unit, -REACH, REACH);
}

static void scale_anew(LevelValues *values)
{
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < values->all->len; i++) {
        lowest = fmin(lowest, plain(values, i));
        highest = fmax(highest, plain(values, i));
    }
    values->centre = plain(values, 0);
    values->unit = fmax(fmax(noise_of(values), FINEST * (highest - lowest)),
                        1e-12 * fmax(fabs(values->centre), values->is_log ? 1 : 1e-100));
    values->n_fitted = values->all->len;
    for (size_t i = 0; i < values->all->len; i++)
        level_value(values, i)->scaled = cleaned(values, i);
}

/* An outlier among a site's first runs shows only once more have come. */
static bool unmasks_outlier(const LevelValues *values, size_t index)
{
    for (int back = 0; back < WINDOW / 2 && index != SIZE_MAX; back++) {
        if (fabs(cleaned(values, index) - level_value(values, index)->scaled) > 1.5)
            return true;
        index = level_value(values, index)->earlier;
    }
    return false;
}

bool level_values_add(LevelValues *values, LevelPlace place, double measured)
{
    size_t index = values->all->len, earlier = index;
    while (earlier-- > 0 && (level_value(values, earlier)->place.site != place.site ||
                             level_value(values, earlier)->place.board != place.board))
        continue;
    if (earlier != SIZE_MAX)
        level_value(values, earlier)->later = index;
    g_array_append_val(values->all, ((LevelValue){ place, measured, 0, earlier, SIZE_MAX }));
    bool keeps_scale = (measured > 0 || !values->is_log) && 3 * (index + 1) < 5 * values->n_fitted;
    values->is_log &= measured > 0;
    if (keeps_scale) {
        double scaled = level_value(values, index)->scaled = cleaned(values, index);
        keeps_scale = fabs(scaled) <= 2 / FINEST && !unmasks_outlier(values, earlier);
    }
    if (!keeps_scale)
        scale_anew(values);
    return keeps_scale;
}

double level_values_restore(const LevelValues *values, double scaled)
{
    double value = values->centre + scaled * values->unit;
    return values->is_log ? exp(fmin(value, log(G_MAXDOUBLE) - 1)) : value;
}
