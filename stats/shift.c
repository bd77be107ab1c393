#include "stats/shift.h"

#include "stats/quantile.h"

#include <glib.h>
#include <math.h>

enum {
    EXACT_PAIRS = 900, /* past this, the normal approximation, which errs on the safe side */
    STRETCHES = 12,    /* into which a stored side is cut */
};

/* The scores above which neighbours are taken to be alike, or to rise or fall. They are low, since
 * missing either costs false alarms. */
static const double ALIKE_Z = 1.645, TREND_Z = 1.96;

/* The law of Mann and Whitney's count of pairs in which new is higher, summed over groups. */
typedef struct {
    GArray *differences; /* of double: new minus old, for every pair within a group */
    double variance;
    double ways[EXACT_PAIRS / 2 + 1], all_ways; /* of the lower half of the counts */
} RankLaw;

/* Multiplies by the Gaussian binomial coefficient, which counts the orders by their pairs. */
static void add_orders(RankLaw *law, size_t old, size_t new)
{
    const size_t size = G_N_ELEMENTS(law->ways);
    for (size_t i = 1; i <= new; i++) {
        for (size_t k = size; k-- > old + i;)
            law->ways[k] -= law->ways[k - old - i];
        for (size_t k = i; k < size; k++)
            law->ways[k] += law->ways[k - i];
        law->all_ways *= (double)(old + i) / (double)i;
    }
}

/* The group's old units come first. */
static void add_group(RankLaw *law, const ShiftRun *units, size_t count)
{
    size_t old = 0;
    while (old < count && !units[old].is_new)
        old++;
    for (size_t i = 0; i < old; i++)
        for (size_t j = old; j < count; j++)
            g_array_append_vals(law->differences, &(double){ units[j].number - units[i].number },
                                1);
    law->variance += (double)old * (double)(count - old) * (double)(count + 1) / 12;
    if (old && law->differences->len <= EXACT_PAIRS)
        add_orders(law, old, count - old);
}

/* Of a count this far or further from the middle, either way. */
static double two_sided(const RankLaw *law, size_t lesser)
{
    double pairs = law->differences->len, ways = 0;
    if (2 * (double)lesser >= pairs)
        return 1;
    if (pairs > EXACT_PAIRS)
        return erfc((pairs / 2 - (double)lesser - 0.5) / sqrt(2 * law->variance));
    for (size_t k = 0; k <= lesser; k++)
        ways += law->ways[k];
    return fmin(1, 2 * ways / law->all_ways);
}

/* Of a shift no larger than the margin. A tie counts half, rounded toward the middle. */
static double p_beyond(const RankLaw *law, double margin)
{
    size_t halves[2] = { 0 };
    for (size_t i = 0; i < law->differences->len; i++) {
        double difference = g_array_index(law->differences, double, i);
        halves[0] += (difference < margin) + (difference <= margin);
        halves[1] += (difference > -margin) + (difference >= -margin);
    }
    return two_sided(law, (MIN(halves[0], halves[1]) + 1) / 2);
}

/* The shifts that the test would not reject. */
static Interval invert(const RankLaw *law, double alpha, double margin)
{
    size_t pairs = law->differences->len, low = 0, high = pairs / 2;
    if (two_sided(law, 0) > alpha)
        return (Interval){ -INFINITY, INFINITY };
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (two_sided(law, middle) <= alpha)
            low = middle;
        else
            high = middle - 1;
    }
    return (Interval){ g_array_index(law->differences, double, low) - margin,
                       g_array_index(law->differences, double, pairs - 1 - low) + margin };
}

static Shift test_units(const GArray *units, double alpha, double drift)
{
    g_autoptr(GArray) differences = g_array_new(false, false, sizeof(double));
    RankLaw law = { differences, .ways = { 1 }, .all_ways = 1 };
    for (size_t first = 0, i = 0; first < units->len; first = i) {
        const ShiftRun *start = &g_array_index(units, ShiftRun, first);
        while (i < units->len && g_array_index(units, ShiftRun, i).group == start->group)
            i++;
        add_group(&law, start, i - first);
    }
    double *sorted = (double *)(void *)differences->data;
    numbers_sort(sorted, differences->len);
    return (Shift){ .test = { .p = p_beyond(&law, drift), .least = two_sided(&law, 0) },
                    .plain_p = p_beyond(&law, 0),
                    .shift = quantile_of_sorted(sorted, differences->len, 0.5),
                    .interval = invert(&law, alpha, drift),
                    .drift = drift };
}

/* The mean without the highest and lowest quarter. Equal numbers give just that number. */
static ShiftRun centre_of(const ShiftRun *runs, size_t count)
{
    g_autofree double *numbers = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        numbers[i] = runs[i].number;
    numbers_sort(numbers, count);
    size_t cut = (count + 1) / 4;
    double sum = 0;
    for (size_t i = cut; i < count - cut; i++)
        sum += numbers[i] - numbers[count / 2];
    ShiftRun centre = runs[0];
    centre.number = numbers[count / 2] + sum / (double)(count - 2 * cut);
    return centre;
}

