#include "src/questions/shared/comparison_export.h"

#include "reports/render/csv.h"
#include "src/questions/shared/metrics_view.h"

static CsvCell only_if(bool is_known, CsvCell cell)
{
    return is_known ? cell : (CsvCell){ 0 };
}

static CsvCell count_cell(const Pair *pair, Side side, Outcome outcome)
{
    return only_if(pair->present[side], csv_count(pair->counts[side][outcome]));
}

/* Every case, and the checks that got worse. */
static GPtrArray *list_rows(const Comparison *comparison)
{
    GPtrArray *rows = g_ptr_array_new();
    for (size_t i = 0; i < comparison->n_cases; i++)
        g_ptr_array_add(rows, &comparison->cases[i]);
    for (size_t i = 0; i < comparison->n_checks; i++)
        if (comparison->checks[i].change == CHANGE_REGRESSION)
            g_ptr_array_add(rows, &comparison->checks[i]);
    return rows;
}

void comparison_csv(GString *out, const Comparison *comparison)
{
    if (comparison->options.metrics.count) {
        metrics_csv(out, comparison);
        return;
    }
    csv_add_heading(out, "name,change,old_passed,old_failed,old_error,new_passed,new_failed,"
                         "new_error,old_rate,new_rate,delta,delta_low,delta_high,p,p_adjusted,"
                         "significant,fix_iterations,fix_iterations_80");
    g_autoptr(GPtrArray) rows = list_rows(comparison);
    for (size_t i = 0; i < rows->len; i++) {
        const ComparedCase *item = rows->pdata[i];
        Counts old = pair_counts(item->pair, SIDE_OLD), new = pair_counts(item->pair, SIDE_NEW);
        bool is_shared = item->pair->present[SIDE_OLD] && item->pair->present[SIDE_NEW];
        bool is_tested = change_is_tested(item->change);
        FixRuns fix = { 0 };
        comparison_fix_runs(comparison, item, &fix);
        const CsvCell row[] = {
            csv_text(item->pair->name),
            csv_text(change_names[item->change]),
            count_cell(item->pair, SIDE_OLD, OUTCOME_PASSED),
            count_cell(item->pair, SIDE_OLD, OUTCOME_FAILED),
            count_cell(item->pair, SIDE_OLD, OUTCOME_ERROR),
            count_cell(item->pair, SIDE_NEW, OUTCOME_PASSED),
            count_cell(item->pair, SIDE_NEW, OUTCOME_FAILED),
            count_cell(item->pair, SIDE_NEW, OUTCOME_ERROR),
            only_if(counts_total(old), csv_real(counts_rate(old))),
            only_if(counts_total(new), csv_real(counts_rate(new))),
            only_if(is_tested, csv_real(item->delta)),
            only_if(is_tested, csv_real(item->delta_interval.low)),
            only_if(is_tested, csv_real(item->delta_interval.high)),
            only_if(is_shared, csv_real(item->p)),
            only_if(is_shared, csv_real(item->p_adjusted)),
            only_if(is_shared, csv_text(change_is_significant(item->change) ? "true" : "false")),
            only_if(fix.at_old_rate, csv_count(fix.at_old_rate)),
            only_if(fix.with_power, csv_count(fix.with_power)),
        };
        csv_add_row(out, row, G_N_ELEMENTS(row));
    }
}

void comparison_junit_cases(JunitSuite *suite, const Comparison *comparison)
{
    metrics_junit_cases(suite, comparison);
    g_autoptr(GPtrArray) rows = list_rows(comparison);
    for (size_t i = 0; i < rows->len; i++) {
        const ComparedCase *item = rows->pdata[i];
        g_autoptr(GString) message = g_string_new(change_names[item->change]);
        for (Side side = 0; side < SIDE_COUNT; side++) {
            if (!item->pair->present[side])
                continue;
            g_string_append_printf(message, "; %s: ", side_name(side));
            junit_append_counts(message, item->pair->counts[side]);
        }
        if (change_is_tested(item->change))
            g_string_append_printf(message, "; p=%.2e, adjusted %.2e", item->p, item->p_adjusted);
        Outcome outcome = item->change == CHANGE_REGRESSION ? OUTCOME_FAILED
                          : item->change == CHANGE_BROKEN   ? OUTCOME_ERROR
                          : change_is_tested(item->change)  ? OUTCOME_PASSED
                                                            : OUTCOME_SKIPPED;
        junit_add(suite, (JunitCase){ "compare", item->pair->name, outcome, message->str });
    }
}

void comparison_junit(GString *out, const Comparison *comparison)
{
    JunitSuite suite = junit_begin();
    comparison_junit_cases(&suite, comparison);
    if (comparison_verdict(comparison) == VERDICT_UNTESTABLE)
        junit_add(&suite, (JunitCase){ "bisector", "verdict", OUTCOME_ERROR,
                                       comparison->blindness ? comparison->blindness
                                                             : "nothing to compare" });
    junit_end(&suite, "bisector compare", out);
}
