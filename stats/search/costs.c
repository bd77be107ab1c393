#include "stats/search/costs.h"

static void mean_add(Mean *mean, double seconds, uint64_t count)
{
    mean->seconds += seconds * (double)count;
    mean->count += count;
}

static double mean_of(Mean mean)
{
    return mean.count ? mean.seconds / (double)mean.count : 0;
}

static double testing_seconds(const Iteration *iteration)
{
    double seconds = 0;
    for (size_t i = 0; i < iteration->steps->len; i++) {
        const StepResult *step = iteration->steps->pdata[i];
        if (step->is_test || step->rounds)
            seconds += step->seconds;
    }
    return seconds;
}

void costs_add(Costs *costs, const Iteration *like, uint64_t count, bool reached_tests)
{
    const json_t *visit = json_object_get(like->data, "visit");
    double seconds = like->seconds + json_get_number(visit, "checkout_ms") / 1000;
    double testing = testing_seconds(like);
    costs->builds += visit ? count : 0;
    costs->seconds += seconds * (double)count;
    if (!reached_tests)
        return;
    Mean *arrival = json_get_bool(visit, "first") ? &costs->starting : &costs->moving;
    mean_add(visit ? arrival : &costs->staying, seconds - testing, count);
    mean_add(&costs->testing, testing, count);
}

double costs_run_seconds(const Costs *costs)
{
    return mean_of(costs->testing) + mean_of(costs->staying);
}

double costs_switch_seconds(const Costs *costs)
{
    double arriving = mean_of(costs->moving.count ? costs->moving : costs->starting);
    return MAX(0, arriving - mean_of(costs->staying));
}
