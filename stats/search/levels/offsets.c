#include "stats/search/levels/offsets.h"

#include <math.h>

enum { SPREADS = 14, CROWDS = 4 };

/* In units of the noise. */
static const struct {
    double size, prior;
} spreads[SPREADS] = {
    { 0, 0.4 },    { 0.1, 0.1 },  { 0.2, 0.1 },   { 0.33, 0.1 },  { 0.55, 0.07 },
    { 0.9, 0.05 }, { 1.5, 0.04 }, { 2.4, 0.03 },  { 4, 0.02 },    { 7, 0.01 },
    { 13, 0.005 }, { 30, 0.004 }, { 100, 0.002 }, { 400, 0.002 },
};

/* How many steps the line may have. */
static const struct {
    double steps, prior;
} crowds[CROWDS] = { { 0.7, 0.6 }, { 3, 0.25 }, { 12, 0.1 }, { 50, 0.05 } };

/* The levels of stretches spread at least so many times as wide as one value. */
static const double LEAST_WIDTH = 3;
/* No gap has a step for certain, which would leave nothing to tell offsets by. */
static const double MOST_STEP_CHANCE = 0.5;
/* Offsets may differ along a history, so other commits rule out no spread. */
static const double LEAST_EVIDENCE = -12;
/* The log odds on offsets at which they are plain. */
static const double PLAIN = 3;

/* A commit that ran, in units of the noise. */
typedef struct {
    size_t point;
    double level, variance;
    bool is_cut_off; /* from the one before */
} Measured;

struct LevelOffsets {
    Measured *all;
    size_t count;
    double range, evidence[SPREADS];
    double *joined; /* by two commits: the chance that no step parts them */
};

/* A rough rig adds to the error, as far as it blurs the contrast with a neighbour. */
static void widen_for_rig(const LevelPosterior *line, Measured *all, size_t count)
{
    double extra_before = INFINITY;
    for (size_t i = 0; i < count; i++) {
        double extra =
            i + 1 == count
                ? INFINITY
                : pow(level_error(line, all[i].point, all[i + 1].point) / line->noise, 2) -
                      all[i].variance - all[i + 1].variance;
        all[i].variance += count > 1 ? fmax(fmin(extra, extra_before), 0) / 2 : 0;
        extra_before = extra;
    }
}

static void measure(LevelOffsets *offsets, const LevelPosterior *line, size_t first, size_t last)
{
    double lowest = INFINITY, highest = -INFINITY;
    offsets->all = g_new0(Measured, line->sites->len);
    for (size_t point = 0; point < line->evidence->history->n; point++) {
        const LevelSite *site = level_site(line, point);
        if (!site || (point > first && point < last))
            continue;
        double level = level_of(line, point) / line->noise;
        lowest = fmin(lowest, level);
        highest = fmax(highest, level);
        offsets->all[offsets->count++] =
            (Measured){ point, level, 1 / (double)site->runs, first < last && point == last };
    }
    offsets->range = highest - lowest;
    for (size_t i = 0; i < offsets->count; i++)
        offsets->all[i].level -= (lowest + highest) / 2;
    widen_for_rig(line, offsets->all, offsets->count);
}

/* By first and last commit: the log likelihood that they and those between share one level. */
static void fit_stretches(const LevelOffsets *offsets, double spread, double *fits)
{
    size_t count = offsets->count;
    double width = fmax(offsets->range / 2, LEAST_WIDTH * hypot(spread, 1));
    for (size_t first = 0; first < count; first++) {
        double mean = 0, doubt = width * width, fit = 0;
        for (size_t last = first; last < count; last++) {
            double variance = doubt + offsets->all[last].variance + spread * spread;
            double surprise = offsets->all[last].level - mean;
            fit -= (log(variance) + surprise * surprise / variance) / 2;
            mean += surprise * doubt / variance;
            doubt -= doubt * doubt / variance;
            fits[first * count + last] = fit;
        }
    }
}

static double log_add(double one, double other)
{
    double high = fmax(one, other), low = fmin(one, other);
    return low > high - 30 ? high + log1p(exp(low - high)) : high;
}

/* For each commit, the log odds on a step just before it. Returns the log chance of none at all. */
static double odds_of_steps(const LevelOffsets *offsets, double steps, double *odds)
{
    const Measured *all = offsets->all;
    double length = (double)(all[offsets->count - 1].point - all[0].point), none = 0;
    odds[0] = 0;
    for (size_t i = 1; i < offsets->count; i++) {
        double share = (double)(all[i].point - all[i - 1].point) / length;
        double chance = all[i].is_cut_off ? 0.999 : fmin(-expm1(-steps * share), MOST_STEP_CHANCE);
        odds[i] = log(chance / (1 - chance));
        none += log1p(-chance);
    }
    return none;
}

/* Sums over all ways to cut the line, and returns the log of that. To `masses` it adds the log mass
 * of the ways that have each stretch. */
