/* Each table row is an input and all that must come of it. */
#include "src/base/files.h"
#include "steps/parsers/results.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

typedef struct {
    const char *input;
    const char *expected; /* "VERDICT: NAME LETTERS, ..." with a letter of ".F#su" per attempt */
    const char *said;     /* part of the reason, or of a case's message; or NULL */
} Row;

static Results *parse(const char *format_name, const char *text, size_t length)
{
    g_autoptr(Spool) spool = spool_new();
    spool_append(spool, text, length);
    ResultInput input = { .log = spool_since(spool, 0), .root = "/checkout" };
    const ResultFormat *format = format_name ? result_format_find(format_name, NULL) : NULL;
    if (!format_name)
        assert_true(result_format_recognise(&input, &format, NULL));
    assert_non_null(format);
    Results *results = results_new();
    assert_true(results_read(results, format, &input, NULL));
    return results;
}

static char *describe(const Results *results, GString *said)
{
    g_autofree char *reason = NULL;
    GString *out = g_string_new(verdict_name(results_verdict(results, &reason)));
    g_string_assign(said, reason ? reason : "");
    for (size_t i = 0; i < case_set_size(results->cases); i++) {
        const Case *item = case_set_at(results->cases, i);
        g_string_append_printf(out, "%s %s ", i ? "," : ":", item->name);
        for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            for (uint32_t n = 0; n < item->counts[outcome]; n++)
                g_string_append_c(out, ".F#su"[outcome]);
        if (item->message)
            g_string_append_printf(said, "[%s]", item->message);
    }
    return g_string_free(out, false);
}

static void check(const char *format, Row row, size_t length)
{
    g_autoptr(Results) results = parse(format, row.input, length);
    g_autoptr(GString) said = g_string_new(NULL);
    g_autofree char *found = describe(results, said);
    if (!g_str_equal(found, row.expected) || (row.said && !strstr(said->str, row.said)))
        fail_msg("%.600s\ngave     %s (%s)\nexpected %s (%s)", row.input, found, said->str,
                 row.expected, row.said ? row.said : "");
}

static void check_rows(const char *format, const Row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check(format, rows[i], strlen(rows[i].input));
}

static const Row samples[] = {
    { "junit.xml",
      "bad: net.Socket.opens ., net.Socket.times out F, net.Socket.ipv6 s, net.Route.resolves .#",
      "[waited 31 ms at 0x7ffe12a0][no route & no <gateway>]" },
    { "suite.tap",
      "bad: parser/reads a header ., parser/reads a body F, network s, unicode s, closes #12 .",
      "[expected 3 bytes]" },
    { "kunit.log", "bad: ring/ring_push ., ring/ring_wrap F, ring/ring_huge s, crc/crc_empty .",
      "[ring_wrap: EXPECTATION FAILED at lib/ring_test.c:40\nExpected used == 4, but]" },
    { "kselftest.log",
      "bad: selftests: timers: drift/clock.slow ., selftests: timers: drift/clock.fast ., "
      "selftests: timers: alarm.sh F",
      "[alarm came 12 ms late]" },
    { "gotest.json",
      "bad: shop/cart.TestTotal/a<b F, shop/cart.TestTotal/empty ., shop/cart.TestTax s",
      "[cart_test.go:9: got \"3\"]" },
    { "lava.log", "bad: smoke/uname ., smoke/disk/mount F, smoke/wifi u", NULL },
    { "ltp.json", "bad: open01 ., read02 F, mount03 #, quota04 s",
      "[TFAIL: short read][TBROK: no device]" },
    { "nunit.xml",
      "bad: Shop.Cart.Adds ., Shop.Cart.Totals(2) F, Shop.Cart.Saves #, Shop.Cart.Ships s",
      "[Expected 2 but was 3][System.IO.IOException : disk full]" },
    { "run.trx", "bad: Shop.Cart.Adds ., Shop.Tax.Adds F, Shop.Tax.Rounds(n: 1) s",
      "[Expected 2 but was 3]" },
};

static bool is_xml(const Row *sample)
{
    return g_str_has_suffix(sample->input, ".xml") || g_str_has_suffix(sample->input, ".trx");
}

static GString *load(const Row *sample)
{
    g_autofree char *path = g_strconcat("data/results/", sample->input, NULL);
    g_autofree char *text = file_read(path, 1 << 20, NULL, NULL);
    assert_non_null(text);
    return g_string_new(text);
}

