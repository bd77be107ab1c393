#include "stats/search/inputs/draw.h"

#include <float.h>
#include <gsl/gsl_rng.h>
#include <math.h>
#include <stdlib.h>

enum { RECENT = 16, NODES_PER_INPUT = 400, MAX_UNION_DEPTH = 24 };

struct Draw {
    gsl_rng *random;
    GArray *numbers;    /* of Number */
    GArray *characters; /* of Number */
    GPtrArray *words;   /* of GArray of Number: strings and binaries */
    GPtrArray *atoms;   /* the same */
    /* Of the input being drawn: */
    unsigned size;
    int nodes_left;
    /* Some faults need many large numbers at once, which separate chances would never give. */
    enum { MIXED, MOSTLY_BOUNDARIES, MOSTLY_ANYWHERE } mood;
    Number recent[2][RECENT]; /* numbers, then characters: repeats make equal keys and matches */
    unsigned n_recent[2];
};

Draw *draw_new(uint32_t seed)
{
    Draw *draw = g_new0(Draw, 1);
    draw->random = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(draw->random, seed);
    draw->numbers = g_array_new(false, false, sizeof(Number));
    draw->characters = g_array_new(false, false, sizeof(Number));
    draw->words = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    draw->atoms = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    return draw;
}

void draw_free(Draw *draw)
{
    gsl_rng_free(draw->random);
    g_array_unref(draw->numbers);
    g_array_unref(draw->characters);
    g_ptr_array_unref(draw->words);
    g_ptr_array_unref(draw->atoms);
    g_free(draw);
}

static void add_word(Draw *draw, const char *encoded)
{
    GArray *word = g_array_new(false, false, sizeof(Number));
    g_auto(GStrv) tokens = g_strsplit(encoded, " ", -1);
    for (char **token = tokens + 1; *token; token++) {
        Number code = strtol(*token, NULL, 10);
        g_array_append_val(word, code);
    }
    /* Short strings tend to be sets of special characters; long ones are messages. */
    if (*encoded != 'a' && word->len <= 8)
        g_array_append_vals(draw->characters, word->data, word->len);
    g_ptr_array_add(*encoded == 'a' ? draw->atoms : draw->words, word);
}

void draw_add_constant(Draw *draw, const char *encoded)
{
    if (*encoded == 's' || *encoded == 'b' || *encoded == 'a') {
        add_word(draw, encoded);
        return;
    }
    Number number = *encoded == 'f' ? g_ascii_strtod(encoded + 1, NULL) : strtold(encoded, NULL);
    if (!isfinite(number))
        return;
    g_array_append_val(draw->numbers, number);
    if (*encoded != 'f' && number >= '\t' && number <= '~')
        g_array_append_val(draw->characters, number);
}

unsigned draw_below(Draw *draw, unsigned count)
{
    return (unsigned)(((uint64_t)gsl_rng_get(draw->random) * count) >> 32);
}

static bool one_in(Draw *draw, unsigned count)
{
    return draw_below(draw, count) == 0;
}

/* In [0, 1), with 64 random bits. */
static Number fraction(Draw *draw)
{
    uint64_t high = gsl_rng_get(draw->random);
    return (Number)(high << 32 | gsl_rng_get(draw->random)) * 0x1p-64L;
}

static Number either_sign(Draw *draw, Number number)
{
    return one_in(draw, 2) ? number : -number;
}

static Number or_neighbour(Draw *draw, Number number)
{
    return one_in(draw, 2) ? number : number + either_sign(draw, 1);
}

static Number pick(Draw *draw, const GArray *numbers)
{
    return g_array_index(numbers, Number, draw_below(draw, numbers->len));
}

static Number near_origin(Draw *draw, const InputType *type, Number reach)
{
    Number origin = input_origin(type);
    Number low = MAX(type->min, origin - reach);
    Number span = MIN(type->max, origin + reach) - low;
    return low + fraction(draw) * (span + (type->kind == TYPE_INTEGER));
}

static Number boundary(Draw *draw, const InputType *type)
{
    static const int bits[] = { 0, 4, 7, 8, 10, 15, 16, 24, 31, 32, 53, 63 };
    static const double floats[] = { 0, DBL_EPSILON, DBL_MIN, 1e-9, 0.1, 0.5, 1e9, 1e16 };
    if (one_in(draw, 2))
        return or_neighbour(draw, one_in(draw, 2) ? type->min : type->max);
    if (type->kind == TYPE_FLOAT)
        return either_sign(draw, floats[draw_below(draw, G_N_ELEMENTS(floats))]);
    Number power = ldexpl(1, bits[draw_below(draw, G_N_ELEMENTS(bits))]);
    return or_neighbour(draw, type->min < 0 ? either_sign(draw, power) : power);
}

