#pragma once
#include "reports/render/page.h"

/* A line for each of the "boards" that stands out. */
void text_bad_boards(const json_t *answer, Page *page);
