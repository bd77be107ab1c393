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
static const json_t *read_records(Bisection *bisection, const json_t *records, const Map *map,
                                  json_t *earlier)
{
    size_t i;
    json_t *record, *question = NULL;
    const char *stop = NULL;
    json_array_foreach (records, i, record) {
        if (record_is(record, "question")) {
            question = record;
            stop = NULL;
        } else if (record_is(record, "stop")) {
            stop = json_get_text(record, "reason");
        } else if (record_is(record, "details")) {
            read_details(&bisection->details, map, record);
        } else if (record_is(record, "distrust")) {
            bisection->distrusts = true;
        } else if (record_is(record, "stale")) {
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

static bool start_search(Bisection *bisection, Map *map, const json_t *question, size_t n_workers,
                         GError **error)
{
    bisection->by_hand = json_get_bool(question, "by_hand");
    SearchOptions limits = { n_workers,
                             .max_runs = json_get_int(question, "max_runs"),
                             .n_trees = bisection->by_hand || json_get_bool(question, "in_place"),
                             .switch_cost = cost_in(question, "switch_cost"),
                             .flash_cost = cost_in(question, "flash_cost"),
                             .seed = json_get_int(question, "seed") };
    bisection->state = search_state_new(map, &limits, NULL);
    CulpritOptions options = culprit_default_options();
    options.confidence = json_get_number(question, "confidence");
    options.smallest_change = json_get_number(question, "smallest_change");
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

/* The records of one report stand together. */
static void add_earlier(Bisection *bisection, const json_t *record)
{
    Counts counts = { .failed = (uint32_t)json_get_int(record, "failed"),
                      .passed = (uint32_t)json_get_int(record, "passed") };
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

Bisection *bisection_new(const json_t *records, const Report *report, size_t n_workers,
                         GError **error)
{
    g_autoptr(Bisection) bisection = g_new(Bisection, 1);
    *bisection = (Bisection){ .earlier = g_array_new(false, false, sizeof(EarlierReport)),
                              .earlier_logs = g_array_new(false, false, sizeof(LogExcerpt)),
                              .details.commit = NO_POINT };
    g_autoptr(json_t) earlier = json_array();
    Map *map = map_from_records(records, error);
    const json_t *question = map ? read_records(bisection, records, map, earlier) : NULL;
    if (!map || !start_search(bisection, map, question, n_workers, error)) {
        if (report)
            g_prefix_error(error, "%s: ", report->path);
        return NULL;
    }
    for (size_t i = 0; i < json_array_size(earlier); i++)
        add_earlier(bisection, json_array_get(earlier, i));
    if (report && !search_state_replay(bisection->state, report, error))
        return NULL;
    return g_steal_pointer(&bisection);
}

void bisection_free(Bisection *bisection)
{
    g_clear_pointer(&bisection->state, search_state_free);
    for (size_t i = 0; i < bisection->earlier_logs->len; i++)
        log_excerpt_clear(&g_array_index(bisection->earlier_logs, LogExcerpt, i));
    g_array_unref(bisection->earlier_logs);
    g_array_unref(bisection->earlier);
    g_strfreev(bisection->details.paths);
    g_free(bisection);
}

LogExcerpt bisection_earlier_log(const Bisection *bisection, size_t commit)
{
    for (size_t i = 0; i < bisection->earlier_logs->len; i++) {
        LogExcerpt log = g_array_index(bisection->earlier_logs, LogExcerpt, i);
        if (log.step && map_find(bisection->state->map, log.commit) == commit)
            return (LogExcerpt){ log.step, log.commit, log.iteration, g_strdup(log.what),
                                 g_strdup(log.text) };
    }
    return (LogExcerpt){ 0 };
}

SearchRun bisection_next_by_hand(Bisection *bisection)
{
    return culprit_strategy_next_by_hand(bisection->strategy,
                                         search_state_board(bisection->state, NULL));
}
