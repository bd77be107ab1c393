#include "stats/search/culprit/builds.h"

#include "stats/search/culprit/rough.h"

#include <math.h>

/* Low, since the confirmation compares the products of two builds. This is for the accident that
 * came out the same twice. */
static const double PRIOR_ODDS = 0.03;
/* The chance of each of the two shifts. */
static const double SHIFT_SHARE = 0.27;

/* Each build draws one of three states. The middle one is the commit's own rate. */
typedef struct {
    double shift;        /* of the log odds: down for the first state, and up for the last */
    double extra, share; /* or else: the last state's extra failures, and its chance */
} BuildModel;

static const BuildModel MODELS[] = {
    { .shift = 0.7 },
    { .shift = 1.5 },
    { .extra = 0.1, .share = 0.4 },
    { .extra = 0.3, .share = 0.4 },
    { .extra = 0.6, .share = 0.4 },
    { .extra = 1, .share = 0.4 },
};

void culprit_add_to_build(GArray *builds, BuildRuns runs, bool is_new)
{
    for (size_t i = builds->len; !is_new && i-- > 0;) {
        BuildRuns *build = &g_array_index(builds, BuildRuns, i);
        if (build->position == runs.position && build->board == runs.board) {
            build->counts = counts_add(build->counts, runs.counts);
            return;
        }
    }
    g_array_append_val(builds, runs);
}

static double log_chance(Counts counts, double rate)
{
    return (double)counts.failed * log(rate) + (double)counts.passed * log1p(-rate);
}

static double fit_build(const BuildModel *model, int level, Counts counts)
{
    double rate = rough_levels[level], share = model->shift > 0 ? SHIFT_SHARE : model->share;
    double up = log(share) + log_chance(counts, rough_rate(rate, model->shift, model->extra));
    double down = log(share) + log_chance(counts, rough_rate(rate, -model->shift, 0));
    double own = log_chance(counts, rough_rate(rate, 0, 0));
    return model->shift > 0 ? culprit_log_add(culprit_log_add(up, down), log(1 - 2 * share) + own)
                            : culprit_log_add(up, log(1 - share) + own);
}

typedef struct {
    double at[ROUGH_LEVELS];
} LevelFits;

/* Log marginal likelihood, given that of the older and the newer side at each level. */
static double fit_sides(const LevelFits *older, const LevelFits *newer, const double *prior)
{
    const LevelFits *sides[] = { older, newer };
    double top[2] = { -INFINITY, -INFINITY }, chance[2][ROUGH_LEVELS], total = 0;
    for (int side = 0; side < 2; side++) {
        for (int level = 0; level < ROUGH_LEVELS; level++)
            top[side] = MAX(top[side], sides[side]->at[level]);
        for (int level = 0; level < ROUGH_LEVELS; level++)
            chance[side][level] = exp(sides[side]->at[level] - top[side]);
    }
    for (int cell = 0; cell < ROUGH_LEVELS * ROUGH_LEVELS; cell++)
        total += prior[cell] * chance[0][cell / ROUGH_LEVELS] * chance[1][cell % ROUGH_LEVELS];
    return top[0] + top[1] + log(total);
}

/* `fits` is by build. GROUP may be ROUGH_STEADY. */
static double fit_group(const CulpritBelief *belief, const GArray *builds, const LevelFits *fits,
                        size_t index, const double *prior)
{
    const CulpritGroup *group =
        index == ROUGH_STEADY ? NULL : culprit_group(belief->evidence, index);
    LevelFits sides[2] = { 0 };
    for (size_t i = 0; i < builds->len; i++) {
        size_t position = g_array_index(builds, BuildRuns, i).position;
        const GArray *ancestors = culprit_ancestors(belief->evidence->history, position);
        int side = group && culprit_ranges_hold(ancestors, group->heaviest) != group->on_old_side;
        for (int level = 0; level < ROUGH_LEVELS; level++)
            sides[side].at[level] += fits[i].at[level];
    }
    double fit = fit_sides(&sides[0], &sides[1], prior);
    return group ? fit + log(group->weight) + belief->shares[index].odd_boards : fit;
}

BuildDoubt culprit_weigh_builds(const CulpritBelief *belief, const GArray *builds)
{
    double steady[ROUGH_LEVELS * ROUGH_LEVELS], changed[ROUGH_LEVELS * ROUGH_LEVELS];
    culprit_coarse_prior(rough_levels, ROUGH_LEVELS, true, steady);
    culprit_coarse_prior(rough_levels, ROUGH_LEVELS, false, changed);
    g_autofree LevelFits *fits = g_new0(LevelFits, builds->len);
    double all = -INFINITY, of_best = -INFINITY;
    for (size_t model = 0; model < G_N_ELEMENTS(MODELS); model++) {
        for (size_t i = 0; i < builds->len; i++) {
            BuildRuns build = g_array_index(builds, BuildRuns, i);
            for (int level = 0; !belief->is_odd[build.board] && level < ROUGH_LEVELS; level++)
                fits[i].at[level] = fit_build(&MODELS[model], level, build.counts);
        }
        all = culprit_log_add(all, fit_group(belief, builds, fits, ROUGH_STEADY, steady));
        for (size_t group = 0; group < belief->evidence->groups->len; group++) {
            double fit = fit_group(belief, builds, fits, group, changed);
            all = culprit_log_add(all, fit);
            of_best = group == belief->best_group ? culprit_log_add(of_best, fit) : of_best;
        }
    }
    double log_odds = all + log(PRIOR_ODDS / G_N_ELEMENTS(MODELS)) +
                      culprit_odd_boards_alone(belief) -
                      culprit_log_add(belief->log_calm, belief->log_rough);
    double vary = 1 / (1 + exp(-log_odds));
    return (BuildDoubt){ vary, vary * -expm1(of_best - all) };
}
