#include "reports/render/chart.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const char HOSTILE[] = "<b a='1'>*x*|{y}\033[2J\n\xff";

static char *render(DocumentFormat format, View view, const void *answer)
{
    GString *out = g_string_new(NULL);
    doc_render(out, format, view, answer);
    return g_string_free(out, false);
}

static void assert_renders(DocumentFormat format, View view, const void *answer, const char *wanted)
{
    g_autofree char *text = render(format, view, answer);
    assert_string_equal(text, wanted);
}

static void assert_holds(const char *page, const char *part)
{
    if (!strstr(page, part))
        fail_msg("no %s in %s", part, strstr(page, "<main>"));
}

static void line_and_cells(Document *doc, const void *text)
{
    doc_line(doc, INK_PLAIN, "a {%s}", (const char *)text);
    doc_table(doc, "t", TABLE_NO_GAP, "|#");
    doc_cells(doc, "%s|%d", (const char *)text, 7);
}

static void users_text_stays_one_line_or_cell(G_GNUC_UNUSED void **state)
{
    assert_renders(DOCUMENT_COLOUR, line_and_cells, "a|{b}\r\n\xff",
                   "a a|{b}\\x0d\\x0a\\xff\na|{b}\\x0d\\x0a\\xff  7\n");
    assert_renders(DOCUMENT_MARKDOWN, line_and_cells, "<b>*x*|\n",
                   "a &lt;b&gt;\\*x\\*\\|\\\\x0a  \n\n"
                   "| &lt;b&gt;\\*x\\*\\|\\\\x0a | 7 |\n|---|---:|\n\n");
}

static void everything(Document *doc, const void *answer)
{
    const char *text = answer;
    doc_source(doc, text, text);
    doc_verdict(doc, INK_BAD, text);
    doc_headline(doc, INK_BAD, "%s", text);
    doc_fact(doc, text, text);
    doc_section(doc, text, text);
    doc_anchor(doc, text);
    doc_fold(doc, INK_PLAIN, "%s", text);
    doc_add_badge(doc, INK_WARN, text);
    doc_add_link(doc, text, text);
    doc_log(doc, "| ", text);
    doc_diff_line(doc, "  ", text);
    doc_fold_end(doc);
    doc_table(doc, text, 0, "id|*subject");
    doc_table_title(doc, text, text);
    doc_commit_cells(doc, INK_BAD, text, text);
    Chart chart = { doc, 10, 1, 1 };
    chart_begin(&chart, text, chart_percent);
    chart_estimate(&chart, text, 0, rate_estimate((Counts){ 1, 1 }, 0.95), text, text);
    chart_end(&chart, text, text, NULL);
}

static void no_call_lets_markup_or_control_codes_through(G_GNUC_UNUSED void **state)
{
    for (DocumentFormat format = DOCUMENT_TEXT; format <= DOCUMENT_HTML; format++) {
        g_autofree char *text = render(format, everything, HOSTILE);
        assert_true(g_utf8_validate(text, -1, NULL));
        assert_null(strstr(text, "\033[2J"));
        assert_true(format < DOCUMENT_MARKDOWN || !strstr(text, "<b a"));
        assert_true(format != DOCUMENT_HTML || !strstr(text, "'1'"));
    }
}

static void tables(Document *doc, G_GNUC_UNUSED const void *answer)
{
    doc_table(doc, "empty", 0, "a|b");
    doc_table_title(doc, "Never shown", NULL);
    doc_table(doc, "cases", 0, "name=Case|#runs|+finding|-note|#rate|~picture");
    doc_table_title(doc, "Cases", "A lead");
    doc_row(doc, INK_BAD);
    doc_cells(doc, "字|%d|found|seen", 12345);
    doc_number_cell(doc, 0.5, "half");
    doc_row(doc, INK_PLAIN);
    doc_cells(doc, "other|1||");
    doc_number_cell(doc, NAN, "never");
    doc_line(doc, INK_GOOD, "Done");
}

static void a_table_has_the_columns_of_its_format(G_GNUC_UNUSED void **state)
{
    assert_renders(DOCUMENT_TEXT, tables, NULL,
                   "\nCases\n"
                   "name    runs  note  rate\n"
                   "字     12345  seen  half\n"
                   "other      1           -\n"
                   "Done\n");
    assert_renders(DOCUMENT_MARKDOWN, tables, NULL,
                   "\n**Cases**  \n\n| name | runs | note | rate |\n|---|---:|---|---:|\n"
                   "| 字 | 12345 | seen | half |\n| other | 1 |  | - |\n\n**Done**  \n");
    g_autofree char *page = render(DOCUMENT_HTML, tables, NULL);
    assert_holds(page, "scope=col>Case<th class='n' scope=col>Runs<th class='word' scope=col>Find");
    assert_holds(page, "<tr class=bad><th>字<td class=n>12,345<td>found"
                       "<td class=n data-value=0.5>half<td></tr>\n<tr><th>other");
    assert_null(strstr(page, "Never shown"));
}

static void conclusion_last(Document *doc, G_GNUC_UNUSED const void *answer)
{
    doc_section(doc, "Empty", "Never shown");
    doc_heading(doc, INK_BOLD, "Log");
    doc_log(doc, "| ", "a\tb\nc\n");
    doc_card(doc);
    doc_fact(doc, "Runs", "3");
    doc_headline(doc, INK_BAD, "It fails.");
    doc_item(doc, INK_PLAIN, "  in {%s}", "main");
}

static void a_page_puts_the_answer_first(G_GNUC_UNUSED void **state)
{
    assert_renders(DOCUMENT_TEXT, conclusion_last, NULL,
                   "\nLog\n| a b\n| c\nIt fails.\n  in main\n");
    g_autofree char *page = render(DOCUMENT_HTML, conclusion_last, NULL);
    assert_holds(page, "<h1>It fails</h1>\n<ul><li>  in <code>main</code></ul>\n"
                       "<dl class=fact><dt>Runs<dd>3</dl></section>\n<section><h2>Log</h2>");
    assert_holds(page, "The answer as text</summary><pre tabindex=0>\nLog\n| a b\n");
    assert_null(strstr(page, "Never shown"));
}

static void a_large_number_is_written_out(G_GNUC_UNUSED void **state)
{
    assert_string_equal(rounded(1123.4, 3).text, "1123");
    assert_string_equal(rounded(-999.7, 3).text, "-1000");
    assert_string_equal(rounded(12.34, 3).text, "12.3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(users_text_stays_one_line_or_cell),
        cmocka_unit_test(no_call_lets_markup_or_control_codes_through),
        cmocka_unit_test(a_table_has_the_columns_of_its_format),
        cmocka_unit_test(a_page_puts_the_answer_first),
        cmocka_unit_test(a_large_number_is_written_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
