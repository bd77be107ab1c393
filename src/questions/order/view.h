#pragma once
#include "reports/render/page.h"

/* Renders order_answer(). */
void text_order(const json_t *answer, Page *page);

/* Why no culprit was found, in one line, and then advice. */
void text_order_reason(const json_t *answer, Page *page);
