#include "stats/law.h"

void law_clear(Law *law)
{
    g_free(law->weights);
}

/* Rescales to a largest weight of 1, and drops the ends that no longer matter. */
static void trim(Law *law)
{
    double largest = 0;
    for (size_t i = 0; i < law->length; i++)
        largest = MAX(largest, law->weights[i]);
    size_t start = 0, end = law->length;
    while (start + 1 < end && law->weights[start] < largest * LAW_DROPPED)
        start++;
    while (start + 1 < end && law->weights[end - 1] < largest * LAW_DROPPED)
        end--;
    for (size_t i = start; i < end; i++)
        law->weights[i - start] = law->weights[i] / largest;
    law->first += (double)start;
    law->length = end - start;
}

void law_add(Law *law, const Law *other)
{
    size_t length = law->length + other->length - 1;
    double *sum = g_new0(double, length);
    for (size_t i = 0; i < law->length; i++) {
        double least = LAW_DROPPED / law->weights[i]; /* subnormal products are slow */
        for (size_t j = 0; j < other->length; j++)
            if (other->weights[j] >= least)
                sum[i + j] += law->weights[i] * other->weights[j];
    }
    g_free(law->weights);
    *law = (Law){ law->first + other->first, length, sum };
    trim(law);
}
