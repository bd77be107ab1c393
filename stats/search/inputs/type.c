#include "stats/search/inputs/type.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WIDEST_INTEGER 18446744073709551615.0L
enum { NO_HEIGHT = 1 << 20, MAX_PARSE_DEPTH = 1000 };

struct TypeTable {
    GPtrArray *types;
    GHashTable *definitions; /* name to text */
    GHashTable *named;       /* name to InputType */
};

typedef struct {
    TypeTable *table;
    const char *at;
    unsigned depth;
    GError **error;
} TypeParser;

/* Names that stand for other notation. A user's definition takes precedence. */
static const struct {
    const char *names, *definition;
} aliases[] = {
    { "int", "integer" },
    { "double", "float" },
    { "number", "integer|float" },
    { "pos_integer", "1.." },
    { "non_neg_integer", "0.." },
    { "neg_integer", "..-1" },
    { "byte", "0..255" },
    { "bool boolean", "'false'|'true'" },
    { "true", "'true'" },
    { "false", "'false'" },
    { "none", "'None'" },
    { "str", "string" },
    { "bytes", "binary" },
    { "any term", "integer|float|bool|string|list(any)|tuple(any,any)|none|binary|"
                  "map(integer|string,any)" },
};

static void type_free(void *pointer)
{
    InputType *type = pointer;
    g_free(type->literal);
    g_ptr_array_unref(type->parts);
    g_free(type);
}

TypeTable *type_table_new(void)
{
    TypeTable *table = g_new(TypeTable, 1);
    table->types = g_ptr_array_new_with_free_func(type_free);
    table->definitions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    table->named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return table;
}

void type_table_free(TypeTable *table)
{
    g_ptr_array_unref(table->types);
    g_hash_table_unref(table->definitions);
    g_hash_table_unref(table->named);
    g_free(table);
}

void type_table_define(TypeTable *table, const char *name, const char *definition)
{
    g_hash_table_insert(table->definitions, g_strdup(name), g_strdup(definition));
}

static InputType *add_type(TypeParser *parser, InputType fields)
{
    InputType *type = g_memdup2(&fields, sizeof fields);
    type->parts = g_ptr_array_new();
    type->height = NO_HEIGHT;
    type->serial = parser->table->types->len;
    g_ptr_array_add(parser->table->types, type);
    return type;
}

static InputType *add_list(TypeParser *parser, char tag, InputType *element)
{
    InputType *list =
        add_type(parser, (InputType){ .kind = TYPE_LIST, .tag = tag, .max = INPUT_MAX_LENGTH });
    g_ptr_array_add(list->parts, element);
    return list;
}

static InputType *add_integers(TypeParser *parser, Number min, Number max, bool is_text)
{
    return add_type(
        parser, (InputType){ .kind = TYPE_INTEGER, .min = min, .max = max, .is_text = is_text });
}

G_GNUC_PRINTF(2, 3) static InputType *refuse(TypeParser *parser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(parser->error, g_error_new_valist(g_quark_from_static_string("input-type"), 0,
                                                        format, arguments));
    va_end(arguments);
    return NULL;
}

static InputType *expected(TypeParser *parser, const char *what)
{
    return *parser->at ? refuse(parser, "expected %s at \"%.20s\"", what, parser->at)
                       : refuse(parser, "expected %s at the end", what);
}

static bool take(TypeParser *parser, const char *token)
{
    while (g_ascii_isspace(*parser->at))
        parser->at++;
    if (strncmp(parser->at, token, strlen(token)) != 0)
        return false;
    parser->at += strlen(token);
    return true;
}

/* Leaves `value` alone if no number follows. */
static bool take_number(TypeParser *parser, Number *value, bool *is_float)
{
    take(parser, "");
    const char *end = parser->at + (*parser->at == '-');
    if (!g_ascii_isdigit(*end))
        return false;
    end += strspn(end, "0123456789");
    bool has_fraction = (*end == '.' && g_ascii_isdigit(end[1])) || g_ascii_tolower(*end) == 'e';
    g_autofree char *whole = g_strndup(parser->at, end - parser->at);
    char *float_end = NULL;
    *value = has_fraction ? g_ascii_strtod(parser->at, &float_end) : strtold(whole, NULL);
    *is_float |= has_fraction;
    parser->at = has_fraction ? float_end : end;
    return true;
}

