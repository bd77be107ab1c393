/* Numbers as short texts. */
#pragma once
#include "stats/interval.h"

#include <glib.h>

/* It needs no freeing: `percent(x).text` lasts until its statement ends. */
typedef struct {
    char text[64];
} Figure;

Figure figure(const char *format, ...) G_GNUC_PRINTF(1, 2);
Figure grouped(uint64_t count);                   /* "12,345" */
Figure counted(uint64_t count, const char *noun); /* "1 run", "2,000 runs" */
Figure plural(uint64_t count, const char *noun);  /* "1 run", "2000 runs" */
/* Only 0 and 1 come out as 0% and 100%. */
Figure percent(double fraction);
/* A number with that many significant digits, or all before its point; never "1.1e+03". */
Figure rounded(double number, int digits);
/* Rounded down, so that it never claims certainty. */
Figure probability(double fraction);
Figure duration(double seconds);

/* A failure rate with its interval. */
typedef struct {
    Counts counts;
    double rate; /* NaN if nothing was judged */
    Interval interval;
} Rate;

Rate rate_estimate(Counts counts, double confidence);
Figure rate_fraction(Rate rate);         /* "3/40" */
Figure interval_text(Interval interval); /* "2.6% to 19.9%" */
