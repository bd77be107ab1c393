#include "stats/search/culprit/answer.h"

#include "stats/interval.h"
#include "stats/search/culprit/look.h"
#include "stats/search/culprit/steps.h"

#include <math.h>

/* Simulated searches take about this many times the runs that their information alone needs. */
#define SEARCH_OVERHEAD 1.9
/* Excluding a change takes each end about this many runs, over the smallest change. */
#define RUNS_TO_EXCLUDE 5.5
/* Failures without a pass that a burst hardly ever gives. */
#define LONGER_THAN_BURSTS 12

static CulpritRate rate_of(Counts counts, double confidence)
{
    Interval interval = rate_interval(counts, confidence);
    return (CulpritRate){ counts, counts_rate(counts), interval.low, interval.high };
}

static void fill_rates(CulpritAnswer *answer, const CulpritBelief *belief, double confidence)
{
    const CulpritEvidence *evidence = belief->evidence;
    Counts all = { 0 }, after = { 0 };
    for (size_t board = 0; board < evidence->n_boards; board++) {
        all = counts_add(all, evidence->by_board[board]);
        after = counts_add(after, culprit_group(evidence, belief->best_group)->after[board]);
    }
    answer->before = rate_of(counts_minus(all, after), confidence);
    answer->after = rate_of(after, confidence);
    answer->old_end = rate_of(culprit_counts_at(evidence, evidence->history->old_end), confidence);
    answer->new_end = rate_of(culprit_counts_at(evidence, evidence->history->new_end), confidence);
    answer->excluded_change =
        culprit_possible_change(answer->old_end.counts, answer->new_end.counts, confidence);
    answer->p = culprit_p_value(belief);
    answer->p_adjusted = MIN(answer->p * evidence->history->n_candidates, 1);
}

static int likeliest_first(const void *a, const void *b, void *data)
{
    const CulpritAnswer *answer = data;
    size_t first = *(const size_t *)a, second = *(const size_t *)b;
    double gap = answer->posterior[second] - answer->posterior[first];
    if (first == answer->best || second == answer->best)
        return (second == answer->best) - (first == answer->best);
    return gap != 0 ? (gap > 0) - (gap < 0) : (first > second) - (first < second);
}

/* Fills the posterior, and lists in `suspects` every commit that has some. Returns the least
 * posterior in the top group and its mirror. */
static double fill_posterior(CulpritAnswer *answer, const CulpritBelief *belief)
{
    const CulpritEvidence *evidence = belief->evidence;
    double least_of_top = 1;
    size_t mirror = culprit_mirror(belief);
    answer->posterior = g_new0(double, evidence->history->n);
    answer->suspects = g_new(size_t, evidence->history->n_candidates);
    for (size_t i = 0; i < evidence->segments->len; i++) {
        CulpritSegment segment = g_array_index(evidence->segments, CulpritSegment, i);
        for (size_t at = segment.start; at < segment.end; at++) {
            double probability = culprit_probability(belief, segment.group, at);
            if (probability == 0)
                continue;
            answer->posterior[evidence->history->commit[at]] = probability;
            answer->suspects[answer->n_suspects++] = evidence->history->commit[at];
            if (segment.group == belief->top || segment.group == mirror)
                least_of_top = MIN(least_of_top, probability);
        }
    }
    return least_of_top;
}

/* Saves sorting a whole history. Together these hold less than CONFIDENCE leaves over. */
static void drop_negligible(CulpritAnswer *answer, double confidence, double floor)
{
    double least = MIN((1 - confidence) / (double)answer->n_suspects, floor);
    size_t kept = 0;
    for (size_t i = 0; i < answer->n_suspects; i++)
        if (answer->posterior[answer->suspects[i]] >= least)
            answer->suspects[kept++] = answer->suspects[i];
    answer->n_suspects = kept;
}

/* Keeps enough suspects to hold CONFIDENCE, and all that are at least as likely as FLOOR. */
static void trim_suspects(CulpritAnswer *answer, double confidence, double floor)
{
    drop_negligible(answer, confidence, floor);
    g_qsort_with_data(answer->suspects, answer->n_suspects, sizeof(size_t), likeliest_first,
                      answer);
    double held = 0;
    size_t kept = 0;
    for (; kept < answer->n_suspects; kept++) {
        double probability = answer->posterior[answer->suspects[kept]];
        if (held >= confidence && probability < floor)
            break;
        held += probability;
        /* Commits that the runs cannot tell apart are listed together. */
        floor = MIN(floor, probability);
    }
    answer->n_suspects = answer->status == CULPRIT_NO_CHANGE ? 0 : kept;
}

