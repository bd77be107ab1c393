#pragma once
#include "reports/render/page.h"

/* The answer of `run` and `report`, as text. */
void text_run(const json_t *answer, Page *page);

/* Parts of it that the HTML page shares. */
void text_run_provenance(const json_t *answer, Page *page);
void text_run_cautions(const json_t *answer, Page *page);
