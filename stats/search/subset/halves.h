/* Once all items and none seem alike: does a mix differ from them? No I/O.
 *
 * It goes through two halves for each bit of an item's number. So for any two items, some half has
 * the first and lacks the second. Each half runs until Wald's test tells it from the ends, or
 * excludes a large difference. */
#pragma once
#include "stats/search/subset/contrast.h"
#include "stats/search/subset/set.h"

typedef struct Halves Halves;

/* Takes `ends`, the contrast that found them alike. */
Halves *halves_new(guint n_items, Contrast *ends, ContrastOptions options);
void halves_free(Halves *halves);

/* NULL after the last. */
const TestSet *halves_current(const Halves *halves);

/* For a result of the current half, which may be its last. True if the half seems to differ. */
bool halves_add(Halves *halves, const SearchRun *run);

/* Goes on to the next. */
void halves_pass(Halves *halves, bool is_broken);

/* A board that has measured neither end must run one first. */
bool halves_need_end(const Halves *halves, size_t board);
void halves_add_end(Halves *halves, const SearchRun *run);

/* For setting a half against an end: the smallest change is larger. */
ContrastOptions halves_contrast_options(const Halves *halves);

/* Whether so many were broken that the others say too little. */
bool halves_lack_results(const Halves *halves);
