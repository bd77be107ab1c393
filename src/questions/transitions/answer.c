#include "src/questions/transitions/answer.h"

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

static void pair_clear(void *pair)
{
    g_clear_pointer(&((CommitPair *)pair)->changes, g_ptr_array_unref);
}

TransitionsAnswer *transitions_answer_read(const Report *report, GError **error)
{
    const json_t *header = report->header, *flags = report_options(report);
    SearchOptions options = search_options_from(flags);
    TransitionsState *state =
        transitions_state_new(header, flags, report->settings, &options, report, error);
    if (!state)
        return NULL;
    const Map *map = state->common->map;
    const Costs *costs = &state->common->search->costs;
    g_autoptr(TransitionsAnswer) answer = g_new(TransitionsAnswer, 1);
    *answer = (TransitionsAnswer){
        report,
        state,
        map,
        { map->points[0].id, map->points[map->graph.new_end].id },
        state->rates ? "rates" : json_get_text_or(header, "build", "output"),
        .elapsed = transitions_elapsed(state),
        .mean_per_build = costs->builds ? costs->seconds / (double)costs->builds : 0,
        .descends = json_get_bool(header, "descend"),
        .is_finished = search_is_finished(state->common->search),
        .is_out_of_runs = search_is_out_of_budget(state->common->search),
        .targets = g_ptr_array_new(),
        .masks = g_array_new(false, false, sizeof(MaskExample)),
        .levels = g_array_new(false, false, sizeof(RateLevel)),
        .boards = g_array_new(false, false, sizeof(BoardRate)),
    };
    for (PairKind kind = 0; kind < PAIR_KINDS; kind++) {
        answer->pairs[kind] = g_array_new(false, false, sizeof(CommitPair));
        g_array_set_clear_func(answer->pairs[kind], pair_clear);
    }
    if (state->rates)
        answer_add_rates(answer);
    else if (!answer_add_outputs(answer, error))
        return NULL;
    if (state->common->only_builds)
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
    transitions_state_free(answer->state);
    g_free(answer);
}
