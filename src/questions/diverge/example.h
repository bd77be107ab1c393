/* Turns the first case of a kind into the example that the report shows for it. */
#pragma once
#include "src/questions/diverge/judge.h"

/* Shrinks `input`, unless that is NULL. An interruption while shrinking gives the case as found. */
json_t *example_make(Judge *judge, const Judged *found, const Input *input, GError **error);
