#include "src/questions/shared/levels/answer.h"

#include <math.h>

/* A change is a creep if no one commit, or list of suspects, makes this share of it. */
static const double CREEP_SHARE = 0.25;
/* Below this, a stretch of `transitions` may well have no step to point to. */
static const double LIKELY_CHANGE = 0.95;
/* A search also checks its ends and its builds, and does not know the levels that it weighs. */
static const double RUNS_OVER_IDEAL = 2;
/* A side, for a change as large as the noise: they show it 19 times in 20, at a level of 1%. */
static const double REPRODUCE_RUNS = 36;

double metric_share(const MetricAnswer *answer, const LevelFinding *finding)
{
    bool ends_differ = answer->whole.low > 0 || answer->whole.high < 0;
    return ends_differ ? (finding->after - finding->before) / (answer->ends[1] - answer->ends[0])
                       : NAN;
}

bool metric_is_regression(const MetricAnswer *answer, const LevelFinding *finding)
{
    return (finding->after > finding->before) !=
           (answer->search->higher_is_better || unit_is_rate(answer->unit));
}

size_t metric_culprit(const MetricAnswer *answer)
{
    const LevelFinding *finding = answer->every_step ? NULL : metric_finding(answer, 0);
    return finding && finding->status == LEVEL_FOUND && !metric_walks_on(answer)
               ? g_array_index(finding->suspects, LevelSuspect, 0).point
               : NO_POINT;
}

/* It passes one OLD that cannot be measured, but not two in a row. */
bool metric_walks_on(const MetricAnswer *answer)
{
    const json_t *walk = answer->search->walk;
    if (!walk || !answer->is_finished || json_get_bool(walk, "last"))
        return false;
    const LevelFinding *finding = metric_finding(answer, 0);
    if (finding->status == LEVEL_ENDS_UNTESTABLE)
        return !isnan(answer->ends[1]) && !json_get_int(walk, "obstacles");
    LevelFinding whole = { .before = answer->ends[0], .after = answer->ends[1] };
    whole = isnan(whole.before + whole.after) ? *finding : whole;
    double smallest = answer->search->strategy->context.options.smallest_change;
    return finding->status == LEVEL_NO_CHANGE || !metric_is_regression(answer, &whole) ||
           fabs(whole.after - whole.before) < smallest * fabs(whole.before);
}

bool metric_has_inner_at(const MetricAnswer *answer, size_t index)
{
    const char *culprit = json_get_text(json_array_get(answer->begun, index), "culprit");
    return metric_culprit(answer) != NO_POINT &&
           map_find(answer->map, culprit) == metric_culprit(answer);
}

/* A mix of old and new files may be slow or large for reasons of its own. */
bool metric_is_other_change(const MetricAnswer *outer, const MetricAnswer *inner)
{
    const LevelFinding *whole = metric_finding(outer, 0), *own = metric_finding(inner, 0);
    double share = (own->after - own->before) / (whole->after - whole->before);
    if (own->status != LEVEL_FOUND || !json_get_bool(inner->record, "changes_more"))
        return false;
    share *= inner_is_dropped(inner->map, metric_culprit(inner)) ? -1 : 1;
    return !(share > 0 && share < 2);
}

static double size_of(const LevelFinding *finding)
{
    return fmax(fabs(finding->after - finding->before), 0);
}

static int largest_first(const void *a, const void *b)
{
    return (size_of(a) < size_of(b)) - (size_of(a) > size_of(b));
}

static void read_commits(MetricAnswer *answer, const LevelStep *whole)
{
    for (size_t point = 0; point < answer->map->graph.n_points; point++) {
        MeasuredCommit commit = { point, level_step_runs(whole, level_step_position(whole, point)),
                                  level_step_value(whole, point), answer->search->lacking[point],
                                  policy_is_untestable(answer->search->common->search->policy,
                                                       point) };
        answer->lacking.failed += commit.lacking.failed;
        answer->lacking.missing += commit.lacking.missing;
        if (commit.values || commit.is_untestable || commit.lacking.failed ||
            commit.lacking.missing)
            g_array_append_val(answer->commits, commit);
    }
}

static void read_whole(MetricAnswer *answer)
{
    const Graph *graph = &answer->map->graph;
    const LevelStep *whole = level_strategy_whole(answer->search->strategy);
    answer->ends[0] = level_step_value(whole, graph->old_end);
    answer->ends[1] = level_step_value(whole, graph->new_end);
    answer->whole = level_step_difference(whole, graph->old_end, graph->new_end);
    answer->noise = level_step_noise(whole, answer->ends[0]);
    read_commits(answer, whole);
    answer->losses = level_losses(whole);
    if (!answer->every_step && answer->losses.is_significant &&
        metric_finding(answer, 0)->status == LEVEL_NO_CHANGE)
        g_array_index(answer->findings, LevelFinding, 0).status = LEVEL_LOSSY;
}

