#include "src/engine/search_driver.h"

#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/parse.h"
#include "src/engine/build_advice.h"
#include "src/engine/end_builds.h"
#include "src/engine/lapses.h"
#include "src/engine/session_patches.h"
#include "src/engine/session_scripts.h"
#include "src/engine/workers_apart.h"
#include "src/space/cached_settings.h"
#include "src/space/commits.h"
#include "src/space/snapshot.h"
#include "src/space/versions.h"
#include "steps/judge.h"

json_t *confidence_parse(const Node *node, const Node **culprit G_GNUC_UNUSED, GError **error)
{
    double value = 0;
    if (!parse_percent(node->text, &value, error))
        return NULL;
    double fraction = value < 1 && !strchr(node->text, '%') ? value : value / 100;
    if (fraction > 0.5 && fraction < 1)
        return json_real(fraction);
    return fail_null(error, "'%s' is not above 50%% and below 100%%", node->text);
}

const Option cost_flags[] = {
    { "switch-cost", OPTION_NUMBER, "N",
      "moving to another commit takes as long as N runs (default: measured)", .traits = FLAG_KEPT,
      .topic = TOPIC_BUILDS },
    { "flash-cost", OPTION_NUMBER, "N",
      "returning to a kept build takes as long as N runs (default: measured)",
      .traits = FLAG_KEPT },
    { 0 },
};

enum { MOST_DIRTY_IN_A_ROW = 2 };

typedef struct {
    SearchRun run;
    const char *top; /* of its Stand */
} WorkerRun;

typedef struct {
    Session *session;
    const SearchQuestion *question;
    Space *space;
    SearchState *state;
    WorkerRun *runs;       /* by worker */
    bool lacks_command[2]; /* OLD and NEW */
    size_t last_worker;    /* whose iteration is being stored */
    bool last_retires;
    uint64_t dirty_in_a_row, dirty_failures;
    json_t *first_run; /* the data of one in runs[0] that has not begun; or NULL */
    bool is_spent;     /* the last search ran out of budget */
    KeptBuilds *kept;  /* NULL unless builds are kept */
    BuildAdvice *advice;
    CachedSettings *settings;
    Lapses *lapses;
    EndBuilds end_builds;
    GError *error; /* it ends the search */
} SearchDriver;

static bool observe(SearchDriver *driver)
{
    const SearchQuestion *question = driver->question;
    return !driver->error &&
           (!question->observe || question->observe(question->self, &driver->error));
}

/* A search that has its answer may still try an untestable point again, so it is asked. */
static bool has_nothing_to_run(SearchDriver *driver)
{
    if (!driver->session->resumed || !search_is_finished(driver->state->search))
        return false;
    const json_t *target = json_array_get(session_targets(driver->session), 0);
    const char *name = g_intern_string(json_get_text(target, "name"));
    driver->runs[0].run = (SearchRun){ .board = search_state_board(driver->state, name) };
    driver->first_run = search_state_next(driver->state, &driver->runs[0].run);
    return !observe(driver) || !driver->first_run;
}

static Next next_trial(void *self, const Worker *worker, Trial *trial)
{
    SearchDriver *driver = self;
    SearchRun run = { worker->index, .board = search_state_board(driver->state, worker->target) };
    g_autoptr(json_t) data = g_steal_pointer(&driver->first_run);
    if (data)
        run = driver->runs[0].run;
    else if (!driver->error)
        data = search_state_next(driver->state, &run);
    if (!observe(driver))
        return NEXT_DONE;
    if (!data)
        return NEXT_WAIT; /* the loop ends when all wait */
    const char *id = g_intern_string(driver->state->map->points[run.point].id);
    *trial = (Trial){ .commit = id,
                      .env = space_env(driver->space, worker->index, id),
                      .argv = g_strdupv(driver->space->argv),
                      .data = g_steal_pointer(&data) };
    if (driver->kept)
        kept_builds_expect(driver->kept, &run, trial->commit);
    driver->runs[worker->index].run = run;
    return NEXT_TRIAL;
}

