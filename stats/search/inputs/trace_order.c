#include "stats/search/inputs/trace_order.h"

#include <glib.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *start, *end;
    bool is_float;
    long double value;
} Numeral;

static bool is_word(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static locale_t c_locale(void)
{
    static locale_t locale;
    if (!locale)
        locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return locale;
}

static bool read_numeral(const char *text, Numeral *numeral)
{
    const char *digits = text + (*text == '-');
    size_t count = strspn(digits, "0123456789");
    bool is_special =
        (g_str_has_prefix(digits, "inf") || g_str_has_prefix(digits, "nan")) && !is_word(digits[3]);
    if (!is_special && (!count || g_ascii_tolower(digits[count]) == 'x'))
        return false;
    char *end;
    numeral->value = strtold_l(text, &end, c_locale()); /* C's long double shows all its digits */
    numeral->start = text;
    numeral->end = end;
    numeral->is_float = end != digits + count;
    return true;
}

/* Exact at any size. */
static int order_integers(const Numeral *a, const Numeral *b)
{
    bool is_negative = *a->start == '-';
    if (is_negative != (*b->start == '-'))
        return is_negative ? -1 : 1;
    ptrdiff_t length = a->end - a->start;
    ptrdiff_t longer = length - (b->end - b->start);
    int order = longer ? (longer > 0 ? 1 : -1) : memcmp(a->start, b->start, length);
    return is_negative ? -order : order;
}

static double order_numerals(const Numeral *a, const Numeral *b, double tolerance)
{
    if (!a->is_float && !b->is_float)
        return order_integers(a, b);
    if (a->value == b->value || (isnan(a->value) && isnan(b->value)))
        return a->is_float == b->is_float || tolerance > 0 ? 0 : NAN;
    long double difference = a->value - b->value;
    long double scale = fmaxl(1, fmaxl(fabsl(a->value), fabsl(b->value)));
    if (isfinite(difference) && fabsl(difference) <= tolerance * scale)
        return 0;
    return isnan(difference) ? NAN : difference < 0 ? -1 : 1;
}

/* Erlang writes a list of printable codes as a string, which must still order as that list. */
static char *string_as_list(const char *text)
{
    GString *list = g_string_new("[");
    for (text++; *text && *text != '"'; text++) {
        text += *text == '\\' && text[1];
        g_string_append_printf(list, "%s%d", list->len > 1 ? "," : "", *text);
    }
    g_string_append_printf(list, "]%s", text + !!*text);
    return g_string_free(list, false);
}

/* For texts whose first characters differ. A sequence that ends first is the lesser. */
static double order_unlike(const char *a, const char *b, char quote)
{
    const char *closers = quote == '"' ? "\"" : quote ? "'" : ")]}>";
    bool a_ends = strchr(closers, *a);
    bool b_ends = strchr(closers, *b);
    if (a_ends != b_ends)
        return a_ends ? -1 : 1;
    if (quote || !((*a == '"' && *b == '[') || (*a == '[' && *b == '"')))
        return (unsigned char)*a - (unsigned char)*b;
    g_autofree char *list = string_as_list(*a == '"' ? a : b);
    double order = *a == '"' ? trace_order(list, b, 0) : trace_order(a, list, 0);
    return order != 0 ? order : NAN;
}

static double walk_texts(const char *a, const char *b, double tolerance, TraceDifference *found)
{
    const char *const starts[] = { a, b };
    char quote = 0;
    char previous = ' ';
    while (*a || *b) {
        Numeral left;
        Numeral right;
        *found = (TraceDifference){ .start = { a - starts[0], b - starts[1] } };
        if (!quote && !is_word(previous) && read_numeral(a, &left) && read_numeral(b, &right)) {
            double order = order_numerals(&left, &right, tolerance);
            if (order != 0) {
                found->length[0] = left.end - a;
                found->length[1] = right.end - b;
                return order;
            }
            a = left.end;
            b = right.end;
            previous = '0';
            continue;
        }
        if (*a != *b)
            return order_unlike(a, b, quote);
        bool is_escaped = quote && previous == '\\';
        if (!is_escaped && (quote ? *a == quote : *a == '"' || *a == '\''))
            quote = quote ? 0 : *a;
        previous = is_escaped ? ' ' : *a;
        a++;
        b++;
    }
    *found = (TraceDifference){ .start = { a - starts[0], b - starts[1] } };
    return 0;
}

double trace_order(const char *a, const char *b, double tolerance)
{
    TraceDifference found;
    return walk_texts(a, b, tolerance, &found);
}

TraceDifference trace_first_difference(const char *a, const char *b, double tolerance)
{
    TraceDifference found;
    walk_texts(a, b, tolerance, &found);
    return found;
}
