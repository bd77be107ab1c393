#include "reports/count/search_state.h"

#include <math.h>

SearchOptions search_options_from(const json_t *flags)
{
    const json_t *switch_cost = json_object_get(flags, "switch-cost");
    return (SearchOptions){ .n_workers = 1,
                            .max_runs = json_get_int(flags, "max-runs"),
                            .switch_cost = switch_cost ? json_number_value(switch_cost) : NAN };
}

SearchState *search_state_new(Map *map, const SearchOptions *options, const json_t *targets)
{
    SearchState *state = g_new(SearchState, 1);
    *state = (SearchState){ map, search_new(&map->graph, options), .boards = g_ptr_array_new(),
                            .examples = g_hash_table_new(NULL, NULL) };
    for (size_t i = 0; i < json_array_size(targets); i++)
        search_state_board(state, json_get_text(json_array_get(targets, i), "name"));
    return state;
}

void search_state_free(SearchState *state)
{
    search_free(state->search);
    map_free(state->map);
    g_clear_pointer(&state->criteria.signature, g_regex_unref);
    g_ptr_array_unref(state->boards);
    g_hash_table_unref(state->examples);
    g_free(state);
}

bool search_state_set_criteria(SearchState *state, const char *case_glob, const char *signature,
                               GError **error)
{
    state->has_criteria = true;
    state->criteria = (Criteria){ g_intern_string(case_glob),
                                  signature ? regex_compile(signature, error) : NULL };
    return !signature || state->criteria.signature;
}

size_t search_state_board(SearchState *state, const char *target)
{
    const char *name = g_intern_string(target);
    unsigned board = state->boards->len;
    if (!g_ptr_array_find(state->boards, name, &board))
        g_ptr_array_add(state->boards, (char *)name);
    return board;
}

static RunTimes times_of(const Iteration *iteration)
{
    const json_t *visit = json_object_get(iteration->data, "visit");
    double checkout = json_get_number(visit, "checkout_ms") / 1000;
    RunTimes times = { .total = checkout + iteration->seconds, .building = checkout };
    if (visit)
        times.arrival = json_get_bool(visit, "first") ? ARRIVAL_FIRST : ARRIVAL_MOVED;
    for (size_t i = 0; i < iteration->steps->len; i++) {
        const StepResult *step = iteration->steps->pdata[i];
        if (g_str_equal(step->class_name, "build") || g_str_equal(step->class_name, "flash") ||
            json_get_bool(step->data, "once"))
            times.building += step->seconds;
        else if (step->is_test || step->rounds)
            times.testing += step->seconds;
    }
    return times;
}

typedef struct {
    bool ran_test, failed_build;
} StepsSeen;

static void note_step(StepResult *step, const char *round G_GNUC_UNUSED, void *context)
{
    StepsSeen *seen = context;
    seen->ran_test |= step->is_test;
    seen->failed_build |= !step->is_test && !step->rounds && step->verdict == VERDICT_UNTESTABLE;
}

/* The run as the iteration's verdict has it, before any criteria or policy. */
static SearchRun plain_run(SearchState *state, const Iteration *iteration, size_t worker)
{
    SearchRun run = { worker, search_state_board(state, iteration->target),
                      map_find(state->map, iteration->commit),
                      json_get_bool(iteration->data, "clean"), .times = times_of(iteration) };
    StepsSeen seen = { 0 };
    iteration_walk(iteration, NULL, note_step, &seen);
    Verdict verdict = iteration_verdict(iteration, NULL);
    if (verdict == VERDICT_ABORT) {
        run.reading = READING_LAB_FAULT;
        run.trouble = TROUBLE_ABORT;
    } else if (verdict == VERDICT_UNTESTABLE || (verdict == VERDICT_BAD && state->only_builds)) {
        run.reading = READING_UNTESTABLE;
        run.trouble = seen.failed_build || state->only_builds ? TROUBLE_BUILD : TROUBLE_SKIP;
    } else if (!seen.ran_test && iteration_yielded(iteration)) {
        run.reading = READING_RETRY;
    } else {
        run.reading = verdict == VERDICT_BAD ? READING_FAIL : READING_PASS;
    }
    return run;
}

