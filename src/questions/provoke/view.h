#pragma once
#include "reports/render/document.h"

/* Of a ProvokeAnswer. */
void provoke_view(Document *doc, const void *answer);
