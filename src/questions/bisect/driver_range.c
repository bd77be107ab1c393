#include "src/questions/bisect/driver_range.h"

#include "reports/file/map_codec.h"
#include "src/base/console.h"
#include "src/questions/shared/stored/earlier.h"
#include "src/space/revision.h"

#include <inttypes.h>

/* Showing that a commit is bad takes more runs than halving a range, so the steps grow fast. */
enum { FIRST_STEP = 8, STEP_GROWTH = 4 };

static const char *typed_name(const Session *session, size_t end)
{
    return json_string_value(json_array_get(json_object_get(session->header, "names"), end));
}

static Map *load_map(const Session *session, Space *space, const char *old, GError **error)
{
    const json_t *options = session->options;
    g_auto(GStrv) paths = json_to_strv(json_object_get(options, "path"));
    g_auto(GStrv) weight_paths = json_to_strv(json_object_get(options, "weight-path"));
    g_auto(GStrv) weight_messages = json_to_strv(json_object_get(options, "weight-message"));
    g_auto(GStrv) goods = json_to_strv(json_object_get(session->header, "goods"));
    MapRequest request = { old,
                           json_get_text_or(session->header, "new", ""),
                           json_get_bool(options, "first-parent"),
                           .paths = *paths ? paths : NULL,
                           .weight_paths = weight_paths,
                           .weight_messages = weight_messages,
                           .goods = *goods ? goods : NULL };
    Map *map = space->load_map(space, &request, error);
    for (size_t i = 0; map && i < G_N_ELEMENTS(map->names); i++)
        map->names[i] = g_strdup(typed_name(session, i));
    return map;
}

/* A range in which --path or a weight matches no commit is too short. */
static Map *load_walked(const Session *session, Space *space, Walk *walk, GError **error)
{
    Map *map = NULL;
    while (!map && !walk->is_last) {
        walk->distance = CLAMP(STEP_GROWTH * walk->distance, FIRST_STEP, G_MAXINT32 / 2);
        g_autofree char *old = revision_back(json_get_text_or(session->header, "new", ""),
                                             &walk->distance, &walk->is_last, error);
        if (!old)
            return NULL;
        map = load_map(session, space, old, walk->is_last ? error : NULL);
    }
    if (map) {
        g_free(map->names[0]);
        map->names[0] = g_strdup_printf("%s~%" PRIu64, map->names[1], walk->distance);
    }
    return map;
}

/* An iteration names the points of its block by their places, which a longer range moves. */
static json_t *blocks_by_id(const Bisection *shorter)
{
    json_t *blocks = json_object();
    const GArray *runs = shorter ? shorter->strategy->runs : NULL;
    for (size_t i = 0; runs && i < runs->len; i++) {
        const Bet *bet = &g_array_index(runs, SearchRun, i).bet;
        const MapPoint *points = shorter->state->map->points;
        g_autofree char *number = g_strdup_printf("%" PRIu64, bet->block);
        if (bet->block)
            json_object_set_new(
                blocks, number,
                json_pack("[ss]", points[bet->points[0]].id, points[bet->points[1]].id));
    }
    return blocks;
}

static Walk walk_from(const Bisection *shorter)
{
    if (!shorter)
        return (Walk){ 0 };
    const Search *search = shorter->state->search;
    Walk walk = shorter->walk;
    walk.is_marked = false;
    walk.obstacles =
        policy_is_untestable(search->policy, search->graph->old_end) ? walk.obstacles + 1 : 0;
    return walk;
}

static void add_marks(const json_t *marks, const char *result, const Map *map, json_t *records)
{
    size_t i;
    json_t *id;
    json_array_foreach (json_object_get(marks, result), i, id)
        if (map_find(map, json_string_value(id)) != NO_POINT)
            json_array_append_new(records, json_pack("{ss ss sO si}", "type", "earlier", "report",
                                                     MARKS_REPORT, "commit", id, result, 1));
}

static json_t *walk_to_json(Walk walk)
{
    return json_pack("{sI sI sb sb}", "distance", (json_int_t)walk.distance, "obstacles",
                     (json_int_t)walk.obstacles, "last", walk.is_last, "marked", walk.is_marked);
}

/* A good mark may have been luck, so the range that it gives is only the first of a walk. */
static bool add_marked_walk(const json_t *header, json_t *history, GError **error)
{
    const char *old = json_get_text_or(header, "old", "");
    Walk walk = { .is_last = !revision_has_parent(old), .is_marked = true };
    if (!revision_distance(old, json_get_text_or(header, "new", ""), &walk.distance, error))
        return false;
    json_object_set_new(history, "walk", walk_to_json(walk));
    return true;
}

/* One step further than `walk`, if the search walks. `kept` gets the map, unless NULL. */
static json_t *map_records(const Session *session, Space *space, Walk walk, Map **kept,
                           GError **error)
{
    bool walks = json_get_bool(session->header, "walks_back") || walk.distance;
    g_autoptr(Map) map =
        walks ? load_walked(session, space, &walk, error)
              : load_map(session, space, json_get_text_or(session->header, "old", ""), error);
    if (!map)
        return NULL;
    json_t *records = map_to_records(map), *history = json_array_get(records, 0);
    json_object_set(history, "skip",
                    json_object_get(json_object_get(session->header, "marks"), "skip"));
    if (walks)
        json_object_set_new(history, "walk", walk_to_json(walk));
    if (kept)
        *kept = g_steal_pointer(&map);
    return records;
}

json_t *bisect_range_records(const Session *session, Space *space, const Bisection *shorter,
                             GError **error)
{
    g_autoptr(Map) map = NULL;
    g_autoptr(json_t) records = map_records(session, space, walk_from(shorter), &map, error);
    json_t *history = json_array_get(records, 0);
    if (!records || (!shorter && json_get_bool(session->header, "old_is_marked") &&
                     !add_marked_walk(session->header, history, error)))
        return NULL;
    json_object_set_new(json_object_get(history, "walk"), "blocks", blocks_by_id(shorter));
    const json_t *marks = json_object_get(session->header, "marks");
    add_marks(marks, "passed", map, records);
    add_marks(marks, "failed", map, records);
    if (session->pipeline && !earlier_add_runs(session, map, records, error))
        return NULL;
    return g_steal_pointer(&records);
}

bool bisect_walk_further(Session *session, Space *space, const Bisection *shorter, GError **error)
{
    g_autoptr(json_t) records = bisect_range_records(session, space, shorter, error);
    for (size_t i = 0; i < json_array_size(records); i++)
        if (!journal_append_record(session->journal, json_array_get(records, i), error))
            return false;
    if (records)
        console_notice("%s %s, so the search walks back to %s", shorter->state->map->names[0],
                       walk_from(shorter).obstacles ? "cannot be tested" : "fails too",
                       json_get_text(json_array_get(records, 0), "old"));
    return records;
}

bool bisect_store_map(Session *session, Space *space, json_t *records, GError **error)
{
    g_autoptr(json_t) added = map_records(session, space, (Walk){ 0 }, NULL, error);
    return json_array_extend(records, added) == 0;
}

json_t *bisect_walk_on(Session *session, Space *space, const json_t *stored, bool is_obstacle,
                       GError **error)
{
    Walk walk = { .distance = json_get_int(stored, "distance"),
                  .obstacles = is_obstacle ? json_get_int(stored, "obstacles") + 1 : 0 };
    json_t *records = map_records(session, space, walk, NULL, error);
    if (records)
        console_notice("the number is no better so far, so the search walks back to %s",
                       json_get_text(json_array_get(records, 0), "old"));
    return records;
}
