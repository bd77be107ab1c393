/* Drives the culprit search against a simulated rig and prints Markdown tables.
 *
 *   bench_culprit [--searches N] [--seed N] [--switch-cost N] [--row N] [--builders N] [TABLE...]
 */
#include "tests/support/culprit_scene.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdio.h>

static int n_searches = 1000, seed = 3, only_row = -1, rig_builders;
static double only_switch_cost = -1;

static void print_heading(const char *title)
{
    printf(
        "\n%s\n\n| Case | Switch cost | Right | Wrong | No change | Runs | Builds | Time | Note |\n"
        "|---|---|---|---|---|---|---|---|---|\n",
        title);
}

/* Leaves the last cell open for a note. */
static void print_tally(const char *name, const Scene *scene, const SceneTally *tally)
{
    double n = tally->searches, time = tally->time / n;
    printf("| %s | %g | %.1f%% | %.1f%% | %.1f%% | %.0f | %.1f | %.1f ± %.1f | ", name,
           scene->switch_cost, 100 * tally->right / n, 100 * tally->wrong / n,
           100 * tally->no_change / n, tally->runs / n, tally->builds / n, time,
           sqrt(MAX(tally->time_squared / n - time * time, 0) / n));
}

static SceneTally print_scene(const char *suffix, Scene scene)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (int step = 0; step <= scene.steps; step++)
        g_string_append_printf(name, "%s%g", step ? " to " : "", 100 * scene.rates[step]);
    g_string_append_printf(name, "%%%s", suffix);
    SceneTally tally = scene_play(scene, NULL, n_searches, seed);
    print_tally(name->str, &scene, &tally);
    return tally;
}

/* Returning to a kept build is free, unless the table says otherwise. */
static Scene change(double before, double after, double switch_cost)
{
    return scene_of_change(before, after, switch_cost, 0);
}

static bool skips_cost(double switch_cost)
{
    return only_switch_cost >= 0 && switch_cost != only_switch_cost;
}

static bool skips_row(size_t row)
{
    return only_row >= 0 && row != (size_t)only_row;
}

static const double switch_costs[] = { 0, 10, 60 };

static void print_standard(double switch_cost, double flash_cost)
{
    double log_ratio = 0, log_charged = 0, count = 0;
    for (size_t row = 0; row < STANDARD_ROWS && !skips_cost(switch_cost); row++) {
        if (skips_row(row))
            continue;
        SceneTally tally =
            print_scene("", scene_of_change(standard_rows[row].before, standard_rows[row].after,
                                            switch_cost, flash_cost));
        double peer = standard_rows[row].peer_runs + switch_cost * standard_rows[row].peer_builds;
        printf("git_bayesect %.0f |\n", peer);
        log_ratio += log(peer * tally.searches / tally.time);
        log_charged += log(peer * tally.searches / (tally.time + switch_cost * tally.reflashes));
        count++;
    }
    if (count > 1)
        printf("| All | %g | | | | | | %.2f times less | %.2f if flashing one commit again is a "
               "switch |\n",
               switch_cost, exp(log_ratio / count), exp(log_charged / count));
}

static void table_standard(void)
{
    print_heading("1,024 commits in a line; returning is free");
    for (size_t i = 0; i < G_N_ELEMENTS(switch_costs); i++)
        print_standard(switch_costs[i], 0);
}

static void table_dear(void)
{
    print_heading("1,024 commits in a line; every change of commit costs the same");
    print_standard(10, NAN);
}

static void table_ahead(void)
{
    /* ChromeOS's bisect-kit, when it takes the rates from 20 runs of each end. */
    static const double kit[STANDARD_ROWS] = { 205, 262, 954, 473, 280, 888 };
    print_heading("One builder, one board, a build of 9 and a flash of 1: time on the wall");
    double log_ratios[2] = { 0 };
    for (size_t row = 0; row < STANDARD_ROWS; row++) {
        if (skips_row(row))
            continue;
        Scene scene = scene_of_change(standard_rows[row].before, standard_rows[row].after, 10, 1);
        scene.builders = 1;
        SceneTally tally = print_scene("", scene);
        double peer = standard_rows[row].peer_runs + 10 * standard_rows[row].peer_builds;
        printf("git_bayesect %.0f, bisect-kit %.0f |\n", peer, kit[row]);
        log_ratios[0] += log(peer * tally.searches / tally.time) / STANDARD_ROWS;
        log_ratios[1] += log(kit[row] * tally.searches / tally.time) / STANDARD_ROWS;
    }
    if (only_row < 0)
        printf("| All | 10 | | | | | | %.2f times less | %.2f times less than bisect-kit |\n",
               exp(log_ratios[0]), exp(log_ratios[1]));
}

