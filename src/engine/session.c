#include "src/engine/session.h"

#include "reports/file/siblings.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/family.h"
#include "src/base/parse.h"
#include "src/base/signals.h"
#include "src/base/text.h"
#include "src/engine/session_given.h"
#include "src/engine/session_pipeline.h"
#include "src/engine/session_report.h"
#include "src/engine/session_scripts.h"
#include "src/engine/session_secrets.h"
#include "src/lab/authorship.h"
#include "src/lab/slurm.h"
#include "src/lab/uploader.h"
#include "src/remote/service.h"
#include "steps/provoked.h"

void session_free(Session *session)
{
    uploader_free(session->uploader);
    journal_free(session->journal);
    if (session->watch)
        watch_set_ending(session->watch, "failed");
    watch_free(session->watch);
    console_close();
    report_free(session->resumed);
    pipeline_free(session->pipeline);
    step_filter_clear(&session->filter);
    json_decref(session->header);
    json_decref(session->options);
    json_decref(session->settings);
    json_decref(session->view);
    json_decref(session->secrets);
    g_clear_pointer(&session->patches, g_array_unref);
    g_clear_pointer(&session->patches_noted, g_hash_table_unref);
    g_free(session->source_in_clear);
    g_free(session->path);
    location_free(session->location);
    g_free(session->log_path);
    g_free(session);
}

/* It resets the user's checkout, so it is never inherited. Nor can it just lapse: the steps may
 * work on that checkout wherever they run, and would then test one commit throughout. */
static bool check_in_place(const Session *session, const SessionRequest *request, GError **error)
{
    return request->without_pipeline || json_object_get(request->given, "in-place") ||
           !json_get_bool(report_options(session->resumed), "in-place") ||
           fail(error,
                "%s was made with --in-place, which resets this checkout; give that again, or "
                "--no-in-place to go on in a private worktree",
                session->path);
}

static bool resolve_options(Session *session, const SessionRequest *request, GError **error)
{
    json_t *before = session->resumed ? report_options(session->resumed) : NULL;
    json_t *kept = json_object();
    json_object_set_new(session->settings, "options", kept);
    json_object_update(session->options, request->given);
    const char *description = json_get_text(request->given, "desc");
    g_autofree char *expanded =
        description ? expand_placeholders(description, session->location->commit, error) : NULL;
    if (expanded)
        json_object_set_new(session->options, "desc", json_text(expanded));

    const Option *flag;
    for (size_t i = 0; (flag = option_at(request->flags, i)); i++)
        if (flag->traits & FLAG_KEPT && !json_object_get(session->options, flag->name))
            json_object_set(session->options, flag->name, json_object_get(before, flag->name));
    options_add_defaults(request->flags, session->options);
    for (size_t i = 0; (flag = option_at(request->flags, i)); i++) {
        /* Skipping a step on resume is for that session alone. */
        bool is_passing = before && parse_choice(flag->name, "skip|only", NULL) >= 0;
        if (flag->traits & FLAG_KEPT)
            json_object_set(kept, flag->name,
                            json_object_get(is_passing ? before : session->options, flag->name));
    }
    return expanded || !description;
}

/* All the runs of a report are under one condition, or under none. */
static bool check_condition(const Session *session, GError **error)
{
    const char *text = condition_of_settings(session->settings);
    const char *before =
        session->resumed ? condition_of_settings(session->resumed->settings) : text;
    if (g_strcmp0(text, before) != 0)
        return fail(error, "%s was made under the condition %s; another needs a new report",
                    session->path, before ? before : CONDITION_PLAIN);
    if (!text || !session->pipeline || !json_object_get(session->options, "condition"))
        return true;
    g_autoptr(Condition) condition = condition_parse(text, error);
    return (condition && provoked_check(session->pipeline, condition, error)) ||
           fail_prefixed(error, "--condition: ");
}

static void make_header(Session *session, const SessionRequest *request, const char *source)
{
    if (session->resumed) {
        session->header = json_incref(session->resumed->header);
        session->last_number = spans_last(session->resumed->numbers);
        location_set_subdir(session->location, json_get_text(session->header, "subdir"));
        return;
    }
    session->header = journal_header(request->kind, session->settings);
    json_object_set_new(session->header, "source", json_text(source));
    json_object_set_new(session->header, "commit", json_text(session->location->commit));
    json_object_update(session->header, request->identity);
    /* Relative to the top, so that another checkout can resume the report. */
    if (session->location->subdir)
        json_object_set_new(session->header, "subdir", json_string(session->location->subdir));
}

static void keep_given(Session *session, const SessionRequest *request)
{
    const json_t *withheld =
        json_object_size(session->secrets) ? json_object_get(session->settings, "steps") : NULL;
    if (!session->pipeline || request->default_steps)
        return;
    if (!session->resumed)
        session_keep_steps_given(session->header, request->given, request->command, withheld);
    else if (!json_equal(json_object_get(session->settings, "steps"),
                         json_object_get(session->resumed->settings, "steps")))
        session_keep_later_options(session->settings, request->given, withheld);
}

Session *session_open(const SessionRequest *request, GError **error)
{
    family_guard_start();
    g_autoptr(Session) session = g_new(Session, 1);
    *session = (Session){ .location = location_here(),
                          .options = json_object(),
                          .settings = json_object(),
                          .view = json_array(),
                          .secrets = json_object(),
                          .echo = request->echo };
    if (!session_pipeline_load(session, request, error))
        return NULL;
    session->source_in_clear = session_pipeline_digest(session->pipeline);
    pipeline_withhold(session->pipeline, false, session->secrets);
    g_autofree char *source = session_pipeline_digest(session->pipeline);
    if (!session_report_find(session, request, source, error))
        return NULL;
    if (session->resumed)
        json_object_update(session->settings, session->resumed->settings);
    if ((session->resumed && !check_in_place(session, request, error)) ||
        !resolve_options(session, request, error) ||
        (!request->without_pipeline && !session_pipeline_resolve(session, source, error)) ||
        !check_condition(session, error))
        return NULL;
    make_header(session, request, source);
    if (!session_secrets_gather(session, request, error) ||
        !session_scripts_check(session, request, error))
        return NULL;
    keep_given(session, request);
    const char *log = json_get_text(session->options, "log");
    session->log_path = log ? g_strdup(log) : sibling_path(session->path, SIBLING_LOG);
    signals_install();
    return g_steal_pointer(&session);
}

