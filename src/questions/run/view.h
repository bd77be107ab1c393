#pragma once
#include "reports/render/document.h"

/* In a list of iterations, so many ranges are shown before "...". */
enum { RANGES_SHOWN = 12 };

/* Of a RunAnswer. For a page, it must have its timeline. */
void run_view(Document *doc, const void *answer);
/* The last lines of the text, which end with the verdict. */
void run_view_ending(Document *doc, const void *answer);

/* Of the settings of a session, as JSON. The text is itself a steps file. */
void dry_run_view(Document *doc, const void *settings);
