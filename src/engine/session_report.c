#include "src/engine/session_report.h"

#include "reports/file/store.h"
#include "src/base/error.h"
#include "src/engine/session_pipeline.h"
#include "src/engine/session_secrets.h"

/* `identity` has its secrets withheld. The header of an earlier release may not. */
static const char *first_difference(json_t *identity, const json_t *stored)
{
    g_autoptr(json_t) header = header_withhold(stored, NULL);
    const char *key;
    json_t *value;
    json_object_foreach (identity, key, value)
        /* LISA's reports do not say what commit they ran. */
        if (!json_equal(value, json_object_get(header, key)) &&
            !json_object_get(header, "imported"))
            return key;
    return NULL;
}

/* With no pipeline to start afresh from, the nearest miss is taken, and refused with its reason. */
static char *latest_fitting(const Session *session, const SessionRequest *request,
                            const char *source)
{
    g_autoptr(GPtrArray) paths = store_list(session->location->store, request->kind);
    const char *near_miss = NULL;
    for (size_t i = 0; i < paths->len; i++) {
        g_autoptr(json_t) header = report_read_header(paths->pdata[i], NULL);
        if (!session_pipeline_fits(session, source, header))
            continue;
        if (request->allows_other || !first_difference(request->identity, header))
            return g_strdup(paths->pdata[i]);
        near_miss = near_miss ? near_miss : paths->pdata[i];
    }
    return source ? NULL : g_strdup(near_miss);
}

static bool choose_path(Session *session, const SessionRequest *request, const char *source,
                        GError **error)
{
    const char *given = json_get_text(request->given, "report");
    if (given) {
        session->path = expand_placeholders(given, session->location->commit, error);
        return session->path && (*given || fail(error, "--report: the name is empty"));
    }
    if (json_get_bool(request->given, "resume"))
        session->path = latest_fitting(session, request, source);
    if (!session->path)
        session->path =
            store_new_path(session->location->store, request->kind, session->location->commit);
    return true;
}

static bool check_fit(const Session *session, const SessionRequest *request, GError **error)
{
    g_autoptr(json_t) header = header_withhold(session->resumed->header, NULL);
    if (!g_str_equal(report_kind(session->resumed), request->kind))
        return fail(error, "%s is a report of `%s`, not of `%s`", session->path,
                    report_kind(session->resumed), request->kind);
    const char *key = request->allows_other ? NULL : first_difference(request->identity, header);
    if (!key)
        return true;
    g_autoptr(GString) values = g_string_new(NULL);
    json_append(values, json_object_get(header, key), 0);
    g_string_append(values, ", not ");
    json_append(values, json_object_get(request->identity, key), 0);
    bool can_allow = option_find(request->flags, "mix-commits");
    return fail(error, "%s was made for another %s: %s%s", session->path, key, values->str,
                can_allow ? ". Check that one out, or give --mix-commits" : "");
}

static bool open_existing(Session *session, const SessionRequest *request, GError **error)
{
    bool resume = json_get_bool(request->given, "resume");
    bool overwrite = json_get_bool(request->given, "overwrite");
    if (resume && overwrite)
        return fail(error, "give --resume or --overwrite, not both");
    if (overwrite || !g_file_test(session->path, G_FILE_TEST_EXISTS) ||
        (!resume && json_get_bool(request->given, "dry-run")))
        return true;
    if (!resume)
        return fail(error, "%s exists; give --resume to go on with it, or --overwrite",
                    session->path);
    session->journal = journal_resume(session->path, &session->resumed, error);
    if (!session->journal)
        return false;
    if (json_object_size(session->resumed->header))
        return check_fit(session, request, error);
    /* Cut before its header ended, it holds nothing. */
    g_clear_pointer(&session->journal, journal_free);
    g_clear_pointer(&session->resumed, report_free);
    json_object_set_new(session->options, "overwrite", json_true());
    return true;
}

bool session_report_find(Session *session, const SessionRequest *request, const char *source,
                         GError **error)
{
    g_autoptr(json_t) identity = json_object();
    if (request->is_about_head)
        json_object_set_new(identity, "commit", json_text(session->location->commit));
    g_autoptr(json_t) given = header_withhold(request->identity, NULL);
    json_object_update(identity, given);
    SessionRequest whole = *request;
    whole.identity = identity;
    return choose_path(session, &whole, source, error) && open_existing(session, &whole, error);
}
