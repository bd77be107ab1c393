#include "reports/count/blindness.h"

#include "reports/count/pair_test.h"

#include <inttypes.h>

/* Where bursts leave a side fewer independent runs than this, they may be the regression itself. */
enum { FEWEST_INDEPENDENT_RUNS = 8 };
/* So may a stretch that takes more than this share of its side. */
static const double LONGEST_BURST = 0.25;

/* Over all boards, for a measure of whole iterations. */
static Counts iterations_with(const Sample *sample, Measure measure)
{
    Counts sum = { 0 };
    for (size_t i = 0; i < sample->boards->len; i++) {
        const GArray *checks = ((const SampleBoard *)sample->boards->pdata[i])->checks;
        for (size_t j = 0; j < checks->len; j++) {
            const SampleCheck *check = &g_array_index(checks, SampleCheck, j);
            if (check->measure == measure)
                sum = counts_add(sum, (Counts){ check->series.counts[OUTCOME_FAILED],
                                                check->series.counts[OUTCOME_PASSED] });
        }
    }
    return sum;
}

static char *untestable_side(const Comparison *comparison)
{
    if (comparison->skewed && !comparison->skewed->shortfall)
        return g_strdup_printf("The rate of %s is too high: passes do not count where a background "
                               "step or the naps failed.",
                               comparison->skewed->name);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Sample *sample = comparison->sides[side];
        Counts untestable = iterations_with(sample, MEASURE_UNTESTABLE_ITERATIONS);
        if (sample->shortfall)
            return g_strdup(sample->shortfall);
        if (untestable.failed > untestable.passed)
            return g_strdup_printf("%" PRIu64 " of the %" PRIu64
                                   " iterations of %s were untestable or cut off.",
                                   untestable.failed, counts_total(untestable), sample->name);
    }
    for (size_t i = 0; i < comparison->n_checks; i++)
        if (comparison->checks[i].change == CHANGE_LESS_TESTABLE)
            return g_strdup_printf("%s is untestable or cut off significantly more often.",
                                   comparison->sides[SIDE_NEW]->name);
    return NULL;
}

/* A case that has improved, or now always passes, shows that the tests work. */
static char *nothing_passed(const Comparison *comparison)
{
    for (size_t i = 0; i < comparison->n_shared; i++) {
        const ComparedCase *item = &comparison->cases[i];
        const Pair *pair = item->pair;
        bool is_mended = !pair_counts(pair, SIDE_NEW).failed && !pair_errors(pair, SIDE_NEW).failed;
        if (change_is_tested(item->change) && !pair->is_outside_cases &&
            (pair_counts(pair, SIDE_OLD).passed || item->change == CHANGE_IMPROVEMENT || is_mended))
            return NULL;
    }
    return g_strdup("Nothing that was compared passed on the old side, so it could not get worse.");
}

/* A case that exists only when it fails, such as a hook, always fails too. If it is rare and the
 * old side is mostly good, the test of bad iterations has judged it. */
static char *new_case_mostly_fails(const Comparison *comparison)
{
    char *const *globs = comparison->options.pairing.only_cases;
    Counts old_iterations = iterations_with(comparison->sides[SIDE_OLD], MEASURE_BAD_ITERATIONS);
    Counts new_iterations = iterations_with(comparison->sides[SIDE_NEW], MEASURE_BAD_ITERATIONS);
    bool rare_is_judged = old_iterations.passed > old_iterations.failed && !(globs && *globs);
    for (size_t i = 0; i < comparison->n_cases; i++) {
        const Pair *pair = comparison->cases[i].pair;
        const uint64_t *new = pair->counts[SIDE_NEW];
        uint64_t wrong = new[OUTCOME_FAILED] + new[OUTCOME_ERROR];
        if (wrong > new[OUTCOME_PASSED] && !counts_total(pair_errors(pair, SIDE_OLD)) &&
            (!rare_is_judged || 2 * wrong > counts_total(new_iterations)))
            return g_strdup_printf("'%s' %s, and the old side has no results to compare it with.",
                                   pair->name,
                                   new[OUTCOME_PASSED] ? "mostly fails" : "never passes");
    }
    return NULL;
}

/* Whether that p-value would survive the correction. */
static bool would_be_significant(const Comparison *comparison, double p, const Hypothesis *family,
                                 size_t count)
{
    double alpha = comparison->options.alpha;
    p *= 1 - 1e-9;
    if (p * (double)count <= alpha || comparison->options.correction != CORRECTION_HOLM)
        return p <= alpha;
    size_t rivals = 0;
    for (size_t i = 0; i < count; i++)
        rivals += family[i].least <= p * (1 + 1e-8);
    return p * (double)MAX(rivals, 1) <= alpha;
}

static bool rose(const ComparedCase *item)
{
    return item->change == CHANGE_NOT_SIGNIFICANT && item->delta > 0;
}

static char *too_few_runs(const Comparison *comparison, const Hypothesis *family, size_t count)
{
    const ComparedCase *first = NULL;
    for (size_t i = 0; i < comparison_tests(comparison); i++) {
        const ComparedCase *item = comparison_test_at(comparison, i);
        if (!rose(item))
            continue;
        if (would_be_significant(comparison, pair_test_worst_case(comparison, item), family, count))
            return NULL;
        first = first ? first : item;
    }
    return first ? g_strdup_printf(
                       "The rate of '%s' rose, and with so few %s no outcome could have been "
                       "significant; %s.",
                       first->pair->name, comparison->is_randomised ? "blocks of runs," : "runs,",
                       comparison->is_randomised ? "raise -n, or lower --block"
                                                 : "`bisector plan` tells how many it takes")
                 : NULL;
}

/* How the rig shows in the rise; or NULL if only in bursts that leave enough runs to judge by. */
static const char *describe_rig(const ComparedCase *item)
{
    const RigDoubt *doubt = &item->doubt;
    double side_runs = (double)counts_total(pair_counts(item->pair, doubt->side));
    double worth = (double)counts_total(pair_counts(item->pair, SIDE_NEW)) / item->design_effect;
    if (item->design_effect > 1 && worth < FEWEST_INDEPENDENT_RUNS)
        return "in bursts so long that";
    if (doubt->kind == DOUBT_BOARDS)
        return "but it fell on one of the boards, so";
    if ((double)counts_total(doubt->stretch) > LONGEST_BURST * side_runs)
        return "but it also changed within one side, so";
    return NULL;
}

/* A rise that would be significant on a steady rig. */
static char *unsteady_rig(const Comparison *comparison, const Hypothesis *family, size_t count)
{
    for (size_t i = 0; !comparison->is_randomised && i < comparison_tests(comparison); i++) {
        const ComparedCase *item = comparison_test_at(comparison, i);
        if (!rose(item) || !would_be_significant(comparison, item->plain_p, family, count))
            continue;
        const char *how = describe_rig(item);
        if (how)
            return g_strdup_printf(
                "The rate of '%s' rose, %s these runs cannot tell the commit from the rig.",
                item->pair->name, how);
    }
    return NULL;
}

void blindness_find(Comparison *comparison, const Hypothesis *family, size_t count)
{
    char *why = untestable_side(comparison);
    if (comparison_has_tested(comparison)) {
        why = why ? why : nothing_passed(comparison);
        why = why ? why : new_case_mostly_fails(comparison);
        if (!why) {
            why = unsteady_rig(comparison, family, count);
            comparison->suspects_rig = why != NULL;
        }
        why = why ? why : too_few_runs(comparison, family, count);
    }
    comparison->blindness = why;
}
