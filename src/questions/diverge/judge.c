#include "src/questions/diverge/judge.h"

#include "reports/render/figure.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/parse.h"
#include "src/base/process.h"

#include <math.h>

#define QUICK_LIMIT 0.025
enum {
    MARGIN = 4,          /* a timeout is at least this many times the other side's limit */
    LONG_TRACE = 2000,   /* values; such inputs are costly */
    CAREFUL_REPEATS = 8, /* once a version is known to vary */
    PROOF_REPEATS = 24,  /* a fair coin passes one time in 10^14 */
};
enum { COMMAND_SECONDS = 60, MAX_OUTPUT = 1000 };

static void judged_free(void *pointer)
{
    Judged *judged = pointer;
    g_free(judged->input);
    trace_free(judged->traces[OLD]);
    trace_free(judged->traces[NEW]);
    g_free(judged);
}

static bool write_values(const char *path, const GPtrArray *values, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < values->len; i++)
        g_string_append_c(g_string_append(text, values->pdata[i]), '\n');
    return file_write(path, text->str, text->len, error);
}

static void keep_output(const char *bytes, size_t length, void *context)
{
    GString *output = context;
    g_string_append_len(output, bytes, (gssize)MIN(length, MAX_OUTPUT - output->len));
}

/* Asks --compare-with, which gets two files with a value on each line. */
static bool user_accepts(GPtrArray *const values[SIDES], void *context)
{
    Judge *judge = context;
    g_autofree char *old = g_build_filename(judge->pair->scratch, "old.trace", NULL);
    g_autofree char *new = g_build_filename(judge->pair->scratch, "new.trace", NULL);
    /* A script that reads $1 itself gets the files that way; a plain command, as arguments. */
    bool reads_them = g_regex_match_simple("\\$\\{?[12@*]", judge->user_command, G_REGEX_RAW, 0);
    g_autofree char *script = g_strconcat(judge->user_command, reads_them ? "" : " \"$@\"", NULL);
    g_autoptr(GString) output = g_string_new(NULL);
    Process process = { .child.argv = (const char *[]){ "sh", "-c", script, "sh", old, new, NULL },
                        .timeout = COMMAND_SECONDS,
                        .kill_timeout = 1,
                        .on_output = keep_output,
                        .context = output };
    ProcessResult result;
    if (judge->user_error || !write_values(old, values[OLD], &judge->user_error) ||
        !write_values(new, values[NEW], &judge->user_error) ||
        !process_run(&process, &result, &judge->user_error))
        return true;
    if (result.interrupted || result.timed_out || (result.status != 0 && result.status != 1))
        error_set(&judge->user_error, "--compare-with must exit 0 or 1, but gave %d: %s",
                  result.status, g_strstrip(output->str));
    return result.status != 1;
}

void judge_init(Judge *judge, VersionPair *pair, const json_t *options)
{
    double limit = json_get_number(options, "call-timeout");
    limit = limit > 0 ? MIN(limit, 86400) : 86400;
    *judge = (Judge){
        .pair = pair,
        .rules = { .pairing = pair->pairing,
                   .must = parse_choice(json_get_text(options, "compare"),
                                        "equal|less|greater|at-most|at-least", NULL),
                   .tolerance = json_get_number(options, "tolerance"),
                   .ignores_effects = pair->suite && !pair->outlines[OLD],
                   .has_guessed_types = pair->has_guessed_types,
                   .context = judge },
        .user_command = json_get_text(options, "compare-with"),
        .limit = limit,
        .quick_limit = MIN(limit, QUICK_LIMIT),
        .next_stopped_check = 1,
    };
    if (judge->user_command)
        judge->rules.accepts = user_accepts;
}

static double long_limit(const Judge *judge)
{
    return MAX(judge->limit, MARGIN * judge->quick_limit);
}

static Figure call_verb(double limit)
{
    return figure("call %.0f", ceil(limit * 1000));
}

static Trace *ask_one(Judge *judge, TraceSide side, const char *verb, double limit,
                      const char *input, GError **error)
{
    if (!judge->pair->adapters[side])
        return trace_copy(g_hash_table_lookup(judge->pair->suite->traces, input));
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_autoptr(GPtrArray) answers = trace_array_new();
    g_ptr_array_add(inputs, (char *)input);
    AdapterRequest request = { verb, inputs, limit, 0 };
    return adapters_ask((Adapter *[]){ judge->pair->adapters[side], NULL }, &request,
                        (GPtrArray *[]){ answers, NULL }, error)
               ? g_ptr_array_steal_index(answers, 0)
               : NULL;
}

