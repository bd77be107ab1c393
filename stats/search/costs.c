#include "stats/search/costs.h"

#include <math.h>

static void mean_add(Mean *mean, double seconds)
{
    mean->seconds += seconds;
    mean->count++;
}

static double mean_of(Mean mean)
{
    return mean.count ? mean.seconds / (double)mean.count : 0;
}

void costs_add(Costs *costs, const SearchRun *run)
{
    RunTimes times = run->times;
    costs->runs++;
    costs->builds += times.arrival >= ARRIVAL_MOVED;
    costs->returns += times.arrival == ARRIVAL_RETURNED;
    costs->seconds += times.total;
    costs->build_seconds += times.building;
    /* A run made by hand has no times. */
    if (reading_is_result(run->reading) && times.total > 0) {
        mean_add(&costs->other[times.arrival], times.total - times.testing);
        mean_add(&costs->testing, times.testing);
    }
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
