#include "src/questions/provoke/answer.h"

#include "reports/file/record.h"
#include "src/base/text.h"
#include "src/questions/provoke/state_failures.h"

#include <math.h>

enum { FAILURES_TO_EXPECT = 10 }; /* of the command that is suggested */

void provoke_answer_clear(ProvokeAnswer *answer)
{
    g_clear_pointer(&answer->state, provoke_state_free);
    g_clear_pointer(&answer->tried, g_ptr_array_unref);
    g_clear_pointer(&answer->failures, g_array_unref);
    g_free(answer->command);
    log_excerpt_clear(&answer->log);
}

static int fastest_first(const void *a, const void *b)
{
    double left = yield_speed(arm_total((*(ArmLog *const *)a)->arm));
    double right = yield_speed(arm_total((*(ArmLog *const *)b)->arm));
    return (left < right) - (left > right);
}

static int wanted_first(const void *a, const void *b)
{
    const ProvokedFailures *left = a, *right = b;
    return left->kind != right->kind ? (int)left->kind - (int)right->kind
                                     : (left->count < right->count) - (left->count > right->count);
}

static void add_failure(ProvokeAnswer *answer, const ArmLog *log, const ArmFailure *failure)
{
    ProvokedFailures *group = NULL;
    for (size_t i = 0; !group; i++) {
        if (i == answer->failures->len)
            g_array_append_vals(answer->failures,
                                &(ProvokedFailures){ failure->signature, .kind = failure->kind },
                                1);
        ProvokedFailures *each = &g_array_index(answer->failures, ProvokedFailures, i);
        group = each->signature == failure->signature && each->kind == failure->kind ? each : NULL;
    }
    uint64_t count = timed_runs_sum(failure->runs).count;
    group->count += count;
    group->in_plain += log == answer->plain ? count : 0;
    group->condition = count >= group->under_it ? log->text : group->condition;
    group->under_it = MAX(group->under_it, count);
}

static ProvokeOutcome outcome_of(const ProvokeAnswer *answer, const Report *report)
{
    bool has_ended = false;
    for (size_t i = 0; i < json_array_size(report->records); i++)
        has_ended |= record_is(json_array_get(report->records, i), "ended");
    if (answer->best)
        return answer->doubt == BUG_DOUBT_NONE ? PROVOKE_FOUND : PROVOKE_UNCONFIRMED;
    if (answer->plain->obstacle)
        return PROVOKE_UNTESTABLE;
    if (!has_ended)
        return PROVOKE_UNFINISHED;
    return answer->failures->len &&
                   g_array_index(answer->failures, ProvokedFailures, 0).kind == FAILURE_WANTED
               ? PROVOKE_NO_GAIN
               : PROVOKE_NEVER_FAILED;
}

static char *command_for(const ProvokeAnswer *answer, const Report *report)
{
    const json_t *header = report->header;
    Counts counts = answer->best_yield.counts;
    g_autofree char *runs = g_strdup_printf("%.0f", ceil(FAILURES_TO_EXPECT / counts_rate(counts)));
    g_auto(GStrv) steps = report_steps_words(report);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (answer->has_ends)
        g_strv_builder_add_many(words, "bisector", "bisect", json_get_text(header, "old"),
                                json_get_text_or(header, "new", ""), NULL);
    else
        g_strv_builder_add_many(words, "bisector", "run", "-n", runs, NULL);
    g_strv_builder_add_many(words, "--condition", answer->best->text, NULL);
    static const char *const criteria[] = { "--match", "--case" };
    for (size_t i = 0; answer->has_ends && i < G_N_ELEMENTS(criteria); i++) {
        const char *value = json_get_text(report_options(report), criteria[i] + strlen("--"));
        if (value)
            g_strv_builder_add_many(words, criteria[i], value, NULL);
    }
    g_strv_builder_addv(words, (const char **)steps);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return shell_join((const char *const *)argv);
}

/* The commonest under that condition, of the kind that matters most; or NULL. */
static const ArmFailure *leading_failure(const ProvokeAnswer *answer, const ArmLog *log)
{
    const ArmFailure *best = NULL;
    for (size_t i = 0; i < log->failures->len; i++) {
        const ArmFailure *each = &g_array_index(log->failures, ArmFailure, i);
        if (each->kind == g_array_index(answer->failures, ProvokedFailures, 0).kind &&
            (!best || timed_runs_sum(each->runs).count > timed_runs_sum(best->runs).count))
            best = each;
    }
    return best;
}

static bool read_log(ProvokeAnswer *answer, const Report *report, GError **error)
{
    const ArmLog *log = answer->best;
    const ArmFailure *failure = log ? leading_failure(answer, log) : NULL;
    for (size_t i = 0; !failure && i < answer->state->logs->len; i++) {
        log = answer->state->logs->pdata[i];
        failure = leading_failure(answer, log);
    }
    if (!failure)
        return true;
    const char *match = json_get_text(report_options(report), "match");
    g_autoptr(GRegex) signature = match ? regex_compile(match, NULL) : NULL;
    Criteria criteria = { json_get_text(report_options(report), "case"), .signature = signature };
    answer->log_condition = log->text;
    return log_excerpt_read(&answer->log, report, failure->example,
                            failure->is_set_aside ? &(Criteria){ 0 } : &criteria, READING_FAIL,
                            error);
}

