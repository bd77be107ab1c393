#include "stats/search/inputs/guided.h"

#include "stats/search/inputs/given.h"

#include <math.h>

enum { DONOR_TRIES = 8, LONGEST_BY_HINT = 1025 };

static bool is_number(const Input *node)
{
    return node->type->kind == TYPE_INTEGER || node->type->kind == TYPE_FLOAT;
}

static bool is_list(const Input *node)
{
    return node->type->kind == TYPE_LIST;
}

static bool is_list_of_integers(const Input *node)
{
    return is_list(node) && type_part(node->type, 0)->kind == TYPE_INTEGER;
}

/* A place in an input: a node, and for a list the index of an item. */
typedef struct {
    Input *node;
    unsigned index, n_seen;
} InputPlace;

/* Each of the places offered has the same chance to be the one kept. */
static void offer(Draw *draw, InputPlace *kept, Input *node, unsigned index)
{
    if (!draw_below(draw, ++kept->n_seen))
        *kept = (InputPlace){ node, index, kept->n_seen };
}

static Input *pick_node(Draw *draw, const GPtrArray *nodes, bool (*is_wanted)(const Input *))
{
    InputPlace kept = { 0 };
    for (unsigned i = 0; i < nodes->len; i++)
        if (is_wanted(nodes->pdata[i]))
            offer(draw, &kept, nodes->pdata[i], 0);
    return kept.node;
}

static bool insert_number(Input *list, unsigned index, Number number)
{
    g_autoptr(Input) item = input_simplest(type_part(list->type, 0));
    if (list->items->len >= list->type->max || !input_set_number(item, number))
        return false;
    g_ptr_array_insert(list->items, (int)index, g_steal_pointer(&item));
    return true;
}

static bool resize(Input *list, Number length)
{
    if (!(length >= list->type->min && length <= MIN(list->type->max, LONGEST_BY_HINT)))
        return false;
    while (list->items->len < length)
        g_ptr_array_add(list->items, list->items->len
                                         ? input_copy(input_item(list, list->items->len - 1))
                                         : input_simplest(type_part(list->type, 0)));
    g_ptr_array_set_size(list->items, (int)length);
    return true;
}

static bool apply_numbers(Draw *draw, const GPtrArray *nodes, Number seen, Number wanted)
{
    InputPlace same = { 0 };
    for (unsigned i = 0; i < nodes->len; i++) {
        Input *node = nodes->pdata[i];
        if (is_number(node) ? node->number == seen : is_list(node) && node->items->len == seen)
            offer(draw, &same, node, 0);
    }
    /* For an inequality, the number next to it. */
    Number near = wanted + (draw_below(draw, 3) ? 0 : draw_below(draw, 2) ? 1 : -1);
    Input *text = pick_node(draw, nodes, is_list_of_integers);
    if (text && seen == 0 && draw_below(draw, 4)) /* the NUL at the end of a C string */
        return insert_number(text, text->items->len, wanted);
    if (same.node)
        return is_list(same.node) ? resize(same.node, near) : input_set_number(same.node, near);
    Input *other = pick_node(draw, nodes, is_number);
    if (!other)
        return false;
    /* What was compared may be this number with something added, or times something. */
    bool scales = seen != 0 && draw_below(draw, 2);
    return input_set_number(other, scales ? roundl(other->number * near / seen)
                                          : other->number + near - seen);
}

static bool holds_at(const Input *list, unsigned index, const GivenValue *text)
{
    for (unsigned i = 0; i < text->items->len; i++)
        if (input_item(list, index + i)->number != given_item(text, i)->number)
            return false;
    return true;
}

static bool apply_texts(Draw *draw, const GPtrArray *nodes, const GivenValue *seen,
                        const GivenValue *wanted)
{
    InputPlace place = { 0 };
    unsigned length = seen->items->len;
    for (unsigned i = 0; i < nodes->len; i++) {
        Input *node = nodes->pdata[i];
        for (unsigned at = 0; is_list_of_integers(node) && at + length <= node->items->len; at++)
            if (length ? holds_at(node, at, seen) : at == node->items->len)
                offer(draw, &place, node, at);
    }
    if (!place.node) { /* it was transformed on its way: try the whole of a text, or its end */
        place.node = pick_node(draw, nodes, is_list_of_integers);
        if (!place.node)
            return false;
        place.index = draw_below(draw, 2) ? 0 : place.node->items->len;
        length = place.node->items->len - place.index;
    }
    if (length)
        g_ptr_array_remove_range(place.node->items, place.index, length);
    for (unsigned i = 0; i < wanted->items->len; i++)
        if (!insert_number(place.node, place.index + i, given_item(wanted, i)->number))
            return false;
    return place.node->items->len >= place.node->type->min;
}

Input *guided_by_hint(Draw *draw, const Input *parent, const char *hint)
{
    g_autoptr(GivenValue) first = given_decode(&hint);
    g_autoptr(GivenValue) second = first ? given_decode(&hint) : NULL;
    if (!second || !first->items != !second->items)
        return NULL;
    /* Adapters put a constant second, so the first is more often the input's. */
    bool swaps = !draw_below(draw, 4);
    const GivenValue *seen = swaps ? second : first, *wanted = swaps ? first : second;
    g_autoptr(Input) child = input_copy(parent);
    g_autoptr(GPtrArray) nodes = input_nodes(child);
    bool is_applied = seen->items ? apply_texts(draw, nodes, seen, wanted)
                                  : apply_numbers(draw, nodes, seen->number, wanted->number);
    return is_applied ? g_steal_pointer(&child) : NULL;
}

static bool splice(Draw *draw, Input *list, const Input *donor)
{
    unsigned start = draw_below(draw, donor->items->len);
    unsigned count = 1 + draw_below(draw, donor->items->len - start);
    unsigned index = draw_below(draw, list->items->len + 1);
    if (list->items->len + count > list->type->max)
        return false;
    for (unsigned i = 0; i < count; i++)
        g_ptr_array_insert(list->items, (int)(index + i), input_copy(input_item(donor, start + i)));
    return true;
}

static bool transplant(Draw *draw, Input *node, const Input *part)
{
    if (node->type == part->type && is_list(part) && part->items->len && draw_below(draw, 3))
        return splice(draw, node, part);
    g_autofree char *encoded = input_encode(part);
    const char *words = encoded;
    g_autoptr(GivenValue) value = given_decode(&words);
    Input *copy = value ? given_fit(value, node->slot) : NULL;
    if (copy)
        input_replace(node, copy);
    return copy;
}

/* Goes down from the root, so that large parts come as often as their many items. */
static Input *descend(Draw *draw, const Input *node)
{
    do
        node = input_item(node, draw_below(draw, node->items->len));
    while (node->items && node->items->len &&
           draw_below(draw, 8) < (node->type->kind == TYPE_TUPLE ? 6U : 2U));
    return (Input *)node;
}

Input *guided_by_donor(Draw *draw, const Input *parent, const Input *donor)
{
    g_autoptr(Input) child = input_copy(parent);
    for (unsigned i = 0; child->items->len && i < DONOR_TRIES; i++) {
        Input *node = descend(draw, child);
        const Input *part = descend(draw, donor);
        if (node->type->tag == part->type->tag && transplant(draw, node, part))
            return g_steal_pointer(&child);
    }
    return NULL;
}
