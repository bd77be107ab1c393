/* The statistic is the total of failures on the new side. Given every table's margins, its law is
 * the convolution of the tables' hypergeometric laws. */
#include "stats/stratified.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_pow_int.h>
#include <math.h>
#include <stdbool.h>

#include "stats/fisher.h"
#include "stats/hypergeometric.h"
#include "stats/law.h"

#define TIE 1e-10
/* The one-sided p-value at which a single table has changed, and the most for all together. */
#define TABLE_LEVEL 0.05
#define TABLES_LEVEL 0.2

static size_t slope_length(const Hypergeometric *table, int step)
{
    size_t length = 0;
    double weight = hypergeometric_ratio(table, table->mode, step);
    while (weight > LAW_DROPPED) {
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
        law_add(&law, &table);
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
    return fmax(LAW_LEAST_P, part / whole);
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

/* Mantel and Haenszel's; 0 if a side is empty. */
static double weight_of(Stratum table)
{
    double n_old = (double)counts_total(table.old), n_new = (double)counts_total(table.new);
    return n_old * n_new / fmax(1, n_old + n_new);
}

/* The tables' own intervals are joined by the method of variance estimates recovery, which is
 * how Newcombe's interval joins two rates. */
double stratified_difference(const Stratum *strata, size_t count, double confidence,
                             Interval *interval)
{
    double weights = 0, sum = 0, below = 0, above = 0;
    for (size_t i = 0; i < count; i++) {
        double weight = weight_of(strata[i]);
        if (weight == 0)
            continue;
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

bool stratified_disagree(const Stratum *strata, size_t count)
{
    double level = fmin(TABLE_LEVEL, TABLES_LEVEL / (double)count);
    bool rose = stratified_difference(strata, count, 0, NULL) > 0;
    for (size_t i = 0; i < count; i++)
        if ((rose ? fisher_greater(strata[i].new, strata[i].old)
                  : fisher_greater(strata[i].old, strata[i].new)) <= level)
            return true;
    return false;
}

double stratified_across(const Stratum *strata, size_t count)
{
    double mean = stratified_difference(strata, count, 0, NULL);
    double weights = 0, squares = 0, freedom = -1;
    for (size_t i = 0; i < count; i++) {
        double weight = weight_of(strata[i]);
        weights += weight;
        squares +=
            weight * gsl_pow_2(counts_rate(strata[i].new) - counts_rate(strata[i].old) - mean);
        freedom += weight > 0;
    }
    return squares > 0 && freedom > 0
               ? gsl_cdf_tdist_Q(fabs(mean) / sqrt(squares / weights / freedom), freedom)
               : 1;
}
