#include "tests/support/simulated_builders.h"

#include <math.h>

typedef struct {
    SearchBuild build;
    bool is_speculative, is_awaited;
    double ends_at; /* infinite while idle */
} SimulatedHost;

struct SimulatedBuilders {
    Search *search;
    const bool *broken;
    double duration;
    size_t count;
    SimulatedHost *hosts;
};

static const SimulatedHost IDLE = { { .point = NO_POINT }, .ends_at = INFINITY };

SimulatedBuilders *simulated_builders_new(Search *search, const bool *broken)
{
    size_t count = MAX(search->options.n_builders, 1);
    SimulatedBuilders *builders = g_new(SimulatedBuilders, 1);
    *builders = (SimulatedBuilders){ search, broken,
                                     search_cost(search, ARRIVAL_MOVED) -
                                         search_cost(search, ARRIVAL_RETURNED),
                                     count, g_new(SimulatedHost, count) };
    for (size_t i = 0; i < count; i++)
        builders->hosts[i] = IDLE;
    return builders;
}

void simulated_builders_free(SimulatedBuilders *builders)
{
    g_free(builders->hosts);
    g_free(builders);
}

void simulated_builders_demand(SimulatedBuilders *builders, SearchBuild build, double now)
{
    SimulatedHost *taken = NULL;
    for (size_t i = 0; i < builders->count; i++) {
        SimulatedHost *host = &builders->hosts[i];
        if (host->build.point == build.point && (host->build.clean || !build.clean)) {
            host->is_awaited = true;
            return;
        }
        if (!host->is_awaited && (!taken || host->ends_at > taken->ends_at))
            taken = host;
    }
    if (!taken)
        return;
    if (taken->is_speculative)
        search_end_build(builders->search, taken - builders->hosts, BUILD_DROPPED);
    *taken = (SimulatedHost){ build, .is_awaited = true, now + builders->duration };
}

void simulated_builders_speculate(SimulatedBuilders *builders, double now)
{
    Search *search = builders->search;
    for (size_t i = 0; i < search->options.n_builders; i++) {
        SimulatedHost *host = &builders->hosts[i];
        if (host->is_speculative &&
            !search_build_is_wanted(search, i, 1 - (host->ends_at - now) / builders->duration)) {
            search_end_build(search, i, BUILD_DROPPED);
            *host = IDLE;
        }
        SearchBuild build;
        if (isinf(host->ends_at) && search_next_build(search, i, &build))
            *host = (SimulatedHost){ build, true, .ends_at = now + builders->duration };
    }
}

static SimulatedHost *first_to_end(const SimulatedBuilders *builders)
{
    SimulatedHost *first = builders->hosts;
    for (size_t i = 1; i < builders->count; i++)
        first = builders->hosts[i].ends_at < first->ends_at ? &builders->hosts[i] : first;
    return first;
}

double simulated_builders_next_end(const SimulatedBuilders *builders)
{
    return first_to_end(builders)->ends_at;
}

SearchBuild simulated_builders_finish(SimulatedBuilders *builders)
{
    SimulatedHost *host = first_to_end(builders);
    SearchBuild build = host->build;
    bool works = !builders->broken || !builders->broken[build.point];
    if (host->is_speculative)
        search_end_build(builders->search, host - builders->hosts,
                         works ? BUILD_MADE : BUILD_FAILED);
    else if (works)
        search_note_kept(builders->search, build.point, build.clean);
    *host = IDLE;
    return build;
}
