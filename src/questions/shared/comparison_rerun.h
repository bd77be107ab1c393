/* Two stored runs cannot show that the code made their difference. `compare` can, by running both
 * commits in a random order, and this gives the command for that. */
#pragma once
#include "reports/count/comparison.h"

/* Whether the sides ran apart, and differ significantly or in a way that the rig may explain. */
bool rerun_is_advised(const Comparison *comparison);

/* NULL unless it is advised, and if both sides are of one commit. What the sides do not tell is
 * written OLD, NEW and FILE. */
char *rerun_command(const Comparison *comparison);
