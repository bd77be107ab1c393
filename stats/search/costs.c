#include "stats/search/costs.h"

#include <math.h>

/* Holds the slope near 0 until builds over quite different distances have been timed. */
static const double SLOPE_DOUBT = 2;

static void mean_add(Mean *mean, double seconds)
{
    mean->seconds += seconds;
    mean->count++;
}

static double mean_of(Mean mean)
{
    return mean.count ? mean.seconds / (double)mean.count : 0;
}

/* How long a worker waited depends on the builders' luck. So each such visit is taken as a return,
 * and as the build that it would have been. */
static void add_shared(Costs *costs, RunTimes times)
{
    double returning = times.total - times.testing - times.shared.waited;
    mean_add(&costs->other[ARRIVAL_RETURNED], returning);
    if (!times.shared.is_clean)
        mean_add(&costs->other[ARRIVAL_MOVED], returning + times.shared.making);
    if (times.shared.is_clean || !costs->other[ARRIVAL_FRESH].count)
        mean_add(&costs->other[ARRIVAL_FRESH], returning + times.shared.making);
}

void costs_add(Costs *costs, const SearchRun *run)
{
    RunTimes times = run->times;
    costs->runs++;
    costs->builds += times.shared.ended;
    if (run->trouble == TROUBLE_PATCH)
        return;
    costs->builds += times.arrival >= ARRIVAL_MOVED && !times.shared.is_taken;
    costs->returns += times.arrival == ARRIVAL_RETURNED;
    costs->seconds += times.total;
    costs->build_seconds += times.building;
    /* A run made by hand has no times. */
    if (reading_is_result(run->reading) && times.total > 0) {
        if (times.shared.is_taken)
            add_shared(costs, times);
        else
            mean_add(&costs->other[times.arrival], times.total - times.testing);
        mean_add(&costs->testing, times.testing);
    }
}

void costs_add_distance(Costs *costs, const SearchRun *run, size_t distance)
{
    if (run->times.arrival != ARRIVAL_MOVED || !reading_is_result(run->reading) || !distance ||
        run->times.building <= 0)
        return;
    double x = log((double)distance), y = log(run->times.building);
    LineFit fit = costs->by_distance;
    costs->by_distance =
        (LineFit){ fit.n + 1, fit.x + x, fit.y + y, fit.xx + x * x, fit.xy + x * y };
}

double costs_distance_factor(const Costs *costs, size_t distance)
{
    LineFit fit = costs->by_distance;
    if (fit.n < 2)
        return 1;
    double slope =
        (fit.xy - fit.x * fit.y / fit.n) / (fit.xx - fit.x * fit.x / fit.n + SLOPE_DOUBT);
    return exp(fmin(fmax(slope, 0), 1) * (log(fmax((double)distance, 1)) - fit.x / fit.n));
}

double costs_run_seconds(const Costs *costs)
{
    return mean_of(costs->testing) + mean_of(costs->other[ARRIVAL_STAYED]);
}

double costs_arrival_seconds(const Costs *costs, Arrival arrival)
{
    while (arrival < ARRIVAL_FRESH && !costs->other[arrival].count)
        arrival++;
    return fmax(0, mean_of(costs->other[arrival]) - mean_of(costs->other[ARRIVAL_STAYED]));
}