static InputType *parse_range(TypeParser *parser)
{
    Number min = -INFINITY;
    Number max = INFINITY;
    bool is_float = false;
    bool has_min = take_number(parser, &min, &is_float);
    if (take(parser, ".."))
        take_number(parser, &max, &is_float);
    else if (has_min)
        max = min;
    else
        return expected(parser, "a type");
    Number widest = is_float ? DBL_MAX : WIDEST_INTEGER;
    min = fmaxl(min, -widest);
    max = fminl(max, widest);
    if (min > max)
        return refuse(parser, "a range is empty, or needs more than 64 bits");
    return add_type(
        parser,
        (InputType){ .kind = is_float ? TYPE_FLOAT : TYPE_INTEGER, .min = min, .max = max });
}

/* What stands between quotes; a backslash makes the next character plain, but for \n. */
static char *take_quoted(TypeParser *parser)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char quote = *parser->at++;
    for (; *parser->at != quote; parser->at++) {
        bool escaped = *parser->at == '\\';
        parser->at += escaped;
        if (!*parser->at) {
            expected(parser, "a closing quote");
            return NULL;
        }
        g_string_append_c(text, escaped && *parser->at == 'n' ? '\n' : *parser->at);
    }
    parser->at++;
    return g_utf8_make_valid(text->str, -1);
}

static InputType *parse_literal(TypeParser *parser)
{
    char tag = *parser->at == '"' ? 's' : 'a';
    g_autofree char *text = take_quoted(parser);
    if (!text)
        return NULL;
    GString *wire = g_string_new(NULL);
    g_string_printf(wire, "%c%ld", tag, g_utf8_strlen(text, -1));
    for (const char *c = text; *c; c = g_utf8_next_char(c))
        g_string_append_printf(wire, " %u", g_utf8_get_char(c));
    return add_type(parser,
                    (InputType){ .kind = TYPE_LITERAL, .literal = g_string_free(wire, false) });
}

static InputType *parse_union(TypeParser *parser);

/* Types separated by commas, up to `closer`; "" is the end of the text. */
static InputType *parse_tuple(TypeParser *parser, const char *closer)
{
    InputType *tuple = add_type(parser, (InputType){ .kind = TYPE_TUPLE, .tag = 't' });
    while (!take(parser, closer) || (!*closer && *parser->at)) {
        if (tuple->parts->len && !take(parser, ","))
            return expected(parser, *closer ? "a comma or a closing bracket" : "a comma");
        InputType *part = parse_union(parser);
        if (!part)
            return NULL;
        g_ptr_array_add(tuple->parts, part);
    }
    return tuple;
}

/* Applies the argument at `index`, if there is one, as the range of the list's length. */
static InputType *with_length(TypeParser *parser, InputType *list, const InputType *arguments,
                              unsigned index)
{
    if (arguments->parts->len <= index)
        return list;
    const InputType *length = type_part(arguments, index);
    if (arguments->parts->len > index + 1 || length->kind != TYPE_INTEGER || length->max < 0 ||
        length->min > INPUT_MAX_LENGTH)
        return refuse(parser, "a length is one number or range, from 0 to %d", INPUT_MAX_LENGTH);
    list->min = fmaxl(length->min, 0);
    list->max = fminl(length->max, INPUT_MAX_LENGTH);
    return list;
}

