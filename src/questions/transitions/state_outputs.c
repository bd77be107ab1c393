#include "src/questions/transitions/state_outputs.h"

#include "src/base/error.h"
#include "src/questions/transitions/state_outputs_strategy.h"

enum {
    END_RUNS = 3,
    STATE_RUNS = 2,
    TWIN_RUNS = 5,
    SUSPICIOUS_VISITS = 12, /* with no two alike, the builds themselves may differ */
    FEWEST_SUSPICIOUS = 4,
};
#define QUICK_SECONDS 0.5
#define QUICK_SHARE 0.25

static bool add_to_channel(Survey *survey, Channel *channel, size_t commit,
                           const Iteration *iteration, GError **error)
{
    g_autoptr(GArray) captures = g_array_new(false, false, sizeof(Capture));
    bool sound =
        captures_take(iteration, channel->step, survey->probe, survey->spool, captures, error);
    for (size_t i = 0; sound && i < captures->len; i++) {
        const Capture *capture = &g_array_index(captures, Capture, i);
        sound = channel_add(channel, commit, capture, error);
    }
    return sound;
}

static bool add_iteration(Survey *survey, const Iteration *iteration, const SearchRun *run,
                          GError **error)
{
    size_t commit = run->point;
    Visited *visited = &survey->commits[commit];
    if (visited->runs++ == 0)
        g_array_append_val(survey->visited, commit);
    visited->seconds += iteration->seconds;
    visited->repeat_seconds = run->times.total - run->times.building;
    visited->sample |= json_get_bool(iteration->data, "sample");
    visited->visited_before_last_run = survey->visited->len;
    visited->failed_builds += run->trouble == TROUBLE_BUILD;
    for (size_t i = 0; i < survey->channels->len; i++)
        if (!add_to_channel(survey, survey->channels->pdata[i], commit, iteration, error))
            return false;
    return true;
}

static void tell_search(Survey *survey, size_t commit)
{
    g_autofree OutputState *states = g_new(OutputState, survey->channels->len);
    for (size_t i = 0; i < survey->channels->len; i++) {
        const Channel *channel = survey->channels->pdata[i];
        /* One that was given up asks for no more visits. */
        states[i] = channel->problem ? STATE_UNKNOWN + 1 : channel_state(channel, commit);
    }
    transition_search_record(survey->search, (Visit){ commit, survey->commits[commit].sample },
                             states);
}

/* Brings the states and the search up to date. */
static bool settle(Survey *survey, GError **error)
{
    uint64_t revision = 0;
    for (size_t i = 0; i < survey->channels->len; i++) {
        Channel *channel = survey->channels->pdata[i];
        if (!channel_settle(channel, error))
            return false;
        revision += channel->revision;
    }
    if (revision != survey->revision)
        survey->n_told = 0;
    survey->revision = revision;
    for (; survey->n_told < survey->visited->len; survey->n_told++)
        tell_search(survey, g_array_index(survey->visited, size_t, survey->n_told));
    return true;
}

static bool learn(void *self, const Iteration *iteration, const SearchRun *run, GError **error)
{
    Survey *survey = self;
    busy_times_add(survey->busy, iteration, run);
    /* A replay settles once, at its end. */
    return run->reading >= READING_LAB_FAULT ||
           (add_iteration(survey, iteration, run, error) &&
            (run->worker == NO_WORKER || settle(survey, error)));
}

Survey *survey_new(const json_t *header, const json_t *flags, const json_t *settings,
                   const SearchOptions *options, const Report *report, GError **error)
{
    g_autoptr(Survey) survey = g_new0(Survey, 1);
    survey->channels = g_ptr_array_new_with_free_func((GDestroyNotify)channel_free);
    survey->visited = g_array_new(false, false, sizeof(size_t));
    survey->spool = spool_new();
    survey->probe = probe_from_name(json_get_text(header, "build"));
    survey->least_runs = json_get_int(flags, "repeat");
    survey->busy = busy_times_new();
    survey->state = transitions_state_new(header, settings, options, error);
    survey->scrubber = survey->state ? scrubber_new(json_object_get(flags, "mask"), error) : NULL;
    if (!survey->scrubber)
        return NULL;
    survey->map = survey->state->map;
    g_auto(GStrv) names = json_to_strv(json_object_get(header, "outputs"));
    for (char **name = names; *name; name++)
        g_ptr_array_add(
            survey->channels,
            channel_new(*name, json_get_text_or(json_object_get(header, "labels"), *name, *name),
                        survey->scrubber));
    if (survey->channels->len == 0) {
        error_set(error, "the report names no step to compare");
        return NULL;
    }
    TransitionOptions search = { survey->map->graph.n_points, survey->channels->len,
                                 json_get_bool(flags, "all"), json_get_int(flags, "sample") };
    survey->search = transition_search_new(survey->map->strands, &search);
    survey->commits = g_new0(Visited, search.n_commits);
    SearchState *state = survey->state;
    state->only_builds = survey->probe != PROBE_TESTS;
    state->learns_from_logs = true;
    state->learn = learn;
    state->self = survey;
    outputs_strategy_start(survey, json_array_size(json_object_get(settings, "targets")) > 0);
    if ((report && !search_state_replay(state, report, error)) || !settle(survey, error))
        return NULL;
    return g_steal_pointer(&survey);
}

