#include "stats/search/culprit/gain.h"

#include <gsl/gsl_randist.h>
#include <math.h>

/* The failure counts of a large batch are merged into this many bins. */
#define BINS 24
/* Loops over bins go in fixed chunks, which the compiler turns into vector instructions. */
#define CHUNK 4
/* Groups with less than this share of the runner-up's mass do not steer the choice. */
#define MINOR 0.01
/* The prior of no change. Low, since the verdict sends the search to the ends when it must. */
#define STEADY_PRIOR 0.01

/* The chances of a batch's results, and their entropy. */
typedef struct {
    double chance[BINS];
    double entropy;
} BatchChances;

typedef struct {
    CulpritSpread rates[2][2]; /* as culprit_predict() gives them */
    double mass;
} CulpritHypothesis;

/* Chances weighted by mass: of all hypotheses at a commit before every candidate, and what each
 * hypothesis adds to that at a commit after it. */
typedef struct {
    BatchChances before_all;
    BatchChances *shift; /* by hypothesis; NULL until needed */
} Prediction;

struct CulpritForecast {
    const CulpritBelief *belief;
    CulpritHypothesis *hypotheses;
    size_t n_hypotheses;
    size_t *hypothesis_of; /* by group; NO_POINT for minor ones */
    CulpritHypothesis steady;
    Prediction predictions[2][CULPRIT_BATCHES]; /* by whether the board moves */
    GPtrArray *cuts;
};

static int bins_used(int batch)
{
    int outcomes = (1 << batch) + 1;
    return MIN((outcomes + CHUNK - 1) / CHUNK * CHUNK, BINS);
}

static double entropy_of(const double *chance, int bins)
{
    double entropy = 0;
    for (int bin = 0; bin < bins; bin++)
        if (chance[bin] > 1e-9)
            entropy -= chance[bin] * log(chance[bin]);
    return entropy;
}

static void fill_results(BatchChances *results, int batch, double rate)
{
    unsigned runs = 1U << batch;
    for (unsigned failed = 0; failed <= runs; failed++) {
        long bin =
            runs < BINS ? failed : lround(asin(sqrt((double)failed / runs)) / G_PI_2 * (BINS - 1));
        results->chance[bin] += gsl_ran_binomial_pdf(failed, rate, runs);
    }
}

/* The results of BATCH at each rate of the grid. */
static const BatchChances *results_by_rate(int batch)
{
    static BatchChances table[CULPRIT_BATCHES][CULPRIT_GRID];
    static gsize filled[CULPRIT_BATCHES];
    if (g_once_init_enter(&filled[batch])) {
        for (int point = 0; point < CULPRIT_GRID; point++)
            fill_results(&table[batch][point], batch, culprit_grid_rates()[point]);
        g_once_init_leave(&filled[batch], 1);
    }
    return table[batch];
}

static inline void add_results(BatchChances *restrict sum, const BatchChances *restrict more,
                               double factor, int bins)
{
    for (int chunk = 0; chunk < bins; chunk += CHUNK)
        for (int bin = 0; bin < CHUNK; bin++)
            sum->chance[chunk + bin] += factor * more->chance[chunk + bin];
    sum->entropy += factor * more->entropy;
}

static BatchChances predict_at(const CulpritSpread *rate, int batch)
{
    const BatchChances *by_rate = results_by_rate(batch);
    int bins = bins_used(batch);
    BatchChances results = { 0 };
    for (int point = rate->first; point <= rate->last; point++)
        if (rate->mass[point] > 1e-4)
            add_results(&results, &by_rate[point], rate->mass[point], bins);
    double total = 0;
    for (int bin = 0; bin < bins; bin++)
        total += results.chance[bin];
    BatchChances scaled = { 0 };
    add_results(&scaled, &results, 1 / total, bins);
    scaled.entropy = entropy_of(scaled.chance, bins);
    return scaled;
}

static const Prediction *predict(CulpritForecast *forecast, int batch, bool moves)
{
    Prediction *prediction = &forecast->predictions[moves][batch];
    if (prediction->shift)
        return prediction;
    int bins = bins_used(batch);
    BatchChances steady = predict_at(&forecast->steady.rates[moves][0], batch);
    add_results(&prediction->before_all, &steady, forecast->steady.mass, bins);
    prediction->shift = g_new0(BatchChances, forecast->n_hypotheses);
    for (size_t i = 0; i < forecast->n_hypotheses; i++) {
        const CulpritHypothesis *hypothesis = &forecast->hypotheses[i];
        BatchChances before = predict_at(&hypothesis->rates[moves][0], batch);
        BatchChances after = predict_at(&hypothesis->rates[moves][1], batch);
        add_results(&prediction->before_all, &before, hypothesis->mass, bins);
        add_results(&prediction->shift[i], &after, hypothesis->mass, bins);
        add_results(&prediction->shift[i], &before, -hypothesis->mass, bins);
    }
    return prediction;
}

