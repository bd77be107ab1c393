#include "stats/search/inputs/search.h"

#include "stats/search/inputs/cost.h"
#include "stats/search/inputs/guided.h"
#include "stats/search/inputs/trace.h"

#include <math.h>
#include <string.h>

enum {
    MAX_BATCH = 256,
    MAX_REPEATS = 3000, /* in a row, before the inputs count as used up */
    MAX_AVOIDED = 200,  /* in a row, before a risky input is taken after all */
    MAX_SEEN = 1 << 22, /* inputs remembered, which bounds memory */
    MAX_PARENTS = 512,  /* in each pool but that of the inputs that ran new code */
    MAX_COVERING = 8192,
    MAX_PARENT_NODES = 300, /* so that generations do not grow without end */
    MAX_COVERING_NODES = 2 * INPUT_MAX_LENGTH,
    HINT_TRIES = 3,
    MANY_WAYS = 32,
    PICK_TRIES = 8,
    SMALL_NODES = 16, /* an input of N times as many is taken one time in N */
};

typedef struct {
    GPtrArray *inputs;
    unsigned n_added, capacity, most_nodes;
} ParentPool;

typedef struct {
    unsigned parent; /* its place among the covering inputs */
    const char *operands;
} InputHint;

struct InputSearch {
    const InputType *arguments;
    Draw *draw;
    InputCost *cost;
    ParentPool novel, mismatching, covering, on_target;
    GPtrArray *examples;
    unsigned n_examples_used;
    GArray *hints; /* of InputHint */
    GStringChunk *hint_texts;
    guint64 n_hints_tried;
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
        .novel = { input_array_new(), 0, MAX_PARENTS, MAX_PARENT_NODES },
        .mismatching = { input_array_new(), 0, MAX_PARENTS, MAX_PARENT_NODES },
        .covering = { input_array_new(), 0, MAX_COVERING, MAX_COVERING_NODES },
        .on_target = { input_array_new(), 0, MAX_PARENTS, MAX_COVERING_NODES },
        .examples = input_array_new(),
        .hints = g_array_new(false, false, sizeof(InputHint)),
        .hint_texts = g_string_chunk_new(4096),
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
    g_ptr_array_unref(search->covering.inputs);
    g_ptr_array_unref(search->on_target.inputs);
    g_ptr_array_unref(search->examples);
    g_array_unref(search->hints);
    g_string_chunk_free(search->hint_texts);
    g_hash_table_unref(search->seen);
    g_ptr_array_unref(search->batch.inputs);
    g_ptr_array_unref(search->batch.encoded);
    g_free(search);
}

static bool pool_add(ParentPool *pool, const Input *input)
{
    g_autoptr(Input) copy = input_copy(input);
    g_autoptr(GPtrArray) nodes = input_nodes(copy);
    if (nodes->len > pool->most_nodes)
        return false;
    unsigned place = pool->n_added++ % pool->capacity;
    if (place < pool->inputs->len)
        input_replace(pool->inputs->pdata[place], g_steal_pointer(&copy));
    else
        g_ptr_array_add(pool->inputs, g_steal_pointer(&copy));
    return true;
}

void input_search_add_example(InputSearch *search, Input *example)
{
    g_ptr_array_add(search->examples, example);
}

static unsigned count_nodes(const Input *input, unsigned most)
{
    unsigned count = 1;
    for (unsigned i = 0; input->items && i < input->items->len && count < most; i++)
        count += count_nodes(input_item(input, i), most - count);
    return count;
}

/* Small inputs are quick to run, and easy to change where it matters. */
static bool is_small_enough(Draw *draw, const Input *input)
{
    unsigned most = SMALL_NODES * MAX_COVERING_NODES / (1 + draw_below(draw, MAX_COVERING_NODES));
    return count_nodes(input, most) < most;
}

