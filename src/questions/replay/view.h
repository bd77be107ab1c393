#pragma once
#include "reports/render/document.h"

/* Of a ReplayAnswer. */
void replay_view(Document *doc, const void *answer);
void replay_view_ending(Document *doc, const void *answer);
