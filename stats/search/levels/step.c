/* Decides whether the search for a step has its answer, and if not, what it lacks. */
#include "stats/search/levels/step.h"

#include "stats/search/culprit/suspect.h"
#include "stats/search/culprit/untestable.h"
#include "stats/search/levels/losses.h"

#include <gsl/gsl_cdf.h>

#include <math.h>

enum {
    EQUAL_RUNS = 10,  /* of each end, all equal, before a coarse clock is ruled out */
    SAMPLE_RUNS = 10, /* of each sample, unless the number is exact */
    ODD_RUNS = 5,     /* of a commit that lies further outside the ends than ODD_NOISE */
    ODD_NOISE = 3,
    MOST_SAMPLES = 24,
    MOST_SAMPLE_RUNS = 40,
    CREEP_SITES = 12,
    CHECKED_RUNS = 40, /* of each end, with --check-ends or once a run has given no value */
    MOST_SITES = 100,
    MOST_RUNS = 4000,
};

/* Without --smallest-change, "no change" excludes this share of the noise. */
static const double SMALLEST_IN_NOISE = 0.4;
/* The standard errors between the ends at which the search turns to the commits between them. */
static const double SIGN_OF_CHANGE = 2.3;
/* The chance of a change above which it does so in any case, and starts to confirm. */
static const double LIKELY_CHANGE = 0.85;
/* If endless runs of any one commit would tell less, the suspects cannot be split. In nats for each
 * unit of the allowed error. */
static const double LEAST_GAIN = 0.4;
/* One commit is not the answer for an exact number if it makes less of the whole change. */
static const double LEAST_SHARE = 0.25;
/* How far below the confidence the posterior may be when confirming starts, if returning is free.
 */
static const double CONFIRM_EARLY = 0.3;
/* The shares of the allowed error for the place of the step, and for its being there at all. */
static const double PLACE_ERROR = 1;
static const double STEP_ERROR = 0.6;
/* Losing the slowest or fastest runs cannot move a level by so many times the noise. */
static const double BEYOND_LOSSES = 5;
/* The share for a "no change" that is wrong. */
static const double MISS_ERROR = 0.2;

LevelStep *level_step_new(const LevelContext *context, size_t first, size_t last, size_t samples)
{
    const Graph line = { last - first + 1, .new_end = last - first };
    LevelStep *step = g_new(LevelStep, 1);
    *step = (LevelStep){ context, first, last, samples,
                         .posterior = level_posterior_new(
                             context->options.every_step ? &line : context->search->graph) };
    return step;
}

void level_step_free(LevelStep *step)
{
    level_posterior_free(step->posterior);
    g_free(step);
}

void level_step_record(LevelStep *step, const SearchRun *run)
{
    size_t position = level_step_position(step, run->point);
    if (position == NO_POINT)
        return;
    if (run->reading == READING_PASS)
        level_posterior_add(step->posterior, position, run);
    culprit_evidence_note(step->posterior->evidence, position, run->reading,
                          policy_is_untestable(step->context->search->policy, run->point));
    step->is_judged = false;
}

ConfirmedPair level_step_confirmation(const LevelStep *step)
{
    return culprit_suspect_runs(&step->suspect, step->context->confirmation,
                                1 - step->context->options.confidence);
}

size_t level_step_sample(const LevelStep *step, size_t nth)
{
    size_t n = step->posterior->evidence->history->n;
    if (step->n_samples + 2 >= n)
        return nth + 2 < n ? nth + 1 : NO_POINT;
    double share = 0, bit = 0.5;
    for (size_t rest = nth + 1; rest; rest /= 2, bit /= 2)
        share += rest % 2 ? bit : 0;
    return (size_t)(share * (double)n);
}

void level_step_probes(const LevelStep *step, CulpritProbes *probes)
{
    const CulpritBelief *belief = &step->posterior->belief;
    size_t median;
    if (culprit_quantiles(belief, (CulpritSource){ NO_POINT, true }, 1, &median))
        culprit_add_probe(probes, belief->evidence, median);
    culprit_list_probes(belief, probes);
}

static double allowed_error(const LevelStep *step)
{
    return 1 - step->context->options.confidence;
}

