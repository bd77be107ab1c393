#pragma once
#include "reports/render/document.h"

/* Of a PlanAnswer. */
void plan_view(Document *doc, const void *answer);
