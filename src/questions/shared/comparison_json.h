/* A comparison as JSON, for `compare`, `run --baseline` and `replay`. See docs/compare.md. */
#pragma once
#include "reports/count/comparison.h"

json_t *comparison_to_json(const Comparison *comparison);

/* Null for 0, by which stats/power.h says that no number of runs will do. */
json_t *runs_to_json(uint64_t runs);