Trace *judge_ask(Judge *judge, TraceSide side, const char *verb, const char *input, GError **error)
{
    return ask_one(judge, side, verb, long_limit(judge), input, error);
}

static Trace *call_one(Judge *judge, TraceSide side, const char *input, double limit,
                       GError **error)
{
    return ask_one(judge, side, call_verb(limit).text, limit, input, error);
}

static bool call_again(Judge *judge, Judged *judged, TraceSide side, double limit, GError **error)
{
    Trace *trace = call_one(judge, side, judged->input, limit, error);
    if (trace) {
        trace_free(judged->traces[side]);
        judged->traces[side] = trace;
    }
    return trace;
}

static bool call_both(Judge *judge, const GPtrArray *inputs, double limit, gint64 deadline,
                      GPtrArray *const traces[SIDES], GError **error)
{
    for (unsigned i = 0; judge->pair->suite && i < inputs->len; i++)
        g_ptr_array_add(traces[OLD], ask_one(judge, OLD, "", 0, inputs->pdata[i], NULL));
    Figure verb = call_verb(limit);
    return adapters_ask(judge->pair->adapters,
                        &(AdapterRequest){ verb.text, inputs, limit, deadline }, traces, error);
}

/* If many inputs miss the quick limit, the function may just be slow: now and then, wait. */
static bool settle_both_stopped(Judge *judge, Judged *judged, GError **error)
{
    judge->n_stopped++;
    if (judge->n_stopped < judge->next_stopped_check || 10 * judge->n_stopped < judge->n_cases ||
        judge->quick_limit >= judge->limit)
        return true;
    judge->next_stopped_check = 8 * judge->n_stopped;
    if (!call_again(judge, judged, OLD, judge->limit, error))
        return false;
    if (trace_was_stopped(judged->traces[OLD]))
        return true;
    judge->quick_limit = MIN(MARGIN * judge->quick_limit, judge->limit);
    judge->next_stopped_check = judge->n_stopped + 1;
    return call_again(judge, judged, NEW, MARGIN * judge->limit, error);
}

/* The long wait is spared when that side has hung before and the other is done in no time. */
static bool settle_lone_timeout(Judge *judge, Judged *judged, TraceSide slow, GError **error)
{
    unsigned count = judge->is_shrinking ? 3 : ++judge->n_lone_timeouts;
    bool is_spot_check = count <= 2 || count == 8 || count % 64 == 0;
    if (judge->proven_stop[slow] != END_RETURN && !is_spot_check) {
        g_autoptr(Trace) other =
            call_one(judge, !slow, judged->input, judge->quick_limit / MARGIN, error);
        if (!other)
            return false;
        if (!trace_was_stopped(other)) {
            judged->traces[slow]->ending = judge->proven_stop[slow];
            return true;
        }
    }
    if (!call_again(judge, judged, slow, long_limit(judge), error))
        return false;
    judged->was_awaited = true;
    if (trace_was_stopped(judged->traces[slow]))
        judge->proven_stop[slow] = judged->traces[slow]->ending;
    return true;
}

static bool settle_timeouts(Judge *judge, Judged *judged, GError **error)
{
    bool old_stopped = trace_was_stopped(judged->traces[OLD]);
    bool new_stopped = trace_was_stopped(judged->traces[NEW]);
    if (old_stopped && new_stopped)
        return judge->is_shrinking || settle_both_stopped(judge, judged, error);
    TraceSide slow = old_stopped ? OLD : NEW;
    return judged->traces[slow]->ending != END_TIMEOUT ||
           settle_lone_timeout(judge, judged, slow, error);
}

static void compare(Judge *judge, Judged *judged)
{
    const Trace *old = judged->traces[OLD];
    const Trace *new = judged->traces[NEW];
    Difference *found = &judged->difference;
    if (!judge->pair->is_single) {
        *found = trace_compare(&judge->rules, old, new);
    } else if (trace_was_stopped(old) || trace_was_stopped(new)) {
        *found = (Difference){ .kind = CASE_STOPPED };
    } else {
        *found = trace_compare_runs(&judge->rules, OLD, old, new);
        if (found->kind == CASE_SAME && !old->entries->len)
            found->kind = CASE_UNREACHED;
    }
    /* With no points, an exception is as much an outcome as a result is. */
    if (found->kind == CASE_UNREACHED && !judge->pair->has_points && old->ending == END_RAISE)
        found->kind = CASE_SAME;
}

