#pragma once
#include "reports/count/comparison.h"
#include "reports/render/document.h"

/* The two sides, the tables and the conclusion. On a page, the words go on the card and the tables
 * into sections; the headline and the verdict are the caller's. */
void comparison_view(Document *doc, const Comparison *comparison);

/* The cases that fail or err on the new side, and have no results on the old. */
typedef struct {
    size_t count;
    const char *worst; /* the name of the one with the highest rate */
    Counts counts;     /* its own; errors count as failures */
} NewFailures;

NewFailures comparison_new_failures(const Comparison *comparison);
