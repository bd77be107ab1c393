#include "stats/search/changes/visits.h"

#include "stats/stratified.h"

#include <math.h>

#define CLEARLY 3.0        /* standard deviations */
#define FAIRLY_CLEARLY 2.0 /* where a false sign of bursts only costs some runs */
#define MOST_CORRELATION 0.5

RateVisit *visits_latest(GArray *visits, size_t board)
{
    for (size_t i = visits->len; i-- > 0;)
        if (g_array_index(visits, RateVisit, i).board == board)
            return &g_array_index(visits, RateVisit, i);
    return NULL;
}

void visits_add(GArray *visits, const SearchRun *run)
{
    RateVisit *latest = visits_latest(visits, run->board);
    Counts counts = reading_counts(run->reading);
    if (!latest || run->times.arrival != ARRIVAL_STAYED || latest->is_clean != run->clean_build) {
        RateVisit visit = { run->board, run->clean_build, counts, .last = run->reading };
        g_array_append_val(visits, visit);
        return;
    }
    latest->counts = counts_add(latest->counts, counts);
    latest->switches += latest->last != run->reading;
    latest->last = run->reading;
}

static bool is_among(const RateVisit *visit, size_t board, VisitKinds kinds)
{
    return visit->board == board && (kinds & (visit->is_clean ? VISITS_CLEAN : VISITS_INCREMENTAL));
}

WeighedRuns visits_weigh(const GArray *visits, size_t board, VisitKinds kinds, double correlation)
{
    WeighedRuns sum = { 0 };
    for (size_t i = 0; i < visits->len; i++) {
        const RateVisit *visit = &g_array_index(visits, RateVisit, i);
        if (!is_among(visit, board, kinds))
            continue;
        double runs = (double)counts_total(visit->counts), worth = visit_worth(runs, correlation);
        sum.runs += worth;
        sum.failed += worth / runs * (double)visit->counts.failed;
    }
    return sum;
}

static void add_group(VisitScatter *scatter, const GArray *visits, size_t board, VisitKinds kinds)
{
    WeighedRuns all = visits_weigh(visits, board, kinds, 0);
    if (all.failed == 0 || all.failed == all.runs)
        return;
    double rate = all.failed / all.runs, count = 0, squares = 0;
    for (size_t i = 0; i < visits->len; i++) {
        const RateVisit *visit = &g_array_index(visits, RateVisit, i);
        if (!is_among(visit, board, kinds))
            continue;
        double runs = (double)counts_total(visit->counts);
        double excess = (double)visit->counts.failed - runs * rate;
        scatter->statistic += excess * excess / (runs * rate * (1 - rate));
        squares += runs * runs;
        count++;
    }
    scatter->freedom += count - 1;
    scatter->per_correlation += all.runs - squares / all.runs - (count - 1);
}

void visit_scatter_add(VisitScatter *scatter, const GArray *visits, size_t n_boards,
                       VisitKinds kinds)
{
    for (size_t board = 0; visits->len > 1 && board < n_boards; board++) {
        add_group(scatter, visits, board, kinds & VISITS_INCREMENTAL);
        add_group(scatter, visits, board, kinds & VISITS_CLEAN);
    }
}

double visit_scatter_correlation(const VisitScatter *scatter)
{
    double excess = scatter->statistic - scatter->freedom;
    /* The second term allows for the long tail of a statistic with little freedom. */
    if (excess <= CLEARLY * (sqrt(2 * scatter->freedom) + 2) || scatter->per_correlation <= 0)
        return 0;
    return fmin(excess / scatter->per_correlation, MOST_CORRELATION);
}

void visit_streaks_add(VisitStreaks *streaks, const GArray *visits)
{
    for (size_t i = 0; i < visits->len; i++) {
        const RateVisit *visit = &g_array_index(visits, RateVisit, i);
        double runs = (double)counts_total(visit->counts);
        double expected = 2 * (double)visit->counts.failed * (double)visit->counts.passed / runs;
        streaks->switches += (double)visit->switches;
        streaks->expected += expected;
        streaks->variance += expected * (expected - 1) / MAX(runs - 1, 1);
    }
}

double visit_streaks_correlation(const VisitStreaks *streaks)
{
    double missing = streaks->expected - streaks->switches;
    return missing > FAIRLY_CLEARLY * sqrt(streaks->variance) + 1 ? missing / streaks->expected : 0;
}

static Counts rounded(WeighedRuns runs)
{
    return (Counts){ .passed = lround(runs.runs - runs.failed), .failed = lround(runs.failed) };
}

double visits_p_by_build(const GArray *visits, size_t n_boards, double correlation)
{
    g_autofree Stratum *strata = g_new(Stratum, n_boards);
    bool has_both = false;
    for (size_t board = 0; board < n_boards; board++) {
        Stratum *own = &strata[board];
        own->old = rounded(visits_weigh(visits, board, VISITS_INCREMENTAL, correlation));
        own->new = rounded(visits_weigh(visits, board, VISITS_CLEAN, correlation));
        has_both |= counts_total(own->old) && counts_total(own->new);
    }
    return has_both ? stratified_two_sided(strata, n_boards) : 1;
}
