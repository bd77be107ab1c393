/* Drives the culprit search against a simulated rig and prints Markdown tables.
 *
 *   bench_culprit [--searches N] [--seed N] [--switch-cost N] [--row N] [TABLE...]
 */
#include "tests/support/culprit_rig.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdio.h>

#define COMMITS 1024
/* A search that runs this long counts as undecided. */
#define MOST_RUNS 100000

static int n_searches = 1000, seed = 3, only_row = -1;
static double only_switch_cost = -1;

/* What one search faces. */
typedef struct {
    RigShape shape;
    size_t commits;
    double rates[3]; /* at first, after one step, after a second */
    int steps;
    double switch_cost;
    size_t boards; /* 0 is 1 */
    double bad_board;
    CulpritLook look;
    double broken_share;   /* of the commits, scattered */
    size_t broken_stretch; /* commits in a row, at a random place */
} Scene;

/* Sums over searches. */
typedef struct {
    double searches, right, wrong, no_change, hidden, unexplained;
    double runs, builds, time, time_squared, excluded, slowest_choice;
} Tally;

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

static void count_answer(Tally *tally, const CulpritAnswer *answer, const size_t culprits[2])
{
    bool decided = answer->status == CULPRIT_FOUND || answer->status == CULPRIT_HIDDEN;
    bool right = decided && (is_suspect(answer, culprits[0]) || is_suspect(answer, culprits[1]));
    tally->searches++;
    tally->right += right;
    tally->wrong += decided && !right;
    tally->no_change += answer->status == CULPRIT_NO_CHANGE;
    tally->hidden += answer->status == CULPRIT_HIDDEN;
    tally->unexplained += answer->unexplained;
    tally->excluded += answer->status == CULPRIT_NO_CHANGE ? answer->excluded_change : 0;
}

static void play(const Scene *scene, GRand *random, Tally *tally)
{
    g_autoptr(Rig) rig = rig_new(scene->shape, scene->commits, scene->rates[0], random);
    size_t culprits[2] = { NO_POINT, NO_POINT };
    for (int step = 0; step < scene->steps; step++)
        culprits[step] = rig_random_candidate(rig);
    for (int step = 0; step < scene->steps; step++)
        rig_change_rate(rig, step ? MAX(culprits[0], culprits[1]) : MIN(culprits[0], culprits[1]),
                        scene->rates[step + 1] - scene->rates[step]);
    break_commits(rig, scene);
    rig->bad_board = scene->bad_board;

    CulpritOptions options = culprit_default_options();
    rig->switch_cost = scene->switch_cost;
    options.n_workers = rig->n_boards = MAX(scene->boards, 1);
    rig->max_runs = MOST_RUNS;
    options.look = scene->look;
    SimulatedCost cost;
    g_autoptr(CulpritAnswer) answer = rig_search(rig, &options, &cost);
    count_answer(tally, answer, culprits);
    tally->runs += cost.runs;
    tally->builds += cost.builds;
    tally->time += cost.time;
    tally->time_squared += cost.time * cost.time;
    tally->slowest_choice = MAX(tally->slowest_choice, cost.slowest_choice);
}

/* Draws the parts of a scene that vary from search to search. */
typedef void Redraw(Scene *scene, GRand *random);

/* Each search has a seed of its own, so that a row does not depend on the rows before it. */
static Tally play_many(Scene scene, Redraw *redraw, int searches)
{
    Tally tally = { 0 };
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

static void print_heading(const char *title)
{
    printf(
        "\n%s\n\n| Case | Switch cost | Right | Wrong | No change | Runs | Builds | Time | Note |\n"
        "|---|---|---|---|---|---|---|---|---|\n",
        title);
}

/* Leaves the last cell open for a note. */
static void print_tally(const char *name, const Scene *scene, const Tally *tally)
{
    double n = tally->searches, time = tally->time / n;
    printf("| %s | %g | %.1f%% | %.1f%% | %.1f%% | %.0f | %.1f | %.1f ± %.1f | ", name,
           scene->switch_cost, 100 * tally->right / n, 100 * tally->wrong / n,
           100 * tally->no_change / n, tally->runs / n, tally->builds / n, time,
           sqrt(MAX(tally->time_squared / n - time * time, 0) / n));
}

static Tally print_scene(const char *suffix, Scene scene)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (int step = 0; step <= scene.steps; step++)
        g_string_append_printf(name, "%s%g", step ? " to " : "", 100 * scene.rates[step]);
    g_string_append_printf(name, "%%%s", suffix);
    Tally tally = play_many(scene, NULL, n_searches);
    print_tally(name->str, &scene, &tally);
    return tally;
}

static Scene change(double before, double after, double switch_cost)
{
    return (
        Scene){ RIG_LINE, COMMITS, { before, after }, before != after, .switch_cost = switch_cost };
}

static bool skips_cost(double switch_cost)
{
    return only_switch_cost >= 0 && switch_cost != only_switch_cost;
}

static const double switch_costs[] = { 0, 10, 60 };

