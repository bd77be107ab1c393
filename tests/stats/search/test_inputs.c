#include "stats/search/inputs/given.h"
#include "stats/search/inputs/guided.h"
#include "stats/search/inputs/search.h"
#include "stats/search/inputs/shrink.h"

#include <math.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

typedef bool (*Predicate)(const Input *arguments);

static const char *const samples[] = {
    "int, pos_integer, -5..5, 18446744073709551610..",
    "float, 0.5..1.5, bool, atom",
    "string(2..4), binary, c_string",
    "[{0..9, 'ok' | \"no\"}, 1..3], dict[str, list[int]]",
    "tree, any",
};

static const InputType *parse(TypeTable *table, const char *text)
{
    type_table_define(table, "tree", "'leaf' | {tree, 0..99, tree}");
    const InputType *type = type_table_parse(table, text, NULL);
    assert_non_null(type);
    return type;
}

static bool is_alternative(const InputType *slot, const InputType *type)
{
    for (unsigned i = 0; slot->kind == TYPE_UNION && i < slot->parts->len; i++)
        if (is_alternative(type_part(slot, i), type))
            return true;
    return slot == type;
}

static void assert_fits(const Input *input, const InputType *slot)
{
    const InputType *type = input->type;
    assert_true(is_alternative(slot, type));
    Number size = input->items ? input->items->len : input->number;
    if (type->kind == TYPE_TUPLE)
        assert_true(size == type->parts->len);
    else
        assert_true(size >= type->min && size <= type->max);
    assert_true(type->kind == TYPE_FLOAT || size == floorl(size));
    for (unsigned i = 0; input->items && i < input->items->len; i++)
        assert_fits(input_item(input, i), type_part(type, type->kind == TYPE_LIST ? 0 : i));
}

static void inputs_fit_their_types_and_never_repeat(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autoptr(TypeTable) table = type_table_new();
        const InputType *type = parse(table, samples[i]);
        g_autoptr(Draw) draw = draw_new(i + 1);
        draw_add_constant(draw, "s3 0 955 97");
        draw_add_constant(draw, "f2.5");
        draw_add_constant(draw, "99999999999999999999999");
        g_autoptr(InputSearch) search = input_search_new(type, draw);
        g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        while (g_hash_table_size(seen) < 2000) {
            const InputBatch *batch = input_search_next(search);
            assert_true(batch->inputs->len > 0);
            for (unsigned j = 0; j < batch->inputs->len; j++) {
                assert_fits(batch->inputs->pdata[j], type);
                assert_true(g_hash_table_add(seen, g_strdup(batch->encoded->pdata[j])));
                input_search_record(search, batch->inputs->pdata[j],
                                    (InputFeedback){ .is_new = j % 3 == 0 });
            }
        }
    }
}

/* How many of the first `most` inputs meet the predicate, which also marks them as costly. */
static unsigned count_costly(const char *text, Predicate is_costly, unsigned most, unsigned *total)
{
    g_autoptr(TypeTable) table = type_table_new();
    g_autoptr(Draw) draw = draw_new(1);
    g_autoptr(InputSearch) search = input_search_new(parse(table, text), draw);
    unsigned costly = 0;
    const InputBatch *batch;
    for (*total = 0; *total < most && (batch = input_search_next(search))->inputs->len;) {
        for (unsigned j = 0; j < batch->inputs->len; j++, ++*total) {
            InputFeedback feedback = { .is_costly = is_costly(batch->inputs->pdata[j]) };
            costly += feedback.is_costly;
            input_search_record(search, batch->inputs->pdata[j], feedback);
        }
    }
    return costly;
}

static bool first_is_negative(const Input *arguments)
{
    return input_item(arguments, 0)->number < 0;
}

static bool first_is_large(const Input *arguments)
{
    return input_item(arguments, 0)->number > 1000;
}

static bool first_is_odd(const Input *arguments)
{
    return fmodl(input_item(arguments, 0)->number, 2) != 0;
}

static void small_domains_are_used_up(void **state)
{
    (void)state;
    unsigned total;
    assert_int_equal(count_costly("-8..7, 0..15, bool", first_is_negative, 9999, &total), 256);
    assert_int_equal(total, 512);
    count_costly("0..255", first_is_negative, 9999, &total);
    assert_int_equal(total, 256);
}

