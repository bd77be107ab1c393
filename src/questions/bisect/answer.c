#include "src/questions/bisect/answer.h"

#include "src/questions/shared/rig_view.h"
#include "stats/search/culprit/audit.h"

static const double LEAST_RANGE_PROBABILITY = 0.01;
/* A fault that no search has confirmed is mentioned only below this p-value. */
static const double PLAIN_FAULT = 0.001;

static BisectOutcome outcome_of(const BisectAnswer *answer, bool awaits_audit)
{
    CulpritStatus status = answer->found->status;
    if (culprit_strategy_is_hopeless(answer->bisection->strategy))
        return BISECT_NOTHING_TESTABLE;
    WalkStatus walk = bisection_walk_status(answer->bisection);
    if (walk == WALK_NEVER_FAILS)
        return BISECT_NEVER_FAILS;
    if (status == CULPRIT_SEARCHING || awaits_audit || walk != WALK_ARRIVED)
        return search_is_out_of_budget(answer->search) ? BISECT_OUT_OF_RUNS : BISECT_STOPPED;
    if (status == CULPRIT_GRADUAL)
        return BISECT_GRADUAL;
    if (status == CULPRIT_HIDDEN || status == CULPRIT_ENDS_UNTESTABLE)
        return status == CULPRIT_HIDDEN ? BISECT_HIDDEN : BISECT_ENDS_UNTESTABLE;
    const CulpritStrategy *strategy = answer->bisection->strategy;
    if (status == CULPRIT_NO_CHANGE && !strategy->options.is_unconfirmed &&
        culprit_ends_ran_in_outage(&answer->map->graph, strategy->runs, answer->found))
        return BISECT_OUTAGE;
    return status == CULPRIT_FOUND ? BISECT_CULPRIT : BISECT_NO_CHANGE;
}

/* Later runs are taken to rebuild as often as those so far, the first build aside. */
static double seconds_per_run(const Search *search)
{
    const Costs *costs = &search->costs;
    double builds = (double)costs->other[ARRIVAL_MOVED].count / (double)MAX(search_runs(search), 1);
    return costs_run_seconds(costs) + builds * costs_arrival_seconds(costs, ARRIVAL_MOVED);
}

BisectAnswer bisect_standing(Bisection *bisection)
{
    CulpritAnswer *found = culprit_strategy_answer(bisection->strategy);
    /* Version 0.1.0 asked more of a culprit, and stored its details once it had one. */
    if (bisection->strategy->options.is_unconfirmed && found->status == CULPRIT_FOUND &&
        bisection->details.commit != found->best)
        found->status = CULPRIT_SEARCHING;
    BisectAnswer answer = { bisection,
                            bisection->state->map,
                            bisection->state->search,
                            found,
                            .is_fix = found->after.rate < found->before.rate,
                            .confirmation = culprit_strategy_confirmation(bisection->strategy) };
    bool awaits_audit = culprit_strategy_awaits_audit(bisection->strategy, found);
    answer.awaits_audit = awaits_audit;
    answer.outcome = outcome_of(&answer, awaits_audit);
    answer.runs_needed = awaits_audit ? AUDIT_MOST_RUNS : found->runs_needed;
    answer.seconds_needed = seconds_per_run(answer.search) * (double)answer.runs_needed;
    size_t n_commits = answer.map->graph.n_points;
    answer.bucket_width = (n_commits + POSTERIOR_BUCKETS - 1) / POSTERIOR_BUCKETS;
    answer.n_buckets = (n_commits - 1) / answer.bucket_width + 1;
    for (size_t commit = 0; commit < n_commits; commit++)
        answer.buckets[commit / answer.bucket_width] += found->posterior[commit];
    return answer;
}

static int likeliest_first(const void *a, const void *b)
{
    double gap = ((const LikelyRange *)b)->probability - ((const LikelyRange *)a)->probability;
    return (gap > 0) - (gap < 0);
}

static GArray *likely_ranges(const double *posterior, size_t n_commits)
{
    GArray *ranges = g_array_new(false, false, sizeof(LikelyRange));
    for (size_t first = 0, end = 0; first < n_commits; first = end) {
        while (end < n_commits && posterior[end] == posterior[first])
            end++;
        LikelyRange range = { first, end - 1, posterior[first] * (double)(end - first) };
        if (range.probability >= LEAST_RANGE_PROBABILITY)
            g_array_append_val(ranges, range);
    }
    g_array_sort(ranges, likeliest_first);
    return ranges;
}

