/* Orders two values by their text, in any language's notation: numbers outside quotes compare as
 * numbers, and all else character by character. */
#pragma once

/* Negative, zero or positive; NaN where a NaN meets another number. Two numbers, at least one of
 * them a float, are equal if they differ by at most `tolerance`, absolutely or relatively. With
 * no tolerance, 1 and 1.0 have no order either. */
double trace_order(const char *a, const char *b, double tolerance);
