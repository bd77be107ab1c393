/* Whether a search with no checkout may have tested one build all along. If so, ends that seem
 * alike prove nothing, and the answer is "undecided". */
#pragma once
#include "reports/file/report.h"
#include "reports/render/document.h"

typedef enum {
    STALE_NONE,
    STALE_NEVER_CLEANED, /* it ran in place, and only git can tell sources from products */
    STALE_SAME_BUILD,    /* the build left the same files at both ends */
} StaleDoubt;

StaleDoubt stale_doubt_read(const Report *report);

/* The "reason" of an answer; NULL for STALE_NONE. */
const char *stale_doubt_name(StaleDoubt doubt);

/* What follows "Undecided: ". */
#define STALE_HEADLINE "the ends seem alike, but builds may be stale"

/* The cause and the next step; nothing for STALE_NONE. */
void stale_doubt_view(Document *doc, StaleDoubt doubt);
