/* The strategy that follows changes of output: what each worker visits or repeats. No I/O. */
#pragma once
#include "src/questions/transitions/state_outputs.h"

/* Becomes the strategy of `outputs->search`. With `has_boards`, each worker is a board. */
void outputs_strategy_start(OutputSearch *outputs, bool has_boards);

/* Whether the worker's run of that commit spends one of the samples. */
bool outputs_strategy_is_sample(const OutputSearch *outputs, size_t worker, size_t commit);
