#include "src/questions/provoke/state_failures.h"

#include "reports/count/tally.h"
#include "src/model/condition.h"
#include "src/model/message.h"

#include <math.h>

/* A timeout is a hang, and no slowdown, if it took this many times as long as the passes did. */
enum { HANG_FACTOR = 5, LEAST_PASSES = 3 };
enum { MOST_UNJUDGED = 5, LEAST_COPIED_RUNS = 8, LONG_NAPS = 100000 };
/* Of a race's failures, at least so many and one in so many are as quick as a pass. */
enum { LEAST_QUICK = 3, QUICK_ONE_IN = 10 };
enum { FAILURES_OF_A_CHANGE = 3 }; /* at one end, with none at the other */

TimedRuns timed_runs_sum(const TimedRuns runs[STAGES])
{
    return (TimedRuns){ runs[0].count + runs[1].count + runs[2].count,
                        runs[0].seconds + runs[1].seconds + runs[2].seconds };
}

static char *case_signature(const StepResult *step, const char *glob)
{
    for (size_t i = 0; i < case_set_size(step->cases); i++) {
        const Case *item = case_set_at(step->cases, i);
        g_autofree char *label = g_strconcat(step->name, "/", item->name, NULL);
        if (!(item->counts[OUTCOME_FAILED] || item->counts[OUTCOME_ERROR]) ||
            (glob && !glob_matches(glob, item->name) && !glob_matches(glob, label)))
            continue;
        g_autofree char *message = item->message ? message_mask(item->message) : NULL;
        return g_strjoin(": ", item->name, message, NULL);
    }
    return NULL;
}

static Signature step_signature(const StepResult *step, GHashTable *usual_lines)
{
    const Attempt *last = step ? step_result_last_attempt(step) : NULL;
    if (!last)
        return (Signature){ g_intern_string("failed"), .is_silent = true };
    const char *printed = json_get_text(step->data, "message");
    g_autofree char *message = printed ? g_strdup(printed) : case_signature(step, NULL);
    g_autofree char *ending = step_result_describe(step);
    g_autofree char *text =
        message && !last->timed_out
            ? g_strdup(message)
            : g_strjoin(" ", step->name, ending, message ? "after:" : NULL, message, NULL);
    return (Signature){ g_intern_string(text), last->timed_out,
                        !message || g_hash_table_contains(usual_lines, message) };
}

Signature failure_signature(const Iteration *iteration, const char *case_glob,
                            GHashTable *usual_lines)
{
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, NULL);
    const StepResult *failed = NULL;
    for (size_t i = 0; i < steps->len; i++) {
        const StepResult *step = steps->pdata[i];
        g_autofree char *of_case = case_signature(step, case_glob);
        if (of_case)
            return (Signature){ .text = g_intern_string(of_case) };
        bool is_better = !failed || (case_glob && glob_matches(case_glob, step->name));
        failed = step->verdict == VERDICT_BAD && step->is_test && is_better ? step : failed;
    }
    return step_signature(failed, usual_lines);
}

void usual_lines_add(GHashTable *usual_lines, const Iteration *pass)
{
    g_autoptr(GPtrArray) steps = iteration_steps(pass, NULL);
    for (size_t i = 0; i < steps->len; i++) {
        const StepResult *step = steps->pdata[i];
        const Attempt *last =
            step->is_test && step->verdict == VERDICT_GOOD ? step_result_last_attempt(step) : NULL;
        g_auto(GStrv) lines = last ? message_lines(last->log) : NULL;
        for (char **line = lines; line && *line; line++)
            g_hash_table_add(usual_lines, message_mask(g_strstrip(*line)));
    }
}

static ArmFailure *failure_at(const ArmLog *log, size_t index)
{
    return &g_array_index(log->failures, ArmFailure, index);
}

static bool has_signature(const ArmLog *log, const char *signature)
{
    for (size_t i = 0; i < log->failures->len; i++)
        if (failure_at(log, i)->signature == signature)
            return true;
    return false;
}

static bool mentions(const char *text, const char *const *phrases)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    while (*phrases && !strstr(lower, *phrases))
        phrases++;
    return *phrases;
}

