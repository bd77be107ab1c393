#include "src/questions/run/driver.h"

#include "reports/count/gate.h"
#include "reports/count/tally.h"
#include "reports/file/dead_boards.h"
#include "reports/file/siblings.h"
#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/model/map.h"
#include "src/model/sweep.h"
#include "src/questions/run/driver_boards.h"
#include "src/questions/run/driver_sweep.h"
#include "src/space/copies.h"
#include "steps/exekall.h"

#include <inttypes.h>

typedef struct {
    const Session *session;
    Head head;
    GHashTable *disturbances; /* each worker to the head's count when its trial began */
    Gate *gate;               /* NULL without a baseline */
    Copies *copies;           /* NULL: the steps run in the user's folder */
    Sweeper *sweeper;
    BoardHealth *health;
    GPtrArray *skipped; /* of Step */
    uint64_t wanted;
    uint64_t finished, running; /* aborted iterations are made up for, so do not count */
    uint64_t finished_before;
    uint64_t verdicts[VERDICT_COUNT];
    int64_t start;
    bool has_told_of_edit;
    GError *error;
} Repeat;

static void repeat_clear(Repeat *repeat)
{
    head_clear(&repeat->head);
    gate_free(repeat->gate);
    board_health_free(repeat->health);
    g_clear_error(&repeat->error);
    g_hash_table_unref(repeat->disturbances);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Repeat, repeat_clear)

static void refresh_head(Repeat *repeat)
{
    const char *before = repeat->head.commit;
    bool was_dirty = repeat->head.dirty;
    location_refresh_head(repeat->session->location, &repeat->head);
    if (before && repeat->head.dirty && !was_dirty && !repeat->has_told_of_edit) {
        repeat->has_told_of_edit = true;
        console_notice("a tracked file has changed; iterations are marked dirty while it differs");
    }
    if (before && repeat->head.commit && repeat->head.commit != before)
        console_notice("HEAD has moved to %s; the report now mixes commits",
                       point_label(repeat->head.commit).text);
}

static Next next_trial(void *self, const Worker *worker, Trial *trial)
{
    Repeat *repeat = self;
    if (repeat->finished >= repeat->wanted || repeat->error)
        return NEXT_DONE;
    if (board_health_is_dead(repeat->health, worker->index))
        return NEXT_RETIRE;
    if (repeat->finished + repeat->running >= repeat->wanted ||
        board_health_must_wait(repeat->health, worker->index))
        return NEXT_WAIT;
    if (!repeat->copies) /* they stay as they were made */
        refresh_head(repeat);
    *trial = (Trial){ .commit = repeat->head.commit, .dirty = repeat->head.dirty };
    g_hash_table_insert(repeat->disturbances, (void *)worker,
                        GSIZE_TO_POINTER(repeat->head.disturbances));
    sweeper_assign(repeat->sweeper, worker, trial);
    board_health_start(repeat->health, worker->index);
    repeat->running++;
    return NEXT_TRIAL;
}

static char *place(void *self, const Worker *worker, G_GNUC_UNUSED const Trial *trial,
                   G_GNUC_UNUSED GError **error)
{
    const Repeat *repeat = self;
    return copies_dir(repeat->copies, repeat->session->location, worker->index);
}

/* A test that the report counts, but this session skips, must not seem to have passed. */
static GPtrArray *skipped_tests(const Session *session)
{
    g_auto(StepFilter) kept =
        step_filter_from_options(json_object_get(session->settings, "options"));
    g_autoptr(GPtrArray) counted = pipeline_admitted(session->pipeline, &kept);
    g_autoptr(GPtrArray) running = pipeline_admitted(session->pipeline, &session->filter);
    GPtrArray *skipped = g_ptr_array_new();
    for (size_t i = 0; i < counted->len; i++) {
        Step *step = counted->pdata[i];
        if (step->step_class->kind == STEP_TEST && !g_ptr_array_find(running, step, NULL))
            g_ptr_array_add(skipped, step);
    }
    return skipped;
}

static bool annotate(void *self, const Worker *worker, Iteration *iteration,
                     G_GNUC_UNUSED GError **error)
{
    Repeat *repeat = self;
    if (!repeat->copies)
        refresh_head(repeat);
    iteration->dirty |= repeat->head.disturbances !=
                        GPOINTER_TO_SIZE(g_hash_table_lookup(repeat->disturbances, worker));
    const GPtrArray *skipped = repeat->skipped, *steps = iteration->steps;
    for (size_t i = 0; steps->len && i < skipped->len; i++) {
        const Step *test = skipped->pdata[i];
        step_result_add_unreached(steps->pdata[steps->len - 1], test->name, test->cat);
    }
    sweep_tag_cases(iteration);
    return true;
}

