#include "src/questions/transitions/driver.h"

#include "src/base/console.h"
#include "src/questions/transitions/driver_plan.h"
#include "src/questions/transitions/driver_setup.h"
#include "src/space/workplaces.h"
#include "stats/search/lab_faults.h"

typedef struct {
    const Session *session;
    Workplaces *places;
    TransitionsPlan plan;
    Lab *labs;             /* one for each worker */
    GHashTable *working;   /* the commits that have got through the lab */
    const char *control;   /* the latest of them */
    bool lacks_command[2]; /* OLD and NEW */
    const Worker *last_worker;
    GError *error; /* from learning, which ends the search */
} Search;

static const char *end_id(const Search *search, bool newest)
{
    const SearchRange *range = search->plan.range;
    return g_intern_string(search_range_id(range, newest ? range->n_trunk - 1 : 0));
}

static Next next_trial(void *self, const Worker *worker, Trial *trial)
{
    Search *search = self;
    if (search->error)
        return NEXT_DONE;
    g_autoptr(json_t) data = json_object();
    size_t commit = search->plan.choose(search->plan.self, worker, data);
    if (commit == NO_COMMIT)
        return NEXT_WAIT;
    const char *id = g_intern_string(search_range_id(search->plan.range, commit));
    if (lab_needs_control(&search->labs[worker->index], id)) {
        id = search->control ? search->control : end_id(search, commit == 0);
        json_object_clear(data);
    }
    *trial = workplaces_trial(search->places, id);
    json_object_update(trial->data, data);
    return NEXT_TRIAL;
}

/* Notes what the outputs will need to be read without this machine. */
static char *place(void *self, const Worker *worker, const Trial *trial, GError **error)
{
    const Search *search = self;
    char *dir = workplaces_place(search->places, worker, trial, error);
    if (!dir || json_get_bool(search->session->header, "rates"))
        return dir;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    json_object_set_new(trial->data, "utc_offset",
                        json_integer(g_date_time_get_utc_offset(now) / G_TIME_SPAN_SECOND));
    if (!json_get_bool(search->session->options, "in-place"))
        json_object_set_new(trial->data, "worktree",
                            json_text(workplaces_top(search->places, worker)));
    return dir;
}

/* A command that both ends lack is a mistake in the steps; any other is that commit's trouble. */
static bool check_commands(Search *search, Iteration *iteration, GError **error)
{
    g_autoptr(GError) cause = NULL;
    bool is_unproven = !search->control && !search->session->resumed;
    if (workplaces_check_commands(search->places, iteration, is_unproven, &cause))
        return true;
    for (int newest = 0; newest < 2; newest++)
        search->lacks_command[newest] |= iteration->commit == end_id(search, newest);
    if (!search->plan.takes_missing_commands ||
        (search->lacks_command[0] && search->lacks_command[1])) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    json_object_set_new(iteration->data, "commit_aborts", json_true());
    return true;
}

static void consult_lab(Search *search, Lab *lab, Iteration *iteration)
{
    const char *id = iteration->commit;
    Verdict verdict = iteration_verdict(iteration, NULL);
    if (verdict == VERDICT_UNTESTABLE || json_get_bool(iteration->data, "commit_aborts"))
        return; /* a failed build says nothing of the lab */
    if (verdict != VERDICT_ABORT) {
        g_hash_table_add(search->working, (void *)id);
        search->control = id;
    }
    bool works = g_hash_table_contains(search->working, id);
    if (!works && lab_blames_commit(lab, id)) {
        console_notice("%.12s keeps aborting where other commits run, so it is untestable", id);
        json_object_set_new(iteration->data, "commit_aborts", json_true());
        return;
    }
    lab_note(lab, id, works, verdict == VERDICT_ABORT);
    if (verdict == VERDICT_ABORT && lab_is_broken(lab))
        json_object_set_new(iteration->data, "retires", json_true());
}

static bool annotate(void *self, const Worker *worker, Iteration *iteration, GError **error)
{
    Search *search = self;
    search->last_worker = worker;
    if (!check_commands(search, iteration, error))
        return false;
    consult_lab(search, &search->labs[worker->index], iteration);
    return !search->plan.judge || search->plan.judge(search->plan.self, iteration, error);
}

static void record(void *self, const Iteration *iteration)
{
    Search *search = self;
    if (!search->error)
        search->plan.learn(search->plan.self, search->last_worker, iteration, &search->error);
}

static bool survives_abort(void *self, const Worker *worker)
{
    return !lab_is_broken(&((Search *)self)->labs[worker->index]);
}

static char *status(void *self)
{
    const Search *search = self;
    g_autofree char *standing = search->plan.status(search->plan.self);
    return search->last_worker
               ? g_strdup_printf("at %.12s; %s", search->last_worker->commit, standing)
               : g_steal_pointer(&standing);
}

static LoopEnd drive(Session *session, Workplaces *places, GError **error)
{
    g_autofree Lab *labs = g_new0(Lab, workplaces_count(places));
    g_autoptr(GHashTable) working = g_hash_table_new(NULL, NULL);
    Search search = { session, places, .labs = labs, .working = working };
    if (!(json_get_bool(session->header, "rates") ? plan_rates : plan_outputs)(
            session, workplaces_count(places), &search.plan, error))
        return LOOP_FAILED;
    Driver driver = { &search, next_trial,     place,  annotate,
                      record,  survives_abort, status, .setup_once = true };
    LoopEnd end = session_begin(session, error) ? loop_run(session, &driver, error) : LOOP_FAILED;
    search.plan.free(search.plan.self);
    if (!search.error)
        return end;
    g_clear_error(error);
    g_propagate_error(error, search.error);
    return LOOP_FAILED;
}

static void skip_unneeded_steps(Session *session)
{
    g_autoptr(json_t) skipped = json_copy(json_object_get(session->header, "unneeded"));
    json_array_extend(skipped, json_object_get(session->options, "skip"));
    g_strfreev(session->filter.skip);
    session->filter.skip = json_to_strv(skipped);
}

LoopEnd transitions_run(Session *session, GError **error)
{
    if (!session->resumed && !transitions_prepare(session, error))
        return LOOP_FAILED;
    Workplaces *places = workplaces_open(session, error);
    if (!places)
        return LOOP_FAILED;
    if (json_get_text(session->header, "build")) {
        skip_unneeded_steps(session);
        /* An incremental build is silent about the files that it does not compile. */
        workplaces_clean_each_trial(places);
    }
    LoopEnd end = drive(session, places, error);
    bool is_unfinished = end != LOOP_DONE && end != LOOP_FAILED;
    return workplaces_close(places, is_unfinished, error) ? end : LOOP_FAILED;
}