static void samples_are_recognised_however_saved(void **state G_GNUC_UNUSED)
{
    static const char *const line_ends[] = { "\n", "\r\n", "\r", "\r\r\n", "\n\n" };
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        for (size_t j = 0; j < 2 * G_N_ELEMENTS(line_ends); j++) {
            g_autoptr(GString) text = load(&samples[i]);
            g_string_replace(text, "\n", line_ends[j / 2], 0);
            g_string_prepend(text, j % 2 ? "\xef\xbb\xbf" : "");
            check(NULL, (Row){ text->str, samples[i].expected, samples[i].said }, text->len);
        }
}

static void no_break_spaces_are_spaces(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        if (is_xml(&samples[i]))
            continue;
        g_autoptr(GString) text = load(&samples[i]);
        g_string_replace(text, " ", "\xc2\xa0", 0);
        check(NULL, (Row){ text->str, samples[i].expected, samples[i].said }, text->len);
    }
}

static void block_boundaries_change_nothing(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autoptr(GString) text = load(&samples[i]);
        if (is_xml(&samples[i]))
            g_string_replace(text, "<testcase ", "&#x1b;\033&#27;<testcase ", 0);
        else
            g_string_replace(text, "\n", "\033[0m\r\n\033[1;32m", 0);
        for (size_t cut = 0; cut < text->len; cut += 7) {
            g_autofree char *padding = g_strnfill((1 << 16) - cut - 1, ' ');
            g_autofree char *padded = g_strconcat(padding, "\n", text->str, NULL);
            check(NULL, (Row){ padded, samples[i].expected, samples[i].said }, strlen(padded));
        }
    }
}

#define SUITE(body) "<testsuite name='pytest'>" body "</testsuite>"

static void junit(void **state G_GNUC_UNUSED)
{
    static const Row rows[] = {
        { SUITE("<testcase name='a'><skipped/><error/><failure/></testcase>"), "bad: a #", NULL },
        { SUITE("<testcase name='a'><failure/><failure/><rerunFailure/></testcase>"), "bad: a FF",
          NULL },
        { SUITE("<testcase name='a' status='notrun'/><testcase name='b' status='failed'/>"),
          "bad: a s, b F", NULL },
        { SUITE("<testcase name='a' status='SKIPPED'/><testcase name='b' status='timedOut'/>"),
          "bad: a s, b F", NULL },
        { SUITE("<testcase name='a'><system-out>\033[0m\b&#27;&#x0;</system-out></testcase>"),
          "good: a .", NULL },
        { SUITE(
              "<testcase name='a&#x1B;b&#xe9;&#55357;'><failure>\001&amp;#1;</failure></testcase>"),
          "bad: a?bé? F", "[?&#1;]" },
        { SUITE("<testcase name='a'><system-out><error/></system-out></testcase>"), "good: a .",
          NULL },
        { "<testsuite name='s' tests='9'/>", "untestable", "no test case" },
        { "<testsuite name='s' errors='1'><testcase name='a'/></testsuite>", "bad: s/a .",
          "none of its cases" },
        { "<testsuite name='s'><testcase name='a'/><error message='teardown'/></testsuite>",
          "bad: s #, s/a .", "[teardown]" },
        { "<testsuites><testsuite name='arm'><testcase classname='c' name='a'/></testsuite>"
          "<testsuite name='x86'><testcase classname='c' name='a'/></testsuite></testsuites>",
          "good: arm/c.a ., x86/c.a .", NULL },
        { "<testsuite name='p.C-20240101120000'><testcase classname='p.C' name='a'/></testsuite>",
          "good: p.C.a .", NULL },
        { "<testsuite name='/tmp/x'><testcase name='/checkout/t.js'/></testsuite>", "good: t.js .",
          NULL },
        { "make: a < b\n" SUITE("<testcase name='a'/>") "\ndone\n<?xml version='1.0'?>" SUITE(
              "<testcase name='a'/>") "bye",
          "good: a ..", NULL },
        { "\n<testsuite>\n<testcase name='a'/><testcase name='b'>", "untestable: a .",
          "line 3: bad XML: the document is cut off" },
        { "<testsuite><testcase name='b'><failure>x", "bad: b F", "cut off" },
        { "", "untestable", "no JUnit XML" },
        { "<?xml version='1.0'?><!DOCTYPE t [<!ENTITY e SYSTEM 'data/results/suite.tap'>]>" SUITE(
              "<testcase name='a'>&e;</testcase>"),
          "untestable", "entities" },
        { "<?xml version='1.0'?><!DOCTYPE t SYSTEM 'data/results/suite.tap'>" SUITE(
              "<testcase name='a'/>"),
          "good: a .", NULL },
    };
    check_rows("junit", rows, G_N_ELEMENTS(rows));
    size_t length;
    g_autofree char *wide =
        g_convert(SUITE("<testcase name='é'/>"), -1, "UTF-16", "UTF-8", NULL, &length, NULL);
    check(NULL, (Row){ wide, "good: é .", NULL }, length);
    static const char holed[] = SUITE("<testcase name='a'/>\0\0\0\0");
    check("junit", (Row){ holed, "untestable: a .", "bad XML" }, sizeof holed - 1);
}

