#include "src/questions/transitions/answer.h"

#include <string.h>

enum { DIFF_LINES = 8 };

/* A channel's outputs at two commits, the older first. */
typedef struct {
    const Channel *channel;
    size_t commits[2];
    bool only_cases;      /* other texts are not needed */
    GString *texts[2];    /* NULL where the state is unknown */
    GHashTable *cases[2]; /* NULL unless they were parsed */
    GList *names;         /* of the cases of both, sorted */
} TwoOutputs;

typedef struct {
    TransitionsAnswer *answer;
    GTree *pairs; /* the set of CommitPair at which any target changes */
    const Channel *channel;
    GHashTable *targets; /* of that channel, by the name of the case or "" */
} TargetCollector;

static void two_outputs_clear(TwoOutputs *two)
{
    for (int side = 0; side < 2; side++) {
        if (two->texts[side])
            g_string_free(two->texts[side], true);
        g_clear_pointer(&two->cases[side], g_hash_table_unref);
    }
    g_list_free(two->names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TwoOutputs, two_outputs_clear)

/* Fills in the rest from the channel and the commits. */
static bool read_outputs(TwoOutputs *two, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (int side = 0; side < 2; side++) {
        if (channel_state(two->channel, two->commits[side]) == STATE_UNKNOWN)
            continue;
        const Capture *capture = channel_capture(two->channel, two->commits[side]);
        if (two->only_cases && capture->kind != CAPTURE_CASES)
            continue;
        two->texts[side] = channel_normalise(two->channel, capture, error);
        if (!two->texts[side])
            return false;
        if (capture->kind != CAPTURE_CASES)
            continue;
        two->cases[side] = cases_of_text(two->texts[side]);
        g_autoptr(GList) own = g_hash_table_get_keys(two->cases[side]);
        for (GList *name = own; name; name = name->next)
            g_hash_table_add(names, name->data);
    }
    two->names = g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
    return true;
}

/* Here and below, `name` is a case's, or NULL for the whole step. */
static const char *result_of(const TwoOutputs *two, int side, const char *name)
{
    const Capture *capture = channel_capture(two->channel, two->commits[side]);
    if (!name || !two->cases[side])
        return capture ? capture->status : "not run";
    const char *result = g_hash_table_lookup(two->cases[side], name);
    return result ? result : "absent";
}

/* The result without a case's message. */
static const char *state_of(const TwoOutputs *two, int side, const char *name)
{
    const char *result = result_of(two, side, name);
    g_autofree char *state = g_strndup(result, strcspn(result, name ? ":" : ""));
    return g_intern_string(state);
}

static GString *text_to_compare(const TwoOutputs *two, int side, const char *name)
{
    if (name) {
        const char *message = two->cases[side] ? strstr(result_of(two, side, name), ": ") : NULL;
        return g_string_new(message ? message + 2 : "");
    }
    const GString *own = two->texts[side], *other = two->texts[!side];
    /* The build's errors say more than the output that they took away. */
    if (!own || !other ||
        (other->len &&
         channel_capture(two->channel, two->commits[!side])->kind == CAPTURE_NOT_BUILT))
        return g_string_new(NULL);
    return g_string_new_len(own->str, (gssize)own->len);
}

static OutputTarget *target_of(TargetCollector *collector, const char *name)
{
    OutputTarget *target = g_hash_table_lookup(collector->targets, name ? name : "");
    if (target)
        return target;
    const char *step = collector->channel->name;
    target = answer_add_target(collector->answer, name ? g_intern_string(name) : step, step);
    target->is_case = name != NULL;
    g_hash_table_insert(collector->targets, name ? (char *)target->name : "", target);
    return target;
}

static void add_change(TargetCollector *collector, CommitPair pair, const TwoOutputs *two,
                       const char *name)
{
    OutputTarget *target = target_of(collector, name);
    g_autoptr(GString) older = text_to_compare(two, 0, name), newer = text_to_compare(two, 1, name);
    TargetChange *change = g_new(TargetChange, 1);
    *change = (TargetChange){ target->name,
                              pair,
                              { state_of(two, 0, name), state_of(two, 1, name) },
                              output_diff(older, newer, DIFF_LINES) };
    g_ptr_array_add(target->changes, change);
    target->n_located += pair.kind == PAIR_LOCATED;

    CommitPair *shared = g_tree_lookup(collector->pairs, &pair);
    if (!shared) {
        shared = g_memdup2(&pair, sizeof pair);
        shared->changes = g_ptr_array_new();
        g_tree_insert(collector->pairs, shared, shared);
    }
    /* For another target, one of the two may have no result. */
    if (pair.kind == PAIR_LOCATED || pair.is_unconfirmed) {
        pair.changes = shared->changes;
        *shared = pair;
    }
    g_ptr_array_add(shared->changes, change);
}

static void add_confirmation(CommitPair *pair, const OutputSearch *outputs, const size_t commits[2])
{
    pair->is_unconfirmed = !output_search_is_confirmed(outputs, commits[0], commits[1]);
    pair->kind = pair->is_unconfirmed ? PAIR_UNLOCATED : PAIR_LOCATED;
    if (outputs->confirmation)
        pair->confirmation = confirmation_result(outputs->confirmation, commits[0], commits[1]);
}

/* Adds a change wherever the state differs from the last that is known, or NEW's is unknown. */
static bool walk_strand(TargetCollector *collector, size_t index, GError **error)
{
    const Map *map = collector->answer->map;
    const Strand *strand = &g_array_index(map->strands, Strand, index);
    for (size_t i = 1, older = 0, last = strand->commits->len - 1; i <= last; i++) {
        g_auto(TwoOutputs) two = { collector->channel,
                                   .commits = { strand_at(strand, older), strand_at(strand, i) } };
        OutputState from = channel_state(two.channel, two.commits[0]);
        OutputState to = channel_state(two.channel, two.commits[1]);
        if (to == STATE_UNKNOWN && i < last)
            continue;
        CommitPair pair = commit_pair(map, PAIR_UNLOCATED, index, older, i);
        if (i == older + 1 && from != STATE_UNKNOWN && to != STATE_UNKNOWN)
            add_confirmation(&pair, collector->answer->state->outputs, two.commits);
        older = i;
        if (to != STATE_UNKNOWN && to == from)
            continue;
        if (!read_outputs(&two, error))
            return false;
        if (!two.names)
            add_change(collector, pair, &two, NULL);
        for (GList *name = two.names; name; name = name->next)
            if (!g_str_equal(result_of(&two, 0, name->data), result_of(&two, 1, name->data)))
                add_change(collector, pair, &two, name->data);
    }
    return true;
}

static void describe_ends(OutputTarget *target, const TwoOutputs *ends)
{
    const char *name = target->is_case ? target->name : NULL;
    for (int side = 0; side < 2; side++) {
        const StateInfo *state =
            channel_state_info(ends->channel, channel_state(ends->channel, ends->commits[side]));
        target->states[side] = state_of(ends, side, name);
        g_autofree char *own =
            name ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, result_of(ends, side, name), -1)
                 : NULL;
        if (state)
            target->fingerprints[side] = name ? g_intern_string(own) : state->fingerprint;
    }
}

