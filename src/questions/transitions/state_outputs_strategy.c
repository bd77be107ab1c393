#include "src/questions/transitions/state_outputs_strategy.h"

#include "stats/search/second_tries.h"

enum {
    END_RUNS = 3,
    STATE_RUNS = 2,
    LOOKALIKE_RUNS = 5,
    SUSPICIOUS_VISITS = 12, /* with no two alike, the builds themselves may differ */
    FEWEST_SUSPICIOUS = 4,
    /* Flips that look like the other commit, as when builds fail for a while. Eight others make up
     * for each, so this also bounds the number of flips. */
    MOST_LOST_FLIPS = 12,
};
#define QUICK_SECONDS 0.5
#define QUICK_SHARE 0.25

typedef struct {
    size_t commit; /* the one it has or is building; NO_POINT for none */
    bool visiting; /* it is the search's outstanding visit */
    bool sample;
    bool compared;  /* it has run the commit on which boards are compared */
    size_t pair[2]; /* that it is confirming; NO_POINT for none */
} OutputsWorker;

typedef struct {
    OutputSearch *outputs;
    OutputsWorker *workers;
    size_t shared_commit;
    SecondTries *second_tries;
} OutputStrategy;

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

static bool state_is_believed(const OutputSearch *outputs, const Channel *channel,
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

static void add_doubted_states(const OutputSearch *outputs, const Channel *channel, GArray *commits)
{
    size_t n_states = channel->states->len;
    for (OutputState i = 1; i <= n_states; i++) {
        const StateInfo *state = channel_state_info(channel, i);
        if (!state_is_believed(outputs, channel, state) || needs_run(outputs, state->commit, 1))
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

static uint64_t runs_for_ends(const OutputSearch *outputs)
{
    for (size_t i = 0; i < outputs->channels->len; i++) {
        const Channel *channel = outputs->channels->pdata[i];
        if (channel->doubts_masks && !channel->problem)
            return WAVERING_RUNS;
    }
    return END_RUNS;
}

/* The commits that must run again before their output is believed, as an array of size_t. */
static GArray *doubted_commits(OutputSearch *outputs)
{
    GArray *commits = g_array_new(false, false, sizeof(size_t));
    size_t ends[] = { 0, outputs->map->graph.new_end };
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
        if (needs_run(outputs, ends[i], runs_for_ends(outputs)))
            g_array_append_val(commits, ends[i]);
    /* One run that failed by chance would otherwise put a change in the wrong place. Confirming
     * it makes those runs anyway. */
    g_autoptr(GArray) borders = transition_search_borders(outputs->splits);
    for (size_t i = 0; i < borders->len; i++)
        if (needs_run(outputs, g_array_index(borders, size_t, i),
                      outputs->confirmation ? 0 : STATE_RUNS))
            g_array_append_val(commits, g_array_index(borders, size_t, i));
    for (size_t i = outputs->n_repeated; i < outputs->visited->len; i++) {
        size_t commit = g_array_index(outputs->visited, size_t, i);
        if (outputs->commits[commit].runs < outputs->least_runs)
            g_array_append_val(commits, commit);
        else if (i == outputs->n_repeated)
            outputs->n_repeated++;
    }
    for (size_t i = 0; i < outputs->channels->len; i++)
        add_doubted_states(outputs, outputs->channels->pdata[i], commits);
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

/* Whether another run is worth its time while the commit is built anyway. */
static bool is_worth_repeating(const OutputSearch *outputs, size_t commit)
{
    const CommitRuns *visited = &outputs->commits[commit];
    if (outputs->part != PART_TESTS || visited->runs >= LOOKALIKE_RUNS ||
        !has_output(outputs, commit))
        return false;
    bool quick = visited->repeat_seconds < MAX(QUICK_SECONDS, QUICK_SHARE * visited->seconds);
    return has_lookalike(outputs, commit) || (quick && needs_run(outputs, commit, STATE_RUNS));
}

static bool is_held(const OutputStrategy *strategy, size_t commit)
{
    for (size_t i = 0; i < strategy->outputs->search->options.n_workers; i++)
        if (strategy->workers[i].commit == commit)
            return true;
    return false;
}

/* A repeat goes to the worker that has the commit built, if there is one. */
static size_t choose_repeat(const OutputStrategy *strategy, size_t built)
{
    if (built != NO_POINT && is_worth_repeating(strategy->outputs, built))
        return built;
    g_autoptr(GArray) doubted = doubted_commits(strategy->outputs);
    size_t chosen = NO_POINT;
    for (size_t i = 0; i < doubted->len; i++) {
        size_t commit = g_array_index(doubted, size_t, i);
        if (commit == built)
            return built;
        if (chosen == NO_POINT && !is_held(strategy, commit))
            chosen = commit;
    }
    return chosen;
}

/* A commit that has stopped giving any output would never end its block. */
static bool can_be_confirmed(const OutputSearch *outputs, const size_t pair[2])
{
    const Policy *policy = outputs->search->policy;
    for (int side = 0; side < 2; side++)
        if (policy_has_worked(policy, pair[side]) && policy_is_untestable(policy, pair[side]))
            return false;
    return outputs->confirmation;
}

static bool needs_flips(const OutputSearch *outputs, const size_t pair[2])
{
    if (!can_be_confirmed(outputs, pair))
        return false;
    ConfirmedPair flips = confirmation_result(outputs->confirmation, pair[0], pair[1]);
    return flips.p > OUTPUT_ALPHA &&
           flips.counts[0].failed + flips.counts[1].passed < MOST_LOST_FLIPS;
}

/* The side that was rebuilt least, if the change needs another build; else NO_POINT. */
static size_t side_to_rebuild(const OutputSearch *outputs, const size_t pair[2])
{
    if (!can_be_confirmed(outputs, pair) || output_search_is_reproduced(outputs, pair[0], pair[1]))
        return NO_POINT;
    return pair[outputs->commits[pair[1]].rebuilds <= outputs->commits[pair[0]].rebuilds];
}

static size_t start_rebuild(const OutputStrategy *strategy, SearchRun *idle)
{
    g_autoptr(GArray) borders = transition_search_borders(strategy->outputs->splits);
    for (size_t i = 0; i < borders->len; i += 2) {
        const size_t *pair = &g_array_index(borders, size_t, i);
        size_t commit = side_to_rebuild(strategy->outputs, pair);
        /* The flips of another worker may yet bring the builds that are missing. */
        idle->clean =
            commit != NO_POINT && !needs_flips(strategy->outputs, pair) &&
            (commit == strategy->workers[idle->worker].commit || !is_held(strategy, commit));
        if (idle->clean)
            return commit;
    }
    return NO_POINT;
}

static bool is_in_a_pair(const OutputStrategy *strategy, size_t commit, int side)
{
    for (size_t i = 0; i < strategy->outputs->search->options.n_workers; i++)
        if (strategy->workers[i].pair[side] == commit)
            return true;
    return false;
}

/* Gives the worker a change that no other is confirming: the one that it has most of built. */
static bool choose_pair(OutputStrategy *strategy, size_t index)
{
    const OutputSearch *outputs = strategy->outputs;
    g_autoptr(GArray) borders = transition_search_borders(outputs->splits);
    const size_t *best = NULL;
    int most_built = -1;
    for (size_t i = 0; i < borders->len; i += 2) {
        const size_t *pair = &g_array_index(borders, size_t, i);
        int built = search_has_built(outputs->search, index, pair[0], true) +
                    search_has_built(outputs->search, index, pair[1], true);
        if (built > most_built && !is_in_a_pair(strategy, pair[1], 1) &&
            needs_flips(outputs, pair)) {
            best = pair;
            most_built = built;
        }
    }
    if (best)
        memcpy(strategy->workers[index].pair, best, 2 * sizeof *best);
    return best;
}

/* Each block is one run, and a bet that the output tells which commit ran. */
static size_t start_block(OutputStrategy *strategy, SearchRun *idle)
{
    if (!choose_pair(strategy, idle->worker))
        return NO_POINT;
    Confirmation *confirmation = strategy->outputs->confirmation;
    const size_t *pair = strategy->workers[idle->worker].pair;
    ConfirmationWish wish = { { pair[0], pair[1] },
                              { { 1, 1e6 }, { 1e6, 1 } },
                              .share = confirmation_share(confirmation) };
    return confirmation_start(confirmation, &wish, idle);
}

static size_t start_visit(OutputStrategy *strategy, SearchRun *idle)
{
    const Search *search = strategy->outputs->search;
    OutputsWorker *worker = &strategy->workers[idle->worker];
    Visit visit;
    worker->visiting =
        transition_search_next(strategy->outputs->splits, search_count_active(search), &visit);
    if (!worker->visiting)
        return NO_POINT;
    worker->sample = visit.sample;
    return visit.commit;
}

/* While no two commits agree, their builds may just differ, and confirming would be wasted. */
static bool are_all_different(const OutputSearch *outputs)
{
    for (size_t i = 0; i < outputs->channels->len; i++)
        if (((const Channel *)outputs->channels->pdata[i])->states->len == outputs->visited->len)
            return outputs->visited->len < SUSPICIOUS_VISITS;
    return false;
}

static size_t choose(OutputStrategy *strategy, SearchRun *idle)
{
    const OutputSearch *outputs = strategy->outputs;
    OutputsWorker *worker = &strategy->workers[idle->worker];
    /* Every board runs one commit, so that a board that differs is not taken for a change. */
    if (!worker->compared)
        return strategy->shared_commit;
    size_t commit = choose_repeat(strategy, worker->commit);
    if (commit != NO_POINT) {
        /* What a stale build changed would be learnt as noise. */
        idle->clean_build = commit != worker->commit;
        return commit;
    }
    if (!search_may_build(outputs->search, idle->worker))
        return NO_POINT;
    if (!are_all_different(outputs))
        commit = start_block(strategy, idle);
    if (commit == NO_POINT)
        commit = start_visit(strategy, idle);
    if (commit == NO_POINT)
        commit = start_block(strategy, idle);
    if (commit == NO_POINT)
        commit = start_rebuild(strategy, idle);
    return commit != NO_POINT ? commit : second_tries_next(strategy->second_tries);
}

static size_t next(void *self, SearchRun *idle)
{
    OutputStrategy *strategy = self;
    const OutputSearch *outputs = strategy->outputs;
    OutputsWorker *worker = &strategy->workers[idle->worker];
    if (output_search_has_no_target(outputs))
        return NO_POINT;
    size_t commit = confirmation_continue(outputs->confirmation, idle);
    if (commit == NO_POINT) {
        worker->pair[0] = worker->pair[1] = NO_POINT;
        commit = choose(strategy, idle);
    }
    if (commit == NO_POINT)
        return NO_POINT;
    /* Stale builds of the ends could hide a change altogether. */
    idle->clean_build |=
        outputs->only_clean || commit == 0 || commit == outputs->map->graph.new_end;
    return worker->commit = commit;
}

/* The ends are not kept, so that the first commit is really built again if all outputs differ. */
static double worth_keeping(void *self, size_t commit)
{
    const OutputStrategy *strategy = self;
    if (is_in_a_pair(strategy, commit, 0) || is_in_a_pair(strategy, commit, 1))
        return 1;
    return commit == 0 || commit == strategy->outputs->map->graph.new_end ? 0 : 0.5;
}

static void record(void *self, const SearchRun *run)
{
    OutputStrategy *strategy = self;
    if (run->worker == NO_WORKER)
        return;
    OutputsWorker *worker = &strategy->workers[run->worker];
    second_tries_record(strategy->second_tries, run);
    if (run->retires)
        worker->pair[0] = worker->pair[1] = NO_POINT;
    if (worker->visiting)
        transition_search_drop(strategy->outputs->splits, worker->commit);
    worker->visiting = worker->sample = false;
    worker->commit = run->reading == READING_LAB_FAULT ? NO_POINT : run->point;
    if (worker->commit != strategy->shared_commit)
        return;
    /* An old end that cannot be tested compares nothing. */
    size_t newest = strategy->outputs->map->graph.new_end;
    if (run->reading == READING_UNTESTABLE && worker->commit != newest)
        strategy->shared_commit = newest;
    else
        worker->compared = true;
}

static bool is_finished(void *self)
{
    OutputSearch *outputs = ((OutputStrategy *)self)->outputs;
    if (output_search_has_no_target(outputs))
        return true;
    g_autoptr(GArray) borders = transition_search_borders(outputs->splits);
    for (size_t i = 0; i < borders->len; i += 2) {
        const size_t *pair = &g_array_index(borders, size_t, i);
        if (needs_flips(outputs, pair) || side_to_rebuild(outputs, pair) != NO_POINT)
            return false;
    }
    g_autoptr(GArray) doubted = doubted_commits(outputs);
    Visit visit;
    if (!transition_search_next(outputs->splits, 1, &visit))
        return doubted->len == 0;
    transition_search_drop(outputs->splits, visit.commit);
    return false;
}

static void strategy_free(void *self)
{
    g_free(((OutputStrategy *)self)->workers);
    second_tries_free(((OutputStrategy *)self)->second_tries);
    g_free(self);
}

void outputs_strategy_start(OutputSearch *outputs, bool has_boards)
{
    Search *search = outputs->search;
    size_t n_workers = search->options.n_workers;
    OutputStrategy *strategy = g_new(OutputStrategy, 1);
    *strategy =
        (OutputStrategy){ outputs, g_new(OutputsWorker, n_workers), 0, second_tries_new(search) };
    for (size_t i = 0; i < n_workers; i++)
        strategy->workers[i] = (OutputsWorker){ NO_POINT, .compared = !has_boards || n_workers == 1,
                                                .pair = { NO_POINT, NO_POINT } };
    search->strategy =
        (Strategy){ strategy, next, record, is_finished, strategy_free, worth_keeping, NULL };
    search->heeds_quota = !has_boards; /* boards must each show that they agree */
    quota_try_early(search->quota);
}

bool outputs_strategy_is_sample(const OutputSearch *outputs, size_t worker, size_t commit)
{
    const OutputStrategy *strategy = outputs->search->strategy.self;
    return strategy->workers[worker].sample && strategy->workers[worker].commit == commit;
}