static void tap(void **state G_GNUC_UNUSED)
{
    static const Row rows[] = {
        { "1..3\nok\nnot ok\n# why\nok - # skip\n", "bad: #1 ., #2 F, #3 s", "[why]" },
        { "1..2\nok 1 a \\# SKIP\nok 2 b # ToDo\n", "good: a # SKIP ., b .", NULL },
        { "1..2\nok 2 b\nok 1 a\n", "good: b ., a .", NULL },
        { "1..2\nok 1 a\nok 1 a\n", "untestable: a ..", "repeat" },
        { "1..1\nok 1 a\nok 2 b\n", "untestable: a ., b .", "plan" },
        { "1..3\nok 1 a\nok 3 c\n", "untestable: a ., c .", "the plan was 3 results, but 2 came" },
        { "1..4\nok 1 a\n", "bad: a ., (after a) F", "ended before" },
        { "1..2\nok 1 a in 3ms\nok 2 b in 12ms # skip\n", "good: a ., b s", NULL },
        { "1..2\nok 1 a\nok 2 b in 12ms\n", "good: a ., b in 12ms .", NULL },
        { "ok 1 a\n", "untestable: a .", "no plan" },
        { "1..0 # SKIP no disk\n", "untestable", "no test case" },
        { "1..2\nok 1 a\nBail out! no disk\nok 2 b\n", "bad: a .", "line 3: Bail out! no disk" },
        { "1..1\n# ok 7 quoted\nokay\nok 1 a\n", "good: a .", NULL },
        { "    1..1\n    ok 1 a\nnot ok 1 p\n1..1\n", "bad: p #, p/a .", NULL },
        { "    not ok 1 a\n    1..1\nok 1 p\n1..1\n", "bad: p/a F", NULL },
        { "        ok 1 a\n        1..1\n    ok 1 q\n    1..1\nok 1 p\n1..1\n", "good: p/q/a .",
          NULL },
        { "# Subtest: p\n    1..0\nok 1 p\n1..1\n", "untestable: p s", NULL },
        { "1..1\nok 1 a\n1..1\nnot ok 1 a\n", "bad: a .F", NULL },
        { "ok 1 a\n1..1\nok 1 a\n1..1\n", "good: a ..", NULL },
        { "1..1\nok 1 a\n1..1\n", "bad: a ., (first case) F", NULL },
        { "  TAP version 13\n  1..1\n  ok 1 a\n", "good: a .", NULL },
        { "    1..1\n    ok 1 a\n", "untestable: a .", "never ended" },
        { "1..1\nok 1 a\n  ---\n  out: |\n    not ok 1\n    Bail out!\n  ...\n", "good: a .",
          NULL },
        { "TAP version 13\n# Subtest: a\nok 1 - a\n# Subtest: b\n", "bad: a ., b F", NULL },
        { "10:00:01.1Z TAP version 13\n10:00:01.2Z 1..1\n10:00:02.7Z ok 1 a\n", "good: a .", NULL },
    };
    check_rows("tap", rows, G_N_ELEMENTS(rows));
}

#define RING "KTAP version 1\n1..1\n    KTAP version 1\n    # Subtest: s\n"
#define PANIC "[    2.000000] Kernel panic - not syncing: "
#define PROGRAM "TAP version 13\n1..1\n# selftests: x: p\n"

