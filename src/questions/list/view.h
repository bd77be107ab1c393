#pragma once
#include "reports/render/document.h"

/* Of a ListAnswer. */
void list_view(Document *doc, const void *answer);
