#include "src/questions/provoke/driver.h"

#include "reports/count/judge.h"
#include "reports/file/siblings.h"
#include "src/base/clock.h"
#include "src/base/error.h"
#include "src/engine/search_driver.h"
#include "src/model/condition.h"
#include "src/questions/provoke/driver_catalogue.h"
#include "src/questions/provoke/state.h"
#include "src/space/commits.h"
#include "src/space/copies.h"

#include <inttypes.h>

/* Of --timeout and --max-runs. The rest is for the fresh runs. */
static const double EXPLORING_SHARE = 0.6;
static const double CHECKOUT_SECONDS = 0.02;
enum { MOST_ABORTS_IN_A_ROW = 5 };

typedef struct {
    SearchRun run; /* its point is the end */
    bool has_been_at[2];
    unsigned aborts;
} ProvokeWorker;

typedef struct {
    Session *session;
    ProvokeState *state;
    Criteria criteria;
    const char *commits[2];
    bool is_dirty;
    Space *space;   /* with two ends */
    Copies *copies; /* with one, if several workers build */
    ProvokeWorker *workers;
    uint64_t running;
    int64_t start;
} Provoker;

static bool must_choose(const Provoker *provoker)
{
    const json_t *options = provoker->session->options;
    double timeout = json_get_number(options, "timeout");
    return !provoker->space &&
           ((timeout > 0 && seconds_since(provoker->start) > EXPLORING_SHARE * timeout) ||
            (double)provoker->state->runs >
                EXPLORING_SHARE * (double)json_get_limit(options, "max-runs"));
}

static void plan_visit(const Provoker *provoker, ProvokeWorker *own, size_t worker, size_t end)
{
    const json_t *options = provoker->session->options;
    bool in_place = json_get_bool(options, "in-place"), is_first = !own->has_been_at[end];
    bool stays = !is_first && own->run.point == end;
    own->run = (SearchRun){ worker, .point = end, .tree = in_place ? 0 : end,
                            .clean = (is_first && !in_place) ||
                                     (!stays && json_get_bool(options, "clean")),
                            .times.arrival = stays      ? ARRIVAL_STAYED
                                             : is_first ? ARRIVAL_FRESH
                                                        : ARRIVAL_RETURNED };
    own->has_been_at[end] = true;
}

static Next next_trial(void *self, const Worker *worker, Trial *trial)
{
    Provoker *provoker = self;
    ProvokeWorker *own = &provoker->workers[worker->index];
    size_t end = own->run.point;
    if (provoker->state->runs + provoker->running >=
        json_get_limit(provoker->session->options, "max-runs"))
        return NEXT_WAIT;
    json_t *data = provoke_state_next(provoker->state, &end, must_choose(provoker));
    if (!data)
        return NEXT_WAIT; /* the loop ends when all wait */
    plan_visit(provoker, own, worker->index, end);
    *trial =
        (Trial){ provoker->commits[end], provoker->is_dirty,
                 g_environ_setenv(NULL, CONDITION_VARIABLE, json_get_text(data, "condition"), true),
                 provoker->space ? g_strdupv(provoker->space->argv) : NULL, .data = data };
    provoker->running++;
    return NEXT_TRIAL;
}

static char *place(void *self, const Worker *worker, const Trial *trial, GError **error)
{
    const Provoker *provoker = self;
    if (provoker->copies)
        return copies_dir(provoker->copies, provoker->session->location, worker->index);
    Stand stand;
    if (!provoker->space->enter(provoker->space, &provoker->workers[worker->index].run,
                                trial->commit, &stand, error))
        return NULL;
    if (stand.repeats_setup)
        worker_forget_setup(worker);
    return stand.dir;
}

static EditFinding find_edits(void *self)
{
    Space *space = ((Provoker *)self)->space;
    return space->find_edits(space);
}

static void note_visit(const Provoker *provoker, const SearchRun *run, const Iteration *iteration)
{
    double setup = provoke_setup_seconds(iteration);
    provoker->space->note_build(provoker->space, run,
                                iteration->start_ms + 2 + (int64_t)(1000 * setup));
    if (run->times.arrival != ARRIVAL_STAYED)
        provoker->state->search->switch_seconds = setup + CHECKOUT_SECONDS;
}

static bool annotate(void *self, const Worker *worker, Iteration *iteration, GError **error)
{
    Provoker *provoker = self;
    ProvokeWorker *own = &provoker->workers[worker->index];
    Reading reading = READING_UNTESTABLE;
    if (!(provoker->space && iteration->dirty) &&
        !criteria_judge(&provoker->criteria, iteration, &reading, error))
        return false;
    provoke_state_label(provoker->state, iteration, reading, provoker->criteria.case_glob);
    own->aborts = iteration_verdict(iteration, NULL) == VERDICT_ABORT ? own->aborts + 1 : 0;
    if (provoker->space && reading_is_result(reading))
        note_visit(provoker, &own->run, iteration);
    return true;
}