static InputType *parse_named(TypeParser *parser, const char *name, const char *definition)
{
    InputType *type = g_hash_table_lookup(parser->table->named, name);
    if (type)
        return type;
    type = add_type(parser, (InputType){ .kind = TYPE_UNION });
    g_hash_table_insert(parser->table->named, g_strdup(name), type);
    TypeParser inner = { parser->table, definition, parser->depth, parser->error };
    InputType *body = parse_union(&inner);
    if (body && take(&inner, "") && *inner.at)
        body = expected(&inner, "the end");
    if (!body) {
        g_prefix_error(parser->error, "type %s: ", name);
        return NULL;
    }
    g_ptr_array_add(type->parts, body);
    return type;
}

static bool is_one_of(const char *name, const char *names)
{
    g_auto(GStrv) list = g_strsplit(names, " ", -1);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_strv_contains((const char *const *)list, lower);
}

static InputType *add_literal(TypeParser *parser, const char *encoded)
{
    return add_type(parser, (InputType){ .kind = TYPE_LITERAL, .literal = g_strdup(encoded) });
}

static InputType *add_floats(TypeParser *parser)
{
    return add_type(parser, (InputType){ .kind = TYPE_FLOAT, .min = -DBL_MAX, .max = DBL_MAX });
}

/* One in sixteen is not finite. */
static InputType *add_any_float(TypeParser *parser)
{
    InputType *finite = add_floats(parser);
    InputType *others = add_type(parser, (InputType){ .kind = TYPE_UNION });
    g_ptr_array_add(others->parts, add_literal(parser, "fnan"));
    g_ptr_array_add(others->parts, add_literal(parser, "finf"));
    g_ptr_array_add(others->parts, add_literal(parser, "f-inf"));
    InputType *all = add_type(parser, (InputType){ .kind = TYPE_UNION });
    for (int i = 0; i < 16; i++)
        g_ptr_array_add(all->parts, i < 15 ? finite : others);
    return all;
}

