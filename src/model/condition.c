#include "src/model/condition.h"

#include "src/base/error.h"
#include "src/base/json.h"
#include "src/base/text.h"

static const struct {
    const char *name;
    unsigned most;
} stresses[STRESS_COUNT] = {
    [STRESS_COPIES] = { "copies", 64 },      [STRESS_CORES] = { "cores", 1024 },
    [STRESS_CPU] = { "cpu", 1024 },          [STRESS_MEMORY] = { "memory", 16 },
    [STRESS_DISK] = { "disk", 16 },          [STRESS_NICE] = { "nice", 19 },
    [STRESS_PAUSES] = { "pauses", 1000000 }, [STRESS_NAPS] = { "naps", 1000000 },
};

const char *stress_name(Stress stress)
{
    return stresses[stress].name;
}

Stress stress_find(const char *name)
{
    Stress stress = 0;
    while (stress < STRESS_COUNT && !g_str_equal(stresses[stress].name, name))
        stress++;
    return stress;
}

void condition_free(Condition *condition)
{
    json_decref(condition->variables);
    json_decref(condition->steps);
    json_decref(condition->unreached);
    g_free(condition);
}

static bool set_strength(Condition *condition, Stress stress, const char *value, GError **error)
{
    guint64 number;
    if (!g_ascii_string_to_unsigned(value, 10, 1, stresses[stress].most, &number, NULL))
        return fail(error, "%s takes a whole number from 1 to %u, not '%s'", stress_name(stress),
                    stresses[stress].most, value);
    condition->strength[stress] = number;
    return true;
}

/* A variable needs a capital, so that a misspelt `nap=2000` is not taken for one. */
static bool set_variable(Condition *condition, const char *name, const char *value, GError **error)
{
    bool is_marked = g_str_has_prefix(name, "env.");
    const char *bare = is_marked ? name + strlen("env.") : name;
    if (g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*\\z", bare, 0, 0) &&
        (is_marked || strpbrk(bare, G_CSET_A_2_Z))) {
        json_object_set_new(condition->variables, bare, json_text(value));
        return true;
    }
    Nearest nearest = { .typed = name };
    for (Stress stress = 0; stress < STRESS_COUNT; stress++)
        nearest_consider(&nearest, stress_name(stress));
    return fail(error, "unknown condition '%s'; did you mean '%s'? For a variable, write env.NAME",
                name, nearest.best);
}

static bool add_part(Condition *condition, char *name, GError **error)
{
    char *value = strchr(name, '=');
    if (!value)
        return g_str_equal(name, CONDITION_PLAIN) ||
               fail(error, "'%s' is not NAME=VALUE, such as naps=2000", name);
    *value++ = '\0';
    if (stress_find(name) < STRESS_COUNT)
        return set_strength(condition, stress_find(name), value, error);
    if (g_str_equal(name, "unreached"))
        return (*value && !json_object_set_new(condition->unreached, value, json_true())) ||
               fail(error, "unreached takes the name of a program");
    if (!g_str_equal(name, "with") && !g_str_equal(name, "without"))
        return set_variable(condition, name, value, error);
    g_autofree char *step = g_uri_unescape_string(value, NULL);
    return !json_object_set_new(condition->steps, step, json_boolean(g_str_equal(name, "with"))) ||
           fail(error, "'%s' cannot name a step", value);
}

Condition *condition_parse(const char *text, GError **error)
{
    if (!*text || !g_utf8_validate(text, -1, NULL))
        return fail_null(error, "expected a condition, such as naps=2000,copies=4");
    g_autoptr(Condition) condition = g_new(Condition, 1);
    *condition = (Condition){ .variables = json_object(),
                              .steps = json_object(),
                              .unreached = json_object() };
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    for (char **part = parts; *part; part++)
        if (!add_part(condition, g_strstrip(*part), error))
            return NULL;
    return g_steal_pointer(&condition);
}

bool condition_is_local(const char *text)
{
    g_autoptr(Condition) condition = condition_parse(text, NULL);
    for (Stress stress = 0; condition && stress < STRESS_COUNT; stress++)
        if (condition->strength[stress] && stress != STRESS_COPIES && stress != STRESS_NAPS)
            return true;
    return false;
}

char *condition_step_part(const char *name, bool runs)
{
    g_autofree char *escaped = g_uri_escape_string(name, "#/:", true);
    return g_strconcat(runs ? "with=" : "without=", escaped, NULL);
}

char *condition_unreached_parts(json_t *names)
{
    GString *text = g_string_new(NULL);
    const char *name;
    json_t *value;
    json_object_foreach (names, name, value)
        g_string_append_printf(text, "%sunreached=%s", text->len ? "," : "", name);
    return g_string_free(text, false);
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

const char *condition_text(const Condition *condition)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    for (Stress stress = 0; stress < STRESS_COUNT; stress++)
        if (condition->strength[stress])
            g_ptr_array_add(
                parts, g_strdup_printf("%s=%u", stress_name(stress), condition->strength[stress]));
    const char *name;
    json_t *value;
    json_object_foreach (condition->variables, name, value)
        g_ptr_array_add(parts, g_strconcat(strpbrk(name, G_CSET_A_2_Z) ? "" : "env.", name, "=",
                                           json_string_value(value), NULL));
    json_object_foreach (condition->steps, name, value)
        g_ptr_array_add(parts, condition_step_part(name, json_is_true(value)));
    json_object_foreach (condition->unreached, name, value)
        g_ptr_array_add(parts, g_strconcat("unreached=", name, NULL));
    g_ptr_array_sort(parts, by_text);
    g_autofree char *text = g_strjoinv(",", (char **)strings_of(parts));
    return g_intern_string(*text ? text : CONDITION_PLAIN);
}

static json_t *parse_flag(const Node *node, const Node **culprit G_GNUC_UNUSED, GError **error)
{
    g_autoptr(Condition) condition = condition_parse(node->text ? node->text : "", error);
    return condition ? json_string(condition_text(condition)) : NULL;
}

const Option condition_flags[] = {
    { "condition", OPTION_CUSTOM, "LIST",
      "run the tests under a condition that `provoke` found, such as naps=2000,copies=4",
      .traits = FLAG_KEPT, .parse = parse_flag, .topic = TOPIC_CONDITIONS },
    { 0 },
};

const char *condition_of_settings(const json_t *settings)
{
    const char *text = json_get_text(json_object_get(settings, "options"), "condition");
    text = text ? text : json_get_text(settings, "made_under"); /* of a replay */
    return g_strcmp0(text, CONDITION_PLAIN) == 0 ? NULL : text;
}
