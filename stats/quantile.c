#include "stats/quantile.h"

#include <math.h>
#include <stdlib.h>

static int compare_numbers(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

void numbers_sort(double *numbers, size_t count)
{
    if (count)
        qsort(numbers, count, sizeof *numbers, compare_numbers);
}

static double between(double low, double high, double part)
{
    return part == 0 || low == high ? low : low * (1 - part) + high * part;
}

double quantile_of_sorted(const double *sorted, size_t count, double share)
{
    if (!count)
        return NAN;
    double place = share * (double)(count - 1);
    size_t below = (size_t)place;
    return between(sorted[below], sorted[below + (below + 1 < count)], place - (double)below);
}

/* Hoare's selection: afterwards nothing before `place` is greater, and nothing after it less. */
static void select_place(double *numbers, ptrdiff_t count, ptrdiff_t place)
{
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        double pivot = numbers[place];
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (numbers[i] < pivot)
                i++;
            while (pivot < numbers[j])
                j--;
            if (i <= j) {
                double held = numbers[i];
                numbers[i++] = numbers[j];
                numbers[j--] = held;
            }
        }
        low = j < place ? i : low;
        high = place < i ? j : high;
    }
}

double quantile_in_place(double *numbers, size_t count, double share)
{
    if (!count)
        return NAN;
    double place = share * (double)(count - 1);
    size_t below = (size_t)place;
    select_place(numbers, (ptrdiff_t)count, (ptrdiff_t)below);
    double next = numbers[count - 1];
    for (size_t i = below + 1; i < count; i++)
        next = numbers[i] < next ? numbers[i] : next;
    return between(numbers[below], next, place - (double)below);
}

double median_in_place(double *numbers, size_t count)
{
    return quantile_in_place(numbers, count, 0.5);
}
