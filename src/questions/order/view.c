#include "src/questions/order/view.h"

#include "reports/render/chart.h"
#include "src/questions/order/answer.h"
#include "src/questions/shared/log_view.h"

#include <inttypes.h>
#include <math.h>

enum { TESTS_IN_TEXT = 20, TESTS_ON_PAGE = 200, ROUNDS_SHOWN = 1000, ROUNDS_HEIGHT = 140 };

static void add_test(Document *doc, const char *id, const char *title)
{
    doc_item(doc, INK_BOLD, "  {%s}%s%s", id, title ? "  " : "", title ? title : "");
}

static void list_smallest(Document *doc, const VictimAnswer *answer)
{
    const TestSet *set = answer->found.smallest;
    guint shown = doc_is_page(doc) ? MIN(set->len, TESTS_ON_PAGE) : set->len;
    for (guint i = 0; i < shown; i++) {
        const OrderTest *test = &answer->inquiry->suite->tests[test_set_at(set, i)];
        add_test(doc, test->id, test->title);
    }
    doc_left_out(doc, set->len, shown, "tests");
}

/* What the victim does alone, or else after the smallest set. */
static const char *behaviour(const VictimAnswer *answer, bool is_alone)
{
    if (is_alone != answer->found.inverted)
        return "passes";
    return answer->inquiry->symptom ? answer->inquiry->symptom : "fails";
}

static const char *item_name(const VictimAnswer *answer)
{
    return (const char *[]){ "test", "file", "subtest", "test" }[answer->inquiry->topic.items];
}

/* Only the `leading` victim speaks for the whole answer. */
static void add_culprits(Document *doc, const VictimAnswer *answer, bool is_leading)
{
    guint count = answer->found.smallest->len;
    const char *alone = behaviour(answer, true), *after = behaviour(answer, false);
    const char *loading = answer->inquiry->topic.items == ITEMS_FILES ? "loading " : "";
    Figure which = count == 1 ? figure("this %s", item_name(answer))
                              : figure("these %u %ss", count, item_name(answer));
    if (is_leading) {
        doc_verdict(doc, INK_BAD, "order-dependent");
        doc_page_headline(doc, "%s %s alone, and %s after %s%s", answer->victim, alone, after,
                          loading, counted(count, figure("other %s", item_name(answer)).text).text);
        doc_fact(doc, "Reproduces in", percent(answer->found.rate).text);
        doc_fact(doc, "Fisher's p", figure("%.2g", answer->found.p).text);
    }
    (is_leading ? doc_headline : doc_line)(doc, INK_BAD, "It %s alone, and %s after %s%s:", alone,
                                           after, loading, which.text);
    if (doc_is_page(doc))
        doc_subheading(doc, INK_PLAIN, answer->found.inverted ? "It needs" : "It is broken by");
    list_smallest(doc, answer);
    if (!answer->found.minimal)
        doc_line(doc, INK_WARN,
                 "Without some of them the victim was never reached, so those may "
                 "only be needed by the others.");
}

