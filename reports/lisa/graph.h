/* A LISA report's YAML as a graph. Unlike a steps file it has tags, keys that are objects, and
 * cycles. Tags are only text here: nothing is constructed from them. */
#pragma once
#include "src/base/error.h"
#include "src/base/spool.h"

enum { LISA_SIZE_LIMIT = 1 << 30, LISA_NODE_LIMIT = 20000000, LISA_DEPTH_LIMIT = 500 };

typedef struct Value Value;
struct Value {
    const char *tag;  /* "" if it has none */
    const char *text; /* scalars, but NULL for null */
    Value **items;    /* a list's items, or a map's key, value, key, value... */
    uint32_t size;    /* of the text or of `items` */
    uint32_t line;
    bool is_map;
};

typedef struct LisaGraph LisaGraph;

/* `stored_size` is the file's, before decompression. Errors start with the line. */
LisaGraph *lisa_graph_parse(Log yaml, uint64_t stored_size, GError **error);
void lisa_graph_free(LisaGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LisaGraph, lisa_graph_free)

/* NULL past the last. */
const Value *lisa_graph_document(const LisaGraph *graph, size_t index);

/* Aliases let a small file stand for endless work. Each reader of a value calls this, and stops
 * once it is false: far more has been read than the file holds. */
bool lisa_graph_spend(LisaGraph *graph, size_t work);

/* These take NULL, and give NULL or 0 for what is not there. */
const Value *value_get(const Value *map, const char *key);
const char *value_text(const Value *map, const char *key);
size_t value_length(const Value *list);
const Value *value_at(const Value *list, size_t index);

/* As fail(), naming the value's line. */
#define value_fail(value, error, text) fail(error, "line %u: " text, (value)->line)
