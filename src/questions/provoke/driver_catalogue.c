#include "src/questions/provoke/driver_catalogue.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/engine/loop.h"
#include "src/model/condition.h"
#include "src/model/sweep.h"
#include "src/questions/provoke/state.h"
#include "steps/provoked.h"

#include <sched.h>

static json_t *parse_try(const Node *node, const Node **culprit G_GNUC_UNUSED, GError **error)
{
    g_auto(GStrv) names = g_strsplit(node->text, ",", -1);
    for (char **name = names; *name; name++)
        if (stress_find(*name) == STRESS_COUNT && !g_str_equal(node->text, "none"))
            return fail_null(error,
                             "'%s' is not one of naps, pauses, copies, cores, cpu, nice, memory "
                             "and disk; nor is it none, alone",
                             *name);
    return *names ? json_string(node->text) : fail_null(error, "it lists nothing; write none");
}

const Option catalogue_flags[] = {
    { "try", OPTION_CUSTOM, "LIST",
      "provoke with just these of naps,pauses,copies,cores,cpu,nice,memory,disk; or none",
      .traits = FLAG_KEPT, .parse = parse_try, .topic = TOPIC_CONDITIONS },
    { "sweep", OPTION_TEXT, "VAR START STOP STEP",
      "provoke with each value of VAR too, or those of VAR=A,B,C",
      .traits = FLAG_REPEATED | FLAG_KEPT | FLAG_OR_LIST },
    { 0 },
};

/* The likeliest to work come first. A strength that is `per_core` is multiplied by the cores. */
static const struct {
    Stress stress;
    unsigned strengths[6], usual;
    bool per_core, is_load;
} built_in[] = {
    { STRESS_NAPS, { 100, 500, 2000, 10000, 200000 }, .usual = 2 },
    { STRESS_PAUSES, { 1000, 10000 }, .usual = 0 },
    { STRESS_COPIES, { 3, 8 }, .is_load = true },
    { STRESS_CORES, { 1 }, .usual = 0 },
    { STRESS_CPU, { 1, 3 }, .per_core = true, .is_load = true },
    { STRESS_NICE, { 19 }, .is_load = true },
    { STRESS_MEMORY, { 2 }, .is_load = true },
    { STRESS_DISK, { 2 }, .is_load = true },
};

static unsigned usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CLAMP(CPU_COUNT(&cores), 1, 256) : 1;
}

static void add_knob(json_t *catalogue, const char *name, json_t *levels, size_t usual)
{
    json_append_at(catalogue, "knobs",
                   json_pack("{so so sI}", "name", json_text(name), "levels", levels, "usual",
                             (json_int_t)usual));
}

static const char *obstacle_to(const Session *session, size_t row, bool is_named)
{
    const Pipeline *pipeline = session->pipeline;
    if (!is_named && (json_array_size(pipeline->targets) || pipeline_has_class(pipeline, "flash")))
        return "the test runs on a board; --try names any that should act on this machine";
    if (built_in[row].is_load && loop_worker_count(session) > 1 && !session_uses_slurm(session))
        return "with several jobs, one's load would reach the others' runs";
    if (built_in[row].stress == STRESS_CORES && usable_cores() == 1 && !session_uses_slurm(session))
        return "there is only one core";
    for (size_t i = 0; built_in[row].stress == STRESS_COPIES && i < pipeline->all->len; i++)
        if (provoked_copies_obstacle(pipeline->all->pdata[i]))
            return provoked_copies_obstacle(pipeline->all->pdata[i]);
    return NULL;
}

static json_t *built_in_levels(size_t row)
{
    json_t *levels = json_array();
    Stress stress = built_in[row].stress;
    for (const unsigned *strength = built_in[row].strengths; *strength; strength++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_string_printf(text, "%s=%u", stress_name(stress),
                        *strength * (built_in[row].per_core ? usable_cores() : 1));
        if (stress == STRESS_NICE) /* priority means nothing on an idle machine */
            g_string_append_printf(text, ",cpu=%u", usable_cores());
        json_array_append_new(levels, json_string(text->str));
    }
    return levels;
}

