#include "stats/search/changes/chain.h"

#include <glib.h>
#include <math.h>

#define STEP (G_PI_2 / (RATE_LEVELS - 1))
#define PRIOR_NEVER_FAILS 0.15
#define PRIOR_ALWAYS_FAILS 0.08
#define LEAST_RATE 1e-4 /* so that one stray result does not rule a level out */

typedef struct {
    double rate, log_fail, log_pass, entropy, prior;
} Level;

static const Level *levels(void)
{
    static Level grid[RATE_LEVELS];
    static gsize ready;
    if (g_once_init_enter(&ready)) {
        for (int k = 0; k < RATE_LEVELS; k++) {
            double rate = CLAMP(pow(sin(k * STEP), 2), LEAST_RATE, 1 - LEAST_RATE);
            grid[k] = (Level){ .rate = rate, .log_fail = log(rate), .log_pass = log1p(-rate) };
            grid[k].entropy = -rate * grid[k].log_fail - (1 - rate) * grid[k].log_pass;
            grid[k].prior = (1 - PRIOR_NEVER_FAILS - PRIOR_ALWAYS_FAILS) / (RATE_LEVELS - 2);
        }
        grid[0].prior = PRIOR_NEVER_FAILS;
        grid[RATE_LEVELS - 1].prior = PRIOR_ALWAYS_FAILS;
        g_once_init_leave(&ready, 1);
    }
    return grid;
}

void rate_link_set_counts(RateLink *link, double passed, double failed)
{
    const Level *grid = levels();
    double best = -INFINITY;
    for (int k = 0; k < RATE_LEVELS; k++) {
        link->likelihood[k] = passed * grid[k].log_pass + failed * grid[k].log_fail;
        best = fmax(best, link->likelihood[k]);
    }
    for (int k = 0; k < RATE_LEVELS; k++)
        link->likelihood[k] = exp(fmax(link->likelihood[k] - best, -200));
}

static void normalise(double values[RATE_LEVELS])
{
    double sum = 0;
    for (int k = 0; k < RATE_LEVELS; k++)
        sum += values[k];
    for (int k = 0; k < RATE_LEVELS; k++)
        values[k] *= 1 / sum;
}

static double chance_of_change(const RateLink *before, const RateLink *after, double hazard)
{
    return -expm1(-hazard * (double)(after->position - before->position));
}

static void pass_forward(RateLink *const *links, size_t count, double hazard)
{
    const Level *grid = levels();
    for (size_t i = 0; i < count; i++) {
        double change = i > 0 ? chance_of_change(links[i - 1], links[i], hazard) : 1;
        for (int k = 0; k < RATE_LEVELS; k++) {
            double kept = i > 0 ? (1 - change) * links[i - 1]->forward[k] : 0;
            links[i]->forward[k] = (kept + change * grid[k].prior) * links[i]->likelihood[k];
        }
        normalise(links[i]->forward);
    }
}

/* The levels from `first` up to `end` are less than a large change away from a given one. */
typedef struct {
    int first, end;
} NearLevels;

static NearLevels levels_near(int level, LargeChange large)
{
    const Level *grid = levels();
    int steps = MAX(1, (int)lround(large.angle / STEP));
    NearLevels near = { MAX(level + 1 - steps, 0), MIN(level + steps, RATE_LEVELS) };
    while (near.first > 0 && grid[level].rate - grid[near.first - 1].rate < large.difference)
        near.first--;
    while (near.end < RATE_LEVELS && grid[near.end].rate - grid[level].rate < large.difference)
        near.end++;
    return near;
}

/* Carries the evidence of `after` and all later links back to `before`. */
static void step_backward(RateLink *before, RateLink *after, double hazard,
                          const NearLevels ranges[RATE_LEVELS])
{
    const Level *grid = levels();
    double change = chance_of_change(before, after, hazard);
    double below[RATE_LEVELS + 1] = { 0 }; /* running sum of the evidence for a fresh rate */
    for (int k = 0; k < RATE_LEVELS; k++)
        below[k + 1] = below[k] + grid[k].prior * after->likelihood[k] * after->backward[k];

    double fresh = change * below[RATE_LEVELS], total = 0, near = 0;
    for (int k = 0; k < RATE_LEVELS; k++) {
        before->backward[k] = (1 - change) * after->likelihood[k] * after->backward[k] + fresh;
        total += before->forward[k] * before->backward[k];
        near += before->forward[k] * (below[ranges[k].end] - below[ranges[k].first]);
    }
    after->change = fresh / total;
    after->large_change = fmax(0, fresh - change * near) / total;
    normalise(before->backward);
}

void rate_chain_solve(RateLink *const *links, size_t count, double hazard, LargeChange large)
{
    if (count == 0)
        return;
    pass_forward(links, count, hazard);
    NearLevels ranges[RATE_LEVELS];
    for (int k = 0; k < RATE_LEVELS; k++) {
        links[count - 1]->backward[k] = 1;
        ranges[k] = levels_near(k, large);
    }
    for (size_t i = count - 1; i > 0; i--)
        step_backward(links[i - 1], links[i], hazard, ranges);
    links[0]->change = links[0]->large_change = 0;

    for (size_t i = 0; i < count; i++) {
        for (int k = 0; k < RATE_LEVELS; k++)
            links[i]->belief[k] = links[i]->forward[k] * links[i]->backward[k];
        normalise(links[i]->belief);
    }
}

void rate_belief_moments(const double belief[RATE_LEVELS], double *mean, double *variance)
{
    const Level *grid = levels();
    *mean = *variance = 0;
    for (int k = 0; k < RATE_LEVELS; k++)
        *mean += belief[k] * grid[k].rate;
    for (int k = 0; k < RATE_LEVELS; k++)
        *variance += belief[k] * pow(grid[k].rate - *mean, 2);
}

double rate_belief_information(const double belief[RATE_LEVELS])
{
    const Level *grid = levels();
    double mean = 0, entropy = 0;
    for (int k = 0; k < RATE_LEVELS; k++) {
        mean += belief[k] * grid[k].rate;
        entropy += belief[k] * grid[k].entropy;
    }
    return fmax(0, -mean * log(mean) - (1 - mean) * log1p(-mean) - entropy);
}
