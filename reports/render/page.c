#include "reports/render/page.h"

#include "reports/render/markdown.h"
#include "src/base/text.h"

/* One long name must not push every other row off the screen. */
enum { WIDEST_COLUMN = 72 };

typedef struct {
    Ink ink;
    char *text;
    size_t width;
} Cell;

struct Table {
    const char *alignment;
    GArray *cells;
};

static void add_markdown(Page *page, Ink ink, const char *raw, bool multiline)
{
    g_autoptr(GString) text = g_string_new(NULL);
    append_printable(text, raw, -1, multiline);
    bool is_bold = ink != INK_PLAIN && g_ascii_isalnum(*text->str) && !strchr(text->str, '\n') &&
                   text->str[text->len - 1] != ' ';
    g_string_append(page->text, is_bold ? "**" : "");
    markdown_append(page->text, text->str);
    g_string_append(page->text, is_bold ? "**" : "");
}

static void add_inked(Page *page, Ink ink, const char *text, bool multiline)
{
    if (page->markdown) {
        add_markdown(page, ink, text, multiline);
        return;
    }
    static const char *const codes[] = { NULL, "32", "31", "33", "1" };
    bool is_inked = page->colour && ink != INK_PLAIN;
    if (is_inked)
        g_string_append_printf(page->text, "\033[%sm", codes[ink]);
    append_printable(page->text, text, -1, multiline);
    if (is_inked)
        g_string_append(page->text, "\033[0m");
}

#define FORMAT_ARGUMENTS(text, format)                                                             \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    g_autofree char *(text) = g_strdup_vprintf(format, args);                                      \
    va_end(args)

void page_add(Page *page, Ink ink, const char *format, ...)
{
    FORMAT_ARGUMENTS(text, format);
    add_inked(page, ink, text, true);
}

void page_line(Page *page, Ink ink, const char *format, ...)
{
    FORMAT_ARGUMENTS(text, format);
    add_inked(page, ink, text, false);
    add_inked(page, INK_PLAIN, "\n", true);
}

static void cell_clear(void *cell)
{
    g_free(((Cell *)cell)->text);
}

Table *table_new(const char *alignment)
{
    Table *table = g_new(Table, 1);
    *table = (Table){ alignment, g_array_new(false, false, sizeof(Cell)) };
    g_array_set_clear_func(table->cells, cell_clear);
    return table;
}

void table_free(Table *table)
{
    g_array_unref(table->cells);
    g_free(table);
}

void table_cell(Table *table, Ink ink, const char *format, ...)
{
    FORMAT_ARGUMENTS(text, format);
    Cell cell = { ink, printable(text), 0 };
    for (const char *at = cell.text; *at; at = g_utf8_next_char(at))
        cell.width += (guchar)*at > 0x7f && g_unichar_iswide(g_utf8_get_char(at)) ? 2 : 1;
    g_array_append_val(table->cells, cell);
}

void table_heading(Table *table, const char *titles)
{
    g_auto(GStrv) each = g_strsplit(titles, "|", -1);
    for (char **title = each; *title; title++)
        table_cell(table, INK_BOLD, "%s", *title);
}

static void pad(GString *text, size_t width)
{
    while (width--)
        g_string_append_c(text, ' ');
}

size_t table_rows(const Table *table)
{
    return table->cells->len / strlen(table->alignment);
}

static void add_markdown_table(Page *page, const Table *table)
{
    size_t columns = strlen(table->alignment);
    g_string_append(page->text, g_str_has_suffix(page->text->str, "\n\n") ? "" : "\n");
    for (size_t i = 0; i < table->cells->len; i++) {
        markdown_append(g_string_append(page->text, "| "),
                        g_array_index(table->cells, Cell, i).text);
        g_string_append(page->text, (i + 1) % columns ? " " : " |\n");
        for (size_t column = 0; i + 1 == columns && column < columns; column++)
            g_string_append_printf(page->text, "|---%s%s",
                                   table->alignment[column] == 'r' ? ":" : "",
                                   column + 1 == columns ? "|\n" : "");
    }
    g_string_append_c(page->text, '\n');
}

void page_table(Page *page, const Table *table)
{
    if (page->markdown) {
        add_markdown_table(page, table);
        return;
    }
    size_t columns = strlen(table->alignment);
    g_autofree size_t *widths = g_new0(size_t, columns);
    for (size_t i = 0; i < table->cells->len; i++) {
        size_t width = MIN(g_array_index(table->cells, Cell, i).width, WIDEST_COLUMN);
        widths[i % columns] = MAX(widths[i % columns], width);
    }
    for (size_t i = 0, owed = 0; i < table->cells->len; i++) {
        Cell cell = g_array_index(table->cells, Cell, i);
        size_t column = i % columns;
        size_t slack = widths[column] - MIN(cell.width, widths[column]);
        bool is_right = table->alignment[column] == 'r';
        owed = (column ? owed + 2 : 0) + (is_right ? slack : 0);
        if (cell.width) { /* padding is owed until text follows, so no line ends in spaces */
            pad(page->text, owed);
            add_inked(page, cell.ink, cell.text, false);
            owed = 0;
        }
        owed += is_right ? 0 : slack;
        if (column + 1 == columns)
            g_string_append_c(page->text, '\n');
    }
}

const char *text_in(const json_t *object, const char *key)
{
    return json_get_text_or(object, key, "");
}

const char *text_item(const json_t *array, size_t index)
{
    return json_text_value(json_array_get(array, index));
}

bool text_is(const json_t *object, const char *key, const char *value)
{
    return g_str_equal(text_in(object, key), value);
}
