/* Text for a terminal, and Markdown that shows the same lines. */
#include "reports/render/backend.h"
#include "reports/render/markdown.h"

/* One long name must not push every other row off the screen. */
enum { WIDEST_COLUMN = 72 };

/* Its text lies in `cell_texts`, between NULs. */
typedef struct {
    size_t start, width;
    bool is_right;
} TextCell;

static void add_cell(Document *doc, const TableColumn *column)
{
    if (column->is_hidden)
        return;
    TextCell cell = { g_string_append_c(doc->cell_texts, '\0')->len, 0, column->is_number };
    g_array_append_val(doc->cells, cell);
    doc->block = BLOCK_CELL;
}

static void begin(Document *doc, Block block, G_GNUC_UNUSED Ink ink)
{
    if (block == BLOCK_CELL) {
        add_cell(doc, &doc->table.columns[doc->table.cells % doc->table.width]);
        return;
    }
    if (doc->block != BLOCK_NONE)
        doc->backend->write(doc, INK_PLAIN, "\n");
    if (block == BLOCK_HEADING || block == BLOCK_SUBHEADING)
        doc->backend->write(doc, INK_PLAIN, "\n");
}

static void write_text(Document *doc, Ink ink, const char *text)
{
    static const char *const codes[INK_MARK + 1] = { NULL, "32", "31", "33", "1" };
    GString *out = doc->block == BLOCK_CELL ? doc->cell_texts : doc->out;
    if (doc->has_colour && codes[ink])
        g_string_append_printf(out, "\033[%sm%s\033[0m", codes[ink], text);
    else
        g_string_append(out, text);
    for (const char *at = text; doc->block == BLOCK_CELL && *at; at = g_utf8_next_char(at))
        g_array_index(doc->cells, TextCell, doc->cells->len - 1).width +=
            (guchar)*at > 0x7f && g_unichar_iswide(g_utf8_get_char(at)) ? 2 : 1;
}

static void write_markdown(Document *doc, Ink ink, const char *text)
{
    if (doc->block == BLOCK_CELL) {
        g_string_append(doc->cell_texts, text);
        return;
    }
    bool is_bold = ink != INK_PLAIN && ink <= INK_BOLD && g_ascii_isalnum(*text) &&
                   !strchr(text, '\n') && !g_str_has_suffix(text, " ");
    markdown_append(g_string_append(doc->out, is_bold ? "**" : ""), text);
    g_string_append(doc->out, is_bold ? "**" : "");
}

static void begin_table(Document *doc)
{
    const DocumentTable *table = &doc->table;
    doc->cells = g_array_new(false, false, sizeof(TextCell));
    doc->cell_texts = g_string_new(NULL);
    bool has_titles = false;
    for (size_t i = 0; i < table->width; i++)
        has_titles |= !table->columns[i].is_hidden && *table->columns[i].title;
    for (size_t i = 0; has_titles && i < table->width; i++) {
        add_cell(doc, &table->columns[i]);
        if (!table->columns[i].is_hidden)
            doc->backend->write(doc, INK_BOLD, table->columns[i].title);
    }
}

static void lay_out_text(GString *out, const char *texts, const GArray *cells, size_t columns)
{
    g_autofree size_t *widths = g_new0(size_t, columns);
    for (size_t i = 0; i < cells->len; i++) {
        size_t width = MIN(g_array_index(cells, TextCell, i).width, WIDEST_COLUMN);
        widths[i % columns] = MAX(widths[i % columns], width);
    }
    for (size_t i = 0, owed = 0; i < cells->len; i++) {
        TextCell cell = g_array_index(cells, TextCell, i);
        size_t column = i % columns, slack = widths[column] - MIN(cell.width, widths[column]);
        owed = (column ? owed + 2 : 0) + (cell.is_right ? slack : 0);
        for (; cell.width && owed; owed--) /* owed until text follows, so no line ends in spaces */
            g_string_append_c(out, ' ');
        g_string_append(out, texts + cell.start);
        owed += cell.is_right ? 0 : slack;
        if (column + 1 == columns)
            g_string_append_c(out, '\n');
    }
}

static void lay_out_markdown(GString *out, const char *texts, const GArray *cells, size_t columns)
{
    g_string_append(out, g_str_has_suffix(out->str, "\n\n") ? "" : "\n");
    for (size_t i = 0; i < cells->len; i++) {
        markdown_append(g_string_append(out, "| "),
                        texts + g_array_index(cells, TextCell, i).start);
        g_string_append(out, (i + 1) % columns ? " " : " |\n");
        for (size_t column = 0; i + 1 == columns && column < columns; column++)
            g_string_append_printf(out, "|---%s%s",
                                   g_array_index(cells, TextCell, column).is_right ? ":" : "",
                                   column + 1 == columns ? "|\n" : "");
    }
    g_string_append_c(out, '\n');
}

static void end_table(Document *doc)
{
    g_autoptr(GArray) cells = g_steal_pointer(&doc->cells);
    g_autoptr(GString) texts = g_steal_pointer(&doc->cell_texts);
    size_t columns = 0;
    for (size_t i = 0; i < doc->table.width; i++)
        columns += !doc->table.columns[i].is_hidden;
    if (columns && doc->backend == &text_backend)
        lay_out_text(doc->out, texts->str, cells, columns);
    else if (columns)
        lay_out_markdown(doc->out, texts->str, cells, columns);
}

const DocumentBackend text_backend = { begin, write_text, begin_table, end_table };
const DocumentBackend markdown_backend = { begin, write_markdown, begin_table, end_table };