static bool lacks_samples(LevelStep *step, size_t count, size_t runs)
{
    step->n_samples =
        MAX(count, step->context->is_exact ? step->samples : MIN(step->samples, MOST_SITES / 2));
    /* Once a commit's own offset is most of what is left, more runs of it tell nothing. */
    const LevelPosterior *posterior = step->posterior;
    if (posterior->has_layout > 0.9)
        runs = (size_t)fmin((double)runs,
                            LEVEL_FIRST_RUNS + 4 * pow(posterior->noise / posterior->layout, 2));
    step->sample_runs = runs;
    for (size_t i = 0; i < step->n_samples; i++) {
        size_t position = level_step_sample(step, i);
        if (position != NO_POINT && level_step_runs(step, position) < runs &&
            culprit_testable(step->posterior->evidence, position) > 0)
            return true;
    }
    return false;
}

static void need(LevelStep *step, LevelNeed what)
{
    step->status = LEVEL_SEARCHING;
    step->need = what;
}

/* Equal ends say nothing of a change that was undone, if the commits that were to show it give no
 * value: most of the samples, or any when all commits were asked for. */
static bool has_blind_samples(const LevelStep *step)
{
    const CulpritEvidence *evidence = step->posterior->evidence;
    size_t between = evidence->history->n - 2, count = MIN(step->n_samples, between), blind = 0;
    for (size_t i = 0; i < count; i++)
        blind += !level_step_runs(step, level_step_sample(step, i));
    return step->context->options.every_step && step->samples &&
           blind > (step->samples >= step->context->search->graph->n_points ? 0 : count / 2);
}

static size_t runs_of_ends(const LevelStep *step)
{
    return MIN(level_step_runs(step, step->ends[0]), level_step_runs(step, step->ends[1]));
}

/* `minds_losses` says that the answer could be an effect of the runs that gave no value. */
static bool needs_check_of_ends(const LevelStep *step, bool minds_losses)
{
    const LevelSite *old = level_site(step->posterior, step->ends[0]),
                    *new = level_site(step->posterior, step->ends[1]);
    return !step->inherited &&
           MIN(old->runs - old->stored, new->runs - new->stored) < CHECKED_RUNS &&
           (step->context->options.checks_ends ||
            (minds_losses && level_losses_total(step).failed));
}

static void end_unchanged(LevelStep *step)
{
    if (needs_check_of_ends(step, true)) {
        need(step, LEVEL_NEEDS_ENDS);
        return;
    }
    const CulpritHistory *history = step->posterior->evidence->history;
    bool has_ends = step->ends[0] == history->old_end && step->ends[1] == history->new_end;
    step->status = !has_ends                 ? LEVEL_ENDS_UNTESTABLE
                   : has_blind_samples(step) ? LEVEL_UNSEEN
                                             : LEVEL_NO_CHANGE;
}

static void end_unsplit(LevelStep *step)
{
    const LevelPosterior *posterior = step->posterior;
    const CulpritEvidence *evidence = posterior->evidence;
    bool is_hidden = evidence->n_untestable &&
                     posterior->belief.shares[posterior->belief.top].mass > 0.5 &&
                     (step->suspect.probability <= 0.5 + 1e-9 || step->suspect.commit == NO_POINT ||
                      culprit_group(evidence, posterior->belief.top)->weight >
                          1.001 * evidence->history->weight[posterior->belief.best]);
    step->status = is_hidden                ? LEVEL_HIDDEN
                   : posterior->bends > 0.5 ? LEVEL_GRADUAL
                                            : LEVEL_BLURRED;
}

static bool losses_could_explain_step(const LevelStep *step)
{
    if (step->context->is_exact)
        return false;
    ConfirmedPair pair = level_step_confirmation(step);
    const LevelPosterior *posterior = step->posterior;
    size_t older = level_step_position(step, pair.points[0]),
           newer = level_step_position(step, pair.points[1]);
    return !level_site(posterior, older) || !level_site(posterior, newer) ||
           fabs(level_of(posterior, newer) - level_of(posterior, older)) <
               BEYOND_LOSSES * posterior->noise;
}

static void end_or_confirm(LevelStep *step)
{
    if (step->suspect.commit == NO_POINT)
        step->status = LEVEL_HIDDEN;
    else if (level_step_confirmation(step).p > allowed_error(step))
        need(step, LEVEL_NEEDS_CONFIRMATION);
    else if (needs_check_of_ends(step, losses_could_explain_step(step)))
        need(step, LEVEL_NEEDS_ENDS);
    else
        step->status = LEVEL_FOUND;
}

static bool can_split_exact(const LevelStep *step)
{
    CulpritProbes probes = { 0 };
    level_step_probes(step, &probes);
    for (size_t i = 0; i < probes.count; i++) {
        double chance = level_chance_after(step->posterior, probes.position[i]);
        if (chance > 1e-9 && chance < 1 - 1e-9)
            return true;
    }
    return false;
}