static bool is_slowdown(const ProvokeState *state, const ArmLog *log, const ArmFailure *failure)
{
    static const char *const phrases[] = { "timed out", "timeout",  "deadline",
                                           "too slow",  "too long", NULL };
    bool is_known = state->has_match || has_signature(state->logs->pdata[0], failure->signature);
    if (!failure->timed_out && (is_known || !mentions(failure->signature, phrases)))
        return false;
    TimedRuns passes = timed_runs_sum(log->passes), own = timed_runs_sum(failure->runs);
    if (passes.count < LEAST_PASSES && log->only_pauses) {
        passes = timed_runs_sum(((const ArmLog *)state->logs->pdata[0])->passes);
        passes.seconds *= 2;
    }
    return passes.count < LEAST_PASSES ||
           own.seconds / (double)own.count < HANG_FACTOR * passes.seconds / (double)passes.count;
}

/* Whatever only copies show cannot be told from a collision, unless --match names it. Nor can
 * copies that nearly always fail where one alone seldom does. */
static bool is_collision(const ProvokeState *state, const ArmLog *log, const ArmFailure *failure)
{
    if (log->copies < 2)
        return false;
    bool is_known = state->has_match;
    for (size_t i = 0; i < state->logs->len && !is_known; i++) {
        const ArmLog *other = state->logs->pdata[i];
        is_known = other->copies < 2 && has_signature(other, failure->signature);
    }
    const ArmLog *plain = state->logs->pdata[0];
    uint64_t failed = timed_runs_sum(failure->runs).count;
    bool is_constant =
        failed >= LEAST_COPIED_RUNS && failed >= 3 * timed_runs_sum(log->passes).count;
    return !is_known || (is_constant && state->search->n_ends == 1 && log->arm->n_parts == 1 &&
                         counts_rate(arm_total(plain->arm).counts) * log->copies < 0.5);
}

static FailureKind kind_of(const ProvokeState *state, const ArmLog *log, const ArmFailure *failure)
{
    if (log->arm->n_parts && is_slowdown(state, log, failure))
        return FAILURE_SLOWDOWN;
    if (is_collision(state, log, failure))
        return FAILURE_COLLISION;
    return failure->is_set_aside ? FAILURE_OTHER : FAILURE_WANTED;
}

static const char *commonest_signature(const ProvokeState *state)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    const char *commonest = NULL;
    size_t most = 0;
    for (size_t i = 0; i < state->logs->len; i++) {
        const ArmLog *log = state->logs->pdata[i];
        for (size_t k = 0; k < log->failures->len; k++) {
            const ArmFailure *failure = failure_at(log, k);
            if (failure->kind != FAILURE_WANTED)
                continue;
            size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, failure->signature)) +
                           timed_runs_sum(failure->runs).count;
            g_hash_table_insert(counts, (void *)failure->signature, GSIZE_TO_POINTER(count));
            commonest = count > most ? failure->signature : commonest;
            most = MAX(most, count);
        }
    }
    return commonest;
}

/* The bug is what plain runs show. If they show nothing, it is the commonest failure; but between
 * two ends it is the one that tells them apart. */
static void keep_to_one_bug(ProvokeState *state)
{
    const ArmLog *plain = state->logs->pdata[0];
    bool plain_fails = false;
    for (size_t k = 0; k < plain->failures->len; k++)
        plain_fails |= failure_at(plain, k)->kind == FAILURE_WANTED;
    if (state->has_match || (!plain_fails && state->search->n_ends == 2))
        return;
    const char *commonest = plain_fails ? NULL : commonest_signature(state);
    for (size_t i = 1; i < state->logs->len; i++) {
        const ArmLog *log = state->logs->pdata[i];
        for (size_t k = 0; k < log->failures->len; k++) {
            ArmFailure *failure = failure_at(log, k);
            if (failure->kind == FAILURE_WANTED && failure->signature != commonest &&
                !has_signature(plain, failure->signature))
                failure->kind = FAILURE_OTHER;
        }
    }
}

