/* Two sets that run by turns, before a search between them: is one of them worse? No I/O. */
#pragma once
#include "stats/search/run.h"

#include <glib.h>

typedef struct {
    bool is_metric, higher_is_better;
    double smallest_change; /* as a rise from 0 of the rate, or as a share of the number */
} ContrastOptions;

typedef struct Contrast Contrast;

Contrast *contrast_new(ContrastOptions options);
void contrast_free(Contrast *contrast);

/* For a result. */
void contrast_add(Contrast *contrast, int side, const SearchRun *run);

Counts contrast_counts(const Contrast *contrast, int side);

typedef enum { CONTRAST_OPEN, CONTRAST_DIFFERS, CONTRAST_ALIKE } ContrastState;

/* Sets `worse` to a side if they differ. It is no proof: a rig that bursts can mislead it. */
ContrastState contrast_judge(const Contrast *contrast, int *worse);

/* Whether a result is a failure, or a number beyond the middle. */
bool contrast_is_hit(const Contrast *contrast, const SearchRun *run);
Counts contrast_hits(const Contrast *contrast, int side);

/* The number on that board that lies halfway between the sides; NaN if it has measured none. */
double contrast_middle(const Contrast *contrast, size_t board);
