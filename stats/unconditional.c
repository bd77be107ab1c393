/* With s failures in all, the tables at least as extreme as the observed one are a tail of a
 * hypergeometric law, whose mass does not depend on the common rate. The p-value is the largest
 * binomial mixture of those masses. The tail's edge only moves forward as s grows, so one walk
 * along it gives every mass. */
#include "stats/unconditional.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

#include "stats/fisher.h"

#define TIE 1e-9
#define NEGLIGIBLE 1e-13
#define TOO_SMALL 1e-280
/* The mixture is smooth on the scale of the binomial's standard deviation. */
#define POINTS_PER_DEVIATION 3

typedef struct {
    int64_t n_old, n_new;
    const double *log_factorial;
    double observed; /* the statistic of the observed table */
} Design;

/* Whether the table with k of its s failures on the new side is as extreme as the observed one.
 * `tail` is the chance of k or more. */
typedef bool (*IsExtreme)(const Design *design, int64_t s, int64_t k, double tail);

static double *log_factorials(int64_t n)
{
    double *table = g_new0(double, n + 1);
    int sign;
    for (int64_t i = 0; i <= n; i++)
        table[i] = lgamma_r((double)i + 1, &sign);
    return table;
}

static double log_choose(const Design *design, int64_t n, int64_t k)
{
    return design->log_factorial[n] - design->log_factorial[k] - design->log_factorial[n - k];
}

static double probability(const Design *design, int64_t s, int64_t k)
{
    if (k < 0 || k > s || k > design->n_new || s - k > design->n_old)
        return 0;
    return exp(log_choose(design, design->n_new, k) + log_choose(design, design->n_old, s - k) -
               log_choose(design, design->n_old + design->n_new, s));
}

/* Adds to masses[s] the chance of an extreme excess of failures on the new side. */
static void add_tail_masses(const Design *design, IsExtreme is_extreme, double *masses)
{
    int64_t n = design->n_old + design->n_new, k = 0;
    double tail = 1;
    for (int64_t s = 0; s <= n; s++) {
        int64_t high = MIN(s, design->n_new);
        while (k <= high && (s - k > design->n_old || !is_extreme(design, s, k, tail)))
            tail -= probability(design, s, k++);
        if (k > high || tail < 0)
            tail = 0;
        masses[s] += tail;
        if (s < n) /* the next failure may lift a table at k - 1 into the tail */
            tail +=
                probability(design, s, k - 1) * (double)(design->n_new - k + 1) / (double)(n - s);
    }
}

/* The mixture at the rate sin(angle)^2. On that scale the binomial has one width everywhere. */
static double mixture(const double *masses, int64_t n, double angle)
{
    double rate = sin(angle) * sin(angle), odds = tan(angle) * tan(angle);
    int64_t mode = MIN(n, (int64_t)((double)(n + 1) * rate));
    double sum = masses[mode], total = 1, weight = 1;
    for (int64_t s = mode + 1; s <= n && weight > NEGLIGIBLE; s++) {
        weight *= odds * (double)(n - s + 1) / (double)s;
        sum += weight * masses[s];
        total += weight;
    }
    weight = 1;
    for (int64_t s = mode; s > 0 && weight > NEGLIGIBLE; s--) {
        weight *= (double)s / (odds * (double)(n - s + 1));
        sum += weight * masses[s - 1];
        total += weight;
    }
    return sum / total;
}

/* The height of the peak within `step` of `angle`, by fitting ever narrower parabolas. */
static double climb(const double *masses, int64_t n, double angle, double step)
{
    for (int round = 0; round < 2; round++, step /= 8) {
        double left = mixture(masses, n, angle - step), right = mixture(masses, n, angle + step);
        double bend = 2 * mixture(masses, n, angle) - left - right;
        if (bend > 0)
            angle += step * CLAMP((right - left) / (2 * bend), -8, 8);
    }
    return mixture(masses, n, angle);
}

static double largest_mixture(const double *masses, int64_t n)
{
    int points = 16 + (int)(POINTS_PER_DEVIATION * M_PI * sqrt((double)n));
    double step = M_PI_2 / points, before = 0, here = masses[0], best = fmax(here, masses[n]);
    for (int i = 0; i < points && best < 1 - TIE; i++) {
        double after = mixture(masses, n, (i + 1) * step);
        /* A peak between grid points rises less above `here` than `here` does above them. */
        if (here >= before && here >= after && 2 * here - fmin(before, after) > best)
            best = fmax(best, fmax(here, climb(masses, n, i * step, step)));
        before = here;
        here = after;
    }
    return best;
}

static bool is_constant(Counts old, Counts new)
{
    Counts all = counts_add(old, new);
    return !counts_total(old) || !counts_total(new) || !all.failed || !all.passed;
}

static bool fisher_is_extreme(const Design *design, G_GNUC_UNUSED int64_t s,
                              G_GNUC_UNUSED int64_t k, double tail)
{
    return tail <= design->observed * (1 + TIE);
}

static double boschloo_greater(Counts old, Counts new, const double *log_factorial)
{
    Design design = { (int64_t)counts_total(old), (int64_t)counts_total(new), log_factorial,
                      fisher_greater(old, new) };
    if (design.observed < TOO_SMALL)
        return design.observed; /* an upper bound */
    int64_t n = design.n_old + design.n_new;
    g_autofree double *masses = g_new0(double, n + 1);
    add_tail_masses(&design, fisher_is_extreme, masses);
    return largest_mixture(masses, n);
}

double boschloo_two_sided(Counts old, Counts new)
{
    if (is_constant(old, new))
        return 1;
    g_autofree double *table = log_factorials((int64_t)counts_total(counts_add(old, new)));
    return fmin(1, 2 * fmin(boschloo_greater(old, new, table), boschloo_greater(new, old, table)));
}

/* The pooled z statistic, up to a factor that all tables share. */
static double z_statistic(const Design *design, int64_t s, int64_t k)
{
    int64_t excess = k * design->n_old - (s - k) * design->n_new;
    return excess ? (double)excess / sqrt((double)(s * (design->n_old + design->n_new - s))) : 0;
}

static bool z_is_extreme(const Design *design, int64_t s, int64_t k, G_GNUC_UNUSED double tail)
{
    return z_statistic(design, s, k) >= design->observed * (1 - 1e-13);
}

double barnard_two_sided(Counts old, Counts new)
{
    Design more = { .n_old = (int64_t)counts_total(old), .n_new = (int64_t)counts_total(new) };
    more.observed =
        fabs(z_statistic(&more, (int64_t)(old.failed + new.failed), (int64_t) new.failed));
    if (more.observed == 0)
        return 1;
    int64_t n = more.n_old + more.n_new;
    g_autofree double *table = log_factorials(n);
    g_autofree double *masses = g_new0(double, n + 1);
    more.log_factorial = table;
    Design fewer = { more.n_new, more.n_old, table, more.observed };
    add_tail_masses(&more, z_is_extreme, masses);
    add_tail_masses(&fewer, z_is_extreme, masses);
    return fmin(1, largest_mixture(masses, n));
}

double unconditional_least(Counts old, Counts new)
{
    return is_constant(old, new) ? 1 : 0;
}
