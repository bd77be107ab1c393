#include "stats/search/culprit/rough.h"

#include <math.h>

/* A cell is a pair of rates: [before * LEVELS + after], padded for vector instructions. */
enum { LEVELS = ROUGH_LEVELS, CELLS = 172, STATES = 10 };
const double rough_levels[LEVELS] = { 0,   0.008, 0.025, 0.055, 0.1,  0.17, 0.27,
                                      0.4, 0.55,  0.7,   0.84,  0.95, 1 };

/* A change of commit lets as much time pass as this many runs. Measured times are left out, so that
 * a replay gives the same posterior. */
enum { RUNS_PER_BUILD = 5 };
enum { MOST_UNORDERED = 30 };

typedef struct {
    RigKind kind;
    int first, count; /* its states */
    double memory;    /* in runs; 0 if the state is drawn at each flash */
} RigModel;

static const RigModel MODELS[] = {
    { RIG_BURSTS, 0, 3, 25 },
    { RIG_DRIFTS, 3, 4, 150 },
    { RIG_FLASHES, 7, 3, 0 },
};
enum { N_MODELS = G_N_ELEMENTS(MODELS) };

/* A state adds `extra` failures to the commit's own, or shifts their log odds. */
static const struct {
    double prior, extra, shift;
} STATE[STATES] = {
    { 0.88, 0, 0 },   { 0.09, 0.5, 0 }, { 0.03, 0.97, 0 }, { 0.4, 0, 0 },  { 0.25, 0.08, 0 },
    { 0.25, 0.2, 0 }, { 0.1, 0.4, 0 },  { 0.27, 0, -1.3 }, { 0.46, 0, 0 }, { 0.27, 0, 1.3 },
};

typedef struct {
    float chance[2][2][STATES][CELLS]; /* of a result, by side and by whether it is a failure */
    int on_grid[STATES][LEVELS];       /* the failure rate, as a point of the fine grid */
} RoughTables;

typedef struct {
    float chance[STATES][CELLS]; /* of each state of a model, given the cell */
} BoardStates;

typedef struct {
    double log_scale[N_MODELS];
    float weight[N_MODELS][CELLS]; /* of each cell, given the model */
    BoardStates *boards;
} RoughGroup;

struct RoughRig {
    const CulpritEvidence *evidence;
    GArray *groups; /* of RoughGroup: the steady hypothesis, then the evidence's groups */
    size_t n_boards;
};

double rough_rate(double rate, double shift, double extra)
{
    double odds = exp(shift);
    rate = 1 - (1 - rate * odds / (rate * odds + 1 - rate)) * (1 - extra);
    return CLAMP(rate, 1e-6, 1 - 1e-6);
}

static double rate_in(int state, int level)
{
    return rough_rate(rough_levels[level], STATE[state].shift, STATE[state].extra);
}

static const RoughTables *the_tables(void)
{
    static RoughTables tables;
    static gsize filled;
    if (!g_once_init_enter(&filled))
        return &tables;
    for (int state = 0; state < STATES; state++) {
        for (int level = 0; level < LEVELS; level++)
            tables.on_grid[state][level] = culprit_grid_point(rate_in(state, level));
        for (int cell = 0; cell < 2 * CELLS; cell++) {
            int side = cell / CELLS, at = cell % CELLS;
            double rate = rate_in(state, side ? at % LEVELS : MIN(at / LEVELS, LEVELS - 1));
            tables.chance[side][true][state][at] = (float)rate;
            tables.chance[side][false][state][at] = (float)(1 - rate);
        }
    }
    g_once_init_leave(&filled, 1);
    return &tables;
}

static RoughGroup *group_at(const RoughRig *rig, size_t group)
{
    return &g_array_index(rig->groups, RoughGroup, group + 1);
}

static void add_first_group(RoughRig *rig, bool is_steady, bool is_reversed)
{
    RoughGroup group = { 0 };
    double prior[LEVELS * LEVELS];
    culprit_coarse_prior(rough_levels, LEVELS, is_steady, prior);
    for (int model = 0; model < N_MODELS; model++) {
        group.log_scale[model] = log((1 - CALM_PRIOR) / N_MODELS);
        for (int cell = 0; cell < LEVELS * LEVELS; cell++)
            group.weight[model][cell] =
                (float)prior[is_reversed ? cell % LEVELS * LEVELS + cell / LEVELS : cell];
    }
    g_array_append_val(rig->groups, group);
}

