/* A resumed search tries again the points that an earlier command could not test, since the user
 * may have mended something. No I/O. */
#pragma once
#include "stats/search/search.h"

typedef struct SecondTries SecondTries;

/* Borrows the search. */
SecondTries *second_tries_new(const Search *search);
void second_tries_free(SecondTries *tries);

/* For every run. */
void second_tries_record(SecondTries *tries, const SearchRun *run);

/* For when nothing else is left to run: such a point, the ends first. NO_POINT once each has had
 * its try, or a few have failed again. */
size_t second_tries_next(SecondTries *tries);
