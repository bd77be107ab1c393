/* Text to insert around the tokens of a C file. */
#pragma once
#include "steps/languages/c/source.h"

typedef struct {
    const CSource *source;
    GString **before, **after; /* for each token */
} Edits;

Edits edits_start(const CSource *source);

/* What is to be inserted there, for the caller to add to. */
GString *edit_at(GString **edits, int index);

/* Ends the edits, and gives the edited text. */
char *edits_apply(Edits *edits);