static int by_place(const void *left, const void *right)
{
    const ShiftRun *a = left, *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return a->is_new != b->is_new ? a->is_new - b->is_new
                                  : (a->block > b->block) - (a->block < b->block);
}

/* The sort is stable, so the runs of each place stay in their order. */
static GArray *sorted_by_place(const ShiftRun *runs, size_t count)
{
    GArray *sorted = g_array_append_vals(g_array_new(false, false, sizeof *runs), runs, count);
    g_array_sort(sorted, by_place);
    return sorted;
}

static size_t place_length(const GArray *sorted, size_t first)
{
    size_t end = first;
    while (end < sorted->len && !by_place(&g_array_index(sorted, ShiftRun, first),
                                          &g_array_index(sorted, ShiftRun, end)))
        end++;
    return end - first;
}

Shift shift_of_shuffled(const ShiftRun *runs, size_t count, double alpha)
{
    g_autoptr(GArray) sorted = sorted_by_place(runs, count);
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof *runs);
    for (size_t first = 0, length; first < count; first += length) {
        length = place_length(sorted, first);
        ShiftRun block = centre_of(&g_array_index(sorted, ShiftRun, first), length);
        g_array_append_val(blocks, block);
    }
    return test_units(blocks, alpha, 0);
}

/* Sums over series of how much their neighbours are alike. */
typedef struct {
    double excess, variance;
} Likeness;

static double count_below(const double *sorted, size_t count, double number, bool or_equal)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (sorted[middle] < number || (or_equal && sorted[middle] == number))
            low = middle + 1;
        else
            high = middle;
    }
    return (double)low;
}

/* By the correlation of each run's rank with the next one's. */
static void add_likeness(Likeness *likeness, const ShiftRun *runs, size_t count)
{
    g_autofree double *sorted = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = runs[i].number;
    numbers_sort(sorted, count);
    double products = 0, squares = 0, before = 0, n = (double)count;
    for (size_t i = 0; i < count; i++) {
        double rank = count_below(sorted, count, runs[i].number, false) +
                      count_below(sorted, count, runs[i].number, true) - n;
        products += rank * before;
        squares += rank * rank;
        before = rank;
    }
    if (squares == 0 || count < 3)
        return;
    likeness->excess += n * products / squares + 1;
    likeness->variance += (n - 2) * (n - 2) / (n - 1);
}

static bool are_alike(Likeness likeness)
{
    return likeness.excess > ALIKE_Z * sqrt(likeness.variance);
}

/* Half the range, less the highest and lowest where one outlier could be all of a stretch. */
static double reach_of(const ShiftRun *stretches, size_t count, size_t runs)
{
    double numbers[STRETCHES];
    for (size_t i = 0; i < count; i++)
        numbers[i] = stretches[i].number;
    numbers_sort(numbers, count);
    size_t cut = runs < 3 * count && count > 5;
    return (numbers[count - 1 - cut] - numbers[cut]) / (cut ? 1 : 2);
}

/* Sums over series of how steadily they rise or fall. */
typedef struct {
    double score, variance; /* Kendall's */
    double rise, series;    /* over the length of one, by Theil and Sen's slope */
} Trend;

static void add_trend(Trend *trend, const ShiftRun *stretches, size_t count)
{
    double slopes[STRETCHES * STRETCHES / 2], n = (double)count;
    size_t pairs = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1; j < count; j++) {
            double slope = (stretches[j].number - stretches[i].number) / (double)(j - i);
            trend->score += (slope > 0) - (slope < 0);
            slopes[pairs++] = slope;
        }
    trend->variance += n * (n - 1) * (2 * n + 5) / 18;
    trend->rise += pairs ? n * median_in_place(slopes, pairs) : 0;
    trend->series += pairs > 0;
}

Shift shift_of_stored(const ShiftRun *runs, size_t count, double alpha)
{
    g_autoptr(GArray) sorted = sorted_by_place(runs, count);
    g_autoptr(GArray) stretches = g_array_new(false, false, sizeof *runs);
    Likeness of_runs = { 0 }, of_stretches = { 0 };
    Trend trend = { 0 };
    double reach = 0;
    for (size_t first = 0, length; first < count; first += length) {
        length = place_length(sorted, first);
        const ShiftRun *side = &g_array_index(sorted, ShiftRun, first);
        size_t parts = MIN(length, STRETCHES);
        ShiftRun own[STRETCHES];
        for (size_t i = 0; i < parts; i++)
            own[i] =
                centre_of(side + length * i / parts, length * (i + 1) / parts - length * i / parts);
        g_array_append_vals(stretches, own, parts);
        add_likeness(&of_runs, side, length);
        add_likeness(&of_stretches, own, parts);
        add_trend(&trend, own, parts);
        reach = fmax(reach, reach_of(own, parts, length));
    }
    /* A trend may have gone on from one side into the other. */
    bool has_trend = fabs(trend.score) > TREND_Z * sqrt(trend.variance);
    double drift = has_trend ? reach + fabs(trend.rise) / trend.series
                   : are_alike(of_runs) || are_alike(of_stretches) ? reach
                                                                   : 0;
    Shift shift = test_units(stretches, alpha, drift);
    shift.rise = trend.rise / fmax(1, trend.series);
    return shift;
}
