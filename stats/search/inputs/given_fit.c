/* Brings values that have no type together with types. */
#include "stats/search/inputs/given.h"

#include <math.h>
#include <string.h>

/* A loose fit converts between kinds of number and of sequence, and supplies the tags of `as`. */
static Input *fit(const GivenValue *value, const InputType *slot, bool is_loose, unsigned depth);

/* Text of 'u' as a string of code points; NULL if it is not UTF-8. */
static GivenValue *as_code_points(const GivenValue *text)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (unsigned i = 0; i < text->items->len; i++)
        g_string_append_c(bytes, (char)(int)fmodl(given_item(text, i)->number, 256));
    g_autoptr(GivenValue) string = given_new('s', 0);
    for (const char *at = bytes->str; at < bytes->str + bytes->len; at = g_utf8_next_char(at)) {
        gunichar code = *at ? g_utf8_get_char_validated(at, -1) : 0;
        if (code > 0x10ffff)
            return NULL;
        g_ptr_array_add(string->items, given_new('i', code));
    }
    return g_steal_pointer(&string);
}

static bool is_literal(const GivenValue *value, const InputType *type, bool is_loose)
{
    bool is_text = strchr("usa", value->tag) && strchr("sa", *type->literal);
    if (value->tag != *type->literal && !is_text)
        return false;
    g_autoptr(GivenValue) string = value->tag == 'u' ? as_code_points(value) : NULL;
    g_autofree char *encoded = given_encode(string ? string : value);
    return (is_loose || *encoded == *type->literal) && g_str_equal(encoded + 1, type->literal + 1);
}

static Input *fit_number(const GivenValue *value, const InputType *type, bool is_loose)
{
    Number number = value->number;
    if (value->items) {
        g_autofree char *atom = value->tag == 'a' && is_loose ? given_encode(value) : NULL;
        number = !g_strcmp0(atom, "a4 116 114 117 101")      ? 1
                 : !g_strcmp0(atom, "a5 102 97 108 115 101") ? 0
                                                             : NAN;
    } else if ((value->tag == 'f') != (type->kind == TYPE_FLOAT) &&
               (!is_loose || value->tag == 'f')) {
        return NULL;
    }
    if (!(number >= type->min && number <= type->max))
        return NULL;
    Input *input = input_new(type, type);
    input->number = number;
    return input;
}

static Input *fit_items(const GivenValue *value, const InputType *type, bool is_loose,
                        unsigned depth)
{
    bool is_list = type->kind == TYPE_LIST;
    unsigned count = value->items->len;
    if (is_list ? count < type->min || count > type->max : count != type->parts->len)
        return NULL;
    g_autoptr(Input) input = input_new(type, type);
    for (unsigned i = 0; i < count; i++) {
        Input *item = fit(given_item(value, i), type_part(type, is_list ? 0 : i), is_loose, depth);
        if (!item)
            return NULL;
        g_ptr_array_add(input->items, item);
    }
    return g_steal_pointer(&input);
}

static Input *fit_sequence(const GivenValue *value, const InputType *type, bool is_loose,
                           unsigned depth)
{
    char tag = value->tag == 'u' ? 's' : value->tag;
    bool converts = is_loose && strchr("lsbtm", tag) && strchr("lsbta", type->tag) &&
                    (tag == 's' ? type->tag != 't' : type->tag != 'a');
    if (!value->items || (tag != type->tag && !converts))
        return NULL;
    if (value->tag != 'u' || (type->tag != 'a' && type_part(type, 0)->max <= UCHAR_MAX))
        return fit_items(value, type, is_loose, depth);
    g_autoptr(GivenValue) string = as_code_points(value);
    return string ? fit_items(string, type, is_loose, depth) : NULL;
}

/* The value as the one part of a tuple that needs one: an object's only argument, say. */
static Input *fit_inside(const GivenValue *value, const InputType *tuple, unsigned depth)
{
    if (tuple->kind != TYPE_TUPLE || !tuple->parts->len || value->tag == 'w')
        return NULL;
    unsigned place = tuple->tag == 'w';
    for (unsigned i = place + 1; i < tuple->parts->len; i++)
        if (!type_has_default(type_part(tuple, i)))
            return NULL;
    Input *inner = fit(value, type_part(tuple, place), true, depth);
    Input *input = inner ? input_simplest(tuple) : NULL;
    if (inner)
        input_replace(input_item(input, place), inner);
    return input;
}

