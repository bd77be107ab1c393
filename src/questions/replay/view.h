#pragma once
#include "reports/render/page.h"

/* The answer of `replay`: that of a run, then how it differs from the original. */
void text_replay(const json_t *answer, Page *page);

/* Just how it differs. */
void text_replay_changes(const json_t *answer, Page *page);