static SearchRun stored_run(SearchState *state, const Iteration *iteration, size_t worker)
{
    SearchRun run = plain_run(state, iteration, worker);
    const char *result = json_get_text(iteration->data, "result");
    if (result)
        run.reading = reading_from_name(result);
    else if (json_get_bool(iteration->data, "commit_aborts")) /* as version 0.1.0 wrote it */
        run.reading = READING_UNTESTABLE;
    run.retires = json_get_bool(iteration->data, "retires");
    return run;
}

bool search_state_judge(SearchState *state, Iteration *iteration, size_t worker, bool is_own_fault,
                        SearchRun *run, GError **error)
{
    *run = plain_run(state, iteration, worker);
    Reading plain = run->reading;
    if (is_own_fault)
        run->reading = READING_UNTESTABLE;
    else if (state->has_criteria && plain != READING_RETRY &&
             !criteria_judge(&state->criteria, iteration, &run->reading, error))
        return false;
    policy_judge(state->search->policy, run);
    if (state->has_criteria || run->reading != plain)
        json_object_set_new(iteration->data, "result", json_string(reading_name(run->reading)));
    if (run->retires)
        json_object_set_new(iteration->data, "retires", json_true());
    return true;
}

static void *example_key(size_t point, Reading reading)
{
    return GSIZE_TO_POINTER((point + 1) * READING_COUNT + reading);
}

uint64_t search_state_example(const SearchState *state, size_t point, Reading reading)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(state->examples, example_key(point, reading)));
}

static void add_alike(SearchState *state, const SearchRun *run, Span numbers)
{
    if (run->point == NO_POINT)
        return;
    for (uint64_t number = numbers.first; number <= numbers.last; number++)
        search_record(state->search, run);
    const size_t points[] = { run->point, NO_POINT };
    for (size_t i = 0; i < G_N_ELEMENTS(points); i++)
        if (numbers.last > search_state_example(state, points[i], run->reading))
            g_hash_table_insert(state->examples, example_key(points[i], run->reading),
                                GSIZE_TO_POINTER(numbers.last));
}

bool search_state_add(SearchState *state, const Iteration *iteration, size_t worker, GError **error)
{
    SearchRun run = stored_run(state, iteration, worker);
    add_alike(state, &run, (Span){ iteration->number, iteration->number });
    return !state->learn || run.point == NO_POINT ||
           state->learn(state->self, iteration, &run, error);
}

static bool add_replayed(Iteration *iteration, void *state, GError **error)
{
    return search_state_add(state, iteration, NO_WORKER, error);
}

typedef struct {
    Span numbers;
    SearchRun run;
} LikeRuns;

typedef struct {
    SearchState *state;
    GArray *runs; /* of LikeRuns */
} SummaryReplay;

static bool keep_batch(const Iteration *like, const Spans *numbers, void *context,
                       GError **error G_GNUC_UNUSED)
{
    SummaryReplay *replay = context;
    SearchRun run = stored_run(replay->state, like, NO_WORKER);
    for (size_t i = 0; i < numbers->len; i++)
        g_array_append_val(replay->runs, ((LikeRuns){ spans_at(numbers, i), run }));
    return true;
}

static int earliest_first(const void *a, const void *b)
{
    uint64_t first = ((const LikeRuns *)a)->numbers.first;
    uint64_t second = ((const LikeRuns *)b)->numbers.first;
    return (first > second) - (first < second);
}

bool search_state_replay(SearchState *state, const Report *report, GError **error)
{
    Replay whole = { state->learns_from_logs, .iteration = add_replayed, .context = state };
    if (state->learn)
        return report_replay(report, &whole, error);
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(LikeRuns));
    if (!report_each_batch(report, keep_batch, &(SummaryReplay){ state, runs }, error))
        return false;
    g_array_sort(runs, earliest_first);
    for (size_t i = 0; i < runs->len; i++) {
        const LikeRuns *like = &g_array_index(runs, LikeRuns, i);
        add_alike(state, &like->run, like->numbers);
    }
    return true;
}
