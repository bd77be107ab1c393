/* Learns which inputs are likely to be costly (to time out, say), from the sign, size and parity
 * of each argument. */
#pragma once
#include "stats/search/inputs/value.h"

typedef struct InputCost InputCost;

/* Free it with g_free(). */
InputCost *input_cost_new(unsigned n_arguments);

void input_cost_record(InputCost *cost, const Input *arguments, bool was_costly);

/* 0 for an input like those that went well. It rises with each costly input like this one. */
unsigned input_cost_risk(const InputCost *cost, const Input *arguments);
