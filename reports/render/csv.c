#include "reports/render/csv.h"

#include "src/base/text.h"

#include <inttypes.h>

typedef struct {
    const char *title; /* NULL ends a table */
    const char *key;
    const char *inner; /* a key of that object, or "0" or "1" for an end of that interval */
} Column;

static const Column run_columns[] = {
    { "name", "name", NULL },
    { "step", "step", NULL },
    { "passed", "passed", NULL },
    { "failed", "failed", NULL },
    { "error", "error", NULL },
    { "skipped", "skipped", NULL },
    { "undecided", "undecided", NULL },
    { "rate", "rate", NULL },
    { "rate_low", "interval", "0" },
    { "rate_high", "interval", "1" },
    { 0 },
};

static bool starts_formula(const char *text)
{
    text += strspn(text, " \"");
    return *text && strchr("=+-@", *text);
}

/* Spreadsheets in some locales split at semicolons whatever the quotes say, so a formula may
 * start after one too. An apostrophe makes it text. */
static void append_text(GString *out, const char *raw)
{
    g_autofree char *text = printable(raw);
    bool quoted = strpbrk(text, ",;\" ");
    g_string_append(out, quoted ? "\"" : "");
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == ';') && starts_formula(at))
            g_string_append_c(out, '\'');
        g_string_append_c(*at == '"' ? g_string_append_c(out, '"') : out, *at);
    }
    g_string_append(out, quoted ? "\"" : "");
}

/* With the digits that the JSON has. */
static void append_real(GString *out, double real)
{
    g_autoptr(json_t) value = json_real(real);
    if (value)
        json_append(out, value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

void csv_add_heading(GString *out, const char *titles)
{
    g_string_append_printf(out, "%s\r\n", titles);
}

void csv_add_row(GString *out, const CsvCell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (cells[i].kind == CSV_TEXT)
            append_text(out, cells[i].text);
        else if (cells[i].kind == CSV_COUNT)
            g_string_append_printf(out, "%" PRIu64, cells[i].count);
        else if (cells[i].kind == CSV_REAL)
            append_real(out, cells[i].real);
        g_string_append(out, i + 1 < count ? "," : "\r\n");
    }
}

static void append_cell(GString *out, const json_t *row, const Column *column)
{
    const json_t *value = json_object_get(row, column->key);
    if (column->inner)
        value = json_is_array(value) ? json_array_get(value, *column->inner - '0')
                                     : json_object_get(value, column->inner);
    if (json_is_string(value))
        append_text(out, json_string_value(value));
    else if (value && !json_is_null(value))
        json_append(out, value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

static void append_heading(GString *out, const Column *columns)
{
    for (; columns->title; columns++)
        g_string_append(g_string_append(out, columns->title), columns[1].title ? "," : "\r\n");
}

static void append_rows(GString *out, const json_t *rows, const Column *columns)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        for (const Column *column = columns; column->title; column++) {
            append_cell(out, json_array_get(rows, i), column);
            g_string_append(out, column[1].title ? "," : "\r\n");
        }
}

void csv_run(const json_t *answer, Page *page)
{
    append_heading(page->text, run_columns);
    append_rows(page->text, json_object_get(answer, "cases"), run_columns);
}
