#include "src/questions/order/driver_task.h"

#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/questions/order/driver_first.h"
#include "src/questions/order/driver_judge.h"
#include "src/questions/order/state_codec.h"
#include "steps/runners/launch.h"

#include <string.h>

enum { TAIL_BYTES = 4096, TAIL_LINES = 20 };

static void tell_slow(const char *id, G_GNUC_UNUSED void *context)
{
    console_notice("%s has been running for a minute. If it hangs, interrupt and give "
                   "--test-timeout",
                   id);
}

static char *last_lines(Log log)
{
    g_autoptr(GString) tail = log_tail(log, TAIL_BYTES, NULL);
    GString *text = g_string_new(NULL);
    if (tail)
        append_printable(text, tail->str, (gssize)tail->len, true);
    size_t start = strlen(g_strchomp(text->str));
    for (int lines = 0; start; start--)
        if (text->str[start - 1] == '\n' && ++lines == TAIL_LINES)
            break;
    return g_string_free(g_string_erase(text, 0, (gssize)start), false);
}

static bool judge_first(const OrderTask *task, const Transcript *transcript,
                        const ProcessResult *result, Iteration *iteration, GError **error)
{
    order_count_tests(transcript, iteration->data);
    if (transcript->tests->len && runner_find(transcript->runner))
        return order_read_first_run(transcript, task->suite.argv, task->victim, result->timed_out,
                                    iteration->data, error);
    g_autofree char *tail = last_lines(spool_since(iteration->spool, 0));
    return fail(error, "the command ended with status %d and ran no test%s.%s%s", result->status,
                transcript->runner ? ""
                                   : " of minitest, RSpec, pytest, GoogleTest or go test; for a "
                                     "wrapper around go test, give --runner go, and for "
                                     "another runner, --tests and --victim",
                *tail ? " Its output ends:\n" : "", tail);
}

/* A command that strays is merely not the one to print. */
static void finish_check(const OrderTask *task, Iteration *iteration)
{
    json_t *data = iteration->data;
    bool in_order =
        json_object_del(data, "problem") != 0 && json_get_int(data, "ran") == task->plan.tests->len;
    g_autofree char *tail = last_lines(spool_since(iteration->spool, 0));
    json_object_set_new(data, "in_order", json_boolean(in_order));
    json_object_set_new(data, "output", json_text(tail));
}

static bool judge(const OrderTask *task, const Transcript *transcript, const ProcessResult *result,
                  Iteration *iteration, GError **error)
{
    if (!task->plan.tests)
        return judge_first(task, transcript, result, iteration, error);
    if (task->suite.runner->reports_tests)
        order_judge_transcript(transcript, result, &task->plan, iteration->data);
    else
        order_judge_status(result, &task->plan, iteration->data);
    if (task->shell)
        finish_check(task, iteration);
    return true;
}

static void add_step(Iteration *iteration, const ProcessResult *result)
{
    static const struct {
        Verdict verdict;
        Outcome outcome;
    } meanings[] = {
        [ORDER_PASS] = { VERDICT_GOOD, OUTCOME_PASSED },
        [ORDER_FAIL] = { VERDICT_BAD, OUTCOME_FAILED },
        [ORDER_UNKNOWN] = { VERDICT_UNTESTABLE, OUTCOME_SKIPPED },
    };
    const json_t *data = iteration->data;
    StepResult *step = step_result_new("victim", "test", "test");
    step->is_test = true;
    step->verdict = meanings[order_result_of(data)].verdict;
    step->outcome = meanings[order_result_of(data)].outcome;
    step->reason = g_strdup(json_get_text_or(data, "problem", json_get_text(data, "why")));
    step->seconds = iteration->seconds;
    Attempt attempt = { result->status, result->timed_out, spool_since(iteration->spool, 0) };
    g_array_append_val(step->attempts, attempt);
    g_ptr_array_add(iteration->steps, step);
}

RunEnd order_task_run(const OrderTask *task, const Site *site, Iteration *iteration, GError **error)
{
    Launch launch = { .suite = &task->suite,
                      .plan = task->plan.tests ? &task->plan : NULL,
                      .shell = task->shell,
                      .dir = task->scratch,
                      .timeout = task->timeout,
                      .output = iteration->spool,
                      .echo = site->on_output,
                      .on_slow = tell_slow,
                      .context = site->context };
    g_autoptr(GTimer) timer = g_timer_new();
    iteration->start_ms = epoch_ms();
    ProcessResult result;
    g_autoptr(Transcript) transcript = order_launch(&launch, &result, error);
    iteration->seconds = g_timer_elapsed(timer, NULL);
    if (transcript && result.interrupted)
        return RUN_INTERRUPTED;
    if (!transcript || !judge(task, transcript, &result, iteration, error))
        return RUN_FAILED;
    add_step(iteration, &result);
    return RUN_FINISHED;
}
