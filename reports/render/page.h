/* Building text for a terminal. All that passes through here has its control characters escaped. */
#pragma once
#include "reports/render/document.h"
#include "src/base/json.h"

typedef struct {
    GString *text;
    bool colour;
    bool markdown; /* the same page, for pasting into a ticket or a review */
} Page;

/* Renders a command's answer. */
typedef struct {
    const char *format; /* NULL ends a table */
    void (*render)(const json_t *answer, Page *page);
} Renderer;

/* Line feeds in the result are kept: pass users' one-line text through printable() first, or use
 * page_line(). */
void page_add(Page *page, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* One line, whatever its arguments hold. */
void page_line(Page *page, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Columns are as wide as their cells. `alignment` has 'l' or 'r' for each. */
typedef struct Table Table;
Table *table_new(const char *alignment);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Cells fill each row from the left. */
void table_cell(Table *table, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* A bold row, given as "a|b|c". */
void table_heading(Table *table, const char *titles);
size_t table_rows(const Table *table);
/* In Markdown, the first row is the heading. */
void page_table(Page *page, const Table *table);

/* The text of a key, or of an item of an array; "" if there is none. */
const char *text_in(const json_t *object, const char *key);
const char *text_item(const json_t *array, size_t index);
bool text_is(const json_t *object, const char *key, const char *value);
