#include "stats/search/culprit/rates.h"

#include <math.h>

#define LAST (CULPRIT_GRID - 1)
/* Grid points at each end that shrink geometrically, to serve very rare failures. */
#define TAIL_POINTS 5
/* Rates whose log likelihood is this far below the peak are left out. */
#define NEGLIGIBLE 10.0
/* Finite, so that no runs at an impossible rate cost nothing. */
#define LOG_ZERO (-1e30)

/* The prior. */
#define RATE_ROSE 0.93
#define LOWER_IS_ZERO 0.2
#define HIGHER_IS_ONE 0.05
#define NOISELESS 0.3
#define LOWER_TILT (-1.0) /* log density per radian: lower rates tend to be low */
#define STEADY_IS_ZERO 0.2
#define STEADY_IS_ONE 0.15

typedef struct {
    double rate[CULPRIT_GRID], log_fail[CULPRIT_GRID], log_pass[CULPRIT_GRID];
    double steady[CULPRIT_GRID];
    /* A change has the prior lower[i] * higher[j] for i <= j, which keeps its sums linear. */
    double lower[CULPRIT_GRID], higher[CULPRIT_GRID];
} RateGrid;

/* Rates are evenly spaced in the angle asin(sqrt(rate)), where noise is the same everywhere. */
static double grid_angle(int point)
{
    if (point > LAST / 2)
        return G_PI_2 - grid_angle(LAST - point);
    double step = G_PI_2 / (LAST - 2 * TAIL_POINTS + 2);
    if (point > TAIL_POINTS)
        return step * (point - TAIL_POINTS + 1);
    return point ? 1.25 * step * pow(0.6, TAIL_POINTS - point) : 0;
}

static void fill_prior(double *prior, double at_zero, double at_one, double tilt)
{
    double total = 0;
    for (int i = 1; i < LAST; i++)
        total += prior[i] = (grid_angle(i + 1) - grid_angle(i - 1)) * exp(tilt * grid_angle(i));
    for (int i = 1; i < LAST; i++)
        prior[i] *= (1 - at_zero - at_one) / total;
    prior[0] = at_zero;
    prior[LAST] = at_one;
}

static void fill_grid(RateGrid *grid)
{
    for (int i = 0; i <= LAST; i++) {
        grid->rate[i] = pow(sin(grid_angle(i)), 2);
        grid->log_fail[i] = grid->log_pass[LAST - i] = i ? log(grid->rate[i]) : LOG_ZERO;
    }
    fill_prior(grid->steady, STEADY_IS_ZERO, STEADY_IS_ONE, 0);
    fill_prior(grid->lower, LOWER_IS_ZERO, 0, LOWER_TILT);
    fill_prior(grid->higher, 0, HIGHER_IS_ONE, 0);
    double total = 0, lower_so_far = 0;
    for (int i = 0; i <= LAST; i++) {
        lower_so_far += grid->lower[i];
        total += lower_so_far * grid->higher[i];
    }
    for (int i = 0; i <= LAST; i++)
        grid->higher[i] *= (1 - NOISELESS) / total;
}

static const RateGrid *the_grid(void)
{
    static RateGrid grid;
    static gsize filled;
    if (g_once_init_enter(&filled)) {
        fill_grid(&grid);
        g_once_init_leave(&filled, 1);
    }
    return &grid;
}

const double *culprit_grid_rates(void)
{
    return the_grid()->rate;
}

static int nearest(const double *rates, int count, double rate)
{
    int best = 0;
    for (int i = 1; i < count; i++)
        if (fabs(asin(sqrt(rates[i])) - asin(sqrt(rate))) <
            fabs(asin(sqrt(rates[best])) - asin(sqrt(rate))))
            best = i;
    return best;
}

int culprit_grid_point(double rate)
{
    return nearest(the_grid()->rate, CULPRIT_GRID, rate);
}

void culprit_coarse_prior(const double *levels, int count, bool is_steady, double *prior)
{
    const RateGrid *grid = the_grid();
    int level[CULPRIT_GRID];
    for (int i = 0; i <= LAST; i++)
        level[i] = nearest(levels, count, grid->rate[i]);
    memset(prior, 0, sizeof *prior * count * count);
    for (int low = 0; low <= LAST; low++) {
        prior[level[low] * (count + 1)] += is_steady ? grid->steady[low] : 0;
        for (int high = low; high <= LAST && !is_steady; high++) {
            double mass = grid->lower[low] * grid->higher[high] + (high - low == LAST) * NOISELESS;
            prior[level[low] * count + level[high]] += RATE_ROSE * mass;
            prior[level[high] * count + level[low]] += (1 - RATE_ROSE) * mass;
        }
    }
}

static double log_likelihood(const RateGrid *grid, Counts counts, int point)
{
    return (double)counts.failed * grid->log_fail[point] +
           (double)counts.passed * grid->log_pass[point];
}

