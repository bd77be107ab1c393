#include "stats/search/culprit/verdict.h"

#include "stats/search/culprit/look.h"
#include "stats/search/culprit/probes.h"
#include "stats/search/culprit/steps.h"
#include "stats/search/culprit/untestable.h"
#include "stats/stratified.h"

#include <math.h>

/* The share of the allowed error for the many looks at the ends. */
#define ENDS_SHARE 0.4
/* The log Bayes factor for a change below which the search turns to the ends. */
#define SIGN_AT_FIRST (-5.0)
#define RUNS_PER_NAT 100.0
#define SIGN_AT_MOST 1.0
/* The ends exclude a change this large in so few runs that they come first. */
#define LARGE_CHANGE 0.25
/* The ends nearly agree once they exclude this many times the smallest change. */
#define NEARLY_EXCLUDED 3
/* Bayes factors. */
#define CHANGE_IS_LIKELY 10.0
#define CHANGE_IS_HINTED 1.5
#define SECOND_STEP_IS_SHOWN 10.0

double culprit_p_value(const CulpritBelief *belief)
{
    const CulpritEvidence *evidence = belief->evidence;
    const Counts *after = culprit_group(evidence, belief->best_group)->after;
    g_autofree Stratum *strata = g_new(Stratum, evidence->n_boards);
    for (size_t board = 0; board < evidence->n_boards; board++)
        strata[board] =
            (Stratum){ counts_minus(evidence->by_board[board], after[board]), after[board] };
    return stratified_two_sided(strata, evidence->n_boards);
}

double culprit_possible_change(Counts older, Counts newer, double confidence)
{
    Interval change = rate_difference_interval(older, newer, 1 - ENDS_SHARE * (1 - confidence));
    return MAX(-change.low, change.high);
}

/* The change around RATE that is as hard to see as one from 0 to SMALLEST. */
static double smallest_change_at(double rate, double smallest)
{
    double width = asin(sqrt(smallest));
    double low = MAX(asin(sqrt(MIN(rate, 1 - rate))) - width / 2, 0);
    return pow(sin(low + width), 2) - pow(sin(low), 2);
}

static bool ends_agree(Counts older, Counts newer, const CulpritOptions *options)
{
    return counts_total(older) && counts_total(newer) &&
           culprit_possible_change(older, newer, options->confidence) <
               smallest_change_at(counts_rate(counts_add(older, newer)), options->smallest_change);
}

/* What the ends alone decide. */
static CulpritStatus judge_ends(const CulpritEvidence *evidence, const CulpritOptions *options)
{
    size_t old_end, new_end;
    if (!culprit_runnable_ends(evidence, &old_end, &new_end))
        return CULPRIT_ENDS_UNTESTABLE;
    if (!ends_agree(culprit_counts_at(evidence, old_end), culprit_counts_at(evidence, new_end),
                    options))
        return CULPRIT_SEARCHING;
    bool real_ends = old_end == evidence->history->old_end && new_end == evidence->history->new_end;
    return real_ends ? CULPRIT_NO_CHANGE : CULPRIT_ENDS_UNTESTABLE;
}

bool culprit_nears_no_change(const CulpritEvidence *evidence, const CulpritOptions *options)
{
    CulpritOptions looser = *options;
    looser.smallest_change = MIN(NEARLY_EXCLUDED * options->smallest_change, 1);
    return judge_ends(evidence, &looser) == CULPRIT_NO_CHANGE;
}

double culprit_sign_of_change(const CulpritBelief *belief)
{
    /* The longer the search has run, the more it should have to show for it. */
    double expected = SIGN_AT_FIRST + counts_total(belief->pooled) / RUNS_PER_NAT;
    return belief->log_change - MIN(expected, SIGN_AT_MOST);
}

/* Nats of evidence still lacking before a change may be claimed; at most 0 if none. */
static double shortfall(const CulpritBelief *belief, const CulpritOptions *options)
{
    double alpha = 1 - options->confidence, n = belief->evidence->history->n_candidates;
    double of_test = log(MAX(culprit_p_value(belief), 1e-300) * n / alpha);
    return of_test + 1e-9; /* p on the line is not below it */
}

/* Judges a search whose posterior has settled, to end with STATUS if all else holds. */
static CulpritVerdict judge_settled(const CulpritBelief *belief, const CulpritOptions *options,
                                    CulpritStatus status)
{
    CulpritVerdict verdict = { CULPRIT_SEARCHING, CULPRIT_NEEDS_SIGNIFICANCE, NO_POINT,
                               .shortfall = shortfall(belief, options) };
    if (verdict.shortfall > 0)
        return verdict;
    verdict.status = status;
    verdict.need = CULPRIT_NEEDS_LOOK;
    /* A rig that is not calm explains a misfit as well as a second step does. */
    verdict.unexplained =
        culprit_second_step_fit(belief) + log(belief->calm) > log(SECOND_STEP_IS_SHOWN);
    size_t ends[2];
    for (int i = 0; i < 2 && culprit_runnable_ends(belief->evidence, &ends[0], &ends[1]); i++) {
        verdict.unexplained |= culprit_end_stands_apart(belief, ends[i]);
        if (!options->is_unconfirmed && culprit_end_needs_run(belief, ends[i]))
            verdict.status = CULPRIT_SEARCHING;
    }
    return verdict;
}

