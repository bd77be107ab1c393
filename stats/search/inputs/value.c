#include "stats/search/inputs/value.h"

#include <math.h>
#include <stdint.h>

GPtrArray *input_array_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)input_free);
}

Input *input_new(const InputType *slot, const InputType *type)
{
    Input *input = g_new(Input, 1);
    bool has_items = type->kind == TYPE_LIST || type->kind == TYPE_TUPLE;
    *input = (Input){ .slot = slot, .type = type, .items = has_items ? input_array_new() : NULL };
    return input;
}

Input *input_copy(const Input *input)
{
    Input *copy = input_new(input->slot, input->type);
    copy->number = input->number;
    for (unsigned i = 0; input->items && i < input->items->len; i++)
        g_ptr_array_add(copy->items, input_copy(input_item(input, i)));
    return copy;
}

void input_free(Input *input)
{
    if (input && input->items)
        g_ptr_array_unref(input->items);
    g_free(input);
}

Number input_origin(const InputType *type)
{
    return CLAMP(type->is_text ? 'a' : 0, type->min, type->max);
}

const InputType *input_lowest_part(const InputType *type)
{
    const InputType *lowest = type_part(type, 0);
    for (unsigned i = 1; i < type->parts->len; i++)
        if (type_part(type, i)->height < lowest->height)
            lowest = type_part(type, i);
    return lowest;
}

Input *input_simplest(const InputType *slot)
{
    const InputType *type = slot;
    while (type->kind == TYPE_UNION)
        type = input_lowest_part(type);
    Input *input = input_new(slot, type);
    if (!input->items) {
        input->number = input_origin(type);
        return input;
    }
    bool is_list = type->kind == TYPE_LIST;
    for (unsigned i = 0; i < (is_list ? (unsigned)type->min : type->parts->len); i++)
        g_ptr_array_add(input->items, input_simplest(type_part(type, is_list ? 0 : i)));
    return input;
}

bool input_set_number(Input *input, Number number)
{
    const InputType *type = input->type;
    if (type->kind == TYPE_INTEGER)
        number = floorl(number);
    bool is_surrogate = type->is_text && number >= 0xd800 && number <= 0xdfff;
    if (type->kind > TYPE_FLOAT || !(number >= type->min && number <= type->max) || is_surrogate)
        return false;
    input->number = type->kind == TYPE_FLOAT ? (double)number : number;
    return true;
}

void input_replace(Input *node, Input *replacement)
{
    Input former = *node;
    *node = *replacement;
    node->slot = former.slot;
    *replacement = former;
    input_free(replacement);
}

static void collect_nodes(Input *input, GPtrArray *nodes)
{
    g_ptr_array_add(nodes, input);
    for (unsigned i = 0; input->items && i < input->items->len; i++)
        collect_nodes(input_item(input, i), nodes);
}

GPtrArray *input_nodes(Input *input)
{
    GPtrArray *nodes = g_ptr_array_sized_new(32);
    collect_nodes(input, nodes);
    return nodes;
}

/* By hand, since printf would cost more than a short call of the function under test. */
static void append_digits(GString *out, uint64_t value)
{
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + value % 10);
    } while (value /= 10);
    g_string_append_len(out, digits + start, sizeof digits - start);
}

static void append_input(GString *out, const Input *input)
{
    if (input->type->kind == TYPE_LITERAL) {
        g_string_append(out, input->type->literal);
    } else if (input->type->kind == TYPE_INTEGER) {
        if (input->number < 0)
            g_string_append_c(out, '-');
        append_digits(out, (uint64_t)fabsl(input->number));
    } else if (input->type->kind == TYPE_FLOAT) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append_c(out, 'f');
        g_string_append(out, g_ascii_formatd(text, sizeof text, "%.16e", (double)input->number));
    } else {
        g_string_append_c(out, input->type->tag);
        append_digits(out, input->items->len);
        for (unsigned i = 0; i < input->items->len; i++) {
            g_string_append_c(out, ' ');
            append_input(out, input_item(input, i));
        }
    }
}

char *input_encode(const Input *input)
{
    GString *out = g_string_sized_new(48);
    append_input(out, input);
    return g_string_free(out, false);
}
