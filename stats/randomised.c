/* Each block has a whole score, which rises with its failures. The statistic is the sum of the new
 * side's scores. Any score that ignores the sides gives an exact test, so rounding does no harm. */
#include "stats/randomised.h"

#include "stats/law.h"

#include <math.h>

enum {
    FINE_SCALE = 8,     /* points for a failure, where blocks differ in size */
    HIGHEST_SCORE = 64, /* of a block */
    /* Beyond either of these the exact law takes too long, and the normal one is close. */
    MOST_POINTS = 8192,
    MOST_BLOCKS = 32, /* of a round */
};

typedef struct {
    const ShuffledBlock *blocks;
    double *scores;
    size_t count, n_new;
} ShuffledRound;

/* Scores a block by its failures beyond the round's rate, less the lowest of the round. */
static void score_round(const ShuffledRound *round)
{
    Counts all = { 0 };
    for (size_t i = 0; i < round->count; i++)
        all = counts_add(all, round->blocks[i].counts);
    double lowest = INFINITY;
    for (size_t i = 0; i < round->count; i++) {
        Counts own = round->blocks[i].counts;
        round->scores[i] = (double)own.failed - counts_rate(all) * (double)counts_total(own);
        lowest = fmin(lowest, round->scores[i]);
    }
    for (size_t i = 0; i < round->count; i++)
        round->scores[i] -= lowest;
}

/* Of ShuffledRound: those that have both sides. The others' scores are left alone. */
static GArray *score_rounds(const ShuffledBlock *blocks, size_t count, double *scores)
{
    GArray *rounds = g_array_new(false, false, sizeof(ShuffledRound));
    for (size_t first = 0, i = 0; first < count; first = i) {
        ShuffledRound round = { blocks + first, .scores = scores + first };
        for (; i < count && blocks[i].round == blocks[first].round; i++, round.count++)
            round.n_new += blocks[i].is_new;
        if (!round.n_new || round.n_new == round.count)
            continue;
        score_round(&round);
        g_array_append_val(rounds, round);
    }
    return rounds;
}

/* Returns their sum. */
static double make_whole(double *scores, size_t count)
{
    double highest = 1, scale = 1, sum = 0;
    for (size_t i = 0; i < count; i++) {
        highest = fmax(highest, scores[i]);
        if (fabs(scores[i] - round(scores[i])) > 1e-6)
            scale = FINE_SCALE;
    }
    scale = fmin(scale, HIGHEST_SCORE / highest);
    for (size_t i = 0; i < count; i++)
        sum += scores[i] = round(scale * scores[i]);
    return sum;
}

/* Of the sum of the scores of `n_new` blocks, drawn at random. */
static Law round_law(const ShuffledRound *round)
{
    size_t length = 1;
    for (size_t i = 0; i < round->count; i++)
        length += (size_t)round->scores[i];
    /* By how many were drawn, and then by their sum. */
    g_autofree double *ways = g_new0(double, (round->n_new + 1) * length);
    ways[0] = 1;
    for (size_t i = 0; i < round->count; i++)
        for (size_t drawn = round->n_new, score = (size_t)round->scores[i]; drawn > 0; drawn--)
            for (size_t sum = score; sum < length; sum++)
                ways[drawn * length + sum] += ways[(drawn - 1) * length + sum - score];
    return (Law){ 0, length, g_memdup2(ways + round->n_new * length, length * sizeof *ways) };
}

/* The chance of lying at least that far from the mean. */
static double chance_beyond(const Law *law, double mean, double distance)
{
    double part = 0, whole = 0;
    for (size_t i = 0; i < law->length; i++) {
        whole += law->weights[i];
        if (fabs(law->first + (double)i - mean) >= distance - 1e-6)
            part += law->weights[i];
    }
    return fmax(LAW_LEAST_P, part / whole);
}

static Hypothesis test_exactly(const GArray *rounds, double mean, double distance)
{
    g_auto(Law) law = { 0, 1, g_memdup2(&(double){ 1 }, sizeof(double)) };
    for (size_t i = 0; i < rounds->len; i++) {
        g_auto(Law) own = round_law(&g_array_index(rounds, ShuffledRound, i));
        law_add(&law, &own);
    }
    double farthest = fmax(mean - law.first, law.first + (double)law.length - 1 - mean);
    double p = chance_beyond(&law, mean, distance);
    return (Hypothesis){ p, chance_beyond(&law, mean, farthest), p };
}

Hypothesis randomised_test(const ShuffledBlock *blocks, size_t count, bool *is_rise)
{
    g_autofree double *scores = g_new0(double, count + 1);
    g_autoptr(GArray) rounds = score_rounds(blocks, count, scores);
    bool is_small = make_whole(scores, count) <= MOST_POINTS;
    double seen = 0, mean = 0, variance = 0;
    for (size_t i = 0; i < rounds->len; i++) {
        const ShuffledRound *round = &g_array_index(rounds, ShuffledRound, i);
        double sum = 0, squares = 0, size = (double)round->count,
               share = (double)round->n_new / size;
        for (size_t j = 0; j < round->count; j++) {
            sum += round->scores[j];
            squares += round->scores[j] * round->scores[j];
            seen += round->blocks[j].is_new ? round->scores[j] : 0;
        }
        mean += share * sum;
        variance += share * (1 - share) * (size * squares - sum * sum) / (size - 1);
        is_small &= round->count <= MOST_BLOCKS;
    }
    *is_rise = seen > mean;
    if (is_small)
        return test_exactly(rounds, mean, fabs(seen - mean));
    double beyond = fabs(seen - mean) - 0.5;
    double p = beyond > 0 ? fmax(LAW_LEAST_P, erfc(beyond / sqrt(2 * variance))) : 1;
    return (Hypothesis){ p, 0, p };
}
