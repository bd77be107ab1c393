#include "src/questions/order/driver_judge.h"

enum { EXIT_UNTESTABLE = 125, EXIT_NOT_FOUND = 127 };

static void set_result(json_t *data, const char *result, const char *symptom)
{
    json_object_set_new(data, "result", json_string(result));
    if (symptom)
        json_object_set_new(data, "symptom", json_string(symptom));
}

/* Takes `text`. */
static void set_unknown(json_t *data, const char *key, json_t *text)
{
    set_result(data, "unknown", NULL);
    json_object_set_new(data, key, text);
}

void order_judge_victim(const TestRun *victim, bool timed_out, json_t *data)
{
    if (victim->state == TEST_RUNNING)
        set_result(data, "fail", timed_out ? "hangs" : "crashes");
    else if (victim->state == TEST_PASSED || victim->state == TEST_FAILED)
        set_result(data, victim->state == TEST_PASSED ? "pass" : "fail", NULL);
    else
        set_unknown(data, "why", json_string("The victim was skipped."));
}

void order_judge_status(const ProcessResult *result, const TestPlan *plan, json_t *data)
{
    json_object_set_new(data, "ran", json_integer(plan->tests->len));
    if (result->timed_out || result->status < 0)
        set_result(data, "fail", result->timed_out ? "hangs" : "crashes");
    else if (result->status >= EXIT_UNTESTABLE && result->status <= EXIT_NOT_FOUND)
        set_unknown(data, "why", json_sprintf("The command exited %d.", result->status));
    else
        set_result(data, result->status ? "fail" : "pass", NULL);
}

static bool followed_plan(const Transcript *transcript, const TestPlan *plan, json_t *data)
{
    for (guint i = 0; i < transcript->tests->len; i++) {
        const TestRun *test = transcript_at(transcript, i);
        const char *planned = i < plan->tests->len ? plan_at(plan, i)->id : NULL;
        if (g_strcmp0(test->id, planned) == 0)
            continue;
        /* A crash leaves parallel tests waiting and the rest unstarted, which is no reordering. */
        if (test->state == TEST_WAITING)
            set_unknown(data, "why", json_string("The run ended before the victim's turn."));
        else
            set_unknown(data, "problem",
                        json_sprintf("The order or the names of the tests change between runs, or "
                                     "the command does not pass on its arguments: '%s' ran where "
                                     "%s was due.",
                                     test->id, planned ? planned : "no more"));
        return false;
    }
    return true;
}

static json_t *explain_early_end(const TestRun *last, const ProcessResult *result)
{
    if (!last)
        return json_sprintf("The command ran no test, and ended with status %d. A wrapper must "
                            "pass on its arguments and its environment.",
                            result->status);
    if (last->state == TEST_RUNNING)
        return json_sprintf("'%s' %s before the victim's turn.", last->id,
                            result->timed_out ? "hung" : "crashed");
    return json_sprintf("The run ended after '%s', before the victim's turn.", last->id);
}

void order_judge_transcript(const Transcript *transcript, const ProcessResult *result,
                            const TestPlan *plan, json_t *data)
{
    order_count_tests(transcript, data);
    if (!followed_plan(transcript, plan, data))
        return;
    guint count = transcript->tests->len, probes_run = 0;
    const char *victim = plan_at(plan, plan->tests->len - 1)->id;
    const TestRun *last = count ? transcript_at(transcript, count - 1) : NULL;
    for (guint i = 0; i < count; i++)
        probes_run += g_str_equal(transcript_at(transcript, i)->id, victim);
    if (plan->stop_at)
        json_object_set_new(data, "probes_run", json_integer(probes_run));
    if (!last || !g_str_equal(last->id, victim))
        set_unknown(data, "why", explain_early_end(last, result));
    else if (last->state == TEST_RUNNING && count > 1 && last[-1].is_deferred && !result->timed_out)
        set_unknown(data, "why", json_string("One of the parallel tests crashed."));
    else
        order_judge_victim(last, result->timed_out, data);
}

void order_count_tests(const Transcript *transcript, json_t *data)
{
    double seconds = 0;
    for (guint i = 0; i < transcript->tests->len; i++)
        seconds += transcript_at(transcript, i)->seconds;
    json_object_set_new(data, "ran", json_integer(transcript->tests->len));
    json_object_set_new(data, "test_seconds", json_real(seconds));
}
