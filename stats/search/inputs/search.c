#include "stats/search/inputs/search.h"

#include "stats/search/inputs/cost.h"
#include "stats/search/inputs/trace.h"

#include <math.h>
#include <string.h>

enum {
    MAX_BATCH = 256,
    MAX_REPEATS = 3000,    /* in a row, before the inputs count as used up */
    MAX_AVOIDED = 200,     /* in a row, before a risky input is taken after all */
    MAX_SEEN = 1 << 22,    /* inputs remembered, which bounds memory */
    MAX_PARENTS = 512,     /* in each pool */
    MAX_PARENT_NODES = 300 /* so that generations do not grow without end */
};

typedef struct {
    GPtrArray *inputs;
    unsigned n_added;
} ParentPool;

struct InputSearch {
    const InputType *arguments;
    Draw *draw;
    InputCost *cost;
    ParentPool novel, mismatching;
    GHashTable *seen; /* hashes of encoded inputs */
    guint64 n_drawn;
    InputBatch batch;
};

InputSearch *input_search_new(const InputType *arguments, Draw *draw)
{
    InputSearch *search = g_new(InputSearch, 1);
    *search = (InputSearch){
        .arguments = arguments,
        .draw = draw,
        .cost = input_cost_new(arguments->parts->len),
        .novel.inputs = input_array_new(),
        .mismatching.inputs = input_array_new(),
        .seen = g_hash_table_new(NULL, NULL),
        .batch = { input_array_new(), g_ptr_array_new_with_free_func(g_free) },
    };
    return search;
}

void input_search_free(InputSearch *search)
{
    g_free(search->cost);
    g_ptr_array_unref(search->novel.inputs);
    g_ptr_array_unref(search->mismatching.inputs);
    g_hash_table_unref(search->seen);
    g_ptr_array_unref(search->batch.inputs);
    g_ptr_array_unref(search->batch.encoded);
    g_free(search);
}

static void pool_add(ParentPool *pool, const Input *input)
{
    g_autoptr(Input) copy = input_copy(input);
    g_autoptr(GPtrArray) nodes = input_nodes(copy);
    if (nodes->len > MAX_PARENT_NODES)
        return;
    unsigned place = pool->n_added++ % MAX_PARENTS;
    if (place < pool->inputs->len)
        input_replace(pool->inputs->pdata[place], g_steal_pointer(&copy));
    else
        g_ptr_array_add(pool->inputs, g_steal_pointer(&copy));
}

/* Favours the latest. */
static const Input *pool_pick(const ParentPool *pool, Draw *draw)
{
    unsigned age = draw_below(draw, 1 + draw_below(draw, pool->inputs->len));
    return pool->inputs->pdata[(pool->n_added - 1 - age) % MAX_PARENTS];
}

/* Repeats show that the small inputs are used up, so they raise the size. */
static Input *propose(InputSearch *search, unsigned repeats)
{
    if (!search->n_drawn && !repeats)
        return input_simplest(search->arguments);
    unsigned size = 1 + (unsigned)sqrt(MIN(search->n_drawn, 4096)) + repeats * repeats / 8;
    unsigned roll = draw_below(search->draw, 8);
    const ParentPool *pool = roll < 2 && search->mismatching.inputs->len ? &search->mismatching
                             : roll < 4                                  ? &search->novel
                                                                         : NULL;
    return pool && pool->inputs->len
               ? draw_mutation(search->draw, pool_pick(pool, search->draw), size)
               : draw_input(search->draw, search->arguments, size);
}

/* Each step of risk makes an input four times rarer, so none is ruled out for good. */
static bool is_worth_its_risk(InputSearch *search, const Input *input)
{
    unsigned risk = input_cost_risk(search->cost, input);
    return !risk || !draw_below(search->draw, 1U << MIN(2 * risk, 24));
}

static bool add_to_batch(InputSearch *search)
{
    unsigned avoided = 0;
    for (unsigned repeats = 0; repeats < MAX_REPEATS;) {
        g_autoptr(Input) input = propose(search, repeats);
        if (avoided < MAX_AVOIDED && !is_worth_its_risk(search, input)) {
            avoided++;
            continue;
        }
        g_autofree char *encoded = input_encode(input);
        gsize hash = text_hash(encoded, strlen(encoded));
        if (g_hash_table_add(search->seen, GSIZE_TO_POINTER(hash))) {
            g_ptr_array_add(search->batch.inputs, g_steal_pointer(&input));
            g_ptr_array_add(search->batch.encoded, g_steal_pointer(&encoded));
            search->n_drawn++;
            return true;
        }
        repeats++;
    }
    return false;
}

const InputBatch *input_search_next(InputSearch *search)
{
    g_ptr_array_set_size(search->batch.inputs, 0);
    g_ptr_array_set_size(search->batch.encoded, 0);
    if (g_hash_table_size(search->seen) > MAX_SEEN)
        g_hash_table_remove_all(search->seen);
    /* Early feedback matters most, so batches start at one input. */
    guint64 count = CLAMP(search->n_drawn / 16, 1, MAX_BATCH);
    while (search->batch.inputs->len < count && add_to_batch(search))
        continue;
    return &search->batch;
}

void input_search_record(InputSearch *search, const Input *input, InputFeedback feedback)
{
    input_cost_record(search->cost, input, feedback.is_costly);
    if (feedback.is_mismatch)
        pool_add(&search->mismatching, input);
    if (feedback.is_new)
        pool_add(&search->novel, input);
}