static void add_built_in(json_t *catalogue, const Session *session)
{
    const char *list = json_get_text(session->options, "try");
    g_auto(GStrv) named = g_strsplit(list ? list : "", ",", -1);
    for (size_t row = 0; row < G_N_ELEMENTS(built_in); row++) {
        const char *name = stress_name(built_in[row].stress);
        if (list && !g_strv_contains((const char *const *)named, name))
            continue;
        const char *obstacle = obstacle_to(session, row, list);
        if (obstacle)
            json_object_set_new(json_object_get(catalogue, "left_out"), name,
                                json_string(obstacle));
        else
            add_knob(catalogue, name, built_in_levels(row), built_in[row].usual);
    }
}

static json_t *point_condition(json_t *point)
{
    g_autoptr(GString) text = g_string_new(CONDITION_PLAIN);
    const char *name;
    json_t *value;
    json_object_foreach (point, name, value)
        g_string_append_printf(text, ",env.%s=%s", name, json_string_value(value));
    return json_string(text->str);
}

static bool add_own(json_t *catalogue, const Session *session, GError **error)
{
    g_autoptr(json_t) points = sweep_points(json_object_get(session->options, "sweep"), error);
    if (!points)
        return false;
    g_autoptr(json_t) levels = json_array();
    for (size_t i = 0; i < json_array_size(points); i++)
        json_array_append_new(levels, point_condition(json_array_get(points, i)));
    if (json_array_size(levels))
        add_knob(catalogue, "sweep", json_incref(levels), json_array_size(levels) - 1);
    g_autoptr(GString) bare = g_string_new(CONDITION_PLAIN), whole = g_string_new(CONDITION_PLAIN);
    g_autoptr(GPtrArray) steps = pipeline_admitted(session->pipeline, &session->filter);
    for (size_t i = 0; i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        if (!json_get_bool(step->options, "background"))
            continue;
        g_autofree char *with = condition_step_part(step->name, true);
        g_autofree char *without = condition_step_part(step->name, false);
        add_knob(catalogue, step->name, json_pack("[s]", with), 0);
        g_string_append_printf(bare, ",%s", without);
        g_string_append_printf(whole, ",%s", with);
    }
    json_append_at(catalogue, "bases", json_string(bare->str));
    if (!g_string_equal(bare, whole))
        json_append_at(catalogue, "bases", json_string(whole->str));
    if (json_array_size(levels))
        json_append_at(
            catalogue, "bases",
            json_sprintf("%s,%s", whole->str, json_string_value(json_array_get(levels, 0))));
    return true;
}

/* A background step or a swept setting may act on the whole machine, and so on plain runs too. */
static void keep_runs_apart(Session *session)
{
    bool has_own = json_array_size(json_object_get(session->options, "sweep"));
    g_autoptr(GPtrArray) steps = pipeline_admitted(session->pipeline, &session->filter);
    for (size_t i = 0; i < steps->len; i++)
        has_own |= json_get_bool(((const Step *)steps->pdata[i])->options, "background");
    if (!has_own || loop_worker_count(session) < 2 || session_uses_slurm(session) ||
        json_array_size(session->pipeline->targets))
        return;
    console_notice("trying conditions in one job, since a background step or a swept value could "
                   "reach the others' runs");
    json_object_set_new(session->options, "jobs", json_integer(1));
}

bool catalogue_settle(Session *session, GError **error)
{
    keep_runs_apart(session);
    if (session->resumed)
        return true;
    json_t *catalogue = json_pack("{s[] s{}}", "knobs", "left_out");
    json_object_set_new(session->settings, CATALOGUE_KEY, catalogue);
    add_built_in(catalogue, session);
    if (!add_own(catalogue, session, error))
        return false;
    void *first = json_object_iter(json_object_get(catalogue, "left_out"));
    return json_array_size(json_object_get(catalogue, "knobs")) ||
           fail(error,
                "there is no condition to try (%s). Give --sweep, or a step with "
                "`background: true`",
                first ? json_string_value(json_object_iter_value(first)) : "--try none");
}