static void ktap(void **state G_GNUC_UNUSED)
{
    static const Row rows[] = {
        { RING "    1..3\n    ok 1 a\n" PANIC "Oops\n", "bad: s/a ., s/(after a) F",
          "[Kernel panic - not syncing: Oops]" },
        { RING "    1..3\n    # do_it: starting\n", "bad: s/do_it F", NULL },
        { RING, "bad: s F", NULL },
        { RING "    1..1\n    ok 1 a\n", "bad: s #, s/a .", NULL },
        { RING "    1..2\n    ok 1 a\nok 1 s\n", "untestable: s/a .", "plan" },
        { RING "    1..2\n    ok 1 a\n" RING "    1..1\n    ok 1 a\nok 1 s\n",
          "bad: s/a .., s/(after a) F", "started again" },
        { "KTAP version 1\nok 1 a\n" PANIC "VFS: Unable to mount root fs\n", "good: a .", NULL },
        { "KTAP version 1\nok 1 a\n" PANIC "Fatal exception\n", "bad: a .",
          "line 3: Kernel panic" },
        { "<6>[ 1.0][ T1] KTAP version 1\n<6>[ 1.0][ T1] 1..1\n\033[32m[ 1.0] ok 1 a\033[0m\r\n",
          "good: a .", NULL },
        { "May  1 10:00:00 b kernel: KTAP version 1\nMay  1 10:00:01 b kernel: 1..1\nMay  1 "
          "10:00:02 b kernel:     ok 1 a\n"
          "May  1 10:00:02 b kernel: ok 1 s\n",
          "good: s/a .", NULL },
        { "1..1\nok 1 some_[    3.000000] usb: reset\n[    3.000001] usb: up\nname\n",
          "good: some_name .", NULL },
        { "1..1\nnot [    3.000000] usb: reset\nok 1 a\n", "bad: a F", NULL },
        { "1..2\nok 1 a[    3.000000] usb: reset\nok 2 b\n", "good: a ., b .", NULL },
        { "KTAP version 1\nok 1 a\n50%not ok 2 b\nok 3 c\n", "untestable: a ., c .", "up to 3" },
        { "1..1\nlogin: [    3.000000] ok 1 a\n", "good: a .", NULL },
        { "1..1\nok then\nnot ok 1 a # ERROR\n", "bad: a #", NULL },
        { PROGRAM
          "# 1..3\n# ok 1 a\n# #  RUN   b ...\n#\nnot ok 1 selftests: x: p # TIMEOUT 45 seconds\n",
          "bad: selftests: x: p/a ., selftests: x: p/b F", "TIMEOUT" },
        { PROGRAM "# 1..3\nok 1 selftests: x: p # SKIP\n", "untestable: selftests: x: p s", NULL },
        { PROGRAM "# 1..3\n# ok 1 a\n# Bail out! no disk\nnot ok 1 selftests: x: p\n",
          "bad: selftests: x: p #, selftests: x: p/a .", "no disk" },
        { PROGRAM "# working\n", "bad: selftests: x: p F", NULL },
        { PROGRAM "# " PANIC "quoted\nok 1 selftests: x: p\n", "good: selftests: x: p .", NULL },
    };
    check_rows("ktap", rows, G_N_ELEMENTS(rows));
}

#define GO(action, test) "{\"Action\":\"" action "\",\"Package\":\"p\",\"Test\":\"" test "\"}\n"
#define GO_TEST(action, test) GO("run", test) GO(action, test)

static void gotest(void **state G_GNUC_UNUSED)
{
    static const Row rows[] = {
        { GO_TEST("fail", "A") GO_TEST("pass", "A") GO("fail", ""), "bad: p.A .F", NULL },
        { GO("run", "A") GO_TEST("pass", "A/x/y") GO("fail", "A") GO("fail", ""),
          "bad: p.A/x/y ., p.A #", NULL },
        { GO_TEST("pass", "A") GO("fail", ""), "bad: p #, p.A .", NULL },
        { GO("fail", ""), "bad", "package p failed outside its tests" },
        { GO_TEST("pause", "A") GO("run", "B") GO("run", "B/c") GO("fail", ""), "bad: p.B/c F",
          NULL },
        { GO("run", "A") GO("run", "A/done") GO("run", "A/done/x") GO("run", "A/hung")
              GO("fail", ""),
          "bad: p.A/hung F", NULL },
        { GO_TEST("pass", "A"), "untestable: p.A .", "never ended" },
        { GO_TEST("pass", "A") GO("run", "BenchmarkB") GO("pass", ""), "good: p.A .", NULL },
        { GO_TEST("pass", "A") "{\"Action\":\"fa\n" GO("pass", ""), "untestable: p.A .",
          "line 3: an event is cut" },
        { "FAIL\tq [build failed]\n" GO_TEST("pass", "A") GO("pass", ""), "bad: p.A .",
          "build failed" },
        { "{ \"Test\": \"A\", \"X\": [{\"Test\": \"}\"}], \"Action\": \"pass\" }\n{\"Action\": "
          "\"pass\"}\n",
          "good: A .", NULL },
    };
    check_rows("gotest", rows, G_N_ELEMENTS(rows));
}

#define LAVA(signal) "<LAVA_SIGNAL_" signal ">\n"
#define LAVA_A LAVA("TESTCASE TEST_CASE_ID=a RESULT=pass")

