/* The part of the answer of `bisect` about submodules that the culprit moves. */
#pragma once
#include "reports/render/document.h"
#include "src/questions/bisect/answer.h"

/* It writes nothing if no submodule was searched. */
void bisect_inner_view(Document *doc, const BisectAnswer *answer);

/* The line of progress. `standing` is that of the inner search. */
char *bisect_inner_status(const InnerSearch *inner, const BisectAnswer *standing);
