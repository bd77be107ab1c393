#pragma once
#include "reports/render/page.h"

/* The answer of `list`, as text. */
void text_list(const json_t *answer, Page *page);
