/* Half a change often fails for a reason of its own, such as a name that it does not define. So
 * unless the user says which failure counts, it is the one that the whole change shows.
 *
 * A failure's symptoms are its failed cases; or else its step, with the exit status and the masked
 * line of the log that names a cause. */
#pragma once
#include "src/model/iteration.h"

typedef struct Symptoms Symptoms;

Symptoms *symptoms_new(void);
void symptoms_free(Symptoms *symptoms);

/* For every iteration. Those of an end show what the failure looks like. */
void symptoms_learn(Symptoms *symptoms, const Iteration *iteration, size_t point, bool is_end);

/* Whether a failure shares nothing with those of the ends. */
bool symptoms_are_foreign(const Symptoms *symptoms, const Iteration *iteration, size_t point);
