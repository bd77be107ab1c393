/* A short difference between two outputs, in time proportional to their size. */
#pragma once
#include "src/base/json.h"

/* {"lines": ["-gone", "+come"], "removed", "added", "omitted"}. At most `limit` lines are given,
 * shared between the two signs. They are printable, and a long one is cut around the change. */
json_t *output_diff(const GString *older, const GString *newer, size_t limit);
