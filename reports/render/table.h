/* Tables in a document. On a page the reader can sort and filter them. */
#pragma once
#include "reports/render/document.h"
#include "reports/render/figure.h"

typedef enum {
    TABLE_NO_GAP = 1,       /* in text, no empty line comes before it */
    TABLE_EVEN_EMPTY = 2,   /* else a table without rows is left out, with its gap and title */
    TABLE_SIDE_BY_SIDE = 4, /* on a page: two wide columns after the first, and no sorting */
} TableFlags;

/* Starts a table, which lasts until a block that is not a cell. `columns` makes "a|b|c", and must
 * hold no user's text. A page capitalises a title, or for "a=b" shows b. In text, there is no row
 * of titles if all are empty. Signs before a title say what its column is:
 *   #  numbers, set to the right; a page groups the digits of whole ones
 *   *  the names of the rows, if not the first      &  long text, which a page wraps
 *   +  only on a page      -  not on a page         ~  pictures, so only on a page
 *   <  numbers whose smallest is the worst, so sorting starts there
 * A picture's title is its scale: the parts of "0 to 100%" or "-1 to 0 to 1" go to their places.
 * Give the cells of every column in every format. */
void doc_table(Document *doc, const char *id, TableFlags flags, const char *columns, ...)
    G_GNUC_PRINTF(4, 5);
/* A heading in place of the gap, with a page's lead (or NULL). Call it before the first cell. */
void doc_table_title(Document *doc, const char *title, const char *lead);

/* Cells fill each row from the left, so this is only needed to give the next row an ink on a page,
 * or to leave the rest of a row empty. */
void doc_row(Document *doc, Ink ink);

void doc_cell(Document *doc, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Plain cells, parted by '|' in the format but never in an argument: "%s|%zu|%.1f%%". */
void doc_cells(Document *doc, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The ink is for a count above 0. */
void doc_count_cell(Document *doc, Ink ink, uint64_t count);
/* A page sorts it by `value`. If that is NaN, the cell is a dash. */
void doc_number_cell(Document *doc, double value, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* A page sorts it by its ink, the worst first. */
void doc_badge_cell(Document *doc, Ink ink, const char *text);
/* Starts a row with two cells: a short id, with the whole one as its tooltip, and a subject. */
void doc_commit_cells(Document *doc, Ink row_ink, const char *id, const char *subject);

/* A picture: a dot at `value` (unless NaN) on a line for its interval. */
void doc_interval_cell(Document *doc, double value, Interval interval, Interval scale);
/* Three cells: "2.5%", "0.4 to 12.9%", and their picture on a scale from 0 to `top`. */
void doc_estimate_cells(Document *doc, Rate rate, double top);
/* The same after the counts, on a scale to 100%. */
#define RATE_COLUMNS "#passed|#failed|#failure rate|#interval|~0 to 100%%"
void doc_rate_cells(Document *doc, Rate rate);
