#include "src/questions/bisect/driver_setup.h"

#include "reports/file/record.h"
#include "src/git/command.h"
#include "src/git/repo.h"
#include "src/questions/bisect/driver_earlier.h"
#include "src/space/commit_weights.h"

enum { DETAIL_PATH_LIMIT = 100 };

static json_t *question_of(const json_t *options)
{
    uint64_t budget = json_get_limit(options, "max-runs");
    return json_pack(
        "{sssOsOsIsO?sO?sO?sbsbsb}", "type", "question", "confidence",
        json_object_get(options, "confidence"), "smallest_change",
        json_object_get(options, "smallest-change"), "max_runs",
        (json_int_t)(budget == UINT64_MAX ? 0 : budget), "switch_cost",
        json_object_get(options, "switch-cost"), "match", json_object_get(options, "match"), "case",
        json_object_get(options, "case"), "reuse", !json_get_bool(options, "no-reuse"), "by_hand",
        json_get_bool(options, "manual"), "check_ends", json_get_bool(options, "check-ends"));
}

/* The question is stored last, so a report that has one has its whole history. */
static bool has_question(const Report *report)
{
    for (size_t i = 0; report && i < json_array_size(report->records); i++)
        if (record_is(json_array_get(report->records, i), "question"))
            return true;
    return false;
}

static json_t *first_records(const Session *session, GError **error)
{
    g_autoptr(json_t) records = bisect_range_records(session, error);
    if (!records)
        return NULL;
    if (session->pipeline && !json_get_bool(session->options, "no-reuse") &&
        !bisect_add_earlier(session, records, error))
        return NULL;
    return g_steal_pointer(&records);
}

Bisection *bisect_begin(Session *session, size_t n_workers, GError **error)
{
    bool is_started = has_question(session->resumed);
    g_autoptr(json_t) added = is_started ? json_array() : first_records(session, error);
    if (!added || !session_begin(session, error))
        return NULL;
    json_array_append_new(added, question_of(session->options));
    for (size_t i = 0; i < json_array_size(added); i++)
        if (!journal_append_record(session->journal, json_array_get(added, i), error))
            return NULL;
    if (!is_started)
        return bisection_new(added, n_workers, error);
    json_array_extend(session->resumed->records, added);
    return bisection_load(session->resumed, n_workers, error);
}

Bisection *bisect_distrust_earlier(Session *session, size_t n_workers, GError **error)
{
    g_autoptr(json_t) record = json_pack("{ss}", "type", "distrust");
    if (!journal_append_record(session->journal, record, error))
        return NULL;
    g_autoptr(Report) report = report_open(session->path, error);
    return report ? bisection_load(report, n_workers, error) : NULL;
}

/* Only an ornament, so git's failures are passed over: the commit may be gone by now. */
static json_t *details_of(const char *dir, const char *commit)
{
    g_autofree char *author =
        command_line(dir,
                     GIT_ARGS("log", "-1", "--no-show-signature", "--encoding=UTF-8",
                              "--format=%an <%ae>, %as", commit, "--"),
                     NULL);
    g_auto(GStrv) paths = repo_changed_paths(dir, commit, NULL);
    size_t n_paths = paths ? g_strv_length(paths) : 0;
    json_t *listed = json_array();
    for (size_t i = 0; i < MIN(n_paths, DETAIL_PATH_LIMIT); i++)
        json_array_append_new(listed, json_text(paths[i]));
    return json_pack("{sssss{sososI}}", "type", "details", "commit", commit, "details", "author",
                     json_text(author), "paths", listed, "path_count", (json_int_t)n_paths);
}

bool bisect_wrap_up(Session *session, Bisection *bisection, const char *reason, GError **error)
{
    g_autoptr(CulpritAnswer) found = culprit_answer(bisection->search);
    g_autoptr(json_t) details =
        found->status == CULPRIT_FOUND
            ? details_of(session->location->dir, history_id(bisection->history, found->best))
            : NULL;
    g_autoptr(json_t) stop = reason ? json_pack("{ssss}", "type", "stop", "reason", reason) : NULL;
    return (!details || journal_append_record(session->journal, details, error)) &&
           (!stop || journal_append_record(session->journal, stop, error));
}
