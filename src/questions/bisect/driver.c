#include "src/questions/bisect/driver.h"

#include "reports/render/figure.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/questions/bisect/driver_setup.h"
#include "src/questions/bisect/driver_stages.h"
#include "src/questions/bisect/view.h"
#include "src/questions/bisect/view_inner.h"
#include "src/questions/bisect/view_stages.h"

#include <inttypes.h>

/* The standing is worked out again only after this many times what that took. */
enum { STANDING_THRIFT = 20 };
enum { SUSPICIOUS_FAILURES = 20 };

typedef struct {
    Session *session;
    SearchQuestion question;
    BisectStages stages;
    Bisection *bisection; /* the search under way, or the one whose culprit is being reverted */
    bool has_warned;      /* that every run fails */
    BisectAnswer standing;
    uint64_t standing_runs;
    int64_t standing_until;
} BisectDriver;

/* Stores that some runs no longer count, the first time that the strategy says so. */
static bool note_dropped(BisectDriver *driver, bool is_dropped, bool *is_noted, const char *type,
                         const char *notice, GError **error)
{
    if (!is_dropped || *is_noted)
        return true;
    console_notice("%s", notice);
    *is_noted = true;
    g_array_set_size(driver->bisection->earlier, 0);
    g_autoptr(json_t) record = json_pack("{ss}", "type", type);
    if (driver->bisection->state->stage)
        json_set_count(record, "stage", driver->bisection->state->stage);
    return journal_append_record(driver->session->journal, record, error);
}

static bool observe(void *self, GError **error)
{
    BisectDriver *driver = self;
    Bisection *bisection = driver->bisection;
    const uint64_t *readings = bisection->state->search->readings;
    /* A broken test takes hundreds of runs to end as "no change". */
    if (!driver->has_warned && !bisection->state->stage &&
        readings[READING_FAIL] == SUSPICIOUS_FAILURES && !readings[READING_PASS]) {
        driver->has_warned = true;
        console_notice("%d runs have failed and none has passed: check the test itself in %s",
                       SUSPICIOUS_FAILURES, driver->session->log_path);
    }
    return note_dropped(
               driver, bisection->strategy->distrusts, &bisection->distrusts, "distrust",
               "fresh runs do not bear out the earlier ones, so the search goes on without them",
               error) &&
           note_dropped(
               driver, bisection->strategy->only_clean, &bisection->only_clean, "stale",
               "clean and incremental builds disagree, so the search goes on with clean ones",
               error);
}

static const BisectAnswer *standing(BisectDriver *driver)
{
    int64_t start = g_get_monotonic_time();
    uint64_t runs = driver->bisection->state->search->costs.runs;
    if (!driver->standing.found ||
        (runs != driver->standing_runs && start >= driver->standing_until)) {
        bisect_answer_clear(&driver->standing);
        driver->standing = bisect_standing(driver->bisection);
        driver->standing_runs = runs;
        driver->standing_until = start + STANDING_THRIFT * (g_get_monotonic_time() - start);
    }
    return &driver->standing;
}

static char *status(void *self)
{
    BisectDriver *driver = self;
    if (driver->stages.is_reverting)
        return bisect_revert_status(&driver->stages.first->revert);
    if (driver->stages.inner)
        return bisect_inner_status(driver->stages.inner, standing(driver));
    if (bisection_walk_status(driver->bisection) != WALK_ARRIVED)
        return bisect_walk_status(standing(driver));
    return bisect_status(standing(driver), driver->bisection->state->search->last_point,
                         loop_worker_count(driver->session));
}

static void announce(const Bisection *bisection)
{
    if (bisection_walk_status(bisection) == WALK_ARRIVED)
        console_say(
            CONSOLE_PROGRESS, "searching %s",
            plural(graph_candidates(&bisection->state->map->graph), map_noun(bisection->state->map))
                .text);
    for (size_t i = 0; i < bisection->earlier->len; i++) {
        EarlierReport report = g_array_index(bisection->earlier, EarlierReport, i);
        console_say(CONSOLE_PROGRESS, "using %" PRIu64 " earlier runs from %s (--no-reuse: do not)",
                    report.runs, report.path);
    }
}

static void take_up_stage(BisectDriver *driver)
{
    const InnerSearch *inner = driver->stages.inner;
    const Walk *walk = &driver->stages.first->walk;
    driver->bisection = inner ? inner->bisection : bisection_current(driver->stages.first);
    /* A revert may well take away a script that the steps need, and an older commit lack it. */
    driver->question.takes_missing_commands =
        inner || driver->stages.is_reverting || (walk->strategy && !walk->is_marked);
    bisect_answer_clear(&driver->standing);
}

static SearchState *begin(void *self, Space *space, const SearchOptions *options, GError **error)
{
    BisectDriver *driver = self;
    driver->stages =
        (BisectStages){ driver->session, options->n_workers,
                        .first = bisect_begin(driver->session, space, options->n_workers, error) };
    if (!driver->stages.first)
        return NULL;
    driver->stages.old_stages = driver->stages.first->last_stage;
    take_up_stage(driver);
    announce(driver->bisection);
    return driver->bisection->state;
}

static bool follow_up(void *self, Space *space, LoopEnd end, SearchState **next, GError **error)
{
    BisectDriver *driver = self;
    if (!bisect_next_stage(&driver->stages, space, driver->bisection, end, next, error))
        return false;
    take_up_stage(driver);
    return true;
}

static bool wrap_up(void *self, Space *space, LoopEnd end, GError **error)
{
    static const BisectStop stops[LOOP_FAILED] = { [LOOP_TIMED_OUT] = STOP_TIMEOUT,
                                                   [LOOP_YIELDED] = STOP_YIELD,
                                                   [LOOP_ABORTED] = STOP_LAB_FAULTS };
    BisectDriver *driver = self;
    return bisect_wrap_up(driver->session, space, driver->stages.first, stops[end], error);
}

LoopEnd bisect_run(Session *session, GError **error)
{
    if (!pipeline_has_test(session->pipeline)) {
        error_set(error, "%s has no test step, so there is no failure rate to follow",
                  session->pipeline->source);
        return LOOP_FAILED;
    }
    BisectDriver driver = { .session = session };
    driver.question = (SearchQuestion){ &driver,
                                        begin,
                                        .observe = observe,
                                        .follow_up = follow_up,
                                        .status = status,
                                        .end = wrap_up,
                                        .skip_command = "bisector bisect record skip" };
    LoopEnd end = search_drive(session, &driver.question, error);
    bisect_answer_clear(&driver.standing);
    g_clear_pointer(&driver.stages.first, bisection_free);
    return end;
}
