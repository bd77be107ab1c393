/* Each side is cut into windows of 1, 2, 4... iterations. Where failures cluster, the windows'
 * counts vary more than binomial ones. */
#include "stats/dispersion.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

enum { FEWEST_WINDOWS = 4 };

/* The log of the likelihood ratio at which clustering is believed. Independent runs reach it in
 * about one comparison in a hundred. */
static const double EVIDENCE = 3.5;
/* Less than this changes no answer, so it is not worth the time of a test. */
static const double LEAST_EFFECT = 1.2;

/* A few bursts tell their own size poorly, and false alarms come where it looks too small. */
static const double BURST_MARGIN = 1.5;

/* An odd stretch begins and ends between cells, of which a side has at most so many. */
enum { MOST_CELLS = 64 };
/* The log of the likelihood ratio at which one is believed. It is the best of many, so
 * independent runs reach even this in about one comparison in a hundred. */
static const double STRETCH_EVIDENCE = 8;
/* The share of a side that must lie outside it, so that the rest still has a rate. */
static const double LEAST_REST = 0.1;

typedef struct {
    double iterations, attempts, failed;
    double mean, variance; /* of `failed`, for independent attempts */
    double repeats;        /* how many windows are like this one */
} CountWindow;

/* Sums over windows. */
typedef struct {
    double squares, variance;
    double sized_variance; /* each window's times its attempts */
} WindowSpread;

static void window_take(CountWindow *window, const LikeIterations *like, double iterations)
{
    double attempts = iterations * (double)counts_total(like->each);
    window->iterations += iterations;
    window->attempts += attempts;
    window->failed += iterations * (double)like->each.failed;
    window->mean += attempts * like->rate;
    window->variance += attempts * like->rate * (1 - like->rate);
}

static CountWindow window_plus(CountWindow a, double times, CountWindow b)
{
    return (CountWindow){ a.iterations + times * b.iterations, a.attempts + times * b.attempts,
                          a.failed + times * b.failed, .mean = a.mean + times * b.mean };
}

static void cut_into_windows(SideOrder side, uint64_t width, GArray *windows)
{
    CountWindow open = { .repeats = 1 };
    for (size_t i = 0; i < side.count; i++)
        for (uint64_t left = side.items[i].length; left;) {
            uint64_t taken = MIN(left, width - (uint64_t)open.iterations);
            uint64_t repeats = taken == width ? left / width : 1;
            window_take(&open, &side.items[i], (double)taken);
            open.repeats = (double)repeats;
            left -= taken * repeats;
            if ((uint64_t)open.iterations == width) {
                g_array_append_val(windows, open);
                open = (CountWindow){ .repeats = 1 };
            }
        }
    if (open.iterations > 0)
        g_array_append_val(windows, open);
}

static void add_side(SideOrder side, uint64_t width, GArray *windows, WindowSpread *spread)
{
    CountWindow whole = { 0 };
    for (size_t i = 0; i < side.count; i++)
        window_take(&whole, &side.items[i], (double)side.items[i].length);
    if (whole.iterations < (width == 1 ? 2 : FEWEST_WINDOWS * (double)width))
        return;
    size_t first = windows->len;
    cut_into_windows(side, width, windows);
    for (size_t i = first; i < windows->len; i++) {
        const CountWindow *window = &g_array_index(windows, CountWindow, i);
        /* The side's rate was fitted to these same windows, which takes out some variance. */
        double variance =
            window->repeats * window->variance * (1 - window->attempts / whole.attempts);
        spread->squares += window->repeats * pow(window->failed - window->mean, 2);
        spread->variance += variance;
        spread->sized_variance += variance * window->attempts;
    }
}

static double log_beta(double a, double b)
{
    return lgamma(a) + lgamma(b) - lgamma(a + b);
}

/* The log of the likelihood of beta-binomial counts with that correlation, over binomial ones. The
 * counts are divided by `known`, the effect that is already allowed for. */