/* Adds the targets that never changed, and gives each its problem or its states at the ends. */
static bool finish_targets(TargetCollector *collector, GError **error)
{
    const Channel *channel = collector->channel;
    g_auto(TwoOutputs) ends = { channel, .commits = { 0, collector->answer->map->graph.new_end },
                                .only_cases = true };
    if (!read_outputs(&ends, error))
        return false;
    for (GList *name = ends.names; name; name = name->next)
        target_of(collector, name->data);
    for (size_t i = 0; i < channel->unstable_cases->len; i++) {
        const OutputProblem *problem = channel->unstable_cases->pdata[i];
        target_of(collector, problem->case_name)->problem = problem;
    }
    if (g_hash_table_size(collector->targets) == 0 || channel->problem)
        target_of(collector, NULL)->problem = channel->problem;
    g_autoptr(GList) targets = g_hash_table_get_values(collector->targets);
    for (GList *each = targets; each; each = each->next) {
        OutputTarget *target = each->data;
        if (!target->problem)
            describe_ends(target, &ends);
        if (target->problem || target->n_located < target->changes->len)
            collector->answer->all_located = false;
    }
    return true;
}

/* Marks in `searched` the strands that it walks. */
static bool add_channel(TransitionsAnswer *answer, size_t index, GTree *pairs, bool *searched,
                        GError **error)
{
    const Channel *channel = answer->state->outputs->channels->pdata[index];
    g_autoptr(GHashTable) targets = g_hash_table_new(g_str_hash, g_str_equal);
    TargetCollector collector = { answer, pairs, channel, targets };
    g_autofree bool *matters = transition_search_strands(answer->state->outputs->splits, index);
    for (size_t i = 0; !channel->problem && i < answer->map->strands->len; i++) {
        searched[i] |= matters[i];
        if (matters[i] && !walk_strand(&collector, i, error))
            return false;
    }
    answer->varies_by_build |= channel->varies_by_build;
    masks_list(channel->masks, channel->name, answer->masks);
    return finish_targets(&collector, error);
}