static void add_reason(Document *doc, const VictimAnswer *answer, bool is_leading)
{
    static const struct {
        const char *headline, *advice;
    } reasons[] = {
        [ORDER_FLAKY] = { "Not order-dependent: it is flaky, alone as much as in order.", NULL },
        [ORDER_ALWAYS_FAILS] = { "Not order-dependent, as far as these runs show: it fails alone too.",
          "If it passes in some suite or order, give that command, and --victim." },
        [ORDER_NEVER_FAILS] = { "Undecided: the failure did not reproduce.",
          "Give the seed of a run that failed. For a test that only fails alone, give --victim." },
        [ORDER_UNCONFIRMED] = { "Undecided: no set of tests stood up to confirmation.",
          "The failure may be too rare, or depend on more than the order." },
        [ORDER_UNTESTABLE] = { "Undecided: the tests could not be run as needed.", NULL },
        [ORDER_SEARCHING] = { "Undecided: the search is not finished.", NULL },
    }, doubts[] = {
        [DOUBT_SUBTESTS] = { "Undecided: it fails with no other test, but one of its subtests may break another.",
          "Subtests are only searched for the sake of one that fails itself, and none did.\n"
          "Run them one by one with -run 'Test/subtest/name' to see which makes the difference." },
        [DOUBT_NAMESAKE] = { "Undecided: it cannot be run alone, since an earlier test has the same name.",
          "Rename one of them, and start again." },
        [DOUBT_LEFT_BEHIND] = { "Undecided: it fails alone too, but a file from an earlier run may be the cause.",
          "Start again, and give --reset a command that restores or deletes the files below.\n"
          "If they cannot matter, give --reset true." },
        [DOUBT_LASTING] = { "Undecided: it passed at first, and now fails in every run, alone too.",
          "Something has polluted it for good, such as a row in a database or a file outside the checkout.\n"
          "Start again, and give --reset a command that clears that." },
        [DOUBT_EARLIER_RUN] = { "Undecided: it stopped failing once each run had an empty $TMPDIR and no new files.",
          "Either the failure is rare, or it needs a file from an earlier run of the suite.\n"
          "A test that runs after the victim, or in another package or worker, may have left it." },
    }, *reason;
    reason = answer->doubt ? &doubts[answer->doubt] : &reasons[answer->found.status];
    if (is_leading)
        doc_verdict(doc, answer->outcome == ORDER_UNDECIDED ? INK_WARN : INK_PLAIN,
                    order_outcome_name(answer->outcome));
    (is_leading ? doc_headline : doc_line)(doc, INK_WARN, "%s", reason->headline);
    if (answer->problem)
        doc_line(doc, INK_PLAIN, "%s", answer->problem);
    else if (reason->advice)
        doc_lines(doc, INK_PLAIN, "%s", reason->advice);
}

/* A test may have done its harm before the search began, where no run could see it. */
static void add_blind_spot(Document *doc, const OrderAnswer *whole, const VictimAnswer *answer)
{
    if (!whole->has_reset)
        doc_lines(doc, INK_PLAIN,
                  "It was never seen to pass, so an earlier run of the suite may have broken it "
                  "for good,\n"
                  "say with a row in a database. To rule that out, give --reset a command that "
                  "clears such state.");
    if (answer->history->alone)
        doc_line(doc, INK_PLAIN, "To see how it fails alone: bisector report --log %" PRIu64,
                 answer->history->alone->number);
}

static void add_unconfirmed(Document *doc, const VictimAnswer *answer)
{
    guint count = answer->found.smallest ? answer->found.smallest->len : 0;
    bool is_listed = count <= TESTS_IN_TEXT || doc_is_page(doc);
    if (!count)
        return;
    doc_line(doc, INK_PLAIN, "Smallest reproduction so far, not confirmed: it %s after %s%s",
             behaviour(answer, false), plural(count, item_name(answer)).text,
             is_listed ? ":" : ".");
    if (is_listed)
        list_smallest(doc, answer);
}

static void draw_rounds(Document *doc, const OrderRound *const *rounds, guint count)
{
    static const char *const styles[] = {
        [ORDER_PASS] = "outline", [ORDER_FAIL] = "fail", [ORDER_UNKNOWN] = "unknown"
    };
    double most = 2;
    for (guint i = 0; i < count; i++)
        most = fmax(most, rounds[i]->ran);
    Chart chart = { doc, ROUNDS_HEIGHT, count, 2 * ceil(chart_ceiling(most) / 2) };
    chart_begin(&chart, "Tests in each run", chart_number);
    for (guint i = 0; i < count; i++) {
        const OrderRound *round = rounds[i];
        Interval slot = { i, i + 1 };
        chart_group(&chart, NULL, "#%" PRIu64 ", %s: %u tests, %s", round->number,
                    order_purpose_name(round->purpose), round->ran,
                    order_result_name(round->result));
        chart_box(&chart, "reach", slot, (Interval){ 0, chart.top });
        chart_bar(&chart, styles[round->result], i,
                  (Interval){ 0, fmax(round->ran, chart.top / 25) });
        if (round->suspects)
            chart_line(&chart, "level", slot, (Interval){ round->suspects, round->suspects });
        chart_group_end(&chart);
    }
    chart_end(&chart, "first run", figure("run %u", count).text,
              "fail=the victim failed|outline=it passed|unknown=no result|"
              "level=smallest reproduction so far");
}

