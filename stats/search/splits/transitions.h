/* Finds every commit where an output changed, by splitting each stretch whose ends differ. No I/O.
 * One visit to a commit gives a state on every channel, so all of them share each build. */
#pragma once
#include "stats/search/strands.h"

#include <stdbool.h>

/* Equal outputs have equal states. This one stands for a commit that cannot be tested. */
enum { STATE_UNKNOWN = 0 };
typedef uint32_t OutputState;

typedef struct {
    size_t n_commits;
    size_t n_channels;
    bool all;       /* visit every commit */
    size_t samples; /* visits to spend in stretches of the trunk whose ends agree */
} TransitionOptions;

typedef struct TransitionSearch TransitionSearch;

/* Keeps a reference to `strands`. A branch is searched once its merge is seen to change a state. */
TransitionSearch *transition_search_new(GArray *strands, const TransitionOptions *options);
void transition_search_free(TransitionSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TransitionSearch, transition_search_free)

typedef struct {
    size_t commit;
    bool sample; /* it spends one of the samples */
} Visit;

/* The next commit to visit, which is then outstanding. False if there is none for now: the search
 * is over if none is outstanding either. `n_workers` is how many visits can go on at once. */
bool transition_search_next(TransitionSearch *search, size_t n_workers, Visit *visit);

/* One state per channel. The visit need not come from transition_search_next(), and a commit may
 * be recorded again when its states are revised. */
void transition_search_record(TransitionSearch *search, Visit visit, const OutputState *states);

/* For each strand, whether it is searched on that channel. Free it with g_free(). */
bool *transition_search_strands(const TransitionSearch *search, size_t channel);

/* Both sides of each change that is located, the older first, as an array of size_t. */
GArray *transition_search_borders(const TransitionSearch *search);

/* Gives up an outstanding visit, which may be proposed again. */
void transition_search_drop(TransitionSearch *search, size_t commit);
