#include "src/questions/provoke/state.h"

#include "reports/count/judge.h"
#include "src/base/error.h"
#include "src/model/condition.h"
#include "src/questions/provoke/state_failures.h"

enum { MOST_SETTINGS = 512, MOST_ARMS = 2048, MOST_SIGNATURES = 32, RUNS_TO_DOUBT_BASE = 5 };
enum { PASSES_TO_READ = 50 }; /* for what a pass prints */
/* A doubt of the cause gets so many failures, in at most this share of all the time. */
enum { FAILURES_TO_TIME = 20 };
static const double TIMING_SHARE = 0.75;

static void arm_log_free(void *log)
{
    g_array_unref(((ArmLog *)log)->failures);
    g_free(log);
}

void provoke_state_free(ProvokeState *state)
{
    g_clear_pointer(&state->search, provoking_free);
    g_ptr_array_unref(state->logs);
    json_decref(state->catalogue);
    json_decref(state->unreached);
    g_hash_table_unref(state->silent);
    g_hash_table_unref(state->usual_lines);
    g_free(state);
}

static const json_t *levels_of(const ProvokeState *state, size_t knob)
{
    return json_object_get(json_array_get(json_object_get(state->catalogue, "knobs"), knob),
                           "levels");
}

static const char *level_text(const ProvokeState *state, KnobSetting setting)
{
    return json_text_value(json_array_get(levels_of(state, setting.knob), setting.level));
}

static const json_t *base_at(const ProvokeState *state, size_t index)
{
    return json_array_get(json_object_get(state->catalogue, "bases"), index);
}

static bool only_delays(const ProvokeState *state, const Arm *arm)
{
    static const char *const delays[] = { "naps=", "pauses=", "cores=", "cpu=", "nice=" };
    size_t count = 0;
    for (size_t i = 0; i < arm->n_parts; i++)
        for (size_t k = 0; k < G_N_ELEMENTS(delays); k++)
            count += g_str_has_prefix(level_text(state, arm->parts[i]), delays[k]);
    return count == arm->n_parts;
}

/* Here naps need not reach everything, since they are chosen only if they bring failures. */
static void describe_arm(const ProvokeState *state, ArmLog *log)
{
    const Arm *arm = log->arm;
    g_autoptr(GString) text = g_string_new(json_text_value(base_at(state, state->base)));
    for (size_t i = 0; i < arm->n_parts; i++)
        g_string_append_printf(text, ",%s", level_text(state, arm->parts[i]));
    g_autoptr(Condition) condition = condition_parse(text->str, NULL);
    log->text = g_intern_string(text->str);
    if (!condition)
        return;
    log->copies = condition->strength[STRESS_COPIES];
    log->naps = condition->strength[STRESS_NAPS];
    log->only_pauses = arm->n_parts == 1 && condition->strength[STRESS_PAUSES];
    log->only_delays = only_delays(state, arm);
    if (log->naps && !state->is_beyond_naps)
        json_object_update(condition->unreached, state->unreached);
    log->text = condition_text(condition);
}

static ArmLog *arm_log_new(const ProvokeState *state, Arm *arm)
{
    ArmLog *log = g_new(ArmLog, 1);
    *log = (ArmLog){ arm, .failures = g_array_new(false, false, sizeof(ArmFailure)) };
    describe_arm(state, log);
    return log;
}

static void add_missing_logs(ProvokeState *state)
{
    while (state->logs->len < state->search->arms->len)
        g_ptr_array_add(state->logs,
                        arm_log_new(state, state->search->arms->pdata[state->logs->len]));
}

const ArmLog *provoke_state_log(const ProvokeState *state, const Arm *arm)
{
    unsigned index = 0;
    g_ptr_array_find(state->search->arms, arm, &index);
    return state->logs->pdata[index];
}

static void take_base(ProvokeState *state, size_t base)
{
    g_autoptr(Provoking) before = state->search;
    state->search = provoking_new(before->knobs, before->n_knobs, before->n_ends);
    state->base = base;
    g_ptr_array_set_size(state->logs, 0);
    add_missing_logs(state);
}

static ArmLog *log_of(ProvokeState *state, const json_t *data)
{
    const json_t *numbers = json_object_get(data, "arm");
    size_t base = json_get_int(data, "base"), n_parts = MIN(json_array_size(numbers) / 2, 2);
    if (base > state->base && base_at(state, base))
        take_base(state, base);
    KnobSetting parts[2];
    for (size_t i = 0; i < n_parts; i++)
        parts[i] = (KnobSetting){ json_integer_value(json_array_get(numbers, 2 * i)),
                                  json_integer_value(json_array_get(numbers, 2 * i + 1)) };
    const Arm *arm = base == state->base && state->logs->len < MOST_ARMS
                         ? provoking_arm(state->search, parts, n_parts)
                         : NULL;
    add_missing_logs(state);
    return arm ? (ArmLog *)provoke_state_log(state, arm) : NULL;
}

