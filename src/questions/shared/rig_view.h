/* What a search says of an unsteady rig. */
#pragma once
#include "reports/file/report.h"
#include "reports/render/table.h"
#include "stats/search/culprit/misfit.h"

/* When the change's iteration started, in milliseconds since the epoch. Leaves it if there is none.
 */
bool rig_change_start(RigChange change, const Report *report, int64_t *start_ms, GError **error);

void rig_view(Document *doc, RigKind kind, RigChange change, int64_t start_ms);

/* What building one commit twice has shown. `found_none` says that the answer is "no change". */
void rebuild_view(Document *doc, Rebuild rebuild, bool found_none);

/* An object with "kind" and "change". */
json_t *rig_to_json(RigKind kind, RigChange change, int64_t start_ms);

/* Whether two points have clean kept builds in the report, and all of those are identical. */
bool same_outputs_read(const Report *report, const char *first, const char *second, bool *same,
                       GError **error);
