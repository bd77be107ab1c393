#pragma once
#include "reports/render/page.h"

/* The answer of `bisect`, as text. */
void text_bisect(const json_t *answer, Page *page);

/* One line on a search under way, which last ran `commit` (NULL before its first run). */
char *text_bisect_status(const json_t *standing, const char *commit, unsigned jobs);

/* Parts of the answer that the HTML page shares. */
const char *text_bisect_reason(const json_t *answer);
void text_bisect_effort(const json_t *answer, Page *page);
void text_bisect_cautions(const json_t *answer, Page *page);
