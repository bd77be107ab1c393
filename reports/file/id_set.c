#include "reports/file/id_set.h"

/* Both map an origin to the Spans of its serials. */
struct IdSet {
    GHashTable *settled, *claimed;
};

IdSet *id_set_new(void)
{
    IdSet *set = g_new(IdSet, 1);
    set->settled = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    set->claimed = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return set;
}

void id_set_free(IdSet *set)
{
    g_hash_table_unref(set->settled);
    g_hash_table_unref(set->claimed);
    g_free(set);
}

static Spans *serials_of(GHashTable *table, const char *origin)
{
    Spans *serials = g_hash_table_lookup(table, origin);
    if (!serials)
        g_hash_table_insert(table, (void *)origin, serials = spans_new());
    return serials;
}

uint64_t id_set_claim(IdSet *set, const Iteration *like, const Spans *numbers)
{
    uint64_t shift = like->serial - like->number;
    g_autoptr(Spans) serials = spans_new();
    for (size_t i = 0; i < numbers->len; i++)
        spans_add(serials, spans_at(numbers, i).first + shift, spans_at(numbers, i).last + shift);
    g_autoptr(Spans) fresh = spans_without(serials, serials_of(set->settled, like->origin));
    spans_add_all(serials_of(set->claimed, like->origin), fresh);
    return spans_count(fresh);
}

bool id_set_claim_one(IdSet *set, const Iteration *iteration)
{
    g_autoptr(Spans) numbers = spans_new();
    spans_add(numbers, iteration->number, iteration->number);
    return id_set_claim(set, iteration, numbers);
}

bool id_set_has(const IdSet *set, const Iteration *iteration)
{
    const Spans *serials = g_hash_table_lookup(set->settled, iteration->origin);
    return serials && spans_contain(serials, iteration->serial);
}

static gboolean settle_origin(void *origin, void *claimed, void *settled)
{
    Spans *serials = serials_of(settled, origin);
    spans_add_all(serials, claimed);
    spans_sort(serials);
    return true;
}

void id_set_settle(IdSet *set)
{
    g_hash_table_foreach_remove(set->claimed, settle_origin, set->settled);
}
