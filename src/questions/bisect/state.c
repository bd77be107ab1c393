#include "src/questions/bisect/state.h"

#include "reports/file/map_codec.h"
#include "reports/file/record.h"
#include "src/base/error.h"

#include <math.h>

const char *const bisect_stop_names[STOP_COUNT] = { NULL, "timeout", "yield", "lab-faults" };

static void read_details(CommitDetails *details, const Map *map, const json_t *record)
{
    const json_t *stored = json_object_get(record, "details");
    g_strfreev(details->paths);
    *details = (CommitDetails){ map_find(map, json_get_text(record, "commit")),
                                g_intern_string(json_get_text(stored, "author")),
                                json_to_strv(json_object_get(stored, "paths")),
                                json_get_int(stored, "path_count") };
}

/* Returns the latest "question" record, and adds the "earlier" ones in use to `earlier`. */
static const json_t *read_records(Bisection *bisection, const json_t *records, uint64_t stage,
                                  const Map *map, json_t *earlier)
{
    size_t i;
    json_t *record, *question = NULL;
    const char *stop = NULL;
    json_array_foreach (records, i, record) {
        bool is_own = (uint64_t)json_get_int(record, "stage") == stage;
        if (record_is(record, "question")) {
            question = record;
            stop = NULL;
        } else if (record_is(record, "stop")) {
            stop = json_get_text(record, "reason");
        } else if (record_is(record, "details")) {
            read_details(&bisection->details, map, record);
        } else if (is_own && record_is(record, "distrust")) {
            bisection->distrusts = true;
        } else if (is_own && record_is(record, "stale")) {
            bisection->only_clean = true;
        } else if (record_is(record, "history")) {
            json_array_clear(earlier);
        } else if (record_is(record, "earlier")) {
            json_array_append(earlier, record);
        }
    }
    for (BisectStop each = 0; each < STOP_COUNT; each++)
        if (g_strcmp0(stop, bisect_stop_names[each]) == 0)
            bisection->stop = each;
    if (bisection->distrusts || bisection->only_clean || !json_get_bool(question, "reuse"))
        json_array_clear(earlier);
    return question;
}

static double cost_in(const json_t *question, const char *key)
{
    return json_is_number(json_object_get(question, key)) ? json_get_number(question, key) : NAN;
}

/* Each stage has coins of its own. */
static SearchState *state_for(Map *map, const json_t *question, uint64_t stage, size_t n_workers)
{
    SearchOptions limits = { n_workers,
                             .max_runs = json_get_int(question, "max_runs"),
                             .n_trees = json_get_bool(question, "by_hand") ||
                                        json_get_bool(question, "in_place") ||
                                        json_get_bool(question, "clean"),
                             .clean_builds = json_get_bool(question, "clean"),
                             .switch_cost = cost_in(question, "switch_cost"),
                             .flash_cost = cost_in(question, "flash_cost"),
                             .seed = json_get_int(question, "seed") + (stage << 32) };
    SearchState *state = search_state_new(map, &limits, NULL);
    state->stage = stage;
    return state;
}

static bool start_search(Bisection *bisection, Map *map, const json_t *question,
                         const json_t *begun, size_t n_workers, GError **error)
{
    bisection->by_hand = json_get_bool(question, "by_hand");
    bisection->in_place = json_get_bool(question, "in_place");
    bisection->wants_revert = json_get_bool(question, "revert");
    bisection->state = state_for(map, question, json_get_int(begun, "stage"), n_workers);
    SearchOptions limits = bisection->state->search->options;
    CulpritOptions options = culprit_default_options();
    options.confidence = json_get_number(question, "confidence");
    options.smallest_change = fmax(json_get_number(question, "smallest_change"),
                                   json_get_number(begun, "smallest_change"));
    options.is_unconfirmed = !json_object_get(question, "seed");
    if (json_get_bool(question, "check_ends"))
        options.look = CULPRIT_LOOK_AT_BOTH;
    if (options.confidence <= 0.5 || options.confidence >= 1 || options.smallest_change <= 0 ||
        options.smallest_change >= 1 || limits.switch_cost < 0 || limits.flash_cost < 0)
        return fail(error, "its question is missing or damaged");
    bisection->strategy = culprit_strategy_new(bisection->state->search, &options);
    bisection->match = g_intern_string(json_get_text(question, "match"));
    bisection->strategy->only_clean = bisection->only_clean;
    return search_state_set_criteria(bisection->state, json_get_text(question, "case"),
                                     bisection->match, error);
}

static Counts counts_in(const json_t *object)
{
    return (Counts){ .failed = (uint32_t)json_get_int(object, "failed"),
                     .passed = (uint32_t)json_get_int(object, "passed") };
}