static bool open_console(const Session *session, GError **error)
{
    const json_t *options = session->options;
    g_autofree char *log = g_canonicalize_filename(session->log_path, NULL);
    g_autofree char *report = g_canonicalize_filename(session->path, NULL);
    if (g_str_equal(log, report))
        return fail(error, "--log and --report name the same file");
    g_autoptr(json_t) header = report_read_header(log, NULL);
    if (header)
        return fail(error, "%s is a report, which the log would damage", session->log_path);
    ConsoleLevel level =
        session->echo || json_get_bool(options, "verbose") ? CONSOLE_ECHO : CONSOLE_PROGRESS;
    bool is_stale = !session->resumed && !json_object_get(options, "log");
    /* Nobody asked for this copy, and uncompressed it would dwarf the store. */
    bool rolls =
        !json_object_get(options, "log") &&
        (session->repeats_output || g_str_has_prefix(session->path, session->location->store));
    return console_open(log, json_get_bool(options, "quiet") ? CONSOLE_QUIET : level, is_stale,
                        rolls, error);
}

static json_t *uploading_steps(const Pipeline *pipeline)
{
    json_t *steps = json_object();
    for (size_t i = 0; pipeline && i < pipeline->all->len; i++) {
        const Step *step = pipeline->all->pdata[i];
        if (json_get_bool(step->options, "upload-artifact"))
            json_object_set(steps, step->name, step->options);
    }
    return steps;
}

bool session_uses_slurm(const Session *session)
{
    const json_t *given = json_object_get(session->options, "slurm");
    return given ? json_is_true(given) : json_array_size(json_object_get(session->options, "srun"));
}

bool session_tests_elsewhere(const Session *session)
{
    return pipeline_runs_class(session->pipeline, &session->filter, "flash") ||
           json_array_size(session->pipeline->targets) || session_uses_slurm(session);
}

/* What must hold before the report is written. */
static bool check_ready(const Session *session, bool uploads, GError **error)
{
    bool runs_here = session->pipeline && !session_uses_slurm(session);
    if ((runs_here && !pipeline_preflight(session->pipeline, error)) ||

        (session_uses_slurm(session) && !slurm_check(error)) || (uploads && !service_check(error)))
        return false;
    return g_file_test(session->location->dir, G_FILE_TEST_IS_DIR) ||
           fail(error, "the run began in %s, which is gone", session->location->dir);
}

bool session_begin(Session *session, GError **error)
{
    g_autoptr(json_t) steps = uploading_steps(session->pipeline);
    bool uploads = json_object_size(steps) || json_get_bool(session->options, "upload-report");
    if (!session_secrets_restore(session, error) || !check_ready(session, uploads, error))
        return false;
    if (session->resumed) {
        authorship_carry(session->resumed->settings, session->settings);
    } else {
        authorship_seal(session->settings);
        session->journal = journal_create(session->path, session->header,
                                          json_get_bool(session->options, "overwrite"), error);
    }
    if (!session->journal || !open_console(session, error))
        return false;
    console_notice("%s %s", session->resumed ? "resuming" : "report:", session->path);
    if (uploads)
        session->uploader = uploader_new(session->path, json_incref(steps), session->options);
    if (session->resumed && !uploader_add_earlier(session->uploader, session->resumed, error))
        return false;
    if (session->resumed && !json_equal(session->settings, session->resumed->settings))
        return journal_append_settings(session->journal, session->settings, error);
    return journal_mend(session->journal, error) && journal_publish(session->journal, error);
}

void session_start_watch(Session *session, const char *status)
{
    WatchedRun run = { .command = json_get_text(session->header, "kind"),
                       .description = json_get_text(session->options, "desc"),
                       .report = session->path,
                       .log = session->log_path,
                       .dir = session->location->dir,
                       .iteration = session->last_number,
                       .status = status,
                       .notify = json_get_text(session->options, "notify"),
                       .notify_on = json_get_text(session->options, "notify-on") };
    if (!session->watch)
        session->watch = watch_start(&run);
}

char *session_resume_command(const Session *session)
{
    const char *in_place = json_get_bool(session->options, "in-place") ? "--in-place" : NULL;
    const char *argv[] = { "bisector",    json_get_text(session->header, "kind"),
                           "--resume",    "--report",
                           session->path, in_place,
                           NULL };
    return shell_join(argv);
}

Report *session_end(Session *session, GError **error)
{
    console_live(NULL);
    if (!uploader_close(session->uploader, session->journal, error))
        return NULL;
    g_clear_pointer(&session->journal, journal_free);
    if (!session->watch && json_object_get(session->options, "notify")) { /* it ran no loop */
        session_start_watch(session, "");
        watch_set_ending(session->watch, signals_caught() ? "interrupted" : "finished");
    }
    g_clear_pointer(&session->watch, watch_free);
    if (!signals_caught())
        location_reclaim(session->location, json_get_text(session->options, "worktree-dir"));
    g_autofree char *command = session_resume_command(session);
    if (signals_caught())
        console_notice("interrupted; every finished iteration is saved. To go on: %s", command);
    return report_open(session->path, error);
}
