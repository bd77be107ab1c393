#include "stats/search/inputs/cost.h"

#include <math.h>

/* Each argument falls on one rung of each ladder, or on none. */
enum { LADDER_POSITIVE, LADDER_NEGATIVE, LADDER_NODES, LADDER_PARITY, LADDERS };
enum { RUNGS = 12, NO_RUNG = -1, CHEAP_PER_COSTLY = 16 };

typedef struct {
    unsigned costly, cheap;
} Tally;

typedef struct {
    Tally rungs[LADDERS][RUNGS];
} Ladders;

struct InputCost {
    unsigned n_arguments;
    Ladders *arguments;
};

typedef struct {
    Number highest, lowest;
    unsigned nodes;
} Extent;

InputCost *input_cost_new(unsigned n_arguments)
{
    InputCost *cost = g_new(InputCost, 1);
    *cost = (InputCost){ n_arguments, g_new0(Ladders, n_arguments) };
    return cost;
}

void input_cost_free(InputCost *cost)
{
    g_free(cost->arguments);
    g_free(cost);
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

static int rung_of(Number size)
{
    static const double tops[RUNGS - 1] = { 0, 1, 4, 16, 32, 64, 200, 800, 4000, 70000, 5e9 };
    int rung = 0;
    while (rung < RUNGS - 1 && size > tops[rung])
        rung++;
    return rung;
}

static void find_rungs(const Input *argument, int rungs[LADDERS])
{
    Extent extent = { 0 };
    measure(argument, &extent);
    bool is_integer = argument->type->kind == TYPE_INTEGER;
    rungs[LADDER_POSITIVE] = argument->number < 0 ? NO_RUNG : rung_of(extent.highest);
    rungs[LADDER_NEGATIVE] = extent.lowest < 0 ? rung_of(-extent.lowest) : NO_RUNG;
    rungs[LADDER_NODES] = argument->items ? rung_of(extent.nodes) : NO_RUNG;
    rungs[LADDER_PARITY] = is_integer ? (int)((guint64)fabsl(argument->number) & 1) : NO_RUNG;
}

/* A size that has never gone well is as risky as the one below it. */
static unsigned rung_risk(const Ladders *ladders, int ladder, int rung)
{
    Tally tally = ladders->rungs[ladder][rung];
    unsigned excused = (tally.cheap + CHEAP_PER_COSTLY - 1) / CHEAP_PER_COSTLY;
    unsigned risk = tally.costly > excused ? tally.costly - excused : 0;
    bool inherits = ladder != LADDER_PARITY && rung > 2 && !tally.cheap;
    return risk + (inherits ? rung_risk(ladders, ladder, rung - 1) : 0);
}

unsigned input_cost_risk(const InputCost *cost, const Input *arguments)
{
    unsigned highest = 0;
    for (unsigned i = 0; i < cost->n_arguments; i++) {
        int rungs[LADDERS];
        find_rungs(input_item(arguments, i), rungs);
        for (int ladder = 0; ladder < LADDERS; ladder++) {
            unsigned risk = rungs[ladder] == NO_RUNG
                                ? 0
                                : rung_risk(&cost->arguments[i], ladder, rungs[ladder]);
            highest = MAX(highest, risk);
        }
    }
    return highest;
}

void input_cost_record(InputCost *cost, const Input *arguments, bool was_costly)
{
    /* The blame goes to what was most suspect already, and so spares the other arguments. */
    unsigned suspicion = was_costly ? input_cost_risk(cost, arguments) : 0;
    for (unsigned i = 0; i < cost->n_arguments; i++) {
        int rungs[LADDERS];
        find_rungs(input_item(arguments, i), rungs);
        for (int ladder = 0; ladder < LADDERS; ladder++) {
            if (rungs[ladder] == NO_RUNG)
                continue;
            Tally *tally = &cost->arguments[i].rungs[ladder][rungs[ladder]];
            if (!was_costly)
                tally->cheap++;
            else if (rung_risk(&cost->arguments[i], ladder, rungs[ladder]) >= suspicion)
                tally->costly++;
        }
    }
}
