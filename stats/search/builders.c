#include "stats/search/builders.h"

#include <math.h>

/* A build is dropped once another is worth this many times as much for the time that it needs. */
static const double DROP_FOR = 1.5;

void search_share_builds(Search *search, size_t n_builders)
{
    search->options.shares_builds = true;
    search->options.n_builders = n_builders;
    search->builders = g_renew(SearchBuild, search->builders, n_builders);
    for (size_t i = 0; i < n_builders; i++)
        search->builders[i] = (SearchBuild){ .point = NO_POINT };
}

void search_note_kept(Search *search, size_t point, bool is_clean)
{
    search->shared[point] = MAX(search->shared[point], is_clean ? SHARED_CLEAN : SHARED_KEPT);
}

void search_note_evicted(Search *search, size_t point)
{
    search->shared[point] = SHARED_NONE;
}

static bool serves(SearchBuild made, SearchBuild wanted)
{
    return made.point == wanted.point && (made.clean || !wanted.clean);
}

static size_t count_makers(const Search *search)
{
    return search->options.n_builders + search->options.n_workers;
}

/* The builders come first, and then the workers. */
static SearchBuild coming_from(const Search *search, size_t maker)
{
    size_t n_builders = search->options.n_builders;
    return maker < n_builders ? search->builders[maker]
                              : search_worker_build(search, maker - n_builders);
}

bool search_lacks_build(const Search *search, SearchBuild build)
{
    if (build.point == NO_POINT || search->shared[build.point] == SHARED_FAILED ||
        search_has_built(search, NO_WORKER, build.point, build.clean) ||
        policy_is_untestable(search->policy, build.point))
        return false;
    for (size_t i = 0; i < count_makers(search); i++)
        if (serves(coming_from(search, i), build))
            return false;
    return true;
}

GArray *search_shared_points(const Search *search, bool or_coming)
{
    GArray *points = g_array_new(false, false, sizeof(size_t));
    for (size_t point = 0; search->options.shares_builds && point < search->graph->n_points;
         point++)
        if (search->shared[point] >= SHARED_KEPT)
            g_array_append_val(points, point);
    for (size_t i = 0; or_coming && i < count_makers(search); i++) {
        size_t point = coming_from(search, i).point;
        if (point != NO_POINT)
            g_array_append_val(points, point);
    }
    return points;
}

/* Every search needs its ends. */
static BuildWish wish(const Search *search, size_t rival)
{
    if (search->strategy.wish_build)
        return search->strategy.wish_build(search->strategy.self, rival);
    SearchBuild end = { search->graph->old_end, true };
    if (!search_lacks_build(search, end))
        end.point = search->graph->new_end;
    return (BuildWish){ end, 1, .rival_worth = 1 };
}

bool search_next_build(Search *search, size_t builder, SearchBuild *build)
{
    if (search_is_out_of_budget(search))
        return false;
    BuildWish best = wish(search, NO_POINT);
    if (!search_lacks_build(search, best.build))
        return false;
    best.build.clean |= search->options.always_clean || search->options.clean_builds;
    search->builders[builder] = *build = best.build;
    return true;
}

bool search_build_is_wanted(Search *search, size_t builder, double share_done)
{
    SearchBuild own = search->builders[builder];
    for (size_t i = 0; i < search->options.n_workers; i++)
        if (serves(own, search_worker_build(search, i)))
            return true;
    search->builders[builder].point = NO_POINT;
    BuildWish best = wish(search, own.point);
    search->builders[builder] = own;
    return best.worth * fmax(1 - share_done, 0.05) <= DROP_FOR * best.rival_worth;
}

void search_end_build(Search *search, size_t builder, BuildEnd end)
{
    SearchBuild build = search->builders[builder];
    search->builders[builder].point = NO_POINT;
    if (end == BUILD_MADE)
        search_note_kept(search, build.point, build.clean);
    else if (end == BUILD_FAILED)
        search->shared[build.point] = MAX(search->shared[build.point], SHARED_FAILED);
}

void search_weigh_build(const Search *search, BuildWish *wish, size_t rival, SearchBuild build,
                        double worth)
{
    if (build.point == rival)
        wish->rival_worth = MAX(wish->rival_worth, worth);
    if (worth > wish->worth && search_lacks_build(search, build)) {
        wish->build = build;
        wish->worth = worth;
    }
}
