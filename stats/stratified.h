/* The exact test over several 2x2 tables, such as one per board. Old and new are compared only
 * within a table, so a board that fails more than the others cannot fake a change, however the
 * runs were shared out. With one table these are Fisher's tests. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "stats/counts.h"
#include "stats/interval.h"

typedef struct {
    Counts old, new;
} Stratum;

/* A table with an empty side, or with no failure or no pass, carries no evidence. With only such
 * tables p is 1. Across several tables, a p-value below 1e-280 is returned as that bound. */
double stratified_two_sided(const Stratum *strata, size_t count);

/* One-sided: small when `new` fails more often than `old`. */
double stratified_greater(const Stratum *strata, size_t count);

/* The smallest p-values that tables with these margins could give. */
double stratified_two_sided_least(const Stratum *strata, size_t count);
double stratified_greater_least(const Stratum *strata, size_t count);

/* The new rate minus the old one, as the Mantel-Haenszel weighted mean over the tables that have
 * both sides. `interval` may be NULL. */
double stratified_difference(const Stratum *strata, size_t count, double confidence,
                             Interval *interval);

/* Whether some table changed significantly, against the direction of the whole. */
bool stratified_disagree(const Stratum *strata, size_t count);

/* One-sided, in the direction of the whole: Student's test, with each table's difference as one
 * observation. At least two tables must have both sides. */
double stratified_across(const Stratum *strata, size_t count);
