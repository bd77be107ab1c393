#include "src/questions/transitions/state_outputs.h"

#include "src/base/error.h"
#include "src/questions/transitions/state_outputs_strategy.h"

static bool add_iteration(OutputSearch *outputs, const Iteration *iteration, const SearchRun *run,
                          GError **error)
{
    size_t commit = run->point;
    CommitRuns *visited = &outputs->commits[commit];
    if (visited->runs++ == 0)
        g_array_append_val(outputs->visited, commit);
    visited->seconds += iteration->seconds;
    visited->repeat_seconds = run->times.total - run->times.building;
    visited->sample |= json_get_bool(iteration->data, "sample");
    visited->visited_before_last_run = outputs->visited->len;
    visited->failed_builds += run->trouble == TROUBLE_BUILD;
    for (size_t i = 0; i < outputs->channels->len; i++) {
        Channel *channel = outputs->channels->pdata[i];
        g_autoptr(GArray) captures =
            captures_take(iteration, channel->step, outputs->part, outputs->spool, error);
        if (!captures)
            return false;
        for (size_t k = 0; k < captures->len; k++)
            if (!channel_add(channel, commit, &g_array_index(captures, Capture, k), error))
                return false;
    }
    return true;
}

static void tell_search(OutputSearch *outputs, size_t commit)
{
    g_autofree OutputState *states = g_new(OutputState, outputs->channels->len);
    for (size_t i = 0; i < outputs->channels->len; i++) {
        const Channel *channel = outputs->channels->pdata[i];
        /* One that was given up asks for no more visits. */
        states[i] = channel->problem ? STATE_UNKNOWN + 1 : channel_state(channel, commit);
    }
    transition_search_record(outputs->splits, (Visit){ commit, outputs->commits[commit].sample },
                             states);
}

bool output_search_settle(OutputSearch *outputs, GError **error)
{
    uint64_t revision = 0;
    for (size_t i = 0; i < outputs->channels->len; i++) {
        Channel *channel = outputs->channels->pdata[i];
        if (!channel_settle(channel, error))
            return false;
        revision += channel->revision;
    }
    if (revision != outputs->revision)
        outputs->n_told = 0;
    outputs->revision = revision;
    for (; outputs->n_told < outputs->visited->len; outputs->n_told++)
        tell_search(outputs, g_array_index(outputs->visited, size_t, outputs->n_told));
    return true;
}

bool output_search_add(OutputSearch *outputs, const Iteration *iteration, const SearchRun *run,
                       GError **error)
{
    return run->reading >= READING_LAB_FAULT ||
           (add_iteration(outputs, iteration, run, error) &&
            (run->worker == NO_WORKER || output_search_settle(outputs, error)));
}

OutputSearch *output_search_new(SearchState *state, const json_t *header, const json_t *flags,
                                bool has_boards, GError **error)
{
    g_autoptr(OutputSearch) outputs = g_new0(OutputSearch, 1);
    outputs->channels = g_ptr_array_new_with_free_func((GDestroyNotify)channel_free);
    outputs->visited = g_array_new(false, false, sizeof(size_t));
    outputs->spool = spool_new();
    outputs->part = compared_part_from_name(json_get_text(header, "build"));
    outputs->least_runs = json_get_int(flags, "repeat");
    outputs->search = state->search;
    outputs->map = state->map;
    outputs->scrubber = scrubber_new(json_object_get(flags, "mask"), error);
    if (!outputs->scrubber)
        return NULL;
    g_auto(GStrv) names = json_to_strv(json_object_get(header, "outputs"));
    for (char **name = names; *name; name++)
        g_ptr_array_add(
            outputs->channels,
            channel_new(*name, json_get_text_or(json_object_get(header, "labels"), *name, *name),
                        outputs->scrubber));
    if (outputs->channels->len == 0)
        return fail_null(error, "the report names no step to compare");
    TransitionOptions search = { outputs->map->graph.n_points, outputs->channels->len,
                                 json_get_bool(flags, "all"), json_get_int(flags, "sample") };
    outputs->splits = transition_search_new(outputs->map->strands, &search);
    outputs->commits = g_new0(CommitRuns, search.n_commits);
    state->only_builds = outputs->part != PART_TESTS;
    state->learns_from_logs = true;
    outputs_strategy_start(outputs, has_boards);
    return g_steal_pointer(&outputs);
}

void output_search_free(OutputSearch *outputs)
{
    g_ptr_array_unref(outputs->channels);
    g_array_unref(outputs->visited);
    g_clear_pointer(&outputs->splits, transition_search_free);
    g_clear_pointer(&outputs->scrubber, scrubber_free);
    spool_free(outputs->spool);
    g_free(outputs->commits);
    g_free(outputs);
}
