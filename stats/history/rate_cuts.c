#include "stats/history/rate_cuts.h"

#include "stats/fisher.h"
#include "stats/quantile.h"

#include <math.h>

enum {
    LAGS = 8,              /* how far apart the failures of one burst are looked for */
    ROUNDS = 4,            /* of finding changes, and measuring bursts in what they leave */
    LONGEST_BURST = 40,    /* runs */
    EXACT_STEPS = 4000000, /* the most work for an exact correction */
};
static const double NEGLIGIBLE_P = 1e-15;
/* Standard deviations at which bursts are believed. One case's measure has a long tail. */
static const double SUITE_SIGMAS = 2, CASE_SIGMAS = 4;
/* With about so many failures that tail is gone, and no single burst decides the measure. */
static const double MANY_FAILURES = 30, MANY_SIGMAS = 1.5;
/* Long bursts are more likely than their variance alone suggests. */
static const double BURST_MARGIN = 3.5;

static Counts counts_of(Mass mass)
{
    return (Counts){ (uint64_t)mass.sum, (uint64_t)(mass.weight - mass.sum) };
}

/* A case that always passed and then always failed shows no sign of bursts, whatever others do. */
static double discount(const Segmenter *self, Mass a, Mass b)
{
    bool is_clean = (a.sum == 0 && b.sum == b.weight) || (b.sum == 0 && a.sum == a.weight);
    return is_clean ? 1 : self->variance;
}

static double fit(Mass mass)
{
    double rate = mass.sum / mass.weight;
    return rate > 0 && rate < 1 ? mass.sum * log(rate) + (mass.weight - mass.sum) * log1p(-rate)
                                : 0;
}

static double gain(const Segmenter *self, Mass a, Mass b)
{
    return (fit(a) + fit(b) - fit((Mass){ a.sum + b.sum, a.weight + b.weight })) / self->variance;
}

/* Under Jeffreys' prior. */
static double marginal(Mass mass)
{
    return lgamma(mass.sum + 0.5) + lgamma(mass.weight - mass.sum + 0.5) - lgamma(mass.weight + 1);
}

static double evidence(const Segmenter *self, Mass a, Mass b)
{
    return (marginal(a) + marginal(b)) / discount(self, a, b);
}

static double test(const Segmenter *self, Mass low, Mass high)
{
    return pow(fisher_greater(counts_of(low), counts_of(high)), 1 / discount(self, low, high));
}

/* `law[j]` is the chance of j failures so far. Takes one more run, of the `left` that remain. */
static void take_run(double *law, size_t failures, double left)
{
    for (size_t j = failures; j-- > 0;) {
        double moved = law[j] * fmin(1, (double)(failures - j) / left);
        law[j + 1] += moved;
        law[j] -= moved;
    }
}

/* Exact, over every order of the stretch's runs: follows the orders that no cut has yet flagged. */
static double search(const Segmenter *self, size_t from, size_t to, double p, bool is_rise)
{
    Mass whole = segments_mass(self, from, to);
    if (p < NEGLIGIBLE_P || whole.sum * whole.weight > EXACT_STEPS)
        return 1;
    size_t failures = (size_t)whole.sum;
    g_autofree double *all = g_new0(double, failures + 1);
    g_autofree double *unflagged = g_new0(double, failures + 1);
    double flagged = 0, left = whole.weight;
    all[0] = unflagged[0] = 1;
    for (size_t at = from + 1; at < to; at++) {
        for (size_t runs = (size_t)segments_mass(self, at - 1, at).weight; runs; runs--, left--) {
            take_run(all, failures, left);
            take_run(unflagged, failures, left);
        }
        double bar = p * segments_weight(self, from, at, to) * (1 + 1e-7), tail = 0;
        for (size_t i = 0; i <= failures; i++) {
            size_t j = is_rise ? i : failures - i;
            if ((tail += all[j]) > bar)
                break;
            flagged += unflagged[j];
            unflagged[j] = 0;
        }
    }
    return flagged > 0 ? flagged : 1;
}

/* The variance of a count of failures if runs are independent, and what was seen beyond it. */
typedef struct {
    double expected, excess, excess_variance;
} Scatter;

static void add_scatter(Scatter *scatter, const Segmenter *series, size_t from, size_t to)
{
    Mass whole = segments_mass(series, from, to);
    double rate = whole.sum / whole.weight, unit = rate * (1 - rate);
    for (size_t at = from; unit > 0 && at < to; at++) {
        Mass point = segments_mass(series, at, at + 1);
        Mass near = segments_mass(series, at + 1, MIN(to, at + 1 + LAGS));
        double residual = point.sum - rate * point.weight;
        double pairs = point.weight * (point.weight - 1 + 2 * near.weight);
        scatter->expected += unit * point.weight;
        /* Products of distinct runs. The last term makes up for the rate being estimated. */
        scatter->excess += residual * (residual - (1 - 2 * rate)) - unit * point.weight +
                           2 * residual * (near.sum - rate * near.weight) +
                           pairs * unit / (whole.weight - 1);
        scatter->excess_variance += 2 * pairs * unit * unit;
    }
}

