#include "src/questions/order/driver_task.h"

#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/text.h"
#include "src/questions/order/driver_first.h"
#include "src/questions/order/driver_judge.h"
#include "steps/runners/launch.h"

#include <math.h>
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
                        const ProcessResult *result, Log log, OrderRound *round, GError **error)
{
    if (transcript->tests->len && runner_find(transcript->runner))
        return order_read_first_run(transcript, task->suite.argv, task->victim, result->timed_out,
                                    round, error);
    g_autofree char *tail = last_lines(log);
    return fail(error, "the command ended with status %d and ran no test%s.%s%s", result->status,
                transcript->runner ? ""
                                   : " of minitest, RSpec, pytest, GoogleTest or go test; for a "
                                     "wrapper around go test, give --runner go, and for "
                                     "another runner, --tests and --victim",
                *tail ? " Its output ends:\n" : "", tail);
}

static bool judge(const OrderTask *task, const Transcript *transcript, const ProcessResult *result,
                  Log log, OrderRound *round, GError **error)
{
    round->ran = transcript->tests->len;
    for (guint i = 0; i < transcript->tests->len; i++)
        round->test_seconds += transcript_at(transcript, i)->seconds;
    if (!task->plan.tests)
        return judge_first(task, transcript, result, log, round, error);
    if (task->suite.runner->reports_tests) {
        order_judge_transcript(transcript, result, &task->plan, round);
    } else {
        round->ran = task->plan.tests->len;
        round->test_seconds = NAN;
        order_judge_status(result, round);
    }
    if (task->purpose == ORDER_FIRST_RUN)
        round->suite = json_incref(task->listed);
    if (task->purpose == ORDER_CHECK_COMMAND) {
        round->command = g_strdup(task->shell);
        round->output = last_lines(log);
        round->in_order = !round->problem && round->ran == task->plan.tests->len;
        g_clear_pointer(&round->problem, g_free); /* one that strays is merely not printed */
    }
    return true;
}

static void add_step(Iteration *iteration, const OrderRound *round, Attempt attempt)
{
    static const struct {
        Verdict verdict;
        Outcome outcome;
    } meanings[] = {
        [ORDER_PASS] = { VERDICT_GOOD, OUTCOME_PASSED },
        [ORDER_FAIL] = { VERDICT_BAD, OUTCOME_FAILED },
        [ORDER_UNKNOWN] = { VERDICT_UNTESTABLE, OUTCOME_SKIPPED },
    };
    StepResult *step = step_result_new("victim", "test", "test");
    step->is_test = true;
    step->verdict = meanings[round->result].verdict;
    step->outcome = meanings[round->result].outcome;
    step->reason = g_strdup(round->problem ? round->problem : round->why);
    step->seconds = iteration->seconds;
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
    g_auto(OrderRound) round = { task->purpose, ORDER_UNKNOWN, .attempt = task->attempt };
    Log log = spool_since(iteration->spool, 0);
    if (!transcript || !judge(task, transcript, &result, log, &round, error))
        return RUN_FAILED;
    order_round_encode(&round, iteration->data);
    add_step(iteration, &round, (Attempt){ result.status, result.timed_out, log });
    return RUN_FINISHED;
}
