#include "src/questions/diverge/example.h"

#include "src/base/signals.h"
#include "stats/search/inputs/shrink.h"

enum {
    SHRINK_SECONDS = 5,
    MAX_SHOWN_VALUES = 1000, /* of each trace; they end soon after the difference */
    SHOWN_AFTER = 100,
};

static void set_for_side(json_t *example, TraceSide side, const char *key, json_t *value)
{
    g_autofree char *name = g_strconcat(side_names[side], "_", key, NULL);
    json_object_set_new(example, name, value);
}

/* `index` is that of the value in the whole trace; -1 asks where the exception came from. */
static bool add_context(json_t *example, Judge *judge, const Judged *judged, TraceSide side,
                        int index, GError **error)
{
    g_autofree char *verb = g_strdup_printf("explain %.0f %d", 1 + judge->limit * 1000, index);
    g_autoptr(Trace) trace = judge_ask(judge, side, verb, judged->input, error);
    if (!trace)
        return false;
    g_autoptr(GPtrArray) arguments = adapter_said(judge->pair->adapters[side], "arguments");
    g_autoptr(GPtrArray) frames = adapter_said(judge->pair->adapters[side], "frame");
    if (arguments->len)
        set_for_side(example, side, "arguments", json_text(arguments->pdata[arguments->len - 1]));
    set_for_side(example, side, "stack", json_from_strv(strings_of(frames)));
    return true;
}

static bool add_side(json_t *example, Judge *judge, const Judged *judged, TraceSide side,
                     GError **error)
{
    const VersionPair *pair = judge->pair;
    const Difference *found = &judged->difference;
    const Trace *trace = judged->traces[side];
    bool is_unsteady = found->kind == CASE_NONDETERMINISTIC;
    TraceSide version = is_unsteady ? judged->unsteady : side;
    g_autoptr(GArray) indices = trace_select(&pair->pairing, version, found->group, trace);
    json_t *names = json_array_get(json_object_get(pair->facts, "points"), version);
    json_t *values = json_array();
    json_t *points = json_array();
    unsigned first = json_get_int(example, "omitted");
    for (unsigned i = first; i < MIN(indices->len, first + MAX_SHOWN_VALUES); i++) {
        unsigned index = g_array_index(indices, unsigned, i);
        json_array_append_new(values, json_text(trace_value(trace, index)));
        json_array_append(points, json_array_get(names, trace_point(trace, index)));
    }
    set_for_side(example, side, "trace", values);
    set_for_side(example, side, "points", points);
    set_for_side(example, side, "length", json_integer(indices->len));
    set_for_side(example, side, "ending", json_string(ending_names[trace->ending]));
    set_for_side(example, side, "detail", json_text(trace_detail(trace)));
    if (trace->effects)
        set_for_side(example, side, "effects", json_text(trace_effects(trace)));
    if (is_unsteady || !pair->adapters[side] || trace_was_stopped(trace))
        return true;
    if (trace->ending == END_RAISE && found->kind == CASE_EXCEPTION)
        return add_context(example, judge, judged, side, -1, error);
    return !pair->has_points || !found->groups_differing || found->position >= indices->len ||
           add_context(example, judge, judged, side,
                       (int)g_array_index(indices, unsigned, found->position), error);
}

static json_t *describe(Judge *judge, const Judged *judged, GError **error)
{
    const Difference *found = &judged->difference;
    g_autoptr(Trace) call =
        judge_ask(judge, judge->pair->suite ? NEW : OLD, "show", judged->input, error);
    if (!call)
        return NULL;
    int omitted = MAX((int)found->position + SHOWN_AFTER - MAX_SHOWN_VALUES, 0);
    g_autoptr(json_t) example = json_pack(
        "{sosssssisiso}", "call", json_text(trace_detail(call)), "kind",
        case_kind_names[found->kind], "input", judged->input, "group", found->group, "omitted",
        omitted, "position", found->groups_differing ? json_integer(found->position) : json_null());
    if (found->kind == CASE_NONDETERMINISTIC)
        json_object_set_new(example, "version", json_string(side_names[judged->unsteady]));
    return add_side(example, judge, judged, OLD, error) &&
                   add_side(example, judge, judged, NEW, error)
               ? g_steal_pointer(&example)
               : NULL;
}

/* Leaves in `*best` an array whose one case is the simplest found, if any was. */
static bool shrink(Judge *judge, const Input *input, CaseKind kind, GPtrArray **best,
                   GError **error)
{
    g_autoptr(InputShrink) shrinker = input_shrink_new(input);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_set_size(inputs, 1);
    gint64 deadline = g_get_monotonic_time() + SHRINK_SECONDS * G_TIME_SPAN_SECOND;
    while (g_get_monotonic_time() < deadline &&
           (inputs->pdata[0] = (char *)input_shrink_next(shrinker))) {
        g_autoptr(GPtrArray) cases = judge_inputs(judge, inputs, 0, error);
        if (!cases)
            return false;
        if (((Judged *)cases->pdata[0])->difference.kind != kind)
            continue;
        input_shrink_accept(shrinker);
        g_clear_pointer(best, g_ptr_array_unref);
        *best = g_steal_pointer(&cases);
    }
    return !*best || judge_confirm(judge, (*best)->pdata[0], error);
}

json_t *example_make(Judge *judge, const Judged *found, const Input *input, GError **error)
{
    g_autoptr(json_t) as_found = describe(judge, found, error);
    if (!as_found || !input)
        return g_steal_pointer(&as_found);
    g_autoptr(GPtrArray) best = NULL;
    g_autoptr(GError) failure = NULL;
    judge->is_shrinking = true;
    bool has_shrunk = shrink(judge, input, found->difference.kind, &best, &failure) && best &&
                      ((Judged *)best->pdata[0])->difference.kind == found->difference.kind;
    judge->is_shrinking = false;
    json_t *shrunk = has_shrunk ? describe(judge, best->pdata[0], &failure) : NULL;
    if (failure && !signals_caught()) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    return shrunk ? shrunk : g_steal_pointer(&as_found);
}
