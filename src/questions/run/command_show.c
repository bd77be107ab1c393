#include "src/questions/run/command_show.h"

#include "reports/count/logs.h"
#include "src/questions/run/export_cases.h"

RunAnswer *run_prepare_answer(const Report *report, const json_t *options, json_t *overrides,
                              const Args *args, GError **error)
{
    bool is_text = g_str_equal(answer_format(args), "text");
    bool is_page = g_str_equal(answer_format(args), "html");
    g_autoptr(RunAnswer) answer = run_answer_new(report, options, overrides, is_page, error);
    bool ok = answer && case_export_artifacts(answer, error) && case_export_db(answer, error) &&
              logs_export(answer->report, answer->selection, error) &&
              (!is_text || logs_print_verbose(answer->report, answer->selection, stdout, error));
    return ok ? g_steal_pointer(&answer) : NULL;
}
