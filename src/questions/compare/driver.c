#include "src/questions/compare/driver.h"

#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/engine/search_driver.h"
#include "src/questions/compare/state.h"

#include <inttypes.h>

typedef struct {
    Session *session;
    SearchState *state;
    Blocks *blocks;
    int64_t start;
    uint64_t runs_at_start;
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
    run->runs_at_start = search_runs(run->state->search);
    return run->state;
}

static void annotate(void *self, size_t worker, const char *top G_GNUC_UNUSED, Iteration *iteration)
{
    const Alternation *run = self;
    compare_state_label(run->blocks, worker, (int)map_find(run->state->map, iteration->commit),
                        iteration);
}

static char *status(void *self)
{
    const Alternation *run = self;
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

LoopEnd alternate_run(Session *session, GError **error)
{
    Alternation run = { session, .start = g_get_monotonic_time() };
    LoopEnd end =
        search_drive(session, &(SearchQuestion){ &run, begin, annotate, .status = status }, error);
    for (size_t side = 0; run.state && side < BLOCK_SIDES; side++)
        if (policy_is_untestable(run.state->search->policy, side))
            console_notice("%s cannot be tested: see %s",
                           point_label(run.state->map->points[side].id).text, session->log_path);
    g_clear_pointer(&run.state, search_state_free);
    return end;
}
