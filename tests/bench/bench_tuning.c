/* Shows what each constant that steers the culprit search is worth, and with --fit looks for better
 * values. A constant that is worth nothing should go.
 *
 *   bench_tuning [--searches N] [--seed N] [--fit] [NAME...]
 */
#include "tests/support/culprit_scene.h"

#include <math.h>
#include <stdio.h>

static int n_searches = 500, seed = 11;

#define TUNING_ROW(name, value, neutral) { #name, offsetof(CulpritTuning, name), neutral },
static const struct {
    const char *name;
    size_t offset;
    double neutral;
} constants[] = { CULPRIT_TUNING(TUNING_ROW) };

typedef struct {
    double log_time, variance;
} Cost;

typedef struct {
    size_t boards, builders;
    double flash_cost;
} Lab;

/* A constant is measured in the smallest lab in which it matters. */
static Lab lab_for(const char *name)
{
    bool has_builder = g_str_equal(name, "new_worth") || g_str_equal(name, "worth_running");
    return (Lab){ g_str_equal(name, "crowding") ? 8 : 1, has_builder,
                  g_str_equal(name, "stay_favour") ? NAN : has_builder };
}

static Cost cost_of(const CulpritTuning *tuning, Lab lab)
{
    Cost cost = { 0 };
    for (size_t row = 0; row < STANDARD_ROWS; row++) {
        Scene scene = scene_of_change(standard_rows[row].before, standard_rows[row].after, 10, 0);
        scene.tuning = tuning;
        scene.boards = lab.boards;
        scene.builders = lab.builders;
        scene.flash_cost = lab.flash_cost;
        SceneTally tally = scene_play(scene, NULL, n_searches, seed);
        double spread = tally.time_squared * tally.searches / (tally.time * tally.time) - 1;
        cost.log_time += log(tally.time / tally.searches) / STANDARD_ROWS;
        cost.variance += spread / tally.searches / (STANDARD_ROWS * STANDARD_ROWS);
    }
    return cost;
}

static void print_change(size_t constant, double value, Lab lab, Cost base)
{
    CulpritTuning tuning = culprit_default_options().tuning;
    G_STRUCT_MEMBER(double, &tuning, constants[constant].offset) = value;
    Cost cost = cost_of(&tuning, lab);
    printf("| %s | %g | %zu | %zu | %+.1f%% ± %.1f |\n", constants[constant].name, value,
           lab.boards, lab.builders, 100 * expm1(cost.log_time - base.log_time),
           100 * sqrt(cost.variance + base.variance));
}

int main(int argc, char **argv)
{
    gboolean fits = false;
    const GOptionEntry entries[] = {
        { "searches", 0, 0, G_OPTION_ARG_INT, &n_searches, "Searches a row (500)", "N" },
        { "seed", 0, 0, G_OPTION_ARG_INT, &seed, "Seed (11)", "N" },
        { "fit", 0, 0, G_OPTION_ARG_NONE, &fits, "Also try a smaller and a larger value", NULL },
        { 0 },
    };
    g_autoptr(GOptionContext) context = g_option_context_new("[NAME...]");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, NULL) || n_searches <= 0)
        return 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("| Constant | Set to | Boards | Builders | Time on the standard rows "
         "|\n|---|---|---|---|---|");
    CulpritTuning defaults = culprit_default_options().tuning;
    Cost bases[4] = { 0 };
    for (size_t i = 0; i < G_N_ELEMENTS(constants); i++) {
        if (argc > 1 && !g_strv_contains((const char *const *)argv + 1, constants[i].name))
            continue;
        Lab lab = lab_for(constants[i].name);
        Cost *base = &bases[isnan(lab.flash_cost) ? 3 : lab.boards > 1 ? 2 : lab.builders];
        if (!base->variance)
            *base = cost_of(&defaults, lab);
        double value = G_STRUCT_MEMBER(double, &defaults, constants[i].offset);
        print_change(i, constants[i].neutral, lab, *base);
        if (fits) {
            print_change(i, value / 1.4, lab, *base);
            print_change(i, value * 1.4, lab, *base);
        }
    }
    return 0;
}