static double evidence_for(const GArray *windows, double correlation, double known)
{
    double evidence = 0, weight = 1 / correlation - 1;
    for (size_t i = 0; i < windows->len; i++) {
        const CountWindow *window = &g_array_index(windows, CountWindow, i);
        double rate = window->mean / window->attempts, a = weight * rate, b = weight * (1 - rate);
        double failed = window->failed / known, passed = window->attempts / known - failed;
        evidence += window->repeats * (log_beta(a + failed, b + passed) - log_beta(a, b) -
                                       failed * log(rate) - passed * log1p(-rate));
    }
    return evidence;
}

/* The effect beyond `known` in windows of these widths. Narrow windows see only a part of a long
 * burst, so it is the largest at any width, if some width shows it significantly. */
static double effect_within(const SideOrder sides[2], uint64_t narrowest, uint64_t widest,
                            double known)
{
    g_autoptr(GArray) windows = g_array_new(false, false, sizeof(CountWindow));
    double largest = 1;
    bool is_significant = false;
    for (uint64_t width = narrowest; width <= widest; width *= 2) {
        WindowSpread spread = { 0 };
        g_array_set_size(windows, 0);
        add_side(sides[0], width, windows, &spread);
        add_side(sides[1], width, windows, &spread);
        if (spread.variance <= 0)
            break;
        double size = spread.sized_variance / spread.variance / known;
        double effect = fmin(spread.squares / spread.variance / known, size);
        largest = fmax(largest, effect);
        if (!is_significant && effect >= LEAST_EFFECT)
            is_significant =
                evidence_for(windows, fmin((effect - 1) / (size - 1), 0.99), known) >= EVIDENCE;
    }
    return is_significant ? largest : 1;
}

double attempts_effect(const SideOrder sides[2])
{
    return effect_within(sides, 1, 1, 1);
}

double design_effect(const SideOrder sides[2])
{
    double of_attempts = attempts_effect(sides);
    double of_bursts = effect_within(sides, 2, G_MAXUINT32, of_attempts);
    return of_attempts * (1 + BURST_MARGIN * (of_bursts - 1));
}

/* Fills `before` with the sums up to each edge between cells, and returns the number of cells. */
static size_t sum_cells(SideOrder side, CountWindow before[MOST_CELLS + 1])
{
    uint64_t length = 0;
    for (size_t i = 0; i < side.count; i++)
        length += side.items[i].length;
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(CountWindow));
    cut_into_windows(side, length / MOST_CELLS + 1, cells);
    size_t count = 0;
    before[0] = (CountWindow){ 0 };
    for (size_t i = 0; i < cells->len; i++) {
        CountWindow cell = g_array_index(cells, CountWindow, i);
        for (size_t j = 0; j < (size_t)cell.repeats && count < MOST_CELLS; j++, count++)
            before[count + 1] = window_plus(before[count], 1, cell);
    }
    return count;
}

/* The log of the likelihood of the window's own rate, over that of its side's. */
static double evidence_of_own_rate(CountWindow window)
{
    double passed = window.attempts - window.failed;
    return (window.failed > 0 ? window.failed * log(window.failed / window.mean) : 0) +
           (passed > 0 ? passed * log(passed / (window.attempts - window.mean)) : 0);
}

OddStretch odd_stretch(SideOrder side, bool fails_more, double of_attempts, size_t searches)
{
    CountWindow before[MOST_CELLS + 1];
    size_t cells = sum_cells(side, before);
    double best = (STRETCH_EVIDENCE + log((double)searches)) * of_attempts;
    OddStretch odd = { 0 };
    for (size_t first = 0; first < cells; first++)
        for (size_t end = first + 1; end <= cells; end++) {
            CountWindow inside = window_plus(before[end], -1, before[first]);
            CountWindow rest = window_plus(before[cells], -1, inside);
            if ((inside.failed > inside.mean) != fails_more ||
                rest.iterations < LEAST_REST * before[cells].iterations)
                continue;
            double evidence = evidence_of_own_rate(inside) + evidence_of_own_rate(rest);
            if (evidence > best) {
                best = evidence;
                odd =
                    (OddStretch){ (uint64_t)before[first].iterations, (uint64_t)inside.iterations };
            }
        }
    return odd;
}