static void record(void *self, const Iteration *iteration)
{
    Provoker *provoker = self;
    provoker->running--;
    provoke_state_add(provoker->state, iteration);
}

/* A condition that keeps aborting is dropped first. */
static bool survives_abort(void *self, const Worker *worker)
{
    return ((Provoker *)self)->workers[worker->index].aborts <= MOST_ABORTS_IN_A_ROW;
}

static char *status(void *self)
{
    const ProvokeState *state = ((Provoker *)self)->state;
    const ArmLog *best = NULL;
    for (size_t i = 0; i < state->logs->len; i++) {
        const ArmLog *log = state->logs->pdata[i];
        if (!log->obstacle &&
            yield_speed(arm_total(log->arm)) > (best ? yield_speed(arm_total(best->arm)) : 0))
            best = log;
    }
    if (!best)
        return g_strdup_printf("%" PRIu64 " runs, no failure yet", state->runs);
    return g_strdup_printf("%" PRIu64 " runs; most failures under %s, %.3g a second", state->runs,
                           best->text, yield_speed(arm_total(best->arm)));
}

static bool make_copies(Provoker *provoker, GError **error)
{
    const Session *session = provoker->session;
    if (loop_worker_count(session) < 2 || !pipeline_has_class(session->pipeline, "build") ||
        !session->location->commit)
        return true;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *report = g_canonicalize_filename(session->path, NULL);
    siblings_list(report, builder);
    g_auto(GStrv) left_out = g_strv_builder_end(builder);
    provoker->copies = copies_new(session->location, loop_worker_slots(session),
                                  (const char *const *)left_out, error);
    return provoker->copies;
}

static LoopEnd run_loop(Provoker *provoker, GError **error)
{
    Session *session = provoker->session;
    if (!session_begin(session, error) || (!provoker->space && !make_copies(provoker, error)))
        return LOOP_FAILED;
    G_GNUC_UNUSED g_autoptr(Copies) copies = provoker->copies;
    if (provoker->space)
        commits_bring_scripts(provoker->space, session->pipeline, false);
    Driver driver = { provoker,
                      next_trial,
                      provoker->space || provoker->copies ? place : NULL,
                      annotate,
                      record,
                      survives_abort,
                      status,
                      .setup_once = true,
                      .find_edits = provoker->space ? find_edits : NULL };
    LoopEnd end = loop_run(session, &driver, error);
    g_autoptr(json_t) ended = json_pack("{ss}", "type", "ended");
    return end > LOOP_TIMED_OUT || journal_append_record(session->journal, ended, error)
               ? end
               : LOOP_FAILED;
}

static bool has_test(const Session *session)
{
    g_autoptr(GPtrArray) steps = pipeline_admitted(session->pipeline, &session->filter);
    for (size_t i = 0; i < steps->len; i++)
        if (((const Step *)steps->pdata[i])->step_class->kind == STEP_TEST)
            return true;
    return false;
}

LoopEnd provoke_run(Session *session, GError **error)
{
    if (!has_test(session)) {
        error_set(error, "%s has no test step, so there is no failure to provoke",
                  session->pipeline->source);
        return LOOP_FAILED;
    }
    g_autoptr(ProvokeState) state =
        catalogue_settle(session, error)
            ? provoke_state_new(session->header, session->settings, session->resumed, error)
            : NULL;
    const char *match = json_get_text(session->options, "match");
    g_autoptr(GRegex) signature = state && match ? regex_compile(match, error) : NULL;
    if (!state || (match && !signature))
        return LOOP_FAILED;
    g_autofree ProvokeWorker *workers =
        g_new0(ProvokeWorker, MIN(loop_worker_slots(session), PIPELINE_TARGET_LIMIT));
    Provoker provoker = { session,
                          state,
                          { json_get_text(session->options, "case"), .signature = signature },
                          .workers = workers,
                          .start = g_get_monotonic_time() };
    if (state->search->n_ends == 1) {
        provoker.commits[0] = g_intern_string(session->location->commit);
        provoker.is_dirty = session->location->commit && location_is_dirty(session->location);
        return run_loop(&provoker, error);
    }
    provoker.commits[0] = g_intern_string(json_get_text(session->header, "old"));
    provoker.commits[1] = g_intern_string(json_get_text_or(session->header, "new", ""));
    if (!(provoker.space = search_open_space(session, error)))
        return LOOP_FAILED;
    LoopEnd end = run_loop(&provoker, error);
    bool keep = end == LOOP_INTERRUPTED || json_get_bool(session->options, "keep-worktrees");
    return provoker.space->close(provoker.space, keep, error) ? end : LOOP_FAILED;
}