static void count_yields(const ArmLog *log)
{
    Yield *yields[STAGES] = { &log->arm->trial[0], &log->arm->trial[1], &log->arm->fresh };
    for (size_t stage = 0; stage < STAGES; stage++) {
        Yield *yield = yields[stage];
        *yield = (Yield){ { 0, log->passes[stage].count },
                          log->passes[stage].seconds + log->unjudged[stage].seconds };
        for (size_t k = 0; k < log->failures->len; k++) {
            const ArmFailure *failure = failure_at(log, k);
            *(failure->kind == FAILURE_WANTED ? &yield->counts.failed : &yield->counts.passed) +=
                failure->runs[stage].count;
            yield->seconds += failure->runs[stage].seconds;
        }
    }
}

/* If a background step keeps failing, only the failures under it have a result. */
static bool gives_no_result(const ArmLog *log)
{
    const Yield *yields[STAGES] = { &log->arm->trial[0], &log->arm->trial[1], &log->arm->fresh };
    for (size_t stage = 0; stage < STAGES; stage++)
        if (log->unjudged[stage].count >=
            MOST_UNJUDGED + 10 * (log->arm->n_parts ? yields[stage]->counts.passed
                                                    : counts_total(yields[stage]->counts)))
            return true;
    return false;
}

static double mean_seconds(const ArmLog *log)
{
    Yield all = arm_total(log->arm);
    return all.seconds / (double)MAX(counts_total(all.counts), 1);
}

/* Long naps are for a test with long timers, which the strength before them hardly slows. */
static bool must_wait_for_weaker(const ProvokeState *state, const ArmLog *log)
{
    KnobSetting weaker = { log->arm->parts[0].knob, log->arm->parts[0].level - 1 };
    if (log->naps < LONG_NAPS || log->arm->n_parts != 1 || arm_total(log->arm).seconds > 0)
        return false;
    const Arm *arm = provoking_arm(state->search, &weaker, 1);
    return arm && (counts_total(arm_total(arm).counts) < LEAST_PASSES ||
                   mean_seconds(provoke_state_log(state, arm)) >
                       1.5 * mean_seconds(state->logs->pdata[0]));
}

static const char *obstacle_of(const ProvokeState *state, const ArmLog *log)
{
    uint64_t kinds[FAILURE_SLOWDOWN + 1] = { 0 }, unmatched = 0;
    for (size_t k = 0; k < log->failures->len; k++) {
        const ArmFailure *failure = failure_at(log, k);
        kinds[failure->kind] += timed_runs_sum(failure->runs).count;
        unmatched += failure->is_set_aside ? timed_runs_sum(failure->runs).count : 0;
    }
    if (log->naps && state->is_beyond_naps)
        return "naps cannot reach a static program, or one in Go";
    if (gives_no_result(log))
        return "its runs give no result";
    if (!log->arm->n_parts)
        return NULL;
    if (log->text == ((const ArmLog *)state->logs->pdata[0])->text)
        return "it is the plain test";
    if (must_wait_for_weaker(state, log))
        return "it would slow the test too much";
    if (kinds[FAILURE_COLLISION])
        return "copies may collide";
    /* A hang looks like a slowdown until the passes have been timed. */
    if (kinds[FAILURE_SLOWDOWN] >= (timed_runs_sum(log->passes).count < LEAST_PASSES ? 6 : 1))
        return "the slowdown causes timeouts";
    /* A search would count those too, and might follow another bug. */
    if (state->search->n_ends == 2 && kinds[FAILURE_OTHER] > unmatched + kinds[FAILURE_WANTED])
        return "it causes other failures";
    return NULL;
}

/* A pair is no better than its parts. */
static void inherit_obstacle(const ProvokeState *state, ArmLog *log)
{
    for (size_t i = 0; log->arm->n_parts == 2 && i < 2 && !log->obstacle; i++) {
        const Arm *alone = provoking_arm(state->search, &log->arm->parts[i], 1);
        log->obstacle = provoke_state_log(state, alone)->obstacle;
    }
}

void failures_judge(ProvokeState *state)
{
    for (size_t i = 0; i < state->logs->len; i++) {
        const ArmLog *log = state->logs->pdata[i];
        for (size_t k = 0; k < log->failures->len; k++)
            failure_at(log, k)->kind = kind_of(state, log, failure_at(log, k));
        if (!i) /* the others are judged against it */
            count_yields(log);
    }
    keep_to_one_bug(state);
    for (size_t i = 0; i < state->logs->len; i++) {
        ArmLog *log = state->logs->pdata[i];
        count_yields(log);
        log->obstacle = obstacle_of(state, log);
        inherit_obstacle(state, log);
        log->arm->is_barred = log->obstacle;
    }
}

