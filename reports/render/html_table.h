/* Tables, which the page's script lets the reader sort and filter. */
#pragma once
#include "reports/render/html.h"
#include "stats/interval.h"

/* `titles` is "a|b|c". A title that starts with '#' heads numbers, and one that starts with '~'
 * heads pictures, which are not sorted. Rows start with html_row(). */
void html_table(Html *html, const char *id, const char *titles);
void html_table_end(Html *html);

/* The first cell names the row. */
void html_row(Html *html, Tone tone, const char *name);
/* The same for a commit: two cells, its short id and its subject. */
void html_commit_row(Html *html, Tone tone, const char *id, const char *subject);

/* The same for a board, with what sets it apart from the others. */
void html_board_row(Html *html, const json_t *board);

void html_count_cell(Html *html, uint64_t count);
/* Sorted by `value`, which puts it last if it is NaN. */
void html_number_cell(Html *html, double value, const char *shown);
void html_badge_cell(Html *html, Tone tone, const char *text);

/* From "failed" and "passed". The interval is the object's, as "interval" or as "low" and "high";
 * else Wilson's at 95%. */
Rate rate_of(const json_t *object);
Interval interval_of(const json_t *pair);

/* A dot at `value` and a line for its interval, on a scale from `scale.low` to `scale.high`. */
void html_interval_cell(Html *html, double value, Interval interval, Interval scale);

/* Three cells: the rate, its interval, and their picture on a scale from 0 to `top`. */
void html_estimate_cells(Html *html, Rate rate, double top);
/* The same after the counts, on a scale to 100%. */
#define RATE_TITLES "#Failed|#Passed|#Failure rate|#Interval|~0 to 100%"
void html_rate_cells(Html *html, Rate rate);

/* A section with the rate of each board, if there are any. */
void html_board_rates(Html *html, const json_t *boards);

/* The items of an array, lowest `rank` first; equals keep their order. It borrows them. */
GPtrArray *ranked(const json_t *array, double (*rank)(const json_t *item));
