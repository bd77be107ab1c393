#pragma once
#include "reports/render/document.h"

/* Of a CompareAnswer. */
void compare_view(Document *doc, const void *answer);
