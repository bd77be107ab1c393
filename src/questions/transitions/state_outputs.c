#include "src/questions/transitions/state_outputs.h"

#include "src/base/error.h"
#include "src/questions/transitions/state_outputs_strategy.h"

/* If each build gives one of two outputs at random, the ends differ half of the time, and each
 * rebuild agrees half of the time. So after five, under 2% of searches name a commit. A search that
 * has blamed one disagreement on stale builds makes two more. */
enum { LEAST_REBUILDS = 5, LEAST_REBUILDS_IF_STALE = 7 };

/* What is kept of an iteration. */
typedef struct {
    SearchRun run;
    double seconds;
    bool sample;
    GPtrArray *captures; /* for each channel, an array of Capture with at least one */
} OutputRun;

static void output_run_clear(OutputRun *taken)
{
    g_clear_pointer(&taken->captures, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OutputRun, output_run_clear)

static const Capture *capture_at(const OutputRun *taken, size_t channel, size_t index)
{
    return &g_array_index((GArray *)taken->captures->pdata[channel], Capture, index);
}

/* Of the end that has run its tests less often. One that cannot be tested does not count. */
static uint64_t runs_of_ends(const OutputSearch *outputs)
{
    const size_t ends[] = { 0, outputs->map->graph.new_end };
    uint64_t fewest = UINT64_MAX;
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (!policy_is_untestable(outputs->search->policy, ends[i]))
            fewest = MIN(fewest,
                         outputs->commits[ends[i]].runs - outputs->commits[ends[i]].failed_builds);
    return fewest;
}

static bool add_capture(const OutputSearch *outputs, Channel *channel, size_t commit,
                        const Capture *capture, GError **error)
{
    bool is_end = commit == 0 || commit == outputs->map->graph.new_end;
    return channel_add(channel, commit, capture, error) &&
           (!is_end || outputs->part != PART_TESTS ||
            channel_check_masks(channel, commit != 0, capture, runs_of_ends(outputs), error));
}

static bool add_run(OutputSearch *outputs, const OutputRun *taken, GError **error)
{
    size_t commit = taken->run.point;
    CommitRuns *visited = &outputs->commits[commit];
    bool is_rebuild = visited->runs > 0 && taken->run.times.arrival == ARRIVAL_FRESH;
    visited->rebuilds += is_rebuild;
    outputs->rebuilds += is_rebuild;
    if (visited->runs++ == 0)
        g_array_append_val(outputs->visited, commit);
    visited->seconds += taken->seconds;
    visited->repeat_seconds = taken->run.times.total - taken->run.times.building;
    visited->sample |= taken->sample;
    visited->visited_before_last_run = outputs->visited->len;
    visited->failed_builds += taken->run.trouble == TROUBLE_BUILD;
    for (size_t i = 0; i < outputs->channels->len; i++)
        for (size_t k = 0; k < ((GArray *)taken->captures->pdata[i])->len; k++)
            if (!add_capture(outputs, outputs->channels->pdata[i], commit, capture_at(taken, i, k),
                             error))
                return false;
    return true;
}

/* Counts a run of a block as a failure if it shows the newer commit's output wherever the two
 * differ. That is judged before anything is learnt from it, and without a look at the coin. */
static bool settle_bet(OutputSearch *outputs, const OutputRun *taken, GError **error)
{
    SearchRun run = taken->run;
    bool is_like[2] = { true, true };
    for (size_t i = 0; i < outputs->channels->len; i++) {
        Channel *channel = outputs->channels->pdata[i];
        bool matches[2];
        for (int side = 0; side < 2; side++)
            if (!channel_matches(channel, run.bet.points[side], capture_at(taken, i, 0),
                                 &matches[side], error))
                return false;
        for (int side = 0; side < 2; side++)
            is_like[side] &= matches[side] || !matches[!side];
    }
    if (is_like[0] != is_like[1] || reading_is_result(run.reading))
        run.reading = is_like[1] && !is_like[0] ? READING_FAIL : READING_PASS;
    confirmation_record(outputs->confirmation, &run);
    return true;
}

/* Forgets every run, and learns those of clean builds again. */
static bool drop_incremental_runs(OutputSearch *outputs, GError **error)
{
    for (size_t i = 0; i < outputs->channels->len; i++) {
        Channel *old = outputs->channels->pdata[i];
        outputs->channels->pdata[i] =
            channel_new(old->step, old->name, outputs->scrubber, old->guards_changes);
        channel_free(old);
    }
    transition_search_free(outputs->splits);
    outputs->splits = transition_search_new(outputs->map->strands, &outputs->split_options);
    memset(outputs->commits, 0, outputs->map->graph.n_points * sizeof *outputs->commits);
    g_array_set_size(outputs->visited, 0);
    outputs->n_told = outputs->n_repeated = outputs->rebuilds = 0;
    for (size_t i = 0; i < outputs->clean_runs->len; i++)
        if (!add_run(outputs, &g_array_index(outputs->clean_runs, OutputRun, i), error))
            return false;
    return true;
}

/* This comes before masks are learnt, or the difference would be hidden as noise. */
static bool check_for_stale_builds(OutputSearch *outputs, const OutputRun *clean, GError **error)
{
    size_t commit = clean->run.point;
    bool keeps_failing = policy_is_untestable(outputs->search->policy, commit), is_stale = false;
    for (size_t i = 0; !is_stale && i < outputs->channels->len; i++)
        if (!channel_seems_stale(outputs->channels->pdata[i], commit, capture_at(clean, i, 0),
                                 keeps_failing, &is_stale, error))
            return false;
    outputs->only_clean = is_stale;
    return !is_stale || drop_incremental_runs(outputs, error);
}

static bool add_iteration(OutputSearch *outputs, const Iteration *iteration, const SearchRun *run,
                          GError **error)
{
    g_auto(OutputRun) taken = { *run, iteration->seconds, json_get_bool(iteration->data, "sample"),
                                g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref) };
    for (size_t i = 0; i < outputs->channels->len; i++) {
        const Channel *channel = outputs->channels->pdata[i];
        GArray *captures =
            captures_take(iteration, channel->step, outputs->part, outputs->spool, error);
        if (!captures)
            return false;
        g_ptr_array_add(taken.captures, captures);
        Capture *first = &g_array_index(captures, Capture, 0);
        /* A report of format 1 is judged as it was then. */
        first->arrival = outputs->confirmation ? run->times.arrival : ARRIVAL_STAYED;
        if (outputs->part == PART_TESTS)
            large_logs_restore(outputs->large_logs, iteration, channel->step, first);
    }
    if (outputs->only_clean && !run->clean_build)
        return true;
    if (outputs->confirmation && run->bet.block && !settle_bet(outputs, &taken, error))
        return false;
    if (run->clean_build && !outputs->only_clean) {
        if (!check_for_stale_builds(outputs, &taken, error))
            return false;
        g_ptr_array_ref(taken.captures);
        g_array_append_val(outputs->clean_runs, taken);
    }
    return add_run(outputs, &taken, error);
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

bool output_search_is_reproduced(const OutputSearch *outputs, size_t older, size_t newer)
{
    return outputs->commits[older].rebuilds && outputs->commits[newer].rebuilds &&
           outputs->rebuilds >= (outputs->only_clean ? LEAST_REBUILDS_IF_STALE : LEAST_REBUILDS);
}

bool output_search_is_confirmed(const OutputSearch *outputs, size_t older, size_t newer)
{
    return !outputs->confirmation ||
           (confirmation_result(outputs->confirmation, older, newer).p <= OUTPUT_ALPHA &&
            output_search_is_reproduced(outputs, older, newer));
}

bool output_search_has_no_target(const OutputSearch *outputs)
{
    for (size_t i = 0; i < outputs->channels->len; i++)
        if (!((const Channel *)outputs->channels->pdata[i])->problem)
            return false;
    return true;
}

uint64_t output_search_outage_start(const OutputSearch *outputs)
{
    uint64_t first = 0;
    for (size_t i = 0; i < outputs->channels->len; i++) {
        const OutputProblem *problem = ((const Channel *)outputs->channels->pdata[i])->problem;
        if (problem && problem->has_wavered) /* the other end's runs may be the wrong ones */
            return 1;
        /* A flaky step does not cost the others their runs. */
        bool is_worth_retrying = problem && problem->kind == PROBLEM_UNSTABLE &&
                                 (problem->agreed > 1 || problem_is_between_builds(problem) ||
                                  output_search_has_no_target(outputs));
        if (is_worth_retrying && (!first || problem->runs[0].iteration < first))
            first = problem->runs[0].iteration;
    }
    return first;
}

OutputSearch *output_search_new(SearchState *state, const json_t *header, const json_t *flags,
                                bool has_boards, bool confirms, GError **error)
{
    g_autoptr(OutputSearch) outputs = g_new0(OutputSearch, 1);
    outputs->channels = g_ptr_array_new_with_free_func((GDestroyNotify)channel_free);
    outputs->visited = g_array_new(false, false, sizeof(size_t));
    outputs->clean_runs = g_array_new(false, false, sizeof(OutputRun));
    g_array_set_clear_func(outputs->clean_runs, (GDestroyNotify)output_run_clear);
    outputs->confirmation = confirms ? confirmation_new(state->search) : NULL;
    if (confirms)
        confirmation_trust_builds(outputs->confirmation);
    outputs->large_logs = large_logs_new();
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
                        outputs->scrubber, confirms));
    if (outputs->channels->len == 0)
        return fail_null(error, "the report names no step to compare");
    outputs->split_options =
        (TransitionOptions){ outputs->map->graph.n_points, outputs->channels->len,
                             json_get_bool(flags, "all"), json_get_int(flags, "sample") };
    outputs->splits = transition_search_new(outputs->map->strands, &outputs->split_options);
    outputs->commits = g_new0(CommitRuns, outputs->map->graph.n_points);
    state->only_builds = outputs->part != PART_TESTS;
    state->learns_from_logs = true;
    outputs_strategy_start(outputs, has_boards);
    return g_steal_pointer(&outputs);
}

void output_search_free(OutputSearch *outputs)
{
    g_ptr_array_unref(outputs->channels);
    g_array_unref(outputs->visited);
    g_array_unref(outputs->clean_runs);
    g_clear_pointer(&outputs->confirmation, confirmation_free);
    g_clear_pointer(&outputs->splits, transition_search_free);
    g_clear_pointer(&outputs->scrubber, scrubber_free);
    large_logs_free(outputs->large_logs);
    spool_free(outputs->spool);
    g_free(outputs->commits);
    g_free(outputs);
}
