/* Rows of RFC 4180 CSV. A spreadsheet takes no cell for a formula. */
#pragma once
#include <glib.h>
#include <stdint.h>

/* A zeroed cell is empty. */
typedef struct {
    enum { CSV_EMPTY, CSV_TEXT, CSV_COUNT, CSV_REAL } kind;
    union {
        const char *text;
        uint64_t count;
        double real; /* NaN leaves the cell empty */
    };
} CsvCell;

#define csv_text(value) ((CsvCell){ CSV_TEXT, .text = (value) })
#define csv_count(value) ((CsvCell){ CSV_COUNT, .count = (value) })
#define csv_real(value) ((CsvCell){ CSV_REAL, .real = (value) })

/* `titles` is "a,b,c". */
void csv_add_heading(GString *out, const char *titles);
void csv_add_row(GString *out, const CsvCell *cells, size_t count);
