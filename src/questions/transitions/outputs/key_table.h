/* A table from hashes to numbers. An output can have millions of values, and a GHashTable would
 * allocate a key for each. */
#pragma once
#include <glib.h>
#include <stdint.h>

/* All zeros is an empty table. */
typedef struct {
    struct KeySlot {
        uint64_t key, value;
    } * slots;
    size_t capacity, size;
} KeyTable;

void key_table_clear(KeyTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeyTable, key_table_clear)

/* 0 for a key that was never set. */
uint64_t key_get(const KeyTable *table, uint64_t key);

/* The value must not be 0. Returns it. */
uint64_t key_set(KeyTable *table, uint64_t key, uint64_t value);