static void group_clear(void *group)
{
    g_free(((RoughGroup *)group)->boards);
}

RoughRig *rough_new(const CulpritEvidence *evidence)
{
    RoughRig *rig = g_new(RoughRig, 1);
    *rig = (RoughRig){ evidence, g_array_new(false, false, sizeof(RoughGroup)), 0 };
    g_array_set_clear_func(rig->groups, group_clear);
    add_first_group(rig, true, false);
    for (size_t i = 0; i < evidence->groups->len; i++)
        add_first_group(rig, false, culprit_group(evidence, i)->on_old_side);
    return rig;
}

void rough_free(RoughRig *rig)
{
    g_array_unref(rig->groups);
    g_free(rig);
}

/* When a run splits a group, both halves have the same past. */
static void catch_up(RoughRig *rig)
{
    const CulpritEvidence *evidence = rig->evidence;
    for (size_t i = rig->groups->len - 1; i < evidence->groups->len; i++) {
        RoughGroup copy = *group_at(rig, culprit_group(evidence, i)->split_from);
        copy.boards = g_memdup2(copy.boards, rig->n_boards * sizeof *copy.boards);
        g_array_append_val(rig->groups, copy);
    }
    for (size_t i = 0; rig->n_boards < evidence->n_boards && i < rig->groups->len; i++) {
        RoughGroup *group = &g_array_index(rig->groups, RoughGroup, i);
        group->boards = g_renew(BoardStates, group->boards, evidence->n_boards);
        for (size_t board = rig->n_boards; board < evidence->n_boards; board++)
            for (int k = 0; k < STATES * CELLS; k++)
                group->boards[board].chance[k / CELLS][k % CELLS] = (float)STATE[k / CELLS].prior;
    }
    rig->n_boards = evidence->n_boards;
}

/* The chance that the state is drawn afresh before a run. */
static double forgetting(const RigModel *model, Arrival arrival)
{
    if (!model->memory)
        return arrival != ARRIVAL_STAYED;
    return -expm1(-(arrival >= ARRIVAL_MOVED ? 1 + RUNS_PER_BUILD : 1) / model->memory);
}

static void weigh_cells(RoughGroup *group, int model, const float *restrict likelihood)
{
    float *restrict weight = group->weight[model];
    float lanes[4] = { 0 };
    for (int cell = 0; cell < CELLS; cell += 4)
        for (int k = 0; k < 4; k++)
            lanes[k] += weight[cell + k] *= likelihood[cell + k];
    float total = lanes[0] + lanes[1] + lanes[2] + lanes[3], scale = 1 / total;
    /* The floor keeps a cell from reaching the slow, denormal numbers. */
    for (int cell = 0; cell < CELLS; cell++)
        weight[cell] = weight[cell] * scale + 1e-24F;
    group->log_scale[model] += logf(total);
}

static inline void observe_state(float *restrict state, const float *restrict chance,
                                 float *restrict likelihood, float kept, float drawn)
{
    for (int cell = 0; cell < CELLS; cell++) {
        state[cell] = (kept * state[cell] + drawn) * chance[cell];
        likelihood[cell] += state[cell];
    }
}

static void filter(RoughGroup *group, BoardStates *board, int model,
                   const float chance[STATES][CELLS], double forgets)
{
    float likelihood[CELLS] = { 0 }, inverse[CELLS];
    int first = MODELS[model].first, end = first + MODELS[model].count;
    for (int state = first; state < end; state++)
        observe_state(board->chance[state], chance[state], likelihood, (float)(1 - forgets),
                      (float)(forgets * STATE[state].prior + 1e-12));
    for (int cell = 0; cell < CELLS; cell++)
        inverse[cell] = 1 / likelihood[cell];
    for (int state = first; state < end; state++)
        for (int cell = 0; cell < CELLS; cell++)
            board->chance[state][cell] *= inverse[cell];
    weigh_cells(group, model, likelihood);
}

