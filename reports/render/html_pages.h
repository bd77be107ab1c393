/* A page for each kind of answer. */
#pragma once
#include "reports/render/page.h"

void html_transitions(const json_t *answer, Page *page);
