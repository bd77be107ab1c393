#pragma once
#include "reports/render/document.h"
#include "src/questions/reduce/answer.h"

void reduce_view(Document *doc, const void *answer);

/* One line, for a search under way. */
char *reduce_status(const ReduceState *state);
