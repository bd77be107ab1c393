/* Sets of iteration ids, for counting each iteration once however many reports hold it. */
#pragma once
#include "src/base/spans.h"
#include "src/model/iteration.h"

typedef struct IdSet IdSet;

IdSet *id_set_new(void);
void id_set_free(IdSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IdSet, id_set_free)

/* Takes a batch of iterations, as a BatchFunc gets it, and tells how many are new. They are
 * remembered from the next id_set_settle() on: a single report holds no id twice. */
uint64_t id_set_claim(IdSet *set, const Iteration *like, const Spans *numbers);
bool id_set_claim_one(IdSet *set, const Iteration *iteration);
bool id_set_has(const IdSet *set, const Iteration *iteration);

/* Call it after each report. */
void id_set_settle(IdSet *set);