static void lava(void **state G_GNUC_UNUSED)
{
    static const Row rows[] = {
        { "KTAP version 1\n1..1\nok 1 boot\n" LAVA_A, "good: a .", NULL },
        { LAVA("STARTRUN 0_r 1") "1..1\nok 1 a\n" LAVA("ENDRUN 0_r 1"), "good: a .", NULL },
        { LAVA("STARTRUN 0_r 1") LAVA("STARTTC a"), "bad: r/a F", NULL },
        { "+ echo '" LAVA("TESTCASE TEST_CASE_ID=a RESULT=pass") LAVA_A, "good: a .", NULL },
        { LAVA("STARTRUN 3_r 1") LAVA_A, "untestable: r/a .", "never ended" },
        { "+ export TESTRUN_ID=0_r\n" LAVA_A LAVA("ENDRUN 0_r 1"), "good: r/a .", NULL },
        { LAVA_A LAVA("STARTTC b") PANIC "Oops\n", "bad: a ., b F", "Oops" },
        { LAVA_A PANIC "Oops\n", "bad: a .", "Oops" },
        { LAVA_A LAVA("STARTTC b") LAVA("ENDTC b"), "untestable: a .", "no result" },
        { LAVA_A LAVA("TESTRAISE no disk"), "bad: a .", "no disk" },
        { LAVA_A LAVA("TESTCASE TEST_CASE_ID=b RESULT=pa"), "untestable: a .", "known result" },
        { LAVA_A "<LAVA_SIGNAL_TESTCASE TEST_CASE_ID=b RES", "untestable: a .", "cut off" },
        { "<LAVA_SIGNAL_TESTCASE TEST_CASE_ID=b RES[    3.000000] usb <1>\n[    3.000001] "
          "up\nULT=FAIL>\n",
          "bad: b F", NULL },
    };
    check_rows(NULL, rows, G_N_ELEMENTS(rows));
}

#define CASE_A "<testcase name='a'/>"

static void junit_as_runners_write_it(void **state G_GNUC_UNUSED)
{
    static const Row rows[] = {
        { "<testsuite name='pytest' tests='2'>" CASE_A "<testcase name='b'/>" CASE_A
          "<testcase name='a'><failure message='no'/></testcase></testsuite>",
          "bad: a FFF, b .", "[no]" },
        { "<testsuites name='pytest tests'><testsuite name='s' tests='1'>" CASE_A CASE_A
          "</testsuite></testsuites>",
          "bad: s/a .F", "run again" },
        { "<testsuite name='pytest' tests='2'>" CASE_A CASE_A "</testsuite>", "good: a ..", NULL },
        { "<testsuite name='s' tests='1'>" CASE_A CASE_A "</testsuite>", "good: s/a ..", NULL },
        { "<testsuites name='jest tests'><testsuite>" CASE_A
          "<testcase name='a'><failure/></testcase></testsuite></testsuites>",
          "bad: a ., a (2) F", NULL },
        { SUITE("<testcase name='a' status='notrun'><skipped message='Unable to find executable'/>"
                "</testcase><testcase name='b' status='notrun'><skipped "
                "message='SKIP_RETURN_CODE=4'/>"
                "</testcase>"),
          "bad: a #, b s", "[Unable to find executable]" },
        { "<testsuite tests='1' skipped='1'>" CASE_A "</testsuite>", "untestable: a s", NULL },
        { "<testsuite tests='2' skipped='1'>" CASE_A "<testcase name='b'/></testsuite>",
          "untestable: a ., b .", "reports skips" },
        { "<testsuite tests='2' skipped='1'>" CASE_A "</testsuite>", "good: a .", NULL },
    };
    check_rows(NULL, rows, G_N_ELEMENTS(rows));
}

#define TRX_A "<UnitTestResult testId='1' testName='a' outcome='Passed'/>"

static void nunit_and_trx(void **state G_GNUC_UNUSED)
{
    static const Row rows[] = {
        { "<test-results><test-case name='a' executed='True' success='True'/><test-case name='b' "
          "executed='False'/><test-case name='c' result='Failure'/></test-results>",
          "bad: a ., b s, c F", NULL },
        { "<test-run><test-suite fullname='s' result='Failed' "
          "site='TearDown'><failure><message>late"
          "</message></failure><test-case fullname='s.a' result='Passed'/></test-suite></test-run>",
          "bad: s #, s.a .", "[late]" },
        { "<test-run result='Failed'><test-suite fullname='C:\\b\\T.dll' result='Failed' "
          "label='Invalid'/></test-run>",
          "bad: T.dll #", NULL },
        { "<test-run><test-case name='a' result='Passed'/><test-case name='a' "
          "result='Inconclusive'/>"
          "</test-run>",
          "good: a ., a (2) u", NULL },
        { "<test-run><test-case name='a' result='Passed'/>\n<test-case name='b'/></test-run>",
          "untestable: a .", "line 2: b has no known result" },
        { "<test-run><test-case name='a' result='Passed'/>", "untestable: a .", "cut off" },
        { "<TestRun><UnitTestResult testId='1' testName='p' outcome='Failed'><InnerResults>" TRX_A
          "<UnitTestResult testName='b' "
          "outcome='Timeout'/></InnerResults></UnitTestResult></TestRun>",
          "bad: a ., b F", NULL },
        { "<TestRun><UnitTest id='1'><TestMethod className='C'/></UnitTest>" TRX_A "</TestRun>",
          "good: C.a .", NULL },
        { "<TestRun>" TRX_A "<ResultSummary outcome='Failed'><RunInfo><Text>host crashed</Text>"
          "</RunInfo></ResultSummary></TestRun>",
          "bad: a .", "host crashed" },
        { "<TestRun>" TRX_A "<ResultSummary><Counters total='2'/></ResultSummary></TestRun>",
          "untestable: a .", "more results" },
        { "<TestRun>" TRX_A "<UnitTestResult testName='b' outcome='InProgress'/></TestRun>",
          "untestable: a ., b u", "no known result" },
        { "<TestRun>" TRX_A, "untestable: a .", "cut off" },
    };
    check_rows(NULL, rows, G_N_ELEMENTS(rows));
}

