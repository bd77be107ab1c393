#include "src/space/commit_weights.h"

#include "src/base/error.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "src/git/range.h"
#include "src/questions/bisect/state_history.h"

static const double WEIGHT_LIMIT = 1e6;
static const double OFF_PATH_WEIGHT = 0.25;

typedef bool *(*Picker)(const Range *range, const char *pattern, GError **error);

static bool *pick_by_path(const Range *range, const char *pattern, GError **error)
{
    return range_touching(range, (const char *const[]){ pattern, NULL }, error);
}

static bool *pick_by_message(const Range *range, const char *pattern, GError **error)
{
    g_autoptr(GRegex) regex = regex_compile(pattern, error);
    return regex ? range_mentioning(range, regex, error) : NULL;
}

static size_t count_candidates(const Range *range, const bool *picked)
{
    size_t count = 0;
    for (size_t i = 0; i < range->n_commits; i++)
        count += picked[i] && !range->commits[i].is_base;
    return count;
}

static bool apply_rule(const Range *range, const char *rule, Picker pick, double *weights,
                       GError **error)
{
    const char *equals = strrchr(rule, '=');
    double factor = 0;
    if (!equals || equals == rule || !parse_number(equals + 1, &factor, NULL) ||
        factor > WEIGHT_LIMIT || (factor != 0 && factor < 1 / WEIGHT_LIMIT))
        return fail(error, "expected PATTERN=FACTOR, with a factor of 0, or from 1e-6 to 1e6");
    g_autofree char *pattern = g_strndup(rule, equals - rule);
    g_autofree bool *picked = pick(range, pattern, error);
    if (!picked)
        return false;
    for (size_t i = 0; i < range->n_commits; i++)
        weights[i] *= picked[i] ? factor : 1;
    return count_candidates(range, picked) || fail(error, "it matches no commit of the range");
}

static bool apply_rules(const Range *range, const json_t *options, const char *flag, Picker pick,
                        double *weights, GError **error)
{
    g_auto(GStrv) rules = json_to_strv(json_object_get(options, flag));
    for (char **rule = rules; *rule; rule++) {
        if (!apply_rule(range, *rule, pick, weights, error)) {
            g_prefix_error(error, "--%s %s: ", flag, *rule);
            return false;
        }
    }
    return true;
}

/* Were the other commits ruled out, a culprit among them would be pinned on the next commit that
 * passes the filter. Each stretch of them keeps enough weight for the search to check that. */
static void discount_stretches(const Range *range, const bool *on_path, double *weights)
{
    for (size_t start = 0, end = 0; start < range->n_commits; start = end + 1) {
        for (end = start; end < range->n_commits && !on_path[end];)
            end++;
        for (size_t i = start; i < end; i++)
            weights[i] *= OFF_PATH_WEIGHT / (double)(end - start);
    }
}

/* Adds the index of each commit that passes the filter to `on_path`. */
static bool apply_path_filter(const Range *range, const json_t *options, double *weights,
                              json_t *on_path, GError **error)
{
    g_auto(GStrv) paths = json_to_strv(json_object_get(options, "path"));
    if (!*paths)
        return true;
    g_autofree bool *touching = range_touching(range, (const char *const *)paths, error);
    if (!touching)
        return false;
    discount_stretches(range, touching, weights);
    for (size_t i = 0; i < range->n_commits; i++)
        if (touching[i])
            json_array_append_new(on_path, json_integer((json_int_t)i));
    g_autofree char *shown = shell_join((const char *const *)paths);
    return count_candidates(range, touching) ||
           fail(error, "--path: no commit of the range changes %s", shown);
}

static double *weigh(const Range *range, const json_t *options, json_t *on_path, GError **error)
{
    g_autofree double *weights = g_new(double, range->n_commits);
    for (size_t i = 0; i < range->n_commits; i++)
        weights[i] = !range->commits[i].is_base;
    if (!apply_path_filter(range, options, weights, on_path, error) ||
        !apply_rules(range, options, "weight-path", pick_by_path, weights, error) ||
        !apply_rules(range, options, "weight-message", pick_by_message, weights, error))
        return NULL;
    for (size_t i = 0; i < range->n_commits; i++)
        if (weights[i] > 0)
            return g_steal_pointer(&weights);
    error_set(error, "the weights leave no commit to blame");
    return NULL;
}

static json_t *history_record(const Range *range, const Session *session, json_t *on_path)
{
    json_t *cut = json_array();
    for (size_t i = 0; i < range->n_commits; i++)
        if (range->commits[i].is_cut)
            json_array_append_new(cut, json_string(range->commits[i].id));
    const json_t *names = json_object_get(session->header, "names");
    return json_pack("{sssO?sO?sIsIsIsbsO?sOso}", "type", "history", "old",
                     json_array_get(names, 0), "new", json_array_get(names, 1), "commits",
                     (json_int_t)range->n_commits, "old_end", (json_int_t)range->old_end, "new_end",
                     (json_int_t)range->new_end, "first_parent", range->first_parent, "paths",
                     json_object_get(session->options, "path"), "on_path", on_path, "cut", cut);
}

json_t *bisect_range_records(const Session *session, GError **error)
{
    g_autoptr(Range) range =
        range_load(session->location->dir, json_get_text_or(session->header, "old", ""),
                   json_get_text_or(session->header, "new", ""),
                   json_get_bool(session->options, "first-parent"), error);
    g_autoptr(json_t) on_path = json_array();
    g_autofree double *weights = range ? weigh(range, session->options, on_path, error) : NULL;
    if (!weights)
        return NULL;
    json_t *records = json_pack("[o]", history_record(range, session, on_path));
    json_t *rows = NULL;
    for (size_t i = 0; i < range->n_commits; i++) {
        if (i % HISTORY_ROWS_PER_RECORD == 0) {
            rows = json_array();
            json_array_append_new(records, json_pack("{ssso}", "type", "commits", "rows", rows));
        }
        size_t first = range->parent_start[i];
        json_array_append_new(rows, history_row(range->commits[i].id, range->commits[i].subject,
                                                weights[i], range->parents + first,
                                                range->parent_start[i + 1] - first));
    }
    return records;
}
