#include "src/questions/transitions/answer.h"

#include "src/questions/shared/rig_view.h"

#include <math.h>

/* To confirm a change of output. */
enum { CONFIRMING_RUNS = 10 };
/* Fitted to searches of rates, which also rule out further changes on both sides. */
static const double RUNS_OVER_IDEAL = 6;

CommitPair commit_pair(const Map *map, PairKind kind, size_t strand, size_t older, size_t newer)
{
    const Strand *strands = (const void *)map->strands->data, *own = &strands[strand];
    const MapPoint *merge =
        own->merged_into == NO_POINT
            ? NULL
            : &map->points[strand_at(&strands[own->merged_into], own->merge_position)];
    return (CommitPair){ kind,
                         &map->points[strand_at(own, older)],
                         &map->points[strand_at(own, newer)],
                         merge,
                         newer - older - 1,
                         .strand = strand,
                         .position = newer };
}

static bool has_untestable_between(const TransitionsAnswer *answer, const CommitPair *pair)
{
    for (size_t i = pair->position - pair->between; i < pair->position; i++) {
        const RateCommit *commit = answer->state->rates->commits[i];
        if (commit && commit->is_untestable)
            return true;
    }
    return false;
}

UnlocatedReason unlocated_reason(const TransitionsAnswer *answer, const CommitPair *pair)
{
    if (!answer->is_finished)
        return UNLOCATED_UNFINISHED;
    if (pair->is_unconfirmed)
        return UNLOCATED_UNCONFIRMED;
    if (!answer->state->rates)
        return pair->between ? UNLOCATED_UNTESTABLE : UNLOCATED_NO_END;
    if (!pair->rates)
        return UNLOCATED_NO_END;
    return has_untestable_between(answer, pair) ? UNLOCATED_UNTESTABLE : UNLOCATED_UNSETTLED;
}

static bool is_open_change(const TransitionsAnswer *answer, const CommitPair *pair)
{
    return !answer->is_finished && (pair->rates || (pair->changes && pair->changes->len));
}

const CommitPair *transitions_next_change(const TransitionsAnswer *answer)
{
    const CommitPair *best = NULL;
    for (size_t i = 0; i < answer->pairs[PAIR_UNLOCATED]->len; i++) {
        const CommitPair *pair = pair_at(answer, PAIR_UNLOCATED, i);
        if (is_open_change(answer, pair) && (!best || pair->between < best->between))
            best = pair;
    }
    return best;
}

static uint64_t runs_to_finish(const TransitionsAnswer *answer, const CommitPair *pair)
{
    double bits = log2((double)pair->between + 1);
    if (!pair->rates)
        return (uint64_t)ceil(bits) + CONFIRMING_RUNS;
    return runs_to_name(
        bits, &pair->confirmation, answer->state->rates->question.alpha,
        bits_of_a_run(counts_rate(pair->rates->before), counts_rate(pair->rates->after)) /
            RUNS_OVER_IDEAL);
}

uint64_t transitions_runs_needed(const TransitionsAnswer *answer)
{
    uint64_t runs = 0;
    for (size_t i = 0; i < answer->pairs[PAIR_UNLOCATED]->len; i++)
        if (is_open_change(answer, pair_at(answer, PAIR_UNLOCATED, i)))
            runs += runs_to_finish(answer, pair_at(answer, PAIR_UNLOCATED, i));
    return runs;
}

static void pair_clear(void *pair)
{
    culprit_actions_clear(&((CommitPair *)pair)->actions);
    g_clear_pointer(&((CommitPair *)pair)->changes, g_ptr_array_unref);
}

void target_change_free(TargetChange *change)
{
    g_strfreev(change->diff.lines);
    g_free(change);
}

static void target_free(OutputTarget *target)
{
    g_ptr_array_unref(target->changes);
    if (target->own_problem)
        g_strfreev(target->own_problem->diff.lines);
    g_free(target->own_problem);
    g_free(target);
}

OutputTarget *answer_add_target(TransitionsAnswer *answer, const char *name, const char *step)
{
    OutputTarget *target = g_new(OutputTarget, 1);
    *target = (OutputTarget){
        name, step, .changes = g_ptr_array_new_with_free_func((GDestroyNotify)target_change_free)
    };
    g_ptr_array_add(answer->targets, target);
    return target;
}