void survey_free(Survey *survey)
{
    g_ptr_array_unref(survey->channels);
    g_array_unref(survey->visited);
    g_clear_pointer(&survey->search, transition_search_free);
    g_clear_pointer(&survey->scrubber, scrubber_free);
    g_clear_pointer(&survey->state, search_state_free);
    g_array_unref(survey->busy);
    spool_free(survey->spool);
    g_free(survey->commits);
    g_free(survey);
}

bool survey_is_hopeless(const Survey *survey)
{
    for (size_t i = 0; i < survey->channels->len; i++)
        if (!((const Channel *)survey->channels->pdata[i])->problem)
            return false;
    return true;
}

/* Repeating a build costs a whole build, so that needs a sign of noise. */
static bool may_be_noisy(const Survey *survey, const Channel *channel, size_t commit)
{
    const StateInfo *state = channel_state_info(channel, channel_state(channel, commit));
    if (!state || channel_capture(channel, commit)->kind == CAPTURE_NOT_BUILT)
        return false;
    return survey->probe == PROBE_TESTS || state->has_temporary_path ||
           (survey->probe == PROBE_STDERR && !state->empty);
}

static bool has_output(const Survey *survey, size_t commit)
{
    for (size_t i = 0; i < survey->channels->len; i++)
        if (may_be_noisy(survey, survey->channels->pdata[i], commit))
            return true;
    return false;
}

/* Whether the commit has run its tests too seldom, or failed to build too seldom, to be believed.
 */
static bool needs_run(const Survey *survey, size_t commit, uint64_t test_runs)
{
    const Visited *visited = &survey->commits[commit];
    const Policy *policy = survey->state->search->policy;
    if (visited->runs == 0 || policy_is_untestable(policy, commit))
        return policy_doubts_build(policy, commit);
    return survey->probe == PROBE_TESTS && visited->runs - visited->failed_builds < test_runs &&
           has_output(survey, commit);
}

static bool state_is_confirmed(const Survey *survey, const Channel *channel, const StateInfo *state)
{
    const StateInfo *twin = channel_state_info(channel, state->twin);
    if (!may_be_noisy(survey, channel, state->commit))
        return true;
    if (!twin)
        return state->runs >= STATE_RUNS;
    /* Run after its twin, it shows whether the clock or the load made the difference. */
    return state->runs >= TWIN_RUNS && state->last_seen > twin->first_seen;
}

static void add_unconfirmed_states(const Survey *survey, const Channel *channel, GArray *commits)
{
    size_t n_states = channel_state_count(channel);
    for (OutputState i = 1; i <= n_states; i++) {
        const StateInfo *state = channel_state_info(channel, i);
        if (!state_is_confirmed(survey, channel, state) || needs_run(survey, state->commit, 1))
            g_array_append_val(commits, state->commit);
    }
    size_t suspicious =
        CLAMP((survey->map->graph.new_end + 1), FEWEST_SUSPICIOUS, SUSPICIOUS_VISITS);
    if (n_states < suspicious || n_states < survey->visited->len)
        return;
    size_t first = channel_state_info(channel, 1)->commit;
    if (survey->commits[first].visited_before_last_run < suspicious)
        g_array_append_val(commits, first);
}

GArray *survey_unconfirmed(Survey *survey)
{
    GArray *commits = g_array_new(false, false, sizeof(size_t));
    size_t ends[] = { 0, survey->map->graph.new_end };
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (needs_run(survey, ends[i], END_RUNS))
            g_array_append_val(commits, ends[i]);
    /* One run that failed by chance would otherwise put a change in the wrong place. */
    g_autoptr(GArray) borders = transition_search_borders(survey->search);
    for (size_t i = 0; i < borders->len; i++)
        if (needs_run(survey, g_array_index(borders, size_t, i), STATE_RUNS))
            g_array_append_val(commits, g_array_index(borders, size_t, i));
    for (size_t i = survey->n_repeated; i < survey->visited->len; i++) {
        size_t commit = g_array_index(survey->visited, size_t, i);
        if (survey->commits[commit].runs < survey->least_runs)
            g_array_append_val(commits, commit);
        else if (i == survey->n_repeated)
            survey->n_repeated++;
    }
    for (size_t i = 0; i < survey->channels->len; i++)
        add_unconfirmed_states(survey, survey->channels->pdata[i], commits);
    return commits;
}

static bool has_twin(const Survey *survey, size_t commit)
{
    for (size_t i = 0; i < survey->channels->len; i++) {
        const Channel *channel = survey->channels->pdata[i];
        const StateInfo *state = channel_state_info(channel, channel_state(channel, commit));
        if (state && state->twin != STATE_UNKNOWN)
            return true;
    }
    return false;
}

bool survey_would_repeat(const Survey *survey, size_t commit)
{
    const Visited *visited = &survey->commits[commit];
    if (survey->probe != PROBE_TESTS || visited->runs >= TWIN_RUNS || !has_output(survey, commit))
        return false;
    bool quick = visited->repeat_seconds < MAX(QUICK_SECONDS, QUICK_SHARE * visited->seconds);
    return has_twin(survey, commit) || (quick && needs_run(survey, commit, STATE_RUNS));
}
