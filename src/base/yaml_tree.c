#include "src/base/yaml_tree.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/parse.h"
#include "src/base/text.h"

#include <yaml.h>

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

typedef struct {
    const char *name;
    const char *text;
    yaml_parser_t parser;
    GHashTable *anchors; /* only finished nodes, so an alias cannot make a cycle */
    size_t weight;
} YamlLoader;

#define fail_at(loader, line, error, format, ...)                                                  \
    fail(error, "%s:%u: " format, (loader)->name, (unsigned)(line), ##__VA_ARGS__)

static void node_clear(void *data)
{
    Node *node = data;
    g_free(node->text);
    g_clear_pointer(&node->items, g_ptr_array_unref);
}

void node_unref(Node *node)
{
    g_rc_box_release_full(node, node_clear);
}

static Node *node_new(NodeKind kind)
{
    Node *node = g_rc_box_new0(Node);
    node->kind = kind;
    node->weight = 1;
    if (kind != NODE_SCALAR)
        node->items = g_ptr_array_new_with_free_func((GDestroyNotify)node_unref);
    return node;
}

Node *node_scalar(const char *text)
{
    Node *node = node_new(NODE_SCALAR);
    node->text = g_strdup(text);
    node->weight += strlen(text) / 16;
    return node;
}

static void adopt(Node *parent, Node *child)
{
    g_ptr_array_add(parent->items, child);
    parent->weight += child->weight;
    parent->depth = MAX(parent->depth, child->depth + 1);
}

size_t node_size(const Node *node)
{
    return node->items ? node->items->len / (node->kind == NODE_MAP ? 2 : 1) : 0;
}

Node *node_item(const Node *list, size_t index)
{
    return list->items->pdata[index];
}

Node *node_key(const Node *map, size_t index)
{
    return node_item(map, 2 * index);
}

Node *node_value(const Node *map, size_t index)
{
    return node_item(map, 2 * index + 1);
}

Node *node_get(const Node *map, const char *key)
{
    for (size_t i = 0; map->kind == NODE_MAP && i < node_size(map); i++)
        if (same_key(node_key(map, i)->text, key))
            return node_value(map, i);
    return NULL;
}

static bool next_event(YamlLoader *loader, yaml_event_t *event, GError **error)
{
    const yaml_parser_t *parser = &loader->parser;
    if (yaml_parser_parse(&loader->parser, event))
        return true;
    if (parser->error == YAML_READER_ERROR)
        return fail_at(loader, line_at(loader->text, parser->problem_offset), error,
                       "%s; save the file as UTF-8 text", parser->problem);
    g_autofree char *context =
        parser->context
            ? g_strdup_printf(" %s from line %zu", parser->context, parser->context_mark.line + 1)
            : g_strdup("");
    bool at_tab = parser->buffer.pointer && *parser->buffer.pointer == '\t';
    return fail_at(loader, parser->problem_mark.line + 1, error, "invalid YAML: %s%s%s",
                   parser->problem, context, at_tab ? " (indent with spaces, not tabs)" : "");
}

static bool merge_into(YamlLoader *loader, Node *map, GHashTable *seen, Node *source,
                       GError **error)
{
    if (source->kind == NODE_SCALAR)
        return fail_at(loader, source->line, error, "'<<' takes a map or a list of maps");
    for (size_t i = 0; i < node_size(source); i++) {
        if (source->kind == NODE_LIST) {
            if (!merge_into(loader, map, seen, node_item(source, i), error))
                return false;
        } else if (g_hash_table_add(seen, node_key(source, i)->text)) {
            adopt(map, g_rc_box_acquire(node_key(source, i)));
            adopt(map, g_rc_box_acquire(node_value(source, i)));
        }
    }
    return true;
}

/* Merged keys go last and never replace the map's own. */
static Node *resolve_keys(YamlLoader *loader, const Node *raw, GError **error)
{
    g_autoptr(Node) map = node_new(NODE_MAP);
    g_autoptr(Node) merged = node_new(NODE_LIST);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < node_size(raw); i++) {
        Node *key = node_key(raw, i);
        if (key->kind != NODE_SCALAR || !g_hash_table_add(seen, key->text))
            return fail_null(error, "%s:%u: %s '%s'", loader->name, key->line,
                             key->text ? "duplicate key" : "a key must be text, not a",
                             key->text ? key->text : "list or map");
        bool is_merge = g_str_equal(key->text, "<<");
        if (!is_merge)
            adopt(map, g_rc_box_acquire(key));
        adopt(is_merge ? merged : map, g_rc_box_acquire(node_value(raw, i)));
    }
    g_hash_table_remove(seen, "<<");
    return merge_into(loader, map, seen, merged, error) ? g_steal_pointer(&map) : NULL;
}

static Node *read_node(YamlLoader *loader, const yaml_event_t *event, unsigned depth,
                       GError **error);

static Node *read_collection(YamlLoader *loader, NodeKind kind, unsigned depth, GError **error)
{
    g_autoptr(Node) node = node_new(kind);
    for (;;) {
        g_auto(yaml_event_t) event = { 0 };
        if (!next_event(loader, &event, error))
            return NULL;
        if (event.type == YAML_SEQUENCE_END_EVENT)
            return g_steal_pointer(&node);
        if (event.type == YAML_MAPPING_END_EVENT)
            return resolve_keys(loader, node, error);
        Node *child = read_node(loader, &event, depth + 1, error);
        if (!child)
            return NULL;
        adopt(node, child);
    }
}