static Input *fit_alternative(const GivenValue *value, const InputType *type, bool is_loose,
                              unsigned depth)
{
    if (type->kind == TYPE_LITERAL)
        return is_literal(value, type, is_loose) ? input_new(type, type) : NULL;
    if (type->kind == TYPE_INTEGER || type->kind == TYPE_FLOAT)
        return fit_number(value, type, is_loose);
    Input *input = NULL;
    if (type->kind == TYPE_UNION) {
        for (int loose = 0; loose <= is_loose; loose++)
            for (unsigned i = 0; !input && i < type->parts->len; i++)
                input = fit(value, type_part(type, i), loose, depth + loose);
        return input;
    }
    input = fit_sequence(value, type, is_loose, depth);
    return input || !is_loose ? input : fit_inside(value, type, depth + INPUT_MAX_NESTING / 4);
}

/* The depth also ends the search in a type that holds itself, with no value used up. */
static Input *fit(const GivenValue *value, const InputType *slot, bool is_loose, unsigned depth)
{
    Input *input =
        depth < 2 * INPUT_MAX_NESTING ? fit_alternative(value, slot, is_loose, depth + 1) : NULL;
    if (input)
        input->slot = slot;
    return input;
}

Input *given_fit(const GivenValue *value, const InputType *slot)
{
    Input *input = fit(value, slot, false, 0);
    return input ? input : fit(value, slot, true, 0);
}

static void append_atom(GString *out, const GivenValue *atom)
{
    g_string_append_c(out, '\'');
    for (unsigned i = 0; atom->items && i < atom->items->len; i++) {
        gunichar code = (gunichar)CLAMP(given_item(atom, i)->number, 1, 0x10ffff);
        if (code == '\'' || code == '\\')
            g_string_append_c(out, '\\');
        g_string_append_unichar(out, code);
    }
    g_string_append_c(out, '\'');
}

/* Values with the same key share one alternative. */
static char *group_key(const GivenValue *value)
{
    GString *key = g_string_new(NULL);
    g_string_append_c(key, value->tag == 'u' ? 's' : value->tag);
    if (value->tag == 't')
        g_string_append_printf(key, "%u", value->items->len);
    else if (value->tag == 'a' || value->tag == 'w')
        append_atom(key, value->tag == 'a' ? value : given_item(value, 0));
    return g_string_free(key, false);
}

enum { EVERY_ITEM = -1 };

static GPtrArray *items_at(const GPtrArray *values, int place)
{
    GPtrArray *items = g_ptr_array_new();
    for (unsigned i = 0; i < values->len; i++) {
        const GivenValue *value = values->pdata[i];
        for (unsigned j = 0; value->items && j < value->items->len; j++)
            if (place == EVERY_ITEM || place == (int)j)
                g_ptr_array_add(items, value->items->pdata[j]);
    }
    return items;
}

static void append_type_at(GString *out, const char *before, const GPtrArray *values, int place)
{
    g_autoptr(GPtrArray) items = items_at(values, place);
    g_autofree char *type = given_infer_type(items);
    g_string_append(g_string_append(out, before), type);
}

static void append_group(GString *out, const char *key, const GPtrArray *values)
{
    const GivenValue *first = values->pdata[0];
    if (*key == 'l') {
        append_type_at(out, "list(", values, EVERY_ITEM);
    } else if (*key == 'm') {
        g_autoptr(GPtrArray) pairs = items_at(values, EVERY_ITEM);
        append_type_at(out, "map(", pairs, 0);
        append_type_at(out, ",", pairs, 1);
    } else if (*key == 'w') {
        g_string_append_printf(out, "as(%s", key + 1);
        append_type_at(out, ",", values, 1);
    } else if (*key == 't') {
        g_string_append(out, "tuple(");
        for (unsigned i = 0; i < first->items->len; i++)
            append_type_at(out, i ? "," : "", values, (int)i);
    } else {
        bool is_bool = g_str_equal(key, "a'true'") || g_str_equal(key, "a'false'");
        g_string_append(out, *key == 'i'   ? "integer"
                             : *key == 'f' ? (isfinite(first->number) ? "float" : "any_float")
                             : *key == 's' ? "string"
                             : *key == 'b' ? "binary"
                             : is_bool     ? "bool"
                                           : key + 1);
        return;
    }
    g_string_append_c(out, ')');
}

char *given_infer_type(const GPtrArray *values)
{
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (unsigned i = 0; i < values->len; i++) {
        g_autofree char *key = group_key(values->pdata[i]);
        GPtrArray *group = g_hash_table_lookup(groups, key);
        if (!group) {
            g_ptr_array_add(keys, key);
            g_hash_table_insert(groups, g_steal_pointer(&key), group = g_ptr_array_new());
        }
        g_ptr_array_add(group, values->pdata[i]);
    }
    GString *out = g_string_new(keys->len ? "" : "any");
    for (unsigned i = 0; i < keys->len; i++)
        append_group(g_string_append(out, i ? "|" : ""), keys->pdata[i],
                     g_hash_table_lookup(groups, keys->pdata[i]));
    return g_string_free(out, false);
}
