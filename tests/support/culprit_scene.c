#include "tests/support/culprit_scene.h"

/* A search that runs this long counts as undecided. */
enum { MOST_RUNS = 30000 };

const StandardRow standard_rows[STANDARD_ROWS] = {
    { 0, 1, 18, 17.7 },        { 0, 0.5, 68, 53.8 },   { 0, 0.1, 396, 218.1 },
    { 0.05, 0.3, 272, 171.7 }, { 0.2, 0.8, 72, 62.8 }, { 0.1, 0.3, 463, 288.8 },
};

Scene scene_of_change(double before, double after, double switch_cost, double flash_cost)
{
    return (Scene){ RIG_LINE,        STANDARD_COMMITS,           { before, after },
                    before != after, .switch_cost = switch_cost, .flash_cost = flash_cost };
}

static void break_commits(Rig *rig, const Scene *scene)
{
    size_t start = g_rand_int_range(rig->random, 1, scene->commits - scene->broken_stretch + 1);
    for (size_t commit = 1; commit + 1 < scene->commits; commit++)
        rig->untestable[commit] =
            (commit >= start && commit < start + scene->broken_stretch) ||
            (scene->broken_share > 0 && g_rand_double(rig->random) < scene->broken_share);
}

static bool is_suspect(const CulpritAnswer *answer, size_t commit)
{
    for (size_t i = 0; i < answer->n_suspects; i++)
        if (answer->suspects[i] == commit)
            return true;
    return false;
}

static bool truly_differs(const Rig *rig, const CulpritAnswer *answer)
{
    Noise noise = rig->lab.noise;
    size_t parent = rig->graph.parents[rig->graph.parent_start[answer->best]];
    double change = noise_rate(&noise, rig->rate[answer->best], answer->best, 0, 0, rig->random) -
                    noise_rate(&noise, rig->rate[parent], parent, 0, 0, rig->random);
    return change * (answer->after.rate - answer->before.rate) > 0;
}

static void count_answer(SceneTally *tally, const Rig *rig, const CulpritAnswer *answer,
                         const size_t culprits[2])
{
    bool decided = answer->status == CULPRIT_FOUND || answer->status == CULPRIT_HIDDEN;
    bool right = decided && (is_suspect(answer, culprits[0]) || is_suspect(answer, culprits[1]));
    tally->searches++;
    tally->right += right;
    tally->wrong += decided && !right;
    tally->differs += answer->status == CULPRIT_FOUND && !right && truly_differs(rig, answer);
    tally->no_change += answer->status == CULPRIT_NO_CHANGE;
    tally->hidden += answer->status == CULPRIT_HIDDEN;
    tally->gradual += answer->status == CULPRIT_GRADUAL;
    tally->unexplained += answer->unexplained;
    tally->not_calm += answer->rig[RIG_CALM] < 0.02;
    tally->stale += rig->found_stale;
    tally->excluded += answer->status == CULPRIT_NO_CHANGE ? answer->excluded_change : 0;
}

static void plant_changes(Rig *rig, const Scene *scene, size_t culprits[2])
{
    size_t ramp = MAX(scene->ramp, 1);
    for (int step = 0; step < scene->steps; step++)
        culprits[step] = 1 + (rig_random_candidate(rig) - 1) % (scene->commits - ramp);
    for (int step = 0; step < scene->steps; step++)
        for (size_t i = 0; i < ramp; i++)
            rig_change_rate(
                rig, i + (step ? MAX(culprits[0], culprits[1]) : MIN(culprits[0], culprits[1])),
                (scene->rates[step + 1] - scene->rates[step]) / (double)ramp);
}

static void play(const Scene *scene, GRand *random, SceneTally *tally)
{
    g_autoptr(Rig) rig = rig_new(scene->shape, scene->commits, scene->rates[0], random);
    size_t culprits[2] = { NO_POINT, NO_POINT };
    plant_changes(rig, scene, culprits);
    break_commits(rig, scene);
    g_autofree bool *rebuilds = scene->stale_stretch ? g_new0(bool, scene->commits) : NULL;
    for (size_t commit = 0; rebuilds && commit < scene->commits; commit += scene->stale_stretch)
        rebuilds[commit] = commit != culprits[0];
    rig->lab.rebuilds = rebuilds;
    rig->lab.noise =
        scene->noise == NOISE_KINDS ? noise_random(random) : noise_standard(scene->noise, random);
    rig->n_builders = scene->builders;
    rig->lab.host = scene->host;
    rig->lab.clean_build_time = scene->clean_build_time;
    rig->lab.builds_all = scene->builds_all;
    rig->bad_board = scene->bad_board;
    rig->switch_cost = scene->switch_cost;
    rig->flash_cost = scene->flash_cost;
    rig->max_runs = MOST_RUNS;

    CulpritOptions options = culprit_default_options();
    options.n_workers = rig->n_boards = MAX(scene->boards, 1);
    options.look = scene->look;
    options.tuning = scene->tuning ? *scene->tuning : options.tuning;
    SimulatedCost cost;
    g_autoptr(CulpritAnswer) answer = rig_search(rig, &options, &cost);
    count_answer(tally, rig, answer, culprits);
    tally->runs += cost.runs;
    tally->builds += cost.builds;
    tally->reflashes += cost.reflashes;
    tally->time += cost.time;
    tally->time_squared += cost.time * cost.time;
    tally->slowest_choice = MAX(tally->slowest_choice, cost.slowest_choice);
}

SceneTally scene_play(Scene scene, Redraw *redraw, int searches, int seed)
{
    SceneTally tally = { 0 };
    for (int i = 0; i < searches; i++) {
        guint32 key[] = { seed, i, scene.shape, scene.rates[0] * 1e3, scene.rates[1] * 1e3 };
        g_autoptr(GRand) random = g_rand_new_with_seed_array(key, G_N_ELEMENTS(key));
        Scene drawn = scene;
        if (redraw)
            redraw(&drawn, random);
        play(&drawn, random, &tally);
    }
    return tally;
}
