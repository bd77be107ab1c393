#include "src/engine/session_given.h"

#include "src/base/options.h"
#include "src/base/secrets.h"

static void add_word(json_t *words, const char *word)
{
    json_array_append_new(words, json_text(word));
}

static void add_masked(json_t *words, const char *word)
{
    g_autofree char *masked = secrets_masked(word);
    add_word(words, masked);
}

static bool holds(const json_t *json, const json_t *wanted)
{
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)json, key, member)
        if (holds(member, wanted))
            return true;
    for (size_t i = 0; i < json_array_size(json); i++)
        if (holds(json_array_get(json, i), wanted))
            return true;
    return json_equal(json, wanted);
}

/* A word such as "5m", or a text that the stored steps show anyway. */
static bool is_public(const char *value, const json_t *withheld_steps)
{
    g_autoptr(json_t) text = json_text(value);
    bool is_word = !value[strspn(value, G_CSET_a_2_z G_CSET_DIGITS ".")];
    return (is_word && !secrets_find(value)) || holds(withheld_steps, text);
}

/* A value that may hold a secret is left for the user to fill in. */
static void add_override(json_t *words, const char *text, const json_t *withheld_steps)
{
    g_auto(Override) override = override_split(text);
    /* The pipeline knows nothing of a value that a later option has replaced. */
    g_autofree char *masked = secrets_masked(text);
    g_autoptr(GString) shown = g_string_new(masked);
    secrets_hide(shown, text);
    bool hides = !g_str_equal(shown->str, text) ||
                 (withheld_steps && !is_public(override.value, withheld_steps));
    g_autofree char *hidden = g_strdup_printf("%.*s=...", (int)strcspn(text, "="), text);
    add_word(words, hides ? hidden : text);
}

static void add_flag(json_t *words, const char *name, const json_t *value,
                     const json_t *withheld_steps)
{
    g_autofree char *flag = g_strconcat(json_is_false(value) ? "--no-" : "--", name, NULL);
    g_autofree char *number = g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    add_word(words, flag);
    if (g_str_equal(name, "option"))
        add_override(words, json_text_value(value), withheld_steps);
    else if (g_str_equal(name, "srun"))
        add_masked(words, json_text_value(value));
    else if (json_is_array(value))
        json_array_extend(words, (json_t *)value);
    else if (!json_is_boolean(value))
        add_word(words, json_is_integer(value) ? number : json_text_value(value));
}

void session_keep_steps_given(json_t *header, const json_t *given, const char *const *command,
                              const json_t *withheld_steps)
{
    static const char *const flags[] = { "steps", "inline", "option", "skip",   "only",
                                         "jobs",  "slurm",  "srun",   "measure" };
    json_t *words = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        const json_t *value = json_object_get(given, flags[i]);
        for (size_t j = 0; j < json_array_size(value); j++)
            add_flag(words, flags[i], json_array_get(value, j), withheld_steps);
        if (value && !json_is_array(value))
            add_flag(words, flags[i], value, withheld_steps);
    }
    if (command)
        add_word(words, "--");
    g_autoptr(json_t) argv = command ? json_from_strv(command) : NULL;
    if (argv && withheld_steps && !holds(withheld_steps, argv))
        add_word(words, "COMMAND");
    else if (argv)
        json_array_extend(words, argv);
    json_object_set_new(header, "steps_given", words);
}

void session_keep_later_options(json_t *settings, const json_t *given, const json_t *withheld_steps)
{
    const json_t *options = json_object_get(given, "option");
    if (!json_array_size(options))
        return;
    json_t *words = json_array();
    json_array_extend(words, json_object_get(settings, "options_given_later"));
    for (size_t i = 0; i < json_array_size(options); i++)
        add_flag(words, "option", json_array_get(options, i), withheld_steps);
    json_object_set_new(settings, "options_given_later", words);
}
