#include "reports/file/map_codec.h"

#include "reports/file/record.h"
#include "src/base/error.h"

enum { ROWS_PER_RECORD = 10000 };
enum { ROW_ID, ROW_SUBJECT, ROW_WEIGHT, ROW_PARENTS, ROW_IS_MERGE = ROW_WEIGHT };

static json_t *graph_row(const Map *map, size_t point)
{
    const Graph *graph = &map->graph;
    json_t *parents = json_array();
    for (size_t i = graph->parent_start[point]; i < graph->parent_start[point + 1]; i++)
        json_array_append_new(parents, json_integer((json_int_t)graph->parents[i]));
    return json_pack("[sofo]", map->points[point].id, json_text(map->points[point].whole_subject),
                     graph->weights[point], parents);
}

json_t *map_to_records(const Map *map)
{
    const Graph *graph = &map->graph;
    json_t *on_path = json_array(), *cut = json_array(), *rows = NULL;
    json_t *records =
        json_pack("[{ss so so sI sI sI sb so? so so}]", "type", "history", "old",
                  json_text(map->names[0]), "new", json_text(map->names[1]), "commits",
                  (json_int_t)graph->n_points, "old_end", (json_int_t)graph->old_end, "new_end",
                  (json_int_t)graph->new_end, "first_parent", map->first_parent, "paths",
                  map->paths ? json_from_strv((const char *const *)map->paths) : NULL, "on_path",
                  on_path, "cut", cut);
    if (map->has_versions)
        json_object_set_new(json_array_get(records, 0), "versions", json_true());
    for (size_t i = 0; i < graph->n_points; i++) {
        if (i % ROWS_PER_RECORD == 0) {
            rows = json_array();
            json_array_append_new(records, json_pack("{ssso}", "type", "commits", "rows", rows));
        }
        json_array_append_new(rows, graph_row(map, i));
        if (map->points[i].is_on_path)
            json_array_append_new(on_path, json_integer((json_int_t)i));
        if (map->points[i].is_cut)
            json_array_append_new(cut, json_string(map->points[i].id));
    }
    return records;
}

static MapPoint point_of_row(const json_t *row)
{
    return (MapPoint){ json_string_value(json_array_get(row, ROW_ID)),
                       json_string_value(json_array_get(row, ROW_SUBJECT)),
                       .is_merge = json_is_true(json_array_get(row, ROW_IS_MERGE)) ||
                                   json_array_size(json_array_get(row, ROW_PARENTS)) > 1 };
}

static bool load_graph_row(Map *map, const json_t *row)
{
    const json_t *listed = json_array_get(row, ROW_PARENTS);
    g_autofree size_t *parents = g_new(size_t, json_array_size(listed));
    for (size_t i = 0; i < json_array_size(listed); i++) {
        parents[i] = json_integer_value(json_array_get(listed, i));
        if (parents[i] >= map->graph.n_points)
            return false;
    }
    double weight = json_number_value(json_array_get(row, ROW_WEIGHT));
    return weight >= 0 && map_add(map, point_of_row(row), weight, parents, json_array_size(listed));
}

static void load_history(Map *map, const json_t *history)
{
    const json_t *paths = json_object_get(history, "paths"), *item;
    map->graph.old_end = json_get_int(history, "old_end");
    map->graph.new_end = json_get_int(history, "new_end");
    map->names[0] = g_strdup(json_get_text(history, "old"));
    map->names[1] = g_strdup(json_get_text(history, "new"));
    map->paths = json_is_array(paths) ? json_to_strv(paths) : NULL;
    map->first_parent = json_get_bool(history, "first_parent");
    map->has_versions = json_get_bool(history, "versions");
    size_t i;
    json_array_foreach (json_object_get(history, "on_path"), i, item)
        if ((size_t)json_integer_value(item) < map->graph.n_points)
            map->points[json_integer_value(item)].is_on_path = true;
    json_array_foreach (json_object_get(history, "cut"), i, item)
        if (map_find(map, json_string_value(item)) != NO_POINT)
            map->points[map_find(map, json_string_value(item))].is_cut = true;
}

/* Whether some commit of weight is an ancestor of one end and not of the other. */
static bool ends_differ(const Graph *graph)
{
    enum { OF_OLD = 1, OF_NEW = 2 };
    if (graph->old_end >= graph->n_points || graph->new_end >= graph->n_points)
        return false;
    g_autofree guint8 *ancestry = g_new0(guint8, graph->n_points);
    ancestry[graph->old_end] |= OF_OLD;
    ancestry[graph->new_end] |= OF_NEW;
    for (size_t i = graph->n_points; i-- > 0;) {
        if ((ancestry[i] == OF_OLD || ancestry[i] == OF_NEW) && graph->weights[i] > 0)
            return true;
        for (size_t p = graph->parent_start[i]; p < graph->parent_start[i + 1]; p++)
            ancestry[graph->parents[p]] |= ancestry[i];
    }
    return false;
}

