#include "stats/history/segments.h"

#include <math.h>

/* Shares of the error rate. A rise matters most. A quarter is kept for noise that goes unseen. */
static const double RISE_SHARE = 0.55, FALL_SHARE = 0.1, EXCURSION_SHARE = 0.05; /* up, and down */

/* A change is noticed more easily when luck makes it look sharp, so ranges leave out only this part
 * of what the confidence allows. */
static const double TAIL_SHARE = 0.5;

/* Points that differ from the rest of a stretch. */
typedef struct {
    size_t from, to;
    double p;
} Departure;

static double level_of(Mass mass)
{
    return mass.sum / mass.weight;
}

static Mass mass_minus(Mass whole, Mass part)
{
    return (Mass){ whole.sum - part.sum, whole.weight - part.weight };
}

static double test_towards(const Segmenter *self, Mass rest, Mass part, bool is_rise)
{
    return is_rise ? self->test(self, rest, part) : self->test(self, part, rest);
}

double segments_weight(const Segmenter *self, size_t from, size_t at, size_t to)
{
    double share = segments_mass(self, from, at).weight / segments_mass(self, from, to).weight;
    return 4 * share * (1 - share);
}

static Departure find_step(const Segmenter *self, size_t from, size_t to, bool is_rise,
                           double alpha)
{
    Departure best = { 0, to, 1 };
    double best_score = -INFINITY, weights = 0;
    for (size_t at = from + self->shortest; at + self->shortest <= to; at++) {
        Mass a = segments_mass(self, from, at), b = segments_mass(self, at, to);
        double weight = segments_weight(self, from, at, to);
        weights += weight;
        if (is_rise ? level_of(b) <= level_of(a) : level_of(b) >= level_of(a))
            continue;
        double score = self->gain(self, a, b) + log(weight);
        if (score > best_score) {
            best_score = score;
            best.from = at;
        }
    }
    if (!best.from)
        return best;
    double p = test_towards(self, segments_mass(self, from, best.from),
                            segments_mass(self, best.from, to), is_rise);
    if (p > alpha)
        return best;
    p /= segments_weight(self, from, best.from, to);
    double exact = self->search ? self->search(self, from, to, p, is_rise) : 1;
    best.p = fmin(exact, p * weights) / (is_rise ? RISE_SHARE : FALL_SHARE);
    return best;
}

/* The points in a row that lie furthest beyond `bar` in all: Kadane's method. */
static Departure furthest_beyond(const Segmenter *self, size_t from, size_t to, double bar,
                                 bool is_rise)
{
    Departure best = { from, from, 1 };
    double most = 0, total = 0;
    for (size_t at = from, start = from; at < to; at++) {
        Mass point = segments_mass(self, at, at + 1);
        total += (point.sum - bar * point.weight) * (is_rise ? 1 : -1);
        if (total <= 0) {
            total = 0;
            start = at + 1;
        } else if (total > most) {
            most = total;
            best = (Departure){ start, at + 1, 1 };
        }
    }
    return best;
}

static double extreme_level(const Segmenter *self, size_t from, size_t to, bool is_rise)
{
    double extreme = level_of(segments_mass(self, from, to));
    for (size_t at = from; at < to; at++) {
        double level = level_of(segments_mass(self, at, at + 1));
        extreme = (level > extreme) == is_rise ? level : extreme;
    }
    return extreme;
}

/* A change that was undone, which no single cut shows well. Every possible stretch is paid for,
 * each length in inverse proportion to itself. */