/* With runs on one side only, a Bayes factor shows the prior's taste in rates and no change. */
static bool change_beats(const CulpritBelief *belief, double bayes_factor)
{
    uint64_t after = counts_total(belief->shares[belief->top].after);
    return belief->log_change > log(bayes_factor) && after > 0 &&
           after < counts_total(belief->pooled);
}

size_t culprit_mirror(const CulpritBelief *belief)
{
    Counts before = counts_minus(belief->pooled, belief->shares[belief->top].after);
    size_t mirror = NO_POINT;
    for (size_t i = 0; i < belief->evidence->groups->len; i++) {
        Counts after = belief->shares[i].after;
        if (i != belief->top && after.failed == before.failed && after.passed == before.passed &&
            (mirror == NO_POINT || culprit_outweighs(belief, i, mirror)))
            mirror = i;
    }
    return mirror;
}

/* A testable commit that tells some suspects apart, in the top group and its MIRROR, if any. */
static size_t way_in(const CulpritBelief *belief, size_t mirror)
{
    const CulpritEvidence *evidence = belief->evidence;
    size_t way = culprit_bounds(belief, belief->top).inside;
    if (way == NO_POINT && mirror != NO_POINT)
        way = culprit_bounds(belief, mirror).inside;
    if (way == NO_POINT && mirror != NO_POINT)
        way = culprit_alike(evidence, culprit_group(evidence, belief->top)->heaviest,
                            culprit_group(evidence, mirror)->heaviest);
    return way;
}

static CulpritVerdict judge_location(const CulpritBelief *belief, const CulpritOptions *options)
{
    CulpritVerdict verdict = { CULPRIT_SEARCHING, CULPRIT_NEEDS_LOCATION, .target = NO_POINT };
    const CulpritEvidence *evidence = belief->evidence;
    double enough = options->confidence;
    if (culprit_probability(belief, belief->best_group, belief->best) >= enough)
        return judge_settled(belief, options, CULPRIT_FOUND);
    if (!evidence->n_untestable)
        return verdict;
    double held = belief->shares[belief->top].mass;
    size_t mirror = held < enough ? culprit_mirror(belief) : NO_POINT;
    if (mirror != NO_POINT)
        held += belief->shares[mirror].mass;
    if (held < enough)
        return verdict;
    size_t inside = way_in(belief, mirror);
    if (inside == NO_POINT)
        return judge_settled(belief, options, CULPRIT_HIDDEN);
    if (change_beats(belief, CHANGE_IS_LIKELY)) {
        verdict.need = CULPRIT_NEEDS_WAY_IN;
        verdict.target = inside;
    }
    return verdict;
}

/* Whether the change seen may have been undone within the range, so that the ends must decide. */
static bool may_be_undone(const CulpritBelief *belief, const CulpritVerdict *verdict)
{
    const CulpritEvidence *evidence = belief->evidence;
    size_t old_end, new_end;
    if (!culprit_runnable_ends(evidence, &old_end, &new_end))
        return false;
    return (verdict->unexplained || culprit_end_undoes_change(belief, old_end) ||
            culprit_end_undoes_change(belief, new_end)) &&
           !culprit_ends_differ(culprit_counts_at(evidence, old_end),
                                culprit_counts_at(evidence, new_end));
}

static CulpritVerdict leave_to_ends(const CulpritBelief *belief, const CulpritOptions *options)
{
    CulpritStatus status = judge_ends(belief->evidence, options);
    return (CulpritVerdict){ status,
                             status == CULPRIT_SEARCHING ? CULPRIT_NEEDS_ENDS
                                                         : CULPRIT_NEEDS_NOTHING,
                             NO_POINT, .unexplained = status == CULPRIT_NO_CHANGE };
}

CulpritVerdict culprit_judge(const CulpritBelief *belief, const CulpritOptions *options)
{
    CulpritVerdict verdict = judge_location(belief, options);
    if (may_be_undone(belief, &verdict))
        return leave_to_ends(belief, options);
    verdict.lacks_step = !options->is_unconfirmed && culprit_lacks_step(belief);
    if (verdict.status != CULPRIT_SEARCHING || verdict.need == CULPRIT_NEEDS_LOOK ||
        change_beats(belief, CHANGE_IS_LIKELY))
        return verdict;
    verdict.status = judge_ends(belief->evidence, options);
    bool needs_hint =
        verdict.need == CULPRIT_NEEDS_SIGNIFICANCE || options->smallest_change >= LARGE_CHANGE;
    if (verdict.status != CULPRIT_SEARCHING)
        verdict.need = CULPRIT_NEEDS_NOTHING;
    else if (culprit_sign_of_change(belief) < 0 ||
             (needs_hint && !change_beats(belief, CHANGE_IS_HINTED)))
        verdict.need = CULPRIT_NEEDS_ENDS;
    return verdict;
}
