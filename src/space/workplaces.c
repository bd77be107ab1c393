#include "src/space/workplaces.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/signals.h"
#include "src/engine/loop.h"
#include "src/git/checkout.h"
#include "src/git/command.h"
#include "src/space/local_scripts.h"
#include "steps/judge.h"

const Option workplace_flags[] = {
    { "in-place", OPTION_SWITCH, .help = "check out in this checkout, not in a private worktree",
      .traits = FLAG_KEPT },
    { "worktree-dir", OPTION_TEXT, "DIR", "put private worktrees here, not in the store",
      .traits = FLAG_KEPT },
    { "keep-worktrees", OPTION_SWITCH, .help = "keep them and their builds for the next search",
      .traits = FLAG_KEPT },
    { 0 },
};

typedef struct {
    Checkout *checkout;
    const char *commit;
} Place;

struct Workplaces {
    const Session *session;
    Checkout *in_place;
    GArray *places; /* of Place; each belongs to the thread of the worker with its index */
    char *home;
    char *name;
    LocalScripts *scripts;
    bool cleans;
};

/* Builds are shared only between searches that run the same steps. */
static char *pipeline_name(const Session *session)
{
    g_autoptr(GString) steps = g_string_new(NULL);
    json_append(steps, json_object_get(session->settings, "steps"), JSON_SORT_KEYS);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, steps->str, -1);
    return g_strndup(digest, 8);
}

static Checkout *borrow_checkout(const Session *session, GError **error)
{
    if (loop_worker_count(session) > 1) {
        error_set(error, "--in-place has one checkout, so it needs --jobs 1");
        return NULL;
    }
    return checkout_open_in_place(session->location->dir, error);
}

Workplaces *workplaces_open(const Session *session, GError **error)
{
    Checkout *in_place = NULL;
    if (json_get_bool(session->options, "in-place") &&
        !(in_place = borrow_checkout(session, error)))
        return NULL;
    const char *home = json_get_text(session->options, "worktree-dir");
    Workplaces *places = g_new(Workplaces, 1);
    *places =
        (Workplaces){ .session = session,
                      .in_place = in_place,
                      .places = g_array_new(false, true, sizeof(Place)),
                      .home = home ? g_canonicalize_filename(home, session->location->dir)
                                   : g_build_filename(session->location->store, "worktrees", NULL),
                      .name = pipeline_name(session),
                      .scripts = in_place ? NULL
                                          : local_scripts_of_command(
                                                session->location, session->pipeline,
                                                json_get_bool(session->header, "per_file")) };
    size_t n_workers = MIN(loop_worker_count(session), PIPELINE_TARGET_LIMIT);
    g_array_set_size(places->places, MAX(n_workers, json_array_size(session->pipeline->targets)));
    return places;
}

void workplaces_clean_each_trial(Workplaces *places)
{
    places->cleans = true;
}

size_t workplaces_count(const Workplaces *places)
{
    return places->places->len;
}

Trial workplaces_trial(const Workplaces *places, const char *commit)
{
    return (Trial){ .commit = g_intern_string(commit),
                    .argv = places->scripts ? g_strdupv(places->scripts->argv) : NULL,
                    .data = json_object() };
}

static bool visit(Place *place, const Trial *trial, GError **error)
{
    int64_t start = g_get_monotonic_time();
    if (!checkout_move(place->checkout, trial->commit, error))
        return false;
    json_int_t milliseconds = (g_get_monotonic_time() - start) / 1000;
    json_object_set_new(trial->data, "visit",
                        json_pack("{sIsb}", "checkout_ms", milliseconds, "first", !place->commit));
    place->commit = trial->commit;
    return true;
}

