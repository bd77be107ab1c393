#pragma once
#include "reports/render/page.h"

/* The "runs" of an answer: as a table, with every property, or as the value of its "property". */
void text_monitor_list(const json_t *answer, Page *page);
void text_monitor_status(const json_t *answer, Page *page);
void text_monitor_property(const json_t *answer, Page *page);