/* The records of one report stand together. */
static void add_earlier(Bisection *bisection, const json_t *record)
{
    Counts counts = counts_in(record);
    size_t commit = map_find(bisection->state->map, json_get_text(record, "commit"));
    size_t board = search_state_board(bisection->state, json_get_text(record, "target"));
    if (commit != NO_POINT)
        culprit_strategy_add_earlier(bisection->strategy, commit, board, counts);
    GArray *reports = bisection->earlier;
    EarlierReport report = { g_intern_string(json_get_text_or(record, "report", "")), 0 };
    if (!reports->len ||
        g_array_index(reports, EarlierReport, reports->len - 1).path != report.path)
        g_array_append_val(reports, report);
    g_array_index(reports, EarlierReport, reports->len - 1).runs += counts_total(counts);
    LogExcerpt log = log_excerpt_from_json(json_object_get(record, "log"));
    g_array_append_val(bisection->earlier_logs, log);
}

static StepFault fault_in(const json_t *record)
{
    for (StepFaultKind kind = 0; kind < STEP_FAULT_KINDS; kind++)
        if (g_strcmp0(json_get_text(record, "kind"), step_fault_names[kind]) == 0)
            return (StepFault){ g_intern_string(json_get_text(record, "step")), kind, true };
    return (StepFault){ 0 };
}

static void start_walk(Bisection *bisection, const json_t *stored)
{
    Walk *walk = &bisection->walk;
    *walk = (Walk){ NULL, json_get_int(stored, "distance"), json_get_int(stored, "obstacles"),
                    json_get_bool(stored, "last"), json_get_bool(stored, "marked") };
    walk->strategy =
        walk_back_new(bisection->state->search, bisection->strategy,
                      (WalkLimits){ walk->is_last, walk->obstacles > 0, walk->is_marked });
    bisection->state->moved_blocks = json_incref(json_object_get(stored, "blocks"));
}

static bool replay(SearchState *state, const Report *report, GError **error)
{
    state->faults = fault_counts_new(state->search);
    return !report || search_state_replay_stage(state, report, error);
}

/* `begun` is the record that began the stage, or NULL for the first. */
static Bisection *search_of_stage(const json_t *records, const json_t *begun, const Report *report,
                                  size_t n_workers, GError **error)
{
    g_autoptr(Bisection) bisection = g_new(Bisection, 1);
    *bisection = (Bisection){ .earlier = g_array_new(false, false, sizeof(EarlierReport)),
                              .earlier_logs = g_array_new(false, false, sizeof(LogExcerpt)),
                              .details.commit = NO_POINT,
                              .first = bisection,
                              .traced = g_array_new(false, false, sizeof(StepFault)),
                              .inner = g_array_new(false, false, sizeof(InnerSearch)) };
    g_autoptr(json_t) earlier = json_array();
    uint64_t stage = json_get_int(begun, "stage");
    const json_t *own_map = json_object_get(begun, "map");
    Map *map = map_from_records(own_map ? own_map : records, error);
    const json_t *question = map ? read_records(bisection, records, stage, map, earlier) : NULL;
    if (!map || !start_search(bisection, map, question, begun, n_workers, error)) {
        if (report)
            g_prefix_error(error, "%s: ", report->path);
        return NULL;
    }
    bisection->state->criteria.fault = fault_in(begun);
    /* A stray fault would keep a short search looking for a small change. */
    bisection->state->uses_first_stage = !json_object_get(begun, "smallest_change");
    for (size_t i = 0; !begun && i < json_array_size(earlier); i++)
        add_earlier(bisection, json_array_get(earlier, i));
    const json_t *history = map_history_record(records);
    if (!begun && json_object_get(history, "walk"))
        start_walk(bisection, json_object_get(history, "walk"));
    search_state_skip(bisection->state, json_object_get(history, "skip"));
    return replay(bisection->state, report, error) ? g_steal_pointer(&bisection) : NULL;
}

/* It counts failures as the search that named the culprit does. */
static bool read_revert(Bisection *first, const json_t *question, const Report *report,
                        size_t n_workers, GError **error)
{
    RevertCheck *revert = &first->revert;
    Map *map = revert_map(revert->record);
    if (!map)
        return true;
    const Bisection *found = bisection_current(first);
    revert->state = state_for(map, question, json_get_int(revert->record, "stage"), n_workers);
    const Counts sides[] = { counts_in(json_object_get(revert->record, "before")),
                             counts_in(json_object_get(revert->record, "after")) };
    revert->strategy =
        reversal_new(revert->state->search, sides, found->strategy->options.confidence);
    if (!search_state_set_criteria(revert->state, found->state->criteria.case_glob, found->match,
                                   error))
        return false;
    revert->state->criteria.fault = found->state->criteria.fault;
    return replay(revert->state, report, error);
}

