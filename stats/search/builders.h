/* Builds that all workers share, and the builders that make them ahead of need. No I/O.
 *
 * This is for a search with `shares_builds`. A worker may still ask for any point: it then waits
 * for the build, or makes it. So nothing here bears on an answer, and a replay needs none of it. */
#pragma once
#include "stats/search/search.h"

/* Sets `shares_builds`, while no worker or builder is busy. */
void search_share_builds(Search *search, size_t n_builders);

/* Clears it, at any time. Each worker is taken to have built its last point for itself. */
void search_end_sharing(Search *search);

/* The cache has this point, whoever built it; or has it no longer. */
void search_note_kept(Search *search, size_t point, bool is_clean);
void search_note_evicted(Search *search, size_t point);

/* What an idle builder should build. False if there is nothing for now: ask again after the next
 * run or build. */
bool search_next_build(Search *search, size_t builder, SearchBuild *build);

/* Ask after each run. False if the builder should drop its build, of which that share is done. */
bool search_build_is_wanted(Search *search, size_t builder, double share_done);

typedef enum { BUILD_MADE, BUILD_FAILED, BUILD_DROPPED } BuildEnd;

/* A build that is made is noted as kept. One that failed is left to the workers. */
void search_end_build(Search *search, size_t builder, BuildEnd end);

/* For strategies: whether a builder could give the workers something that they lack. It cannot if
 * the build is kept, is under way or has failed. */
bool search_lacks_build(const Search *search, SearchBuild build);

/* For `wish_build`: makes it the wish, if it is lacking and worth more. */
void search_weigh_build(const Search *search, BuildWish *wish, size_t rival, SearchBuild build,
                        double worth);

/* A new array of the points that are kept, in order. With `or_coming`, also those being built. */
GArray *search_shared_points(const Search *search, bool or_coming);
