/* The report options that write files about cases and artifacts. */
#pragma once
#include "src/questions/run/answer.h"

/* `export-db`. An iteration that the file already holds is replaced. */
bool case_export_db(const RunAnswer *answer, GError **error);

/* `show-artifact-dirs`, which lists them in the answer, and `dump-artifact-dirs`. */
bool case_export_artifacts(RunAnswer *answer, GError **error);
