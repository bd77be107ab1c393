#include "tests/support/culprit_rig.h"

#include <math.h>

#define BRANCHES 12

static size_t below(GRand *random, size_t limit)
{
    return g_rand_int_range(random, 0, limit);
}

static size_t count_commits(const Rig *rig)
{
    return rig->parent_start->len - 1;
}

static size_t add_commit(Rig *rig, size_t parent, size_t merged)
{
    if (parent != NO_POINT)
        g_array_append_val(rig->parents, parent);
    if (merged != NO_POINT && merged != parent)
        g_array_append_val(rig->parents, merged);
    size_t end = rig->parents->len;
    g_array_append_val(rig->parent_start, end);
    return count_commits(rig) - 1;
}

static size_t extend(Rig *rig, size_t tip, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tip = add_commit(rig, tip, NO_POINT);
    return tip;
}

static void grow_topics(Rig *rig, size_t n)
{
    size_t tip = 0;
    while (count_commits(rig) + 2 <= n) {
        size_t length = 1 + below(rig->random, MIN(n - count_commits(rig) - 1, 12));
        size_t fork = tip - below(rig->random, MIN(tip + 1, 100));
        tip = add_commit(rig, tip, extend(rig, fork, length));
    }
    extend(rig, tip, n - count_commits(rig));
}

static void grow_tangle(Rig *rig, size_t n)
{
    size_t tips[BRANCHES] = { 0 }, n_branches = MIN(BRANCHES, 1 + n / 4);
    while (count_commits(rig) + n_branches - 1 < n) {
        size_t branch = below(rig->random, n_branches), other = below(rig->random, n_branches);
        bool merges = below(rig->random, 5) == 0;
        tips[branch] = add_commit(rig, tips[branch], merges ? tips[other] : NO_POINT);
    }
    for (size_t branch = 1; branch < n_branches; branch++)
        tips[0] = add_commit(rig, tips[0], tips[branch]);
}

Rig *rig_new(RigShape shape, size_t n_commits, double rate, GRand *random)
{
    Rig *rig = g_new0(Rig, 1);
    rig->random = random;
    rig->n_boards = 1;
    rig->switch_cost = 10;
    rig->flash_cost = NAN;
    rig->parents = g_array_new(FALSE, FALSE, sizeof(size_t));
    rig->parent_start = g_array_new(FALSE, TRUE, sizeof(size_t));
    g_array_set_size(rig->parent_start, 1);
    size_t old_end = add_commit(rig, NO_POINT, NO_POINT);
    if (shape == RIG_TOPICS)
        grow_topics(rig, n_commits);
    else if (shape == RIG_TANGLE)
        grow_tangle(rig, n_commits);
    else if (shape == RIG_FORK)
        old_end = extend(rig, 0, (n_commits - 1) / 3);
    extend(rig, 0, n_commits - count_commits(rig));

    rig->graph = (Graph){ .n_points = n_commits,
                          .parent_start = &g_array_index(rig->parent_start, size_t, 0),
                          .parents = &g_array_index(rig->parents, size_t, 0),
                          .old_end = old_end,
                          .new_end = n_commits - 1 };
    rig->untestable = g_new0(bool, n_commits);
    rig->rate = g_new(double, n_commits);
    for (size_t commit = 0; commit < n_commits; commit++)
        rig->rate[commit] = rate;
    return rig;
}

void rig_free(Rig *rig)
{
    g_array_unref(rig->parent_start);
    g_array_unref(rig->parents);
    g_free(rig->rate);
    g_free(rig->untestable);
    g_free(rig);
}

bool *rig_descendants(const Rig *rig, size_t commit)
{
    const Graph *graph = &rig->graph;
    bool *descends = g_new0(bool, graph->n_points);
    descends[commit] = true;
    for (size_t child = commit + 1; child < graph->n_points; child++)
        for (size_t edge = graph->parent_start[child]; edge < graph->parent_start[child + 1];
             edge++)
            descends[child] |= descends[graph->parents[edge]];
    return descends;
}

size_t rig_random_candidate(const Rig *rig)
{
    return 1 + below(rig->random, rig->graph.n_points - 1);
}

void rig_change_rate(Rig *rig, size_t commit, double change)
{
    g_autofree bool *descends = rig_descendants(rig, commit);
    for (size_t other = commit; other < rig->graph.n_points; other++)
        rig->rate[other] += descends[other] ? change : 0;
}

static double rate_of(void *context, size_t commit, size_t board)
{
    const Rig *rig = context;
    return 1 - (1 - rig->rate[commit]) * (1 - (board == 0 ? rig->bad_board : 0));
}

static void keep_run(void *rig, const SearchRun *run)
{
    g_array_append_val(((Rig *)rig)->runs, *run);
}

CulpritAnswer *rig_search(Rig *rig, const CulpritOptions *options, SimulatedCost *cost)
{
    SearchOptions limits = { options->n_workers,
                             .has_one_board = rig->n_boards <= 1,
                             .max_runs = rig->max_runs,
                             .n_trees = rig->n_trees,
                             .switch_cost = rig->switch_cost,
                             .flash_cost = rig->flash_cost,
                             .seed = g_rand_int(rig->random),
                             .shares_builds = rig->n_builders,
                             .n_builders = rig->n_builders };
    g_autoptr(Search) search = search_new(&rig->graph, &limits);
    CulpritStrategy *strategy = culprit_strategy_new(search, options);
    for (size_t commit = 0; rig->earlier && commit < rig->graph.n_points; commit++)
        if (counts_total(rig->earlier[commit]))
            culprit_strategy_add_earlier(strategy, commit, 0, rig->earlier[commit]);
    WalkBack *walk = rig->walk ? walk_back_new(search, strategy, *rig->walk) : NULL;
    SimulatedLab lab = rig->lab;
    lab.rate = rate_of;
    lab.on_run = rig->runs ? keep_run : NULL;
    lab.context = rig;
    lab.random = rig->random;
    lab.n_boards = rig->n_boards;
    lab.broken = rig->untestable;
    SimulatedCost spent = simulate(search, &lab);
    rig->walk_status = walk ? walk_back_status(walk) : WALK_ARRIVED;
    rig->found_stale = strategy->only_clean;
    rig->suspects = confirmation_pairs(strategy->confirmation);
    if (cost)
        *cost = spent;
    return culprit_strategy_answer(strategy);
}
