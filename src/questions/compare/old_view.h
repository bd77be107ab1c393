/* The answers of `compare` and `plan`, as text. */
#pragma once
#include "reports/render/page.h"

void text_compare(const json_t *answer, Page *page);

/* Parts of a comparison that the HTML page shares. */
void text_compare_sides(const json_t *answer, Page *page);
void text_compare_conclusion(const json_t *answer, Page *page);