/* The standard rows, with the mean runs and builds measured for git_bayesect 1.2. */
static const struct {
    double before, after, peer_runs, peer_builds;
} rows[] = {
    { 0, 1, 18, 17.7 },        { 0, 0.5, 68, 53.8 },   { 0, 0.1, 396, 218.1 },
    { 0.05, 0.3, 272, 171.7 }, { 0.2, 0.8, 72, 62.8 }, { 0.1, 0.3, 463, 288.8 },
};

static void table_standard(void)
{
    print_heading("1,024 commits in a line");
    for (size_t i = 0; i < G_N_ELEMENTS(switch_costs); i++) {
        double log_ratio = 0, runs = 0, peer_runs = 0, count = 0;
        for (int row = 0; row < (int)G_N_ELEMENTS(rows) && !skips_cost(switch_costs[i]); row++) {
            if (only_row >= 0 && row != only_row)
                continue;
            Tally tally =
                print_scene("", change(rows[row].before, rows[row].after, switch_costs[i]));
            double peer = rows[row].peer_runs + switch_costs[i] * rows[row].peer_builds;
            printf("git_bayesect %.0f |\n", peer);
            log_ratio += log(peer * tally.searches / tally.time);
            runs += tally.runs / tally.searches;
            peer_runs += rows[row].peer_runs;
            count++;
        }
        if (count > 1)
            printf("| All | %g | | | | %.3f of its runs | | %.2f times less | |\n", switch_costs[i],
                   runs / peer_runs, exp(log_ratio / count));
    }
}

static void table_fixes(void)
{
    print_heading("Fixes");
    for (size_t row = 0; row < G_N_ELEMENTS(rows); row++) {
        print_scene("", change(rows[row].after, rows[row].before, 10));
        puts("|");
    }
}

static void table_steady(void)
{
    static const double rates[] = { 0, 0.02, 0.1, 0.5 };
    static const size_t sizes[] = { 2, 16, 256, COMMITS };
    print_heading("No change: any commit named is wrong");
    for (size_t i = 0; i < G_N_ELEMENTS(rates) * G_N_ELEMENTS(sizes); i++) {
        if (only_row >= 0 && i != (size_t)only_row)
            continue;
        double rate = rates[i / G_N_ELEMENTS(sizes)];
        Scene scene = change(rate, rate, only_switch_cost < 0 ? 10 : only_switch_cost);
        scene.commits = sizes[i % G_N_ELEMENTS(sizes)];
        g_autofree char *suffix = g_strdup_printf(", %zu commits", scene.commits);
        Tally tally = print_scene(suffix, scene);
        printf("excludes %.1f points, %.1f%% flagged |\n",
               100 * tally.excluded / MAX(tally.no_change, 1),
               100 * tally.unexplained / tally.searches);
    }
}

/* Rates at least as far apart as 10 and 25%, or 0 and 4%. A third start at 0; a quarter are fixes.
 */
static void draw_rates(Scene *scene, GRand *random)
{
    double low, high;
    do {
        low = g_rand_int_range(random, 0, 3) ? pow(g_rand_double(random), 2) : 0;
        high = g_rand_double(random);
    } while (asin(sqrt(high)) - asin(sqrt(low)) < 0.2);
    bool is_fix = g_rand_int_range(random, 0, 4) == 0;
    scene->rates[is_fix] = low;
    scene->rates[!is_fix] = high;
}

static void draw_all(Scene *scene, GRand *random)
{
    draw_rates(scene, random);
    scene->commits = exp(g_rand_double_range(random, log(2), log(100001)));
}

static const char *const shape_names[] = { "Line", "Topic branches", "Tangled branches", "Fork" };

static void table_random(void)
{
    print_heading("Random rates, and 2 to 100,000 commits");
    for (RigShape shape = RIG_LINE; shape <= RIG_FORK; shape++) {
        Scene scene = { shape, .steps = 1,
                        .switch_cost = only_switch_cost < 0 ? 10 : only_switch_cost };
        Tally tally = play_many(scene, draw_all, n_searches);
        print_tally(shape_names[shape], &scene, &tally);
        puts("|");
    }
}

static void table_speed(void)
{
    print_heading("Random rates, 100,000 commits");
    for (RigShape shape = RIG_LINE; shape <= RIG_FORK; shape++) {
        Scene scene = { shape, 100000, .steps = 1,
                        .switch_cost = only_switch_cost < 0 ? 10 : only_switch_cost };
        Tally tally = play_many(scene, draw_rates, MAX(n_searches / 50, 1));
        print_tally(shape_names[shape], &scene, &tally);
        printf("slowest choice %.1f ms |\n", 1e3 * tally.slowest_choice);
    }
}

static void table_steps(void)
{
    static const double rates[][3] = {
        { 0, 0.5, 1 }, { 0, 0.3, 0.9 }, { 0.1, 0.5, 0.9 }, { 0, 0.1, 0.5 }, { 0.2, 0.8, 0.8 }
    };
    print_heading("Two steps: naming either is right");
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(rates); i++) {
        Scene scene = change(rates[i / 2][0], rates[i / 2][1], 10);
        scene.rates[2] = rates[i / 2][2];
        scene.steps += scene.rates[2] != scene.rates[1];
        scene.look = i % 2 ? CULPRIT_LOOK_AT_BOTH : CULPRIT_GLANCE;
        Tally tally = print_scene(i % 2 ? ", ends checked" : "", scene);
        printf("%.1f%% flagged |\n", 100 * tally.unexplained / tally.searches);
    }
}

