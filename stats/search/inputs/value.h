/* One input, or a part of one: a tree that remembers the types it was drawn from. */
#pragma once
#include "stats/search/inputs/type.h"

typedef struct {
    const InputType *slot; /* what may stand here */
    const InputType *type; /* the part of `slot` that was chosen; never a union */
    Number number;
    GPtrArray *items; /* of Input, for a list or tuple; else NULL */
} Input;

/* With no items yet. The types must outlive it. */
Input *input_new(const InputType *slot, const InputType *type);
Input *input_copy(const Input *input);
void input_free(Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_free)

/* An array that frees its inputs. */
GPtrArray *input_array_new(void);

static inline Input *input_item(const Input *input, unsigned index)
{
    return g_ptr_array_index(input->items, index);
}

/* The number of a type that counts as simplest: the nearest to 0, or to 'a' in text. */
Number input_origin(const InputType *type);

/* The alternative of a union with the smallest values. */
const InputType *input_lowest_part(const InputType *type);
Input *input_simplest(const InputType *slot);

/* Stores the number, rounded, if the input is a number and its type has room for this one. */
bool input_set_number(Input *input, Number number);

/* Gives `node` the content of `replacement`, which it takes over. The slot stays. */
void input_replace(Input *node, Input *replacement);

/* The input and all that it holds, parents first. The nodes are borrowed. */
GPtrArray *input_nodes(Input *input);

/* As the adapter protocol writes it. */
char *input_encode(const Input *input);
