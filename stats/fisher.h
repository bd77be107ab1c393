/* Fisher's exact test on a 2x2 table. A side with no runs gives p = 1. The time grows with the
 * square root of the counts: about a millisecond at a thousand million. */
#pragma once
#include "stats/counts.h"

/* The chance of a table no likelier than this one. Underflows to 0 below 1e-308. */
double fisher_two_sided(Counts old, Counts new);

/* Its base-10 logarithm, which never underflows. It lets tests check the far tails. */
double fisher_two_sided_log10(Counts old, Counts new);

/* One-sided: small when `new` fails more often than `old`. Swap the sides to test for less. */
double fisher_greater(Counts old, Counts new);

/* The smallest two-sided p-value of any table with these margins. */
double fisher_two_sided_least(Counts old, Counts new);
