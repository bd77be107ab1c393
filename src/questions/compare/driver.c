#include "src/questions/compare/driver.h"

#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/text.h"
#include "src/space/workplaces.h"
#include "stats/search/blocks.h"
#include "stats/search/lab_faults.h"

#include <inttypes.h>

/* A commit that is untestable this often, and never anything else, is given up. */
enum { FRUITLESS_TRIES = 3 };

typedef struct {
    const char *commit;
    uint64_t verdicts[VERDICT_COUNT];
    uint64_t untestable_now; /* in this sitting: the lab may have been mended since the last */
} Side;

typedef struct {
    const Session *session;
    Workplaces *places;
    Blocks *blocks;
    Lab *labs;
    Side sides[BLOCK_SIDES];
    uint64_t wanted;
    size_t last_worker; /* whose iteration is being stored */
    uint64_t done_now;
    int64_t start;
} Alternation;

static uint64_t results_of(const Side *side)
{
    return side->verdicts[VERDICT_GOOD] + side->verdicts[VERDICT_BAD];
}

static bool is_fruitless(const Side *side)
{
    return side->untestable_now >= FRUITLESS_TRIES && !results_of(side);
}

static Next next_trial(void *self, const Worker *worker, Trial *trial)
{
    Alternation *run = self;
    if (is_fruitless(&run->sides[0]) || is_fruitless(&run->sides[1]))
        return NEXT_DONE;
    int side = blocks_next(run->blocks, worker->index);
    if (side == BLOCK_NO_SIDE)
        return NEXT_WAIT; /* a board that retires may leave some; the loop ends when all wait */
    *trial = workplaces_trial(run->places, run->sides[side].commit);
    return NEXT_TRIAL;
}

static char *place(void *self, const Worker *worker, const Trial *trial, GError **error)
{
    return workplaces_place(((Alternation *)self)->places, worker, trial, error);
}

static bool annotate(void *self, const Worker *worker, Iteration *iteration, GError **error)
{
    Alternation *run = self;
    run->last_worker = worker->index;
    return workplaces_check_commands(run->places, iteration, true, error);
}

static Side *count(Alternation *run, size_t worker, const Iteration *like, uint64_t times)
{
    int index = like->commit == run->sides[1].commit;
    Verdict verdict = iteration_verdict(like, NULL);
    run->sides[index].verdicts[verdict] += times;
    if (verdict != VERDICT_ABORT)
        blocks_record(run->blocks, worker, index, times);
    return &run->sides[index];
}

static void record(void *self, const Iteration *iteration)
{
    Alternation *run = self;
    Verdict verdict = iteration_verdict(iteration, NULL);
    Side *side = count(run, run->last_worker, iteration, 1);
    side->untestable_now += verdict == VERDICT_UNTESTABLE;
    run->done_now += verdict != VERDICT_ABORT;
    lab_note(&run->labs[run->last_worker], side->commit, true, verdict == VERDICT_ABORT);
    if (is_fruitless(side))
        console_notice("%.12s cannot be tested: see %s", side->commit, run->session->log_path);
}

static bool count_batch(const Iteration *like, const Spans *numbers, void *self,
                        GError **error G_GNUC_UNUSED)
{
    Alternation *run = self;
    const json_t *targets = run->session->pipeline->targets;
    size_t worker = 0;
    for (size_t i = 0; i < json_array_size(targets); i++)
        if (g_strcmp0(json_get_text(json_array_get(targets, i), "name"), like->target) == 0)
            worker = i;
    count(run, worker, like, spans_count(numbers));
    return true;
}

static bool survives_abort(void *self, const Worker *worker)
{
    Alternation *run = self;
    if (!lab_is_broken(&run->labs[worker->index]))
        return true;
    blocks_retire(run->blocks, worker->index);
    return false;
}

static char *status(void *self)
{
    const Alternation *run = self;
    GString *text = g_string_new(NULL);
    uint64_t left = 0;
    for (int i = 0; i < BLOCK_SIDES; i++) {
        uint64_t done = blocks_done(run->blocks, i);
        left += run->wanted - MIN(done, run->wanted);
        g_string_append_printf(text, "%s %" PRIu64 "/%" PRIu64 " done, %" PRIu64 " bad",
                               i ? "; new" : "old", done, run->wanted,
                               run->sides[i].verdicts[VERDICT_BAD]);
    }
    if (left && run->done_now) {
        double seconds = seconds_since(run->start);
        g_autofree char *time = format_duration(seconds * (double)left / (double)run->done_now);
        g_string_append_printf(text, "; about %s left", time);
    }
    return g_string_free(text, false);
}

static LoopEnd drive(Session *session, Workplaces *places, GError **error)
{
    uint64_t wanted = json_get_int(session->options, "iterations");
    g_autoptr(Blocks) blocks =
        blocks_new(wanted, json_get_int(session->options, "block"), workplaces_count(places));
    g_autofree Lab *labs = g_new0(Lab, workplaces_count(places));
    Alternation run = { session, places,           blocks,
                        labs,    .wanted = wanted, .start = g_get_monotonic_time() };
    run.sides[0].commit = g_intern_string(json_get_text_or(session->header, "old", ""));
    run.sides[1].commit = g_intern_string(json_get_text_or(session->header, "new", ""));
    if ((session->resumed && !report_each_batch(session->resumed, count_batch, &run, error)) ||
        !session_begin(session, error))
        return LOOP_FAILED;
    Driver driver = { .self = &run,
                      .next = next_trial,
                      .place = place,
                      .annotate = annotate,
                      .record = record,
                      .survives_abort = survives_abort,
                      .status = status,
                      .setup_once = true };
    return loop_run(session, &driver, error);
}

LoopEnd alternate_run(Session *session, GError **error)
{
    return workplaces_drive(session, drive, error);
}
