/* Saves the outputs that `transitions` compared. */
#pragma once
#include "src/questions/transitions/state_outputs.h"

/* Writes DIR/TARGET/INDEX-COMMIT.log as each commit gave it, and .txt as it was compared. */
bool outputs_export(const Survey *survey, const char *dir, GError **error);