char *workplaces_place(Workplaces *places, const Worker *worker, const Trial *trial, GError **error)
{
    const Session *session = places->session;
    Place *place = &g_array_index(places->places, Place, places->in_place ? 0 : worker->index);
    if (!place->checkout)
        place->checkout =
            places->in_place
                ? places->in_place
                : checkout_open_private(session->location->dir, places->home, places->name, error);
    if (!place->checkout)
        return NULL;
    g_autofree char *dir = g_build_filename(checkout_top(place->checkout),
                                            json_get_text(session->header, "subdir"), NULL);
    bool cleans = places->cleans || (json_get_bool(trial->data, "clean") && !places->in_place);
    if (place->commit == trial->commit && !cleans)
        return g_steal_pointer(&dir);
    if (cleans)
        worker_forget_setup(worker);
    if (!visit(place, trial, error) ||
        (cleans &&
         !command_succeeds(checkout_top(place->checkout), GIT_ARGS("clean", "-fdxq"), error)))
        return NULL;
    if (g_mkdir_with_parents(dir, 0777) != 0) { /* this commit may lack the folder */
        error_set_errno(error, "cannot create %s", dir);
        return NULL;
    }
    if (places->scripts && !local_scripts_copy(places->scripts, session->location->dir, dir, error))
        return NULL;
    return g_steal_pointer(&dir);
}

const char *workplaces_top(const Workplaces *places, const Worker *worker)
{
    return checkout_top(places->in_place
                            ? places->in_place
                            : g_array_index(places->places, Place, worker->index).checkout);
}

typedef struct {
    bool any_step;
    const StepResult *step;
} Missing;

static void find_missing(StepResult *step, const char *round G_GNUC_UNUSED, void *context)
{
    Missing *missing = context;
    const Attempt *last = step_result_last_attempt(step);
    if (last && (last->status == EXIT_NOT_FOUND || last->status == EXIT_NOT_EXECUTABLE) &&
        step->verdict >= VERDICT_UNTESTABLE && (step->is_test || missing->any_step))
        missing->step = step;
}

bool workplaces_check_commands(const Workplaces *places, const Iteration *iteration, bool any_step,
                               GError **error)
{
    Missing missing = { any_step, NULL };
    iteration_walk(iteration, NULL, find_missing, &missing);
    if (!missing.step)
        return true;
    g_autoptr(GString) log = log_tail(step_result_last_attempt(missing.step)->log, 300, error);
    if (!log)
        return false;
    const char *last_line = strrchr(g_strchomp(log->str), '\n');
    return fail(error, "step '%s' at %.12s: command not found, or not executable (%s)%s",
                missing.step->name, iteration->commit, last_line ? last_line + 1 : log->str,
                places->in_place ? ""
                                 : ". Steps run in a private worktree: reach files that the commit "
                                   "lacks through $BISECT_ORIGINAL_DIR");
}

static bool give_back(Checkout *checkout, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (checkout_close(checkout, false, &cause))
        return true;
    if (error && *error)
        g_prefix_error(error, "%s; before that: ", cause->message);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

/* Files that will not go, such as those of a build that ran as root, must not cost the answer. */
static void close_private(Checkout *checkout, bool keep)
{
    g_autoptr(GError) cause = NULL;
    if (keep)
        console_say(CONSOLE_PROGRESS, "keeping the worktree %s", checkout_top(checkout));
    if (!checkout_close(checkout, keep, &cause))
        console_notice("%s", cause->message);
}

bool workplaces_close(Workplaces *places, bool unfinished, GError **error)
{
    bool keep = unfinished || json_get_bool(places->session->options, "keep-worktrees");
    signals_allow_clean_up();
    bool closed = !places->in_place || give_back(places->in_place, error);
    for (size_t i = 0; !places->in_place && i < places->places->len; i++) {
        Checkout *checkout = g_array_index(places->places, Place, i).checkout;
        if (checkout)
            close_private(checkout, keep);
    }
    g_clear_pointer(&places->scripts, local_scripts_free);
    g_array_unref(places->places);
    g_free(places->home);
    g_free(places->name);
    g_free(places);
    return closed;
}

LoopEnd workplaces_drive(Session *session, DriveFunc drive, GError **error)
{
    Workplaces *places = workplaces_open(session, error);
    if (!places)
        return LOOP_FAILED;
    LoopEnd end = drive(session, places, error);
    bool is_unfinished = end != LOOP_DONE && end != LOOP_FAILED;
    return workplaces_close(places, is_unfinished, error) ? end : LOOP_FAILED;
}