static void table_untestable(void)
{
    print_heading("Untestable commits: a list of suspects that holds the culprit is right");
    for (int i = 0; i < 4; i++) {
        Scene scene = i < 2 ? change(0, 1, 10) : change(0.05, 0.3, 10);
        scene.broken_share = i % 2 ? 0 : 0.3;
        scene.broken_stretch = i % 2 ? 400 : 0;
        Tally tally = print_scene(i % 2 ? ", 400 in a row" : ", 30% scattered", scene);
        printf("%.1f%% lists |\n", 100 * tally.hidden / tally.searches);
    }
}

static void table_boards(void)
{
    print_heading("Many boards: time on the wall");
    for (size_t i = 0; i < G_N_ELEMENTS(switch_costs); i++) {
        if (skips_cost(switch_costs[i]))
            continue;
        Scene scene = change(0, 0.1, switch_costs[i]);
        Tally one = print_scene(", 1 board", scene);
        puts("|");
        scene.boards = 8;
        Tally eight = print_scene(", 8 boards", scene);
        printf("%.2f times sooner |\n", one.time / eight.time);
    }
}

static void table_bad_board(void)
{
    static const double cases[][3] = { { 0, 0, 0.3 },   { 0.1, 0.1, 0.3 },  { 0.1, 0.1, 1 },
                                       { 0, 0.1, 0.1 }, { 0.05, 0.3, 0.3 }, { 0, 0.5, 1 } };
    print_heading("One bad board of four");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Scene scene = change(cases[i][0], cases[i][1], 10);
        scene.boards = 4;
        scene.bad_board = cases[i][2];
        g_autofree char *suffix = g_strdup_printf(", board fails %g%%", 100 * scene.bad_board);
        print_scene(suffix, scene);
        puts("|");
    }
}

/* The chance that plain bisection ends right, if a commit is bad when THRESHOLD of REPEATS runs
 * fail. Each of its steps must be right, and half of them are on each side. */
static double fixed_accuracy(double before, double after, unsigned repeats, unsigned threshold)
{
    double good = gsl_cdf_binomial_P(threshold - 1, before, repeats);
    double bad = gsl_cdf_binomial_Q(threshold - 1, after, repeats);
    return pow((good + bad) / 2, log2(COMMITS));
}

static unsigned fewest_repeats(double before, double after)
{
    for (unsigned repeats = 1;; repeats++)
        for (unsigned threshold = 1; threshold <= repeats; threshold++)
            if (fixed_accuracy(before, after, repeats, threshold) >= 0.95)
                return repeats;
}

static void table_fixed(void)
{
    puts("\nPlain bisection with fixed repeats, computed exactly, at switch cost 10\n\n"
         "| Case | Right with 10 repeats | Repeats for 95%, told the rates | Time "
         "|\n|---|---|---|---|");
    for (size_t row = 0; row < G_N_ELEMENTS(rows); row++) {
        unsigned repeats = fewest_repeats(rows[row].before, rows[row].after);
        printf("| %g to %g%% | %.0f%% | %u | %.0f |\n", 100 * rows[row].before,
               100 * rows[row].after,
               100 * fixed_accuracy(rows[row].before, rows[row].after, 10, 1), repeats,
               log2(COMMITS) * (repeats + 10));
    }
}

static const struct {
    const char *name;
    void (*print)(void);
} tables[] = {
    { "standard", table_standard }, { "fixed", table_fixed },
    { "fixes", table_fixes },       { "steady", table_steady },
    { "random", table_random },     { "speed", table_speed },
    { "steps", table_steps },       { "untestable", table_untestable },
    { "boards", table_boards },     { "bad-board", table_bad_board },
};

int main(int argc, char **argv)
{
    const GOptionEntry entries[] = {
        { "searches", 0, 0, G_OPTION_ARG_INT, &n_searches, "Searches a row (1000)", "N" },
        { "seed", 0, 0, G_OPTION_ARG_INT, &seed, "Seed (3)", "N" },
        { "switch-cost", 0, 0, G_OPTION_ARG_DOUBLE, &only_switch_cost, "Only this cost", "N" },
        { "row", 0, 0, G_OPTION_ARG_INT, &only_row, "Only this standard or steady row, from 0",
          "N" },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new("[TABLE...]");
    g_option_context_add_main_entries(context, entries, NULL);
    bool parsed = g_option_context_parse(context, &argc, &argv, NULL) && n_searches > 0;
    int printed = 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; parsed && i < G_N_ELEMENTS(tables); i++) {
        if (argc == 1 || g_strv_contains((const char *const *)argv + 1, tables[i].name)) {
            tables[i].print();
            printed++;
        }
    }
    if (parsed && printed >= argc - 1)
        return 0;
    fputs("See --help. The tables are:", stderr);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        fprintf(stderr, " %s", tables[i].name);
    fputc('\n', stderr);
    return 2;
}
