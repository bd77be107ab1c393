#include "src/questions/run/command_show.h"

#include "reports/count/logs.h"
#include "reports/render/csv.h"
#include "reports/render/html_pages.h"
#include "reports/render/junit_xml.h"
#include "src/questions/run/answer.h"
#include "src/questions/run/answer_cases.h"
#include "src/questions/run/answer_timeline.h"
#include "src/questions/run/export_cases.h"
#include "src/questions/run/view.h"

int run_show(const Report *whole, const Selection *selection, const RunSupplement *more,
             const Args *args, GError **error)
{
    g_autoptr(CaseFilter) filter = case_filter_new(whole, selection);
    const Report *report = case_filter_report(filter);
    g_autoptr(Tally) tally = tally_report(report, &selection->filter, selection->only, error);
    if (!tally)
        return STATUS_ERROR;
    g_autoptr(json_t) answer = run_answer(report, selection, tally, answer_is_prose(args));
    const Renderer renderers[] = { { "text", more ? more->text : text_run },
                                   { "html", html_run },
                                   { "csv", csv_run },
                                   { "junit", junit_run },
                                   { 0 } };
    bool is_text = g_str_equal(json_get_text(args->options, "format"), "text");
    bool is_html = g_str_equal(json_get_text(args->options, "format"), "html");
    if (!case_answer_add(answer, filter, tally, error) ||
        (more && !more->add(answer, report, selection, error)) ||
        (is_html && !run_history_add(answer, report, tally, error)) ||
        !case_export_artifacts(answer, filter, selection, error) ||
        !case_export_db(filter, selection, tally, error) ||
        !logs_export(report, selection, error) ||
        (is_text && !logs_print_verbose(report, selection, stdout, error)) ||
        !answer_print(answer, args, renderers, error))
        return STATUS_ERROR;
    Verdict verdict = VERDICT_NA;
    verdict_from_name(json_get_text(answer, "verdict"), &verdict);
    return verdict_status(verdict);
}