static Number propose_character(Draw *draw, unsigned roll)
{
    static const int special[] = { ' ', ' ', '\t', '\n', ',', '.', '-',  '_',   '0',    '9',
                                   'A', 'Z', 'z',  '"',  0,   127, 0xe9, 0x3a3, 0x20ac, 0x1f600 };
    if (roll < 8 && draw->characters->len)
        return pick(draw, draw->characters);
    if (roll == 8 && draw->size >= DRAW_WIDE_SIZE)
        return '0' + draw_below(draw, 10);
    if (roll < 14 || draw->size < DRAW_WIDE_SIZE)
        return 'a' + draw_below(draw, 3);
    return roll < 17 ? ' ' + (int)draw_below(draw, 95)
                     : special[draw_below(draw, G_N_ELEMENTS(special))];
}

/* May fall outside the type. */
static Number propose_number(Draw *draw, const InputType *type)
{
    unsigned roll = draw_below(draw, 20);
    unsigned n_recent = MIN(draw->n_recent[type->is_text], RECENT);
    if (n_recent && roll < (type->is_text ? 4U : 2U))
        return draw->recent[type->is_text][draw_below(draw, n_recent)];
    if (type->is_text)
        return propose_character(draw, roll);
    if (draw->mood == MOSTLY_BOUNDARIES && roll >= 6)
        return boundary(draw, type);
    if (draw->mood == MOSTLY_ANYWHERE && roll >= 4)
        return near_origin(draw, type, 0x1p64L);
    if (roll < 6 && draw->numbers->len && draw->size > 2) {
        Number constant = or_neighbour(draw, pick(draw, draw->numbers));
        return type->min < 0 && one_in(draw, 5) ? -constant : constant;
    }
    if (roll >= 18 && draw->size >= DRAW_WIDE_SIZE)
        return boundary(draw, type);
    if (roll >= 16 && draw->size >= DRAW_WIDE_SIZE)
        return near_origin(draw, type, ldexpl(1, 4 + (int)draw_below(draw, 61)));
    Number small = near_origin(draw, type, 1 + draw_below(draw, draw->size));
    return type->kind == TYPE_FLOAT && one_in(draw, 2) ? roundl(small * 2) / 2 : small;
}

static void remember(Draw *draw, const Input *input)
{
    bool is_text = input->type->is_text;
    draw->recent[is_text][draw->n_recent[is_text]++ % RECENT] = input->number;
}

static Input *draw_node(Draw *draw, const InputType *slot, unsigned depth);

/* Inserts a constant of the source into a list of integers, as far as it fits. */
static bool insert_word(Draw *draw, Input *list, unsigned position)
{
    const InputType *element = type_part(list->type, 0);
    GPtrArray *words = list->type->tag == 'a' ? draw->atoms : draw->words;
    if (element->kind != TYPE_INTEGER || !words->len)
        return false;
    const GArray *word = words->pdata[draw_below(draw, words->len)];
    for (unsigned i = 0; i < word->len && list->items->len < list->type->max; i++) {
        Input *item = input_simplest(element);
        input_set_number(item, g_array_index(word, Number, i));
        g_ptr_array_insert(list->items, (int)(position + i), item);
    }
    return true;
}

static unsigned draw_length(Draw *draw, const InputType *type, unsigned depth)
{
    Number extra = draw_below(draw, 1 + MIN(draw->size, one_in(draw, 4) ? 24U : 6U));
    if (draw->size >= DRAW_WIDE_SIZE && one_in(draw, 24)) {
        extra = draw->numbers->len && one_in(draw, 2)
                    ? or_neighbour(draw, pick(draw, draw->numbers))
                    : draw_below(draw, 4 * MIN(draw->size, 80U));
        if (extra < 0 || extra > 1025)
            extra = 0;
    }
    if (draw->nodes_left <= 0 || depth > MAX_UNION_DEPTH)
        extra = 0;
    return (unsigned)MIN(type->min + extra, type->max);
}

static void fill_list(Draw *draw, Input *list, unsigned depth)
{
    unsigned length = draw_length(draw, list->type, depth);
    if (list->type->tag != 'l' && one_in(draw, list->type->tag == 'a' ? 2 : 6) &&
        insert_word(draw, list, 0) && one_in(draw, 2))
        length = (unsigned)list->type->min;
    while (list->items->len < length)
        g_ptr_array_add(list->items, draw_node(draw, type_part(list->type, 0), depth + 1));
}

