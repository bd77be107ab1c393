#include "reports/lisa/graph.h"

#include <yaml.h>

/* LISA writes a repeated log once, so honest files expand too. Work is allowed by the value, since
 * comments and long texts cost a compressed file next to nothing. */
enum { WORK_PER_NODE = 32768, LEAST_WORK = 64 << 20 };
enum { LEAST_NODES = 1000000, NODES_PER_STORED_BYTE = 20 };

struct LisaGraph {
    Value documents;
    GPtrArray *blocks; /* every allocation, since cycles defeat counting references */
    GStringChunk *texts;
    size_t nodes;
    uint64_t work_left;
};

typedef struct {
    LisaGraph *graph;
    Log input;
    size_t node_limit;
    yaml_parser_t parser;
    GHashTable *anchors;
    GPtrArray *pending; /* the items of every collection still open */
} LisaReader;

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

void lisa_graph_free(LisaGraph *graph)
{
    g_ptr_array_unref(graph->blocks);
    g_string_chunk_free(graph->texts);
    g_free(graph);
}

static int read_input(void *context, unsigned char *buffer, size_t size, size_t *length)
{
    Log *input = context;
    Log next = { input->spool, input->offset, MIN(size, input->length) };
    g_autoptr(GString) bytes = log_tail(next, size, NULL);
    if (!bytes)
        return 0;
    memcpy(buffer, bytes->str, *length = bytes->len);
    *input = (Log){ input->spool, input->offset + *length, input->length - *length };
    return 1;
}

static Value *value_new(LisaReader *reader, const yaml_event_t *event)
{
    /* The events of scalars, lists and maps all start with these two. */
    const yaml_char_t *anchor = event->data.scalar.anchor, *tag = event->data.scalar.tag;
    LisaGraph *graph = reader->graph;
    Value *value = g_new0(Value, 1);
    g_ptr_array_add(graph->blocks, value);
    value->tag = tag ? g_string_chunk_insert_const(graph->texts, (const char *)tag) : "";
    value->line = event->start_mark.line + 1;
    if (anchor)
        g_hash_table_insert(reader->anchors, g_strdup((const char *)anchor), value);
    return value;
}

static Value *read_scalar(LisaReader *reader, const yaml_event_t *event)
{
    Value *value = value_new(reader, event);
    const char *text = (const char *)event->data.scalar.value;
    if (event->data.scalar.plain_implicit && (!*text || g_str_equal(text, "null")))
        return value;
    value->size = event->data.scalar.length;
    value->text = g_string_chunk_insert_len(reader->graph->texts, text, value->size);
    return value;
}

static Value *read_value(LisaReader *reader, const yaml_event_t *event, unsigned depth,
                         GError **error);

/* Of a list, a map or the whole stream. `depth` is that of the items. */
static bool read_items(LisaReader *reader, Value *value, unsigned depth, GError **error)
{
    size_t first = reader->pending->len;
    for (;;) {
        g_auto(yaml_event_t) event = { 0 };
        if (!yaml_parser_parse(&reader->parser, &event))
            return fail(error, "line %zu: invalid YAML: %s", reader->parser.mark.line + 1,
                        reader->parser.problem);
        if (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT ||
            event.type == YAML_STREAM_END_EVENT)
            break;
        if (event.type < YAML_ALIAS_EVENT) /* the start or end of a document */
            continue;
        Value *item = read_value(reader, &event, depth, error);
        if (!item)
            return false;
        g_ptr_array_add(reader->pending, item);
    }
    value->size = reader->pending->len - first;
    value->items = g_memdup2(reader->pending->pdata + first, value->size * sizeof *value->items);
    g_ptr_array_add(reader->graph->blocks, value->items);
    g_ptr_array_set_size(reader->pending, (int)first);
    return true;
}

static Value *read_value(LisaReader *reader, const yaml_event_t *event, unsigned depth,
                         GError **error)
{
    size_t line = event->start_mark.line + 1;
    if (depth > LISA_DEPTH_LIMIT || ++reader->graph->nodes > reader->node_limit)
        return fail_null(error, "line %zu: past the limit of %zu values or %d levels", line,
                         reader->node_limit, LISA_DEPTH_LIMIT);
    if (event->type == YAML_SCALAR_EVENT)
        return read_scalar(reader, event);
    if (event->type == YAML_ALIAS_EVENT) {
        Value *value = g_hash_table_lookup(reader->anchors, event->data.alias.anchor);
        return value ? value
                     : fail_null(error, "line %zu: *%s names no anchor", line,
                                 event->data.alias.anchor);
    }
    Value *value = value_new(reader, event);
    value->is_map = event->type == YAML_MAPPING_START_EVENT;
    return read_items(reader, value, depth + 1, error) ? value : NULL;
}

LisaGraph *lisa_graph_parse(Log yaml, uint64_t stored_size, GError **error)
{
    g_autoptr(LisaGraph) graph = g_new(LisaGraph, 1);
    *graph = (LisaGraph){ .blocks = g_ptr_array_new_with_free_func(g_free),
                          .texts = g_string_chunk_new(1 << 16),
                          .work_left = LEAST_WORK + yaml.length };
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_sized_new(1);
    LisaReader reader = { graph, yaml,
                          MIN(LISA_NODE_LIMIT, LEAST_NODES + stored_size * NODES_PER_STORED_BYTE),
                          .anchors = anchors, .pending = pending };
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input(&reader.parser, read_input, &reader.input);
    bool ok = read_items(&reader, &graph->documents, 0, error);
    yaml_parser_delete(&reader.parser);
    graph->work_left += (uint64_t)graph->nodes * WORK_PER_NODE;
    return ok ? g_steal_pointer(&graph) : NULL;
}

const Value *lisa_graph_document(const LisaGraph *graph, size_t index)
{
    return value_at(&graph->documents, index);
}

bool lisa_graph_spend(LisaGraph *graph, size_t work)
{
    graph->work_left -= MIN(graph->work_left, work);
    return graph->work_left;
}

const Value *value_get(const Value *map, const char *key)
{
    for (size_t i = 0; map && map->is_map && i < map->size; i += 2)
        if (g_strcmp0(map->items[i]->text, key) == 0)
            return map->items[i + 1];
    return NULL;
}

const char *value_text(const Value *map, const char *key)
{
    const Value *value = value_get(map, key);
    return value ? value->text : NULL;
}

size_t value_length(const Value *list)
{
    return list && list->items ? list->size : 0;
}

const Value *value_at(const Value *list, size_t index)
{
    return index < value_length(list) ? list->items[index] : NULL;
}
