/* Mutations that have more than chance to go on: what the code compared, and other inputs. */
#pragma once
#include "stats/search/inputs/draw.h"

/* `hint` is the two operands of a comparison that the parent led to, as the adapter protocol writes
 * them. Puts one where the parent has the other. NULL if there is no place for either. */
Input *guided_by_hint(Draw *draw, const Input *parent, const char *hint);

/* Copies a part of the donor, which may be the parent itself, to a place in the parent that it
 * fits. NULL if it finds none. */
Input *guided_by_donor(Draw *draw, const Input *parent, const Input *donor);
