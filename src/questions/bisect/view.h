#pragma once
#include "src/questions/bisect/answer.h"

/* Of a BisectAnswer. */
void bisect_view(Document *doc, const void *answer);

/* One line on a search under way, which last ran `commit` (or NO_POINT). */
char *bisect_status(const BisectAnswer *standing, size_t commit, unsigned jobs);

/* For an answer that is undecided. */
const char *bisect_why_undecided(const BisectAnswer *answer);