#define LTP(more) "{\"results\": [{\"test_fqn\": \"a\", \"status\": \"pass\"}" more "]}\n"

static void ltp(void **state G_GNUC_UNUSED)
{
    static const Row rows[] = {
        { "{noise}\n" LTP("") "bye\n" LTP(""), "good: a ..", NULL },
        { LTP(",{\"test_fqn\": \"b\", \"status\": \"pass\", \"test\": {\"failed\": 1}}"),
          "bad: a ., b F", NULL },
        { LTP(",{\"test_fqn\": \"b\", \"test\": {\"result\": \"warn\"}}"), "good: a ., b u", NULL },
        { LTP(",{\"test_fqn\": \"b\"}"), "untestable: a .", "result 2 lacks" },
        { LTP("") "{\"results\": [\n{\"test_fqn\": \"b", "untestable: a .", "line 3: bad JSON" },
    };
    check_rows(NULL, rows, G_N_ELEMENTS(rows));
}

#define TODO_PARENT "    not ok 1 a\n    1..1\nnot ok 1 p # TODO\nok 2 b\n1..2\n"

static void tap_as_producers_write_it(void **state G_GNUC_UNUSED)
{
    static const Row rows[] = {
        { "not ok 1 - p {\n    ok 1 - a\n    not ok 2 - q {\n        not ok 1 - b\n        # why\n"
          "        1..1\n    }\n    1..2\n}\nok 2 - s {\n    1..0 # SKIP\n}\n1..2\n",
          "bad: p/a ., p/q/b F, s s", "[why]" },
        { "1..2\nnot ok 1 if (x) {\n# why\nok 2 else {\n", "bad: if (x) { F, else { .", NULL },
        { "1..1\nok 1 - p {\n    ok 1 - a\n", "bad: p F, p/a .", NULL },
        { TODO_PARENT, "good: p/a s, b .", NULL },
        { "    not ok 1 a\n    1..1\nnot ok 1 p\n1..1\n" TODO_PARENT, "bad: p/a Fs, b .", NULL },
        { "# Subtest: p\n    # Subtest: q\n        not ok 1 a\n        1..1\n    not ok 1 q\n    "
          "1..1\n"
          "not ok 1 p # TODO\n1..1\n",
          "untestable: p/q/a s", NULL },
        { "1..3\nok 1 a\nnot ok 2 a\nok 3 a\n1..1\nok 1 a\n", "bad: a .., a (2) F, a (3) .", NULL },
        { "1..2\n# Subtest: p\n    ok 1 a\n    1..1\nok 1 p\n# Subtest: p\n    ok 1 a\n    "
          "1..1\nok 2 p\n",
          "good: p/a ., p (2)/a .", NULL },
        { "ok 1 Chrome - [12 ms] - a\nok 2 b\nok 3 Chrome - [undefined ms] - c\n1..3\n",
          "good: Chrome - a ., b ., Chrome - c .", NULL },
        { "1..2\nnot ok 1 # error no memory\nnot ok 2 b # error 5\n", "bad: #1 #, b F",
          "[error no memory]" },
        { "2026-03-01T10:00:07.123Z ok 1 a\n2026-03-01T10:00:08.4Z 1..1\n", "good: a .", NULL },
    };
    check_rows(NULL, rows, G_N_ELEMENTS(rows));
}

#define GO_SAYS(test, text)                                                                        \
    "{\"Action\":\"output\",\"Package\":\"p\",\"Test\":\"" test "\",\"Output\":\"" text "\\n\"}\n"