static void fill_tested(CulpritAnswer *answer, const CulpritBelief *belief)
{
    const CulpritEvidence *evidence = belief->evidence;
    g_autofree uint64_t *has_best = culprit_descendants(evidence->history, belief->best);
    answer->tested = g_new(CulpritTested, evidence->sites->len);
    for (size_t commit = 0; commit < evidence->history->n; commit++) {
        const CulpritSite *site = evidence->site[evidence->history->position[commit]];
        if (!site)
            continue;
        answer->tested[answer->n_tested++] = (CulpritTested){
            .commit = commit,
            .counts = site->total,
            .set_aside = site->set_aside + (counts_total(site->total) ? site->untestable : 0),
            .untestable = culprit_site_is_untestable(site),
            .has_best = has_best[site->position],
        };
    }
}

static double runs_to_locate(const CulpritBelief *belief, const CulpritVerdict *verdict)
{
    const CulpritShare *share = &belief->shares[belief->best_group];
    double before = culprit_mean_rate(&share->before_rate),
           after = culprit_mean_rate(&share->after_rate);
    double middle = (before + after) / 2;
    double per_run = (culprit_divergence(before, middle) + culprit_divergence(after, middle)) / 2;
    double entropy = culprit_entropy(belief);
    /* The last doubts take longer than their entropy suggests. */
    double lacking = SEARCH_OVERHEAD * (entropy + MIN(entropy, 1)) + MAX(verdict->shortfall, 0);
    return lacking / MAX(per_run, 1e-6);
}

static double runs_to_exclude(Counts end, const CulpritOptions *options)
{
    double runs = counts_total(end);
    return MAX(RUNS_TO_EXCLUDE / options->smallest_change - runs, runs / 4);
}

static uint64_t estimate_runs(const CulpritAnswer *answer, const CulpritBelief *belief,
                              const CulpritVerdict *verdict, const CulpritOptions *options)
{
    if (verdict->status != CULPRIT_SEARCHING)
        return 0;
    /* Until a change shows, the rates are guesses, and so would be the time to locate it. */
    if (answer->awaits_change)
        return 1 + runs_to_exclude(answer->old_end.counts, options) +
               runs_to_exclude(answer->new_end.counts, options);
    return 1 + runs_to_locate(belief, verdict);
}

/* A commit that never passed, though the others do. The model of one step takes that for bursts. */
static size_t broken_between_ends(const CulpritBelief *belief)
{
    const CulpritEvidence *evidence = belief->evidence;
    for (size_t i = 0; i < evidence->sites->len; i++) {
        const CulpritSite *site = evidence->sites->pdata[i];
        Counts own = culprit_pool(belief, site->by_board);
        if (!site->total.passed && own.failed >= LONGER_THAN_BURSTS &&
            culprit_ends_differ(own, counts_minus(belief->pooled, own)))
            return evidence->history->commit[site->position];
    }
    return NO_POINT;
}

static void fill_undone(CulpritAnswer *answer, const CulpritBelief *belief)
{
    size_t broken = broken_between_ends(belief);
    if (broken == NO_POINT)
        return;
    answer->unexplained = true;
    answer->undone_near = broken;
}

CulpritAnswer *culprit_answer_new(const CulpritBelief *belief, const CulpritVerdict *verdict,
                                  const CulpritOptions *options)
{
    CulpritAnswer *answer = g_new0(CulpritAnswer, 1);
    answer->status = verdict->status;
    answer->unexplained =
        verdict->unexplained || (verdict->status == CULPRIT_FOUND && !options->is_unconfirmed &&
                                 culprit_is_part_of_climb(belief));
    answer->best = belief->evidence->history->commit[belief->best];
    answer->undone_near = answer->best;
    if (verdict->status == CULPRIT_NO_CHANGE && !options->is_unconfirmed)
        fill_undone(answer, belief);
    answer->probability = culprit_probability(belief, belief->best_group, belief->best);
    answer->change_probability = 1 / (1 + exp(-belief->log_change));
    fill_rates(answer, belief, options->confidence);
    double least_of_top = fill_posterior(answer, belief);
    trim_suspects(answer, options->confidence,
                  verdict->status == CULPRIT_HIDDEN ? least_of_top : 1);
    fill_tested(answer, belief);
    bool is_steady = belief->log_change < 0;
    double calm = is_steady ? belief->steady_calm : belief->calm;
    if (belief->rough)
        rough_fit(belief->rough, is_steady ? ROUGH_STEADY : belief->top, answer->rig);
    for (RigKind kind = 0; kind < RIG_KINDS; kind++)
        answer->rig[kind] = kind == RIG_CALM ? calm : (1 - calm) * answer->rig[kind];
    answer->awaits_change = verdict->status == CULPRIT_SEARCHING && belief->log_change < 1;
    answer->runs_needed = estimate_runs(answer, belief, verdict, options);
    return answer;
}

void culprit_answer_free(CulpritAnswer *answer)
{
    if (!answer)
        return;
    g_free(answer->posterior);
    g_free(answer->suspects);
    g_free(answer->tested);
    g_free(answer);
}