static TransitionsAnswer *answer_new(TransitionsState *state, const json_t *header)
{
    const Map *map = state->common->map;
    const Costs *costs = &state->common->search->costs;
    TransitionsAnswer *answer = g_new(TransitionsAnswer, 1);
    *answer = (TransitionsAnswer){
        .state = state,
        .map = map,
        .ends = { map->points[0].id, map->points[map->graph.new_end].id },
        .compared = state->rates ? "rates" : json_get_text_or(header, "build", "output"),
        .elapsed = transitions_elapsed(state),
        .mean_per_build = costs->builds ? costs->seconds / (double)costs->builds : 0,
        .descends = json_get_bool(header, "descend"),
        .is_finished = search_is_finished(state->common->search),
        .is_out_of_runs = search_is_out_of_budget(state->common->search),
        .only_clean = transitions_only_clean(state),
        .targets = g_ptr_array_new_with_free_func((GDestroyNotify)target_free),
        .masks = g_array_new(false, false, sizeof(MaskExample)),
        .was_run = g_new0(bool, map->graph.n_points),
        .levels = g_array_new(false, false, sizeof(RateLevel)),
        .boards = g_array_new(false, false, sizeof(BoardRate)),
    };
    for (PairKind kind = 0; kind < PAIR_KINDS; kind++) {
        answer->pairs[kind] = g_array_new(false, false, sizeof(CommitPair));
        g_array_set_clear_func(answer->pairs[kind], pair_clear);
    }
    return answer;
}

TransitionsAnswer *transitions_answer_of(TransitionsState *state, const json_t *header,
                                         GError **error)
{
    g_autoptr(TransitionsAnswer) answer = answer_new(state, header);
    return answer_add_outputs(answer, error) ? g_steal_pointer(&answer) : NULL;
}

static bool read_patches(TransitionsAnswer *answer, const Report *report, GError **error)
{
    answer->condition = condition_notes_read(report);
    answer->patches = patch_notes_read(report, error);
    for (size_t i = 0; answer->patches && i < answer->pairs[PAIR_LOCATED]->len; i++) {
        const CommitPair *pair = pair_at(answer, PAIR_LOCATED, i);
        patch_notes_check_change(answer->patches, pair->older->id, pair->newer->id);
    }
    return answer->patches;
}

TransitionsAnswer *transitions_answer_read(const Report *report, bool needs_outputs, GError **error)
{
    const json_t *flags = report_options(report);
    SearchOptions options = search_options_from(flags);
    json_t *stored = needs_outputs ? NULL : stored_answer_find(report);
    g_autoptr(TransitionsState) state =
        transitions_state_new(report->header, flags, report->settings, &options, error);
    if (!state || !transitions_state_replay(state, report, stored != NULL, error))
        return NULL;
    g_autoptr(TransitionsAnswer) answer = answer_new(g_steal_pointer(&state), report->header);
    answer->owns_state = true;
    answer->path = report->path;
    answer->report = report;
    answer->settings = report->settings;
    answer->stored = stored;
    if (answer->state->rates)
        answer_add_rates(answer);
    else if (!(stored ? answer_add_stored(answer, error) : answer_add_outputs(answer, error)))
        return NULL;
    if (answer->all_located && !answer->pairs[PAIR_LOCATED]->len)
        answer->stale = stale_doubt_read(report);
    answer->all_located &= !answer->stale;
    if (!rig_change_start(answer->rig.change, report, &answer->rig_change_ms, error) ||
        !read_patches(answer, report, error))
        return NULL;
    if (answer->state->common->only_builds)
        return g_steal_pointer(&answer);
    answer->failed_builds = failed_builds_read(report, error);
    return answer->failed_builds ? g_steal_pointer(&answer) : NULL;
}

void transitions_answer_free(TransitionsAnswer *answer)
{
    for (PairKind kind = 0; kind < PAIR_KINDS; kind++)
        g_array_unref(answer->pairs[kind]);
    g_ptr_array_unref(answer->targets);
    g_array_unref(answer->masks);
    g_array_unref(answer->levels);
    g_array_unref(answer->boards);
    g_clear_pointer(&answer->findings, rate_findings_free);
    g_clear_pointer(&answer->failed_builds, failed_builds_free);
    patch_notes_free(answer->patches);
    g_free(answer->was_run);
    if (answer->owns_state)
        transitions_state_free(answer->state);
    g_free(answer);
}
