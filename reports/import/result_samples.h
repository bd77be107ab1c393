/* A file of hyperfine's holds many runs, each of them a process of its own. */
#pragma once
#include "steps/parsers/results.h"

/* Of Results: the first sample of each benchmark, then the second, and so on. */
GPtrArray *results_split_runs(const Results *results);