static void compare_with_repeat(Judge *judge, Judged *judged, TraceSide side, const Trace *again)
{
    Difference found = trace_compare_runs(&judge->rules, side, judged->traces[side], again);
    if (found.kind == CASE_SAME || !case_is_mismatch(judged->difference.kind))
        return;
    Trace *first = judged->traces[side];
    trace_free(judged->traces[!side]);
    judged->traces[OLD] = first;
    judged->traces[NEW] = trace_copy(again);
    judged->difference = found;
    judged->unsteady = side;
    judge->saw_nondeterminism = true;
}

/* Runs the mismatches among the cases once more, but for those that hang. */
static bool repeat_mismatches(Judge *judge, Judged **cases, unsigned count, GError **error)
{
    g_autoptr(GPtrArray) suspects = g_ptr_array_new();
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    for (unsigned i = 0; i < count; i++) {
        if (case_is_mismatch(cases[i]->difference.kind) &&
            !trace_was_stopped(cases[i]->traces[OLD]) &&
            !trace_was_stopped(cases[i]->traces[NEW])) {
            g_ptr_array_add(suspects, cases[i]);
            g_ptr_array_add(inputs, cases[i]->input);
        }
    }
    g_autoptr(GPtrArray) old = trace_array_new();
    g_autoptr(GPtrArray) new = trace_array_new();
    if (inputs->len && !call_both(judge, inputs, MARGIN * long_limit(judge), 0,
                                  (GPtrArray *[]){ old, new }, error))
        return false;
    for (unsigned i = 0; i < suspects->len; i++) {
        compare_with_repeat(judge, suspects->pdata[i], OLD, old->pdata[i]);
        compare_with_repeat(judge, suspects->pdata[i], NEW, new->pdata[i]);
    }
    return true;
}

static bool user_command_worked(Judge *judge, GError **error)
{
    bool worked = !judge->user_error;
    if (!worked)
        g_propagate_error(error, g_steal_pointer(&judge->user_error));
    return worked;
}

static bool is_costly(const Trace *trace)
{
    return trace->ending >= END_CRASH || trace->is_heavy || trace->entries->len > LONG_TRACE;
}

GPtrArray *judge_inputs(Judge *judge, const GPtrArray *inputs, gint64 deadline, GError **error)
{
    g_autoptr(GPtrArray) old = trace_array_new();
    g_autoptr(GPtrArray) new = trace_array_new();
    if (!call_both(judge, inputs, judge->quick_limit, deadline, (GPtrArray *[]){ old, new }, error))
        return NULL;
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func(judged_free);
    for (unsigned i = 0; i < MIN(old->len, new->len); i++) {
        Judged *judged = g_new(Judged, 1);
        *judged = (Judged){ .input = g_strdup(inputs->pdata[i]),
                            .is_costly = is_costly(old->pdata[i]) || is_costly(new->pdata[i]) };
        judged->traces[OLD] = g_steal_pointer(&old->pdata[i]);
        judged->traces[NEW] = g_steal_pointer(&new->pdata[i]);
        g_ptr_array_add(cases, judged);
        judge->n_cases += !judge->is_shrinking;
        if (!settle_timeouts(judge, judged, error))
            return NULL;
        compare(judge, judged);
        if ((judged->is_costly || judge->user_command) && deadline &&
            g_get_monotonic_time() > deadline)
            break;
    }
    for (int round = 0; round < (judge->saw_nondeterminism ? CAREFUL_REPEATS : 1); round++)
        if (!repeat_mismatches(judge, (Judged **)cases->pdata, cases->len, error))
            return NULL;
    return user_command_worked(judge, error) ? g_steal_pointer(&cases) : NULL;
}

bool judge_confirm(Judge *judge, Judged *judged, GError **error)
{
    if (!case_is_mismatch(judged->difference.kind))
        return true;
    for (TraceSide side = OLD; side < SIDES && !judged->was_awaited; side++)
        if (trace_was_stopped(judged->traces[side]) &&
            !call_again(judge, judged, side, long_limit(judge), error))
            return false;
    compare(judge, judged);
    if (trace_was_stopped(judged->traces[OLD]) || trace_was_stopped(judged->traces[NEW]))
        return true;
    adapter_stop(judge->pair->adapters[OLD]);
    adapter_stop(judge->pair->adapters[NEW]);
    /* Fewer when each costs a new process. */
    bool crashes =
        judged->traces[OLD]->ending == END_CRASH || judged->traces[NEW]->ending == END_CRASH;
    int rounds = crashes ? CAREFUL_REPEATS : PROOF_REPEATS;
    for (int round = 0; round < rounds; round++)
        if (!repeat_mismatches(judge, &judged, 1, error))
            return false;
    return user_command_worked(judge, error);
}
