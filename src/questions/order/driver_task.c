#include "src/questions/order/driver_task.h"

#include "src/base/clock.h"
#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/secrets.h"
#include "src/base/text.h"
#include "src/base/work_folder.h"
#include "src/questions/order/driver_first.h"
#include "steps/judge.h"
#include "steps/runners/launch.h"

#include <math.h>
#include <string.h>

enum { TAIL_BYTES = 4096, TAIL_LINES = 20 };

static void set_unfinished(OrderRound *round, bool timed_out)
{
    round->result = ORDER_FAIL;
    round->symptom = g_strdup(timed_out ? "hangs" : "crashes");
}

static void judge_victim(const TestRun *victim, bool timed_out, OrderRound *round)
{
    if (victim->state == TEST_RUNNING)
        set_unfinished(round, timed_out);
    else if (victim->state == TEST_PASSED || victim->state == TEST_FAILED)
        round->result = victim->state == TEST_PASSED ? ORDER_PASS : ORDER_FAIL;
    else
        round->why = g_strdup("The victim was skipped.");
}

/* For a command whose exit status is the victim's result. */
static void judge_status(const ProcessResult *result, OrderRound *round)
{
    if (result->timed_out || result->status < 0)
        set_unfinished(round, result->timed_out);
    else if (result->status == EXIT_SKIPPED ||
             (result->status >= EXIT_UNTESTABLE && result->status <= EXIT_NOT_FOUND))
        round->why = g_strdup_printf("The command exited %d.", result->status);
    else
        round->result = result->status ? ORDER_FAIL : ORDER_PASS;
}

static bool followed_plan(const Transcript *transcript, const TestPlan *plan, OrderRound *round)
{
    for (guint i = 0; i < transcript->tests->len; i++) {
        const TestRun *test = transcript_at(transcript, i);
        const char *planned = plan->ids[MIN(i, plan->count)];
        if (g_strcmp0(test->id, planned) == 0)
            continue;
        /* A crash leaves parallel tests waiting and the rest unstarted, which is no reordering. */
        if (test->state == TEST_WAITING)
            round->why = g_strdup("The run ended before the victim's turn.");
        else
            round->problem =
                g_strdup_printf("The order or the names of the tests change between runs, or "
                                "the command does not pass on its arguments: '%s' ran where "
                                "%s was due.",
                                test->id, planned ? planned : "no more");
        return false;
    }
    return true;
}

static bool left_files_out(const Transcript *transcript, const TestPlan *plan, OrderRound *round)
{
    g_autoptr(GHashTable) unloaded = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **file = plan->unloaded; file && *file; file++)
        g_hash_table_add(unloaded, *file);
    for (size_t i = 0; !round->why && i < json_array_size(transcript->files); i++) {
        const char *file = json_text_value(json_array_get(transcript->files, i));
        if (g_hash_table_contains(unloaded, file))
            round->why = g_strdup_printf("%s could not be kept from loading.", file);
    }
    return !round->why;
}

static char *explain_early_end(const TestRun *last, const ProcessResult *result)
{
    if (!last)
        return g_strdup_printf("The command ran no test, and ended with status %d. A wrapper must "
                               "pass on its arguments and its environment.",
                               result->status);
    if (last->state == TEST_RUNNING)
        return g_strdup_printf("'%s' %s before the victim's turn.", last->id,
                               result->timed_out ? "hung" : "crashed");
    return g_strdup_printf("The run ended after '%s', before the victim's turn.", last->id);
}

/* For a runner that reports its tests. A run that strayed from the plan gets a problem. */
static void judge_transcript(const Transcript *transcript, const ProcessResult *result,
                             const TestPlan *plan, OrderRound *round)
{
    if (!followed_plan(transcript, plan, round) || !left_files_out(transcript, plan, round))
        return;
    guint count = transcript->tests->len;
    const char *victim = plan->ids[plan->count - 1];
    const TestRun *last = count ? transcript_at(transcript, count - 1) : NULL;
    for (guint i = 0; plan->stop_at && i < count; i++)
        round->probes_run += g_str_equal(transcript_at(transcript, i)->id, victim);
    if (!last || !g_str_equal(last->id, victim))
        round->why = explain_early_end(last, result);
    else if (last->state == TEST_RUNNING && last->is_deferred && count > 1 &&
             last[-1].is_deferred && !result->timed_out)
        round->why = g_strdup("One of the parallel tests crashed.");
    else
        judge_victim(last, result->timed_out, round);
}

static void tell_slow(const char *id)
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