/* Favours the latest, and the small. */
static const Input *pool_pick(const ParentPool *pool, Draw *draw)
{
    const Input *picked = NULL;
    for (unsigned tries = 0; tries < PICK_TRIES; tries++) {
        unsigned age = draw_below(draw, 1 + draw_below(draw, pool->inputs->len));
        picked = pool->inputs->pdata[(pool->n_added - 1 - age) % pool->capacity];
        if (is_small_enough(draw, picked))
            break;
    }
    return picked;
}

/* Each hint has a few turns in order, and then others by chance. */
static Input *follow_hint(InputSearch *search)
{
    guint64 turn = search->n_hints_tried / HINT_TRIES;
    bool is_due = turn < search->hints->len && draw_below(search->draw, 4);
    search->n_hints_tried += is_due;
    unsigned age = draw_below(search->draw, 1 + draw_below(search->draw, search->hints->len));
    const InputHint *hint =
        &g_array_index(search->hints, InputHint, is_due ? turn : search->hints->len - 1 - age);
    const Input *parent = search->covering.inputs->pdata[hint->parent];
    return is_due || is_small_enough(search->draw, parent)
               ? guided_by_hint(search->draw, parent, hint->operands)
               : NULL;
}

static Input *mutate(InputSearch *search, const Input *parent, unsigned size)
{
    Draw *draw = search->draw;
    if (!search->covering.inputs->len || draw_below(draw, 4))
        return draw_mutation(draw, parent, size);
    const Input *donor = draw_below(draw, 2) ? parent : pool_pick(&search->covering, draw);
    g_autoptr(Input) child = guided_by_donor(draw, parent, donor);
    if (child && draw_below(draw, 2))
        return g_steal_pointer(&child);
    return draw_mutation(draw, child ? child : parent, size);
}

/* NULL: draw afresh. A pool that is empty leaves its turns to that. */
static const Input *pick_parent(InputSearch *search)
{
    /* Code with few ways through it gives little to go by, and so gets more fresh inputs. */
    unsigned roll = draw_below(search->draw, search->covering.inputs->len < MANY_WAYS ? 28 : 16);
    if (roll == 12 && search->examples->len)
        return search->examples->pdata[draw_below(search->draw, search->examples->len)];
    const ParentPool *pool = roll < 2 && search->mismatching.inputs->len ? &search->mismatching
                             : roll < 4                                  ? &search->novel
                             : roll < 6 && search->on_target.inputs->len ? &search->on_target
                             : roll < 12                                 ? &search->covering
                                                                         : NULL;
    return pool && pool->inputs->len ? pool_pick(pool, search->draw) : NULL;
}

/* Repeats show that the small inputs are used up, so they raise the size. */
static Input *propose(InputSearch *search, unsigned repeats)
{
    if (search->n_examples_used < search->examples->len)
        return input_copy(search->examples->pdata[search->n_examples_used++]);
    if (!search->n_drawn && !repeats)
        return input_simplest(search->arguments);
    unsigned size = 1 + (unsigned)sqrt(MIN(search->n_drawn, 4096)) + repeats * repeats / 8;
    bool has_new_hints = search->n_hints_tried / HINT_TRIES < search->hints->len;
    Input *hinted = search->hints->len && !draw_below(search->draw, has_new_hints ? 3 : 12)
                        ? follow_hint(search)
                        : NULL;
    const Input *parent = hinted ? NULL : pick_parent(search);
    return hinted   ? hinted
           : parent ? mutate(search, parent, size)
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
        bool is_example = search->n_examples_used < search->examples->len;
        g_autoptr(Input) input = propose(search, repeats);
        if (!is_example && avoided < MAX_AVOIDED && !is_worth_its_risk(search, input)) {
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
        repeats += !is_example;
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
    if (feedback.is_on_target)
        pool_add(&search->on_target, input);
    if (!feedback.is_covering || !pool_add(&search->covering, input))
        return;
    for (char **text = feedback.hints; text && *text; text++) {
        InputHint hint = { (search->covering.n_added - 1) % MAX_COVERING,
                           g_string_chunk_insert_const(search->hint_texts, *text) };
        g_array_append_val(search->hints, hint);
    }
}
