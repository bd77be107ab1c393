#include "src/questions/reduce/answer.h"

#include "reports/count/counts_json.h"
#include "src/base/error.h"
#include "src/questions/shared/culprit_view.h"

#include <inttypes.h>
#include <math.h>

/* Of what --confidence usually is. The estimate is too rough to need the true one. */
static const double USUAL_ALPHA = 0.05;

/* An end that cannot be tested explains more than any set between them. */
static bool read_obstacle(ReduceAnswer *answer, const Report *report, GError **error)
{
    const SearchState *common = answer->state->common;
    const size_t points[] = { POINT_ALL, POINT_NONE, NO_POINT };
    const Reading readings[] = { READING_UNTESTABLE, READING_SET_ASIDE, READING_LAB_FAULT };
    for (size_t i = 0; i < G_N_ELEMENTS(points); i++) {
        if (points[i] != NO_POINT && counts_total(answer->ends[points[i]].counts))
            continue;
        for (size_t k = 0; k < G_N_ELEMENTS(readings); k++) {
            uint64_t number = search_state_example(common, points[i], readings[k]);
            if (number)
                return log_excerpt_read(&answer->obstacle, report, number, &common->criteria,
                                        readings[k], error);
        }
    }
    return true;
}

static void read_patch(ReduceAnswer *answer, const Report *report)
{
    const json_t *record = reduce_record(report->records, "patch");
    g_autoptr(TestSet) set =
        item_set_from_json(json_object_get(record, "items"), answer->state->n_items);
    if (!set || !answer->found.smallest || !test_set_equal(set, answer->found.smallest))
        return;
    answer->patch = json_get_text(record, "text");
    answer->commit = json_get_text(record, "commit");
}

/* The worse end has few runs, but about half of all sets fail as often as it does. A number that
 * has told the ends apart is taken to do so in every run. */
static double bits_a_run(const ReduceAnswer *answer)
{
    const uint64_t *readings = answer->state->common->search->readings;
    double usual =
        counts_rate(answer->ends[answer->found.is_inverted ? POINT_ALL : POINT_NONE].counts);
    double mean = counts_rate((Counts){ readings[READING_FAIL], readings[READING_PASS] });
    return answer->state->common->metric ? 1
                                         : bits_of_a_run(usual, CLAMP(2 * mean - usual, usual, 1));
}

static uint64_t runs_needed(const ReduceAnswer *answer)
{
    const SubsetFindings *found = &answer->found;
    if (found->status != SUBSET_SEARCHING || !found->smallest || !found->smallest->len)
        return 0;
    ConfirmedPair so_far = { .blocks = found->is_confirming && !isnan(found->p), .p = found->p };
    return found->is_confirming
               ? found->smallest->len * runs_to_name(0, &so_far, USUAL_ALPHA, bits_a_run(answer))
               : runs_to_name(log2(found->smallest->len), &so_far, USUAL_ALPHA, bits_a_run(answer));
}

static void read_way_on(ReduceAnswer *answer, const Report *report)
{
    SubsetStatus status = answer->found.status;
    if (answer->outcome != REDUCE_UNDECIDED || answer->stale || status == SUBSET_MIXES_BROKEN ||
        status == SUBSET_MIX_IS_BETTER)
        return;
    answer->runs_needed = runs_needed(answer);
    uint64_t made = search_runs(answer->state->common->search);
    Figure budget = figure("--max-runs %" PRIu64, MAX(3 * made, made + 3 * answer->runs_needed));
    bool needs_budget =
        answer->is_spent || status == SUBSET_NEVER_FAILS || status == SUBSET_UNCONFIRMED;
    answer->resume = resume_command(report, needs_budget ? budget.text : NULL);
}

bool reduce_answer_read(ReduceAnswer *answer, const Report *report, GError **error)
{
    const json_t *flags = report_options(report);
    ReduceState *state = answer->state =
        reduce_state_new(report->records, flags, report, search_options_from(flags), error);
    if (!state)
        return fail_prefixed(error, "%s: ", report->path);
    answer->found = subset_findings(state->strategy);
    answer->in_place = json_get_bool(flags, "in-place");
    if (answer->found.status == SUBSET_INDEPENDENT)
        answer->stale = stale_doubt_read(report);
    bool is_independent = answer->found.status == SUBSET_INDEPENDENT && !answer->stale;
    answer->outcome = answer->found.status == SUBSET_FOUND ? REDUCE_FOUND
                      : is_independent                     ? REDUCE_INDEPENDENT
                                                           : REDUCE_UNDECIDED;
    answer->report = report->path;
    answer->is_spent = search_is_out_of_budget(state->common->search);
    for (int end = POINT_NONE; end <= POINT_ALL; end++)
        answer->ends[end] = reduce_results(state, end);
    read_patch(answer, report);
    read_way_on(answer, report);
    return log_excerpt_read(&answer->failure, report,
                            search_state_example(state->common, answer->found.point, READING_FAIL),
                            &state->common->criteria, READING_FAIL, error) &&
           read_obstacle(answer, report, error);
}