/* Starts the counts again from the report. */
static bool count_report(Repeat *repeat, const Report *report, const Tally *tally, GError **error)
{
    repeat->finished = tally->finished;
    memcpy(repeat->verdicts, tally->verdicts, sizeof repeat->verdicts);
    gate_free(repeat->gate);
    repeat->gate = gate_new(repeat->session->settings, NULL);
    return !repeat->gate || sample_add_report(gate_sample(repeat->gate), report, NULL, NULL, error);
}

static bool set_board_aside(Repeat *repeat, const char *board, const Spans *numbers, GError **error)
{
    g_autofree char *list = spans_format(numbers, SIZE_MAX);
    console_notice("board %s keeps failing at once while the others pass; it is retired, and "
                   "iterations %s are set aside",
                   board, list);
    if (!journal_add_dead_board(repeat->session->journal, board, numbers, error))
        return false;
    g_autoptr(Report) report = report_open(repeat->session->path, error);
    g_autoptr(Tally) tally = report ? tally_report(report, NULL, NULL, error) : NULL;
    return tally && count_report(repeat, report, tally, error);
}

static void record(void *self, const Iteration *iteration)
{
    Repeat *repeat = self;
    Verdict verdict = iteration_verdict(iteration, NULL);
    sweeper_record(repeat->sweeper, iteration);
    repeat->running--;
    repeat->finished += verdict != VERDICT_ABORT;
    repeat->verdicts[verdict]++;
    board_health_record(repeat->health, iteration);
    if (repeat->gate && gate_add(repeat->gate, iteration) && repeat->finished < repeat->wanted &&
        !board_health_has_doubt(repeat->health)) {
        console_say(CONSOLE_PROGRESS,
                    json_get_bool(repeat->session->options, "expect-fix")
                        ? "stopping early: the answer is clear"
                        : "stopping early: it fails significantly more often than the baseline");
        repeat->wanted = repeat->finished;
    }
    const Spans *numbers;
    for (const char *board;
         !repeat->error && (board = board_health_take_dead(repeat->health, &numbers));)
        set_board_aside(repeat, board, numbers, &repeat->error);
}

static char *status(void *self)
{
    const Repeat *repeat = self;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRIu64, repeat->finished);
    if (repeat->wanted != UINT64_MAX)
        g_string_append_printf(text, "/%" PRIu64, repeat->wanted);
    g_string_append_printf(text, " done, %" PRIu64 " good, %" PRIu64 " bad",
                           repeat->verdicts[VERDICT_GOOD], repeat->verdicts[VERDICT_BAD]);
    if (repeat->verdicts[VERDICT_UNTESTABLE])
        g_string_append_printf(text, ", %" PRIu64 " untestable",
                               repeat->verdicts[VERDICT_UNTESTABLE]);
    uint64_t done_here = repeat->finished - repeat->finished_before;
    if (done_here && repeat->wanted != UINT64_MAX && repeat->finished < repeat->wanted) {
        double each = seconds_since(repeat->start) / (double)done_here;
        g_autofree char *left = format_duration(each * (double)(repeat->wanted - repeat->finished));
        g_string_append_printf(text, ", about %s left", left);
    }
    return g_string_free(text, false);
}

/* A report from LISA names no commit until it has been resumed here. */
static bool check_imported(const Session *session, const Tally *tally, GError **error)
{
    return !json_object_get(session->header, "imported") || !g_hash_table_size(tally->commits) ||
           g_hash_table_contains(tally->commits, g_intern_string(session->location->commit)) ||
           json_get_bool(session->options, "mix-commits") ||
           fail(error,
                "%s was resumed at another commit. Check that one out, or give --mix-commits",
                session->path);
}

static bool count_earlier(Repeat *repeat, GError **error)
{
    const Report *report = repeat->session->resumed;
    g_autoptr(Tally) tally = tally_report(report, NULL, NULL, error);
    if (!tally || !check_imported(repeat->session, tally, error))
        return false;
    repeat->finished_before = tally->finished;
    return count_report(repeat, report, tally, error);
}

/* By the option "worktrees", or else if several workers would build in one folder. */
static bool wants_copies(const Session *session)
{
    if (json_object_get(session->options, "worktrees"))
        return json_get_bool(session->options, "worktrees");
    bool would_collide = loop_worker_count(session) > 1 &&
                         pipeline_runs_class(session->pipeline, &session->filter, "build");
    if (would_collide && !session->location->commit)
        console_notice("outside a git repository the workers build in one folder; keep their "
                       "output apart with $BISECT_WORKER");
    return would_collide && session->location->commit;
}

