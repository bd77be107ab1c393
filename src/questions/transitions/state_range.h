/* The commits of a `transitions` search, as its report's header keeps them. */
#pragma once
#include "reports/file/report.h"
#include "stats/search/strands.h"

typedef struct {
    json_t *commits; /* [id, subject], and true for a merge; the trunk's come first, in order */
    size_t n_commits, n_trunk;
    GArray *strands;
    GHashTable *index; /* private */
} SearchRange;

/* Sets "commits", "trunk" and "branches". `describe` gives the row of an index of
 * `strands`. */
void search_range_store(json_t *header, const GArray *strands,
                        json_t *(*describe)(size_t commit, void *context), void *context);

SearchRange *search_range_load(const json_t *header, GError **error);
void search_range_free(SearchRange *range);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SearchRange, search_range_free)

/* NO_COMMIT for one that is not in the range. Takes NULL. */
size_t search_range_find(const SearchRange *range, const char *id);
const char *search_range_id(const SearchRange *range, size_t commit);
const char *search_range_subject(const SearchRange *range, size_t commit);

/* {older, newer, subject, is_merge, between}, and "merged_by" on a branch. The subject and
 * "is_merge" are the newer one's. */
json_t *search_range_pair(const SearchRange *range, const Strand *strand, size_t older_position,
                          size_t newer_position);

/* What a search has cost. */
typedef struct {
    uint64_t runs, builds;
    double seconds, build_seconds; /* of all workers together, with the checkouts */
    GArray *busy;                  /* private */
} SearchCost;

void search_cost_add(SearchCost *cost, const Iteration *iteration);
void search_cost_clear(SearchCost *cost);

/* Whether it got as far as a test step. */
bool search_iteration_tested(const Iteration *iteration);

/* False for one that a lab fault or a yield cut short, which says nothing of its commit.
 * An abort that is the commit's own doing has "commit_aborts" in its data. */
bool search_iteration_counts(const Iteration *iteration);

/* The time that an iteration spent on steps that run once per visit. */
double setup_seconds(const Iteration *iteration);

/* The keys that every answer of `transitions` has, with empty lists. */
json_t *search_answer_new(const Report *report, const SearchRange *range, const SearchCost *cost);
