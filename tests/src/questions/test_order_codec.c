#include "src/questions/order/state_codec.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void trials_come_back_as_they_went(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint round = 0; round < 200; round++) {
        g_autoptr(OrderTrial) trial = order_trial_new(round % (ORDER_CONFIRM + 1));
        double share = g_rand_double(random);
        for (guint i = 0; i < 50; i++) {
            /* Only a scan may run tests out of order. */
            guint test = trial->purpose == ORDER_SCAN ? (i + round) % 50 : i;
            if (g_rand_double(random) < share)
                g_array_append_val(trial->tests, test);
        }
        if (trial->purpose == ORDER_SCAN)
            g_array_append_val(trial->probes, trial->tests->len);
        g_autoptr(json_t) data = order_trial_encode(trial);
        g_autoptr(OrderTrial) back = order_trial_decode(data, 50);
        assert_int_equal(back->purpose, trial->purpose);
        assert_true(test_set_equal(back->tests, trial->tests));
        assert_true(test_set_equal(back->probes, trial->probes));
    }
}

static void refuses_tests_that_the_suite_lacks(void **state)
{
    (void)state;
    static const char *const lists[] = { "[[0,11]]", "[[-1,2]]", "[[3,3]]", "[[4,6],[1,2]]",
                                         "[1]" };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autoptr(json_t) data =
            json_pack("{ssso}", "purpose", "reduce", "tests", json_loads(lists[i], 0, NULL));
        assert_null(order_trial_decode(data, 10));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trials_come_back_as_they_went),
        cmocka_unit_test(refuses_tests_that_the_suite_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
