/* Searches that walk back, and those that start from the marks of a `git bisect`, on rough rigs.
 * An argument sets the searches for each rig, and prints what came of them. */
#include "tests/support/culprit_rig.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

enum { COMMITS = 513 };

static const NoiseKind RIGS[] = { NOISE_CALM, NOISE_BURST, NOISE_STEP, NOISE_WAVE, NOISE_FLASH };
static const double BEFORE = 0.05, AFTER = 0.4;
static int n_searches = 6;
static bool prints;

typedef enum { RIGHT, WRONG, UNNAMED } Verdict;

static Rig *rough_rig(size_t n_commits, size_t age, NoiseKind kind, GRand *random)
{
    Rig *rig = rig_new(RIG_LINE, n_commits, age + 1 < n_commits ? BEFORE : AFTER, random);
    if (age + 1 < n_commits)
        rig_change_rate(rig, n_commits - 1 - age, AFTER - BEFORE);
    rig->lab.noise = noise_standard(kind, random);
    rig->flash_cost = 0;
    return rig;
}

/* The culprit is `age` commits before NEW. */
static Verdict search(Rig *rig, size_t age, double *time)
{
    CulpritOptions options = culprit_default_options();
    SimulatedCost cost;
    g_autoptr(CulpritAnswer) answer = rig_search(rig, &options, &cost);
    *time += cost.time;
    if (answer->status != CULPRIT_FOUND || rig->walk_status != WALK_ARRIVED)
        return UNNAMED;
    return answer->best + age == rig->graph.new_end ? RIGHT : WRONG;
}

/* Unlike the command, it takes no runs over from the shorter ranges. */
static Verdict walk_back(size_t age, NoiseKind kind, GRand *random, double *time)
{
    for (size_t distance = 8;; distance *= 4) {
        g_autoptr(Rig) rig = rough_rig(distance + 1, age, kind, random);
        rig->walk = &(WalkLimits){ .is_last = distance + 1 == COMMITS };
        Verdict verdict = search(rig, age, time);
        if (rig->walk_status != WALK_FURTHER)
            return verdict;
    }
}

/* Someone has run the test once at each step of a whole `git bisect`. */
static Verdict start_from_marks(size_t age, NoiseKind kind, GRand *random, double *time)
{
    g_autoptr(Rig) rig = rough_rig(COMMITS, age, kind, random);
    Counts marks[COMMITS] = { [0].passed = 1, [COMMITS - 1].failed = 1 };
    for (size_t good = 0, bad = COMMITS - 1; bad - good > 1;) {
        size_t middle = (good + bad) / 2;
        bool fails = g_rand_double(random) < rig->rate[middle];
        marks[middle] = (Counts){ .passed = !fails, .failed = fails };
        *(fails ? &bad : &good) = middle;
    }
    rig->earlier = marks;
    return search(rig, age, time);
}

static Verdict start_from_ends(size_t age, NoiseKind kind, GRand *random, double *time)
{
    g_autoptr(Rig) rig = rough_rig(COMMITS, age, kind, random);
    return search(rig, age, time);
}

static void names_the_culprit(void **state)
{
    Verdict (*play)(size_t, NoiseKind, GRand *, double *) = *state;
    int right = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(RIGS); i++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(i + 1);
        int counts[UNNAMED + 1] = { 0 };
        double time = 0;
        for (int k = 0; k < n_searches; k++)
            counts[play(g_rand_int_range(random, 0, COMMITS - 1), RIGS[i], random, &time)]++;
        right += counts[RIGHT];
        if (prints)
            printf("%-6s %d right, %d wrong, %d unnamed, time %.0f\n", noise_names[RIGS[i]],
                   counts[RIGHT], counts[WRONG], counts[UNNAMED], time / n_searches);
    }
    assert_true(right >= 0.9 * n_searches * G_N_ELEMENTS(RIGS));
}

int main(int argc, char **argv)
{
    prints = argc > 1;
    n_searches = prints ? (int)g_ascii_strtoll(argv[1], NULL, 10) : n_searches;
    const struct CMUnitTest tests[] = {
        { "from two ends", names_the_culprit, .initial_state = start_from_ends },
        { "from the marks of git bisect", names_the_culprit, .initial_state = start_from_marks },
        { "walking back", names_the_culprit, .initial_state = walk_back },
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