static void print_eight_boards(Scene scene, const char *note)
{
    Scene alone = scene;
    alone.builders = MIN(scene.builders, 1);
    SceneTally one = print_scene(", 1 board", alone);
    puts("|");
    scene.boards = 8;
    SceneTally eight = print_scene(", 8 boards", scene);
    printf("%s: %.2f times sooner |\n", note, one.time / eight.time);
}

static void table_builders(void)
{
    print_heading("Eight boards that share their builds, against one: time on the wall");
    for (size_t i = 0; i < 2; i++) {
        Scene scene = scene_of_change(0, 0.1, i ? 61 : 10, 1);
        scene.builders = i ? 8 : 1;
        if (!skips_row(i))
            print_eight_boards(scene, i ? "8 builders" : "1 builder");
    }
}

static void table_host(void)
{
    static const struct {
        double after, build;
        enum { STATED, MEASURED, INCREMENTAL } cost;
    } cases[] = { { 0.1, 9, MEASURED },     { 0.5, 9, MEASURED },     { 1, 9, MEASURED },
                  { 0.1, 60, MEASURED },    { 0.5, 60, MEASURED },    { 0.1, 9, INCREMENTAL },
                  { 0.1, 60, INCREMENTAL }, { 0.5, 60, INCREMENTAL }, { 0.5, 60, STATED } };
    static const char *const hosts[] = { "side by side", "under a lock", "sharing the cores" };
    print_heading("Eight boards that each build on one host, against one: time on the wall");
    for (size_t i = 0; i < G_N_ELEMENTS(cases) * G_N_ELEMENTS(hosts); i++) {
        size_t row = i / G_N_ELEMENTS(hosts);
        Scene scene = scene_of_change(0, cases[row].after, cases[row].build + 1, 1);
        if (cases[row].cost != STATED) {
            scene.switch_cost = scene.flash_cost = NAN;
            scene.clean_build_time = cases[row].build;
            scene.builds_all = cases[row].cost == MEASURED;
        }
        scene.host = HOST_ROOMY + i % G_N_ELEMENTS(hosts);
        if (!skips_row(row))
            print_eight_boards(scene, hosts[scene.host - HOST_ROOMY]);
    }
}

static void table_rigs(void)
{
    static const double rates[][2] = { { 0.05, 0.3 }, { 0, 0.3 }, { 0.05, 0.05 } };
    print_heading("Rigs that are not ideal");
    for (size_t i = 0; i < (NOISE_KINDS + 1) * G_N_ELEMENTS(rates); i++) {
        if (skips_row(i))
            continue;
        const double *rate = rates[i % G_N_ELEMENTS(rates)];
        Scene scene = change(rate[0], rate[1], 10);
        scene.builders = MAX(rig_builders, 0);
        scene.flash_cost = scene.builders > 0;
        scene.noise = i / G_N_ELEMENTS(rates);
        g_autofree char *suffix = g_strconcat(
            ", ", scene.noise < NOISE_KINDS ? noise_names[scene.noise] : "random", NULL);
        SceneTally tally = print_scene(suffix, scene);
        double n = tally.searches / 100;
        printf("%.1f%% wrong but differing, %.1f%% gradual, %.1f%% second step, %.0f%% unsteady, "
               "%.1f%% stale |\n",
               tally.differs / n, tally.gradual / n, tally.unexplained / n, tally.not_calm / n,
               tally.stale / n);
    }
}

static void table_ramps(void)
{
    print_heading("A rate that climbs over several commits");
    for (size_t ramp = 3; ramp <= 300; ramp *= 10) {
        Scene scene = change(0.05, 0.5, 10);
        scene.ramp = ramp;
        g_autofree char *suffix = g_strdup_printf(", over %zu", ramp);
        SceneTally tally = print_scene(suffix, scene);
        double n = tally.searches / 100;
        printf("%.1f%% name one of them, %.1f%% gradual, %.1f%% second step |\n",
               (tally.right + tally.differs) / n, tally.gradual / n, tally.unexplained / n);
    }
}

