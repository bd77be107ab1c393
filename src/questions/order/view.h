#pragma once
#include "reports/render/document.h"

/* Of an OrderAnswer. */
void order_view(Document *doc, const void *data);