static bool read_inner(Bisection *first, const json_t *records, const Report *report,
                       size_t n_workers, GError **error)
{
    first->begun = inner_records(records);
    for (size_t i = 0; i < json_array_size(first->begun); i++) {
        InnerSearch inner = { .record = json_array_get(first->begun, i) };
        if (json_object_get(inner.record, "map")) {
            inner.bisection = search_of_stage(records, inner.record, report, n_workers, error);
            if (!inner.bisection)
                return false;
            inner.bisection->first = first;
            inner.own_map = inner_own_map(inner.record, inner.bisection->state->map, error);
        }
        g_array_append_val(first->inner, inner);
        if (inner.bisection && !inner.own_map)
            return false;
    }
    return true;
}

Bisection *bisection_new(const json_t *records, const Report *report, size_t n_workers,
                         GError **error)
{
    g_autoptr(Bisection) first = search_of_stage(records, NULL, report, n_workers, error);
    if (!first || !read_inner(first, records, report, n_workers, error))
        return NULL;
    size_t i;
    json_t *record, *question = NULL, *fault = NULL, *revert = NULL;
    json_array_foreach (records, i, record) {
        StepFault traced = fault_in(record);
        uint64_t stage = json_get_int(record, "stage");
        first->last_stage = MAX(first->last_stage, stage);
        if (record_is(record, "question")) {
            question = record;
        } else if (stage && record_is(record, "revert")) {
            revert = record;
        } else if (stage && record_is(record, "fault") && traced.step) {
            fault = record;
            g_array_append_val(first->traced, traced);
        }
    }
    if (fault && !(first->tracer = search_of_stage(records, fault, report, n_workers, error)))
        return NULL;
    if (fault)
        first->tracer->first = first;
    first->revert.record = json_incref(revert);
    return read_revert(first, question, report, n_workers, error) ? g_steal_pointer(&first) : NULL;
}

Bisection *bisection_current(Bisection *first)
{
    if (!first->tracer)
        return first;
    g_autoptr(CulpritAnswer) found = culprit_strategy_answer(first->tracer->strategy);
    bool is_empty = found->status == CULPRIT_NO_CHANGE || found->status == CULPRIT_ENDS_UNTESTABLE;
    return is_empty ? first : first->tracer;
}

void bisection_free(Bisection *bisection)
{
    g_clear_pointer(&bisection->state, search_state_free);
    g_clear_pointer(&bisection->tracer, bisection_free);
    revert_check_clear(&bisection->revert);
    g_array_unref(bisection->traced);
    for (size_t i = 0; i < bisection->inner->len; i++) {
        InnerSearch *inner = &g_array_index(bisection->inner, InnerSearch, i);
        g_clear_pointer(&inner->bisection, bisection_free);
        g_clear_pointer(&inner->own_map, map_free);
    }
    json_decref(bisection->begun);
    g_array_unref(bisection->inner);
    for (size_t i = 0; i < bisection->earlier_logs->len; i++)
        log_excerpt_clear(&g_array_index(bisection->earlier_logs, LogExcerpt, i));
    g_array_unref(bisection->earlier_logs);
    g_array_unref(bisection->earlier);
    g_strfreev(bisection->details.paths);
    g_free(bisection);
}

WalkStatus bisection_walk_status(const Bisection *bisection)
{
    return bisection->walk.strategy ? walk_back_status(bisection->walk.strategy) : WALK_ARRIVED;
}

LogExcerpt bisection_earlier_log(const Bisection *bisection, size_t commit)
{
    for (size_t i = 0; i < bisection->earlier_logs->len; i++) {
        LogExcerpt log = g_array_index(bisection->earlier_logs, LogExcerpt, i);
        if (log.step && map_find(bisection->state->map, log.commit) == commit)
            return log_excerpt_copy(&log);
    }
    return (LogExcerpt){ 0 };
}

SearchRun bisection_next_by_hand(Bisection *bisection)
{
    const Search *search = bisection->state->search;
    size_t board = search_state_board(bisection->state, NULL);
    WalkStatus status = bisection_walk_status(bisection);
    if (status == WALK_ARRIVED)
        return culprit_strategy_next_by_hand(bisection->strategy, board);
    return (SearchRun){ .board = board,
                        .point =
                            status == WALK_JUDGING && !search_is_out_of_budget(search)
                                ? walk_back_next_end(bisection->walk.strategy, search->last_point)
                                : NO_POINT };
}
