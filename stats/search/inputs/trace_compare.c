#include "stats/search/inputs/trace_compare.h"

#include "stats/search/inputs/trace_order.h"

#include <string.h>

const char *const side_names[SIDES] = { "old", "new" };

const char *const case_kind_names[CASE_KINDS] = {
    "same",       "unreached",  "stopped",     "nondeterministic", "value",
    "old-longer", "new-longer", "old-empty",   "new-empty",        "exception",
    "old-crash",  "new-crash",  "old-timeout", "new-timeout",      "effect",
};

static guint64 bit(unsigned index)
{
    return (guint64)1 << index;
}

void point_pairing_find_groups(PointPairing *pairing)
{
    guint64 placed = 0;
    pairing->n_groups = 0;
    for (unsigned first = 0; first < MAX_POINTS; first++) {
        if (!pairing->partners[first] || placed & bit(first))
            continue;
        guint64 members = pairing->partners[first];
        for (guint64 before = 0; before != members;) {
            before = members;
            for (unsigned old = 0; old < MAX_POINTS; old++)
                members |= pairing->partners[old] & members ? pairing->partners[old] : 0;
        }
        for (unsigned point = 0; point < MAX_POINTS; point++) {
            if (members & bit(point))
                pairing->group_of[NEW][point] = pairing->n_groups;
            if (members & pairing->partners[point]) {
                pairing->group_of[OLD][point] = pairing->n_groups;
                placed |= bit(point);
            }
        }
        pairing->n_groups++;
    }
}

/* The first value of the group at or after `index`; else the trace's length. */
static unsigned seek(const PointPairing *pairing, TraceSide side, unsigned group,
                     const Trace *trace, unsigned index)
{
    while (index < trace->entries->len &&
           pairing->group_of[side][trace_point(trace, index)] != group)
        index++;
    return index;
}

GArray *trace_select(const PointPairing *pairing, TraceSide side, unsigned group,
                     const Trace *trace)
{
    GArray *indices = g_array_new(false, false, sizeof(unsigned));
    for (unsigned i = 0; (i = seek(pairing, side, group, trace, i)) < trace->entries->len; i++)
        g_array_append_val(indices, i);
    return indices;
}

static bool values_agree(const TraceRules *rules, const char *old, const char *new)
{
    double order = strcmp(new, old) == 0 ? 0 : trace_order(new, old, rules->tolerance);
    switch (rules->must) {
    case MUST_BE_LESS:
        return order < 0;
    case MUST_BE_GREATER:
        return order > 0;
    case MUST_BE_AT_MOST:
        return order <= 0;
    case MUST_BE_AT_LEAST:
        return order >= 0;
    default:
        return order == 0;
    }
}

static bool is_accepted(const TraceRules *rules, unsigned group, const Trace *const traces[SIDES])
{
    g_autoptr(GPtrArray) old = g_ptr_array_new();
    g_autoptr(GPtrArray) new = g_ptr_array_new();
    GPtrArray *const values[SIDES] = { old, new };
    for (TraceSide side = OLD; side < SIDES; side++) {
        g_autoptr(GArray) indices = trace_select(&rules->pairing, side, group, traces[side]);
        for (unsigned i = 0; i < indices->len; i++)
            g_ptr_array_add(values[side],
                            (char *)trace_value(traces[side], g_array_index(indices, unsigned, i)));
    }
    return (!old->len && !new->len) || rules->accepts(values, rules->context);
}

/* Also gives the index in the old trace at which the difference shows. */
static Difference walk_group(const TraceRules *rules, unsigned group, const Trace *old,
                             const Trace *new, unsigned *old_index)
{
    const PointPairing *pairing = &rules->pairing;
    Difference found = { .kind = CASE_SAME, .group = group };
    for (unsigned i = 0, j = 0;; i++, j++, found.position++) {
        *old_index = i = seek(pairing, OLD, group, old, i);
        j = seek(pairing, NEW, group, new, j);
        bool old_ended = i == old->entries->len;
        bool new_ended = j == new->entries->len;
        if ((old_ended && (new_ended || old->is_cut)) || (new_ended && new->is_cut))
            return found;
        if (old_ended)
            found.kind = found.position ? CASE_NEW_LONGER : CASE_OLD_EMPTY;
        else if (new_ended)
            found.kind = found.position ? CASE_OLD_LONGER : CASE_NEW_EMPTY;
        else if (!(pairing->partners[trace_point(old, i)] & bit(trace_point(new, j))) ||
                 !values_agree(rules, trace_value(old, i), trace_value(new, j)))
            found.kind = CASE_VALUE;
        if (found.kind != CASE_SAME)
            return found;
    }
}

