#include "src/engine/session_scripts.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/secrets.h"
#include "src/engine/worker.h"
#include "src/space/local_scripts.h"

#include <sys/stat.h>
#include <unistd.h>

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

static bool allow_edit(const Session *session, const char *edited, GError **error)
{
    if (!json_get_bool(session->options, "mix-scripts") && has_results(session->resumed))
        return fail(error,
                    "%s has changed since the runs in %s. If they still hold, as after a fix to "
                    "flashing, give --mix-scripts. If it now tests something else, start a new "
                    "report without --resume, or undo the edit",
                    edited, session->path);
    console_notice("going on with the edited %s", edited);
    return true;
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
    if (edited && !allow_edit(session, edited, error))
        return false;
    if (session->resumed && !before)
        warn_if_newer(session);
    json_object_update_missing(now, before); /* one that is gone may come back */
    json_object_set(session->settings, "scripts", now);
    return true;
}

/* What the search itself reads or writes is no input of the steps. The shell empties the file of a
 * redirection or of `tee` before we start. */
static bool is_own_file(const Session *session, const char *name)
{
    const char *dir = session->location->dir;
    g_autofree char *path = g_build_filename(dir, name, NULL);
    for (const char *const *key = (const char *[]){ "versions", "items", "output", NULL }; *key;
         key++) {
        g_autofree char *named =
            g_canonicalize_filename(json_get_text_or(session->options, *key, ""), dir);
        if (g_str_equal(path, named))
            return true;
    }
    g_autofree char *report = g_canonicalize_filename(session->path, NULL);
    g_autofree char *artifacts = artifact_root_of(report);
    struct stat info;
    return path_below(path, report) || g_str_equal(path, artifacts) ||
           g_str_has_suffix(name, ".log") || file_is_at(STDOUT_FILENO, path) ||
           file_is_at(STDERR_FILENO, path) ||
           (stat(path, &info) == 0 && S_ISREG(info.st_mode) && !info.st_size);
}

/* Those with null in place of a digest may change. */
static const char *first_unlike(json_t *one, const json_t *other)
{
    const char *name;
    json_t *digest;
    json_object_foreach (one, name, digest) {
        const json_t *theirs = json_object_get(other, name);
        if (!json_is_null(digest) && !json_is_null(theirs) && !json_equal(digest, theirs))
            return name;
    }
    return NULL;
}

bool session_scripts_check_folder(const Session *session, json_t *entries, GError **error)
{
    json_t *before =
        session->resumed ? json_object_get(session->resumed->settings, "folder") : NULL;
    g_autoptr(json_t) now = json_object();
    const char *name;
    json_t *digest;
    json_object_foreach (entries, name, digest) {
        g_autofree char *key = g_strdup(name);
        secrets_mask(key, strlen(key));
        json_object_set_new(now, key,
                            is_own_file(session, name) || json_is_null(json_object_get(before, key))
                                ? json_null()
                                : json_stringn(json_string_value(digest), SCRIPT_DIGEST_LENGTH));
    }
    const char *edited = before ? first_unlike(now, before) : NULL;
    if (before && !edited)
        edited = first_unlike(before, now);
    if (edited && !allow_edit(session, edited, error))
        return false;
    json_object_set(session->settings, "folder", now);
    return true;
}