static void costly_inputs_become_rare(void **state)
{
    (void)state;
    const Predicate predicates[] = { first_is_negative, first_is_large, first_is_odd };
    unsigned total;
    for (size_t i = 0; i < G_N_ELEMENTS(predicates); i++)
        assert_in_range(count_costly("int, int", predicates[i], 10000, &total), 1, 100);
}

static Input *find_input(Draw *draw, const InputType *type, Predicate fails)
{
    for (;;) {
        Input *input = draw_input(draw, type, 50);
        if (fails(input))
            return input;
        input_free(input);
    }
}

static void assert_shrinks_to(const char *text, Predicate fails, const char *expected)
{
    for (uint32_t seed = 1; seed <= 20; seed++) {
        g_autoptr(TypeTable) table = type_table_new();
        const InputType *type = parse(table, text);
        g_autoptr(Draw) draw = draw_new(seed);
        g_autoptr(Input) input = find_input(draw, type, fails);
        g_autofree char *best = input_encode(input);
        g_autoptr(InputShrink) shrink = input_shrink_new(input);
        unsigned tries = 0;
        for (const char *next; (next = input_shrink_next(shrink)); tries++) {
            assert_fits(input_shrink_candidate(shrink), type);
            if (fails(input_shrink_candidate(shrink))) {
                g_free(best);
                best = g_strdup(next);
                input_shrink_accept(shrink);
            }
        }
        assert_string_equal(best, expected);
        assert_in_range(tries, 0, 3000);
    }
}

static bool has_large_pair(const Input *arguments)
{
    const Input *list = input_item(arguments, 0);
    for (unsigned i = 1; i < list->items->len; i++)
        if (input_item(list, i)->number > 20 &&
            input_item(list, i)->number == input_item(list, i - 1)->number)
            return true;
    return false;
}

static bool holds_fifty(const Input *node)
{
    for (unsigned i = 0; node->items && i < node->items->len; i++)
        if (holds_fifty(input_item(node, i)))
            return true;
    return node->number >= 50;
}

static void shrinking_reaches_the_simplest_input(void **state)
{
    (void)state;
    assert_shrinks_to("int, string", first_is_large, "t2 1001 s0");
    assert_shrinks_to("float", first_is_large, "t1 f1.0010000000000000e+03");
    assert_shrinks_to("[int]", has_large_pair, "t1 l2 21 21");
    assert_shrinks_to("tree", holds_fifty, "t1 t3 a4 108 101 97 102 50 a4 108 101 97 102");
}

static void bad_types_are_refused(void **state)
{
    (void)state;
    g_autofree char *deep = g_strnfill(100000, '[');
    const char *const texts[] = { "[int",   "int int",        "2..1",    "'open", "map(int)",
                                  "int(3)", "string(5000..)", "as(1,2)", "|",     deep };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(TypeTable) table = type_table_new();
        g_autoptr(GError) error = NULL;
        assert_null(type_table_parse(table, texts[i], &error));
        assert_non_null(error);
    }
}

static void given_and_guided_inputs_fit_their_types(void **state)
{
    (void)state;
    static const char *const hints[] = { "0 70000", "97 -1", "s1 97 s2 0 300", "f0.5 f1e9", "l9" };
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autoptr(TypeTable) table = type_table_new();
        g_autoptr(Draw) draw = draw_new(i + 1);
        const InputType *type = parse(table, samples[i]);
        for (unsigned turn = 0; turn < 300; turn++) {
            g_autoptr(Input) input = draw_input(draw, type, 1 + turn % 20);
            g_autofree char *encoded = input_encode(input);
            g_autoptr(GivenValue) given = given_decode(&(const char *){ encoded });
            g_autoptr(Input) fitted = given_fit(given, type);
            assert_non_null(fitted);
            g_autofree char *again = input_encode(fitted);
            assert_string_equal(again, encoded);
            g_autoptr(Input) hinted =
                guided_by_hint(draw, input, hints[turn % G_N_ELEMENTS(hints)]);
            g_autoptr(Input) crossed = guided_by_donor(draw, input, fitted);
            assert_fits(hinted ? hinted : input, type);
            assert_fits(crossed ? crossed : input, type);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_fit_their_types_and_never_repeat),
        cmocka_unit_test(given_and_guided_inputs_fit_their_types),
        cmocka_unit_test(small_domains_are_used_up),
        cmocka_unit_test(costly_inputs_become_rare),
        cmocka_unit_test(shrinking_reaches_the_simplest_input),
        cmocka_unit_test(bad_types_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
