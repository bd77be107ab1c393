#include "src/questions/transitions/answer.h"

#include "src/questions/shared/rig_view.h"

const char *const PAIR_KEYS[PAIR_KINDS] = { "transitions", "unlocated", "inferred" };
static const char *const REASONS[UNLOCATED_REASONS] = { "unfinished", "unconfirmed",
                                                        "untestable-end", "untestable",
                                                        "unsettled" };

static json_t *two_texts(const char *first, const char *second)
{
    return json_pack("[oo]", json_text(first), json_text(second));
}

static json_t *diff_to_json(OutputDiff diff)
{
    return json_pack("{so sI sI sI}", "lines", json_from_strv((const char *const *)diff.lines),
                     "removed", (json_int_t)diff.removed, "added", (json_int_t)diff.added,
                     "omitted", (json_int_t)diff.omitted);
}

static json_t *change_to_json(const TargetChange *change)
{
    return json_pack("{so so so so}", "target", json_text(change->target), "from",
                     json_text(change->states[0]), "to", json_text(change->states[1]), "diff",
                     diff_to_json(change->diff));
}

static json_t *rate_to_json(const TransitionsAnswer *answer, Counts counts)
{
    Interval interval = transitions_rate(answer, counts).interval;
    return json_pack("{sI sI so so so}", "failed", (json_int_t)counts.failed, "passed",
                     (json_int_t)counts.passed, "rate", json_finite(counts_rate(counts)), "low",
                     json_finite(interval.low), "high", json_finite(interval.high));
}

static json_t *flips_to_json(const TransitionsAnswer *answer, const ConfirmedPair *pair)
{
    bool rates = answer->state->rates;
    json_t *json =
        json_pack("{sI so}", "blocks", (json_int_t)pair->blocks, "p", json_finite(pair->p));
    for (int side = 0; side < 2; side++)
        json_object_set_new(json, side ? "newer" : "older",
                            json_pack("{sI sI}", rates ? "failed" : "like_newer",
                                      (json_int_t)pair->counts[side].failed,
                                      rates ? "passed" : "other",
                                      (json_int_t)pair->counts[side].passed));
    return json;
}

static json_t *pair_to_json(const TransitionsAnswer *answer, const CommitPair *pair)
{
    json_t *json = json_pack("{ss ss ss sb sI ss*}", "older", pair->older->id, "newer",
                             pair->newer->id, "subject", pair->newer->subject, "is_merge",
                             pair->newer->is_merge, "between", (json_int_t)pair->between,
                             "merged_by", pair->merged_by ? pair->merged_by->id : NULL);
    for (size_t i = 0; pair->changes && i < pair->changes->len; i++)
        json_append_at(json, "changes", change_to_json(pair->changes->pdata[i]));
    if (pair->confirmation.blocks)
        json_object_set_new(json, "confirmation", flips_to_json(answer, &pair->confirmation));
    if (pair->kind == PAIR_UNLOCATED)
        json_object_set_new(json, "reason", json_string(REASONS[unlocated_reason(answer, pair)]));
    if (pair->is_unconfirmed)
        json_object_set_new(json, "unconfirmed", json_true());
    const RateChange *rates = pair->rates;
    if (rates)
        json_with(json, json_pack("{so so so so so}", "before", rate_to_json(answer, rates->before),
                                  "after", rate_to_json(answer, rates->after), "probability",
                                  json_finite(rates->probability), "p", json_finite(rates->p),
                                  "p_adjusted", json_finite(rates->p_adjusted)));
    if (rates && pair->kind == PAIR_LOCATED)
        culprit_actions_write_json(&pair->actions, json);
    return json;
}

static json_t *problem_to_json(const OutputProblem *problem)
{
    const Capture *runs = problem->runs;
    json_t *json = json_pack("{ss ss}", "reason", problem_name(problem), "commit", runs->commit);
    if (problem->kind == PROBLEM_TOO_LARGE)
        return json;
    if (problem->agreed)
        json_with(json, json_pack("{sI sI}", "agreed", (json_int_t)problem->agreed, "differed_at",
                                  (json_int_t)runs[1].clock.from));
    json_object_set_new(json, "between_builds", json_boolean(problem_is_between_builds(problem)));
    return json_with(json,
                     json_pack("{so s[II] so so*}", "states",
                               two_texts(problem->states[0], problem->states[1]), "iterations",
                               (json_int_t)runs[0].iteration, (json_int_t)runs[1].iteration,
                               "boards", two_texts(runs[0].board, runs[1].board), "diff",
                               problem->diff.lines ? diff_to_json(problem->diff) : NULL));
}

