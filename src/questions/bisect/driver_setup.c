#include "src/questions/bisect/driver_setup.h"

#include "reports/file/record.h"
#include "src/questions/bisect/driver_range.h"
#include "src/questions/shared/hunks_offer.h"

enum { DETAIL_PATH_LIMIT = 100 };

static json_t *question_of(const json_t *options, json_int_t seed)
{
    uint64_t budget = json_get_limit(options, "max-runs");
    return json_pack(
        "{sssOsOsIsO?sO?sO?sO?sbsbsbsbsbsbsI}", "type", "question", "confidence",
        json_object_get(options, "confidence"), "smallest_change",
        json_object_get(options, "smallest-change"), "max_runs",
        (json_int_t)(budget == UINT64_MAX ? 0 : budget), "switch_cost",
        json_object_get(options, "switch-cost"), "flash_cost",
        json_object_get(options, "flash-cost"), "match", json_object_get(options, "match"), "case",
        json_object_get(options, "case"), "reuse", !json_get_bool(options, "no-reuse"), "by_hand",
        json_get_bool(options, "manual"), "check_ends", json_get_bool(options, "check-ends"),
        "in_place", json_get_bool(options, "in-place"), "revert", json_get_bool(options, "revert"),
        "clean", json_get_bool(options, "clean"), "seed", seed);
}

/* The question is stored last, so a report that has one has its whole history. */
static const json_t *last_question(const Report *report)
{
    for (size_t i = report ? json_array_size(report->records) : 0; i-- > 0;)
        if (record_is(json_array_get(report->records, i), "question"))
            return json_array_get(report->records, i);
    return NULL;
}

Bisection *bisect_begin(Session *session, Space *space, size_t n_workers, GError **error)
{
    const json_t *asked = last_question(session->resumed), *seed = json_object_get(asked, "seed");
    bool is_started = asked;
    g_autoptr(json_t) added =
        is_started ? json_array() : bisect_range_records(session, space, NULL, error);
    if (!added || !session_begin(session, error))
        return NULL;
    json_array_append_new(added,
                          question_of(session->options, seed ? json_integer_value(seed)
                                                             : (json_int_t)search_new_seed()));
    for (size_t i = 0; i < json_array_size(added); i++)
        if (!journal_append_record(session->journal, json_array_get(added, i), error))
            return NULL;
    if (!is_started)
        return bisection_new(added, NULL, n_workers, error);
    json_array_extend(session->resumed->records, added);
    return bisection_new(session->resumed->records, session->resumed, n_workers, error);
}

static json_t *details_of(Space *space, const char *commit)
{
    PointDetails details = space->describe(space, commit);
    g_autofree char *author = details.author;
    g_auto(GStrv) paths = details.paths;
    size_t n_paths = paths ? g_strv_length(paths) : 0;
    json_t *listed = json_array();
    for (size_t i = 0; i < MIN(n_paths, DETAIL_PATH_LIMIT); i++)
        json_array_append_new(listed, json_text(paths[i]));
    return json_pack("{sssss{sososI}}", "type", "details", "commit", commit, "details", "author",
                     json_text(author), "paths", listed, "path_count", (json_int_t)n_paths);
}

bool bisect_wrap_up(Session *session, Space *space, Bisection *bisection, BisectStop why,
                    GError **error)
{
    const char *reason = bisect_stop_names[why];
    g_autoptr(CulpritAnswer) found =
        culprit_strategy_answer(bisection_current(bisection)->strategy);
    g_autoptr(json_t) details =
        found->status == CULPRIT_FOUND
            ? details_of(space, bisection->state->map->points[found->best].id)
            : NULL;
    g_autoptr(json_t) stop = reason ? json_pack("{ssss}", "type", "stop", "reason", reason) : NULL;
    const char *culprit = json_get_text(details, "commit");
    g_autoptr(json_t) hunks = culprit && space->count_hunks
                                  ? hunks_offer_record(culprit, space->count_hunks(space, culprit))
                                  : NULL;
    return (!details || journal_append_record(session->journal, details, error)) &&
           (!hunks || journal_append_record(session->journal, hunks, error)) &&
           (!stop || journal_append_record(session->journal, stop, error));
}