bool provoke_answer_read(ProvokeAnswer *answer, const Report *report, GError **error)
{
    ProvokeState *state = provoke_state_new(report->header, report->settings, report, error);
    if (!state)
        return false;
    const Arm *winner = provoking_winner(state->search);
    *answer = (ProvokeAnswer){ state,
                               report->path,
                               .has_ends = state->search->n_ends == 2,
                               .plain = state->logs->pdata[0],
                               .best = winner ? provoke_state_log(state, winner) : NULL,
                               .tried = g_ptr_array_new(),
                               .failures = g_array_new(false, false, sizeof(ProvokedFailures)) };
    for (size_t i = 0; i < state->logs->len; i++) {
        ArmLog *log = state->logs->pdata[i];
        if (arm_total(log->arm).seconds > 0)
            g_ptr_array_add(answer->tried, log);
        for (size_t k = 0; k < log->failures->len; k++)
            add_failure(answer, log, &g_array_index(log->failures, ArmFailure, k));
    }
    g_ptr_array_sort(answer->tried, fastest_first);
    g_array_sort(answer->failures, wanted_first);
    answer->doubt = winner ? failures_doubt(state, answer->best) : BUG_DOUBT_NONE;
    answer->outcome = outcome_of(answer, report);
    if (winner) {
        answer->best_yield = answer->has_ends ? arm_total(winner) : winner->fresh;
        answer->command = command_for(answer, report);
    }
    return read_log(answer, report, error);
}

static json_t *interval_json(Interval interval)
{
    return json_pack("[oo]", json_finite(interval.low), json_finite(interval.high));
}

static json_t *yield_json(Yield yield)
{
    return json_pack(
        "{sI sI so so so so}", "runs", (json_int_t)counts_total(yield.counts), "failed",
        (json_int_t)yield.counts.failed, "rate", json_finite(counts_rate(yield.counts)), "interval",
        interval_json(rate_interval(yield.counts, 0.95)), "seconds", json_finite(yield.seconds),
        "failures_per_second", json_finite(yield_speed(yield)));
}

static json_t *condition_json(const ProvokeAnswer *answer, const ArmLog *log, Yield yield)
{
    json_t *json = yield_json(yield);
    g_auto(GStrv) parts = g_strsplit(g_str_equal(log->text, "plain") ? "" : log->text, ",", -1);
    json_object_set_new(json, "conditions", json_from_strv((const char *const *)parts));
    if (log->obstacle)
        json_object_set_new(json, "unusable", json_string(log->obstacle));
    for (size_t end = 0; answer->has_ends && end < 2; end++)
        json_object_set_new(json, end ? "new" : "old", yield_json(log->arm->trial[end]));
    return json;
}

json_t *provoke_answer_to_json(const void *data)
{
    static const char *const outcomes[] = { "found",      "no-gain",    "never-failed",
                                            "untestable", "unfinished", "unconfirmed" };
    static const char *const kinds[] = { "wanted", "other", "collision", "slowdown" };
    static const char *const doubts[] = { "none", "silent", "several", "cause" };
    const ProvokeAnswer *answer = data;
    Yield plain = arm_total(answer->plain->arm);
    bool is_found = answer->outcome == PROVOKE_FOUND;
    json_t *json =
        json_pack("{si ss ss so sI so so so s[] s[] sO?}", "schema", 1, "kind", "provoke",
                  "outcome", outcomes[answer->outcome], "report", json_text(answer->report), "runs",
                  (json_int_t)answer->state->runs, "best",
                  is_found ? condition_json(answer, answer->best, answer->best_yield) : json_null(),
                  "plain", condition_json(answer, answer->plain, plain), "command",
                  json_text(is_found ? answer->command : NULL), "tried", "failures", "left_out",
                  json_object_get(answer->state->catalogue, "left_out"));
    json_object_set_new(json, "failing_log", log_excerpt_to_json(&answer->log));
    if (answer->outcome == PROVOKE_UNCONFIRMED) {
        json_object_set_new(json, "candidate",
                            condition_json(answer, answer->best, answer->best_yield));
        json_object_set_new(json, "doubt", json_string(doubts[answer->doubt]));
    }
    if (answer->best) {
        json_object_set_new(json, "gain",
                            plain.counts.failed
                                ? json_finite(yield_speed(answer->best_yield) / yield_speed(plain))
                                : json_null());
        json_object_set_new(json, "gain_interval",
                            interval_json(yield_gain(answer->best_yield, plain)));
    }
    for (size_t i = 0; i < answer->tried->len; i++) {
        const ArmLog *log = answer->tried->pdata[i];
        json_append_at(json, "tried", condition_json(answer, log, arm_total(log->arm)));
    }
    for (size_t i = 0; i < answer->failures->len; i++) {
        const ProvokedFailures *group = &g_array_index(answer->failures, ProvokedFailures, i);
        json_append_at(json, "failures",
                       json_pack("{so ss sI sI so}", "message", json_text(group->signature), "kind",
                                 kinds[group->kind], "count", (json_int_t)group->count, "in_plain",
                                 (json_int_t)group->in_plain, "mostly_under",
                                 json_text(group->condition)));
    }
    return json;
}
