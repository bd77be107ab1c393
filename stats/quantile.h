/* Order statistics of plain numbers. Each gives NaN for no numbers. */
#pragma once
#include <stddef.h>

void numbers_sort(double *numbers, size_t count);

/* Of sorted numbers, by linear interpolation. `share` is from 0 to 1. */
double quantile_of_sorted(const double *sorted, size_t count, double share);

/* The same of numbers in any order, in linear time. These two reorder them. */
double quantile_in_place(double *numbers, size_t count, double share);
double median_in_place(double *numbers, size_t count);