static json_t *target_to_json(const TransitionsAnswer *answer, const OutputTarget *target)
{
    json_t *json =
        json_pack("{so so sb s[] s[] so*}", "name", json_text(target->name), "step",
                  json_text(target->step), "is_case", target->is_case, "transitions", "unlocated",
                  "problem", target->problem ? problem_to_json(target->problem) : NULL);
    for (size_t i = 0; i < target->changes->len; i++) {
        const TargetChange *change = target->changes->pdata[i];
        json_append_at(json, PAIR_KEYS[change->pair.kind],
                       json_with(pair_to_json(answer, &change->pair), change_to_json(change)));
    }
    for (int side = 0; !target->problem && side < 2; side++)
        json_object_set_new(json, side ? "newest" : "oldest",
                            json_pack("{ss so ss?}", "commit", answer->ends[side], "state",
                                      json_text(target->states[side]), "fingerprint",
                                      target->fingerprints[side]));
    return json;
}

static json_t *mask_to_json(const MaskExample *mask)
{
    if (mask->pattern)
        return json_pack("{ss so sb}", "kind", mask->kind, "pattern", json_text(mask->pattern),
                         "matched", mask->has_matched);
    json_t *values = mask->line ? json_pack("[ss*]", mask->values[0], mask->values[1]) : NULL;
    return json_pack("{ss ss* so* ss*}", "kind", mask->kind, "line", mask->line, "values", values,
                     "step", mask->step);
}

static json_t *visit_to_json(const OutputSearch *outputs, size_t commit)
{
    json_t *states = json_object();
    uint64_t iteration = 0;
    for (size_t i = 0; i < outputs->channels->len; i++) {
        const Channel *channel = outputs->channels->pdata[i];
        const Capture *capture = channel_capture(channel, commit);
        const StateInfo *state = channel_state_info(channel, channel_state(channel, commit));
        json_object_set_new(states, channel->name,
                            json_pack("{so ss?}", "state", json_text(capture->status),
                                      "fingerprint", state ? state->fingerprint : NULL));
        iteration = MAX(iteration, capture->iteration);
    }
    const MapPoint *point = &outputs->map->points[commit];
    bool is_on_trunk = commit <= outputs->map->graph.new_end;
    return json_pack("{ss ss so? sI sI so so}", "commit", point->id, "subject", point->subject,
                     "index", is_on_trunk ? json_integer((json_int_t)commit) : NULL, "iteration",
                     (json_int_t)iteration, "runs", (json_int_t)outputs->commits[commit].runs,
                     "seconds", json_finite(outputs->commits[commit].seconds), "steps", states);
}

static void add_outputs(const TransitionsAnswer *answer, json_t *json)
{
    json_with(json, json_pack("{s[] s[] sb}", "targets", "masks", "nothing_builds",
                              answer->nothing_builds));
    json_object_set_new(json, "rig",
                        json_pack("{sb sb sb}", "only_clean", answer->only_clean, "stale_builds",
                                  answer->only_clean && !answer->varies_by_build, "varies_by_build",
                                  answer->varies_by_build));
    if (answer->stored) {
        json_object_update_existing(json, answer->stored);
        json_object_set_new(json, "report", json_text(answer->path));
        return;
    }
    for (size_t i = 0; i < answer->targets->len; i++)
        json_append_at(json, "targets", target_to_json(answer, answer->targets->pdata[i]));
    for (size_t i = 0; i < answer->masks->len; i++)
        json_append_at(json, "masks", mask_to_json(&g_array_index(answer->masks, MaskExample, i)));
    for (size_t i = 0; i < answer->map->graph.n_points; i++)
        if (answer->state->outputs->commits[i].runs > 0)
            json_append_at(json, "visited", visit_to_json(answer->state->outputs, i));
}

