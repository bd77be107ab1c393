/* A page for each kind of answer. */
#pragma once
#include "reports/render/page.h"

/* Also for a replay. The answer must hold the "history" of run_history_add(). */
void html_run(const json_t *answer, Page *page);
void html_bisect(const json_t *answer, Page *page);
void html_transitions(const json_t *answer, Page *page);
