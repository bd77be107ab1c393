/* Probabilities are built by ratios, outwards from the mode, which keeps 13 digits where
 * differences of log-gamma values would lose half of them. Only tables too far out for a double
 * go through logarithms. */
#include "stats/fisher.h"

#include <math.h>
#include <stdbool.h>

#include "stats/hypergeometric.h"

/* Tables of equal probability must count as equal in spite of rounding. */
#define TIE 1e-11
#define LOG_TIE 1e-7
#define NEGLIGIBLE 1e-16
#define TOO_SMALL 1e-280

/* A position on one slope of the law. Weights are relative to the mode's. */
typedef struct {
    double k, weight;
    double passed; /* total weight of the positions left behind */
    int step;
} SlopeWalk;

static void advance(const Hypergeometric *law, SlopeWalk *walk)
{
    walk->passed += walk->weight;
    walk->weight *= hypergeometric_ratio(law, walk->k, walk->step);
    walk->k += walk->step;
}

/* The weight from this position to the end of its slope. */
static double tail_weight(const Hypergeometric *law, SlopeWalk walk)
{
    Slope slope = hypergeometric_slope(law, walk.k, walk.step);
    double sum = 0;
    /* Four steps at a time, so that their divisions can run as vectors. */
    for (int taken = 0; walk.weight > sum * NEGLIGIBLE; taken += 4) {
        double ratios[4];
        for (int i = 0; i < 4; i++)
            ratios[i] = slope_ratio(slope, taken + i);
        double two_steps = ratios[0] * ratios[1];
        sum += walk.weight * (1 + ratios[0] + two_steps * (1 + ratios[2]));
        walk.weight *= two_steps * (ratios[2] * ratios[3]);
    }
    return sum;
}

/* Walks from the mode to `k`; false if the weight gets too small on the way. */
static bool walk_to(const Hypergeometric *law, double k, SlopeWalk *walk)
{
    *walk = (SlopeWalk){ .k = law->mode, .weight = 1, .step = k < law->mode ? -1 : 1 };
    while (walk->k != k && walk->weight > TOO_SMALL)
        advance(law, walk);
    return walk->weight > TOO_SMALL;
}

/* The first position past the mode in the direction of `step`. */
static SlopeWalk leave_mode(const Hypergeometric *law, int step)
{
    return (SlopeWalk){ law->mode + step, hypergeometric_ratio(law, law->mode, step), 0, step };
}

/* The weight of a tail, relative to that of its first position. */
static double relative_tail(const Hypergeometric *law, double k, int step)
{
    return tail_weight(law, (SlopeWalk){ k, 1, 0, step });
}

static double far_two_sided_log(const Hypergeometric *law, double k)
{
    int step = k < law->mode ? -1 : 1;
    double log_observed = hypergeometric_log(law, k);
    double limit = log_observed + LOG_TIE;
    double tails = relative_tail(law, k, step);

    double inner = law->mode, outer = step > 0 ? law->low : law->high;
    if (hypergeometric_log(law, outer) <= limit) {
        while (fabs(outer - inner) > 1) {
            double middle = floor((inner + outer) / 2);
            *(hypergeometric_log(law, middle) <= limit ? &outer : &inner) = middle;
        }
        tails +=
            exp(hypergeometric_log(law, outer) - log_observed) * relative_tail(law, outer, -step);
    }
    return log_observed + log(tails);
}

/* False if the table is too far out for this method. */
static bool near_two_sided(const Hypergeometric *law, double k, double *p)
{
    SlopeWalk near;
    if (!walk_to(law, k, &near))
        return false;
    double limit = near.weight * (1 + TIE);
    if (limit >= 1) {
        *p = 1;
        return true;
    }
    SlopeWalk opposite = leave_mode(law, -near.step);
    while (opposite.weight > limit)
        advance(law, &opposite);
    double tails = tail_weight(law, near) + tail_weight(law, opposite);
    *p = tails / (tails + near.passed + opposite.passed);
    return true;
}

static double two_sided(const Hypergeometric *law, double k)
{
    double p;
    return near_two_sided(law, k, &p) ? p : exp(far_two_sided_log(law, k));
}

double fisher_two_sided(Counts old, Counts new)
{
    Hypergeometric law = hypergeometric_of(old, new);
    return two_sided(&law, (double)new.failed);
}

double fisher_two_sided_log10(Counts old, Counts new)
{
    Hypergeometric law = hypergeometric_of(old, new);
    double k = (double)new.failed, p;
    return near_two_sided(&law, k, &p) ? log10(p) : far_two_sided_log(&law, k) / M_LN10;
}

double fisher_two_sided_least(Counts old, Counts new)
{
    Hypergeometric law = hypergeometric_of(old, new);
    return fmin(two_sided(&law, law.low), two_sided(&law, law.high));
}

double fisher_greater(Counts old, Counts new)
{
    Hypergeometric law = hypergeometric_of(old, new);
    double k = (double)new.failed;
    SlopeWalk near;
    if (!walk_to(&law, k, &near))
        return k < law.mode ? 1 : exp(hypergeometric_log(&law, k) + log(relative_tail(&law, k, 1)));

    double tail = tail_weight(&law, near);
    double rest = near.passed + tail_weight(&law, leave_mode(&law, -near.step));
    return fmin(1, (near.step > 0 ? tail : rest + near.weight) / (tail + rest));
}
