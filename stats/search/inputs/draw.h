/* Draws random inputs, and mutates them. The same seed and calls give the same inputs. */
#pragma once
#include "stats/search/inputs/value.h"

#include <stdint.h>

typedef struct Draw Draw;

Draw *draw_new(uint32_t seed);
void draw_free(Draw *draw);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draw, draw_free)

/* A number, string, binary or atom from the source, as the adapter protocol writes it. */
void draw_add_constant(Draw *draw, const char *encoded);

/* From 0 to `count` - 1. */
unsigned draw_below(Draw *draw, unsigned count);

/* `size`, from 1 up, bounds most numbers and lengths. Boundary values and wide numbers appear
 * from DRAW_WIDE_SIZE on. */
enum { DRAW_WIDE_SIZE = 8 };
Input *draw_input(Draw *draw, const InputType *type, unsigned size);
Input *draw_mutation(Draw *draw, const Input *parent, unsigned size);
