#include "src/space/commit_map.h"

#include "src/base/error.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "src/git/range.h"
#include "src/git/repo.h"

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

static bool apply_rules(const Range *range, char **rules, const char *flag, Picker pick,
                        double *weights, GError **error)
{
    for (char **rule = rules; rule && *rule; rule++) {
        if (!apply_rule(range, *rule, pick, weights, error))
            return fail_prefixed(error, "--%s %s: ", flag, *rule);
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

/* Whether each commit passes the filter. */
static bool *pick_on_path(const Range *range, char **paths, GError **error)
{
    if (!paths)
        return g_new0(bool, range->n_commits);
    g_autofree bool *touching = range_touching(range, (const char *const *)paths, error);
    if (!touching || count_candidates(range, touching))
        return g_steal_pointer(&touching);
    g_autofree char *shown = shell_join((const char *const *)paths);
    return fail_null(error, "--path: no commit of the range changes %s", shown);
}

static double *weigh(const Range *range, const MapRequest *request, const bool *on_path,
                     GError **error)
{
    g_autofree double *weights = g_new(double, range->n_commits);
    for (size_t i = 0; i < range->n_commits; i++)
        weights[i] = !range->commits[i].is_base;
    if (request->paths)
        discount_stretches(range, on_path, weights);
    if (!apply_rules(range, request->weight_paths, "weight-path", pick_by_path, weights, error) ||
        !apply_rules(range, request->weight_messages, "weight-message", pick_by_message, weights,
                     error))
        return NULL;
    for (size_t i = 0; i < range->n_commits; i++)
        if (weights[i] > 0)
            return g_steal_pointer(&weights);
    return fail_null(error, "the weights leave no commit to blame");
}

/* The index that the parent of a branch's first commit will have; NO_POINT if it has none. */
static size_t note_fork(const Range *range, size_t commit, GPtrArray *forks)
{
    g_autofree char *name = g_strconcat(range->commits[commit].id, "^", NULL);
    g_autofree char *id = repo_resolve(range->dir, name, NULL);
    guint known = forks->len;
    if (!id)
        return NO_POINT;
    if (!g_ptr_array_find_with_equal_func(forks, id, g_str_equal, &known))
        g_ptr_array_add(forks, g_steal_pointer(&id));
    return range->n_commits + known;
}

Map *commit_map_load(const char *dir, const MapRequest *request, GError **error)
{
    g_autoptr(Range) range =
        range_load(dir, request->old, request->new, request->first_parent, error);
    g_autofree bool *on_path = range ? pick_on_path(range, request->paths, error) : NULL;
    g_autofree double *weights = on_path ? weigh(range, request, on_path, error) : NULL;
    if (!weights)
        return NULL;
    Map *map = map_new();
    g_autoptr(GPtrArray) forks = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < range->n_commits; i++) {
        const RangeCommit *commit = &range->commits[i];
        size_t count = range->parent_start[i + 1] - range->parent_start[i];
        MapPoint point = { commit->id, commit->subject, count > 1, commit->is_cut, on_path[i] };
        bool is_forked = request->with_forks && count == 0 && i != range->old_end;
        size_t fork = is_forked ? note_fork(range, i, forks) : NO_POINT;
        if (fork != NO_POINT)
            map_add(map, point, weights[i], &fork, 1);
        else
            map_add(map, point, weights[i], count ? range->parents + range->parent_start[i] : NULL,
                    count);
    }
    for (size_t i = 0; i < forks->len; i++)
        map_add(map, (MapPoint){ forks->pdata[i], .subject = "" }, 0, NULL, 0);
    map->graph.old_end = range->old_end;
    map->graph.new_end = range->new_end;
    map->paths = g_strdupv(request->paths);
    map->first_parent = range->first_parent;
    return map;
}
