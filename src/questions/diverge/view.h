#pragma once
#include "reports/render/page.h"

/* Of diverge_answer(). */
void text_diverge(const json_t *answer, Page *page);

/* Parts of it that the HTML page shares. An ending's detail follows its words directly. */
const char *text_diverge_kind(const char *kind);
const char *text_diverge_ending(const char *ending);
void text_diverge_counts(const json_t *answer, Page *page);
void text_diverge_conclusion(const json_t *answer, Page *page);