static void add_rounds(Document *doc, const GPtrArray *rounds)
{
    static const char *const purposes[] = {
        [ORDER_FIRST_RUN] = "Find the failing order",
        [ORDER_REPRODUCE] = "Repeat the whole order",
        [ORDER_ALONE] = "Run the victim alone",
        [ORDER_SCAN] = "Scan for where it breaks",
        [ORDER_REDUCE] = "Try fewer tests",
        [ORDER_CONFIRM] = "Confirm the culprits",
        [ORDER_CONTROL] = "Run without the victim",
        [ORDER_CHECK_COMMAND] = "Check the command shown",
    };
    static const Ink inks[] = {
        [ORDER_PASS] = INK_GOOD, [ORDER_FAIL] = INK_BAD, [ORDER_UNKNOWN] = INK_WARN
    };
    guint shown = MIN(rounds->len, ROUNDS_SHOWN);
    doc_section(doc, "The search", NULL);
    draw_rounds(doc, (const OrderRound *const *)rounds->pdata, shown);
    doc_anchor(doc, "runs");
    doc_fold(doc, INK_PLAIN, "Each run");
    doc_table(doc, "rounds", 0, "#run|*purpose|victim|#tests|#suspects left|#time");
    for (guint i = 0; i < shown; i++) {
        const OrderRound *round = rounds->pdata[i];
        doc_cells(doc, "%" PRIu64 "|%s", round->number, purposes[round->purpose]);
        doc_badge_cell(doc, inks[round->result], order_result_name(round->result));
        doc_count_cell(doc, INK_PLAIN, round->ran);
        doc_number_cell(doc, round->suspects ? round->suspects : NAN, "%u", round->suspects);
        doc_number_cell(doc, round->seconds, "%s", duration(round->seconds).text);
    }
    doc_fold_end(doc);
    doc_left_out(doc, rounds->len, shown, "runs");
}

static void add_counts(Document *doc, const char *label, Counts counts)
{
    if (!counts_total(counts))
        return;
    doc_cells(doc, "%s", label);
    doc_count_cell(doc, INK_BAD, counts.failed);
    doc_count_cell(doc, INK_GOOD, counts.passed);
    doc_estimate_cells(doc, rate_estimate(counts, 0.95), 1);
}

static void add_evidence(Document *doc, const VictimAnswer *answer)
{
    const OrderFindings *found = &answer->found;
    doc_section(doc, "Evidence", NULL);
    doc_table(doc, "evidence", TABLE_EVEN_EMPTY,
              "victim|#failed|#passed|+#failure rate|+#interval|~0 to 100%%");
    add_counts(doc, "alone", found->alone);
    add_counts(doc,
               answer->inquiry->topic.items == ITEMS_FILES ? "with all files loaded"
                                                           : "in the whole order",
               found->in_order);
    if (found->status == ORDER_FOUND) {
        add_counts(doc, "after the culprits", found->confirming);
        doc_line(doc, INK_NOTE,
                 "Reproduces in %.0f%% of runs. Fisher's test against alone: p = %.2g",
                 100 * found->rate, found->p);
    } else if ((found->status == ORDER_FLAKY && !answer->doubt) ||
               found->status == ORDER_UNCONFIRMED) {
        doc_line(doc, INK_NOTE, "Fisher's test of alone against in order: p = %.2g", found->p);
    }
}

static void add_log(Document *doc, const VictimAnswer *answer)
{
    if (!answer->log.step || !*answer->log.cut.text)
        return;
    if (answer->command_output)
        doc_subheading(doc, INK_PLAIN, "Its output:");
    else
        doc_heading(doc, INK_PLAIN, "The victim's failure in run %" PRIu64 ":",
                    answer->log.iteration);
    log_cut_view(doc, &answer->log.cut);
}

static const char *title_if_suspect(const VictimAnswer *answer, const char *id)
{
    const TestSet *set = answer->found.smallest;
    for (guint i = 0; set && i < set->len; i++) {
        const OrderTest *test = &answer->inquiry->suite->tests[test_set_at(set, i)];
        if (g_str_equal(test->id, id))
            return test->title;
    }
    return NULL;
}

