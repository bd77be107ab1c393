#include "src/questions/bisect/driver.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/questions/bisect/answer.h"
#include "src/questions/bisect/driver_setup.h"
#include "src/questions/bisect/view.h"
#include "src/space/local_scripts.h"
#include "src/space/workplaces.h"
#include "stats/search/culprit/audit.h"
#include "stats/search/culprit/strategy.h"
#include "stats/search/lab_faults.h"

#include <inttypes.h>

/* The standing is worked out again only after this many times what that took. */
enum { STANDING_THRIFT = 20 };
enum { FRUITLESS_CHECKS = 10, SUSPICIOUS_FAILURES = 20 };

typedef struct {
    Session *session;
    Bisection *bisection;
    Workplaces *places;
    Lab *labs;                 /* one for each worker */
    bool *may_be_stale;        /* by worker: its last commit was untestable, or is to be retried */
    size_t last_worker;        /* whose iteration is being stored */
    bool is_checking;          /* a run that checks the answer is under way, and no other */
    unsigned fruitless_checks; /* in a row */
    GHashTable *retried;
    GError *error;
    json_t *standing;
    bool standing_is_stale;
    int64_t standing_until;
} Search;

static Next propose(Search *search, const Worker *worker, size_t commit, Trial *trial)
{
    const History *history = search->bisection->history;
    if (lab_needs_control(&search->labs[worker->index],
                          g_intern_string(history_id(history, commit))))
        commit = detour_control(search->bisection, commit);
    *trial = workplaces_trial(search->places, history_id(history, commit));
    /* Another commit's products, such as a dependency file, can break every later build. */
    if (search->may_be_stale[worker->index])
        json_object_set_new(trial->data, "clean", json_true());
    return NEXT_TRIAL;
}

static Next next_trial(void *self, const Worker *worker, Trial *trial);

static Next go_on_without_earlier(Search *search, const Worker *worker, Trial *trial)
{
    console_notice(
        "fresh runs do not bear out the earlier ones, so the search goes on without them");
    Bisection *bisection = bisect_distrust_earlier(
        search->session, search->bisection->options.n_workers, &search->error);
    if (!bisection)
        return NEXT_DONE;
    bisection_free(search->bisection);
    search->bisection = bisection;
    return next_trial(search, worker, trial);
}

/* The strategy has nothing more to ask, and nothing is running. */
static Next check_answer(Search *search, const Worker *worker, Trial *trial)
{
    size_t commit = CULPRIT_NONE;
    g_autoptr(CulpritAnswer) found = culprit_answer(search->bisection->search);
    Audit audit = bisect_audit(search->bisection, found, &commit);
    if (audit == AUDIT_PASSED) {
        commit = detour_retry(search->bisection, found, search->retried);
        search->may_be_stale[worker->index] |= commit != CULPRIT_NONE;
    } else if (audit == AUDIT_FAILED || search->fruitless_checks >= FRUITLESS_CHECKS) {
        return go_on_without_earlier(search, worker, trial);
    }
    if (commit == CULPRIT_NONE)
        commit = detour_confirm(search->bisection, found);
    if (commit == CULPRIT_NONE || bisection_is_out_of_budget(search->bisection))
        return NEXT_DONE;
    search->is_checking = true;
    return propose(search, worker, commit, trial);
}

static Next next_trial(void *self, const Worker *worker, Trial *trial)
{
    Search *search = self;
    Bisection *bisection = search->bisection;
    if (bisection_is_hopeless(bisection))
        return NEXT_DONE;
    if (search->is_checking)
        return NEXT_WAIT;
    CulpritTrial choice = { .worker = worker->index,
                            .board = bisection_board(bisection, worker->target),
                            .commit = history_find(bisection->history, worker->commit) };
    CulpritNext next = culprit_next(bisection->search, &choice);
    if (next != CULPRIT_NEXT_RUN)
        return next == CULPRIT_NEXT_WAIT ? NEXT_WAIT : check_answer(search, worker, trial);
    size_t end = detour_to_end(bisection);
    return propose(search, worker, end == CULPRIT_NONE ? choice.commit : end, trial);
}

static char *place(void *self, const Worker *worker, const Trial *trial, GError **error)
{
    const Search *search = self;
    g_autoptr(GError) cause = NULL;
    char *dir = workplaces_place(search->places, worker, trial, &cause);
    if (!dir)
        error_set(error,
                  "%s. If the fault is that commit's, `bisector bisect record skip %.12s --report "
                  "%s` and resume",
                  cause->message, trial->commit, search->session->path);
    return dir;
}

static CulpritOutcome consult_lab(Search *search, Lab *lab, const char *id, CulpritOutcome result)
{
    const Bisection *bisection = search->bisection;
    bool has_booted = detour_has_worked(bisection, history_find(bisection->history, id));
    if (result == CULPRIT_LOST && !has_booted && lab_blames_commit(lab, id)) {
        console_notice("%.12s keeps aborting where other commits run, so it is untestable", id);
        return CULPRIT_UNTESTABLE;
    }
    if (result != CULPRIT_UNTESTABLE) /* a failed build says nothing of the lab */
        lab_note(lab, id, has_booted || result != CULPRIT_LOST, result == CULPRIT_LOST);
    return result;
}

