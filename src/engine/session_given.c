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

/* A value that may hold a secret is left for the user to fill in. */
static void add_override(json_t *words, const char *text, bool has_secrets)
{
    g_auto(Override) override = override_split(text);
    /* The pipeline knows nothing of a value that a later option has replaced. */
    g_autoptr(GString) shown = g_string_new(text);
    secrets_hide(shown, text);
    bool hides = !g_str_equal(shown->str, text) || (has_secrets && *override.value);
    g_autofree char *hidden = g_strdup_printf("%.*s=...", (int)strcspn(text, "="), text);
    add_word(words, hides ? hidden : text);
}

static void add_flag(json_t *words, const char *name, const json_t *value, bool has_secrets)
{
    g_autofree char *flag = g_strconcat(json_is_false(value) ? "--no-" : "--", name, NULL);
    g_autofree char *number = g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    add_word(words, flag);
    if (g_str_equal(name, "option"))
        add_override(words, json_text_value(value), has_secrets);
    else if (g_str_equal(name, "srun"))
        add_masked(words, json_text_value(value));
    else if (json_is_array(value))
        json_array_extend(words, (json_t *)value);
    else if (!json_is_boolean(value))
        add_word(words, json_is_integer(value) ? number : json_text_value(value));
}

void session_keep_steps_given(json_t *header, const json_t *given, const char *const *command,
                              bool has_secrets)
{
    static const char *const flags[] = { "steps", "inline", "option", "skip",   "only",
                                         "jobs",  "slurm",  "srun",   "measure" };
    json_t *words = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        const json_t *value = json_object_get(given, flags[i]);
        for (size_t j = 0; j < json_array_size(value); j++)
            add_flag(words, flags[i], json_array_get(value, j), has_secrets);
        if (value && !json_is_array(value))
            add_flag(words, flags[i], value, has_secrets);
    }
    if (command)
        add_word(words, "--");
    if (command && has_secrets)
        add_word(words, "COMMAND");
    for (size_t i = 0; command && !has_secrets && command[i]; i++)
        add_word(words, command[i]);
    json_object_set_new(header, "steps_given", words);
}

void session_keep_later_options(json_t *settings, const json_t *given, bool has_secrets)
{
    const json_t *options = json_object_get(given, "option");
    if (!json_array_size(options))
        return;
    json_t *words = json_array();
    json_array_extend(words, json_object_get(settings, "options_given_later"));
    for (size_t i = 0; i < json_array_size(options); i++)
        add_flag(words, "option", json_array_get(options, i), has_secrets);
    json_object_set_new(settings, "options_given_later", words);
}