static double weigh_cuts(const LevelOffsets *offsets, const double *fits, double steps,
                         double prior, double *masses)
{
    size_t count = offsets->count;
    g_autofree double *odds = g_new(double, count);
    g_autofree double *before = g_new(double, count + 1), *after = g_new(double, count + 1);
    before[0] = log(prior) + odds_of_steps(offsets, steps, odds);
    after[count] = 0;
    for (size_t end = 1; end <= count; end++) {
        before[end] = -INFINITY;
        for (size_t first = 0; first < end; first++)
            before[end] =
                log_add(before[end], before[first] + odds[first] + fits[first * count + end - 1]);
    }
    for (size_t first = count; first-- > 0;) {
        after[first] = -INFINITY;
        for (size_t last = first; last < count; last++) {
            double rest = odds[first] + fits[first * count + last] + after[last + 1];
            after[first] = log_add(after[first], rest);
            masses[first * count + last] =
                log_add(masses[first * count + last], before[first] + rest);
        }
    }
    return before[count];
}

/* From the log mass of each stretch, to the chance of any stretch that holds it. */
static void sum_stretches(double *joined, size_t count, double total)
{
    for (size_t first = 0; first < count; first++) {
        double longer = 0;
        for (size_t last = count; last-- > first;) {
            longer += exp(joined[first * count + last] - total);
            joined[first * count + last] =
                longer + (first ? joined[(first - 1) * count + last] : 0);
        }
    }
}

LevelOffsets *level_offsets_new(const LevelPosterior *line, size_t first, size_t last)
{
    LevelOffsets *offsets = g_new0(LevelOffsets, 1);
    measure(offsets, line, first, last);
    size_t count = offsets->count;
    if (!count)
        return offsets;
    g_autofree double *fits = g_new(double, count *count);
    offsets->joined = g_new(double, count *count);
    for (size_t i = 0; i < count * count; i++)
        offsets->joined[i] = -INFINITY;
    double total = -INFINITY, best = -INFINITY;
    for (size_t i = 0; i < SPREADS; i++) {
        double mass = -INFINITY;
        fit_stretches(offsets, spreads[i].size, fits);
        for (size_t j = 0; j < CROWDS; j++)
            mass = log_add(mass, weigh_cuts(offsets, fits, crowds[j].steps,
                                            spreads[i].prior * crowds[j].prior, offsets->joined));
        total = log_add(total, mass);
        best = fmax(best, offsets->evidence[i] = mass - log(spreads[i].prior));
    }
    for (size_t i = 0; i < SPREADS; i++)
        offsets->evidence[i] -= best;
    sum_stretches(offsets->joined, count, total);
    return offsets;
}

void level_offsets_free(LevelOffsets *offsets)
{
    g_free(offsets->all);
    g_free(offsets->joined);
    g_free(offsets);
}

/* The best among the spreads from `least` to `most`, and the two beside them. */
static double evidence_for(const LevelOffsets *offsets, double least, double most)
{
    double best = LEAST_EVIDENCE;
    for (size_t i = 0; i < SPREADS; i++)
        if ((i + 1 == SPREADS || spreads[i + 1].size > least) && (!i || spreads[i - 1].size < most))
            best = fmax(best, offsets->evidence[i]);
    return best;
}

/* A walk stands for other steps, and covers any offsets up to its move from commit to commit. */
void level_offsets_inform(const LevelOffsets *offsets, LevelPosterior *stretch)
{
    for (size_t i = 0; i < LEVEL_MODELS; i++) {
        LevelModel model = level_model(i);
        double move = model.walk / sqrt(2 * (double)stretch->evidence->history->n);
        stretch->elsewhere[i] = evidence_for(offsets, model.layout, model.layout + move);
    }
}

double level_offsets_spread(const LevelOffsets *offsets)
{
    size_t best = 0;
    for (size_t i = 0; i < SPREADS; i++)
        best = offsets->evidence[i] > offsets->evidence[best] ? i : best;
    return offsets->evidence[0] < -PLAIN ? spreads[best].size : 0;
}

/* Of the first commit from that point on, or else of the last. */
static size_t index_of(const LevelOffsets *offsets, size_t point)
{
    size_t index = 0;
    while (index + 1 < offsets->count && offsets->all[index].point < point)
        index++;
    return index;
}

static double chance_between(const LevelOffsets *offsets, size_t first, size_t last)
{
    return first < last ? fmax(1 - offsets->joined[first * offsets->count + last], 0) : 0;
}

double level_offsets_step_chance(const LevelOffsets *offsets, size_t older, size_t newer)
{
    return chance_between(offsets, index_of(offsets, older), index_of(offsets, newer));
}

void level_offsets_narrow(const LevelOffsets *offsets, size_t *older, size_t *newer, double share)
{
    size_t from = index_of(offsets, *older), to = index_of(offsets, *newer);
    double wanted = share * chance_between(offsets, from, to);
    for (size_t first = from; first < to; first++)
        for (size_t last = first + 1; last <= to; last++)
            if (offsets->all[last].point - offsets->all[first].point < *newer - *older &&
                chance_between(offsets, first, last) >= wanted) {
                *older = offsets->all[first].point;
                *newer = offsets->all[last].point;
            }
}