static Input *draw_node(Draw *draw, const InputType *slot, unsigned depth)
{
    const InputType *type = slot;
    for (; type->kind == TYPE_UNION; depth++) {
        bool must_end = draw->nodes_left <= 0 || depth > MAX_UNION_DEPTH;
        type = must_end ? input_lowest_part(type)
                        : type_part(type, draw_below(draw, type->parts->len));
    }
    draw->nodes_left--;
    Input *input = input_new(slot, type);
    if (type->kind == TYPE_LIST) {
        fill_list(draw, input, depth);
    } else if (type->kind == TYPE_TUPLE) {
        for (unsigned i = 0; i < type->parts->len; i++)
            g_ptr_array_add(input->items, draw_node(draw, type_part(type, i), depth + 1));
    } else if (type->kind != TYPE_LITERAL) {
        while (!input_set_number(input, propose_number(draw, type)))
            continue;
        remember(draw, input);
    }
    return input;
}

static void begin_input(Draw *draw, unsigned size)
{
    unsigned roll = size < DRAW_WIDE_SIZE ? 16 : draw_below(draw, 16);
    draw->mood = roll < 2 ? MOSTLY_BOUNDARIES : roll < 3 ? MOSTLY_ANYWHERE : MIXED;
    draw->size = size;
    draw->nodes_left = (int)MIN(8 * size, NODES_PER_INPUT);
    draw->n_recent[0] = draw->n_recent[1] = 0;
}

Input *draw_input(Draw *draw, const InputType *type, unsigned size)
{
    begin_input(draw, size);
    return draw_node(draw, type, 0);
}

static bool nudge_number(Draw *draw, Input *input)
{
    switch (draw_below(draw, 8)) {
    case 0:
        return input_set_number(input, -input->number);
    case 1:
        return input_set_number(input, input->number * 2);
    case 2:
        return input_set_number(input, input->number / 2);
    case 3:
    case 4:
        return input_set_number(input, input->number + either_sign(draw, 1));
    default:
        return input_set_number(input, input->number + either_sign(draw, 1 + draw_below(draw, 16)));
    }
}

static bool edit_list(Draw *draw, Input *list)
{
    GPtrArray *items = list->items;
    unsigned roll = draw_below(draw, 6);
    if (roll < 2 && items->len > list->type->min) {
        unsigned start = draw_below(draw, items->len);
        unsigned most = MIN(items->len - start, items->len - (unsigned)list->type->min);
        g_ptr_array_remove_range(items, start, one_in(draw, 3) ? 1 + draw_below(draw, most) : 1);
        return true;
    }
    if (items->len >= list->type->max)
        return false;
    unsigned position = draw_below(draw, items->len + 1);
    if (roll == 2)
        return insert_word(draw, list, position);
    Input *item = roll == 3 && position ? input_copy(input_item(list, position - 1))
                                        : draw_node(draw, type_part(list->type, 0), 1);
    g_ptr_array_insert(items, (int)position, item);
    return true;
}

static void mutate_once(Draw *draw, Input *input)
{
    g_autoptr(GPtrArray) nodes = input_nodes(input);
    for (unsigned i = 0; i < RECENT / 2; i++) {
        const Input *other = nodes->pdata[draw_below(draw, nodes->len)];
        if (other->type->kind == TYPE_INTEGER || other->type->kind == TYPE_FLOAT)
            remember(draw, other);
    }
    /* Never the root, if it can be helped; and the arguments often, however long they are. */
    unsigned n_arguments = input->items ? input->items->len : 0;
    Input *node = !n_arguments      ? input
                  : one_in(draw, 3) ? input_item(input, draw_below(draw, n_arguments))
                                    : nodes->pdata[1 + draw_below(draw, nodes->len - 1)];
    while (node->type->kind == TYPE_TUPLE && node->items->len && !one_in(draw, 4))
        node = input_item(node, node->type->tag == 'w' ? 1 : draw_below(draw, node->items->len));
    TypeKind kind = node->type->kind;
    if (kind == TYPE_LIST && !one_in(draw, 6) && edit_list(draw, node))
        return;
    if ((kind == TYPE_INTEGER || kind == TYPE_FLOAT) && one_in(draw, 2) && nudge_number(draw, node))
        return;
    input_replace(node, draw_node(draw, node->slot, 1));
}

Input *draw_mutation(Draw *draw, const Input *parent, unsigned size)
{
    begin_input(draw, size);
    Input *child = input_copy(parent);
    do
        mutate_once(draw, child);
    while (one_in(draw, 3));
    return child;
}