static void table_stale(void)
{
    print_heading("Incremental builds that see one commit in 100");
    for (size_t row = 0; row < STANDARD_ROWS; row += 3) {
        Scene scene = change(standard_rows[row].before, standard_rows[row].after, 10);
        scene.stale_stretch = 100;
        SceneTally tally = print_scene("", scene);
        printf("%.1f%% said so |\n", 100 * tally.stale / tally.searches);
    }
}

static void table_fixes(void)
{
    print_heading("Fixes");
    for (size_t row = 0; row < G_N_ELEMENTS(standard_rows); row++) {
        print_scene("", change(standard_rows[row].after, standard_rows[row].before, 10));
        puts("|");
    }
}

static void table_steady(void)
{
    static const double rates[] = { 0, 0.02, 0.1, 0.5 };
    static const size_t sizes[] = { 2, 16, 256, STANDARD_COMMITS };
    print_heading("No change: any commit named is wrong");
    for (size_t i = 0; i < G_N_ELEMENTS(rates) * G_N_ELEMENTS(sizes); i++) {
        if (skips_row(i))
            continue;
        double rate = rates[i / G_N_ELEMENTS(sizes)];
        Scene scene = change(rate, rate, only_switch_cost < 0 ? 10 : only_switch_cost);
        scene.commits = sizes[i % G_N_ELEMENTS(sizes)];
        g_autofree char *suffix = g_strdup_printf(", %zu commits", scene.commits);
        SceneTally tally = print_scene(suffix, scene);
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
        SceneTally tally = scene_play(scene, draw_all, n_searches, seed);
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
        SceneTally tally = scene_play(scene, draw_rates, MAX(n_searches / 50, 1), seed);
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
        SceneTally tally = print_scene(i % 2 ? ", ends checked" : "", scene);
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
        SceneTally tally = print_scene(i % 2 ? ", 400 in a row" : ", 30% scattered", scene);
        printf("%.1f%% lists |\n", 100 * tally.hidden / tally.searches);
    }
}

static void table_boards(void)
{
    print_heading("Many boards: time on the wall");
    for (size_t i = 0; i < G_N_ELEMENTS(switch_costs); i++) {
        if (skips_cost(switch_costs[i]))
            continue;
        print_eight_boards(change(0, 0.1, switch_costs[i]), "a host each");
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
    return pow((good + bad) / 2, log2(STANDARD_COMMITS));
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
    for (size_t row = 0; row < G_N_ELEMENTS(standard_rows); row++) {
        unsigned repeats = fewest_repeats(standard_rows[row].before, standard_rows[row].after);
        printf("| %g to %g%% | %.0f%% | %u | %.0f |\n", 100 * standard_rows[row].before,
               100 * standard_rows[row].after,
               100 * fixed_accuracy(standard_rows[row].before, standard_rows[row].after, 10, 1),
               repeats, log2(STANDARD_COMMITS) * (repeats + 10));
    }
}

static const struct {
    const char *name;
    void (*print)(void);
} tables[] = {
    { "standard", table_standard }, { "dear", table_dear },
    { "rigs", table_rigs },         { "ramps", table_ramps },
    { "stale", table_stale },       { "fixed", table_fixed },
    { "fixes", table_fixes },       { "steady", table_steady },
    { "random", table_random },     { "speed", table_speed },
    { "steps", table_steps },       { "untestable", table_untestable },
    { "boards", table_boards },     { "bad-board", table_bad_board },
    { "ahead", table_ahead },       { "builders", table_builders },
    { "host", table_host },
};

int main(int argc, char **argv)
{
    const GOptionEntry entries[] = {
        { "searches", 0, 0, G_OPTION_ARG_INT, &n_searches, "Searches a row (1000)", "N" },
        { "seed", 0, 0, G_OPTION_ARG_INT, &seed, "Seed (3)", "N" },
        { "switch-cost", 0, 0, G_OPTION_ARG_DOUBLE, &only_switch_cost, "Only this cost", "N" },
        { "builders", 0, 0, G_OPTION_ARG_INT, &rig_builders, "For rigs, with a flash of 1", "N" },
        { "row", 0, 0, G_OPTION_ARG_INT, &only_row,
          "Only this row of standard, rigs or steady, from 0", "N" },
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
