#pragma once
#include "reports/count/comparison.h"
#include "reports/render/document.h"

/* The two sides, the tables and the conclusion. On a page, the words go on the card and the tables
 * into sections; the headline and the verdict are the caller's. */
void comparison_view(Document *doc, const Comparison *comparison);