static void explain_entering(const SearchDriver *driver, const char *id, GError **error)
{
    if (!driver->question->skip_command || (*error)->domain == UNPATCHABLE_ERROR)
        return;
    g_autoptr(GError) cause = g_steal_pointer(error);
    error_set(error, "%s. If the fault is that commit's, `%s %s --report %s` and resume",
              cause->message, driver->question->skip_command, point_label(id).text,
              driver->session->path);
}

/* Its steps run in a folder, or in copies of it, and nothing is checked out. */
static bool has_no_checkout(const Session *session)
{
    return json_object_get(session->header, "versions") ||
           json_get_bool(session->header, "in_folder");
}

static bool is_end_build(const SearchDriver *driver, const WorkerRun *own)
{
    const Session *session = driver->session;
    const Graph *graph = &driver->state->map->graph;
    return own->top && has_no_checkout(session) &&
           (own->run.point == graph->old_end || own->run.point == graph->new_end) &&
           pipeline_runs_class(session->pipeline, &session->filter, "build");
}

static char *place(void *self, const Worker *worker, const Trial *trial, GError **error)
{
    const SearchDriver *driver = self;
    int64_t start = g_get_monotonic_time();
    Stand stand;
    WorkerRun *own = &driver->runs[worker->index];
    if (!driver->space->enter(driver->space, &own->run, trial->commit, &stand, error)) {
        explain_entering(driver, trial->commit, error);
        return NULL;
    }
    own->top = stand.top;
    g_autofree char *dir = stand.dir;
    double waited = 0;
    if (driver->kept && !kept_builds_supply(driver->kept, worker, &stand, &waited, error))
        return NULL;
    if (stand.repeats_setup)
        worker_forget_setup(worker);
    if (own->run.times.arrival == ARRIVAL_STAYED)
        return g_steal_pointer(&dir);
    if (driver->kept && own->top && has_no_checkout(driver->session))
        snapshot_forget_reads(own->top);
    worker_forget_setup(worker);
    json_set_count(json_object_get(trial->data, "visit"), "checkout_ms",
                   (uint64_t)(1000 * (seconds_since(start) - waited)));
    return g_steal_pointer(&dir);
}

static StepsPart part(void *self, const Worker *worker)
{
    const SearchDriver *driver = self;
    return kept_builds_part(driver->kept, worker->index);
}

typedef struct {
    bool any_step; /* and not just a test */
    const StepResult *step;
} MissingCommand;

static void find_missing(StepResult *step, const char *round G_GNUC_UNUSED, void *context)
{
    MissingCommand *missing = context;
    const Attempt *last = step_result_last_attempt(step);
    if (last && (last->status == EXIT_NOT_FOUND || last->status == EXIT_NOT_EXECUTABLE) &&
        step->verdict >= VERDICT_UNTESTABLE && (step->is_test || missing->any_step))
        missing->step = step;
}

/* Once the pipeline has worked, a build that lacks a command is that point's trouble. */
static const StepResult *step_without_command(const Search *search, const Iteration *iteration)
{
    MissingCommand missing = { !search->readings[READING_PASS] && !search->readings[READING_FAIL],
                               NULL };
    iteration_walk(iteration, NULL, find_missing, &missing);
    return missing.step;
}

/* A command that both ends lack is a mistake in the steps. */
static bool may_lack_command(SearchDriver *driver, const Iteration *iteration)
{
    const Map *map = driver->state->map;
    driver->lacks_command[0] |= map_find(map, iteration->commit) == map->graph.old_end;
    driver->lacks_command[1] |= map_find(map, iteration->commit) == map->graph.new_end;
    return driver->question->takes_missing_commands &&
           !(driver->lacks_command[0] && driver->lacks_command[1]);
}

static const char *where_steps_run(const SearchDriver *driver, const char *top)
{
    if (!top)
        return "";
    return has_no_checkout(driver->session)
               ? ". Steps run in a copy of this folder without its Python environments and "
                 "build folders: reach the original through $BISECT_ORIGINAL_DIR"
               : ". Steps run in a private worktree: reach files that the commit lacks through "
                 "$BISECT_ORIGINAL_DIR";
}