/* Fills LIKELIHOOD, scaled to a peak of 1, and returns the log of the scale. */
static double scaled_likelihood(const RateGrid *grid, Counts counts, CulpritSpread *likelihood)
{
    double rate = counts_rate(counts);
    int below = 0;
    for (int step = CULPRIT_GRID / 2; step > 0; step /= 2)
        below += below + step < LAST && grid->rate[below + step] <= rate ? step : 0;
    double peak = MAX(log_likelihood(grid, counts, below), log_likelihood(grid, counts, below + 1));

    likelihood->first = MAX(below - 1, 0);
    likelihood->last = MIN(below + 2, LAST);
    while (likelihood->first > 0 &&
           log_likelihood(grid, counts, likelihood->first - 1) > peak - NEGLIGIBLE)
        likelihood->first--;
    while (likelihood->last < LAST &&
           log_likelihood(grid, counts, likelihood->last + 1) > peak - NEGLIGIBLE)
        likelihood->last++;
    for (int i = likelihood->first; i <= likelihood->last; i++)
        likelihood->mass[i] = expf(MAX(log_likelihood(grid, counts, i) - peak, -80));
    return peak;
}

static double normalise(CulpritSpread *spread)
{
    double total = 0;
    for (int i = spread->first; i <= spread->last; i++)
        total += spread->mass[i];
    double scale = 1 / total;
    for (int i = spread->first; i <= spread->last; i++)
        spread->mass[i] *= scale;
    return total;
}

double culprit_mean_rate(const CulpritSpread *rate)
{
    const RateGrid *grid = the_grid();
    double mean = 0;
    for (int point = rate->first; point <= rate->last; point++)
        mean += rate->mass[point] * grid->rate[point];
    return mean;
}

double culprit_fit_steady(Counts counts, CulpritSpread *rate)
{
    const RateGrid *grid = the_grid();
    double peak = scaled_likelihood(grid, counts, rate);
    for (int i = rate->first; i <= rate->last; i++)
        rate->mass[i] *= grid->steady[i];
    return peak + log(normalise(rate));
}

/* The posterior of one side's rate, unscaled. It is the higher rate with the chance IS_HIGHER. */
static void weigh_side(const RateGrid *grid, const CulpritSpread *own, const CulpritSpread *other,
                       double is_higher, CulpritSpread *posterior)
{
    double other_lower = 0, other_higher = 0;
    posterior->first = own->first;
    posterior->last = own->last;
    for (int i = own->first, j = other->first; i <= own->last; i++) {
        for (; j <= MIN(i, other->last); j++)
            other_lower += grid->lower[j] * other->mass[j];
        posterior->mass[i] = is_higher * grid->higher[i] * other_lower;
    }
    for (int i = own->last, j = other->last; i >= own->first; i--) {
        for (; j >= MAX(i, other->first); j--)
            other_higher += grid->higher[j] * other->mass[j];
        posterior->mass[i] += (1 - is_higher) * grid->lower[i] * other_higher;
        posterior->mass[i] *= own->mass[i];
    }
    if (own->last == LAST && other->first == 0)
        posterior->mass[LAST] += is_higher * NOISELESS * own->mass[LAST] * other->mass[0];
    if (own->first == 0 && other->last == LAST)
        posterior->mass[0] += (1 - is_higher) * NOISELESS * own->mass[0] * other->mass[LAST];
}

double culprit_fit_change(Counts older, Counts newer, CulpritSpread *older_rate,
                          CulpritSpread *newer_rate)
{
    const RateGrid *grid = the_grid();
    CulpritSpread of_older, of_newer;
    double peak =
        scaled_likelihood(grid, older, &of_older) + scaled_likelihood(grid, newer, &of_newer);
    weigh_side(grid, &of_older, &of_newer, 1 - RATE_ROSE, older_rate);
    weigh_side(grid, &of_newer, &of_older, RATE_ROSE, newer_rate);
    normalise(older_rate);
    return peak + log(normalise(newer_rate));
}

double culprit_best_fit(Counts counts)
{
    if (!counts.failed || !counts.passed)
        return 0;
    double rate = counts_rate(counts);
    return counts.failed * log(rate) + counts.passed * log(1 - rate);
}

double culprit_fit_plain(Counts counts)
{
    return lgamma(counts.failed + 0.5) + lgamma(counts.passed + 0.5) -
           lgamma(counts_total(counts) + 1.0) - log(G_PI);
}

double culprit_fit_apart(Counts part, Counts whole)
{
    return culprit_fit_plain(part) + culprit_fit_plain(counts_minus(whole, part)) -
           culprit_fit_plain(whole);
}

double culprit_log_add(double a, double b)
{
    double larger = MAX(a, b);
    return isinf(larger) ? larger : larger + log1p(exp(MIN(a, b) - larger));
}

double culprit_divergence(double rate, double other)
{
    return (rate > 0 ? rate * log(rate / other) : 0) +
           (rate < 1 ? (1 - rate) * log((1 - rate) / (1 - other)) : 0);
}