/* By the failures that count under a condition, since those are what its gain rests on. */
static bool is_mostly_silent(const ProvokeState *state, const ArmLog *log)
{
    uint64_t silent = 0;
    for (size_t k = 0; k < log->failures->len; k++) {
        const ArmFailure *failure = failure_at(log, k);
        if (failure->kind == FAILURE_WANTED &&
            g_hash_table_contains(state->silent, failure->signature))
            silent += timed_runs_sum(failure->runs).count;
    }
    return 2 * silent >= arm_total(log->arm).counts.failed;
}

/* Delays that any scheduler may add cannot break a sound test, unless it has a time limit. Then its
 * failures are its slowest runs, which those of a race are not. With two ends, the one that passes
 * shows that the best condition does no other harm either. */
static bool is_shown_to_be_a_race(const ProvokeState *state, const ArmLog *best)
{
    uint64_t failed = 0, quick = 0;
    for (size_t i = 1; i < state->logs->len; i++) {
        const ArmLog *log = state->logs->pdata[i];
        for (size_t k = 0; k < log->failures->len; k++) {
            const ArmFailure *failure = failure_at(log, k);
            bool vouches = state->search->n_ends == 1 ? log->only_delays
                                                      : has_signature(best, failure->signature) &&
                                                            (log == best || log->only_delays);
            if (failure->kind != FAILURE_WANTED || !vouches)
                continue;
            failed += timed_runs_sum(failure->runs).count;
            quick += failure->quick;
        }
    }
    return quick >= LEAST_QUICK && quick * QUICK_ONE_IN >= failed;
}

/* Whether more than one message comes at just one of the ends, under conditions that part them. */
static bool has_several_changes(const ProvokeState *state, const ArmLog *best)
{
    const char *first = NULL;
    for (size_t i = 0; i < state->logs->len; i++) {
        const ArmLog *log = state->logs->pdata[i];
        if (log != best && !provoking_parts_ends(state->search, log->arm))
            continue;
        for (size_t k = 0; k < log->failures->len; k++) {
            const ArmFailure *failure = failure_at(log, k);
            uint64_t old = failure->runs[0].count, new = failure->runs[1].count;
            if (failure->kind != FAILURE_WANTED || (old && new) ||
                (log != best && old + new < FAILURES_OF_A_CHANGE))
                continue;
            if (first && first != failure->signature)
                return true;
            first = failure->signature;
        }
    }
    return false;
}

static bool has_other_failures(const ProvokeState *state, const ArmLog *best)
{
    if (state->search->n_ends == 2)
        return has_several_changes(state, best);
    for (size_t i = 0; i < state->logs->len; i++) {
        const ArmLog *log = state->logs->pdata[i];
        for (size_t k = 0; k < log->failures->len; k++)
            if (failure_at(log, k)->kind == FAILURE_OTHER && !failure_at(log, k)->is_set_aside)
                return true;
    }
    return false;
}

BugDoubt failures_doubt(const ProvokeState *state, const ArmLog *best)
{
    bool plain_fails = arm_total(((const ArmLog *)state->logs->pdata[0])->arm).counts.failed;
    if (state->has_match)
        return BUG_DOUBT_NONE;
    if (is_mostly_silent(state, best))
        return BUG_DOUBT_SILENT;
    if (plain_fails)
        return BUG_DOUBT_NONE;
    return has_other_failures(state, best)      ? BUG_DOUBT_SEVERAL
           : is_shown_to_be_a_race(state, best) ? BUG_DOUBT_NONE
                                                : BUG_DOUBT_CAUSE;
}

bool failure_is_quick(const ProvokeState *state, const ArmLog *log, double seconds)
{
    if (timed_runs_sum(log->passes).count < LEAST_PASSES)
        log = state->logs->pdata[0];
    TimedRuns passes = timed_runs_sum(log->passes);
    if (passes.count < LEAST_PASSES)
        return false;
    double mean = passes.seconds / (double)passes.count;
    return seconds < mean + sqrt(MAX(log->pass_squares / (double)passes.count - mean * mean, 0));
}
