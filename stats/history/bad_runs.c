#include "stats/history/bad_runs.h"

#include "stats/quantile.h"

#include <glib.h>
#include <math.h>

enum { NEIGHBOURS = 15, FEWEST_NEIGHBOURS = 3, FEWEST_CASES = 5 };
static const double LEAST_SHARE = 0.05; /* of the suite */
static const double SIGMAS = 5;

static double share_of(SuiteRun run)
{
    return run.cases ? (double)run.failed / run.cases : 0;
}

static double median_share(const SuiteRun *runs, size_t count)
{
    double shares[NEIGHBOURS];
    for (size_t i = 0; i < count; i++)
        shares[i] = share_of(runs[i]);
    return count ? median_in_place(shares, count) : 0;
}

static double usual_share(const SuiteRun *runs, size_t count, size_t at)
{
    size_t earlier = MIN(at, NEIGHBOURS), later = MIN(count - at - 1, NEIGHBOURS);
    double before = median_share(runs + at - earlier, earlier);
    if (later >= FEWEST_NEIGHBOURS || at < FEWEST_NEIGHBOURS)
        return fmax(before, median_share(runs + at + 1, later));
    /* Near the end, a third such run in a row is taken to last. */
    return fmax(before, fmin(share_of(runs[at - 1]), share_of(runs[at - 2])));
}

void bad_runs_find(SuiteRun *runs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        runs[i].is_bad = false;
        if (count <= FEWEST_NEIGHBOURS || runs[i].failed < FEWEST_CASES)
            continue;
        double usual = usual_share(runs, count, i) * runs[i].cases;
        runs[i].is_bad =
            runs[i].failed - usual >=
            fmax(fmax(FEWEST_CASES, LEAST_SHARE * runs[i].cases), SIGMAS * sqrt(usual));
    }
}
