#include "tests/support/subset_scene.h"

#include <math.h>

enum { MOST_POINTS = 8192, FARTHEST_NEED = 6 };

typedef struct {
    const SubsetScene *scene;
    GRand *random;
    TestSet *needed, *absent;
    guint (*needs)[2];
    Graph graph;
    SubsetStrategy *strategy;
    GArray *runs;
    bool broken[MOST_POINTS];
    guint broken_sets;
    bool has_broken[MOST_POINTS];
} SubsetWorld;

static void plant(SubsetWorld *world)
{
    const SubsetScene *scene = world->scene;
    g_autoptr(TestSet) left = test_set_range(0, scene->items);
    for (guint i = 0; i < scene->needed + scene->absent; i++) {
        guint place = g_rand_int_range(world->random, 0, (int)left->len);
        g_array_append_val(i < scene->needed ? world->needed : world->absent,
                           g_array_index(left, guint, place));
        g_array_remove_index(left, place);
    }
    test_set_sort(world->needed);
    test_set_sort(world->absent);
    for (guint i = 0; i < scene->needs; i++) {
        guint item = g_rand_int_range(world->random, 0, (int)scene->items);
        guint away = g_rand_int_range(world->random, 1, MIN(FARTHEST_NEED, (int)scene->items));
        bool is_later = g_rand_boolean(world->random);
        world->needs[i][is_later] = item;
        world->needs[i][!is_later] = (item + away) % scene->items;
    }
}

static bool has_cause(const SubsetWorld *world, const TestSet *set)
{
    g_autoptr(TestSet) present = test_set_intersect(set, world->needed);
    g_autoptr(TestSet) in_the_way = test_set_intersect(set, world->absent);
    return (world->needed->len || world->absent->len) && !in_the_way->len &&
           present->len >= (world->scene->any_one ? 1 : world->needed->len);
}

static bool builds(const SubsetWorld *world, const TestSet *set)
{
    for (guint i = 0; i < world->scene->needs; i++)
        if (test_set_has(set, world->needs[i][0]) && !test_set_has(set, world->needs[i][1]))
            return false;
    return true;
}

static void add_point(void *context, const TestSet *set)
{
    SubsetWorld *world = context;
    g_assert(world->graph.n_points < MOST_POINTS);
    world->broken[world->graph.n_points++] = !builds(world, set);
}

static double rate_at(void *context, size_t point, size_t board G_GNUC_UNUSED)
{
    const SubsetWorld *world = context;
    return has_cause(world, subset_at(world->strategy, point)) ? world->scene->rate
                                                               : world->scene->base_rate;
}

/* Each board has a level of its own. */
static double measure(void *context, size_t point, const SearchRun *run, double time G_GNUC_UNUSED)
{
    const SubsetWorld *world = context;
    return 100 + 20.0 * (double)run->board + noise_normal(world->random) +
           world->scene->gap * has_cause(world, subset_at(world->strategy, point));
}

static void note_run(void *context, const SearchRun *run)
{
    SubsetWorld *world = context;
    g_array_append_vals(world->runs, run, 1);
    world->broken_sets += run->trouble == TROUBLE_BUILD && !world->has_broken[run->point];
    world->has_broken[run->point] |= run->trouble == TROUBLE_BUILD;
}

static Search *new_search(SubsetWorld *world, guint32 seed)
{
    const SubsetScene *scene = world->scene;
    world->graph = (Graph){ .n_points = 2, .new_end = POINT_ALL };
    SearchOptions options = { MAX(scene->workers, 1), .switch_cost = scene->switch_cost,
                              .flash_cost = NAN, .seed = seed };
    Search *search = search_new(&world->graph, &options);
    search->rebuild = scene->switch_cost ? REBUILD_UNCHECKED : REBUILD_NOTHING;
    SubsetOptions subset = {
        scene->items,       .tries_mixes = true,
        .confidence = 0.95, .contrast = { scene->gap > 0, false, scene->gap > 0 ? 0.01 : 0.05 },
        add_point,          world
    };
    world->strategy = subset_strategy_new(search, &subset);
    return search;
}

static TestSet *with_needs(const SubsetWorld *world, const TestSet *set)
{
    g_autofree bool *has = test_set_to_flags(set, world->scene->items);
    for (guint round = 0; round < world->scene->needs; round++)
        for (guint i = 0; i < world->scene->needs; i++)
            has[world->needs[i][1]] |= has[world->needs[i][0]];
    return test_set_from_flags(has, world->scene->items);
}

static bool is_exact(const SubsetWorld *world, const SubsetFindings *findings)
{
    g_autoptr(TestSet) present = test_set_new();
    g_autoptr(TestSet) absent = test_set_new();
    for (guint i = 0; i < findings->culprits->len; i++) {
        SubsetCulprit culprit = g_array_index(findings->culprits, SubsetCulprit, i);
        g_array_append_val(culprit.is_absent ? absent : present, culprit.item);
    }
    g_autoptr(TestSet) wanted = with_needs(world, world->needed);
    return findings->status == SUBSET_FOUND && test_set_equal(absent, world->absent) &&
           (world->scene->any_one ? present->len == 1 && test_set_within(present, wanted)
                                  : test_set_equal(present, wanted));
}

static bool replays(SubsetWorld *world, guint32 seed, const SubsetFindings *findings)
{
    const SubsetStrategy *first = world->strategy;
    size_t n_points = world->graph.n_points;
    g_autoptr(Search) search = new_search(world, seed);
    for (size_t point = 0; point < n_points; point++)
        subset_point(world->strategy, subset_at(first, point));
    for (guint i = 0; i < world->runs->len; i++) {
        SearchRun run = g_array_index(world->runs, SearchRun, i);
        run.worker = NO_WORKER;
        search_record(search, &run);
    }
    g_auto(SubsetFindings) again = subset_findings(world->strategy);
    return again.status == findings->status &&
           (again.status != SUBSET_FOUND ||
            (again.p == findings->p && test_set_equal(again.smallest, findings->smallest)));
}

SubsetOutcome subset_scene_search(const SubsetScene *scene, guint32 seed, bool checks_replay)
{
    static const bool never_rebuilds[MOST_POINTS];
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(TestSet) needed = test_set_new();
    g_autoptr(TestSet) absent = test_set_new();
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(SearchRun));
    g_autofree void *needs = g_new(guint, 2 * scene->needs);
    SubsetWorld world = { scene, random, needed, absent, needs, .runs = runs };
    plant(&world);
    g_autoptr(Search) search = new_search(&world, seed);
    SimulatedLab lab = { rate_at,
                         note_run,
                         &world,
                         random,
                         noise_standard(scene->noise, random),
                         .n_boards = scene->workers,
                         .broken = world.broken,
                         .flaky_builds = scene->flaky_builds,
                         .rebuilds = scene->is_stale ? never_rebuilds : NULL,
                         .measure = scene->gap > 0 ? measure : NULL };
    SubsetOutcome outcome = { .cost = simulate(search, &lab) };
    g_auto(SubsetFindings) findings = subset_findings(world.strategy);
    outcome.status = findings.status;
    outcome.is_exact = is_exact(&world, &findings);
    outcome.repeated_breaks = outcome.cost.failed_builds - world.broken_sets;
    outcome.replays = checks_replay && replays(&world, seed, &findings);
    return outcome;
}
