#include "src/space/commit_map.h"

#include "src/base/error.h"
#include "src/base/parse.h"
#include "src/base/text.h"
#include "src/git/range.h"

static const double WEIGHT_LIMIT = 1e6;
static const double OFF_PATH_WEIGHT = 0.25;
/* Not 0, since a commit may have passed by luck. */
static const double GOOD_WEIGHT = 0.01;

typedef struct {
    const char *dir;
    Map *map;        /* its own weights stay those of range_load() until all rules are applied */
    double *weights; /* the new ones */
} Weighing;

static bool has_candidate(const Map *map, const bool *picked)
{
    for (size_t i = 0; i < map->graph.n_points; i++)
        if (picked[i] && map->graph.weights[i] > 0)
            return true;
    return false;
}

static bool *pick(const Weighing *weighing, const char *pattern, bool is_path, GError **error)
{
    if (is_path)
        return range_touching(weighing->dir, weighing->map, (const char *[]){ pattern, NULL },
                              error);
    g_autoptr(GRegex) regex = regex_compile(pattern, error);
    return regex ? range_mentioning(weighing->dir, weighing->map, regex, error) : NULL;
}

static bool apply_rule(const Weighing *weighing, const char *rule, bool is_path, GError **error)
{
    const char *equals = strrchr(rule, '=');
    double factor = 0;
    if (!equals || equals == rule || !parse_number(equals + 1, &factor, NULL) ||
        factor > WEIGHT_LIMIT || (factor != 0 && factor < 1 / WEIGHT_LIMIT))
        return fail(error, "expected PATTERN=FACTOR, with a factor of 0, or from 1e-6 to 1e6");
    g_autofree char *pattern = g_strndup(rule, equals - rule);
    g_autofree bool *picked = pick(weighing, pattern, is_path, error);
    if (!picked)
        return false;
    for (size_t i = 0; i < weighing->map->graph.n_points; i++)
        weighing->weights[i] *= picked[i] ? factor : 1;
    return has_candidate(weighing->map, picked) || fail(error, "it matches no commit of the range");
}

static bool apply_rules(const Weighing *weighing, char **rules, bool is_path, GError **error)
{
    for (char **rule = rules; rule && *rule; rule++)
        if (!apply_rule(weighing, *rule, is_path, error))
            return fail_prefixed(error, "--weight-%s %s: ", is_path ? "path" : "message", *rule);
    return true;
}

/* Were the other commits ruled out, a culprit among them would be pinned on the next commit that
 * passes the filter. Each stretch of them keeps enough weight for the search to check that. */
static bool apply_filter(const Weighing *weighing, const char *const *paths, GError **error)
{
    Map *map = weighing->map;
    g_autofree bool *on_path = range_touching(weighing->dir, map, paths, error);
    if (!on_path)
        return false;
    for (size_t start = 0, end = 0; start < map->graph.n_points; start = end + 1) {
        for (end = start; end < map->graph.n_points && !on_path[end];)
            end++;
        for (size_t i = start; i < end; i++)
            weighing->weights[i] *= OFF_PATH_WEIGHT / (double)(end - start);
    }
    for (size_t i = 0; i < map->graph.n_points; i++)
        map->points[i].is_on_path = on_path[i];
    map->paths = g_strdupv((char **)paths);
    g_autofree char *shown = shell_join(paths);
    return has_candidate(map, on_path) ||
           fail(error, "--path: no commit of the range changes %s", shown);
}

static bool apply_goods(const Weighing *weighing, const char *const *goods, GError **error)
{
    const Graph *graph = &weighing->map->graph;
    g_autofree bool *is_good = range_leading_to(weighing->dir, weighing->map, goods, error);
    if (!is_good)
        return false;
    for (size_t i = 0; i < graph->n_points; i++)
        weighing->weights[i] *= is_good[i] ? GOOD_WEIGHT : 1;
    return !is_good[graph->new_end] ||
           fail(error, "--good: NEW is in the history of a good commit");
}

Map *commit_map_load(const char *dir, const MapRequest *request, GError **error)
{
    g_autoptr(Map) map = range_load(dir, request->old, request->new, request->first_parent,
                                    request->with_forks, error);
    if (!map)
        return NULL;
    size_t size = map->graph.n_points * sizeof *map->graph.weights;
    g_autofree double *weights = g_memdup2(map->graph.weights, size);
    Weighing weighing = { dir, map, weights };
    if ((request->paths && !apply_filter(&weighing, (const char *const *)request->paths, error)) ||
        (request->goods && !apply_goods(&weighing, (const char *const *)request->goods, error)) ||
        !apply_rules(&weighing, request->weight_paths, true, error) ||
        !apply_rules(&weighing, request->weight_messages, false, error))
        return NULL;
    memcpy((double *)map->graph.weights, weights, size);
    return graph_candidates(&map->graph) ? g_steal_pointer(&map)
                                         : fail_null(error, "the weights leave no commit to blame");
}