/* The place after the last "history" record that all its rows follow, since a kill may cut one
 * short; 0 if there is none. `end` gets the place after those rows. */
static size_t find_history(const json_t *records, size_t *end)
{
    size_t n_rows = 0, start = *end = json_array_size(records);
    for (; start > 0; start--) {
        const json_t *record = json_array_get(records, start - 1);
        if (record_is(record, "commits"))
            n_rows += json_array_size(json_object_get(record, "rows"));
        if (!record_is(record, "history"))
            continue;
        if (json_get_int(record, "commits") <= (json_int_t)n_rows)
            break;
        n_rows = 0;
        *end = start - 1;
    }
    return start;
}

const json_t *map_history_record(const json_t *records)
{
    return json_array_get(records, find_history(records, &(size_t){ 0 }) - 1);
}

Map *map_from_records(const json_t *records, GError **error)
{
    size_t end, start = find_history(records, &end);
    const json_t *history = json_array_get(records, start - 1);
    g_autoptr(Map) map = map_new();
    bool sound = true;
    for (size_t i = start; i < end; i++) {
        const json_t *record = json_array_get(records, i), *rows = json_object_get(record, "rows");
        for (size_t k = 0; sound && record_is(record, "commits") && k < json_array_size(rows); k++)
            sound = load_graph_row(map, json_array_get(rows, k));
    }
    load_history(map, history);
    if (sound && ends_differ(&map->graph) &&
        json_get_int(history, "commits") == (json_int_t)map->graph.n_points)
        return g_steal_pointer(&map);
    return fail_null(error, "its list of commits is incomplete or damaged");
}

static json_t *strand_row(const MapPoint *point)
{
    return json_pack(point->is_merge ? "[ssb]" : "[ss]", point->id, point->whole_subject, true);
}

void map_to_header(const Map *map, json_t *header)
{
    const GArray *strands = map->strands;
    g_autoptr(GHashTable) stored = g_hash_table_new(NULL, NULL); /* to its new index, from 1 */
    json_t *commits = json_array(), *branches = json_array();
    for (size_t i = 0; i < strands->len; i++) {
        const Strand *strand = &g_array_index(strands, Strand, i);
        g_autoptr(json_t) indices = json_array();
        for (size_t k = 0; k < strand->commits->len; k++) {
            void *key = GSIZE_TO_POINTER(strand_at(strand, k));
            if (!g_hash_table_contains(stored, key)) {
                json_array_append_new(commits, strand_row(&map->points[strand_at(strand, k)]));
                g_hash_table_insert(stored, key, GSIZE_TO_POINTER(json_array_size(commits)));
            }
            size_t index = GPOINTER_TO_SIZE(g_hash_table_lookup(stored, key)) - 1;
            json_array_append_new(indices, json_integer((json_int_t)index));
        }
        if (i > 0)
            json_array_append_new(
                branches, json_pack("{sI sI sO}", "into", (json_int_t)strand->merged_into, "at",
                                    (json_int_t)strand->merge_position, "commits", indices));
    }
    json_object_set_new(header, "trunk",
                        json_integer(g_array_index(strands, Strand, 0).commits->len));
    json_object_set_new(header, "commits", commits);
    json_object_set_new(header, "branches", branches);
}

static bool load_branch(Map *map, const json_t *branch)
{
    size_t into = json_get_int(branch, "into"), at = json_get_int(branch, "at");
    const json_t *indices = json_object_get(branch, "commits");
    if (into >= map->strands->len || at < 1 || json_array_size(indices) < 2 ||
        at >= g_array_index(map->strands, Strand, into).commits->len)
        return false;
    GArray *commits = g_array_new(false, false, sizeof(size_t));
    strands_add(map->strands, commits, into, at);
    for (size_t i = 0; i < json_array_size(indices); i++) {
        size_t commit = json_integer_value(json_array_get(indices, i));
        if (commit >= map->graph.n_points)
            return false;
        g_array_append_val(commits, commit);
    }
    return true;
}

Map *map_from_header(const json_t *header, GError **error)
{
    g_autoptr(Map) map = map_new();
    const json_t *rows = json_object_get(header, "commits");
    size_t n_trunk = json_get_int(header, "trunk");
    bool sound = n_trunk >= 2 && n_trunk <= json_array_size(rows);
    map->strands = strands_of_line(sound ? n_trunk : 0);
    map->graph.new_end = n_trunk - 1;
    map->has_versions = json_object_get(header, "versions");
    for (size_t i = 0; sound && i < json_array_size(rows); i++)
        sound = map_add(map, point_of_row(json_array_get(rows, i)), 1, &(size_t){ i - 1 },
                        i > 0 && i < n_trunk);
    const json_t *branches = json_object_get(header, "branches");
    for (size_t i = 0; sound && i < json_array_size(branches); i++)
        sound = load_branch(map, json_array_get(branches, i));
    if (sound)
        return g_steal_pointer(&map);
    return fail_null(error, "the report's list of commits is damaged");
}