static void go_as_it_writes(void **state G_GNUC_UNUSED)
{
    static const Row rows[] = {
        { GO("run", "A") GO_SAYS("A", "...--- PASS: A (0.00s)") GO("pass", ""), "good: p.A .",
          NULL },
        { GO("run", "A") GO("run", "A/x") GO("run", "A/y") GO_SAYS("A/y", "oops--- FAIL: A (0.00s)")
              GO_SAYS("A/y", "    --- SKIP: A/x (0.00s)")
                  GO_SAYS("A/y", "    --- FAIL: A/y (0.00s)") GO("fail", ""),
          "bad: p.A/y F, p.A/x s", "[oops]" },
        { GO("run", "A") GO_SAYS("A", ".--- PASS: A (0.00s)") GO_TEST("pass", "A") GO("pass", ""),
          "good: p.A ..", NULL },
        { GO("run", "A") GO_TEST("fail", "A/x") GO_SAYS("A", "panic: nil map") GO("fail", "A")
              GO("fail", ""),
          "bad: p.A/x F", "[panic: nil map]" },
        { GO_TEST("pass", "A") GO("pass", "") GO_TEST("pass", "A") GO_TEST("pass", "B")
              GO_SAYS("", "ok  \\tp\\t(cached)") GO("pass", ""),
          "untestable: p.A .", "-count=1" },
    };
    check_rows(NULL, rows, G_N_ELEMENTS(rows));
}

static void lava_as_it_is_logged(void **state G_GNUC_UNUSED)
{
    static const Row rows[] = {
        { LAVA_A LAVA("TESTREFERENCE b fail file:///log"), "bad: a ., b F", NULL },
        { LAVA("STARTRUN 0_r 1") LAVA_A LAVA_A LAVA("ENDRUN 0_r 1") LAVA("STARTRUN 1_r 2")
              LAVA_A LAVA("ENDRUN 1_r 2"),
          "good: r/a .., r/a (2) .", NULL },
        { LAVA_A "<LAVA_SIusb: up\nGNAL_TESTCASE TEST_CASE_ID=b RESULT=fail>\n", "untestable: a .",
          "lost its start" },
        { LAVA_A LAVA("TESusbTCASE TEST_CASE_ID=b RESULT=fail"), "untestable: a .", "damaged" },
        { "2026-03-01T10:00:07 <LAVA_SIGNAL_TESTCASE TEST_CASE_ID=a[    1.000000] usb: up\n"
          "2026-03-01T10:00:07 b RESULT=fail>\n",
          "bad: ab F", NULL },
    };
    check_rows(NULL, rows, G_N_ELEMENTS(rows));
}

static void a_kernel_message_may_land_anywhere(void **state G_GNUC_UNUSED)
{
    static const char *const messages[] = { "[   12.027544] usb: up\n",
                                            "<6>[   12.027544] usb: up\n" };
    static const struct {
        const char *format;
        Row row;
    } logs[] = {
        { "ktap",
          { PROGRAM "# TAP version 13\n# 1..3\n# ok 1 a\n# not ok 2 b\n# ok 3 c # SKIP\n"
                    "not ok 1 selftests: x: p # exit=1\n",
            "bad: selftests: x: p/a ., selftests: x: p/b F, selftests: x: p/c s", NULL } },
        { "lava",
          { LAVA("STARTRUN 0_r 1") LAVA_A LAVA("TESTCASE TEST_CASE_ID=b RESULT=fail")
                LAVA("ENDRUN 0_r 1"),
            "bad: r/a ., r/b F", NULL } },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        for (size_t at = 0; at < 2 * strlen(logs[i].row.input); at++) {
            g_autoptr(GString) text = g_string_new(logs[i].row.input);
            g_string_insert(text, (gssize)(at / 2), messages[at % 2]);
            check(logs[i].format, (Row){ text->str, logs[i].row.expected, NULL }, text->len);
            g_autoptr(Results) results = parse(logs[i].format, text->str, text->len);
            assert_null(results->gap);
        }
}

static void deep_nesting_is_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) xml = g_string_new(NULL);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (int depth = 0; depth < 2 * RESULT_DEPTH_LIMIT; depth++) {
        g_string_append(xml, "<testsuite>");
        g_string_append_printf(lines, "%*s1..1\n", depth, "");
    }
    check("junit", (Row){ xml->str, "untestable", "nest more than" }, xml->len);
    g_autoptr(Results) results = parse("tap", lines->str, lines->len);
    assert_non_null(strstr(results->gap, "nest more than"));
}