/* Whether the suspect is known to differ from a parent by no more than that. */
static bool is_small_step(const LevelStep *step, double size)
{
    const LevelSite *own =
        level_site(step->posterior, level_step_position(step, step->suspect.commit));
    for (size_t i = 0; own && i < step->suspect.n_parents; i++) {
        const LevelSite *parent =
            level_site(step->posterior, level_step_position(step, step->suspect.parents[i]));
        if (parent && fabs(own->first - parent->first) <= size)
            return true;
    }
    return false;
}

static void judge_exact(LevelStep *step)
{
    const LevelOptions *options = &step->context->options;
    double old = level_site(step->posterior, step->ends[0])->first;
    double whole = fabs(level_site(step->posterior, step->ends[1])->first - old);
    double smallest = options->smallest_change * fabs(old);
    if (whole == 0 || whole < smallest) {
        if (!step->inherited && runs_of_ends(step) < EQUAL_RUNS)
            need(step, LEVEL_NEEDS_ENDS);
        else if (options->every_step && lacks_samples(step, 0, 1))
            need(step, LEVEL_NEEDS_SAMPLES);
        else
            end_unchanged(step);
    } else if (step->suspect.probability < 1 - 1e-9) {
        step->status = LEVEL_HIDDEN;
        if (can_split_exact(step))
            need(step, LEVEL_NEEDS_LOCATION);
    } else if (is_small_step(step, options->every_step ? smallest : LEAST_SHARE * whole)) {
        step->status = LEVEL_GRADUAL;
    } else {
        end_or_confirm(step);
    }
}

static bool can_learn_place(const LevelStep *step)
{
    CulpritProbes probes = { 0 };
    level_step_probes(step, &probes);
    for (size_t i = 0; i < probes.count; i++)
        if (level_potential(step->posterior, probes.position[i]) >=
            LEAST_GAIN * allowed_error(step))
            return true;
    return false;
}

/* A commit far outside both ends may have had nothing but outliers. NO_POINT if none has. */
static size_t odd_site(const LevelStep *step)
{
    const LevelPosterior *posterior = step->posterior;
    double old = level_of(posterior, step->ends[0]), new = level_of(posterior, step->ends[1]);
    for (size_t i = 0; i < posterior->sites->len; i++) {
        LevelSite site = g_array_index(posterior->sites, LevelSite, i);
        if (site.runs < ODD_RUNS && culprit_testable(posterior->evidence, site.position) > 0 &&
            fabs(level_of(posterior, site.position) - (old + new) / 2) >
                fabs(new - old) / 2 + ODD_NOISE * posterior->noise)
            return site.position;
    }
    return NO_POINT;
}

static double smallest_change(const LevelStep *step)
{
    const LevelPosterior *posterior = step->posterior;
    const LevelValues *values = &posterior->values;
    double share = step->context->options.smallest_change;
    if (share == 0 || !level_site(posterior, step->ends[0]))
        return SMALLEST_IN_NOISE;
    return (values->is_log ? log1p(share)
                           : share * fabs(level_site(posterior, step->ends[0])->first)) /
           values->unit;
}

/* While there is little sign of a change. False if the search should look for its place. */
static bool judge_doubtful(LevelStep *step)
{
    const LevelPosterior *posterior = step->posterior;
    double gap = fabs(level_of(posterior, step->ends[1]) - level_of(posterior, step->ends[0]));
    double error = level_error(posterior, step->ends[0], step->ends[1]);
    double smallest = smallest_change(step), risk = MISS_ERROR * allowed_error(step);
    bool are_alike = gap + gsl_cdf_ugaussian_Qinv(risk) * error < smallest;
    bool are_known =
        runs_of_ends(step) >= EQUAL_RUNS &&
        (are_alike || error < fmax(smallest, posterior->has_layout * posterior->layout) / 4);
    bool is_small = posterior->large_change < risk && (posterior->change < LIKELY_CHANGE ||
                                                       step->context->options.smallest_change > 0);
    bool has_sign = gap > SIGN_OF_CHANGE * error || posterior->change > LIKELY_CHANGE;
    /* The ends may agree although the number has been elsewhere between them. */
    is_small |= are_alike && gap < error && posterior->layout > 1 && posterior->has_layout > 0.99;
    if (has_sign && !is_small)
        return false;
    if (!are_known)
        need(step, LEVEL_NEEDS_ENDS);
    else if (lacks_samples(step, 0, SAMPLE_RUNS))
        need(step, LEVEL_NEEDS_SAMPLES);
    else if (is_small || (are_alike && step->inherited))
        end_unchanged(step);
    else
        return false;
    return true;
}

