/* Saves the outputs that `transitions` compared. */
#pragma once
#include "src/questions/transitions/state_outputs.h"

/* Writes DIR/TARGET/INDEX-COMMIT.log as each commit gave it, and .txt as it was compared.
 * `outputs` is NULL for a search of --rates, which is an error. */
bool outputs_export(const OutputSearch *outputs, const char *dir, GError **error);
