#include "reports/count/search_state.h"

#include "src/model/lapse.h"
#include "src/model/metric.h"
#include "src/model/patches.h"

#include <math.h>

const char *const rebuild_names[REBUILD_COUNT] = { NULL,       "nothing", "outside",
                                                   "declared", "same",    "different" };

static double cost_given(const json_t *flags, const char *name)
{
    return json_object_get(flags, name) ? json_get_number(flags, name) : NAN;
}

SearchOptions search_options_from(const json_t *flags)
{
    return (SearchOptions){ .n_workers = 1,
                            .max_runs = json_get_int(flags, "max-runs"),
                            .clean_builds = json_get_bool(flags, "clean"),
                            .switch_cost = cost_given(flags, "switch-cost"),
                            .flash_cost = cost_given(flags, "flash-cost") };
}

json_t *search_run_to_data(const SearchRun *run)
{
    json_t *data = json_object();
    const Bet *bet = &run->bet;
    Arrival arrival = run->times.arrival;
    if (arrival != ARRIVAL_STAYED)
        json_object_set_new(data, "visit",
                            json_pack("{sb sb}", "first", arrival == ARRIVAL_FRESH, "returned",
                                      arrival == ARRIVAL_RETURNED));
    if (run->clean)
        json_object_set_new(data, "clean", json_true());
    if (run->clean_build)
        json_object_set_new(data, "clean_build", json_true());
    if (bet->block)
        json_object_set_new(data, "bet",
                            json_pack("[I II ff ff I f b]", (json_int_t)bet->block,
                                      (json_int_t)bet->points[0], (json_int_t)bet->points[1],
                                      bet->guesses[0].failed, bet->guesses[0].passed,
                                      bet->guesses[1].failed, bet->guesses[1].passed,
                                      (json_int_t)bet->length, bet->stake, bet->rebuilds));
    if (bet->rivals)
        json_set_count(data, "rivals", bet->rivals);
    const LevelGuess *levels = &bet->levels;
    if (bet->block && levels->noise > 0)
        json_object_set_new(data, "levels",
                            json_pack("[ffffb]", levels->middle, levels->gap, levels->noise,
                                      levels->shared, levels->is_log));
    return data;
}

void search_note_rebuild(Iteration *iteration, Rebuild rebuild)
{
    if (rebuild)
        json_object_set_new(iteration->data, "rebuild", json_string(rebuild_names[rebuild]));
}

void search_void_run(Iteration *iteration, const char *reason)
{
    iteration_discount(iteration, reason);
    json_object_set_new(iteration->data, "void", json_true());
    json_object_set_new(iteration->data, "result", json_string(reading_name(READING_RETRY)));
}

json_t *search_state_next(SearchState *state, SearchRun *run)
{
    size_t at = NO_POINT;
    size_t control =
        state->faults ? fault_counts_control(state->faults, run->board, &at) : NO_POINT;
    /* The policy has its own check for a point that has never worked. */
    if (control != NO_POINT && !state->criteria.fault.step &&
        !policy_has_worked(state->search->policy, at))
        control = NO_POINT;
    bool takes_detour = state->detour && state->faults && control == NO_POINT;
    if (!search_next_at(state->search, run,
                        takes_detour ? map_find(state->map, state->detour) : control))
        return NULL;
    if (state->repeats_setup && run->times.arrival == ARRIVAL_STAYED)
        run->times.arrival = ARRIVAL_RETURNED;
    json_t *data = search_run_to_data(run);
    if (state->stage)
        json_set_count(data, "stage", state->stage);
    if (run->point == control && !run->bet.block)
        json_object_set_new(data, "control", json_true());
    return data;
}

/* Its noise is 0 if there is none. */
static LevelGuess level_guess_of(const Iteration *iteration)
{
    LevelGuess guess = { 0 };
    int is_log = 0;
    bool is_read = json_unpack(json_object_get(iteration->data, "levels"), "[FFFFb]", &guess.middle,
                               &guess.gap, &guess.noise, &guess.shared, &is_log) == 0;
    guess.is_log = is_log;
    return is_read && guess.noise > 0 ? guess : (LevelGuess){ 0 };
}