/* The place is as sure as it will get, but the step may be no more than a build's own offset. More
 * commits show how large those are. */
static void judge_against_layout(LevelStep *step)
{
    for (size_t count = MOST_SAMPLES / 4, runs = MOST_SAMPLE_RUNS / 4; count <= MOST_SAMPLES;
         count *= 2, runs *= 2)
        if (lacks_samples(step, count, runs)) {
            need(step, LEVEL_NEEDS_SAMPLES);
            return;
        }
    if (step->posterior->change < 0.5)
        end_unchanged(step);
    else
        end_unsplit(step);
}

static void judge_noisy(LevelStep *step)
{
    const LevelPosterior *posterior = step->posterior;
    double error = allowed_error(step), probability = step->suspect.probability;
    if (posterior->values.all->len - step->inherited >= MOST_RUNS) {
        end_unsplit(step);
        return;
    }
    step->odd = odd_site(step);
    if (step->odd != NO_POINT) {
        need(step, LEVEL_NEEDS_REPEAT);
        return;
    }
    if (judge_doubtful(step))
        return;
    if (posterior->bends > (posterior->creep > 0.5 ? 1 - error : 0.9) &&
        posterior->sites->len >= (posterior->creep > 0.5 ? 1 : 3) * CREEP_SITES) {
        step->status = LEVEL_GRADUAL;
        if (lacks_samples(step, CREEP_SITES, LEVEL_FIRST_RUNS))
            need(step, LEVEL_NEEDS_SAMPLES);
        return;
    }
    bool is_placed = probability >= 1 - PLACE_ERROR * error;
    bool is_real =
        posterior->step >= 1 - STEP_ERROR * error ||
        (step->context->search->graph->n_points <= LEVEL_FEW_COMMITS && posterior->step > 0.5);
    bool can_learn = !is_placed && (posterior->sites->len < MOST_SITES || step->inherited) &&
                     can_learn_place(step);
    bool is_early =
        can_learn && posterior->step > LIKELY_CHANGE && step->suspect.commit != NO_POINT &&
        culprit_suspect_is_due(step->context->search, &step->suspect, 1 - error, CONFIRM_EARLY) &&
        level_step_confirmation(step).p > error;
    if (is_early)
        need(step, LEVEL_NEEDS_CONFIRMATION);
    else if (can_learn)
        need(step, LEVEL_NEEDS_LOCATION);
    else if (is_placed && (is_real || level_step_confirmation(step).p > error))
        end_or_confirm(step);
    else if (!is_real)
        judge_against_layout(step);
    else if (lacks_samples(step, MOST_SAMPLES / 4, LEVEL_FIRST_RUNS))
        need(step, LEVEL_NEEDS_SAMPLES);
    else
        end_unsplit(step);
}

void level_step_judge(LevelStep *step)
{
    if (step->is_judged)
        return;
    LevelPosterior *posterior = step->posterior;
    step->is_judged = true;
    step->need = LEVEL_NEEDS_NOTHING;
    culprit_evidence_settle(posterior->evidence);
    bool has_ends = culprit_runnable_ends(posterior->evidence, &step->ends[0], &step->ends[1]);
    if (step->context->is_exact)
        level_posterior_update_exact(posterior, step->ends[0], step->ends[1]);
    else
        level_posterior_update(posterior, smallest_change(step));
    CulpritSuspect *suspect = &step->suspect;
    *suspect = culprit_belief_suspect(&posterior->belief);
    suspect->commit += suspect->commit == NO_POINT ? 0 : step->first;
    for (size_t i = 0; i < suspect->n_parents; i++)
        suspect->parents[i] += step->first;

    /* When neither end runs, the pipeline is the likelier cause. */
    const CulpritHistory *history = posterior->evidence->history;
    if (!has_ends || (!posterior->sites->len && step->ends[0] != history->old_end &&
                      step->ends[1] != history->new_end))
        step->status = LEVEL_ENDS_UNTESTABLE;
    else if (runs_of_ends(step) <
             (step->context->is_exact && step->inherited ? 1 : LEVEL_FIRST_RUNS))
        need(step, LEVEL_NEEDS_ENDS);
    else if (step->context->is_exact)
        judge_exact(step);
    else
        judge_noisy(step);
}