static int side_of(const RoughRig *rig, size_t group, const GArray *ancestors)
{
    return group != ROUGH_STEADY &&
           culprit_ranges_hold(ancestors, culprit_group(rig->evidence, group)->heaviest);
}

void rough_add(RoughRig *rig, size_t position, const SearchRun *run)
{
    catch_up(rig);
    const GArray *ancestors = culprit_ancestors(rig->evidence->history, position);
    const RoughTables *tables = the_tables();
    for (int model = 0; model < N_MODELS; model++) {
        double forgets = forgetting(&MODELS[model], run->times.arrival);
        for (size_t i = 0; i < rig->groups->len; i++) {
            RoughGroup *group = group_at(rig, i - 1);
            filter(group, &group->boards[run->board], model,
                   tables->chance[side_of(rig, i - 1, ancestors)][run->reading == READING_FAIL],
                   forgets);
        }
    }
}

void rough_add_unordered(RoughRig *rig, size_t position, Counts counts)
{
    catch_up(rig);
    const GArray *ancestors = culprit_ancestors(rig->evidence->history, position);
    /* They may have fallen into one spell of the rig, so many count for little more than a few. */
    uint64_t runs = MIN(counts_total(counts), MOST_UNORDERED);
    uint64_t failed = (uint64_t)lround(counts_rate(counts) * (double)runs);
    for (size_t i = 0; i < rig->groups->len; i++)
        for (uint64_t k = 0; k < runs * N_MODELS; k++)
            weigh_cells(
                group_at(rig, i - 1), (int)(k % N_MODELS),
                the_tables()->chance[side_of(rig, i - 1, ancestors)][k / N_MODELS < failed][0]);
}

double rough_fit(const RoughRig *rig, size_t group, double by_kind[RIG_KINDS])
{
    const double *fits = group_at(rig, group)->log_scale;
    double total = -INFINITY;
    for (int model = 0; model < N_MODELS; model++)
        total = culprit_log_add(total, fits[model]);
    for (int model = 0; by_kind && model < N_MODELS; model++)
        by_kind[MODELS[model].kind] = exp(fits[model] - total);
    return total;
}

/* The joint chance of a state, or with NULL of any, and of each level on the two sides. */
static void sum_by_level(const float *weight, const float *state, double by_level[2][LEVELS])
{
    float before[LEVELS] = { 0 }, after[LEVELS] = { 0 };
    for (int row = 0; row < LEVELS; row++) {
        for (int column = 0; column < LEVELS; column++) {
            float mass = weight[row * LEVELS + column] * (state ? state[row * LEVELS + column] : 1);
            before[row] += mass;
            after[column] += mass;
        }
    }
    for (int level = 0; level < LEVELS; level++) {
        by_level[0][level] = before[level];
        by_level[1][level] = after[level];
    }
}

void rough_predict(const RoughRig *rig, size_t index, size_t board, double share,
                   CulpritSpread rates[2][2])
{
    const RoughGroup *group = group_at(rig, index);
    double by_kind[RIG_KINDS], any[2][LEVELS], now[2][LEVELS];
    rough_fit(rig, index, by_kind);
    for (const RigModel *model = MODELS; model < MODELS + N_MODELS; model++) {
        const float *weight = group->weight[model - MODELS];
        double mass = share * by_kind[model->kind];
        if (mass < 0.02) /* too little to steer by */
            continue;
        double forgets[2] = { forgetting(model, ARRIVAL_STAYED), forgetting(model, ARRIVAL_MOVED) };
        sum_by_level(weight, NULL, any);
        for (int state = model->first; state < model->first + model->count; state++) {
            if (board < rig->n_boards)
                sum_by_level(weight, group->boards[board].chance[state], now);
            for (int k = 0; k < 4 * LEVELS; k++) {
                int moves = k & 1, side = k >> 1 & 1, level = k / 4;
                double drawn = any[side][level] * STATE[state].prior;
                double kept = board < rig->n_boards ? now[side][level] : drawn;
                rates[moves][side].mass[the_tables()->on_grid[state][level]] +=
                    mass * (kept + forgets[moves] * (drawn - kept));
            }
        }
    }
}
