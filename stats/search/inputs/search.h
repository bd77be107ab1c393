/* Chooses the inputs to try: examples and small ones first, then mutations of those that ran new
 * code or showed something new, and few of those that look costly. No I/O: the same seed and
 * feedback replay it. */
#pragma once
#include "stats/search/inputs/draw.h"

typedef struct InputSearch InputSearch;

typedef struct {
    bool is_new; /* its trace was of a shape not seen before */
    bool is_mismatch;
    bool is_costly;
    bool is_covering;  /* it took a way through the code that no input had */
    bool is_on_target; /* it was the first to run a changed line */
    char **hints;      /* the operands of its comparisons, as for guided_by_hint(); may be NULL */
} InputFeedback;

typedef struct {
    GPtrArray *inputs;  /* of Input */
    GPtrArray *encoded; /* of strings */
} InputBatch;

/* `arguments` is a tuple type. It and `draw` must outlive the search. */
InputSearch *input_search_new(const InputType *arguments, Draw *draw);
void input_search_free(InputSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InputSearch, input_search_free)

/* Takes an input to try before any that is drawn, and to mutate. */
void input_search_add_example(InputSearch *search, Input *example);

/* Inputs that have not come before, borrowed until the next call. Empty once no new one can be
 * found. */
const InputBatch *input_search_next(InputSearch *search);

void input_search_record(InputSearch *search, const Input *input, InputFeedback feedback);