static bool judge_first(const OrderTask *task, Transcript *transcript, const ProcessResult *result,
                        Log log, OrderRound *round, GError **error)
{
    if (transcript->tests->len && runner_find(transcript->runner)) {
        const TestRun *victim;
        if (!order_read_first_run(transcript, task->suite.argv, task->victim, round, &victim,
                                  error))
            return false;
        if (victim)
            judge_victim(victim, result->timed_out, round);
        else if (result->status)
            round->why = g_strdup_printf(
                "The command ended with status %d, though no test failed. A failure outside the "
                "tests, as in loading a file or setting up a class, cannot be the victim.",
                result->status);
        return true;
    }
    g_autofree char *tail = last_lines(log);
    return fail(error, "the command ended with status %d and ran no test%s.%s%s", result->status,
                transcript->runner
                    ? ""
                    : " of a known runner; for a wrapper around one, give --runner, and for "
                      "another runner, --results or --tests",
                *tail ? " Its output ends:\n" : "", tail);
}

/* Fills in the round, whose result starts as unknown. No test but the victim has a say. */
static bool judge(const OrderTask *task, Transcript *transcript, const ProcessResult *result,
                  Log log, OrderRound *round, GError **error)
{
    round->ran = transcript->tests->len;
    for (guint i = 0; i < transcript->tests->len; i++)
        round->test_seconds += transcript_at(transcript, i)->seconds;
    if (!task->plan.count)
        return judge_first(task, transcript, result, log, round, error);
    if (task->suite.runner->reports_tests) {
        judge_transcript(transcript, result, &task->plan, round);
    } else {
        round->ran = task->plan.count;
        round->test_seconds = NAN;
        round->is_list_unread = transcript->is_list_unread;
        judge_status(result, round);
    }
    if (task->purpose == ORDER_ALONE || task->purpose == ORDER_CHECK_COMMAND)
        round->namesakes = json_incref(transcript->namesakes);
    if (task->purpose == ORDER_FIRST_RUN)
        round->suite = json_incref(task->listed);
    if (task->purpose == ORDER_CHECK_COMMAND) {
        round->command = secrets_masked(task->shell);
        round->output = last_lines(log);
        round->in_order = !round->problem && round->ran == task->plan.count;
        g_clear_pointer(&round->problem, g_free); /* one that strays is merely not printed */
    }
    return true;
}

static void add_step(Iteration *iteration, const OrderRound *round, Attempt attempt)
{
    static const Verdict verdicts[] = { [ORDER_PASS] = VERDICT_GOOD,
                                        [ORDER_FAIL] = VERDICT_BAD,
                                        [ORDER_UNKNOWN] = VERDICT_UNTESTABLE };
    StepResult *step = step_result_new("victim", "test", "test");
    step->is_test = true;
    step_result_set_verdict(step, verdicts[round->result]);
    step->reason = g_strdup(round->problem ? round->problem : round->why);
    step->seconds = iteration->seconds;
    g_array_append_val(step->attempts, attempt);
    g_ptr_array_add(iteration->steps, step);
}

RunEnd order_task_run(const OrderTask *task, const Site *site, Iteration *iteration, GError **error)
{
    Launch launch = { .suite = &task->suite,
                      .plan = task->plan.count ? &task->plan : NULL,
                      .shell = task->shell,
                      .dir = task->scratch,
                      .temporary = task->temporary,
                      .timeout = task->timeout,
                      .output = iteration->spool,
                      .echo = site->on_output,
                      .on_slow = tell_slow,
                      .context = site->context };
    g_autoptr(GTimer) timer = g_timer_new();
    iteration->start_ms = epoch_ms();
    g_auto(WorkFolder) folder = work_folder_open(task->suite.dir);
    ProcessResult result;
    g_autoptr(Transcript) transcript = order_launch(&launch, &result, error);
    iteration->seconds = g_timer_elapsed(timer, NULL);
    if (transcript && result.interrupted)
        return RUN_INTERRUPTED;
    g_auto(OrderRound) round = { task->purpose, ORDER_UNKNOWN, task->topic,
                                 .attempt = task->attempt };
    Log log = spool_since(iteration->spool, 0);
    if (!transcript)
        return RUN_FAILED;
    if (result.status && !work_folder_check(&folder, site->env, result.status, log, error)) {
        g_prefix_error(error, "the tests' command: ");
        return RUN_FAILED;
    }
    if (!judge(task, transcript, &result, log, &round, error))
        return RUN_FAILED;
    if (result.was_held_up && round.result == ORDER_FAIL && task->plan.count) {
        round.result = ORDER_UNKNOWN;
        g_clear_pointer(&round.symptom, g_free);
        round.why = g_strdup("The run was held up while bisector was suspended.");
    }
    order_round_encode(&round, iteration->data);
    add_step(iteration, &round, (Attempt){ result.status, result.timed_out, log });
    return RUN_FINISHED;
}
