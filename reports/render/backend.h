/* What a document and its back ends share. Views do not include this. */
#pragma once
#include "reports/render/table.h"

typedef enum {
    BLOCK_NONE,
    BLOCK_GAP,
    BLOCK_LINE,
    BLOCK_ITEM,
    BLOCK_HEADLINE,
    BLOCK_HEADING,
    BLOCK_SUBHEADING,
    BLOCK_FOLD,
    BLOCK_LOG,
    BLOCK_DIFF,
    BLOCK_CELL,
} Block;

typedef struct {
    const char *title;
    bool is_number, is_name, is_long, is_picture, is_hidden, is_worst_when_small;
} TableColumn;

typedef struct {
    char *id, *title, *lead;
    TableFlags flags;
    GStrv titles;
    TableColumn *columns; /* NULL outside a table */
    size_t width;         /* the number of columns, with the hidden ones */
    size_t cells;         /* so far */
    bool is_started;
    Ink row_ink;
    double sort_value; /* of the next cell; NaN: its text */
} DocumentTable;

typedef struct {
    /* Ends the open block, and starts another. */
    void (*begin)(Document *doc, Block block, Ink ink);
    /* The text is printable UTF-8. */
    void (*write)(Document *doc, Ink ink, const char *text);
    void (*begin_table)(Document *doc);
    void (*end_table)(Document *doc);
} DocumentBackend;

extern const DocumentBackend text_backend, markdown_backend, html_backend;

typedef struct HtmlPage HtmlPage;

struct Document {
    const DocumentBackend *backend;
    GString *out;
    bool has_colour;
    Block block;    /* the open one */
    Ink ink;        /* what it began with */
    bool is_hidden; /* the open block is not for this format */
    DocumentTable table;
    GArray *cells; /* text and Markdown: those of the open table, which is laid out at its end */
    GString *cell_texts;
    GString *headline; /* gets the first one as well; or NULL */
    bool has_versions; /* see doc_name_points() */
    HtmlPage *page;    /* NULL in text and Markdown */
};

/* A view's own words, in the terms of doc_name_points(). NULL stays NULL. */
char *doc_reword(const Document *doc, const char *words);

/* Ends any table, and starts a block. */
void doc_begin(Document *doc, Block block, Ink ink);
void doc_end_table(Document *doc);
/* Continues the open block. At each '|' of the format it calls `next_cell`, unless NULL. */
void doc_write(Document *doc, Ink ink, void (*next_cell)(Document *doc), const char *format,
               va_list args) G_GNUC_PRINTF(4, 0);
#define DOC_WRITE_ARGUMENTS(doc, ink, next_cell, format)                                           \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    doc_write(doc, ink, next_cell, format, args);                                                  \
    va_end(args)

void html_render(GString *out, View view, const void *answer);

/* As printf(), on a page only. Markup enters only as a string literal and every argument is
 * escaped, so a user's text cannot become markup. Put an attribute that takes text in quotes. */
#define html_add(doc, ...) html_add_literal(doc, "" __VA_ARGS__)
void html_add_literal(Document *doc, const char *format, ...) G_GNUC_PRINTF(2, 3);
