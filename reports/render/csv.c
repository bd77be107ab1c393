#include "reports/render/csv.h"

#include "src/base/json.h"
#include "src/base/text.h"

#include <inttypes.h>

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
