#include "src/questions/transitions/outputs/key_table.h"

void key_table_clear(KeyTable *table)
{
    g_free(table->slots);
    *table = (KeyTable){ 0 };
}

/* The slot that has the key, or else the free one where it belongs. */
static struct KeySlot *slot_of(const KeyTable *table, uint64_t key)
{
    size_t at = key & (table->capacity - 1);
    while (table->slots[at].value && table->slots[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return &table->slots[at];
}

uint64_t key_get(const KeyTable *table, uint64_t key)
{
    return table->size ? slot_of(table, key)->value : 0;
}

static void grow(KeyTable *table)
{
    g_auto(KeyTable) old = *table;
    table->capacity = MAX(64, 2 * old.capacity);
    table->slots = g_new0(struct KeySlot, table->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *slot_of(table, old.slots[i].key) = old.slots[i];
}

uint64_t key_set(KeyTable *table, uint64_t key, uint64_t value)
{
    if (2 * table->size >= table->capacity)
        grow(table);
    struct KeySlot *slot = slot_of(table, key);
    table->size += slot->value == 0;
    *slot = (struct KeySlot){ key, value };
    return value;
}