static bool fail_missing(const StepResult *step, const char *id, const char *where, GError **error)
{
    g_autoptr(GString) log = log_tail(step_result_last_attempt(step)->log, 300, error);
    if (!log)
        return false;
    const char *last_line = strrchr(g_strchomp(log->str), '\n');
    return fail(error, "step '%s' at %s: command not found, or not executable (%s)%s", step->name,
                point_label(id).text, last_line ? last_line + 1 : log->str, where);
}

static bool builds_itself(const SearchDriver *driver, size_t worker)
{
    return !driver->kept || kept_builds_part(driver->kept, worker) == STEPS_ALL;
}

/* What the build reads is no evidence that the tests use it. */
static void built(void *self, const Worker *worker)
{
    const SearchDriver *driver = self;
    const WorkerRun *own = &driver->runs[worker->index];
    if (is_end_build(driver, own) && builds_itself(driver, worker->index))
        snapshot_forget_reads(own->top);
}

static bool note_build(SearchDriver *driver, const WorkerRun *own, double testing_seconds,
                       Iteration *iteration, GError **error)
{
    const SearchRun *asked = &own->run;
    int64_t built_ms =
        iteration->start_ms + 2 + (int64_t)(1000 * (iteration->seconds - testing_seconds));
    bool has_built = builds_itself(driver, asked->worker);
    Rebuild seen =
        has_built ? driver->space->note_build(driver->space, asked, built_ms) : REBUILD_UNCHECKED;
    search_note_rebuild(iteration, driver->kept ? REBUILD_DECLARED : seen);
    EndRun end = { asked->point == driver->state->map->graph.new_end, own->top, built_ms };
    return !is_end_build(driver, own) ||
           end_builds_note(&driver->end_builds, driver->session, end, error);
}

/* A builder checks its own builds. */
static bool check_settings(const SearchDriver *driver, const WorkerRun *own,
                           const Iteration *iteration, GError **error)
{
    return !builds_itself(driver, own->run.worker) || own->run.times.arrival < ARRIVAL_MOVED ||
           cached_settings_check(driver->settings, own->top, iteration, error);
}

/* Repeating dirty runs is no use if an edit has come to stay. And it would hide the failures of a
 * test that writes a tracked file when it fails. */
static bool check_dirty(SearchDriver *driver, const Iteration *iteration, GError **error)
{
    bool is_dropped = search_state_drops(driver->state, iteration);
    driver->dirty_in_a_row = is_dropped ? driver->dirty_in_a_row + 1 : 0;
    driver->dirty_failures += is_dropped && iteration_verdict(iteration, NULL) == VERDICT_BAD;
    if (!is_dropped || (driver->dirty_in_a_row <= MOST_DIRTY_IN_A_ROW &&
                        driver->dirty_failures <= driver->state->search->readings[READING_FAIL]))
        return true;
    return fail(error, "files keep changing during runs, so the runs say nothing of their commits. "
                       "Undo the edit and resume. If the steps make it, resume with --no-in-place, "
                       "or have git ignore a script that they generate");
}

static bool annotate(void *self, const Worker *worker, Iteration *iteration, GError **error)
{
    SearchDriver *driver = self;
    const SearchQuestion *question = driver->question;
    const char *top = driver->runs[worker->index].top;
    if (driver->kept && !kept_builds_annotate(driver->kept, worker->index, iteration, error))
        return false;
    const Map *map = driver->state->map;
    const char *ends[] = { map->points[map->graph.old_end].id, map->points[map->graph.new_end].id };
    lapses_judge(driver->lapses, iteration, ends);
    driver->state->detour = lapses_end_to_run(driver->lapses, ends);
    if (!check_dirty(driver, iteration, error) ||
        !check_settings(driver, &driver->runs[worker->index], iteration, error))
        return false;
    const StepResult *lacking = json_get_bool(iteration->data, "void")
                                    ? NULL
                                    : step_without_command(driver->state->search, iteration);
    if (lacking && !may_lack_command(driver, iteration))
        return fail_missing(lacking, iteration->commit, where_steps_run(driver, top), error);
    SearchRun run;
    if (!session_patches_note(driver->session, driver->space, iteration->commit, false, error) ||
        !search_state_judge(driver->state, iteration, worker->index, lacking != NULL, &run, error))
        return false;
    if ((run.trouble == TROUBLE_NONE || run.trouble == TROUBLE_SKIP) &&
        !note_build(driver, &driver->runs[worker->index], run.times.testing, iteration, error))
        return false;
    if (!lacking && run.trouble == TROUBLE_ABORT && run.reading == READING_UNTESTABLE &&
        !policy_keeps_aborting(driver->state->search->policy, run.point))
        console_notice("%s keeps aborting where other commits run, so it is untestable",
                       point_label(iteration->commit).text);
    build_advice_note(driver->advice, &driver->runs[worker->index].run, iteration);
    driver->last_worker = worker->index;
    driver->last_retires = run.retires;
    if (question->annotate)
        question->annotate(question->self, worker->index, top, iteration);
    return true;
}

