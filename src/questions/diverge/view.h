#pragma once
#include "reports/render/document.h"

/* Of a DivergeAnswer. */
void diverge_view(Document *doc, const void *answer);