static Scatter scatter_between(const Segmenter *series, const GArray *cuts)
{
    Scatter scatter = { 0 };
    for (size_t i = 0; i <= cuts->len; i++)
        add_scatter(&scatter, series, segments_start(cuts, i, series->count),
                    segments_start(cuts, i + 1, series->count));
    return scatter;
}

static double burstiness_of(Scatter scatter, double sigmas)
{
    sigmas = scatter.expected > MANY_FAILURES ? MANY_SIGMAS : sigmas;
    bool is_shown = scatter.excess > 1e-6 + sigmas * sqrt(scatter.excess_variance);
    return is_shown ? 1 + BURST_MARGIN * scatter.excess / scatter.expected : 1;
}

typedef struct {
    const RateSuite *suite;
    Counts *points;
    Mass *before;
} Loader;

static Segmenter load(const Loader *loader, size_t index)
{
    size_t count = loader->suite->load(index, loader->points, loader->suite->context);
    Mass *before = loader->before;
    for (size_t i = 0; i < count; i++)
        before[i + 1] = (Mass){ before[i].sum + (double)loader->points[i].failed,
                                before[i].weight + (double)counts_total(loader->points[i]) };
    return (Segmenter){ before, count, 1, 1, gain, evidence, test, search };
}

/* Tarone's count: a case with too few failures ever to be significant need not be paid for. */
static double cases_to_pay_for(const Loader *loader, double alpha)
{
    size_t cases = loader->suite->cases, paid = 1;
    g_autofree double *least = g_new(double, cases + 1);
    for (size_t i = 0; i < cases; i++) {
        Segmenter series = load(loader, i);
        Mass all = segments_mass(&series, 0, series.count);
        least[i] = series.count < 2 ? 1
                                    : exp(lgamma(all.sum + 1) + lgamma(all.weight - all.sum + 1) -
                                          lgamma(all.weight + 1));
    }
    numbers_sort(least, cases);
    while (paid < cases && least[paid] <= alpha / (double)paid)
        paid++;
    return (double)paid;
}

/* A flaky case that failed more often for a short while, but not always, had a burst. Few histories
 * hold enough of those to measure them. */
static void drop_bursts(const Segmenter *series, double alpha, GArray *cuts)
{
    for (size_t i = 1; i < cuts->len;) {
        Mass parts[3];
        for (size_t j = 0; j < 3; j++)
            parts[j] = segments_mass(series, segments_start(cuts, i - 1 + j, series->count),
                                     segments_start(cuts, i + j, series->count));
        Counts before = counts_of(parts[0]), during = counts_of(parts[1]);
        Counts after = counts_of(parts[2]);
        if (counts_total(during) <= LONGEST_BURST && during.passed &&
            before.failed + after.failed &&
            counts_rate(during) > fmax(counts_rate(before), counts_rate(after)) &&
            fisher_two_sided(before, after) > alpha)
            g_array_remove_range(cuts, i - 1, 2);
        else
            i++;
    }
}

typedef struct {
    double alpha, confidence, paid;
    double of_suite, *of_case; /* burstiness so far */
} Round;

/* True if it found more bursts than it allowed for. */
static bool find_all(const Loader *loader, Round *round, GPtrArray *found)
{
    Scatter pooled = { 0 };
    bool has_grown = false;
    for (size_t i = 0; i < loader->suite->cases; i++) {
        Segmenter series = load(loader, i);
        series.variance = fmax(round->of_suite, round->of_case[i]);
        GArray *cuts = segments_find(&series, round->alpha / round->paid, round->confidence);
        g_ptr_array_add(found, cuts);
        Scatter own = scatter_between(&series, cuts);
        drop_bursts(&series, round->alpha / round->paid, cuts);
        if (own.expected > MANY_FAILURES)
            own = scatter_between(&series, cuts);
        for (size_t j = 0; j < cuts->len; j++)
            g_array_index(cuts, SeriesCut, j).p *= round->paid;
        round->of_case[i] = fmax(round->of_case[i], burstiness_of(own, CASE_SIGMAS));
        has_grown |= cuts->len && round->of_case[i] > series.variance;
        pooled = (Scatter){ pooled.expected + own.expected, pooled.excess + own.excess,
                            pooled.excess_variance + own.excess_variance };
    }
    double of_suite = burstiness_of(pooled, loader->suite->cases > 1 ? SUITE_SIGMAS : CASE_SIGMAS);
    has_grown |= of_suite > round->of_suite;
    round->of_suite = fmax(round->of_suite, of_suite);
    return has_grown;
}

GPtrArray *rate_cuts_find(const RateSuite *suite, double alpha, double confidence,
                          double *burstiness)
{
    g_autofree Counts *points = g_new(Counts, suite->most_points + 1);
    g_autofree Mass *before = g_new0(Mass, suite->most_points + 1);
    g_autofree double *of_case = g_new0(double, suite->cases + 1);
    Loader loader = { suite, points, before };
    Round round = { alpha, confidence, cases_to_pay_for(&loader, alpha), 1, of_case };
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (int i = 1; find_all(&loader, &round, found) && i < ROUNDS; i++)
        g_ptr_array_set_size(found, 0);
    *burstiness = round.of_suite;
    return found;
}
