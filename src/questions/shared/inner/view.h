/* The words about a submodule that answers on failures and on a metric share. */
#pragma once
#include "reports/render/document.h"
#include "src/base/json.h"
#include "src/model/map.h"

/* The heading for a "submodule" record, and its problem if it has one. */
void inner_heading_view(Document *doc, const json_t *record);

/* What follows the line that names an inner commit. */
void inner_commit_view(Document *doc, const Map *map, size_t point);

/* For a search that found a change unlike the culprit's, at that commit. */
void inner_other_change_view(Document *doc, const char *id, const char *before, const char *after);
