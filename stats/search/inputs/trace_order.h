/* Orders two values by their text, in any language's notation: numbers outside quotes compare as
 * numbers, and all else character by character. */
#pragma once
#include <stddef.h>

/* Negative, zero or positive; NaN where a NaN meets another number. Two numbers, at least one of
 * them a float, are equal if they differ by at most `tolerance`, absolutely or relatively. With
 * no tolerance, 1 and 1.0 have no order either. */
double trace_order(const char *a, const char *b, double tolerance);

/* Where trace_order() finds the two to differ, in bytes. If they agree, it is at their ends. */
typedef struct {
    size_t start[2];
    size_t length[2]; /* of the two numbers that differ; 0 if it is anything else */
} TraceDifference;

TraceDifference trace_first_difference(const char *a, const char *b, double tolerance);
