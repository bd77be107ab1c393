#include "stats/search/inputs/shrink.h"

#include <math.h>

/* Tried in order before halving, which only finds thresholds. */
enum { SMALL_NUMBERS = 12 };

/* One way to simplify the node in hand. Steps are cheap to list, and applied only when tried. */
typedef struct {
    enum { STEP_SIMPLEST, STEP_LIFT, STEP_REMOVE, STEP_NUMBER, STEP_EQUAL_NUMBERS } kind;
    const InputType *type; /* SIMPLEST: of this alternative */
    const Input *inner;    /* LIFT: put this descendant in its place */
    unsigned start, count; /* REMOVE */
    Number number;
} Simplification;

struct InputShrink {
    Input *best, *candidate;
    unsigned node; /* index in input_nodes(best) */
    GArray *steps; /* for that node */
    unsigned next_step;
    bool improved; /* in this pass over the nodes */
    GHashTable *tried;
};

static void add_step(InputShrink *shrink, Simplification step)
{
    g_array_append_val(shrink->steps, step);
}

static bool slot_holds(const InputType *slot, const InputType *type, unsigned depth)
{
    if (slot->kind != TYPE_UNION || depth > 4)
        return slot == type;
    for (unsigned i = 0; i < slot->parts->len; i++)
        if (slot_holds(type_part(slot, i), type, depth + 1))
            return true;
    return false;
}

static void add_alternatives(InputShrink *shrink, const InputType *slot, unsigned depth)
{
    if (slot->kind != TYPE_UNION)
        add_step(shrink, (Simplification){ STEP_SIMPLEST, .type = slot });
    for (unsigned i = 0; slot->kind == TYPE_UNION && depth <= 4 && i < slot->parts->len; i++)
        add_alternatives(shrink, type_part(slot, i), depth + 1);
}

static void add_number(InputShrink *shrink, const InputType *type, Number number)
{
    if (type->kind == TYPE_FLOAT)
        number = (double)number;
    if (number < type->min || number > type->max ||
        (type->is_text && number >= 0xd800 && number <= 0xdfff))
        return;
    add_step(shrink, (Simplification){ STEP_NUMBER, .number = number });
    add_step(shrink, (Simplification){ STEP_EQUAL_NUMBERS, .number = number });
}

static void add_number_steps(InputShrink *shrink, const Input *node)
{
    const InputType *type = node->type;
    Number origin = input_origin(type);
    Number distance = node->number - origin;
    for (int i = 0; i <= (type->is_text ? 2 : SMALL_NUMBERS); i++) {
        add_number(shrink, type, origin + i);
        if (i && !type->is_text)
            add_number(shrink, type, origin - i);
    }
    add_number(shrink, type, -node->number);
    if (type->kind == TYPE_FLOAT) {
        for (int exponent = -256; exponent; exponent /= 2)
            add_number(shrink, type, powl(10, floorl(log10l(fabsl(distance) + 1)) + exponent));
        for (int digits = 0; digits <= 12; digits++)
            add_number(shrink, type, roundl(node->number * powl(10, digits)) / powl(10, digits));
        if (fabsl(distance) > 0x1p53L) /* whole numbers are too dense here to walk through */
            for (int shift = 512; shift; shift /= 2)
                add_number(shrink, type, ldexpl(node->number, -shift));
    }
    for (int shift = 1; fabsl(distance) <= 0x1p65L && fabsl(ldexpl(distance, -shift)) >= 1; shift++)
        add_number(shrink, type, truncl(node->number) - truncl(ldexpl(distance, -shift)));
}

static void add_removals(InputShrink *shrink, const Input *list)
{
    unsigned length = list->items->len;
    for (unsigned count = length - (unsigned)list->type->min; count; count /= 2)
        for (unsigned start = 0; start + count <= length; start += count)
            add_step(shrink, (Simplification){ STEP_REMOVE, .start = start, .count = count });
}

/* False if the input has no such node. */
static bool list_steps(InputShrink *shrink)
{
    g_array_set_size(shrink->steps, 0);
    shrink->next_step = 0;
    g_autoptr(GPtrArray) nodes = input_nodes(shrink->best);
    if (shrink->node >= nodes->len)
        return false;
    Input *node = nodes->pdata[shrink->node];
    add_alternatives(shrink, node->slot, 0);
    g_autoptr(GPtrArray) inner = input_nodes(node);
    for (unsigned i = 1; i < inner->len; i++)
        if (slot_holds(node->slot, ((Input *)inner->pdata[i])->type, 0))
            add_step(shrink, (Simplification){ STEP_LIFT, .inner = inner->pdata[i] });
    if (node->type->kind == TYPE_LIST)
        add_removals(shrink, node);
    if (node->type->kind == TYPE_INTEGER || node->type->kind == TYPE_FLOAT)
        add_number_steps(shrink, node);
    return true;
}

