/* The answer of `transitions`, for a terminal. */
#pragma once
#include "reports/render/page.h"

void text_transitions(const json_t *answer, Page *page);

/* Parts of it that the HTML page shares. */
void text_transitions_headline(const json_t *answer, Page *page);
void text_transitions_cost(const json_t *answer, Page *page);
void text_transitions_problems(const json_t *answer, Page *page);
void text_transitions_limits(const json_t *answer, Page *page);
