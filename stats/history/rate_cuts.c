#include "stats/history/rate_cuts.h"

#include "stats/fisher.h"
#include "stats/history/burst_odds.h"
#include "stats/quantile.h"

#include <math.h>

enum {
    LAGS = 8,                /* how far apart the failures of one burst are looked for */
    ROUNDS = 4,              /* of finding changes, and measuring bursts in what they leave */
    LONGEST_BURST = 40,      /* runs */
    LONGEST_ONLY_BURST = 15, /* of a case that never fails otherwise */
    EXACT_STEPS = 4000000,   /* the most work for an exact correction */
    LONGEST_WEIGHED = 400,   /* runs: a longer stretch is not weighed against bursts */
};
static const double NEGLIGIBLE_P = 1e-15;
/* Standard deviations at which bursts are believed. One case's measure has a long tail. */
static const double SUITE_SIGMAS = 2, CASE_SIGMAS = 4;
/* With about so many failures that tail is gone, and no single burst decides the measure. */
static const double MANY_FAILURES = 30, MANY_SIGMAS = 1.5;
/* Long bursts are more likely than their variance alone suggests. */
static const double BURST_MARGIN = 3.5;
/* How much likelier a change must be than bursts. */
static const double LEAST_ODDS = 3;
/* A streak of failures is a break if the case's other failures lead to fewer such than this. */
static const double RARE_STREAK = 0.01;
/* A suite is calm if bursts surely add less than this share to its variance. */
static const double CALM_EXCESS = 0.35;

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

static Counts stretch_counts(const Segmenter *series, const GArray *cuts, size_t stretch)
{
    return counts_of(segments_mass(series, segments_start(cuts, stretch, series->count),
                                   segments_start(cuts, stretch + 1, series->count)));
}

/* A flaky case that failed more often for a short while, but not always, had a burst. Few histories
 * hold enough of those to measure them. */
static void drop_bursts(const Segmenter *series, double alpha, GArray *cuts)
{
    for (size_t i = 1; i < cuts->len;) {
        Counts before = stretch_counts(series, cuts, i - 1);
        Counts during = stretch_counts(series, cuts, i),
               after = stretch_counts(series, cuts, i + 1);
        uint64_t longest = before.failed + after.failed ? LONGEST_BURST : LONGEST_ONLY_BURST;
        if (counts_total(during) <= longest && during.passed &&
            counts_rate(during) > fmax(counts_rate(before), counts_rate(after)) &&
            fisher_two_sided(before, after) > alpha)
            g_array_remove_range(cuts, i - 1, 2);
        else
            i++;
    }
}

static bool cut_is_rise(const Segmenter *series, const GArray *cuts, size_t cut)
{
    return counts_rate(stretch_counts(series, cuts, cut + 1)) >
           counts_rate(stretch_counts(series, cuts, cut));
}

/* How many streaks of so many failures to expect, by those of the stretches that have passes. */
static double streaks_expected(const Segmenter *series, const GArray *cuts, uint64_t length)
{
    double failures = 0, repeats = 0;
    for (size_t i = 0; i <= cuts->len; i++) {
        if (!stretch_counts(series, cuts, i).passed)
            continue;
        size_t to = segments_start(cuts, i + 1, series->count);
        for (size_t at = segments_start(cuts, i, series->count); at + 1 < to; at++) {
            Mass point = segments_mass(series, at, at + 1);
            Mass next = segments_mass(series, at + 1, at + 2);
            failures += point.sum;
            repeats += point.sum * next.sum / next.weight;
        }
    }
    return repeats > 0 ? failures * pow(repeats / failures, (double)length - 1) : 0;
}

/* A case that fails every time is broken, unless it is given to such streaks. */
static bool may_be_burst(const Segmenter *series, const GArray *cuts, size_t cut, double odds)
{
    bool is_rise = cut_is_rise(series, cuts, cut);
    Counts high = stretch_counts(series, cuts, cut + is_rise);
    if (counts_total(high) > LONGEST_WEIGHED)
        return false;
    if (!high.passed)
        return streaks_expected(series, cuts, high.failed) > RARE_STREAK;
    size_t from = segments_start(cuts, cut, series->count);
    size_t at = segments_start(cuts, cut + 1, series->count);
    size_t to = segments_start(cuts, cut + 2, series->count);
    while (segments_mass(series, from, to).weight > BURST_ODDS_MOST_RUNS) {
        from += is_rise;
        to -= !is_rise;
    }
    return from < at && at < to && burst_odds(series, from, to) < odds;
}