InputShrink *input_shrink_new(const Input *input)
{
    InputShrink *shrink = g_new0(InputShrink, 1);
    shrink->best = input_copy(input);
    shrink->steps = g_array_new(false, false, sizeof(Simplification));
    shrink->tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    list_steps(shrink);
    return shrink;
}

void input_shrink_free(InputShrink *shrink)
{
    input_free(shrink->best);
    input_free(shrink->candidate);
    g_array_unref(shrink->steps);
    g_hash_table_unref(shrink->tried);
    g_free(shrink);
}

/* Inputs that fail because two numbers are equal only shrink when both change at once. */
static void set_equal_numbers(GPtrArray *nodes, Input like, Number number)
{
    for (unsigned i = 0; i < nodes->len; i++) {
        Input *node = nodes->pdata[i];
        if (node->type->kind == like.type->kind && node->number == like.number &&
            number >= node->type->min && number <= node->type->max)
            node->number = number;
    }
}

static Input *apply_step(const InputShrink *shrink, const Simplification *step)
{
    Input *candidate = input_copy(shrink->best);
    g_autoptr(GPtrArray) nodes = input_nodes(candidate);
    Input *node = nodes->pdata[shrink->node];
    if (step->kind == STEP_SIMPLEST)
        input_replace(node, input_simplest(step->type));
    else if (step->kind == STEP_LIFT)
        input_replace(node, input_copy(step->inner));
    else if (step->kind == STEP_REMOVE)
        g_ptr_array_remove_range(node->items, step->start, step->count);
    else if (step->kind == STEP_NUMBER)
        node->number = step->number;
    else
        set_equal_numbers(nodes, *node, step->number);
    return candidate;
}

/* Whole numbers are simplest, then those with few decimals. */
static int decimals(const Input *node)
{
    int count = 0;
    while (node->type->kind == TYPE_FLOAT && count <= 12 &&
           (double)(roundl(node->number * powl(10, count)) / powl(10, count)) != node->number)
        count++;
    return count;
}

/* Negative if the first is simpler, leaving their items aside. */
static Number compare_nodes(const Input *a, const Input *b)
{
    if (a->type->is_default != b->type->is_default)
        return b->type->is_default - a->type->is_default;
    if (a->type->kind != b->type->kind)
        return (int)a->type->kind - (int)b->type->kind;
    if (a->items)
        return (Number)a->items->len - b->items->len;
    if (a->type->kind == TYPE_LITERAL)
        return (Number)a->type->serial - b->type->serial;
    if (decimals(a) != decimals(b))
        return decimals(a) - decimals(b);
    Number nearer =
        fabsl(a->number - input_origin(a->type)) - fabsl(b->number - input_origin(b->type));
    return nearer != 0 ? nearer : b->number - a->number;
}

static bool is_simpler(Input *a, Input *b)
{
    g_autoptr(GPtrArray) left = input_nodes(a);
    g_autoptr(GPtrArray) right = input_nodes(b);
    Number order = (Number)left->len - right->len;
    for (unsigned i = 0; order == 0 && i < left->len; i++)
        order = compare_nodes(left->pdata[i], right->pdata[i]);
    return order < 0;
}

static const Simplification *next_step(InputShrink *shrink)
{
    while (shrink->next_step == shrink->steps->len) {
        shrink->node++;
        if (list_steps(shrink))
            continue;
        if (!shrink->improved)
            return NULL;
        shrink->improved = false;
        shrink->node = 0;
        list_steps(shrink);
    }
    return &g_array_index(shrink->steps, Simplification, shrink->next_step++);
}

const char *input_shrink_next(InputShrink *shrink)
{
    for (const Simplification *step; (step = next_step(shrink));) {
        input_free(shrink->candidate);
        shrink->candidate = apply_step(shrink, step);
        if (!is_simpler(shrink->candidate, shrink->best))
            continue;
        char *encoded = input_encode(shrink->candidate);
        if (g_hash_table_add(shrink->tried, encoded))
            return encoded;
    }
    return NULL;
}

const Input *input_shrink_candidate(const InputShrink *shrink)
{
    return shrink->candidate;
}

void input_shrink_accept(InputShrink *shrink)
{
    input_free(shrink->best);
    shrink->best = g_steal_pointer(&shrink->candidate);
    shrink->improved = true;
    list_steps(shrink);
}
