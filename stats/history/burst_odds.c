#include "stats/history/burst_odds.h"

#include <math.h>

/* The rates tried are evenly spaced in log-odds, from 0.04% to 99.96%. */
enum { RATES_EACH_WAY = 12 };
static const double RATE_SPACING = 0.65;

/* A hidden Markov chain that is calm or in a burst. */
typedef struct {
    double share;    /* of the runs that are in a burst */
    double length;   /* of a burst, in runs, on average */
    double strength; /* the share of the passes that it turns into failures */
} BurstKind;

static const BurstKind KINDS[] = {
    { 0, 1, 0 }, { 0.1, 3, 0.5 }, { 0.1, 3, 0.85 }, { 0.1, 8, 0.5 }, { 0.1, 8, 0.85 },
};

/* The chance of the runs so far, and that the next point starts in each state. */
typedef struct {
    double calm, burst;
} BurstPaths;

/* Each run is taken twice over, which cancels in the ratio and keeps the product in range. */
static double chance_of(Mass point, double rate)
{
    double chance = 1;
    for (size_t run = 0; run < (size_t)point.weight; run++)
        chance *= 2 * (run < (size_t)point.sum ? rate : 1 - rate);
    return chance;
}

/* A point is in a burst only if that lasts for all of its runs. */
static BurstPaths take_point(const BurstKind *kind, double rate, Mass point, BurstPaths paths)
{
    double ends = 1 / kind->length, starts = ends * kind->share / (1 - kind->share);
    double inside = paths.burst * (point.weight > 1 ? pow(1 - ends, point.weight - 1) : 1);
    double calm = (paths.calm + (paths.burst - inside)) * chance_of(point, rate);
    double burst = inside * chance_of(point, rate + (1 - rate) * kind->strength);
    return (BurstPaths){ calm * (1 - starts) + burst * ends, calm * starts + burst * (1 - ends) };
}

/* For each i, the likelihood of the first i points, or with `backwards` of the last i, averaged
 * over the rates by Jeffreys' prior. */
static double *fit_parts(const Segmenter *series, size_t from, size_t to, const BurstKind *kind,
                         bool backwards)
{
    double *likely = g_new0(double, to - from + 1);
    for (int level = -RATES_EACH_WAY; level <= RATES_EACH_WAY; level++) {
        double rate = 1 / (1 + exp(-level * RATE_SPACING));
        double prior = RATE_SPACING * sqrt(rate * (1 - rate)) / G_PI;
        BurstPaths paths = { prior * (1 - kind->share), prior * kind->share };
        for (size_t i = 1; i <= to - from; i++) {
            size_t at = backwards ? to - i : from + i - 1;
            paths = take_point(kind, rate, segments_mass(series, at, at + 1), paths);
            likely[i] += paths.calm + paths.burst;
        }
    }
    return likely;
}

double burst_odds(const Segmenter *series, size_t from, size_t to)
{
    size_t count = to - from;
    double level = 0, step = 0;
    for (const BurstKind *kind = KINDS; kind < KINDS + G_N_ELEMENTS(KINDS); kind++) {
        g_autofree double *head = fit_parts(series, from, to, kind, false);
        g_autofree double *tail = fit_parts(series, from, to, kind, true);
        level += head[count];
        for (size_t i = 1; i < count; i++)
            step += head[i] * tail[count - i] / (double)(count - 1);
    }
    return step / level;
}