static void add_rates(const TransitionsAnswer *answer, json_t *json)
{
    const RateEvidence *evidence = answer->state->rates;
    const MapPoint *points = answer->map->points;
    json_with(json,
              json_pack("{so so s[] s[] so sb}", "alpha", json_finite(evidence->question.alpha),
                        "smallest_change", json_finite(evidence->question.smallest_change),
                        "levels", "boards", "switch_cost",
                        json_finite(search_cost(answer->state->common->search, ARRIVAL_MOVED)),
                        "out_of_runs", answer->is_out_of_runs));
    json_set_count(json, "earlier_runs", answer->state->earlier_runs);
    json_object_set_new(json, "gave_up", json_boolean(answer->has_given_up));
    json_t *rig = rig_to_json(answer->rig.kind, answer->rig.change, answer->rig_change_ms);
    json_object_set_new(json, "rig", rig);
    json_with(rig, json_pack("{sb so sb sb}", "outage", answer->rig.change.is_outage, "correlation",
                             json_finite(evidence->correlation), "only_clean", answer->only_clean,
                             "stale_builds", answer->rig.has_stale_builds));
    json_with(rig,
              json_pack("{ss?}", "rebuild", rebuild_names[answer->state->common->search->rebuild]));
    for (size_t i = 0; i < answer->levels->len; i++) {
        RateLevel level = g_array_index(answer->levels, RateLevel, i);
        json_t *own = json_pack("{ss ss sI sI}", "first", points[level.first].id, "last",
                                points[level.last].id, "commits",
                                (json_int_t)level.last - (json_int_t)level.first + 1, "tested",
                                (json_int_t)level.n_tested);
        json_append_at(json, "levels", json_with(rate_to_json(answer, level.counts), own));
    }
    for (size_t i = 0; i < answer->boards->len; i++) {
        BoardRate board = g_array_index(answer->boards, BoardRate, i);
        json_t *own = json_pack("{so sb sb}", "name", json_text(board.name), "retired",
                                board.is_retired, "fails_more", board.fails_more);
        json_append_at(json, "boards", json_with(rate_to_json(answer, board.counts), own));
    }
    for (size_t i = 0; i < evidence->tried->len; i++) {
        const RateCommit *commit = evidence->tried->pdata[i];
        size_t at = commit->link.position;
        json_t *own =
            json_pack("{ss ss sI sb}", "commit", points[at].id, "subject", points[at].subject,
                      "index", (json_int_t)at, "untestable", commit->is_untestable);
        json_append_at(json, "visited",
                       json_with(rate_to_json(answer, rate_commit_counts(evidence, commit)), own));
    }
}

static json_t *way_on_json(const TransitionsAnswer *answer)
{
    g_autofree char *resume = answer->is_finished || !answer->report
                                  ? NULL
                                  : search_resume_command(answer->report, answer->is_out_of_runs);
    uint64_t runs = transitions_runs_needed(answer);
    return json_pack("{so so?}", "resume", json_text(resume), "runs_needed",
                     runs ? json_integer((json_int_t)runs) : NULL);
}

json_t *transitions_answer_to_json(const void *self)
{
    const TransitionsAnswer *answer = self;
    const Costs *costs = &answer->state->common->search->costs;
    json_t *timings =
        json_pack("{so so so so}", "elapsed", json_finite(answer->elapsed), "total",
                  json_finite(costs->seconds), "building", json_finite(costs->build_seconds),
                  "mean_per_build", json_finite(answer->mean_per_build));
    json_t *json =
        json_pack("{si ss so ss ss sI sb sb s[] s[] s[] s[] sI sI so ss}", "schema", 1, "kind",
                  "transitions", "report", json_text(answer->path), "old", answer->ends[0], "new",
                  answer->ends[1], "commits", (json_int_t)answer->map->graph.new_end + 1, "descend",
                  answer->descends, "finished", answer->is_finished, "transitions", "unlocated",
                  "inferred", "visited", "builds", (json_int_t)costs->builds, "runs",
                  (json_int_t)costs->runs, "timings", timings, "compared", answer->compared);
    json_set_count(json, "returns", costs->returns);
    for (PairKind kind = 0; kind < PAIR_KINDS; kind++)
        for (size_t i = 0; i < answer->pairs[kind]->len; i++)
            json_append_at(json, PAIR_KEYS[kind], pair_to_json(answer, pair_at(answer, kind, i)));
    if (answer->state->rates)
        add_rates(answer, json);
    else
        add_outputs(answer, json);
    json_object_set_new(json, "all_located", json_boolean(answer->all_located));
    json_with(json, way_on_json(answer));
    if (answer->failed_builds)
        failed_builds_write_json(answer->failed_builds, json);
    condition_notes_write_json(answer->condition, json);
    if (answer->patches)
        patch_notes_write_json(answer->patches, json);
    return json;
}
