#pragma once
#include "src/questions/shared/levels/answer.h"

/* Of a MetricAnswer. */
void metric_search_view(Document *doc, const void *answer);

/* One line on a search that is under way. */
char *metric_search_status(const MetricSearch *search, const Map *map);