static double least_mass_that_matters(const CulpritBelief *belief)
{
    double runner_up = 0;
    for (size_t i = 0; i < belief->evidence->groups->len; i++)
        if (i != belief->top)
            runner_up = MAX(runner_up, belief->shares[i].mass);
    return MINOR * runner_up;
}

CulpritForecast *culprit_forecast_new(const CulpritBelief *belief, size_t board)
{
    size_t n_groups = belief->evidence->groups->len;
    CulpritForecast *forecast = g_new0(CulpritForecast, 1);
    forecast->belief = belief;
    forecast->cuts = g_ptr_array_new_full(32, g_free);
    forecast->hypotheses = g_new(CulpritHypothesis, n_groups);
    forecast->hypothesis_of = g_new(size_t, n_groups);
    forecast->steady.mass = 1 / (1 + exp(belief->log_change) * (1 - STEADY_PRIOR) / STEADY_PRIOR);

    double least = least_mass_that_matters(belief), total = 0;
    for (size_t i = 0; i < n_groups; i++) {
        forecast->hypothesis_of[i] =
            belief->shares[i].mass > least ? forecast->n_hypotheses : NO_POINT;
        if (forecast->hypothesis_of[i] == NO_POINT)
            continue;
        CulpritHypothesis *hypothesis = &forecast->hypotheses[forecast->n_hypotheses++];
        hypothesis->mass = belief->shares[i].mass;
        culprit_predict(belief, i, board, hypothesis->rates);
        total += belief->shares[i].mass;
    }
    for (size_t i = 0; i < forecast->n_hypotheses; i++)
        forecast->hypotheses[i].mass *= (1 - forecast->steady.mass) / total;
    culprit_predict(belief, ROUGH_STEADY, board, forecast->steady.rates);
    return forecast;
}

void culprit_forecast_free(CulpritForecast *forecast)
{
    for (int batch = 0; batch < 2 * CULPRIT_BATCHES; batch++)
        g_free(forecast->predictions[batch % 2][batch / 2].shift);
    g_ptr_array_unref(forecast->cuts);
    g_free(forecast->hypotheses);
    g_free(forecast->hypothesis_of);
    g_free(forecast);
}

const double *culprit_forecast_cut(CulpritForecast *forecast, size_t position)
{
    const CulpritEvidence *evidence = forecast->belief->evidence;
    const GArray *ranges = culprit_ancestors(evidence->history, position);
    const CulpritRange *range = &g_array_index(ranges, CulpritRange, 0), *end = range + ranges->len;
    double *cut = g_new0(double, forecast->n_hypotheses);
    for (size_t i = 0; i < evidence->segments->len && range < end; i++) {
        CulpritSegment segment = g_array_index(evidence->segments, CulpritSegment, i);
        size_t hypothesis = forecast->hypothesis_of[segment.group];
        if (hypothesis == NO_POINT)
            continue;
        while (range < end && range->end <= segment.start)
            range++;
        for (const CulpritRange *met = range; met < end && met->start < segment.end; met++)
            cut[hypothesis] +=
                culprit_weight_between(evidence->history, MAX(met->start, segment.start),
                                       MIN(met->end, segment.end)) /
                culprit_group(evidence, segment.group)->weight;
    }
    g_ptr_array_add(forecast->cuts, cut);
    return cut;
}

double culprit_cut_chance(const CulpritForecast *forecast, const double *cut)
{
    double has = 0, total = 0;
    for (size_t i = 0; i < forecast->n_hypotheses; i++) {
        has += forecast->hypotheses[i].mass * cut[i];
        total += forecast->hypotheses[i].mass;
    }
    return total > 0 ? MIN(has / total, 1) : 0;
}

double culprit_gain(CulpritForecast *forecast, const double *cut, int batch, bool moves)
{
    const Prediction *prediction = predict(forecast, batch, moves);
    int bins = bins_used(batch);
    BatchChances results = prediction->before_all;
    for (size_t i = 0; i < forecast->n_hypotheses; i++)
        if (cut[i] > 0)
            add_results(&results, &prediction->shift[i], cut[i], bins);
    return MAX(entropy_of(results.chance, bins) - results.entropy, 0);
}

double culprit_overlap(const CulpritForecast *forecast, const double *cut, const double *other)
{
    double one = 0, another = 0, both = 0;
    for (size_t i = 0; i < forecast->n_hypotheses; i++) {
        double mass = forecast->hypotheses[i].mass;
        one += mass * cut[i];
        another += mass * other[i];
        both += mass * MIN(cut[i], other[i]);
    }
    double covariance = both - one * another, variances = one * (1 - one) * another * (1 - another);
    return variances > 1e-18 ? MIN(covariance * covariance / variances, 1) : 0;
}