static size_t distance(size_t a, size_t b)
{
    return a > b ? a - b : b - a;
}

/* From the commit nearest to the culprit that has a failure, on the side that fails more. */
static bool read_failing_log(BisectAnswer *answer, const Report *report, GError **error)
{
    const CulpritAnswer *found = answer->found;
    const Bisection *bisection = answer->bisection;
    size_t nearest = NO_POINT;
    for (size_t i = 0; i < found->n_tested; i++) {
        const CulpritTested *site = &found->tested[i];
        if (site->counts.failed && site->has_best != answer->is_fix &&
            (nearest == NO_POINT ||
             distance(site->commit, found->best) < distance(nearest, found->best)))
            nearest = site->commit;
    }
    if (nearest == NO_POINT)
        return true;
    uint64_t number = search_state_example(bisection->state, nearest, READING_FAIL);
    if (!number)
        answer->failing_log = bisection_earlier_log(bisection, nearest);
    return log_excerpt_read(&answer->failing_log, report, number, &bisection->state->criteria,
                            READING_FAIL, error);
}

static bool read_obstacle_log(BisectAnswer *answer, const Report *report, GError **error)
{
    const CulpritAnswer *found = answer->found;
    const SearchState *state = answer->bisection->state;
    const Graph *graph = &answer->map->graph;
    Reading result = READING_LAB_FAULT;
    uint64_t number = 0;
    if (found->status == CULPRIT_SEARCHING && answer->bisection->stop == STOP_LAB_FAULTS) {
        number = search_state_example(state, NO_POINT, result);
    } else if (found->status == CULPRIT_HIDDEN || found->status == CULPRIT_ENDS_UNTESTABLE ||
               answer->outcome == BISECT_NOTHING_TESTABLE) {
        size_t end = counts_total(found->new_end.counts) ? graph->old_end : graph->new_end;
        result =
            answer->search->readings[READING_UNTESTABLE] ? READING_UNTESTABLE : READING_SET_ASIDE;
        number = search_state_example(state, found->status == CULPRIT_HIDDEN ? found->best : end,
                                      result);
        number = number ? number : search_state_example(state, NO_POINT, result);
    }
    return log_excerpt_read(&answer->obstacle_log, report, number, &state->criteria, result, error);
}

static bool read_rig_change(BisectAnswer *answer, const Report *report, GError **error)
{
    if (culprit_rig_kind(answer->found) == RIG_DRIFTS)
        answer->rig_change = culprit_rig_change(answer->bisection->strategy->runs, answer->found);
    return rig_change_start(answer->rig_change, report, &answer->rig_change_ms, error);
}

static bool read_same_outputs(BisectAnswer *answer, const Report *report, GError **error)
{
    const size_t *pair = answer->confirmation.points;
    return answer->outcome != BISECT_CULPRIT || !answer->confirmation.blocks ||
           same_outputs_read(report, answer->map->points[pair[0]].id,
                             answer->map->points[pair[1]].id, &answer->same_outputs, error);
}

static void read_other_findings(BisectAnswer *answer)
{
    const Bisection *first = answer->bisection->first;
    if (bisect_fault(answer)) {
        g_autoptr(CulpritAnswer) failures = culprit_strategy_answer(first->strategy);
        answer->failures_agree = failures->status == CULPRIT_NO_CHANGE;
        return;
    }
    g_autoptr(GArray) leads = fault_counts_leads(first->state->faults);
    if (!first->tracer && leads->len && g_array_index(leads, FaultLead, 0).p < PLAIN_FAULT)
        answer->other_fault = g_array_index(leads, FaultLead, 0);
}

static bool read_patches(BisectAnswer *answer, const Report *report, GError **error)
{
    const ConfirmedPair *pair = &answer->confirmation;
    answer->condition = condition_notes_read(report);
    answer->patches = patch_notes_read(report, error);
    if (answer->patches && answer->outcome == BISECT_CULPRIT && pair->blocks)
        patch_notes_check_change(answer->patches, answer->map->points[pair->points[0]].id,
                                 answer->map->points[pair->points[1]].id);
    return answer->patches;
}

