#include "reports/count/gate.h"

#include "reports/count/fix_test.h"
#include "reports/count/metric_comparison.h"
#include "stats/sequential.h"

enum {
    /* In fewer iterations than this, a burst cannot be told from a rise. */
    LONGER_THAN_A_BURST = 48,
    /* But a baseline so long without one shows that bursts are rare, and then fewer will do. */
    CALM_BASELINE = 150,
    FEWEST_WHEN_CALM = 12,
};

const char *const fix_names[] = { "", "shown", "refuted", "undecided" };

struct Gate {
    Sample *baseline, *run;
    double alpha;
    MetricOptions metrics;
    Comparison *final;
    bool expects_fix;
    char **fix_cases;
    FixFinding fix;
    char *fix_sentence;
};

void gate_store(json_t *settings, const Sample *baseline)
{
    json_object_set_new(settings, "baseline", sample_to_json(baseline));
}

Gate *gate_new(const json_t *settings, const StepFilter *filter)
{
    if (!json_object_get(settings, "baseline"))
        return NULL;
    double alpha = json_get_number(json_object_get(settings, "options"), "alpha");
    Gate *gate = g_new(Gate, 1);
    *gate = (Gate){ .baseline = sample_from_json(json_object_get(settings, "baseline")),
                    .run = sample_new("this run", filter),
                    .alpha = alpha > 0 && alpha < 1 ? alpha : DEFAULT_ALPHA,
                    .metrics = metric_options_from(json_object_get(settings, "options")) };
    gate->expects_fix = json_get_bool(json_object_get(settings, "options"), "expect-fix");
    gate->fix_cases = json_to_strv(json_object_get(json_object_get(settings, "options"), "case"));
    if (gate->metrics.count)
        gate->run->metrics =
            metric_table_new(json_object_get(json_object_get(settings, "options"), "metric"));
    return gate;
}

void gate_free(Gate *gate)
{
    if (!gate)
        return;
    comparison_free(gate->final);
    g_strfreev(gate->fix_cases);
    g_free(gate->fix_sentence);
    sample_free(gate->baseline);
    sample_free(gate->run);
    g_free(gate);
}

Sample *gate_sample(Gate *gate)
{
    return gate->run;
}

/* Fisher's test takes any samples, so this cannot fail. Metrics wait for the end. */
static Comparison *compare_at(const Gate *gate, double level, bool is_final)
{
    CompareOptions options = { .alpha = level, .one_sided = true, .pairing.with_steps = true };
    if (is_final)
        options.metrics = gate->metrics;
    return comparison_new(gate->baseline, gate->run, &options, NULL);
}

/* Whether a significant rise may end the run. What has failed every time always may. */
static bool outlasts_a_burst(const Gate *gate, const ComparedCase *item)
{
    /* Boards that run side by side cover less time. */
    uint64_t length = gate->baseline->history.end / MAX(1, gate->baseline->boards->len);
    bool is_calm =
        length >= CALM_BASELINE && item->design_effect == 1 && item->doubt.kind == DOUBT_NONE;
    return gate->run->iterations >= (is_calm ? FEWEST_WHEN_CALM : LONGER_THAN_A_BURST) ||
           !pair_counts(item->pair, SIDE_NEW).passed;
}

/* A lull may look like a fix for a few runs, and a burst like its failure. */
static FixFinding fix_so_far(const Gate *gate, double level)
{
    return gate->expects_fix && gate->run->iterations >= FEWEST_WHEN_CALM
               ? fix_test(gate->baseline, gate->run, gate->fix_cases, level, NULL)
               : FIX_UNDECIDED;
}

static bool is_clearly_worse(const Gate *gate, double level)
{
    g_autoptr(Comparison) comparison = compare_at(gate, level, false);
    for (size_t i = 0; i < comparison_tests(comparison); i++) {
        const ComparedCase *item = comparison_test_at(comparison, i);
        if (item->change == CHANGE_REGRESSION && outlasts_a_burst(gate, item))
            return true;
    }
    return false;
}

