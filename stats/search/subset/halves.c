#include "stats/search/subset/halves.h"

#include <math.h>

/* Likelihood ratios. A half that seems to differ gets a contrast, which is dear. */
static const double SEEMS_TO_DIFFER = 200, IS_ALIKE = 0.05;

/* On the arcsine scale of contrast.c. For a number, this is a shift of about 1.2 times its noise.
 */
static const double METRIC_GAP = 0.9, WIDEST_GAP = 1.5;

struct Halves {
    guint n_items, count, index, broken;
    ContrastOptions options;
    Contrast *ends;
    Counts end_hits;
    double gap;
    TestSet *current;
    double odds[2]; /* that it hits less often, and more; 0 once that is excluded */
};

static double end_rate(const Halves *halves)
{
    return ((double)halves->end_hits.failed + 0.5) / ((double)counts_total(halves->end_hits) + 1);
}

static double rival_angle(const Halves *halves, bool is_higher)
{
    return 2 * asin(sqrt(end_rate(halves))) + (is_higher ? halves->gap : -halves->gap);
}

static void begin_half(Halves *halves)
{
    test_set_replace(&halves->current, halves->index < halves->count ? test_set_new() : NULL);
    guint bit = halves->count / 2 - 1 - halves->index / 2;
    for (guint item = 0; halves->current && item < halves->n_items; item++)
        if ((item >> bit & 1) == halves->index % 2)
            g_array_append_val(halves->current, item);
    for (int side = 0; side < 2; side++)
        halves->odds[side] = rival_angle(halves, side) > 0 && rival_angle(halves, side) < M_PI;
}

Halves *halves_new(guint n_items, Contrast *ends, ContrastOptions options)
{
    Halves halves = {
        n_items,
        n_items > 1 ? 2 * g_bit_storage(n_items - 1) : 0,
        .options = options,
        ends,
        counts_add(contrast_hits(ends, 0), contrast_hits(ends, 1)),
        options.is_metric ? METRIC_GAP : fmin(4 * asin(sqrt(options.smallest_change)), WIDEST_GAP),
    };
    begin_half(&halves);
    return g_memdup2(&halves, sizeof halves);
}

void halves_free(Halves *halves)
{
    contrast_free(halves->ends);
    test_set_replace(&halves->current, NULL);
    g_free(halves);
}

const TestSet *halves_current(const Halves *halves)
{
    return halves->current;
}

void halves_pass(Halves *halves, bool is_broken)
{
    halves->broken += is_broken;
    halves->index++;
    begin_half(halves);
}

/* Where the number is exact, any other one counts. */
static bool is_hit(const Halves *halves, const SearchRun *run)
{
    return halves->options.is_metric && !halves->end_hits.failed
               ? run->value != contrast_middle(halves->ends, run->board)
               : contrast_is_hit(halves->ends, run);
}

bool halves_add(Halves *halves, const SearchRun *run)
{
    bool hit = is_hit(halves, run);
    double usual = end_rate(halves), *odds = halves->odds;
    for (int side = 0; side < 2; side++) {
        double rival = pow(sin(rival_angle(halves, side) / 2), 2);
        odds[side] *= hit ? rival / usual : (1 - rival) / (1 - usual);
        odds[side] = odds[side] > IS_ALIKE ? odds[side] : 0;
    }
    double most = fmax(odds[0], odds[1]);
    if (most == 0)
        halves_pass(halves, false);
    return most >= SEEMS_TO_DIFFER;
}

bool halves_need_end(const Halves *halves, size_t board)
{
    return halves->options.is_metric && isnan(contrast_middle(halves->ends, board));
}

void halves_add_end(Halves *halves, const SearchRun *run)
{
    contrast_add(halves->ends, 0, run);
}

ContrastOptions halves_contrast_options(const Halves *halves)
{
    ContrastOptions options = halves->options;
    options.smallest_change =
        options.is_metric ? 4 * options.smallest_change : pow(sin(halves->gap / 2), 2);
    return options;
}

/* Two items have no other mixes. */
bool halves_lack_results(const Halves *halves)
{
    return halves->n_items > 2 && 2 * halves->broken > halves->count;
}
