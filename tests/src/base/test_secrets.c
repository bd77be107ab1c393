#include "src/base/secrets.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define TOKEN "abaabc"

static void append(const char *bytes, size_t length, void *text)
{
    g_string_append_len(text, bytes, (gssize)length);
}

static void masking_does_not_depend_on_how_the_stream_is_cut(G_GNUC_UNUSED void **state)
{
    static const char *const pieces[] = { "a", "ab", "aba", "c", "\n", TOKEN };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_setenv(ARTIFACTORIAL_TOKEN, TOKEN "\n", true);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) masked = g_string_new(NULL);
        for (int i = 0; i < 12; i++)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        Masker masker = { append, .context = masked };
        for (size_t at = 0, length; at < text->len; at += length) {
            length = g_rand_int_range(random, 1, (int)MIN(text->len - at, 8) + 1);
            masker_feed(text->str + at, length, &masker, NULL);
        }
        masker_finish(&masker);
        g_string_replace(text, TOKEN, "******", 0);
        assert_string_equal(masked->str, text->str);
    }
}

static void a_token_too_short_to_mask_is_always_withheld(G_GNUC_UNUSED void **state)
{
    g_setenv(ARTIFACTORY_TOKEN, "ok", true);
    g_setenv(ARTIFACTORIAL_TOKEN, TOKEN, true);
    g_auto(GStrv) env = secrets_withhold(g_get_environ(), false);
    assert_null(g_environ_getenv(env, ARTIFACTORY_TOKEN));
    assert_non_null(g_environ_getenv(env, ARTIFACTORIAL_TOKEN));
    assert_null(secrets_find("ok 1 - case"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(masking_does_not_depend_on_how_the_stream_is_cut),
        cmocka_unit_test(a_token_too_short_to_mask_is_always_withheld),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
