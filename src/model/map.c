#include "src/model/map.h"

enum { BRIEF_HASH = 8, SHORT_HASH = 12, SHORTEST_FULL_HASH = 40, LABEL_HEAD = 20, LABEL_TAIL = 40 };

enum { SUBJECT_SHOWN = 200 }; /* characters */

struct MapStorage {
    GArray *points, *weights, *parent_start, *parents;
    GStringChunk *texts;
    GHashTable *index; /* from an id to its point, plus 1 */
};

Map *map_new(void)
{
    Map *map = g_new0(Map, 1);
    map->storage = g_new(struct MapStorage, 1);
    *map->storage = (struct MapStorage){ g_array_new(false, false, sizeof(MapPoint)),
                                         g_array_new(false, false, sizeof(double)),
                                         g_array_new(false, true, sizeof(size_t)),
                                         g_array_sized_new(false, false, sizeof(size_t), 1),
                                         g_string_chunk_new(1 << 16),
                                         g_hash_table_new(g_str_hash, g_str_equal) };
    g_array_set_size(map->storage->parent_start, 1);
    return map;
}

void map_free(Map *map)
{
    struct MapStorage *storage = map->storage;
    g_array_unref(storage->points);
    g_array_unref(storage->weights);
    g_array_unref(storage->parent_start);
    g_array_unref(storage->parents);
    g_string_chunk_free(storage->texts);
    g_hash_table_unref(storage->index);
    g_free(storage);
    g_clear_pointer(&map->strands, g_array_unref);
    g_free(map->names[0]);
    g_free(map->names[1]);
    g_strfreev(map->paths);
    g_free(map);
}

bool map_add(Map *map, MapPoint point, double weight, const size_t *parents, size_t n_parents)
{
    struct MapStorage *storage = map->storage;
    if (!point.id || !point.subject || map_find(map, point.id) != NO_POINT)
        return false;
    point.id = g_string_chunk_insert(storage->texts, point.id);
    const char *whole = point.whole_subject ? point.whole_subject : point.subject;
    point.subject = point.whole_subject = g_string_chunk_insert(storage->texts, whole);
    if (g_utf8_strlen(whole, -1) > SUBJECT_SHOWN)
        point.subject = g_string_chunk_insert_len(
            storage->texts, whole, g_utf8_offset_to_pointer(whole, SUBJECT_SHOWN) - whole);
    g_array_append_val(storage->points, point);
    g_array_append_val(storage->weights, weight);
    g_array_append_vals(storage->parents, parents, n_parents);
    g_array_append_val(storage->parent_start, (size_t){ storage->parents->len });
    g_hash_table_insert(storage->index, (char *)point.id, GSIZE_TO_POINTER(storage->points->len));

    /* The arrays may have moved. */
    map->points = (MapPoint *)(void *)storage->points->data;
    map->graph.n_points = storage->points->len;
    map->graph.weights = (double *)(void *)storage->weights->data;
    map->graph.parent_start = (size_t *)(void *)storage->parent_start->data;
    map->graph.parents = (size_t *)(void *)storage->parents->data;
    return true;
}

size_t map_find(const Map *map, const char *id)
{
    return id ? GPOINTER_TO_SIZE(g_hash_table_lookup(map->storage->index, id)) - 1 : NO_POINT;
}

Map *map_with_ids(const Map *map, char **ids)
{
    const Graph *graph = &map->graph;
    g_autoptr(Map) copy = map_new();
    for (size_t i = 0; i < graph->n_points; i++) {
        MapPoint point = map->points[i];
        point.id = ids[i];
        if (!map_add(copy, point, graph->weights[i], graph->parents + graph->parent_start[i],
                     graph->parent_start[i + 1] - graph->parent_start[i]))
            return NULL;
    }
    copy->graph.old_end = graph->old_end;
    copy->graph.new_end = graph->new_end;
    return g_steal_pointer(&copy);
}

bool point_is_hash(const char *id)
{
    size_t length = id ? strspn(id, "0123456789abcdef") : 0;
    return length >= SHORTEST_FULL_HASH && !id[length];
}

PointLabel point_label(const char *id)
{
    PointLabel label;
    bool is_hash = point_is_hash(id);
    g_strlcpy(label.text, id ? id : "", is_hash ? SHORT_HASH + 1 : sizeof label.text);
    size_t length = id ? strlen(id) : 0;
    if (is_hash || length < sizeof label.text)
        return label;
    /* Long names, such as those of images, may differ at either end. */
    size_t head = g_utf8_find_prev_char(id, id + LABEL_HEAD) - id;
    g_snprintf(label.text + head, sizeof label.text - head, "...%s",
               g_utf8_find_next_char(id + length - LABEL_TAIL, NULL));
    return label;
}

PointLabel map_brief(const Map *map, size_t point)
{
    PointLabel label = point_label(map->points[point].id);
    if (!map->has_versions)
        label.text[BRIEF_HASH] = '\0';
    return label;
}