static int compare_pairs(const void *first, const void *second, G_GNUC_UNUSED void *unused)
{
    const CommitPair *a = first, *b = second;
    if (a->strand != b->strand)
        return a->strand < b->strand ? -1 : 1;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return (a->between < b->between) - (a->between > b->between);
}

static gboolean move_pair(void *pair, G_GNUC_UNUSED void *same, void *answer)
{
    g_array_append_vals(((TransitionsAnswer *)answer)->pairs[((CommitPair *)pair)->kind], pair, 1);
    return false;
}

/* Whether some channel is known, and equal, at both commits. */
static bool any_agrees(const OutputSearch *outputs, size_t older, size_t newer)
{
    for (size_t i = 0; outputs->commits[newer].runs > 0 && i < outputs->channels->len; i++) {
        OutputState state = channel_state(outputs->channels->pdata[i], newer);
        if (state != STATE_UNKNOWN && state == channel_state(outputs->channels->pdata[i], older))
            return true;
    }
    return false;
}

static void add_inferred(TransitionsAnswer *answer, GTree *changed, size_t index)
{
    const OutputSearch *outputs = answer->state->outputs;
    const Strand *strand = &g_array_index(answer->map->strands, Strand, index);
    for (size_t i = 1, older = 0; i < strand->commits->len; i++) {
        size_t commit = strand_at(strand, i);
        if (!any_agrees(outputs, commit, commit)) /* it has no result */
            continue;
        CommitPair pair = commit_pair(answer->map, PAIR_INFERRED, index, older, i);
        if (pair.between > 0 && !g_tree_lookup(changed, &pair) &&
            any_agrees(outputs, strand_at(strand, older), commit))
            g_array_append_val(answer->pairs[PAIR_INFERRED], pair);
        older = i;
    }
}

/* Then no test has run, which is likelier a fault of the steps than an answer. */
static bool nothing_builds(const OutputSearch *outputs)
{
    for (size_t i = 0; i < outputs->channels->len; i++) {
        for (size_t k = 0; k < outputs->visited->len; k++) {
            size_t commit = g_array_index(outputs->visited, size_t, k);
            if (channel_capture(outputs->channels->pdata[i], commit)->kind != CAPTURE_NOT_BUILT)
                return false;
        }
    }
    return outputs->visited->len > 0;
}

bool answer_add_outputs(TransitionsAnswer *answer, GError **error)
{
    const OutputSearch *outputs = answer->state->outputs;
    g_autoptr(GTree) pairs = g_tree_new_full(compare_pairs, NULL, g_free, NULL);
    g_autofree bool *searched = g_new0(bool, answer->map->strands->len);
    for (size_t i = 0; i < outputs->visited->len; i++)
        answer->was_run[g_array_index(outputs->visited, size_t, i)] = true;
    answer->n_visited = outputs->visited->len;
    answer->nothing_builds = nothing_builds(outputs);
    answer->all_located = answer->is_finished && !answer->nothing_builds;
    scrubber_list(outputs->scrubber, answer->masks);
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < outputs->channels->len; i++)
        is_sound = add_channel(answer, i, pairs, searched, error);
    g_tree_foreach(pairs, move_pair, answer);
    for (size_t i = 0; i < answer->map->strands->len; i++)
        if (searched[i])
            add_inferred(answer, pairs, i);
    return is_sound;
}
