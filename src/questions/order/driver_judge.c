#include "src/questions/order/driver_judge.h"

enum { EXIT_UNTESTABLE = 125, EXIT_NOT_FOUND = 127 };

static void set_unfinished(OrderRound *round, bool timed_out)
{
    round->result = ORDER_FAIL;
    round->symptom = g_strdup(timed_out ? "hangs" : "crashes");
}

void order_judge_victim(const TestRun *victim, bool timed_out, OrderRound *round)
{
    if (victim->state == TEST_RUNNING)
        set_unfinished(round, timed_out);
    else if (victim->state == TEST_PASSED || victim->state == TEST_FAILED)
        round->result = victim->state == TEST_PASSED ? ORDER_PASS : ORDER_FAIL;
    else
        round->why = g_strdup("The victim was skipped.");
}

void order_judge_status(const ProcessResult *result, OrderRound *round)
{
    if (result->timed_out || result->status < 0)
        set_unfinished(round, result->timed_out);
    else if (result->status >= EXIT_UNTESTABLE && result->status <= EXIT_NOT_FOUND)
        round->why = g_strdup_printf("The command exited %d.", result->status);
    else
        round->result = result->status ? ORDER_FAIL : ORDER_PASS;
}

static bool followed_plan(const Transcript *transcript, const TestPlan *plan, OrderRound *round)
{
    for (guint i = 0; i < transcript->tests->len; i++) {
        const TestRun *test = transcript_at(transcript, i);
        const char *planned = i < plan->tests->len ? plan_at(plan, i)->id : NULL;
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

void order_judge_transcript(const Transcript *transcript, const ProcessResult *result,
                            const TestPlan *plan, OrderRound *round)
{
    if (!followed_plan(transcript, plan, round))
        return;
    guint count = transcript->tests->len;
    const char *victim = plan_at(plan, plan->tests->len - 1)->id;
    const TestRun *last = count ? transcript_at(transcript, count - 1) : NULL;
    for (guint i = 0; plan->stop_at && i < count; i++)
        round->probes_run += g_str_equal(transcript_at(transcript, i)->id, victim);
    if (!last || !g_str_equal(last->id, victim))
        round->why = explain_early_end(last, result);
    else if (last->state == TEST_RUNNING && count > 1 && last[-1].is_deferred && !result->timed_out)
        round->why = g_strdup("One of the parallel tests crashed.");
    else
        order_judge_victim(last, result->timed_out, round);
}