static void rank_findings(MetricAnswer *answer)
{
    double largest = 0;
    answer->all_located =
        answer->is_finished && !(answer->every_step && answer->losses.is_significant);
    for (size_t i = answer->findings->len; i-- > 0;) {
        const LevelFinding *finding = metric_finding(answer, i);
        answer->layout = fmax(answer->layout, finding->layout);
        answer->rig = finding->rig != RIG_CALM ? finding->rig : answer->rig;
        answer->all_located &= finding->status == LEVEL_FOUND || finding->status == LEVEL_NO_CHANGE;
        if (finding->status != LEVEL_GRADUAL && finding->status != LEVEL_NO_CHANGE)
            largest = fmax(largest, metric_share(answer, finding));
        if (answer->every_step && finding->status == LEVEL_NO_CHANGE) {
            answer->largest_left = fmax(answer->largest_left, level_finding_excluded(finding));
            g_array_remove_index(answer->findings, i);
        }
    }
    g_array_sort(answer->findings, largest_first);
    if (answer->findings->len && answer->is_finished)
        answer->is_creep =
            answer->every_step
                ? largest < CREEP_SHARE && !isnan(metric_share(answer, metric_finding(answer, 0)))
                : metric_finding(answer, 0)->status == LEVEL_GRADUAL && answer->noise > 0;
}

static void read_other_runs(MetricAnswer *answer)
{
    const LevelStrategy *strategy = answer->search->strategy;
    if (strategy->earlier.use == EARLIER_USED)
        answer->earlier_runs = level_earlier_count(&strategy->earlier, strategy->context.is_exact);
    if (metric_culprit(answer) == NO_POINT)
        return;
    answer->revert = metric_search_revert(answer->search, metric_culprit(answer));
    answer->has_revert = answer->revert || answer->search->wants_revert;
}

static bool read_patches(MetricAnswer *answer, const Report *report, GError **error)
{
    answer->patches = patch_notes_read(report, error);
    for (size_t i = 0; answer->patches && i < answer->findings->len; i++) {
        const LevelFinding *finding = metric_finding(answer, i);
        if (finding->status == LEVEL_FOUND)
            patch_notes_check_change(answer->patches, answer->map->points[finding->older].id,
                                     answer->map->points[finding->newer].id);
    }
    return answer->patches;
}

static bool read_obstacle_log(MetricAnswer *answer, const Report *report, GError **error)
{
    const Reading readings[] = { READING_UNTESTABLE, READING_SET_ASIDE, READING_LAB_FAULT };
    const SearchState *state = answer->search->common;
    for (size_t i = 0;
         i < G_N_ELEMENTS(readings) && !answer->all_located && !answer->obstacle_log.step; i++)
        if (!log_excerpt_read(&answer->obstacle_log, report,
                              search_state_example(state, NO_POINT, readings[i]), &state->criteria,
                              readings[i] == READING_SET_ASIDE ? READING_FAIL : readings[i], error))
            return false;
    return true;
}

static MetricAnswer *answer_of_stage(const Report *report, const json_t *inner,
                                     SearchOptions options, GError **error)
{
    MetricSearch *search =
        metric_search_new(report->header, report->records, inner, report, options, error);
    if (!search) {
        g_prefix_error(error, "%s: ", report->path);
        return NULL;
    }
    g_autoptr(MetricAnswer) answer = g_new(MetricAnswer, 1);
    *answer = (MetricAnswer){ search,
                              search->common->map,
                              report,
                              search->common->unit ? search->common->unit : "",
                              search->strategy->context.options.every_step,
                              level_strategy_findings(search->strategy),
                              g_array_new(false, false, sizeof(MeasuredCommit)),
                              .is_finished = search_is_finished(search->common->search),
                              .is_out_of_runs = search_is_out_of_budget(search->common->search),
                              .inner = g_ptr_array_new(),
                              .record = inner };
    read_whole(answer);
    rank_findings(answer);
    read_other_runs(answer);
    if (inner)
        answer->map = answer->own_map = inner_own_map(inner, answer->map, error);
    return answer->map ? g_steal_pointer(&answer) : NULL;
}

MetricAnswer *metric_answer_for(const Report *report, SearchOptions options, GError **error)
{
    g_autoptr(MetricAnswer) answer = answer_of_stage(report, NULL, options, error);
    if (!answer)
        return NULL;
    answer->begun = inner_records(report->records);
    for (size_t i = 0; i < json_array_size(answer->begun); i++) {
        const json_t *record = json_array_get(answer->begun, i);
        MetricAnswer *inner = NULL;
        if (json_object_get(record, "map") &&
            !(inner = answer_of_stage(report, record, options, error)))
            return NULL;
        g_ptr_array_add(answer->inner, inner);
    }
    return g_steal_pointer(&answer);
}

