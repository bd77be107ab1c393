#include "src/questions/transitions/outputs/diff.h"
#include "src/questions/transitions/outputs/masks.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static bool alike(const Masks *masks, const char *first, const char *second)
{
    g_autoptr(GString) a = g_string_new(first);
    g_autoptr(GString) b = g_string_new(second);
    g_autoptr(GString) masked_a = masks_apply(masks, a);
    g_autoptr(GString) masked_b = masks_apply(masks, b);
    return g_string_equal(masked_a, masked_b);
}

static Masks *learnt_from(const char *first, const char *second)
{
    g_autoptr(GString) a = g_string_new(first);
    g_autoptr(GString) b = g_string_new(second);
    Masks *masks = masks_new();
    masks_learn(masks, a, b, false);
    return masks;
}

/* Two runs to learn from, a third that only differs by noise, and a real change. */
static const char *const noisy[][4] = {
    { "5 passed in 0.12s\n", "5 passed in 0.31s\n", "5 passed in 10.00s\n", "4 passed in 0.12s\n" },
    { "took 3ms, timeout 30ms", "took 4ms, timeout 30ms", "took 2s, timeout 30ms",
      "took 3ms, timeout 60ms" },
    { "==== ok in 9.9s ====", "==== ok in 9.8s ====", "=== ok in 10.1s ===", "=== no in 9.9s ===" },
    { "time=0.01 ratio=0.5", "time=0.02 ratio=0.5", "time=1.00 ratio=0.5", "time=0.01 ratio=0.6" },
    { "[412] got 7\n", "[977] got 7\n", "[10233] got 7\n", "[412] got 8\n" },
    { "pid  912 up\n", "pid 1913 up\n", "pid    7 up\n", "pid  912 down\n" },
    { "8812\n42\n", "17\n42\n", "42\n42\n", "8812\n43\n" },
    { "n 5\nn 7\n", "n 7\nn 7\n", "n 1\nn 7\n", "n 5\nn 8\n" },
    { "in /tmp/tmp.aBcdEf/a.txt\n", "in /tmp/tmp.qwerty/a.txt\n", "in /tmp/tmp.1/a.txt\n",
      "in /tmp/tmp.aBcdEf/b.txt\n" },
    { "at 0x7ffd12a0 v1\n", "at 0x55aa00ff v1\n", "at 0x1 v1\n", "at 0x7ffd12a0 v2\n" },
    { "id 3fa9c2d1\n", "id 12345678\n", "id deadbeef\n", "no 3fa9c2d1\n" },
    { "123e4567-e89b-12d3-a456-426614174000 1", "00000000-aaaa-12d3-a456-426614174000 1",
      "ffffffff-ffff-ffff-ffff-ffffffffffff 1", "123e4567-e89b-12d3-a456-426614174000 2" },
    { "2027-01-02T10:00:01Z a\n", "2027-01-02T10:00:02Z a\n", "2028-11-30T23:59:59Z a\n",
      "2027-01-02T10:00:01Z b\n" },
    { "Sat Jan  2 10:44:34 UTC 2027 x", "Sat Jan  2 10:44:35 UTC 2027 x",
      "Mon Feb 15 00:00:00 UTC 2027 x", "Sat Jan  2 10:44:34 UTC 2027 y" },
    { "[    1.200000] up\n[    1.300000] 4 CPUs\n", "[    1.200001] up\n[    1.300000] 4 CPUs\n",
      "[   11.000000] up\n[   12.000000] 4 CPUs\n", "[    1.200000] up\n[    1.300000] 2 CPUs\n" },
    { "Tests=3,  0 wallclock secs ( 0.02 usr  0.00 sys =  0.02 CPU)\n",
      "Tests=3,  0 wallclock secs ( 0.01 usr  0.00 sys =  0.01 CPU)\n",
      "Tests=3, 11 wallclock secs ( 0.02 usr  0.01 sys =  0.03 CPU)\n",
      "Tests=4,  0 wallclock secs ( 0.02 usr  0.00 sys =  0.02 CPU)\n" },
    { "A (0.01s)\nB (0.00s)\n", "A (0.02s)\nB (0.00s)\n", "A (0.01s)\nB (0.07s)\n",
      "A (0.01s)\nC (0.00s)\n" },
    { "test1 0.3s\ntest2 0.1s\n", "test2 0.2s\ntest1 0.4s\n", "test2 0.9s\ntest1 0.9s\n",
      "test1 0.3s\ntest3 0.1s\n" },
    { "ok  \tm/a\t0.010s\n", "ok  \tm/a\t(cached)\n", "ok  \tm/a\t1.200s\n",
      "FAIL\tm/a\t0.010s\n" },
    { "F...S\n1 failure\n", ".S.F.\n1 failure\n", "S...F\n1 failure\n", "E...S\n1 failure\n" },
    { "\xff\xfe 12 ms\r\n", "\xff\xfe 13 ms\r\n", "\xff\xfe 1 ms\r\n", "\xff\xfd 12 ms\r\n" },
};

