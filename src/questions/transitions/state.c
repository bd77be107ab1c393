#include "src/questions/transitions/state.h"

#include "reports/file/map_codec.h"
#include "src/base/error.h"
#include "stats/interval.h"
#include "stats/search/changes/unsteady.h"

static bool learn(void *self, const Iteration *iteration, const SearchRun *run, GError **error)
{
    TransitionsState *state = self;
    double start = (double)iteration->start_ms / 1000;
    double checkout = run->times.total - iteration->seconds;
    g_array_append_val(state->busy, ((Interval){ start - checkout, start + iteration->seconds }));
    return !state->outputs || output_search_add(state->outputs, iteration, run, error);
}

/* The stored runs that the search began with, by point. Adds their number to `runs`. */
static Counts *earlier_from_header(const json_t *header, const Map *map, uint64_t *runs)
{
    Counts *counts = g_new0(Counts, map->graph.n_points);
    const char *commit;
    json_t *total;
    json_object_foreach (json_object_get(header, "earlier"), commit, total) {
        size_t point = map_find(map, commit);
        if (point == NO_POINT)
            continue;
        counts[point] = (Counts){ .failed = (uint32_t)json_get_int(total, "failed"),
                                  .passed = (uint32_t)json_get_int(total, "passed") };
        *runs += counts_total(counts[point]);
    }
    return counts;
}

static bool start_rates(TransitionsState *state, const json_t *header, const json_t *flags,
                        size_t n_boards, bool confirms, GError **error)
{
    RateQuestion question = { state->common->map->graph.new_end + 1, MAX(n_boards, 1),
                              json_get_number(flags, "alpha"),
                              json_get_number(flags, "smallest-change"), confirms };
    if (!(question.smallest_change >= 0.01 && question.smallest_change <= 1))
        return fail(error, "--smallest-change: expected from 1%% to 100%%");
    if (!(question.alpha > 0 && question.alpha < 1))
        return fail(error, "--alpha: expected more than 0%% and less than 100%%");
    state->rates = rate_evidence_new(&question);
    size_t samples = json_get_bool(flags, "all")        ? question.n_commits
                     : json_object_get(flags, "sample") ? (size_t)json_get_int(flags, "sample")
                                                        : RATE_DEFAULT_SAMPLES;
    bool reuses = !json_get_bool(flags, "all") && !json_get_bool(flags, "no-reuse");
    g_autofree Counts *stored =
        reuses ? earlier_from_header(header, state->common->map, &state->earlier_runs) : NULL;
    rate_strategy_start(state->common->search, state->rates, samples, stored);
    return search_state_set_criteria(state->common, json_get_text(header, "case"),
                                     json_get_text(header, "match"), error);
}

TransitionsState *transitions_state_new(const json_t *header, const json_t *flags,
                                        const json_t *settings, const SearchOptions *options,
                                        GError **error)
{
    Map *map = map_from_header(header, error);
    if (!map)
        return NULL;
    const json_t *boards = json_object_get(settings, "targets");
    g_autoptr(TransitionsState) state = g_new0(TransitionsState, 1);
    state->busy = g_array_new(false, false, sizeof(Interval));
    state->common = search_state_new(map, options, boards);
    state->common->learn = learn;
    state->common->self = state;
    bool is_started, confirms = json_get_bool(settings, "confirms");
    if (json_get_bool(header, "rates")) {
        is_started = start_rates(state, header, flags, json_array_size(boards), confirms, error);
    } else {
        state->outputs = output_search_new(state->common, header, flags,
                                           json_array_size(boards) > 0, confirms, error);
        is_started = state->outputs;
    }
    return is_started ? g_steal_pointer(&state) : NULL;
}

bool transitions_state_replay(TransitionsState *state, const Report *report, bool only_costs,
                              GError **error)
{
    if (only_costs)
        state->common->learn = NULL;
    return search_state_replay(state->common, report, error) &&
           (!state->outputs || output_search_settle(state->outputs, error));
}

void transitions_state_free(TransitionsState *state)
{
    g_clear_pointer(&state->outputs, output_search_free);
    search_state_free(state->common);
    g_clear_pointer(&state->rates, rate_evidence_free);
    g_array_unref(state->busy);
    g_free(state);
}

bool transitions_only_clean(const TransitionsState *state)
{
    return state->rates ? state->rates->only_clean : state->outputs->only_clean;
}

uint64_t transitions_outage_start(const TransitionsState *state)
{
    if (state->outputs)
        return output_search_outage_start(state->outputs);
    g_autoptr(RateFindings) findings = rate_evidence_weigh(state->rates);
    Unsteadiness rig = rate_unsteadiness(state->common->search, state->rates, findings);
    return !rig.change.is_outage ? 0 : rig.change.got_worse ? rig.change.number : 1;
}

static int earliest_first(const void *first, const void *second)
{
    const Interval *a = first, *b = second;
    return (a->low > b->low) - (a->low < b->low);
}

double transitions_elapsed(TransitionsState *state)
{
    double total = 0, reached = 0;
    g_array_sort(state->busy, earliest_first);
    for (size_t i = 0; i < state->busy->len; i++) {
        Interval period = g_array_index(state->busy, Interval, i);
        total += MAX(0, period.high - MAX(period.low, reached));
        reached = MAX(reached, period.high);
    }
    return total;
}
