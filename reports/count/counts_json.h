/* Counts and intervals as answers give them. */
#pragma once
#include "src/base/spans.h"
#include "stats/counts.h"
#include "stats/interval.h"

/* {passed, failed} */
json_t *counts_to_json(Counts counts);

/* [low, high] */
json_t *interval_to_json(Interval interval);

/* Sets "rate", which is null if nothing was judged, and its 95% "interval". */
void json_set_rate(json_t *object, Counts counts);

/* "1,3-5" */
json_t *spans_to_json(const Spans *numbers);
