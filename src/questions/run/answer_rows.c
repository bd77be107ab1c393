/* A run's cases as CSV and JUnit XML. */
#include "src/questions/run/answer.h"

#include "reports/render/csv.h"
#include "reports/render/figure.h"
#include "src/questions/shared/comparison_export.h"

/* A filtered answer has one more column, which names the filter. */
void run_csv(const void *data, GString *out)
{
    const RunAnswer *answer = data;
    const GPtrArray *cases = answer->tally->cases;
    g_autofree char *titles =
        g_strconcat("name,step,passed,failed,error,skipped,undecided,rate,rate_low,rate_high",
                    answer->filter ? ",filter" : "", NULL);
    csv_add_heading(out, titles);
    for (size_t i = 0; i < cases->len; i++) {
        const CaseTally *item = cases->pdata[i];
        Rate rate = rate_estimate(outcomes_judged(item->counts), 0.95);
        CsvCell cells[] = { csv_text(item->label),
                            csv_text(item->step->name),
                            csv_count(item->counts[OUTCOME_PASSED]),
                            csv_count(item->counts[OUTCOME_FAILED]),
                            csv_count(item->counts[OUTCOME_ERROR]),
                            csv_count(item->counts[OUTCOME_SKIPPED]),
                            csv_count(item->counts[OUTCOME_UNDECIDED]),
                            csv_real(rate.rate),
                            csv_real(rate.interval.low),
                            csv_real(rate.interval.high),
                            csv_text(answer->filter) };
        csv_add_row(out, cells, G_N_ELEMENTS(cells) - !answer->filter);
    }
}

static void add_junit_case(JunitSuite *suite, const CaseTally *item)
{
    Outcome worst = item->counts[OUTCOME_FAILED]   ? OUTCOME_FAILED
                    : item->counts[OUTCOME_ERROR]  ? OUTCOME_ERROR
                    : item->counts[OUTCOME_PASSED] ? OUTCOME_PASSED
                                                   : OUTCOME_SKIPPED;
    g_autoptr(GString) message = g_string_new(NULL);
    junit_append_counts(message, item->counts);
    junit_add(suite, (JunitCase){ item->step->name, item->label, worst, message->str });
}

void run_junit(const void *data, GString *out)
{
    const RunAnswer *answer = data;
    JunitSuite suite = junit_begin();
    if (answer->baseline)
        comparison_junit_cases(&suite, answer->baseline);
    for (size_t i = 0; !answer->baseline && i < answer->tally->cases->len; i++)
        add_junit_case(&suite, answer->tally->cases->pdata[i]);
    bool is_bad = answer->verdict == VERDICT_BAD;
    bool is_red = suite.counts[OUTCOME_FAILED] || suite.counts[OUTCOME_ERROR];
    if (answer->report->damage)
        junit_add(&suite,
                  (JunitCase){ "bisector", "report", OUTCOME_ERROR, answer->report->damage });
    if (answer->verdict != VERDICT_GOOD && !(is_bad && is_red))
        junit_add(&suite,
                  (JunitCase){ "bisector", "verdict", is_bad ? OUTCOME_FAILED : OUTCOME_ERROR,
                               verdict_name(answer->verdict) });
    g_autofree char *name =
        g_strconcat("bisector report", answer->filter ? " " : NULL, answer->filter, NULL);
    junit_end(&suite, name, out);
}