static InputType *make_plain(TypeParser *parser, const char *name)
{
    if (is_one_of(name, "default")) {
        InputType *left_out = add_literal(parser, "a2 40 41"); /* '()' */
        left_out->is_default = true;
        return left_out;
    }
    if (is_one_of(name, "any_float"))
        return add_any_float(parser);
    if (is_one_of(name, "integer"))
        return add_integers(parser, -WIDEST_INTEGER, WIDEST_INTEGER, false);
    if (is_one_of(name, "char"))
        return add_integers(parser, 0, 0x10ffff, true);
    if (is_one_of(name, "float"))
        return add_floats(parser);
    if (is_one_of(name, "atom")) {
        InputType *atom = add_list(parser, 'a', add_integers(parser, '0', 'z', true));
        atom->min = 1;
        atom->max = 32;
        return atom;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (is_one_of(name, aliases[i].names))
            return parse_named(parser, name, aliases[i].definition);
    return refuse(parser, "unknown type %s (an atom is written in quotes: '%s')", name, name);
}

static InputType *make_builtin(TypeParser *parser, const char *name, InputType *arguments)
{
    GPtrArray *parts = arguments->parts;
    if (is_one_of(name, "tuple"))
        return arguments;
    if (is_one_of(name, "string"))
        return with_length(parser, add_list(parser, 's', make_plain(parser, "char")), arguments, 0);
    if (is_one_of(name, "c_string"))
        return with_length(parser, add_list(parser, 's', add_integers(parser, 1, 255, true)),
                           arguments, 0);
    if (is_one_of(name, "binary"))
        return with_length(parser, add_list(parser, 'b', add_integers(parser, 0, 255, false)),
                           arguments, 0);
    if (is_one_of(name, "list")) {
        InputType *element = parts->len ? parts->pdata[0] : make_plain(parser, "any");
        return element ? with_length(parser, add_list(parser, 'l', element), arguments, 1) : NULL;
    }
    if (is_one_of(name, "map dict"))
        return parts->len == 2 ? add_list(parser, 'm', arguments)
                               : refuse(parser, "%s takes a key type and a value type", name);
    if (is_one_of(name, "guess") && parts->len == 1)
        return parts->pdata[0];
    if (is_one_of(name, "as")) {
        arguments->tag = 'w';
        return parts->len == 2 && type_part(arguments, 0)->kind == TYPE_LITERAL
                   ? arguments
                   : refuse(parser, "as takes a quoted name and a type");
    }
    InputType *plain = make_plain(parser, name);
    return plain && parts->len ? refuse(parser, "%s takes no arguments", name) : plain;
}

static InputType *parse_word(TypeParser *parser)
{
    const char *start = parser->at;
    while (g_ascii_isalnum(*parser->at) || *parser->at == '_')
        parser->at++;
    g_autofree char *name = g_strndup(start, parser->at - start);
    if (g_str_equal(name, "unsupported") && take(parser, "(") && *parser->at == '"') {
        g_autofree char *why = take_quoted(parser);
        return why ? refuse(parser, "%s", why) : NULL;
    }
    InputType *arguments = take(parser, "(") ? parse_tuple(parser, ")")
                           : take(parser, "[")
                               ? parse_tuple(parser, "]")
                               : add_type(parser, (InputType){ .kind = TYPE_TUPLE, .tag = 't' });
    if (!arguments)
        return NULL;
    const char *definition = g_hash_table_lookup(parser->table->definitions, name);
    return definition && !arguments->parts->len ? parse_named(parser, name, definition)
                                                : make_builtin(parser, name, arguments);
}

static InputType *parse_single(TypeParser *parser)
{
    if (take(parser, "{"))
        return parse_tuple(parser, "}");
    if (take(parser, "[")) {
        InputType *arguments = parse_tuple(parser, "]");
        InputType *list = arguments ? make_builtin(parser, "list", arguments) : NULL;
        if (list && !arguments->parts->len)
            list->max = 0;
        return list;
    }
    if (*parser->at == '\'' || *parser->at == '"')
        return parse_literal(parser);
    return g_ascii_isalpha(*parser->at) || *parser->at == '_' ? parse_word(parser)
                                                              : parse_range(parser);
}

static InputType *parse_union(TypeParser *parser)
{
    if (++parser->depth > MAX_PARSE_DEPTH)
        return refuse(parser, "types nest more than %d deep", MAX_PARSE_DEPTH);
    InputType *type = parse_single(parser);
    if (type && take(parser, "|")) {
        InputType *first = type;
        type = add_type(parser, (InputType){ .kind = TYPE_UNION });
        g_ptr_array_add(type->parts, first);
        do {
            InputType *next = parse_single(parser);
            if (!next)
                return NULL;
            g_ptr_array_add(type->parts, next);
        } while (take(parser, "|"));
    }
    parser->depth--;
    return type;
}

static unsigned height_from_parts(const InputType *type)
{
    if (type->kind == TYPE_LIST && type->min == 0)
        return 0;
    bool is_union = type->kind == TYPE_UNION;
    unsigned height = is_union ? NO_HEIGHT : 0;
    for (unsigned i = 0; i < type->parts->len; i++) {
        unsigned above = type_part(type, i)->height + 1;
        height = is_union ? MIN(height, above) : MAX(height, above);
    }
    return height;
}

/* False if some type has no value of a height that we allow. */
static bool settle_heights(const TypeTable *table)
{
    bool all_low = false;
    for (unsigned round = 0; round <= INPUT_MAX_NESTING; round++) {
        all_low = true;
        for (unsigned i = 0; i < table->types->len; i++) {
            InputType *type = table->types->pdata[i];
            type->height = MIN(type->height, height_from_parts(type));
            all_low &= type->height <= INPUT_MAX_NESTING;
        }
    }
    return all_low;
}

bool type_has_default(const InputType *type)
{
    return type->is_default || (type->kind == TYPE_UNION && type_part(type, 0)->is_default);
}

const InputType *type_table_parse(TypeTable *table, const char *text, GError **error)
{
    TypeParser parser = { table, text, 0, error };
    InputType *tuple = parse_tuple(&parser, "");
    if (tuple && !settle_heights(table))
        return refuse(&parser, "a type has no value that nests less than %d deep",
                      INPUT_MAX_NESTING);
    return tuple;
}