static bool annotate(void *self, const Worker *worker, Iteration *iteration, GError **error)
{
    Search *search = self;
    const Bisection *bisection = search->bisection;
    /* Once the pipeline has worked, a build that lacks a command is that commit's trouble. */
    bool is_unproven = !bisection_has_evidence(bisection);
    CulpritOutcome result = CULPRIT_LOST;
    if (!workplaces_check_commands(search->places, iteration, is_unproven, error) ||
        !bisect_judge(&bisection->criteria, iteration, &result, error))
        return false;
    search->may_be_stale[worker->index] =
        result == CULPRIT_UNTESTABLE &&
        !detour_has_worked(bisection, history_find(bisection->history, iteration->commit));
    result = consult_lab(search, &search->labs[worker->index], iteration->commit, result);
    json_object_set_new(iteration->data, "result", json_string(bisect_result_name(result)));
    search->last_worker = worker->index;
    if (search->is_checking && result != CULPRIT_LOST)
        search->fruitless_checks = result <= CULPRIT_FAIL ? 0 : search->fruitless_checks + 1;
    search->is_checking = false;
    return true;
}

static void record(void *self, const Iteration *iteration)
{
    Search *search = self;
    const uint64_t *results = search->bisection->results;
    bool was_early = results[CULPRIT_FAIL] < SUSPICIOUS_FAILURES;
    bisection_add(search->bisection, iteration, search->last_worker);
    /* A broken test takes hundreds of runs to end as "no change". */
    if (was_early && results[CULPRIT_FAIL] == SUSPICIOUS_FAILURES && !results[CULPRIT_PASS])
        console_notice("%d runs have failed and none has passed: check the test itself in %s",
                       SUSPICIOUS_FAILURES, search->session->log_path);
    search->standing_is_stale = true;
}

static bool survives_abort(void *self, const Worker *worker)
{
    return !lab_is_broken(&((Search *)self)->labs[worker->index]);
}

static const json_t *standing(Search *search)
{
    int64_t start = g_get_monotonic_time();
    if (!search->standing || (search->standing_is_stale && start >= search->standing_until)) {
        json_decref(search->standing);
        search->standing = bisect_standing(search->bisection);
        search->standing_is_stale = false;
        search->standing_until = start + STANDING_THRIFT * (g_get_monotonic_time() - start);
    }
    return search->standing;
}

static char *status(void *self)
{
    Search *search = self;
    const Bisection *bisection = search->bisection;
    size_t last = bisection->last_commit;
    return text_bisect_status(standing(search),
                              last == CULPRIT_NONE ? NULL : history_id(bisection->history, last),
                              loop_worker_count(search->session));
}

static void warn_of_edited_scripts(const Search *search)
{
    const Report *resumed = search->session->resumed;
    if (!resumed || !bisection_has_evidence(search->bisection))
        return;
    g_autoptr(GDateTime) began =
        g_date_time_new_from_iso8601(json_get_text_or(resumed->header, "created", ""), NULL);
    if (began &&
        local_scripts_changed_at(search->session->location, search->session->pipeline) / 1000 >
            g_date_time_to_unix(began))
        console_notice(
            "a script of the steps was edited after this search began. Runs from before "
            "that still count: if the test now means something else, start a new search");
}

static void announce(Search *search)
{
    const json_t *known = standing(search);
    console_say(CONSOLE_PROGRESS, "searching %" JSON_INTEGER_FORMAT " commits",
                json_get_int(known, "candidates"));
    const char *path;
    json_t *runs;
    json_object_foreach (json_object_get(known, "earlier"), path, runs)
        console_say(CONSOLE_PROGRESS,
                    "using %" JSON_INTEGER_FORMAT " earlier runs from %s (--no-reuse: do not)",
                    json_integer_value(runs), path);
}

static LoopEnd wrap_up(const Search *search, LoopEnd end, GError **error)
{
    static const char *const stops[LOOP_FAILED] = {
        [LOOP_TIMED_OUT] = "timeout", [LOOP_YIELDED] = "yield", [LOOP_ABORTED] = "lab-faults"
    };
    if (search->error)
        g_propagate_error(error, search->error);
    if (end == LOOP_FAILED || search->error ||
        !bisect_wrap_up(search->session, search->bisection, stops[end], error))
        return LOOP_FAILED;
    /* Out of budget is as unfinished as out of time. */
    return end == LOOP_DONE && bisection_is_out_of_budget(search->bisection) ? LOOP_TIMED_OUT : end;
}

static LoopEnd drive(Session *session, Workplaces *places, GError **error)
{
    g_autofree Lab *labs = g_new0(Lab, workplaces_count(places));
    g_autofree bool *may_be_stale = g_new0(bool, workplaces_count(places));
    g_autoptr(GHashTable) retried = g_hash_table_new(NULL, NULL);
    Search search = { .session = session,
                      .bisection = bisect_begin(session, workplaces_count(places), error),
                      .places = places,
                      .retried = retried,
                      .labs = labs,
                      .may_be_stale = may_be_stale };
    if (!search.bisection)
        return LOOP_FAILED;
    Driver driver = { .self = &search,
                      .next = next_trial,
                      .place = place,
                      .annotate = annotate,
                      .record = record,
                      .survives_abort = survives_abort,
                      .status = status,
                      .setup_once = true };
    announce(&search);
    warn_of_edited_scripts(&search);
    LoopEnd end = wrap_up(&search, loop_run(session, &driver, error), error);
    json_decref(search.standing);
    bisection_free(search.bisection);
    return end;
}

static bool has_test_step(const Pipeline *pipeline)
{
    for (size_t i = 0; i < pipeline->all->len; i++)
        if (((Step *)pipeline->all->pdata[i])->step_class->kind == STEP_TEST)
            return true;
    return false;
}

LoopEnd bisect_run(Session *session, GError **error)
{
    if (!has_test_step(session->pipeline)) {
        error_set(error, "%s has no test step, so there is no failure rate to follow",
                  session->pipeline->source);
        return LOOP_FAILED;
    }
    return workplaces_drive(session, drive, error);
}