/* Messages that differ every time must not make the list grow for ever. */
static ArmFailure *failure_of(ArmLog *log, const json_t *data, bool is_set_aside)
{
    ArmFailure wanted = { g_intern_string(json_get_text_or(data, "signature", "failed")),
                          json_get_bool(data, "timed_out"), .is_set_aside = is_set_aside };
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < log->failures->len; i++) {
            ArmFailure *failure = &g_array_index(log->failures, ArmFailure, i);
            if (failure->signature == wanted.signature && failure->is_set_aside == is_set_aside)
                return failure;
        }
        if (log->failures->len >= MOST_SIGNATURES)
            wanted.signature = g_intern_string("(further messages)");
    }
    g_array_append_val(log->failures, wanted);
    return &g_array_index(log->failures, ArmFailure, log->failures->len - 1);
}

double provoke_setup_seconds(const Iteration *iteration)
{
    double seconds = 0;
    for (size_t i = 0; i < iteration->steps->len; i++) {
        const StepResult *step = iteration->steps->pdata[i];
        if (g_str_equal(step->class_name, "build") || g_str_equal(step->class_name, "flash") ||
            json_get_bool(step->data, "once"))
            seconds += step->seconds;
    }
    return seconds;
}

static void note_unreached(StepResult *step, const char *round G_GNUC_UNUSED, void *context)
{
    ProvokeState *state = context;
    json_t *names = json_object_get(step->data, NO_NAPS_KEY);
    if (!names || json_object_size(state->unreached) >= MOST_UNREACHED)
        return;
    /* Earlier versions named no program. */
    state->is_beyond_naps |= json_is_true(names) || json_get_bool(step->data, NO_NAPS_AT_ALL_KEY);
    json_object_update(state->unreached, names);
    for (size_t i = 0; i < state->logs->len; i++)
        describe_arm(state, state->logs->pdata[i]);
}

static double test_seconds(const Iteration *iteration)
{
    return MAX(iteration->seconds - provoke_setup_seconds(iteration), 1e-6);
}

static void add_runs(ProvokeState *state, const Iteration *like, uint64_t first, uint64_t count)
{
    const json_t *data = like->data;
    state->runs += count;
    ArmLog *log = count ? log_of(state, data) : NULL;
    if (!log)
        return;
    iteration_walk(like, NULL, note_unreached, state);
    Reading reading = reading_from_name(json_get_text(data, "result"));
    TimedRuns *runs = reading == READING_PASS ? log->passes : log->unjudged;
    if (reading == READING_FAIL || json_get_text(data, "signature")) {
        ArmFailure *failure = failure_of(log, data, reading != READING_FAIL);
        failure->example = failure->example ? failure->example : first;
        failure->quick += json_get_bool(data, "quick") ? count : 0;
        if (json_get_bool(data, "silent"))
            g_hash_table_add(state->silent, (void *)failure->signature);
        runs = failure->runs;
    }
    runs += state->search->n_ends == 2     ? json_get_bool(data, "new")
            : json_get_bool(data, "fresh") ? FRESH
                                           : 0;
    if (reading == READING_PASS)
        log->pass_squares += (double)count * test_seconds(like) * test_seconds(like);
    runs->count += count;
    runs->seconds += (double)count * test_seconds(like);
}

void provoke_state_add(ProvokeState *state, const Iteration *iteration)
{
    add_runs(state, iteration, iteration->number, 1);
    failures_judge(state);
}

static bool add_batch(const Iteration *like, const Spans *numbers, void *state,
                      GError **error G_GNUC_UNUSED)
{
    add_runs(state, like, numbers->len ? spans_at(numbers, 0).first : 0, spans_count(numbers));
    return true;
}

