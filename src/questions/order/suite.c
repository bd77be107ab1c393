#include "src/questions/order/suite.h"

#include <math.h>

const char *order_items_name(OrderItems items)
{
    return (const char *[]){ "tests", "files", "subtests", "all-tests" }[items];
}

guint order_suite_victims(const json_t *stored)
{
    return MAX(json_array_size(json_object_get(stored, "victims")), 1);
}

static const char *text_at(const json_t *object, const char *list, size_t index)
{
    return json_string_value(json_array_get(json_object_get(object, list), index));
}

static OrderTest test_at(const json_t *stored, size_t i)
{
    return (OrderTest){
        text_at(stored, "tests", i), text_at(stored, "selectors", i), text_at(stored, "titles", i),
        fmax(json_number_value(json_array_get(json_object_get(stored, "seconds"), i)), 0)
    };
}

/* Up to and with the one at `at`, of those that share its process. */
static void add_tests(GArray *tests, const json_t *stored, size_t at)
{
    OrderTest victim = test_at(stored, at);
    for (size_t i = 0; victim.id && i < at; i++) {
        OrderTest test = test_at(stored, i);
        if (test.id && !g_str_equal(test.id, victim.id) &&
            g_strcmp0(text_at(stored, "scopes", i), text_at(stored, "scopes", at)) == 0)
            g_array_append_val(tests, test);
    }
    if (victim.id)
        g_array_append_val(tests, victim);
}

static bool follows_other_scopes(const json_t *stored, size_t at)
{
    for (size_t i = 0; json_get_bool(stored, "crosses_scopes") && i < at; i++)
        if (g_strcmp0(text_at(stored, "scopes", i), text_at(stored, "scopes", at)) != 0)
            return true;
    return false;
}

/* Scope by scope, since they may have run side by side, and the victim's last. */
static void add_all_tests(GArray *tests, const json_t *stored, size_t at)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t first = 0; first < at; first++) {
        const char *scope = text_at(stored, "scopes", first);
        if (!scope || g_strcmp0(scope, text_at(stored, "scopes", at)) == 0 ||
            !g_hash_table_add(seen, (char *)scope))
            continue;
        for (size_t i = first; i < at; i++) {
            OrderTest test = test_at(stored, i);
            if (test.id && g_strcmp0(text_at(stored, "scopes", i), scope) == 0)
                g_array_append_val(tests, test);
        }
    }
    add_tests(tests, stored, at);
}

static void add_files(GArray *tests, const json_t *stored, const char *own, OrderTest victim)
{
    for (size_t i = 0; own && text_at(stored, "files", i); i++)
        if (!g_str_equal(text_at(stored, "files", i), own))
            g_array_append_vals(tests, &(OrderTest){ .id = text_at(stored, "files", i) }, 1);
    if (tests->len && victim.id)
        g_array_append_val(tests, victim);
    else
        g_array_set_size(tests, 0);
}

static size_t last_place(const json_t *stored)
{
    return json_array_size(json_object_get(stored, "tests")) - 1;
}

/* With no list of victims it is the last test, and what is known of it stands at the top. */
static const json_t *find_victim(const json_t *stored, guint number, size_t *at)
{
    const json_t *victims = json_object_get(stored, "victims");
    const json_t *victim = victims ? json_array_get(victims, number) : number ? NULL : stored;
    *at = victims ? (size_t)json_get_int(victim, "at") : last_place(stored);
    return victim;
}

const char *order_suite_victim_id(const json_t *stored, guint victim)
{
    size_t at;
    return find_victim(stored, victim, &at) ? text_at(stored, "tests", at) : NULL;
}

bool order_suite_is_sound(const json_t *stored)
{
    for (guint victim = 0; victim < order_suite_victims(stored); victim++)
        if (!order_suite_victim_id(stored, victim))
            return false;
    return true;
}

OrderSuite *order_suite_decode(json_t *stored, OrderTopic topic)
{
    size_t at;
    const json_t *victim = find_victim(stored, topic.victim, &at);
    const json_t *inner = json_object_get(victim, "subtests");
    g_autoptr(GArray) tests = g_array_new(false, false, sizeof(OrderTest));
    if (topic.items == ITEMS_TESTS)
        add_tests(tests, stored, at);
    else if (topic.items == ITEMS_FILES)
        add_files(tests, stored, json_get_text(victim, "file"), test_at(stored, at));
    else if (topic.items == ITEMS_SUBTESTS)
        add_tests(tests, inner, last_place(inner));
    else if (follows_other_scopes(stored, at))
        add_all_tests(tests, stored, at);
    if (!victim || !tests->len)
        return NULL;
    bool is_inner = topic.items == ITEMS_SUBTESTS;
    OrderSuite suite = {
        .stored = json_incref(stored),
        .victim = tests->len - 1,
        .runner = json_get_text(stored, "runner"),
        .seed = json_get_text(victim, "seed"),
        .scope = topic.items == ITEMS_ALL_TESTS ? NULL : json_get_text(victim, "scope"),
        .parent = is_inner ? test_at(stored, at).id : NULL,
        .operands = json_to_strv(json_object_get(stored, "operands")),
        .options = json_to_strv(json_object_get(stored, "options")),
        .can_scan = topic.items == ITEMS_TESTS && json_get_bool(stored, "can_scan"),
        .has_times = json_object_get(stored, "seconds") != NULL,
        .victim_has_subtests = json_get_int(is_inner ? inner : victim, "victim_subtests") > 1,
        .is_partial = topic.items == ITEMS_TESTS && follows_other_scopes(stored, at),
        .needs_controls = json_get_bool(stored, "needs_controls"),
    };
    suite.tests = g_array_steal(tests, NULL);
    return g_memdup2(&suite, sizeof suite);
}

void order_suite_free(OrderSuite *suite)
{
    if (!suite)
        return;
    json_decref(suite->stored);
    g_free(suite->tests);
    g_strfreev(suite->operands);
    g_strfreev(suite->options);
    g_free(suite);
}
