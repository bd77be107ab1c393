#include "src/questions/transitions/state_outputs.h"

#include "src/base/error.h"
#include "src/questions/transitions/state_outputs_strategy.h"

enum {
    END_RUNS = 3,
    STATE_RUNS = 2,
    LOOKALIKE_RUNS = 5,
    SUSPICIOUS_VISITS = 12, /* with no two alike, the builds themselves may differ */
    FEWEST_SUSPICIOUS = 4,
};
#define QUICK_SECONDS 0.5
#define QUICK_SHARE 0.25

static bool add_to_channel(OutputSearch *outputs, Channel *channel, size_t commit,
                           const Iteration *iteration, GError **error)
{
    g_autoptr(GArray) captures = g_array_new(false, false, sizeof(Capture));
    bool sound =
        captures_take(iteration, channel->step, outputs->part, outputs->spool, captures, error);
    for (size_t i = 0; sound && i < captures->len; i++) {
        const Capture *capture = &g_array_index(captures, Capture, i);
        sound = channel_add(channel, commit, capture, error);
    }
    return sound;
}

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
    for (size_t i = 0; i < outputs->channels->len; i++)
        if (!add_to_channel(outputs, outputs->channels->pdata[i], commit, iteration, error))
            return false;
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
    if (outputs->channels->len == 0) {
        error_set(error, "the report names no step to compare");
        return NULL;
    }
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

bool output_search_has_given_up(const OutputSearch *outputs)
{
    for (size_t i = 0; i < outputs->channels->len; i++)
        if (!((const Channel *)outputs->channels->pdata[i])->problem)
            return false;
    return true;
}

/* Repeating a build costs a whole build, so that needs a sign of noise. */
static bool may_be_noisy(const OutputSearch *outputs, const Channel *channel, size_t commit)
{
    const StateInfo *state = channel_state_info(channel, channel_state(channel, commit));
    if (!state || channel_capture(channel, commit)->kind == CAPTURE_NOT_BUILT)
        return false;
    return outputs->part == PART_TESTS || state->has_temporary_path ||
           (outputs->part == PART_STDERR && !state->empty);
}

static bool has_output(const OutputSearch *outputs, size_t commit)
{
    for (size_t i = 0; i < outputs->channels->len; i++)
        if (may_be_noisy(outputs, outputs->channels->pdata[i], commit))
            return true;
    return false;
}

/* Whether the commit has run its tests, or failed to build, too seldom to be believed. */
static bool needs_run(const OutputSearch *outputs, size_t commit, uint64_t test_runs)
{
    const CommitRuns *visited = &outputs->commits[commit];
    const Policy *policy = outputs->search->policy;
    if (visited->runs == 0 || policy_is_untestable(policy, commit))
        return policy_doubts_build(policy, commit);
    return outputs->part == PART_TESTS && visited->runs - visited->failed_builds < test_runs &&
           has_output(outputs, commit);
}

static bool state_is_confirmed(const OutputSearch *outputs, const Channel *channel,
                               const StateInfo *state)
{
    const StateInfo *lookalike = channel_state_info(channel, state->lookalike);
    if (!may_be_noisy(outputs, channel, state->commit))
        return true;
    if (!lookalike)
        return state->runs >= STATE_RUNS;
    /* Run after its lookalike, it shows whether the clock or the load made the difference. */
    return state->runs >= LOOKALIKE_RUNS && state->last_seen > lookalike->first_seen;
}

static void add_unconfirmed_states(const OutputSearch *outputs, const Channel *channel,
                                   GArray *commits)
{
    size_t n_states = channel_state_count(channel);
    for (OutputState i = 1; i <= n_states; i++) {
        const StateInfo *state = channel_state_info(channel, i);
        if (!state_is_confirmed(outputs, channel, state) || needs_run(outputs, state->commit, 1))
            g_array_append_val(commits, state->commit);
    }
    size_t suspicious =
        CLAMP(outputs->map->graph.new_end + 1, FEWEST_SUSPICIOUS, SUSPICIOUS_VISITS);
    if (n_states < suspicious || n_states < outputs->visited->len)
        return;
    size_t first = channel_state_info(channel, 1)->commit;
    if (outputs->commits[first].visited_before_last_run < suspicious)
        g_array_append_val(commits, first);
}

GArray *output_search_unconfirmed(OutputSearch *outputs)
{
    GArray *commits = g_array_new(false, false, sizeof(size_t));
    size_t ends[] = { 0, outputs->map->graph.new_end };
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (needs_run(outputs, ends[i], END_RUNS))
            g_array_append_val(commits, ends[i]);
    /* One run that failed by chance would otherwise put a change in the wrong place. */
    g_autoptr(GArray) borders = transition_search_borders(outputs->splits);
    for (size_t i = 0; i < borders->len; i++)
        if (needs_run(outputs, g_array_index(borders, size_t, i), STATE_RUNS))
            g_array_append_val(commits, g_array_index(borders, size_t, i));
    for (size_t i = outputs->n_repeated; i < outputs->visited->len; i++) {
        size_t commit = g_array_index(outputs->visited, size_t, i);
        if (outputs->commits[commit].runs < outputs->least_runs)
            g_array_append_val(commits, commit);
        else if (i == outputs->n_repeated)
            outputs->n_repeated++;
    }
    for (size_t i = 0; i < outputs->channels->len; i++)
        add_unconfirmed_states(outputs, outputs->channels->pdata[i], commits);
    return commits;
}

static bool has_lookalike(const OutputSearch *outputs, size_t commit)
{
    for (size_t i = 0; i < outputs->channels->len; i++) {
        const Channel *channel = outputs->channels->pdata[i];
        const StateInfo *state = channel_state_info(channel, channel_state(channel, commit));
        if (state && state->lookalike != STATE_UNKNOWN)
            return true;
    }
    return false;
}

bool output_search_would_repeat(const OutputSearch *outputs, size_t commit)
{
    const CommitRuns *visited = &outputs->commits[commit];
    if (outputs->part != PART_TESTS || visited->runs >= LOOKALIKE_RUNS ||
        !has_output(outputs, commit))
        return false;
    bool quick = visited->repeat_seconds < MAX(QUICK_SECONDS, QUICK_SHARE * visited->seconds);
    return has_lookalike(outputs, commit) || (quick && needs_run(outputs, commit, STATE_RUNS));
}