/* Adds the path, made absolute, unless it is NULL. */
static void add_path(GStrvBuilder *paths, const char *path)
{
    g_autofree char *absolute = path ? g_canonicalize_filename(path, NULL) : NULL;
    if (absolute)
        g_strv_builder_add(paths, absolute);
}

static GStrvBuilder *own_files(const Session *session)
{
    GStrvBuilder *paths = g_strv_builder_new();
    g_autofree char *report = g_canonicalize_filename(session->path, NULL);
    siblings_list(report, paths);
    add_path(paths, session->log_path);
    return paths;
}

static Copies *make_copies(const Session *session, GError **error)
{
    g_autoptr(GStrvBuilder) builder = own_files(session);
    g_auto(GStrv) left_out = g_strv_builder_end(builder);
    return copies_new(session->location, loop_worker_slots(session), (const char *const *)left_out,
                      error);
}

static bool git_clean(const Session *session, bool after_build, GError **error)
{
    if (!json_get_bool(session->options, "git-clean"))
        return true;
    g_autoptr(GStrvBuilder) spared = own_files(session);
    g_autofree char *exekall =
        exekall_root(g_getenv("EXEKALL_ARTIFACT_ROOT"), session->location->dir);
    g_strv_builder_add(spared, exekall);
    /* The next commit of a `git bisect run` needs these again. */
    add_path(spared, json_get_text(session->options, "baseline"));
    add_path(spared, json_get_text(session->options, "steps"));
    /* Under `git bisect run`, the reports of earlier commits lie beside this one. */
    g_autofree char *report = g_canonicalize_filename(session->path, NULL);
    g_autofree char *folder = g_path_get_dirname(report);
    g_autoptr(GDir) neighbours = g_dir_open(folder, 0, NULL);
    for (const char *name; neighbours && (name = g_dir_read_name(neighbours));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autoptr(json_t) header = report_recognise(path) ? report_read_header(path, NULL) : NULL;
        if (header)
            siblings_list(path, spared);
    }
    g_auto(GStrv) paths = g_strv_builder_end(spared);
    return location_clean(session->location, (const char *const *)paths, after_build, error);
}

static bool prepare(Session *session, Repeat *repeat, GError **error)
{
    bool cleans = json_get_bool(session->options, "git-clean");
    if (cleans && !location_check_cleanable(session->location, error))
        return false;
    if (!cleans)
        refresh_head(repeat);
    if (!session->resumed)
        json_object_set_new(session->header, "dirty", json_boolean(repeat->head.dirty));
    if ((session->resumed && !count_earlier(repeat, error)) || !session_begin(session, error) ||
        !git_clean(session, false, error))
        return false;
    if (repeat->head.dirty && !json_get_bool(session->header, "dirty"))
        console_notice("the tree has uncommitted changes that it lacked when the run began");
    return true;
}

LoopEnd repeat_run(Session *session, GError **error)
{
    g_autoptr(Sweeper) sweeper = sweeper_new(session, error);
    g_autoptr(GPtrArray) skipped = skipped_tests(session);
    g_auto(Repeat) repeat = { .session = session,
                              .disturbances = g_hash_table_new(NULL, NULL),
                              .skipped = skipped,
                              .sweeper = sweeper,
                              .gate = gate_new(session->settings, NULL),
                              .health = board_health_new(session_targets(session)),
                              .wanted = json_get_limit(session->options, "iterations"),
                              .start = g_get_monotonic_time() };
    if (!sweeper || !prepare(session, &repeat, error))
        return LOOP_FAILED;
    g_autoptr(Copies) copies = NULL;
    if (repeat.finished < repeat.wanted && wants_copies(session)) {
        refresh_head(&repeat);
        if (!(repeat.copies = copies = make_copies(session, error)))
            return LOOP_FAILED;
    }
    Driver driver = { &repeat,
                      next_trial,
                      copies ? place : NULL,
                      annotate,
                      record,
                      .status = status,
                      .is_finished = repeat.finished >= repeat.wanted };
    LoopEnd end = loop_run(session, &driver, error);
    if (end != LOOP_FAILED && repeat.error) {
        g_propagate_error(error, g_steal_pointer(&repeat.error));
        return LOOP_FAILED;
    }
    if (end == LOOP_FAILED || !git_clean(session, true, error))
        return LOOP_FAILED;
    return end == LOOP_YIELDED && repeat.finished >= repeat.wanted ? LOOP_DONE : end;
}