static void record(void *self, const Iteration *iteration)
{
    SearchDriver *driver = self;
    if (!driver->error &&
        search_state_add(driver->state, iteration, driver->last_worker, &driver->error))
        observe(driver);
}

static EditFinding find_edits(void *self)
{
    Space *space = ((SearchDriver *)self)->space;
    return space->find_edits(space);
}

static bool survives_abort(void *self, const Worker *worker G_GNUC_UNUSED)
{
    return !((SearchDriver *)self)->last_retires;
}

static char *status(void *self)
{
    const SearchQuestion *question = ((SearchDriver *)self)->question;
    return question->status(question->self);
}

uint64_t search_new_seed(void)
{
    const char *given = g_getenv("BISECTOR_SEED");
    return given ? g_ascii_strtoull(given, NULL, 10) % G_MAXINT64
                 : (uint64_t)g_random_int() << 20 ^ g_random_int();
}

static SearchOptions options_of(const Session *session)
{
    SearchOptions options = search_options_from(session->options);
    options.n_at_once = MIN(loop_worker_count(session), PIPELINE_TARGET_LIMIT);
    options.n_workers = MAX(options.n_at_once, json_array_size(session_targets(session)));
    return options;
}

static Space *open_versions(const Session *session, GError **error)
{
    if (!workers_check_apart(session, error))
        return NULL;
    bool in_place = !session->pipeline || json_get_bool(session->options, "in-place");
    VersionsSettings settings = {
        session->location,
        json_object_get(session->header, "versions"),
        session->pipeline,
        session->path,
        in_place ? 0 : options_of(session).n_workers + kept_builds_tree_count(session),
        json_get_text(session->options, "worktree-dir")
    };
    Space *space = versions_open(&settings, error);
    if (!space || in_place || session_scripts_check_folder(session, versions_copied(space), error))
        return space;
    space->close(space, false, NULL);
    return NULL;
}

Space *search_open_space(const Session *session, GError **error)
{
    if (has_no_checkout(session))
        return open_versions(session, error);
    size_t n_builders = kept_builds_tree_count(session);
    g_autoptr(json_t) steps = kept_builds_tree_steps(session);
    CommitsSettings settings = { session->location,
                                 options_of(session).n_workers + n_builders,
                                 session->pipeline && json_get_bool(session->options, "in-place"),
                                 json_get_text(session->options, "worktree-dir"),
                                 steps,
                                 session->patches,
                                 n_builders,
                                 json_get_bool(session->options, "keep-worktrees") };
    if (!settings.in_place || loop_worker_count(session) == 1)
        return commits_open(&settings, error);
    return fail_null(error, "--in-place has one checkout, so it needs --jobs 1");
}

