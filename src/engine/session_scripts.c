#include "src/engine/session_scripts.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/space/local_scripts.h"

static bool stop_at_result(const Iteration *like, const Spans *numbers G_GNUC_UNUSED,
                           void *context G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    Verdict verdict = iteration_verdict(like, NULL);
    return verdict == VERDICT_ABORT || verdict == VERDICT_UNTESTABLE;
}

/* Runs that a broken script kept from testing anything leave nothing to mix with. */
static bool has_results(const Report *report)
{
    for (size_t i = 0; i < json_array_size(report->records); i++)
        if (g_strcmp0(json_get_text(json_array_get(report->records, i), "type"), "earlier") == 0)
            return true;
    return !report_each_batch(report, stop_at_result, NULL, NULL);
}

/* For a report without digests. A date proves no edit, so this only warns. */
static void warn_if_newer(const Session *session)
{
    g_autoptr(GDateTime) began =
        g_date_time_new_from_iso8601(json_get_text_or(session->header, "created", ""), NULL);
    if (began && local_scripts_changed_at(session->location, session->pipeline) / 1000 >
                     g_date_time_to_unix(began))
        console_notice("a script of the steps was edited after this report began. Runs from before "
                       "that still count: if the test now means something else, start a new one");
}

static ScriptKinds kinds_to_check(const Session *session, const SessionRequest *request)
{
    /* A script that git ignores may then be the build's product. */
    bool builds_here = pipeline_has_class(session->pipeline, "build") &&
                       (request->is_about_head || json_get_bool(session->options, "in-place"));
    /* A tracked one then runs with its uncommitted edits, and no other commit excuses a change. */
    bool runs_as_is = request->is_about_head && !request->allows_other &&
                      !json_get_bool(session->options, "git-clean");
    return SCRIPTS_ON_PATH | (builds_here ? 0 : SCRIPTS_IGNORED) |
           (runs_as_is ? SCRIPTS_TRACKED : 0);
}

bool session_scripts_check(Session *session, const SessionRequest *request, GError **error)
{
    if (!session->pipeline)
        return true;
    g_autoptr(json_t) now = local_scripts_digests(session->location, session->pipeline,
                                                  kinds_to_check(session, request));
    if (!json_object_size(now))
        return true;
    json_t *before =
        session->resumed ? json_object_get(session->resumed->settings, "scripts") : NULL;
    const char *edited = before ? local_scripts_first_edited(now, before) : NULL;
    if (edited && !json_get_bool(session->options, "mix-scripts") && has_results(session->resumed))
        return fail(error,
                    "%s has changed since the runs in %s. If they still hold, as after a fix to "
                    "flashing, give --mix-scripts. If it now tests something else, start a new "
                    "report without --resume, or undo the edit",
                    edited, session->path);
    if (edited)
        console_notice("going on with the edited %s", edited);
    else if (session->resumed && !before)
        warn_if_newer(session);
    json_object_update_missing(now, before); /* one that is gone may come back */
    json_object_set(session->settings, "scripts", now);
    return true;
}
