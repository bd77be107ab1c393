/* Cuts a finished series into stretches of one level each. It serves any kind of series that can
 * say how well one level fits, and test one part against another. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* A change, by the first point that comes after it. */
typedef struct {
    size_t at;
    size_t earliest, latest; /* `at` lies between these, inclusive, at the confidence asked for */
    double p;                /* corrected for the search */
} SeriesCut;

/* Failures and runs, or the sum and the number of some values. */
typedef struct {
    double sum, weight;
} Mass;

typedef struct Segmenter Segmenter;
struct Segmenter {
    const Mass *before; /* for each point and for the end, the total of the points before it */
    size_t count;
    size_t shortest; /* points in a stretch */
    double variance; /* for the functions below */
    /* The log-likelihood of two parts with a level each, over that with one level. */
    double (*gain)(const Segmenter *self, Mass a, Mass b);
    /* The same with the levels averaged out, up to a constant. */
    double (*evidence)(const Segmenter *self, Mass a, Mass b);
    /* One-sided: small when `high` is above `low`. */
    double (*test)(const Segmenter *self, Mass low, Mass high);
    /* The chance that some cut in the stretch has a p-value of at most `p` times its
     * segments_weight(). It may be NULL or give 1, and then Bonferroni's bound is used. */
    double (*search)(const Segmenter *self, size_t from, size_t to, double p, bool is_rise);
};

/* Of SeriesCut, in order. A series with no change gets one with a chance of at most `alpha`. */
GArray *segments_find(const Segmenter *self, double alpha, double confidence);

static inline Mass segments_mass(const Segmenter *self, size_t from, size_t to)
{
    return (Mass){ self->before[to].sum - self->before[from].sum,
                   self->before[to].weight - self->before[from].weight };
}

/* How much of the error rate a cut gets. Those near an end are nearly independent of each other,
 * so at equal shares they would use up most of it. */
double segments_weight(const Segmenter *self, size_t from, size_t at, size_t to);

/* Where the stretch of that number starts. One past the last stretch, it is `count`. */
static inline size_t segments_start(const GArray *cuts, size_t stretch, size_t count)
{
    if (stretch > cuts->len)
        return count;
    return stretch ? g_array_index(cuts, SeriesCut, stretch - 1).at : 0;
}