/* One that makes no sense is no bet. */
static Bet bet_of(const SearchState *state, const Iteration *iteration, size_t point)
{
    size_t n_points = state->map->graph.n_points;
    json_int_t block, points[2], length;
    int rebuilds;
    Bet bet = { 0 };
    RateGuess *guess = bet.guesses;
    if (json_unpack(json_object_get(iteration->data, "bet"), "[I II FF FF I F b]", &block,
                    &points[0], &points[1], &guess[0].failed, &guess[0].passed, &guess[1].failed,
                    &guess[1].passed, &length, &bet.stake, &rebuilds) != 0)
        return (Bet){ 0 };
    bet = (Bet){ block,
                 { points[0], points[1] },
                 { guess[0], guess[1] },
                 length,
                 bet.stake,
                 rebuilds,
                 level_guess_of(iteration),
                 MAX(json_get_int(iteration->data, "rivals"), 0) };
    char number[24];
    g_snprintf(number, sizeof number, "%" G_GUINT64_FORMAT, bet.block);
    const json_t *ids = json_object_get(state->moved_blocks, number);
    for (int side = 0; ids && side < 2; side++)
        bet.points[side] = map_find(state->map, json_string_value(json_array_get(ids, side)));
    bool is_sound = (point == bet.points[0]) != (point == bet.points[1]);
    for (int side = 0; side < 2; side++)
        is_sound &= bet.points[side] < n_points &&
                    (bet.levels.noise > 0 || MIN(guess[side].failed, guess[side].passed) > 0) &&
                    MAX(guess[side].failed, guess[side].passed) < G_MAXINT32;
    return is_sound ? bet : (Bet){ 0 };
}

SearchState *search_state_new(Map *map, const SearchOptions *options, const json_t *targets)
{
    SearchState *state = g_new(SearchState, 1);
    SearchOptions limits = *options;
    if (map->has_versions) { /* each starts afresh, in the worker's one folder */
        limits.n_trees = 1;
        limits.clean_builds = true;
    }
    *state = (SearchState){ map, search_new(&map->graph, &limits), .boards = g_ptr_array_new(),
                            .examples = g_hash_table_new(NULL, NULL) };
    for (size_t i = 0; i < json_array_size(targets); i++)
        search_state_board(state, json_get_text(json_array_get(targets, i), "name"));
    return state;
}

void search_state_free(SearchState *state)
{
    g_clear_pointer(&state->faults, fault_counts_free);
    search_free(state->search);
    map_free(state->map);
    json_decref(state->moved_blocks);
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
                                  .signature = signature ? regex_compile(signature, error) : NULL };
    return !signature || state->criteria.signature;
}

void search_state_skip(SearchState *state, const json_t *ids)
{
    Search *search = state->search;
    for (size_t i = 0; i < json_array_size(ids); i++) {
        SearchRun run = { NO_WORKER,
                          .point = map_find(state->map, json_string_value(json_array_get(ids, i))),
                          .reading = READING_UNTESTABLE, .trouble = TROUBLE_PATCH };
        if (run.point == NO_POINT)
            continue;
        policy_record(search->policy, &run);
        search->strategy.record(search->strategy.self, &run);
    }
}

size_t search_state_board(SearchState *state, const char *target)
{
    const char *name = g_intern_string(target);
    unsigned board = state->boards->len;
    if (!g_ptr_array_find(state->boards, name, &board))
        g_ptr_array_add(state->boards, (char *)name);
    return board;
}

static bool leaves_cores_idle(const StepResult *step)
{
    double cores = step->usage[USAGE_CPU] / step->seconds;
    return cores >= 0.5 && cores <= 0.4 * g_get_num_processors();
}

