/* Reads and writes values that have no type yet. */
#include "stats/search/inputs/given.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

GivenValue *given_new(char tag, Number number)
{
    GivenValue *value = g_new(GivenValue, 1);
    *value = (GivenValue){ tag, number, NULL };
    if (tag != 'i' && tag != 'f')
        value->items = g_ptr_array_new_with_free_func((GDestroyNotify)given_free);
    return value;
}

GivenValue *given_text(char tag, const char *bytes, size_t length)
{
    GivenValue *text = given_new(tag, 0);
    for (size_t i = 0; i < length; i++)
        g_ptr_array_add(text->items, given_new('i', (unsigned char)bytes[i]));
    return text;
}

void given_free(GivenValue *value)
{
    if (value && value->items)
        g_ptr_array_unref(value->items);
    g_free(value);
}

static GivenValue *decode(const char **words, unsigned depth)
{
    const char *start = *words + (**words == ' ');
    char *end;
    if (*start == 'f' || *start == '-' || g_ascii_isdigit(*start)) {
        Number number = *start == 'f' ? g_ascii_strtod(start + 1, &end) : strtold(start, &end);
        *words = end;
        return end > start ? given_new(*start == 'f' ? 'f' : 'i', number) : NULL;
    }
    if (!*start || !strchr("ltsabmwu", *start) || depth > INPUT_MAX_NESTING)
        return NULL;
    g_autoptr(GivenValue) value = given_new(*start, 0);
    unsigned long count = strtoul(start + 1, &end, 10);
    for (*words = end; value->items && value->items->len < count;) {
        GivenValue *item = decode(words, depth + 1);
        if (!item)
            return NULL;
        g_ptr_array_add(value->items, item);
    }
    return *start == 'w' && count != 2 ? NULL : g_steal_pointer(&value);
}

GivenValue *given_decode(const char **words)
{
    return decode(words, 0);
}

static void append_value(GString *out, const GivenValue *value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (value->tag == 'i')
        g_string_append_printf(out, "%.0Lf", value->number);
    else if (value->tag == 'f')
        g_string_append_printf(out, "f%s",
                               g_ascii_formatd(text, sizeof text, "%.16e", (double)value->number));
    else
        g_string_append_printf(out, "%c%u", value->tag, value->items->len);
    for (unsigned i = 0; value->items && i < value->items->len; i++)
        append_value(g_string_append_c(out, ' '), given_item(value, i));
}

char *given_encode(const GivenValue *value)
{
    GString *out = g_string_new(NULL);
    append_value(out, value);
    return g_string_free(out, false);
}

bool given_is_left_out(const GivenValue *value)
{
    return value->tag == 'a' && value->items->len == 2 && given_item(value, 0)->number == '(' &&
           given_item(value, 1)->number == ')';
}

static bool skip(const char **at, char wanted)
{
    while (g_ascii_isspace(**at))
        ++*at;
    bool is_there = **at == wanted;
    *at += is_there && wanted;
    return is_there;
}

/* After a backslash. */
static void append_escape(GString *text, const char **at)
{
    static const char letters[] = "ntr0", meanings[] = "\n\t\r";
    char letter = *(*at)++;
    int wanted = letter == 'x' ? 2 : letter == 'u' ? 4 : 0;
    gunichar code = 0;
    for (int i = 0; i < wanted && g_ascii_isxdigit(**at); i++)
        code = 16 * code + g_ascii_xdigit_value(*(*at)++);
    const char *known = strchr(letters, letter);
    if (letter == 'u')
        g_string_append_unichar(text, code);
    else
        g_string_append_c(text, wanted ? (char)code : known ? meanings[known - letters] : letter);
}

static GivenValue *parse_quoted(const char **at, char tag)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char quote = *(*at)++;
    while (**at && **at != quote) {
        char next = *(*at)++;
        if (next == '\\' && **at)
            append_escape(text, at);
        else
            g_string_append_c(text, next);
    }
    return skip(at, quote) ? given_text(tag, text->str, text->len) : NULL;
}

static GivenValue *parse_word(const char **at)
{
    static const char *const spellings[][2] = { { "True", "true" },
                                                { "False", "false" },
                                                { "null", "None" },
                                                { "NULL", "None" },
                                                { "none", "None" } };
    size_t length = strcspn(*at, ",:()[]{} \t");
    g_autofree char *word = g_strndup(*at, length);
    if (!length)
        return NULL;
    *at += length;
    char *end;
    Number number = g_ascii_strtod(word, &end);
    if (!*end)
        return isfinite(number) && (!strpbrk(word, ".eE") || strchr(word, 'x'))
                   ? given_new('i', strtold(word, NULL))
                   : given_new('f', number);
    const char *atom = word;
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (g_str_equal(word, spellings[i][0]))
            atom = spellings[i][1];
    return given_text('a', atom, strlen(atom));
}

static GivenValue *parse_value(const char **at, unsigned depth);

/* Pairs with colons between braces make a map. */
static GivenValue *parse_items(const char **at, char tag, char closer, unsigned depth)
{
    g_autoptr(GivenValue) whole = given_new(tag, 0);
    while (!skip(at, closer)) {
        g_autoptr(GivenValue) item = parse_value(at, depth + 1);
        if (item && closer == '}' && skip(at, ':')) {
            GivenValue *value = parse_value(at, depth + 1);
            if (!value)
                return NULL;
            GivenValue *pair = given_new('t', 0);
            g_ptr_array_add(pair->items, item);
            g_ptr_array_add(pair->items, value);
            item = pair;
            whole->tag = 'm';
        }
        if (!item || (!skip(at, ',') && **at != closer))
            return NULL;
        g_ptr_array_add(whole->items, g_steal_pointer(&item));
    }
    if (closer == '}' && !whole->items->len)
        whole->tag = 'm';
    return g_steal_pointer(&whole);
}

static GivenValue *parse_value(const char **at, unsigned depth)
{
    static const char brackets[] = "[]l()t{}t";
    if (depth > INPUT_MAX_NESTING)
        return NULL;
    for (const char *kind = brackets; *kind; kind += 3)
        if (skip(at, kind[0]))
            return parse_items(at, kind[2], kind[1], depth);
    bool is_binary = **at == 'b' && ((*at)[1] == '"' || (*at)[1] == '\'');
    *at += is_binary;
    return **at == '"' || **at == '\'' ? parse_quoted(at, is_binary ? 'b' : 'u') : parse_word(at);
}

GivenValue *given_parse(const char *text, GError **error)
{
    GivenValue *tuple = parse_items(&text, 't', '\0', 0);
    if (!tuple)
        g_set_error(error, g_quark_from_static_string("given-value"), 0,
                    *text ? "cannot read the values at \"%.20s\"" : "the values end too soon%s",
                    text);
    return tuple;
}
