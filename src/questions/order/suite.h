/* What the first run of `order` showed, and the things among which a culprit is then sought. */
#pragma once
#include "src/base/json.h"

/* In the order in which they are searched. */
typedef enum {
    ITEMS_TESTS,     /* that ran before the victim, in its scope */
    ITEMS_FILES,     /* of tests, which were merely loaded */
    ITEMS_SUBTESTS,  /* of the victim, before the one that failed */
    ITEMS_ALL_TESTS, /* that ran before the victim, in its own scope or another */
    ITEMS_COUNT,
} OrderItems;

const char *order_items_name(OrderItems items);

static inline bool order_items_are_tests(OrderItems items)
{
    return items == ITEMS_TESTS || items == ITEMS_ALL_TESTS;
}

typedef struct {
    guint victim; /* of those that the first run offers */
    OrderItems items;
} OrderTopic;

static inline bool order_topic_equal(OrderTopic a, OrderTopic b)
{
    return a.victim == b.victim && a.items == b.items;
}

typedef struct {
    const char *id, *selector, *title; /* the last two may be NULL */
    double seconds;
} OrderTest;

/* A victim and the items before it. Single texts are borrowed from `stored`, and may be NULL. */
typedef struct {
    json_t *stored;
    OrderTest *tests;
    guint victim; /* the last of `tests`, so also how many come before it */
    const char *runner, *seed, *scope;
    const char *parent; /* of subtests */
    GStrv operands, options;
    bool can_scan, has_times, victim_has_subtests;
    bool is_partial; /* the first run had other tests before the victim too, in ITEMS_ALL_TESTS */
    bool needs_controls; /* only the command's exit status tells of the victim */
} OrderSuite;

/* How many victims the first run offers. */
guint order_suite_victims(const json_t *stored);

/* NULL if there is none such. */
const char *order_suite_victim_id(const json_t *stored, guint victim);

/* Whether each victim is one of its tests. */
bool order_suite_is_sound(const json_t *stored);

/* NULL if there is no such victim, or nothing of that kind to search. */
OrderSuite *order_suite_decode(json_t *stored, OrderTopic topic);
void order_suite_free(OrderSuite *suite);