/* The noise of one run, in units of the change. */
static double relative_noise(const MetricAnswer *answer, const LevelFinding *finding)
{
    return answer->noise > 0 ? fmin(answer->noise / fabs(finding->after - finding->before), 1000)
                             : 0;
}

static bool is_open(const MetricAnswer *answer, const LevelFinding *finding)
{
    return !answer->is_finished && finding->suspects->len &&
           (!answer->every_step ||
            (finding->status == LEVEL_SEARCHING && finding->change_probability >= LIKELY_CHANGE));
}

static const LevelFinding *first_open(const MetricAnswer *answer)
{
    for (size_t i = 0; i < answer->findings->len; i++)
        if (is_open(answer, metric_finding(answer, i)))
            return metric_finding(answer, i);
    return NULL;
}

bool metric_has_outlook(const MetricAnswer *answer)
{
    return first_open(answer);
}

LikelyRange metric_likeliest_range(const MetricAnswer *answer)
{
    const GArray *suspects = first_open(answer)->suspects;
    g_autofree double *chances = g_new0(double, answer->map->graph.n_points);
    for (size_t i = 0; i < suspects->len; i++) {
        LevelSuspect suspect = g_array_index(suspects, LevelSuspect, i);
        chances[suspect.point] = suspect.probability;
    }
    return likeliest_range(chances, answer->map->graph.n_points);
}

uint64_t metric_runs_needed(const MetricAnswer *answer)
{
    if (answer->every_step)
        return 0;
    const LevelFinding *finding = metric_finding(answer, 0);
    double bits = 0, noise = relative_noise(answer, finding);
    for (size_t i = 0; i < finding->suspects->len; i++) {
        double chance = g_array_index(finding->suspects, LevelSuspect, i).probability;
        bits -= chance > 0 ? chance * log2(chance) : 0;
    }
    double bits_a_run = noise > 0 ? fmin(log2(1 + 1 / (4 * noise * noise)) / 2, 1) : 1;
    return runs_to_name(bits, &finding->confirmation,
                        1 - answer->search->strategy->context.options.confidence,
                        bits_a_run / RUNS_OVER_IDEAL);
}

static CulpritActions actions_for(const MetricAnswer *answer, const LevelFinding *finding)
{
    size_t pair[2] = { finding->older, g_array_index(finding->suspects, LevelSuspect, 0).point };
    double noise = relative_noise(answer, finding);
    return culprit_actions_new(answer->report, answer->map, pair,
                               metric_is_regression(answer, finding),
                               (uint64_t)(REPRODUCE_RUNS * noise * noise) + 1);
}

static void read_actions(MetricAnswer *answer)
{
    size_t culprit = metric_culprit(answer);
    answer->actions = g_new0(CulpritActions, MAX(answer->findings->len, 1));
    for (size_t i = 0; i < answer->findings->len; i++)
        if (answer->every_step ? metric_finding(answer, i)->status == LEVEL_FOUND
                               : culprit != NO_POINT)
            answer->actions[i] = actions_for(answer, metric_finding(answer, i));
    if (culprit != NO_POINT)
        answer->offer = hunks_offer_read(answer->report, answer->map->points[culprit].id);
}

MetricAnswer *metric_answer_read(const Report *report, GError **error)
{
    g_autoptr(MetricAnswer) answer =
        metric_answer_for(report, search_options_from(report_options(report)), error);
    if (!answer)
        return NULL;
    read_actions(answer);
    if (answer->all_located &&
        (!answer->findings->len || metric_finding(answer, 0)->status == LEVEL_NO_CHANGE))
        answer->stale = stale_doubt_read(report);
    answer->all_located &= !answer->stale;
    answer->failed_builds = failed_builds_read(report, error);
    return answer->failed_builds && read_patches(answer, report, error) &&
                   read_obstacle_log(answer, report, error)
               ? g_steal_pointer(&answer)
               : NULL;
}

void metric_answer_free(MetricAnswer *answer)
{
    for (size_t i = 0; answer->actions && i < answer->findings->len; i++)
        culprit_actions_clear(&answer->actions[i]);
    g_free(answer->actions);
    g_array_unref(answer->findings);
    g_array_unref(answer->commits);
    for (size_t i = 0; i < answer->inner->len; i++)
        g_clear_pointer(&answer->inner->pdata[i], metric_answer_free);
    g_ptr_array_unref(answer->inner);
    json_decref(answer->begun);
    g_free(answer->offer.command);
    g_clear_pointer(&answer->own_map, map_free);
    g_clear_pointer(&answer->failed_builds, failed_builds_free);
    g_clear_pointer(&answer->patches, patch_notes_free);
    log_excerpt_clear(&answer->obstacle_log);
    metric_search_free(answer->search);
    g_free(answer);
}