static void read_actions(BisectAnswer *answer, const Report *report)
{
    const Graph *graph = &answer->map->graph;
    size_t best = answer->found->best, start = graph->parent_start[best];
    size_t pair[2] = { answer->confirmation.points[0], best };
    if (!answer->confirmation.blocks) /* as in a report of format 1 */
        pair[0] = start < graph->parent_start[best + 1] ? graph->parents[start] : NO_POINT;
    answer->actions =
        culprit_actions_new(report, answer->map, pair, !answer->is_fix,
                            bisect_fault(answer) ? 0
                                                 : runs_to_reproduce(answer->found->before.counts,
                                                                     answer->found->after.counts));
    if (!bisect_fault(answer))
        answer->offer = hunks_offer_read(report, answer->map->points[best].id);
}

const InnerSearch *bisect_inner_at(const BisectAnswer *answer, size_t index)
{
    const GArray *all = answer->bisection->first->inner;
    for (size_t i = 0; answer->outcome == BISECT_CULPRIT && i < all->len; i++) {
        const InnerSearch *inner = &g_array_index(all, InnerSearch, i);
        size_t culprit = map_find(answer->map, json_get_text(inner->record, "culprit"));
        if (culprit == answer->found->best && index-- == 0)
            return inner;
    }
    return NULL;
}

BisectAnswer bisect_inner_standing(const InnerSearch *inner)
{
    BisectAnswer standing = bisect_standing(inner->bisection);
    standing.map = inner->own_map;
    return standing;
}

static bool rates_overlap(CulpritRate one, CulpritRate other)
{
    return one.low <= other.high && other.low <= one.high;
}

/* A mix of old and new files may fail for reasons of its own. */
bool bisect_is_other_change(const BisectAnswer *outer, const InnerSearch *inner,
                            const BisectAnswer *standing)
{
    const CulpritAnswer *whole = outer->found, *own = standing->found;
    if (standing->outcome != BISECT_CULPRIT || !json_get_bool(inner->record, "changes_more"))
        return false;
    bool is_dropped = inner_is_dropped(standing->map, own->best);
    CulpritRate before = is_dropped ? own->after : own->before;
    CulpritRate after = is_dropped ? own->before : own->after;
    return (after.rate > before.rate) != (whole->after.rate > whole->before.rate) ||
           !rates_overlap(before, whole->before) || !rates_overlap(after, whole->after);
}

const RevertCheck *bisect_revert(const BisectAnswer *answer)
{
    const RevertCheck *revert = &answer->bisection->first->revert;
    size_t culprit = map_find(answer->map, json_get_text(revert->record, "culprit"));
    return answer->outcome == BISECT_CULPRIT && culprit == answer->found->best ? revert : NULL;
}

bool bisect_answer_read(BisectAnswer *answer, Bisection *bisection, const Report *report,
                        GError **error)
{
    *answer = bisect_standing(bisection);
    answer->report = report;
    if (answer->outcome == BISECT_NO_CHANGE && (answer->stale = stale_doubt_read(report)))
        answer->outcome = BISECT_STALE;
    read_other_findings(answer);
    answer->ranges = likely_ranges(answer->found->posterior, answer->map->graph.n_points);
    answer->next =
        bisection->by_hand ? bisection_next_by_hand(bisection) : (SearchRun){ .point = NO_POINT };
    answer->breakdown = breakdown_new(report, &(Selection){ 0 });
    if (!read_patches(answer, report, error))
        return false;
    if (answer->outcome == BISECT_CULPRIT)
        read_actions(answer, report);
    answer->failed_builds = failed_builds_read(report, error);
    return answer->failed_builds && read_failing_log(answer, report, error) &&
           read_obstacle_log(answer, report, error) && read_rig_change(answer, report, error) &&
           read_same_outputs(answer, report, error);
}

void bisect_answer_clear(BisectAnswer *answer)
{
    g_clear_pointer(&answer->found, culprit_answer_free);
    g_clear_pointer(&answer->ranges, g_array_unref);
    g_clear_pointer(&answer->breakdown, breakdown_free);
    g_clear_pointer(&answer->failed_builds, failed_builds_free);
    g_clear_pointer(&answer->patches, patch_notes_free);
    g_clear_pointer(&answer->offer.command, g_free);
    culprit_actions_clear(&answer->actions);
    log_excerpt_clear(&answer->failing_log);
    log_excerpt_clear(&answer->obstacle_log);
}

const char *bisect_end_name(const BisectAnswer *answer, bool is_new)
{
    const char *name = answer->map->names[is_new];
    return name ? name : is_new ? "new" : "old";
}
