#include "src/engine/session_lab.h"

#include "src/base/error.h"
#include "src/base/secrets.h"
#include "src/base/signals.h"
#include "src/lab/authorship.h"
#include "src/lab/slurm.h"
#include "src/lab/uploader.h"
#include "src/monitor/watch.h"
#include "src/remote/service.h"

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

static bool uploads(const Session *session)
{
    g_autoptr(json_t) steps = uploading_steps(session->pipeline);
    return json_object_size(steps) || json_get_bool(session->options, "upload-report");
}

static bool check_no_token(const json_t *kept, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_append(text, kept, JSON_COMPACT);
    const char *variable = secrets_find(text->str);
    return !variable || fail(error,
                             "the value of %s stands in the steps or flags, which the report would "
                             "keep; let the step read it from its environment",
                             variable);
}

bool session_uses_slurm(const Session *session)
{
    const json_t *given = json_object_get(session->options, "slurm");
    return given ? json_is_true(given) : json_array_size(json_object_get(session->options, "srun"));
}

bool session_lab_prepare(Session *session, GError **error)
{
    if (!check_no_token(session->settings, error) || !check_no_token(session->header, error) ||
        (session_uses_slurm(session) && !slurm_check(error)) ||
        (uploads(session) && !service_check(error)))
        return false;
    if (session->resumed)
        authorship_carry(session->resumed->settings, session->settings);
    else
        authorship_seal(session->settings);
    return true;
}

bool session_lab_begin(Session *session, GError **error)
{
    if (uploads(session))
        session->uploader =
            uploader_new(session->path, uploading_steps(session->pipeline), session->options);
    return !session->resumed || uploader_add_earlier(session->uploader, session->resumed, error);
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

void session_lab_end(Session *session)
{
    if (!session->watch && json_object_get(session->options, "notify")) { /* it ran no loop */
        session_start_watch(session, "");
        watch_set_ending(session->watch, signals_caught() ? "interrupted" : "finished");
    }
    g_clear_pointer(&session->watch, watch_free);
}

char **session_lab_env(const Session *session)
{
    return secrets_withhold(g_get_environ(), session->uploader || session_uses_slurm(session));
}