ProvokeState *provoke_state_new(const json_t *header, const json_t *settings, const Report *report,
                                GError **error)
{
    g_autoptr(ProvokeState) state = g_new(ProvokeState, 1);
    *state =
        (ProvokeState){ json_incref(json_object_get(settings, CATALOGUE_KEY)),
                        .has_match = json_get_text(json_object_get(settings, "options"), "match"),
                        .logs = g_ptr_array_new_with_free_func(arm_log_free),
                        .unreached = json_object(),
                        .silent = g_hash_table_new(NULL, NULL),
                        .usual_lines =
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    g_autoptr(GArray) knobs = g_array_new(false, false, sizeof(Knob));
    size_t i, n_settings = 0;
    const json_t *entry;
    json_array_foreach (json_object_get(state->catalogue, "knobs"), i, entry) {
        Knob knob = { json_array_size(levels_of(state, i)), json_get_int(entry, "usual") };
        g_array_append_val(knobs, knob);
        n_settings += MAX(knob.levels, 1);
    }
    if (n_settings > MOST_SETTINGS)
        return fail_null(error, "more conditions than the limit of %d", MOST_SETTINGS);
    state->search =
        provoking_new((Knob *)knobs->data, knobs->len, json_get_text(header, "old") ? 2 : 1);
    add_missing_logs(state);
    if (report && !report_each_batch(report, add_batch, state, error))
        return NULL;
    failures_judge(state);
    return g_steal_pointer(&state);
}

/* The test may need a background step, such as a server, or a value for a swept variable. So it
 * must first pass once without them. */
static bool is_base_in_doubt(ProvokeState *state, size_t *end)
{
    const ArmLog *plain = state->logs->pdata[0];
    if (timed_runs_sum(plain->passes).count || !base_at(state, state->base + 1))
        return false;
    for (*end = 0; *end < state->search->n_ends; ++*end)
        if (counts_total(plain->arm->trial[*end].counts) + plain->unjudged[*end].count <
            RUNS_TO_DOUBT_BASE)
            return true;
    *end -= 1;
    take_base(state, state->base + 1);
    failures_judge(state);
    return false;
}

/* A few failures may part two ends, and yet be too few to tell a race from a time limit. */
static ProvokingRun run_to_settle_doubt(const ProvokeState *state)
{
    const Arm *winner = state->search->n_ends == 2 ? provoking_winner(state->search) : NULL;
    const ArmLog *log = winner ? provoke_state_log(state, winner) : NULL;
    if (!log || failures_doubt(state, log) != BUG_DOUBT_CAUSE)
        return (ProvokingRun){ 0 };
    double seconds = 0;
    for (size_t i = 0; i < state->search->arms->len; i++)
        seconds += arm_total(state->search->arms->pdata[i]).seconds;
    Yield own = arm_total(winner);
    bool goes_on = own.counts.failed < FAILURES_TO_TIME && own.seconds < TIMING_SHARE * seconds;
    size_t end = counts_rate(winner->trial[1].counts) > counts_rate(winner->trial[0].counts);
    return (ProvokingRun){ goes_on ? log->arm : NULL, end, false };
}

json_t *provoke_state_next(ProvokeState *state, size_t *end, bool must_choose)
{
    bool is_in_doubt = is_base_in_doubt(state, end);
    ProvokingRun run = is_in_doubt ? (ProvokingRun){ state->search->arms->pdata[0], *end, false }
                                   : provoking_next(state->search, *end, must_choose);
    add_missing_logs(state);
    run = run.arm ? run : run_to_settle_doubt(state);
    if (!run.arm)
        return NULL;
    *end = run.end;
    json_t *numbers = json_array();
    for (size_t i = 0; i < run.arm->n_parts; i++) {
        json_array_append_new(numbers, json_integer((json_int_t)run.arm->parts[i].knob));
        json_array_append_new(numbers, json_integer((json_int_t)run.arm->parts[i].level));
    }
    return json_pack("{so so sI sb}", "condition",
                     json_text(provoke_state_log(state, run.arm)->text), "arm", numbers, "base",
                     (json_int_t)state->base, state->search->n_ends == 2 ? "new" : "fresh",
                     run.end || run.is_fresh);
}

void provoke_state_label(ProvokeState *state, Iteration *iteration, Reading reading,
                         const char *case_glob)
{
    json_object_set_new(iteration->data, "result", json_string(reading_name(reading)));
    if (reading == READING_PASS && state->passes_read < PASSES_TO_READ) {
        state->passes_read++;
        usual_lines_add(state->usual_lines, iteration);
    }
    if (reading != READING_FAIL && reading != READING_SET_ASIDE)
        return;
    if (reading == READING_SET_ASIDE &&
        steps_verdict(iteration->steps, NULL, VERDICT_BAD) != VERDICT_BAD)
        return;
    Signature signature = failure_signature(iteration, case_glob, state->usual_lines);
    const ArmLog *log = log_of(state, iteration->data);
    json_object_set_new(iteration->data, "signature", json_text(signature.text));
    if (signature.timed_out)
        json_object_set_new(iteration->data, "timed_out", json_true());
    if (signature.is_silent)
        json_object_set_new(iteration->data, "silent", json_true());
    if (log && failure_is_quick(state, log, test_seconds(iteration)))
        json_object_set_new(iteration->data, "quick", json_true());
}