/* A different value outranks a different length; then the earliest difference wins. */
static Difference compare_values(const TraceRules *rules, const Trace *old, const Trace *new)
{
    Difference first = { .kind = CASE_SAME };
    guint64 first_rank = G_MAXUINT64;
    guint64 differing = 0;
    for (unsigned group = 0; group < rules->pairing.n_groups; group++) {
        unsigned index;
        Difference found = walk_group(rules, group, old, new, &index);
        if (rules->accepts && is_accepted(rules, group, (const Trace *[]){ old, new }))
            found.kind = CASE_SAME;
        else if (rules->accepts && found.kind == CASE_SAME)
            found = (Difference){ .kind = CASE_VALUE, .group = group };
        guint64 rank = (guint64)(found.kind != CASE_VALUE) << 32 | index;
        differing |= found.kind == CASE_SAME ? 0 : bit(group);
        if (found.kind != CASE_SAME && rank < first_rank) {
            first = found;
            first_rank = rank;
        }
    }
    first.groups_differing = differing;
    return first;
}

static CaseKind compare_stops(const Trace *old, const Trace *new)
{
    if (trace_was_stopped(old) && trace_was_stopped(new))
        return CASE_STOPPED;
    if (trace_was_stopped(old))
        return old->ending == END_TIMEOUT ? CASE_OLD_TIMEOUT : CASE_OLD_CRASH;
    return new->ending == END_TIMEOUT ? CASE_NEW_TIMEOUT : CASE_NEW_CRASH;
}

bool trace_endings_differ(const Trace *old, const Trace *new, double tolerance)
{
    return old->ending != new->ending ||
           (old->ending == END_RAISE &&
            trace_order(trace_detail(old), trace_detail(new), tolerance) != 0);
}

static bool effects_differ(const Trace *old, const Trace *new, double tolerance)
{
    const char *before = trace_effects(old), *after = trace_effects(new);
    return strcmp(before, after) != 0 && trace_order(before, after, tolerance) != 0;
}

Difference trace_compare(const TraceRules *rules, const Trace *old, const Trace *new)
{
    if (trace_was_stopped(old) || trace_was_stopped(new))
        return (Difference){ .kind = compare_stops(old, new) };
    Difference found = compare_values(rules, old, new);
    bool is_unreached = !old->entries->len && !new->entries->len;
    if (rules->has_guessed_types && old->ending == END_RAISE && new->ending == END_RAISE &&
        old->is_misfit &&new->is_misfit)
        return (Difference){ .kind = CASE_UNREACHED };
    if ((old->ending == END_CRASH) != (new->ending == END_CRASH))
        found.kind = old->ending == END_CRASH ? CASE_OLD_CRASH : CASE_NEW_CRASH;
    else if (found.kind != CASE_VALUE && trace_endings_differ(old, new, rules->tolerance))
        found.kind = CASE_EXCEPTION;
    else if (found.kind == CASE_SAME && !rules->ignores_effects &&
             effects_differ(old, new, rules->tolerance))
        found.kind = CASE_EFFECT;
    else if (is_unreached)
        found.kind = CASE_UNREACHED;
    return found;
}

/* One that starts with `KEY:` says nothing unless the other version has that key too. */
static bool lacks_key(const char *line, const GString *others)
{
    size_t length = strcspn(line, ": ");
    g_autofree char *key = g_strndup(line, length + 1);
    return line[length] == ':' && (!others || !strstr(others->str, key));
}

static char *lone_aside(const GString *own, const GString *others)
{
    g_auto(GStrv) lines = g_strsplit(own ? own->str : "", "\n", 0);
    for (char **line = lines; *line && **line; line++)
        if ((!others || !strstr(others->str, *line)) && !lacks_key(*line, others))
            return g_strdup(strchr(*line, ' ') ? strchr(*line, ' ') + 1 : *line);
    return NULL;
}

char *trace_differing_aside(const Trace *old, const Trace *new)
{
    if ((!old->asides && !new->asides) ||
        (old->asides && new->asides &&g_string_equal(old->asides, new->asides)))
        return NULL;
    char *found = lone_aside(old->asides, new->asides);
    return found ? found : lone_aside(new->asides, old->asides);
}

static bool are_identical(const Trace *a, const Trace *b)
{
    return a->ending == b->ending && g_string_equal(a->texts, b->texts) &&
           g_str_equal(trace_effects(a), trace_effects(b)) && a->entries->len == b->entries->len &&
           (!a->entries->len ||
            memcmp(a->entries->data, b->entries->data, a->entries->len * sizeof(TraceEntry)) == 0);
}

Difference trace_compare_runs(const TraceRules *rules, TraceSide side, const Trace *first,
                              const Trace *second)
{
    if (are_identical(first, second))
        return (Difference){ .kind = CASE_SAME };
    TraceRules with_itself = *rules;
    with_itself.must = MUST_EQUAL;
    for (unsigned point = 0; point < MAX_POINTS; point++) {
        with_itself.pairing.partners[point] = bit(point);
        with_itself.pairing.group_of[!side][point] = rules->pairing.group_of[side][point];
    }
    Difference found = trace_compare(&with_itself, first, second);
    found.kind = case_is_mismatch(found.kind) ? CASE_NONDETERMINISTIC : CASE_SAME;
    return found;
}
