/* Shrinks an input to a simplest one that still shows what it showed. No I/O. */
#pragma once
#include "stats/search/inputs/value.h"

typedef struct InputShrink InputShrink;

InputShrink *input_shrink_new(const Input *input);
void input_shrink_free(InputShrink *shrink);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InputShrink, input_shrink_free)

/* A simpler input to try, encoded, and borrowed until the next call. None comes twice. NULL when
 * no simpler one is left. */
const char *input_shrink_next(InputShrink *shrink);

/* The same, not encoded. Tests judge candidates by this, since only the shims can decode one. */
const Input *input_shrink_candidate(const InputShrink *shrink);

/* The last one still shows it: go on from there. */
void input_shrink_accept(InputShrink *shrink);
