/* The statistic is the total of failures on the new side. Given every table's margins, its law is
 * the convolution of the tables' hypergeometric laws. */
#include "stats/stratified.h"

#include <glib.h>
#include <gsl/gsl_pow_int.h>
#include <math.h>
#include <stdbool.h>

#include "stats/fisher.h"
#include "stats/hypergeometric.h"

#define TIE 1e-10
#define LEAST_P 1e-280
/* Far enough below LEAST_P that what is dropped does not show in it. */
#define DROPPED 1e-300

/* Weights of the values first, first + 1, ... The largest is 1. */
typedef struct {
    double first;
    size_t length;
    double *weights;
} Law;

static void law_clear(Law *law)
{
    g_free(law->weights);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Law, law_clear)

static size_t slope_length(const Hypergeometric *table, int step)
{
    size_t length = 0;
    double weight = hypergeometric_ratio(table, table->mode, step);
    while (weight > DROPPED) {
        length++;
        weight *= hypergeometric_ratio(table, table->mode + step * (double)length, step);
    }
    return length;
}

static Law table_law(Stratum stratum)
{
    Hypergeometric table = hypergeometric_of(stratum.old, stratum.new);
    size_t mode = slope_length(&table, -1), length = mode + 1 + slope_length(&table, 1);
    Law law = { table.mode - (double)mode, length, g_new(double, length) };
    law.weights[mode] = 1;
    for (size_t i = mode; i > 0; i--)
        law.weights[i - 1] = law.weights[i] * hypergeometric_ratio(&table, law.first + i, -1);
    for (size_t i = mode; i + 1 < length; i++)
        law.weights[i + 1] = law.weights[i] * hypergeometric_ratio(&table, law.first + i, 1);
    return law;
}

/* Rescales to a largest weight of 1, and drops the ends that no longer matter. */
static void trim(Law *law)
{
    double largest = 0;
    for (size_t i = 0; i < law->length; i++)
        largest = MAX(largest, law->weights[i]);
    size_t start = 0, end = law->length;
    while (start + 1 < end && law->weights[start] < largest * DROPPED)
        start++;
    while (start + 1 < end && law->weights[end - 1] < largest * DROPPED)
        end--;
    for (size_t i = start; i < end; i++)
        law->weights[i - start] = law->weights[i] / largest;
    law->first += (double)start;
    law->length = end - start;
}

static void convolve(Law *law, const Law *other)
{
    size_t length = law->length + other->length - 1;
    double *sum = g_new0(double, length);
    for (size_t i = 0; i < law->length; i++) {
        double least = DROPPED / law->weights[i]; /* subnormal products are slow */
        for (size_t j = 0; j < other->length; j++)
            if (other->weights[j] >= least)
                sum[i + j] += law->weights[i] * other->weights[j];
    }
    g_free(law->weights);
    *law = (Law){ law->first + other->first, length, sum };
    trim(law);
}

/* True if at most one table carries evidence, which is then put in `only`. */
static bool is_one_table(const Stratum *strata, size_t count, Stratum *only)
{
    size_t found = 0;
    *only = (Stratum){ 0 };
    for (size_t i = 0; i < count; i++) {
        Hypergeometric table = hypergeometric_of(strata[i].old, strata[i].new);
        if (table.low < table.high) {
            *only = strata[i];
            found++;
        }
    }
    return found <= 1;
}

static Law total_law(const Stratum *strata, size_t count)
{
    Law law = table_law(strata[0]);
    for (size_t i = 1; i < count; i++) {
        g_auto(Law) table = table_law(strata[i]);
        convolve(&law, &table);
    }
    return law;
}

/* Where the observed total lies in the law; outside it if that end was dropped. */
static double observed_index(const Law *law, const Stratum *strata, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += (double)strata[i].new.failed;
    return total - law->first;
}

/* The share of the law at indices from `from` on whose weight is at most `limit`. */
static double share(const Law *law, double from, double limit)
{
    double part = 0, whole = 0;
    for (size_t i = 0; i < law->length; i++) {
        whole += law->weights[i];
        if ((double)i >= from && law->weights[i] <= limit * (1 + TIE))
            part += law->weights[i];
    }
    return fmax(LEAST_P, part / whole);
}

double stratified_two_sided(const Stratum *strata, size_t count)
{
    Stratum only;
    if (is_one_table(strata, count, &only))
        return fisher_two_sided(only.old, only.new);
    g_auto(Law) law = total_law(strata, count);
    double index = observed_index(&law, strata, count);
    return share(&law, 0,
                 index >= 0 && index < (double)law.length ? law.weights[(size_t)index] : 0);
}

double stratified_greater(const Stratum *strata, size_t count)
{
    Stratum only;
    if (is_one_table(strata, count, &only))
        return fisher_greater(only.old, only.new);
    g_auto(Law) law = total_law(strata, count);
    return share(&law, observed_index(&law, strata, count), 1);
}

double stratified_two_sided_least(const Stratum *strata, size_t count)
{
    Stratum only;
    if (is_one_table(strata, count, &only))
        return fisher_two_sided_least(only.old, only.new);
    g_auto(Law) law = total_law(strata, count);
    return share(&law, 0, fmin(law.weights[0], law.weights[law.length - 1]));
}

double stratified_greater_least(const Stratum *strata, size_t count)
{
    g_autofree Stratum *worst = g_memdup2(strata, count * sizeof *strata);
    for (size_t i = 0; i < count; i++) {
        uint64_t moved = MIN(worst[i].old.failed, worst[i].new.passed);
        worst[i].old = (Counts){ worst[i].old.failed - moved, worst[i].old.passed + moved };
        worst[i].new = (Counts){ worst[i].new.failed + moved, worst[i].new.passed - moved };
    }
    return stratified_greater(worst, count);
}

/* The tables' own intervals are joined by the method of variance estimates recovery, which is
 * how Newcombe's interval joins two rates. */
double stratified_difference(const Stratum *strata, size_t count, double confidence,
                             Interval *interval)
{
    double weights = 0, sum = 0, below = 0, above = 0;
    for (size_t i = 0; i < count; i++) {
        double n_old = (double)counts_total(strata[i].old);
        double n_new = (double)counts_total(strata[i].new);
        if (n_old == 0 || n_new == 0)
            continue;
        double weight = n_old * n_new / (n_old + n_new);
        double difference = counts_rate(strata[i].new) - counts_rate(strata[i].old);
        weights += weight;
        sum += weight * difference;
        if (!interval)
            continue;
        Interval own = rate_difference_interval(strata[i].old, strata[i].new, confidence);
        below += gsl_pow_2(weight * (difference - own.low));
        above += gsl_pow_2(weight * (own.high - difference));
    }
    if (interval)
        *interval = weights
                        ? (Interval){ (sum - sqrt(below)) / weights, (sum + sqrt(above)) / weights }
                        : (Interval){ -1, 1 };
    return weights ? sum / weights : 0;
}
