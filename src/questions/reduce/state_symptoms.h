/* Part of a change often fails for a reason of its own, such as a name that it does not define. So
 * unless the user says which failure counts, it is the one that all items show, or else none.
 *
 * A failure's symptoms are its step and exit status. In more detail, they are its failed cases, or
 * else include the masked line of the log that names a cause. */
#pragma once
#include "src/model/iteration.h"

typedef struct Symptoms Symptoms;

/* `quotable` lists the items that a message may quote, or is NULL. Their words do not count. */
Symptoms *symptoms_new(const json_t *quotable);
void symptoms_free(Symptoms *symptoms);

/* For every iteration. */
void symptoms_learn(Symptoms *symptoms, const Iteration *iteration, size_t point);

/* Whether a failure shares nothing with the one that counts. */
bool symptoms_are_foreign(const Symptoms *symptoms, const Iteration *iteration, size_t point);
