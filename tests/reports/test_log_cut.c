#include "reports/count/log_cut.h"
#include "src/base/text.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Cuts `text` with 100 passing cases on either side. */
static LogCut cut_amid_passes(const char *text, LogFocus focus)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (int i = 1; i <= 200; i++)
        g_string_append_printf(all, "%sok %d error_path_%d\n", i == 101 ? text : "", i, i);
    g_autoptr(Spool) spool = spool_new();
    spool_append(spool, all->str, all->len);
    LogCut cut = { 0 };
    assert_true(log_cut(&cut, spool_since(spool, 0), focus, LOG_CUT_BRIEF, NULL));
    return cut;
}

static void assert_marks(const char *text, LogFocus focus, const char *wanted)
{
    g_auto(LogCut) cut = cut_amid_passes(text, focus);
    g_auto(GStrv) lines = g_strsplit(cut.text, "\n", -1);
    assert_int_equal(g_strv_length(lines), LOG_CUT_BRIEF + 1);
    assert_in_range(cut.marked_line, cut.first_line, cut.first_line + LOG_CUT_BRIEF - 1);
    assert_string_equal(lines[cut.marked_line - cut.first_line], wanted);
}

static void marks_where_the_case_failed(G_GNUC_UNUSED void **state)
{
    assert_marks("not ok 1 io-10\nnot ok 2 io-1-b\n# Subtest: io-1\nnot ok 3 io-1\n",
                 (LogFocus){ .case_name = "io-1" }, "not ok 3 io-1");
    assert_marks("ok 1 must fail\nnot ok 2 must fail\n", (LogFocus){ .case_name = "must fail" },
                 "not ok 2 must fail");
    assert_marks("a.py::test_x[1.5] FAILED\n", (LogFocus){ .case_name = "a.test_x[1.5]" },
                 "a.py::test_x[1.5] FAILED");
    assert_marks("=== RUN TestIo\n--- FAIL: TestIo (0.1s)\n",
                 (LogFocus){ .case_name = "pkg/TestIo" }, "--- FAIL: TestIo (0.1s)");
    assert_marks("E  sum is off\n",
                 (LogFocus){ .case_name = "sum2", .message = "sum is off\nhere" }, "E  sum is off");
}

static void a_signature_comes_first_and_shows_in_a_long_line(G_GNUC_UNUSED void **state)
{
    g_autoptr(GRegex) signature = regex_compile("dead(lock)?", NULL);
    LogFocus focus = { signature, .case_name = "io" };
    assert_marks("not ok 1 io\n\033[31mdeadlock\033[0m\n", focus, "deadlock");
    g_autofree char *line = g_strdup_printf("%5000s deadlock %5000s\n", "", "");
    g_auto(LogCut) cut = cut_amid_passes(line, focus);
    assert_non_null(strstr(cut.text, " deadlock "));
    assert_in_range(strlen(cut.text), 0, 1000);
}

static void a_guess_keeps_the_end_of_the_log(G_GNUC_UNUSED void **state)
{
    assert_marks("not ok 1 a # TODO\nnot ok 2 b\n", (LogFocus){ 0 }, "not ok 2 b");
    g_auto(LogCut) cut = cut_amid_passes("Kernel panic\n", (LogFocus){ 0 });
    assert_int_equal(cut.marked_line, 101);
    assert_true(g_str_has_suffix(cut.ending, "ok 200 error_path_200\n"));
}

static void marks_nothing_that_is_not_the_failure(G_GNUC_UNUSED void **state)
{
    const LogFocus focuses[] = { { .case_name = "io" }, { .has_passed = true } };
    for (size_t i = 0; i < G_N_ELEMENTS(focuses); i++) {
        g_auto(LogCut) cut = cut_amid_passes("not ok 1 other\n", focuses[i]);
        assert_int_equal(cut.marked_line, 0);
        assert_int_equal(cut.first_line, cut.log_lines - LOG_CUT_BRIEF + 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marks_where_the_case_failed),
        cmocka_unit_test(a_signature_comes_first_and_shows_in_a_long_line),
        cmocka_unit_test(a_guess_keeps_the_end_of_the_log),
        cmocka_unit_test(marks_nothing_that_is_not_the_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