static Node *read_scalar(YamlLoader *loader, const yaml_event_t *event, GError **error)
{
    const char *text = (const char *)event->data.scalar.value;
    if (strlen(text) != event->data.scalar.length)
        return fail_null(error, "%s:%zu: a value holds a NUL", loader->name,
                         event->start_mark.line + 1);
    Node *node = node_scalar(text);
    node->is_null =
        event->data.scalar.plain_implicit && (!*text || parse_choice(text, "~|null", NULL) >= 0);
    return node;
}

static bool within_limits(YamlLoader *loader, unsigned line, size_t weight, unsigned depth,
                          GError **error)
{
    loader->weight += weight;
    if (depth > YAML_DEPTH_LIMIT)
        return fail_at(loader, line, error, "nested more than %d levels deep", YAML_DEPTH_LIMIT);
    return loader->weight <= YAML_NODE_LIMIT ||
           fail_at(loader, line, error, "more than %d values once aliases are expanded",
                   YAML_NODE_LIMIT);
}

static Node *read_alias(YamlLoader *loader, const yaml_event_t *event, unsigned depth,
                        GError **error)
{
    unsigned line = event->start_mark.line + 1;
    Node *node = g_hash_table_lookup(loader->anchors, event->data.alias.anchor);
    if (!node)
        return fail_null(error, "%s:%u: *%s names no anchor that ends before it", loader->name,
                         line, event->data.alias.anchor);
    bool fits = within_limits(loader, line, node->weight, depth + node->depth, error);
    return fits ? g_rc_box_acquire(node) : NULL;
}

static Node *read_node(YamlLoader *loader, const yaml_event_t *event, unsigned depth,
                       GError **error)
{
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(loader, event, depth, error);
    unsigned line = event->start_mark.line + 1;
    if (!within_limits(loader, line, 1, depth, error))
        return NULL;
    const yaml_char_t *anchor = event->data.scalar.anchor; /* lists and maps start alike */
    NodeKind kind = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
    Node *node = event->type == YAML_SCALAR_EVENT ? read_scalar(loader, event, error)
                                                  : read_collection(loader, kind, depth, error);
    if (node)
        node->line = line;
    if (node && anchor)
        g_hash_table_insert(loader->anchors, g_strdup((char *)anchor), g_rc_box_acquire(node));
    return node;
}

static Node *read_stream(YamlLoader *loader, GError **error)
{
    g_autoptr(Node) root = node_scalar("");
    root->is_null = true;
    root->line = 1;
    for (;;) {
        g_auto(yaml_event_t) event = { 0 };
        if (!next_event(loader, &event, error))
            return NULL;
        if (event.type == YAML_STREAM_END_EVENT)
            return g_steal_pointer(&root);
        if (event.type < YAML_ALIAS_EVENT) /* the start or end of a document */
            continue;
        g_autoptr(Node) document = read_node(loader, &event, 0, error);
        if (!document)
            return NULL;
        if (document->is_null)
            continue;
        if (!root->is_null)
            return fail_null(error, "%s:%u: a second YAML document; remove the '---' before it",
                             loader->name, document->line);
        node_unref(root);
        root = g_steal_pointer(&document);
    }
}

/* Text pasted from a web page looks right, but YAML takes this space for a letter. */
static bool check_spaces(const YamlLoader *loader, size_t length, GError **error)
{
    g_autoptr(GRegex) misplaced =
        g_regex_new("^[ -]*+([\\w<-]++:)?\\xC2\\xA0", G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start;
    return !g_regex_match_full(misplaced, loader->text, (gssize)length, 0, 0, &match, NULL) ||
           !g_match_info_fetch_pos(match, 0, &start, NULL) ||
           fail_at(loader, line_at(loader->text, start), error,
                   "a no-break space (U+00A0); type a plain space in its place");
}

Node *yaml_parse(const char *name, const char *text, size_t length, GError **error)
{
    g_autoptr(GHashTable) anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)node_unref);
    YamlLoader loader = { .name = name, .text = text, .anchors = anchors };
    yaml_parser_initialize(&loader.parser);
    yaml_parser_set_input_string(&loader.parser, (const unsigned char *)text, length);
    Node *root = check_spaces(&loader, length, error) ? read_stream(&loader, error) : NULL;
    yaml_parser_delete(&loader.parser);
    return root;
}

Node *yaml_load(const char *path, GError **error)
{
    size_t length;
    g_autofree char *text = file_read(path, YAML_SIZE_LIMIT, &length, error);
    return text ? yaml_parse(path, text, length, error) : NULL;
}

Node *node_from_json(const json_t *value)
{
    if (json_is_string(value))
        return node_scalar(json_string_value(value));
    if (!json_is_array(value) && !json_is_object(value)) {
        g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY);
        return node_scalar(text ? text : "");
    }
    Node *node = node_new(json_is_array(value) ? NODE_LIST : NODE_MAP);
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)value, key, member) {
        adopt(node, node_scalar(key));
        adopt(node, node_from_json(member));
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        adopt(node, node_from_json(json_array_get(value, i)));
    return node;
}