bool gate_add(Gate *gate, const Iteration *iteration)
{
    uint64_t unjudged = gate->run->unjudged;
    sample_add(gate->run, iteration, 1);
    double level = sequential_early_level(gate->run->iterations - unjudged, gate->alpha);
    if (gate->run->unjudged > unjudged || level == 0)
        return false;
    return is_clearly_worse(gate, level) || fix_so_far(gate, level) != FIX_UNDECIDED;
}

/* The name of something in the step that failed and was not compared; or NULL. A baseline with no
 * parsed cases vouches for whole steps. */
static const char *unvouched_in(const SampleStep *step, GHashTable *tested, bool by_case)
{
    bool step_is_tested = g_hash_table_contains(tested, step->name);
    if (!step_is_tested && (by_case ? &step->own : &step->whole)->counts[OUTCOME_FAILED])
        return step->name;
    for (size_t i = 0; by_case && i < step->cases->len; i++) {
        const SampleCase *item = &g_array_index(step->cases, SampleCase, i);
        if (!item->series.counts[OUTCOME_FAILED] || item->unnamed ||
            g_hash_table_contains(tested, item->name))
            continue;
        g_autofree char *label = g_strconcat(step->name, "/", item->name, NULL);
        if (!g_hash_table_contains(tested, label))
            return item->name;
    }
    return NULL;
}

static const char *find_unvouched(const Gate *gate, const Comparison *comparison)
{
    g_autoptr(GHashTable) tested = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < comparison->n_shared; i++) {
        const ComparedCase *item = &comparison->cases[i];
        if (item->change != CHANGE_UNTESTED)
            g_hash_table_add(tested, (void *)item->pair->name);
    }
    const char *name = NULL;
    for (size_t i = 0; i < gate->run->boards->len; i++) {
        const SampleBoard *board = gate->run->boards->pdata[i];
        for (size_t j = 0; !name && j < board->steps->len; j++)
            name = unvouched_in(board->steps->pdata[j], tested, gate->baseline->has_cases);
    }
    return name;
}

/* A fix is no good if something else got worse, or may have. */
static Verdict judge_fix(Gate *gate, double level)
{
    Verdict besides = comparison_verdict(gate->final);
    gate->fix = fix_test(gate->baseline, gate->run, gate->fix_cases, level, &gate->fix_sentence);
    if (besides == VERDICT_BAD || gate->fix == FIX_REFUTED)
        return VERDICT_BAD;
    return gate->fix == FIX_UNDECIDED ? VERDICT_UNTESTABLE : besides;
}

FixFinding gate_fix(const Gate *gate)
{
    return gate->fix;
}

const char *gate_fix_sentence(const Gate *gate)
{
    return gate->fix_sentence;
}

bool gate_stopped_early(const Gate *gate)
{
    double level = 0;
    for (uint64_t runs = gate->run->iterations - gate->run->unjudged; runs && level == 0; runs--)
        level = sequential_early_level(runs, gate->alpha);
    if (level == 0)
        return false;
    bool fix_is_settled = gate->fix == FIX_SHOWN || gate->fix == FIX_REFUTED;
    return (fix_is_settled && fix_so_far(gate, level) == gate->fix) ||
           (comparison_verdict(gate->final) == VERDICT_BAD && is_clearly_worse(gate, level));
}

Verdict gate_verdict(Gate *gate, const Comparison **comparison)
{
    double level = sequential_final_level(gate->alpha);
    gate->final = compare_at(gate, level, true);
    if (comparison)
        *comparison = gate->final;
    sample_note(gate->run, "Of alpha=%g, this test has %g; the rest pays for stopping early.",
                gate->alpha, level);
    const char *unvouched =
        comparison_verdict(gate->final) == VERDICT_GOOD ? find_unvouched(gate, gate->final) : NULL;
    if (unvouched)
        gate->final->blindness = g_strdup_printf(
            "'%s' failed, and the baseline has nothing to compare it with.", unvouched);
    return gate->expects_fix ? judge_fix(gate, level) : comparison_verdict(gate->final);
}
