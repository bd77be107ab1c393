#include "src/questions/compare/driver.h"

#include "reports/count/metric_comparison.h"
#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/engine/search_driver.h"
#include "src/questions/compare/answer.h"
#include "src/questions/compare/state.h"

#include <inttypes.h>

typedef struct {
    Session *session;
    SearchState *state;
    Blocks *blocks;
    int64_t start;
    uint64_t runs_at_start;
    SearchQuestion question;
    SearchOptions options;
    SearchState *neighbours; /* once they run */
} Alternation;

static SearchState *begin(void *self, Space *space G_GNUC_UNUSED, const SearchOptions *options,
                          GError **error)
{
    Alternation *run = self;
    Session *session = run->session;
    run->state = compare_state_new(session->header, session->options, session->resumed, options,
                                   &run->blocks, error);
    if (!run->state || !session_begin(session, error))
        return NULL;
    run->options = *options;
    run->runs_at_start = search_runs(run->state->search);
    return run->state;
}

static void annotate(void *self, size_t worker, const char *top G_GNUC_UNUSED, Iteration *iteration)
{
    const Alternation *run = self;
    if (!run->neighbours)
        compare_state_label(run->blocks, worker, (int)map_find(run->state->map, iteration->commit),
                            iteration);
}

static char *status(void *self)
{
    const Alternation *run = self;
    if (run->neighbours)
        return g_strdup("measuring how much builds differ");
    GString *text = g_string_new(NULL);
    uint64_t wanted = json_get_int(run->session->options, "iterations"), left = 0;
    for (int i = 0; i < BLOCK_SIDES; i++) {
        uint64_t done = blocks_done(run->blocks, i);
        left += wanted - MIN(done, wanted);
        g_string_append_printf(text, "%s %" PRIu64 "/%" PRIu64 " done, %" PRIu64 " bad",
                               i ? "; new" : "old", done, wanted, blocks_failed(run->blocks, i));
    }
    uint64_t done_now = search_runs(run->state->search) - run->runs_at_start;
    if (left && done_now) {
        double seconds = seconds_since(run->start);
        g_autofree char *time = format_duration(seconds * (double)left / (double)done_now);
        g_string_append_printf(text, "; about %s left", time);
    }
    return g_string_free(text, false);
}

static bool count_neighbour_runs(const Session *session, const Report *report, uint64_t *runs,
                                 GError **error)
{
    g_auto(CompareAnswer) answer = compare_answer_begin(session->options);
    if (!compare_answer_read(&answer, report, &session->filter, error))
        return false;
    g_ptr_array_set_size(answer.options.metrics.neighbours, 0);
    if (!compare_answer_conclude(&answer, error))
        return false;
    *runs = comparison_neighbour_runs(answer.comparison);
    return true;
}

static json_t *list_neighbours(const Alternation *run, Space *space)
{
    const Map *sides = run->state->map;
    g_auto(GStrv) ids = space->list_before(space, sides->points[0].id, OFFSET_NEIGHBOURS);
    json_t *commits = json_array();
    for (char **id = ids; *id; id++)
        if (map_find(sides, *id) == NO_POINT)
            json_array_append_new(commits, json_string(*id));
    return commits;
}

/* Before a metric is called worse, the commits before OLD show how much any two builds differ. */
static bool follow_up(void *self, Space *space, LoopEnd end, SearchState **next, GError **error)
{
    Alternation *run = self;
    Session *session = run->session;
    if (run->neighbours || end != LOOP_DONE || !space->list_before ||
        !metric_options_from(session->options).count)
        return true;
    g_autoptr(Report) report = report_open(session->path, error);
    uint64_t runs;
    if (!report || !count_neighbour_runs(session, report, &runs, error))
        return false;
    g_autoptr(json_t) commits = runs ? list_neighbours(run, space) : NULL;
    if (json_array_size(commits) < FEWEST_OFFSET_NEIGHBOURS)
        return true;
    g_autoptr(json_t) record = json_pack("{ss si sO sI}", "type", "neighbours", "stage", 1,
                                         "commits", commits, "runs", (json_int_t)runs);
    if (!journal_append_record(session->journal, record, error))
        return false;
    console_say(CONSOLE_PROGRESS,
                "a metric seems worse, so %zu commits before OLD run to show how much builds "
                "differ (--smallest-change: do not)",
                json_array_size(commits));
    run->question.takes_missing_commands = true;
    *next = run->neighbours = compare_neighbours_state(record, report, &run->options, error);
    return *next;
}

LoopEnd alternate_run(Session *session, GError **error)
{
    Alternation run = { session, .start = g_get_monotonic_time() };
    run.question =
        (SearchQuestion){ &run, begin, annotate, .status = status, .follow_up = follow_up };
    LoopEnd end = search_drive(session, &run.question, error);
    if (run.neighbours && end == LOOP_ABORTED) /* the two sides have all their runs */
        end = LOOP_DONE;
    g_clear_pointer(&run.neighbours, search_state_free);
    for (size_t side = 0; run.state && side < BLOCK_SIDES; side++)
        if (policy_is_untestable(run.state->search->policy, side))
            console_notice("%s cannot be tested: see %s",
                           point_label(run.state->map->points[side].id).text, session->log_path);
    g_clear_pointer(&run.state, search_state_free);
    return end;
}
