#include "stats/search/inputs/cost.h"

#include <math.h>

/* By each of these features, an argument falls into one bin, or into none. */
enum { FEATURE_POSITIVE, FEATURE_NEGATIVE, FEATURE_NODES, FEATURE_PARITY, FEATURES };
enum { BINS = 12, NO_BIN = -1, CHEAP_PER_COSTLY = 16 };

typedef struct {
    unsigned costly, cheap;
} CostCounts;

/* There is one for each argument. */
struct InputCost {
    CostCounts bins[FEATURES][BINS];
};

typedef struct {
    Number highest, lowest;
    unsigned nodes;
} Extent;

InputCost *input_cost_new(unsigned n_arguments)
{
    return g_new0(InputCost, n_arguments);
}

static void measure(const Input *input, Extent *extent)
{
    extent->nodes++;
    if (!input->type->is_text) {
        extent->highest = MAX(extent->highest, input->number);
        extent->lowest = MIN(extent->lowest, input->number);
    }
    for (unsigned i = 0; input->items && i < input->items->len; i++)
        measure(input_item(input, i), extent);
}

static int bin_of(Number size)
{
    static const double tops[BINS - 1] = { 0, 1, 4, 16, 32, 64, 200, 800, 4000, 70000, 5e9 };
    int bin = 0;
    while (bin < BINS - 1 && size > tops[bin])
        bin++;
    return bin;
}

static void find_bins(const Input *argument, int bins[FEATURES])
{
    Extent extent = { 0 };
    measure(argument, &extent);
    bool is_integer = argument->type->kind == TYPE_INTEGER;
    bins[FEATURE_POSITIVE] = argument->number < 0 ? NO_BIN : bin_of(extent.highest);
    bins[FEATURE_NEGATIVE] = extent.lowest < 0 ? bin_of(-extent.lowest) : NO_BIN;
    bins[FEATURE_NODES] = argument->items ? bin_of(extent.nodes) : NO_BIN;
    bins[FEATURE_PARITY] = is_integer ? (int)((guint64)fabsl(argument->number) & 1) : NO_BIN;
}

/* A size that has never gone well is as risky as the one below it. */
static unsigned bin_risk(const InputCost *costs, int feature, int bin)
{
    CostCounts counts = costs->bins[feature][bin];
    unsigned excused = (counts.cheap + CHEAP_PER_COSTLY - 1) / CHEAP_PER_COSTLY;
    unsigned risk = counts.costly > excused ? counts.costly - excused : 0;
    bool inherits = feature != FEATURE_PARITY && bin > 2 && !counts.cheap;
    return risk + (inherits ? bin_risk(costs, feature, bin - 1) : 0);
}

unsigned input_cost_risk(const InputCost *cost, const Input *arguments)
{
    unsigned highest = 0;
    for (unsigned i = 0; i < arguments->items->len; i++) {
        int bins[FEATURES];
        find_bins(input_item(arguments, i), bins);
        for (int feature = 0; feature < FEATURES; feature++) {
            unsigned risk =
                bins[feature] == NO_BIN ? 0 : bin_risk(&cost[i], feature, bins[feature]);
            highest = MAX(highest, risk);
        }
    }
    return highest;
}

void input_cost_record(InputCost *cost, const Input *arguments, bool was_costly)
{
    /* The blame goes to what was most suspect already, and so spares the other arguments. */
    unsigned suspicion = was_costly ? input_cost_risk(cost, arguments) : 0;
    for (unsigned i = 0; i < arguments->items->len; i++) {
        int bins[FEATURES];
        find_bins(input_item(arguments, i), bins);
        for (int feature = 0; feature < FEATURES; feature++) {
            if (bins[feature] == NO_BIN)
                continue;
            CostCounts *counts = &cost[i].bins[feature][bins[feature]];
            if (!was_costly)
                counts->cheap++;
            else if (bin_risk(&cost[i], feature, bins[feature]) >= suspicion)
                counts->costly++;
        }
    }
}
