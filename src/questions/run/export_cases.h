/* The report options that write files about cases and artifacts. */
#pragma once
#include "reports/count/case_filter.h"

/* `export-db`. An iteration that the file already holds is replaced. */
bool case_export_db(CaseFilter *filter, const Selection *selection, const Tally *tally,
                    GError **error);

/* `show-artifact-dirs`, which sets "artifacts" in the answer, and `dump-artifact-dirs`. */
bool case_export_artifacts(json_t *answer, CaseFilter *filter, const Selection *selection,
                           GError **error);
