#include "steps/judge.h"

#include "src/base/screen.h"
#include "src/base/text.h"

static void rule(StepResult *result, Outcome outcome, Verdict verdict, const char *reason)
{
    result->outcome = outcome;
    result->verdict = verdict;
    g_free(result->reason);
    result->reason = g_strdup(reason);
}

static bool search_log(const Step *step, const char *key, Log log, char **line, GError **error)
{
    const char *pattern = json_get_text(step->options, key);
    g_autoptr(GRegex) regex = pattern ? regex_compile(pattern, error) : NULL;
    return !pattern || (regex && log_find_line(log, regex, line, error));
}

static void judge_timeout(const Step *step, StepResult *result)
{
    Verdict verdict;
    if (!verdict_from_name(json_get_text(step->options, "on-timeout"), &verdict))
        verdict = step->step_class->failure;
    bool has_no_say = result->is_test && verdict == VERDICT_UNTESTABLE;
    rule(result, has_no_say ? OUTCOME_SKIPPED : OUTCOME_FAILED, verdict, NULL);
}

static bool skips_on(const Step *step, int status)
{
    size_t i;
    const json_t *listed;
    json_array_foreach (json_object_get(step->options, "skip-on"), i, listed)
        if (json_integer_value(listed) == status)
            return true;
    return false;
}

bool step_judge(const Step *step, StepResult *result, char **fail_line, GError **error)
{
    const StepClass *step_class = step->step_class;
    const Attempt *last = step_result_last_attempt(result);
    bool wants_pass_line = json_object_get(step->options, "pass-on");
    g_autofree char *pass_line = NULL;
    if (!search_log(step, "fail-on", last->log, fail_line, error) ||
        !search_log(step, "pass-on", last->log, &pass_line, error))
        return false;

    int status = last->timed_out ? 0 : last->status;
    if (*fail_line)
        rule(result, OUTCOME_FAILED, step_class->failure, "fail-on matched");
    else if (skips_on(step, status))
        rule(result, OUTCOME_SKIPPED, VERDICT_UNTESTABLE, SKIP_REASON);
    else if (status == EXIT_UNTESTABLE && result->is_test)
        rule(result, OUTCOME_SKIPPED, VERDICT_UNTESTABLE, NULL);
    else if (wants_pass_line ? pass_line != NULL : !status && !last->timed_out)
        rule(result, OUTCOME_PASSED, step_class->success, NULL);
    else if (last->timed_out)
        judge_timeout(step, result);
    else if (status == EXIT_NOT_FOUND || status == EXIT_NOT_EXECUTABLE)
        rule(result, result->is_test ? OUTCOME_ERROR : OUTCOME_FAILED,
             result->is_test ? VERDICT_ABORT : step_class->failure,
             status == EXIT_NOT_FOUND ? "command not found" : "command not executable");
    else
        rule(result, OUTCOME_FAILED, step_class->failure,
             wants_pass_line ? "no pass-on line" : NULL);
    return true;
}