static RunTimes times_of(const Iteration *iteration)
{
    const json_t *visit = json_object_get(iteration->data, "visit");
    double checkout = json_get_number(visit, "checkout_ms") / 1000;
    RunTimes times = { .total = checkout + iteration->seconds, .building = checkout };
    const json_t *kept = json_object_get(iteration->data, "kept");
    times.shared = (SharedTimes){ kept != NULL, json_get_bool(kept, "clean"),
                                  json_get_number(kept, "waited_ms") / 1000,
                                  json_get_number(kept, "build_ms") / 1000,
                                  MAX(json_get_int(iteration->data, "builds"), 0) };
    if (visit)
        times.arrival = json_get_bool(visit, "first")      ? ARRIVAL_FRESH
                        : json_get_bool(visit, "returned") ? ARRIVAL_RETURNED
                                                           : ARRIVAL_MOVED;
    const StepResult *longest_build = NULL;
    for (size_t i = 0; i < iteration->steps->len; i++) {
        const StepResult *step = iteration->steps->pdata[i];
        bool builds = g_str_equal(step->class_name, "build");
        if (builds && (!longest_build || step->seconds > longest_build->seconds))
            longest_build = step;
        if (builds || g_str_equal(step->class_name, "flash") || json_get_bool(step->data, "once"))
            times.building += step->seconds;
        else if (step->is_test || step->rounds)
            times.testing += step->seconds;
    }
    times.leaves_cores_idle =
        times.arrival == ARRIVAL_FRESH && longest_build && leaves_cores_idle(longest_build);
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

bool search_state_drops(const SearchState *state, const Iteration *iteration)
{
    return iteration->dirty && !state->takes_dirty;
}

static bool is_repeated(const SearchState *state, const Iteration *iteration)
{
    return search_state_drops(state, iteration) || json_get_bool(iteration->data, "void");
}

bool search_takes_value(double number)
{
    return number == 0 || (fabs(number) >= 1e-100 && fabs(number) <= 1e100);
}

static void read_metric(SearchState *state, const Iteration *iteration, SearchRun *run)
{
    if (!state->metric || !reading_is_result(run->reading))
        return;
    MetricValue value = state->criteria.case_glob && run->reading == READING_PASS
                            ? iteration_metric_despite_cases(iteration, state->metric)
                            : iteration_metric(iteration, NULL, state->metric);
    bool has_value = value.status == METRIC_OK && search_takes_value(value.number) &&
                     (!state->unit || (g_str_equal(state->unit, value.unit) &&
                                       state->is_benchmark == value.is_benchmark));
    run->reading = has_value ? READING_PASS : READING_SET_ASIDE;
    run->value = value.number;
    /* If it comes from a step that runs once a visit, every run must be a new visit. */
    bool stayed = run->times.arrival == ARRIVAL_STAYED;
    state->measures_in_stay |= stayed && has_value;
    state->repeats_setup |= stayed && value.status == METRIC_MISSING && !state->measures_in_stay &&
                            search_state_example(state, run->point, READING_PASS);
    state->unit = has_value ? value.unit : state->unit;
    state->is_benchmark |= has_value && value.is_benchmark;
}

/* The run as the iteration's verdict has it, before any criteria or policy. */
static SearchRun plain_run(SearchState *state, const Iteration *iteration, size_t worker)
{
    SearchRun run = { worker,
                      search_state_board(state, iteration->target),
                      map_find(state->map, iteration->commit),
                      .clean_build = json_get_bool(iteration->data, "clean_build"),
                      .clean = json_get_bool(iteration->data, "clean"),
                      .times = times_of(iteration) };
    if (is_repeated(state, iteration)) {
        run.reading = READING_RETRY;
        return run;
    }
    StepsSeen seen = { 0 };
    iteration_walk(iteration, NULL, note_step, &seen);
    Verdict verdict = iteration_verdict(iteration, NULL);
    if (iteration_is_unpatchable(iteration)) {
        run.reading = READING_UNTESTABLE;
        run.trouble = TROUBLE_PATCH;
    } else if (verdict == VERDICT_ABORT) {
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
    read_metric(state, iteration, &run);
    return run;
}

static bool is_build(const Iteration *iteration, const char *name)
{
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, NULL);
    for (size_t i = 0; i < steps->len; i++) {
        const StepResult *step = steps->pdata[i];
        if (step->name == name)
            return g_str_equal(step->class_name, "build");
    }
    return false;
}

/* Reads a run by the fault that the criteria name. A step that runs once a visit is made to run
 * every time from then on, and a build to start clean, since a second one has nothing to do. */
static void read_fault(SearchState *state, const Iteration *iteration, SearchRun *run)
{
    if (is_repeated(state, iteration))
        return;
    g_autoptr(GArray) faults = iteration_step_faults(iteration, NULL);
    const StepFault *own = NULL;
    for (size_t i = 0; i < faults->len; i++)
        if (step_fault_is(g_array_index(faults, StepFault, i), state->criteria.fault))
            own = &g_array_index(faults, StepFault, i);
    bool builds = is_build(iteration, state->criteria.fault.step); /* a kept one has no tries */
    if (builds) {
        state->search->options.always_clean = true;
        state->search->options.n_trees = 1;
    }
    state->repeats_setup |= !own && run->trouble == TROUBLE_NONE;
    bool is_stopped = run->trouble == TROUBLE_ABORT || run->trouble == TROUBLE_BUILD;
    /* A control is there to test the lab, so its abort is a lab fault. */
    bool counts = own && !json_get_bool(iteration->data, "control") && (!builds || run->clean);
    if (counts && (own->happened || !is_stopped)) {
        run->reading = own->happened ? READING_FAIL : READING_PASS;
        run->trouble = TROUBLE_NONE;
    } else if (run->trouble == TROUBLE_ABORT && reading_is_result(run->reading)) {
        run->reading = READING_LAB_FAULT;
    } else if (reading_is_result(run->reading)) {
        run->reading = READING_SET_ASIDE;
    }
}

static SearchRun stored_run(SearchState *state, const Iteration *iteration, size_t worker)
{
    SearchRun run = plain_run(state, iteration, worker);
    const char *result = json_get_text(iteration->data, "result");
    if (result)
        run.reading = reading_from_name(result);
    else if (json_get_bool(iteration->data, "commit_aborts")) /* as version 0.1.0 wrote it */
        run.reading = READING_UNTESTABLE;
    read_metric(state, iteration, &run);
    run.bet = bet_of(state, iteration, run.point);
    for (Rebuild each = 0; each < REBUILD_COUNT; each++)
        if (g_strcmp0(json_get_text(iteration->data, "rebuild"), rebuild_names[each]) == 0)
            run.rebuild = each;
    run.retires = json_get_bool(iteration->data, "retires");
    uint64_t stage = json_get_int(iteration->data, "stage");
    bool is_borrowed = stage != state->stage;
    if (is_borrowed && (stage || !state->uses_first_stage)) {
        run.point = NO_POINT;
    } else if (state->criteria.fault.step) {
        read_fault(state, iteration, &run);
        run.bet = is_borrowed ? (Bet){ 0 } : run.bet;
        run.point = is_borrowed && run.reading == READING_SET_ASIDE ? NO_POINT : run.point;
    }
    return run;
}

bool search_state_judge(SearchState *state, Iteration *iteration, size_t worker, bool is_own_fault,
                        SearchRun *run, GError **error)
{
    *run = plain_run(state, iteration, worker);
    Reading plain = run->reading;
    if (is_own_fault && !is_repeated(state, iteration))
        run->reading = READING_UNTESTABLE;
    else if (state->criteria.fault.step)
        read_fault(state, iteration, run);
    else if (state->has_criteria && plain != READING_RETRY &&
             !criteria_judge(&state->criteria, iteration, &run->reading, error))
        return false;
    read_metric(state, iteration, run);
    if (run->reading == READING_FAIL && state->is_other_failure &&
        state->is_other_failure(state->self, iteration, run->point))
        run->reading = READING_SET_ASIDE;
    policy_judge(state->search->policy, run);
    if (state->has_criteria || run->reading != plain)
        json_object_set_new(iteration->data, "result", json_string(reading_name(run->reading)));
    /* Several workers finish in another order than they start, and a replay must follow that. */
    if (state->search->options.n_workers > 1 && iteration->number != state->last_turn + 1)
        json_set_count(iteration->data, "turn", state->last_turn + 1);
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

/* Iterations in a row that ended alike. */
typedef struct {
    Span numbers;
    uint64_t turn;
    SearchRun run;
    bool aborted;
    GArray *faults; /* of StepFault; NULL unless they are counted */
} LikeRuns;

static void like_runs_clear(void *like)
{
    g_clear_pointer(&((LikeRuns *)like)->faults, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LikeRuns, like_runs_clear)

static void add_alike(SearchState *state, LikeRuns *like)
{
    SearchRun *run = &like->run;
    Span numbers = like->numbers;
    state->last_turn = MAX(state->last_turn, like->turn + numbers.last - numbers.first);
    if (run->point == NO_POINT) {
        if (run->reading < READING_LAB_FAULT)
            state->other_runs += numbers.last - numbers.first + 1;
        return;
    }
    for (run->number = numbers.first; run->number <= numbers.last; run->number++) {
        search_record(state->search, run);
        if (like->faults)
            fault_counts_add(state->faults, run, like->aborted, like->faults);
    }
    const size_t points[] = { run->point, NO_POINT };
    for (size_t i = 0; i < G_N_ELEMENTS(points); i++)
        if (numbers.last > search_state_example(state, points[i], run->reading))
            g_hash_table_insert(state->examples, example_key(points[i], run->reading),
                                GSIZE_TO_POINTER(numbers.last));
}

static LikeRuns like_runs_of(SearchState *state, const Iteration *iteration, size_t worker,
                             Span numbers)
{
    uint64_t turn = json_get_int(iteration->data, "turn");
    bool counts_faults = state->faults && !is_repeated(state, iteration);
    return (LikeRuns){ numbers, turn ? turn : numbers.first, stored_run(state, iteration, worker),
                       iteration_verdict(iteration, NULL) == VERDICT_ABORT,
                       counts_faults ? iteration_step_faults(iteration, NULL) : NULL };
}

bool search_state_add(SearchState *state, const Iteration *iteration, size_t worker, GError **error)
{
    g_auto(LikeRuns) like =
        like_runs_of(state, iteration, worker, (Span){ iteration->number, iteration->number });
    if (state->preview && like.run.point != NO_POINT)
        state->preview(state->self, iteration, &like.run);
    add_alike(state, &like);
    return !state->learn || like.run.point == NO_POINT ||
           state->learn(state->self, iteration, &like.run, error);
}

static bool add_replayed(Iteration *iteration, void *state, GError **error)
{
    return search_state_add(state, iteration, NO_WORKER, error);
}

typedef struct {
    SearchState *state;
    GArray *runs; /* of LikeRuns */
} SummaryReplay;

static bool keep_batch(const Iteration *like, const Spans *numbers, void *context,
                       GError **error G_GNUC_UNUSED)
{
    SummaryReplay *replay = context;
    for (size_t i = 0; i < numbers->len; i++) {
        LikeRuns runs = like_runs_of(replay->state, like, NO_WORKER, spans_at(numbers, i));
        g_array_append_val(replay->runs, runs);
    }
    return true;
}

static int earliest_first(const void *a, const void *b)
{
    uint64_t first = ((const LikeRuns *)a)->turn;
    uint64_t second = ((const LikeRuns *)b)->turn;
    return (first > second) - (first < second);
}

bool search_state_replay(SearchState *state, const Report *report, GError **error)
{
    Replay whole = { state->learns_from_logs, .iteration = add_replayed, .context = state };
    if (state->learn || state->metric)
        return report_replay(report, &whole, error);
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(LikeRuns));
    g_array_set_clear_func(runs, like_runs_clear);
    if (!report_each_batch(report, keep_batch, &(SummaryReplay){ state, runs }, error))
        return false;
    g_array_sort(runs, earliest_first);
    for (size_t i = 0; i < runs->len; i++)
        add_alike(state, &g_array_index(runs, LikeRuns, i));
    return true;
}

bool search_state_replay_stage(SearchState *state, const Report *report, GError **error)
{
    if (!search_state_replay(state, report, error))
        return false;
    uint64_t *budget = &state->search->options.max_runs;
    if (*budget)
        *budget = *budget > state->other_runs ? *budget - state->other_runs : 1;
    return true;
}