static void add_other_failures(Document *doc, const OrderAnswer *answer)
{
    guint count = answer->failing->len, limit = doc_is_page(doc) ? TESTS_ON_PAGE : TESTS_IN_TEXT;
    bool can_explain_all = answer->victims->len < order_state_victims(answer->state);
    doc_card(doc);
    doc_subheading(doc, INK_PLAIN, "These failed too; %s:",
                   can_explain_all ? "explain them all with --resume --all"
                                   : "pick one with --victim");
    for (guint i = 0; i < MIN(count, limit); i++) {
        const char *id = answer->failing->pdata[i];
        add_test(doc, id,
                 g_hash_table_contains(answer->fail_alone, id)
                     ? "(fails alone too)"
                     : title_if_suspect(victim_answer_at(answer, 0), id));
    }
    if (count > limit)
        doc_item(doc, INK_PLAIN, "  and %u more", count - limit);
}

static void add_paths(Document *doc, const char *heading, const GPtrArray *paths)
{
    doc_subheading(doc, INK_PLAIN, "%s", heading);
    for (guint i = 0; i < MIN(paths->len, TESTS_IN_TEXT); i++)
        add_test(doc, paths->pdata[i], NULL);
    if (paths->len > TESTS_IN_TEXT)
        doc_item(doc, INK_PLAIN, "  and %u more", paths->len - TESTS_IN_TEXT);
}

static void add_namesakes(Document *doc, const json_t *ids)
{
    doc_subheading(doc, INK_WARN,
                   "These share a name with a test above, so they ran too, and may be the cause:");
    for (size_t i = 0; i < json_array_size(ids); i++)
        add_test(doc, json_text_value(json_array_get(ids, i)), NULL);
}

static void add_victim(Document *doc, const OrderAnswer *whole, guint index)
{
    const VictimAnswer *answer = victim_answer_at(whole, index);
    const OrderSuite *suite = answer->inquiry ? answer->inquiry->suite : NULL;
    const char *title = suite ? suite->tests[suite->victim].title : NULL;
    if (index)
        doc_heading(doc, INK_BOLD, "Victim: {%s}%s%s", answer->victim, title ? "  " : "",
                    title ? title : "");
    else if (answer->victim)
        doc_line(doc, INK_BOLD, "Victim: {%s}%s%s", answer->victim, title ? "  " : "",
                 title ? title : "");
    if (suite && answer->outcome == ORDER_DEPENDENT)
        add_culprits(doc, answer, !index);
    else
        add_reason(doc, answer, !index);
    if (answer->namesakes)
        add_namesakes(doc, answer->namesakes);
    if (suite && answer->outcome == ORDER_INDEPENDENT && answer->found.status == ORDER_ALWAYS_FAILS)
        add_blind_spot(doc, whole, answer);
    if ((answer->doubt == DOUBT_LEFT_BEHIND || answer->doubt == DOUBT_LASTING) &&
        whole->changed->len)
        add_paths(doc, "These changed while the tests ran:", whole->changed);
    if (suite && answer->outcome != ORDER_DEPENDENT)
        add_unconfirmed(doc, answer);
    if (suite && answer->outcome == ORDER_DEPENDENT && answer->history->is_isolated &&
        !answer->found.inverted && order_items_are_tests(answer->inquiry->topic.items))
        doc_line(
            doc, INK_PLAIN,
            "The effect may outlast a run, so each run had an empty $TMPDIR and no new files.");
    if (!index && whole->state->is_tidy && whole->added->len)
        add_paths(doc,
                  "Each run started without these, which the tests leave behind:", whole->added);
    if (!index && doc_is_page(doc) && whole->state->rounds->len)
        add_rounds(doc, whole->state->rounds);
    if (suite)
        add_evidence(doc, answer);
    if (answer->command) {
        doc_heading(doc, INK_PLAIN, "To reproduce:");
        doc_verbatim(doc, "  ", answer->command);
    }
    add_log(doc, answer);
}

void order_view(Document *doc, const void *data)
{
    const OrderAnswer *answer = data;
    const OrderState *state = answer->state;
    doc_source(doc, "order", answer->report);
    for (guint i = 0; i < answer->victims->len; i++)
        add_victim(doc, answer, i);
    if (answer->failing->len)
        add_other_failures(doc, answer);
    doc_fact(doc, "Runs", grouped(state->rounds->len).text);
    doc_fact(doc, "Tests run", grouped(state->tests_run).text);
    doc_fact(doc, "Time", duration(state->seconds).text);
    if (!doc_is_page(doc))
        doc_lines(doc, INK_PLAIN, "\n%s of %s in all, in %s",
                  plural(state->rounds->len, "run").text, plural(state->tests_run, "test").text,
                  duration(state->seconds).text);
}