void reduce_answer_clear(ReduceAnswer *answer)
{
    g_clear_pointer(&answer->state, reduce_state_free);
    g_free(answer->resume);
    subset_findings_clear(&answer->found);
    log_excerpt_clear(&answer->failure);
    log_excerpt_clear(&answer->obstacle);
}

const char *reduce_outcome_name(ReduceOutcome outcome)
{
    return (const char *[]){ "found", "independent", "undecided" }[outcome];
}

const char *reduce_label(const ReduceState *state, guint item)
{
    return json_text_value(json_array_get(state->labels, item));
}

static json_t *labels_of(const ReduceState *state, const TestSet *set)
{
    json_t *labels = json_array();
    for (guint i = 0; set && i < set->len; i++)
        json_array_append_new(labels, json_text(reduce_label(state, test_set_at(set, i))));
    return labels;
}

static json_t *results_to_json(SetResults results)
{
    json_t *json = counts_to_json(results.counts);
    json_object_set_new(json, "median", json_finite(results.median));
    return json;
}

static void add_culprits(json_t *json, const ReduceAnswer *answer)
{
    const ReduceState *state = answer->state;
    json_object_update_new(json, json_pack("{s[] s[] s[]}", "culprits", "absent", "supports"));
    json_t *without = json_array();
    for (guint i = 0; i < answer->found.culprits->len; i++) {
        SubsetCulprit culprit = g_array_index(answer->found.culprits, SubsetCulprit, i);
        const char *label = reduce_label(state, culprit.item);
        json_append_at(json, "culprits", json_text(label));
        if (culprit.is_absent)
            json_append_at(json, "absent", json_text(label));
        if (culprit.is_support)
            json_append_at(json, "supports", json_text(label));
        json_t *rival = counts_to_json(culprit.score.counts);
        json_object_set_new(rival, "p", json_real(culprit.score.p));
        json_object_set_new(rival, "median",
                            json_finite(reduce_results(state, culprit.rival).median));
        json_array_append_new(without, rival);
    }
    SetResults with = { answer->found.confirming,
                        reduce_results(state, answer->found.point).median };
    json_object_set_new(json, "confirmation",
                        json_pack("{so so so}", "culprits", results_to_json(with), "without",
                                  without, "p", json_finite(answer->found.p)));
}

static const char *reason_of(const ReduceAnswer *answer)
{
    static const char *const reasons[] = {
        [SUBSET_SEARCHING] = "unfinished",        [SUBSET_MIXES_BROKEN] = "mixes-untestable",
        [SUBSET_MIX_IS_BETTER] = "mix-is-better", [SUBSET_NEVER_FAILS] = "never-failed",
        [SUBSET_UNTESTABLE] = "untestable",       [SUBSET_UNCONFIRMED] = "unconfirmed"
    };
    if (answer->outcome != REDUCE_UNDECIDED)
        return NULL;
    if (answer->stale)
        return stale_doubt_name(answer->stale);
    return answer->found.status == SUBSET_SEARCHING && answer->is_spent
               ? "budget"
               : reasons[answer->found.status];
}

json_t *reduce_answer_to_json(const void *data)
{
    const ReduceAnswer *answer = data;
    const ReduceState *state = answer->state;
    const Search *search = state->common->search;
    json_t *json =
        json_pack("{si ss so ss ss? ss}", "schema", 1, "kind", "reduce", "report",
                  json_text(answer->report), "outcome", reduce_outcome_name(answer->outcome),
                  "reason", reason_of(answer), "mode", item_flags[state->kind]);
    add_culprits(json, answer);
    json_object_update_new(
        json, json_pack("{so so so so so so so so so so}", "smallest",
                        labels_of(state, answer->found.smallest), "implied",
                        labels_of(state, answer->found.implied), "none",
                        results_to_json(answer->ends[POINT_NONE]), "all",
                        results_to_json(answer->ends[POINT_ALL]), "metric",
                        json_text(state->common->metric), "unit", json_text(state->common->unit),
                        "patch", json_text(answer->patch), "commit", json_text(answer->commit),
                        "log", log_excerpt_to_json(&answer->failure), "obstacle",
                        log_excerpt_to_json(&answer->obstacle)));
    json_object_set_new(json, "better", labels_of(state, answer->found.better));
    json_object_set_new(json, "resume", json_text(answer->resume));
    json_object_set_new(json, "runs_needed",
                        answer->runs_needed ? json_integer((json_int_t)answer->runs_needed)
                                            : json_null());
    json_set_count(json, "items", state->n_items);
    json_set_count(json, "runs", search_runs(search));
    json_set_count(json, "builds", search->costs.builds);
    json_set_count(json, "broken_sets", answer->found.broken);
    json_set_count(json, "lab_faults", search->readings[READING_LAB_FAULT]);
    return json;
}
