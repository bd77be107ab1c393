#pragma once
#include "reports/render/page.h"

/* The part of a run's answer that is about cases, groups of failures, clusters and artifacts. */
void text_cases(const json_t *answer, Page *page);

/* One of the answer's "clusters". */
void text_cluster(const json_t *cluster, Page *page);
