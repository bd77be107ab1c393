/* A comparison as JSON, for `compare`, `run --baseline` and `replay`. See docs/compare.md. */
#pragma once
#include "reports/count/comparison.h"

json_t *comparison_to_json(const Comparison *comparison);