static Departure find_excursion(const Segmenter *self, size_t from, size_t to, bool is_rise)
{
    enum { BARS = 6 };
    Departure best = { from, from, 1 };
    Mass whole = segments_mass(self, from, to);
    double count = (double)(to - from);
    double reach = extreme_level(self, from, to, is_rise) - level_of(whole);
    for (int i = 1; i <= BARS; i++) {
        Departure found =
            furthest_beyond(self, from, to, level_of(whole) + ldexp(reach, -i), is_rise);
        size_t length = found.to - found.from;
        if (length < MAX(2, 2 * self->shortest) || found.from < from + self->shortest ||
            found.to + self->shortest > to)
            continue;
        Mass part = segments_mass(self, found.from, found.to);
        found.p = test_towards(self, mass_minus(whole, part), part, is_rise) * count *
                  (double)length * log(count) / EXCURSION_SHARE;
        best = found.p < best.p ? found : best;
    }
    return best;
}

static Departure clearest_departure(const Segmenter *self, size_t from, size_t to, double alpha)
{
    Departure found[] = { find_step(self, from, to, true, alpha),
                          find_step(self, from, to, false, alpha),
                          find_excursion(self, from, to, true),
                          find_excursion(self, from, to, false) };
    Departure best = found[0];
    for (size_t i = 1; i < G_N_ELEMENTS(found); i++)
        best = found[i].p < best.p ? found[i] : best;
    return best;
}

static void cut_up(const Segmenter *self, double alpha, GArray *cuts)
{
    for (size_t i = 0; i <= cuts->len;) {
        size_t from = segments_start(cuts, i, self->count);
        size_t to = segments_start(cuts, i + 1, self->count);
        Departure found =
            to - from < 2 ? (Departure){ .p = 1 } : clearest_departure(self, from, to, alpha);
        if (!(found.p <= alpha)) {
            i++;
            continue;
        }
        if (found.to < to)
            g_array_insert_vals(cuts, i, &(SeriesCut){ .at = found.to, .p = found.p }, 1);
        g_array_insert_vals(cuts, i, &(SeriesCut){ .at = found.from, .p = found.p }, 1);
    }
}

/* A cut that was made before its neighbours may have nothing left to part. */
static void drop_needless(const Segmenter *self, double alpha, GArray *cuts)
{
    for (size_t i = cuts->len; i-- > 0;) {
        size_t at = g_array_index(cuts, SeriesCut, i).at;
        Mass a = segments_mass(self, segments_start(cuts, i, self->count), at);
        Mass b = segments_mass(self, at, segments_start(cuts, i + 2, self->count));
        if (test_towards(self, a, b, level_of(b) > level_of(a)) > alpha)
            g_array_remove_index(cuts, i);
    }
}

/* Moves the cut to its likeliest place between its neighbours, and gives it its range. */
static void locate(const Segmenter *self, size_t from, size_t to, double confidence, SeriesCut *cut)
{
    g_autofree double *belief = g_new0(double, to - from);
    double most = -INFINITY, total = 0;
    for (size_t at = from + 1; at < to; at++) {
        belief[at - from] =
            self->evidence(self, segments_mass(self, from, at), segments_mass(self, at, to));
        if (belief[at - from] > most) {
            most = belief[at - from];
            cut->at = at;
        }
    }
    for (size_t i = 1; i < to - from; i++)
        total += belief[i] = exp(belief[i] - most);
    double spare = total * (1 - confidence) * TAIL_SHARE;
    cut->earliest = from + 1;
    cut->latest = to - 1;
    for (double left = spare / 2;
         cut->earliest < cut->at && (left -= belief[cut->earliest - from]) >= 0;)
        cut->earliest++;
    for (double left = spare / 2;
         cut->latest > cut->at && (left -= belief[cut->latest - from]) >= 0;)
        cut->latest--;
}

GArray *segments_find(const Segmenter *self, double alpha, double confidence)
{
    GArray *cuts = g_array_new(false, false, sizeof(SeriesCut));
    cut_up(self, alpha, cuts);
    for (int round = 0; round < 2; round++) {
        drop_needless(self, alpha, cuts);
        for (size_t i = 0; i < cuts->len; i++)
            locate(self, segments_start(cuts, i, self->count),
                   segments_start(cuts, i + 2, self->count), confidence,
                   &g_array_index(cuts, SeriesCut, i));
    }
    return cuts;
}