/* By Bonferroni's bound, for a cut that may have owed its place to one that was dropped. */
static bool stands_alone(const Segmenter *series, const GArray *cuts, size_t cut, double alpha)
{
    Counts before = stretch_counts(series, cuts, cut),
           after = stretch_counts(series, cuts, cut + 1);
    return fisher_two_sided(before, after) * (double)counts_total(counts_add(before, after)) <=
           alpha;
}

/* Drops the cuts that bursts may explain. What began with a rise that stands is no burst, so its
 * end stands too. */
static void drop_doubtful(const Segmenter *series, double odds, double alpha, GArray *cuts)
{
    for (size_t i = 0; i < cuts->len;) {
        bool is_rise = cut_is_rise(series, cuts, i);
        bool ends_rise = i && !is_rise && cut_is_rise(series, cuts, i - 1);
        if (ends_rise || !may_be_burst(series, cuts, i, odds)) {
            i++;
            continue;
        }
        bool has_ended = is_rise && i + 1 < cuts->len && !cut_is_rise(series, cuts, i + 1);
        g_array_remove_index(cuts, i);
        if (has_ended && !stands_alone(series, cuts, i, alpha))
            g_array_remove_index(cuts, i);
        i -= i > 0; /* the cut before has a new neighbour */
    }
}

/* Whether the cuts that were dropped since the last one kept would have left the case worse. */
static bool hides_a_rise(const Segmenter *series, const GArray *all, const GArray *kept,
                         double alpha)
{
    size_t first = all->len, start = segments_start(kept, kept->len, series->count);
    while (segments_start(all, first, series->count) > start)
        first--;
    return first < all->len && fisher_greater(stretch_counts(series, all, first),
                                              stretch_counts(series, all, all->len)) <= alpha;
}

typedef struct {
    double alpha, confidence, paid;
    double of_suite, *of_case; /* burstiness so far */
    bool is_calm;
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
    round->is_calm = pooled.excess + SUITE_SIGMAS * sqrt(pooled.excess_variance) <=
                     CALM_EXCESS * pooled.expected;
    has_grown |= of_suite > round->of_suite;
    round->of_suite = fmax(round->of_suite, of_suite);
    return has_grown;
}

RateCuts *rate_cuts_find(const RateSuite *suite, double alpha, double confidence)
{
    g_autofree Counts *points = g_new(Counts, suite->most_points + 1);
    g_autofree Mass *before = g_new0(Mass, suite->most_points + 1);
    g_autofree double *of_case = g_new0(double, suite->cases + 1);
    Loader loader = { suite, points, before };
    Round round = { alpha, confidence, cases_to_pay_for(&loader, alpha), 1, of_case, false };
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (int i = 1; find_all(&loader, &round, found) && i < ROUNDS; i++)
        g_ptr_array_set_size(found, 0);
    RateCuts answer = { found, g_new0(bool, suite->cases + 1), round.of_suite };
    /* The more cases may have bursts, the sooner one of them has a long one. */
    double odds = LEAST_ODDS * (round.is_calm ? 1 : sqrt(round.paid));
    for (size_t i = 0; i < suite->cases; i++) {
        Segmenter series = load(&loader, i);
        g_autoptr(GArray) all = g_array_copy(found->pdata[i]);
        drop_doubtful(&series, odds, alpha / round.paid, found->pdata[i]);
        answer.may_have_risen[i] = hides_a_rise(&series, all, found->pdata[i], alpha);
    }
    return g_memdup2(&answer, sizeof answer);
}

void rate_cuts_free(RateCuts *found)
{
    g_ptr_array_unref(found->cuts);
    g_free(found->may_have_risen);
    g_free(found);
}