/* A random tree of cases, written in every format at once. */
typedef struct {
    GRand *random;
    bool may_fail;
    GString *texts[4];
    uint64_t totals[OUTCOME_COUNT];
} Tree;
static const char *const tree_formats[] = { "junit", "tap", "ktap", "gotest" };

static bool grow(Tree *tree, const char *path, int depth)
{
    GString *xml = tree->texts[0], *plain = tree->texts[1], *kernel = tree->texts[2],
            *go = tree->texts[3];
    int count = g_rand_int_range(tree->random, 1, 5);
    bool any_failed = false;
    g_string_append_printf(kernel, "[ 1.000000] %*sKTAP version 1\n[ 1.000000] %*s1..%d\n",
                           4 * depth, "", 4 * depth, "", count);
    for (int number = 1; number <= count; number++) {
        g_autofree char *name = g_strdup_printf("%s%st%d", path, depth ? "/" : "", number);
        g_string_append_printf(go, GO("run", "%s"), name);
        bool failed = tree->may_fail && g_rand_int_range(tree->random, 0, 4) == 0;
        if (depth < 3 && g_rand_int_range(tree->random, 0, 3) == 0) {
            g_string_append_printf(xml, "<testsuite name='t%d'>", number);
            failed = grow(tree, name, depth + 1);
            g_string_append(xml, "</testsuite>");
        } else {
            g_string_append_printf(xml, "<testcase name='t%d'>%s</testcase>\n", number,
                                   failed ? "<failure/>" : "");
            tree->totals[failed ? OUTCOME_FAILED : OUTCOME_PASSED]++;
        }
        g_autofree char *line = g_strdup_printf("%*s%sok %d t%d\n", 4 * depth, "",
                                                failed ? "not " : "", number, number);
        g_string_append(plain, line);
        g_string_append_printf(kernel, "[ 1.000000] %s%s", line,
                               g_rand_boolean(tree->random) ? "[ 1.000000] eth0: up\n" : "");
        g_string_append_printf(go, GO("%s", "%s"), failed ? "fail" : "pass", name);
        any_failed |= failed;
    }
    g_string_append_printf(plain, "%*s1..%d\n", 4 * depth, "", count);
    return any_failed;
}

static void check_cuts_never_pass(const char *format, const GString *text)
{
    const char *last = g_strrstr(text->str, g_str_equal(format, "ktap")    ? "] ok "
                                            : g_str_equal(format, "junit") ? ">"
                                                                           : "\n");
    for (size_t length = 0; text->str + length < last; length += 5) {
        g_autoptr(Results) results = parse(format, text->str, length);
        g_autofree char *reason = NULL;
        if (results_verdict(results, &reason) == VERDICT_GOOD)
            fail_msg("this passed as %s:\n%.*s", format, (int)length, text->str);
    }
}

static void random_trees_count_leaves_and_never_pass_when_cut(void **state G_GNUC_UNUSED)
{
    for (guint32 seed = 0; seed < 60; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Tree tree = { .random = random, .may_fail = seed % 2 };
        for (size_t i = 0; i < G_N_ELEMENTS(tree.texts); i++)
            tree.texts[i] = g_string_new(i ? "" : "<testsuites>");
        bool failed = grow(&tree, "", 0);
        g_string_append(tree.texts[0], "</testsuites>");
        g_string_append(tree.texts[3], failed ? GO("fail", "") : GO("pass", ""));
        for (size_t i = 0; i < G_N_ELEMENTS(tree.texts); i++) {
            g_autoptr(GString) text = tree.texts[i];
            g_autoptr(Results) results = parse(tree_formats[i], text->str, text->len);
            assert_null(results->gap);
            assert_null(results->fault);
            for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
                assert_int_equal(case_set_total(results->cases, outcome), tree.totals[outcome]);
            if (!tree.may_fail)
                check_cuts_never_pass(tree_formats[i], text);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_are_recognised_however_saved),
        cmocka_unit_test(no_break_spaces_are_spaces),
        cmocka_unit_test(block_boundaries_change_nothing),
        cmocka_unit_test(junit),
        cmocka_unit_test(tap),
        cmocka_unit_test(ktap),
        cmocka_unit_test(gotest),
        cmocka_unit_test(lava),
        cmocka_unit_test(junit_as_runners_write_it),
        cmocka_unit_test(nunit_and_trx),
        cmocka_unit_test(ltp),
        cmocka_unit_test(tap_as_producers_write_it),
        cmocka_unit_test(go_as_it_writes),
        cmocka_unit_test(lava_as_it_is_logged),
        cmocka_unit_test(a_kernel_message_may_land_anywhere),
        cmocka_unit_test(deep_nesting_is_refused),
        cmocka_unit_test(random_trees_count_leaves_and_never_pass_when_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