static void only_what_varies_is_hidden(void **unused G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(noisy); i++) {
        g_autoptr(Masks) masks = learnt_from(noisy[i][0], noisy[i][1]);
        if (!alike(masks, noisy[i][0], noisy[i][1]) || !alike(masks, noisy[i][0], noisy[i][2]))
            fail_msg("noise is left in: %s", noisy[i][0]);
        if (alike(masks, noisy[i][0], noisy[i][3]))
            fail_msg("a change is hidden in: %s", noisy[i][0]);
    }
}

static void words_and_extra_lines_are_never_hidden(void **unused G_GNUC_UNUSED)
{
    const char *const unstable[][2] = {
        { "test: PASS\n", "test: FAIL\n" },
        { "ok\n", "retrying\nok\n" },
        { "FAILED test_read1\n", "FAILED test_write2\n" },
        { "FAILED /src/read.py\n", "FAILED /src/write.py\n" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(unstable); i++) {
        g_autoptr(Masks) masks = learnt_from(unstable[i][0], unstable[i][1]);
        assert_false(alike(masks, unstable[i][0], unstable[i][1]));
    }
}

static void the_time_of_the_run_is_known_from_one_run(void **unused G_GNUC_UNUSED)
{
    const RunClock clock = { 1798886674, 1798886675, 3600 }; /* 2027-01-02 10:44:34 UTC */
    const struct {
        const char *text;
        bool now;
    } cases[] = {
        { "at 10:44:34", true },
        { "at 11:44:35", true },
        { "at 10:44", true },
        { "on 2027-01-02", true },
        { "1798886674123", true },
        { "Sat Jan  2 10:44:34 UTC 2027", true },
        { "at 09:44:34", false },
        { "2020-01-02 10:44:34", false },
        { "on 2027-01-03", false },
        { "1698886674", false },
        { "a.c:10:44: warning", false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Masks) masks = masks_new();
        g_autoptr(GString) text = g_string_new(cases[i].text);
        if (masks_learn_clock(masks, text, &clock) != cases[i].now)
            fail_msg("%s", cases[i].text);
    }
}

/* Lines that differ only in digits share one match, which must be the one that each would get. */
static void a_line_is_cut_alike_wherever_it_stands(void **unused G_GNUC_UNUSED)
{
    static const char *const pieces[] = {
        "0",  "7",  "19",   ":",    ".",     " ", "-", "/", "s",
        "ms", "ab", "took", "12:3", "0:456", "[", "]", ";", "\xb9"
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int line = 0; line < 20000; line++, g_string_append_c(text, '\n'))
        for (int left = g_rand_int_range(random, 1, 6); left > 0; left--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    g_autoptr(Tokenised) all = output_tokenise(text);
    for (const OutputLine *line = all->lines; line < all->lines + all->n_lines; line++) {
        g_autoptr(GString) own = g_string_new_len(line->text.start, (gssize)line->text.length);
        g_autoptr(Tokenised) alone = output_tokenise(own);
        assert_int_equal(line->n_tokens, alone->n_tokens);
        assert_int_equal(line->shape, alone->lines->shape);
        for (size_t i = 0; i < line->n_tokens; i++) {
            assert_int_equal(line->tokens[i].kind, alone->tokens[i].kind);
            assert_true(snippet_equal(line->tokens[i].text, alone->tokens[i].text));
        }
    }
}

static void expect_diff(const char *older, const char *newer, size_t limit, const char *expected)
{
    g_autoptr(GString) a = g_string_new(older);
    g_autoptr(GString) b = g_string_new(newer);
    g_auto(GStrv) lines = output_diff(a, b, limit).lines;
    g_autofree char *joined = g_strjoinv("|", lines);
    assert_string_equal(joined, expected);
}

static void diffs_are_short_and_safe(void **unused G_GNUC_UNUSED)
{
    expect_diff("a\nb\nc\n", "a\nx\nc\nd\n", 10, "-b|+x|+d");
    expect_diff("a\na\n", "b\na\na\n", 10, "+b");
    expect_diff("1\n2\n3\n4\n5\n", "6\n7\n8\n", 4, "-1|-2|+6|+7");
    expect_diff("", "\a\xff\n", 4, "+\\x07\\xff");

    g_autofree char *padding = g_strnfill(1000, '.');
    g_autofree char *older = g_strconcat(padding, "a", NULL);
    g_autofree char *newer = g_strconcat(padding, "b", NULL);
    g_autofree char *expected = g_strdup_printf("-%.43sa|+%.43sb", padding, padding);
    expect_diff(older, newer, 4, expected);
}

static void expect_counts(const GString *a, const GString *b, size_t removed, size_t added)
{
    OutputDiff diff = output_diff(a, b, 8);
    assert_int_equal(diff.removed, removed);
    assert_int_equal(diff.added, added);
    assert_int_equal(diff.omitted, removed + added - g_strv_length(diff.lines));
    g_strfreev(diff.lines);
}

static void binary_bytes_and_a_missing_line_feed_are_text(void **unused G_GNUC_UNUSED)
{
    g_autoptr(GString) a = g_string_new_len("\0a\nsame\0\nb\n", 11);
    g_autoptr(GString) b = g_string_new_len("\0c\nsame\0\nd\n", 11);
    expect_counts(a, b, 2, 2);
    expect_diff("a\nb", "x\nb\nc", 10, "-a|+x|+c");
}

static void long_outputs_are_aligned_across_windows(void **unused G_GNUC_UNUSED)
{
    g_autoptr(GString) a = g_string_new(NULL), b = g_string_new(NULL), other = g_string_new(NULL);
    for (int i = 0; i < 200000; i++) {
        g_string_append_printf(a, "line %d\n", i);
        g_string_append_printf(other, "other %d\n", i);
        if (i % 1000 == 0)
            g_string_append(b, "new\nnew\n");
        if (i % 50000 != 7)
            g_string_append_printf(b, "line %d\n", i);
    }
    expect_counts(a, b, 4, 400);
    expect_counts(b, a, 400, 4);
    expect_counts(a, other, 200000, 200000);
}

static GString *random_output(GRand *random)
{
    const char *const pieces[] = { "\n", "\n",   " ",    "ok",  "12",       "0.5s", "/tmp", "/",
                                   "(",  "\xff", "====", "a1b", "10:11:12", "-",    "\t",   "[" };
    GString *text = g_string_new(NULL);
    for (int i = g_rand_int_range(random, 0, 30); i > 0; i--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return g_string_append_c(text, '\n');
}

static void any_outputs_can_be_compared(void **unused G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int i = 0; i < 2000; i++) {
        g_autoptr(GString) a = random_output(random);
        g_autoptr(GString) b = random_output(random);
        g_autoptr(Masks) masks = masks_new();
        assert_false(masks_learn(masks, a, a, false));
        masks_learn(masks, a, b, false);
        assert_false(masks_learn(masks, a, b, false));
        OutputDiff diff = output_diff(a, b, 6);
        assert_int_equal(diff.added + diff.removed == 0, g_string_equal(a, b));
        g_strfreev(diff.lines);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_varies_is_hidden),
        cmocka_unit_test(words_and_extra_lines_are_never_hidden),
        cmocka_unit_test(the_time_of_the_run_is_known_from_one_run),
        cmocka_unit_test(a_line_is_cut_alike_wherever_it_stands),
        cmocka_unit_test(diffs_are_short_and_safe),
        cmocka_unit_test(binary_bytes_and_a_missing_line_feed_are_text),
        cmocka_unit_test(long_outputs_are_aligned_across_windows),
        cmocka_unit_test(any_outputs_can_be_compared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