static LoopEnd run_searches(SearchDriver *driver, GError **error)
{
    const SearchQuestion *question = driver->question;
    Driver loop = { driver,
                    next_trial,
                    place,
                    annotate,
                    record,
                    survives_abort,
                    status,
                    .setup_once = true,
                    .find_edits = find_edits,
                    .built = built,
                    .began = g_get_monotonic_time() };
    BuildCrew *crew = driver->kept ? kept_builds_crew(driver->kept) : NULL;
    if (crew) {
        loop.part = part;
        loop.helpers = build_crew_helpers(crew);
    }
    for (;;) {
        driver->state->search->options.has_one_board =
            json_array_size(session_targets(driver->session)) <= 1;
        if (crew && !build_crew_has_quit(crew))
            build_crew_join(crew, driver->state);
        else if (pipeline_has_class(driver->session->pipeline, "build") &&
                 !session_uses_slurm(driver->session))
            search_share_host(driver->state->search);
        loop.is_finished = has_nothing_to_run(driver);
        LoopEnd end = loop_run(driver->session, &loop, error);
        json_decref(g_steal_pointer(&driver->first_run));
        const Search *search = driver->state->search;
        driver->is_spent = search_is_out_of_budget(search) && !search_is_finished(search);
        if (driver->error || !question->follow_up || (end != LOOP_DONE && end != LOOP_ABORTED))
            return end;
        SearchState *next = NULL;
        if (!question->follow_up(question->self, driver->space, end, &next, error))
            return LOOP_FAILED;
        if (!next)
            return end;
        driver->state = next;
    }
}

/* The points of a space on top of another are no commits, so the header names those. */
static CachedSettings *watch_settings(const SearchDriver *driver)
{
    const Session *session = driver->session;
    const Map *map = driver->state->map;
    const char *old = driver->space->inner ? json_get_text(session->header, "old")
                                           : map->points[map->graph.old_end].id;
    const char *new = driver->space->inner ? json_get_text(session->header, "new")
                                           : map->points[map->graph.new_end].id;
    return cached_settings_new(session->location, session->pipeline, map->has_versions ? NULL : old,
                               new);
}

static LoopEnd run_loop(SearchDriver *driver, GError **error)
{
    Session *session = driver->session;
    const SearchQuestion *question = driver->question;
    SearchOptions options = options_of(session);
    options.always_clean = question->always_clean;
    options.n_trees =
        options.always_clean || options.clean_builds || json_get_bool(session->options, "in-place");
    options.seed = search_new_seed();
    driver->state = question->begin(question->self, driver->space, &options, error);
    if (!driver->state)
        return LOOP_FAILED;
    bool is_per_file = json_get_bool(session->header, "per_file");
    Space *folders = driver->space->inner ? driver->space->inner : driver->space;
    if (has_no_checkout(session))
        versions_adapt_command(folders, session->pipeline, is_per_file);
    else
        commits_bring_scripts(folders, session->pipeline, is_per_file);
    driver->space->argv = folders->argv;
    g_autoptr(CachedSettings) settings = watch_settings(driver);
    g_autoptr(KeptBuilds) kept =
        kept_builds_new(session, driver->space, settings, options.n_workers);
    g_autoptr(BuildAdvice) advice = build_advice_new(session);
    driver->kept = kept;
    driver->advice = advice;
    driver->settings = settings;
    g_autoptr(Lapses) lapses = lapses_new(session->resumed);
    driver->lapses = lapses;
    LoopEnd end = run_searches(driver, error);
    if (driver->error) {
        g_clear_error(error);
        g_propagate_error(error, driver->error);
        return LOOP_FAILED;
    }
    if (end == LOOP_FAILED ||
        (question->end && !question->end(question->self, driver->space, end, error)))
        return LOOP_FAILED;
    return end == LOOP_DONE && driver->is_spent ? LOOP_TIMED_OUT : end;
}

static Space *open_space(const Session *session, const SearchQuestion *question, GError **error)
{
    Space *inner = search_open_space(session, error);
    if (!inner || !question->wrap_space)
        return inner;
    Space *space =
        question->wrap_space(question->self, inner, options_of(session).n_workers, error);
    if (!space)
        inner->close(inner, false, NULL);
    return space;
}

LoopEnd search_drive(Session *session, const SearchQuestion *question, GError **error)
{
    Space *space = kept_builds_check(session, error) ? open_space(session, question, error) : NULL;
    if (!space)
        return LOOP_FAILED;
    g_autofree WorkerRun *runs = g_new0(WorkerRun, options_of(session).n_workers);
    LoopEnd end = run_loop(&(SearchDriver){ session, question, space, .runs = runs }, error);
    bool keep = (end != LOOP_DONE && end != LOOP_FAILED) ||
                json_get_bool(session->options, "keep-worktrees");
    return space->close(space, keep, error) ? end : LOOP_FAILED;
}
