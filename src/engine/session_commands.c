#include "src/engine/session_commands.h"

#include "src/base/error.h"
#include "src/base/secrets.h"
#include "src/base/secrets_spot.h"

/* The header of `diverge` has its flags, with their dashes. */
static const char *const command_keys[] = { "cmd",          "argv",     "recover",
                                            "command",      "srun",     "compare-with",
                                            "adapter",      "cflags",   "--compare-with",
                                            "--adapter",    "--cflags", "from-tests",
                                            "--from-tests", "reset",    NULL };

/* A text counts as a list of one. */
static size_t word_count(const json_t *command)
{
    return json_is_string(command) ? 1 : json_array_size(command);
}

static const char *word_at(const json_t *command, size_t index)
{
    return json_text_value(json_is_string(command) ? command : json_array_get(command, index));
}

/* Takes the words, and gives them the command's shape. */
static json_t *shaped_like(const json_t *command, json_t *words)
{
    g_autoptr(json_t) taken = words;
    return json_incref(json_is_string(command) ? json_array_get(taken, 0) : taken);
}

/* As secret_spots() takes it. */
static char *flatten(const json_t *command)
{
    if (json_is_string(command))
        return g_strdup(json_string_value(command));
    GString *text = g_string_new(WORD_BREAK);
    for (size_t i = 0; i < json_array_size(command); i++)
        g_string_append(g_string_append(text, word_at(command, i)), WORD_BREAK);
    return g_string_free(text, false);
}

/* The first in the text, with its length; or NULL. */
static const char *find_placeholder(const char *text, size_t *length)
{
    const char *start = strstr(text, PLACEHOLDER_START), *end = start ? strchr(start, '>') : NULL;
    *length = end ? end + 1 - start : 0;
    return end ? start : NULL;
}

/* The first that neither the command nor `taken` holds yet. */
static char *new_placeholder(const char *place, const char *command, unsigned *taken)
{
    for (;;) {
        char *placeholder = ++*taken == 1
                                ? g_strconcat(PLACEHOLDER_START, place, ">", NULL)
                                : g_strdup_printf(PLACEHOLDER_START "%s %u>", place, *taken);
        if (!strstr(command, placeholder))
            return placeholder;
        g_free(placeholder);
    }
}

/* `spots` are in `text`, which is the command flattened. */
static json_t *with_placeholders(const json_t *command, const char *text, const GArray *spots,
                                 const char *place, json_t *values)
{
    json_t *words = json_array();
    size_t at = json_is_array(command);
    unsigned next = 0, taken = 0;
    for (size_t i = 0; i < word_count(command); i++) {
        size_t end = at + strlen(word_at(command, i));
        g_autoptr(GString) word = g_string_new(NULL);
        for (; next < spots->len && g_array_index(spots, SecretSpot, next).end <= end; next++) {
            SecretSpot spot = g_array_index(spots, SecretSpot, next);
            g_autofree char *placeholder = new_placeholder(place, text, &taken);
            g_autofree char *secret = g_strndup(text + spot.start, spot.end - spot.start);
            json_object_set_new(values, placeholder, json_pack("[o]", json_text(secret)));
            g_string_append_len(word, text + at, (gssize)(spot.start - at));
            g_string_append(word, placeholder);
            at = spot.end;
        }
        g_string_append_len(word, text + at, (gssize)(end - at));
        json_array_append_new(words, json_text(word->str));
        at = end + strlen(WORD_BREAK);
    }
    return shaped_like(command, words);
}

static GArray *spots_of_known(const char *text, const GPtrArray *known)
{
    GArray *spots = g_array_new(false, false, sizeof(SecretSpot));
    for (size_t i = 0; i < known->len; i++) {
        const char *secret = known->pdata[i];
        for (const char *at = text; (at = strstr(at, secret)); at += strlen(secret))
            secret_spots_add(spots,
                             (SecretSpot){ at - text, at - text, at - text + strlen(secret) });
    }
    return spots;
}

/* Those that are `known`; or, if that is NULL, those that the commands announce. */
static void withhold(json_t *owners, const GPtrArray *known, json_t *values)
{
    const char *label;
    json_t *owner;
    json_object_foreach (owners, label, owner) {
        for (const char *const *key = command_keys; *key; key++) {
            const json_t *command = json_object_get(owner, *key);
            if (!word_count(command))
                continue;
            g_autofree char *text = flatten(command);
            const char *name = *key + strspn(*key, "-");
            g_autofree char *place = g_strdelimit(g_strconcat(label, ", ", name, NULL), ">", '_');
            g_autoptr(GArray) spots = known ? spots_of_known(text, known) : secret_spots(text);
            if (spots->len)
                json_object_set_new(owner, *key,
                                    with_placeholders(command, text, spots, place, values));
        }
    }
}

static void add_if_distinctive(GPtrArray *known, const char *name, const char *value)
{
    if (secrets_is_distinctive(name, value) && g_utf8_validate(value, -1, NULL) &&
        !strstr(value, WORD_BREAK))
        g_ptr_array_add(known, g_strdup(value));
}

static bool has_commands(json_t *owners)
{
    const char *label;
    json_t *owner;
    json_object_foreach (owners, label, owner)
        for (const char *const *key = command_keys; *key; key++)
            if (json_object_get(owner, *key))
                return true;
    return false;
}

void commands_withhold(json_t *owners, json_t *values)
{
    if (!has_commands(owners))
        return;
    withhold(owners, NULL, values);
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    const char *key;
    json_t *list;
    json_object_foreach (values, key, list) {
        /* A variable's key starts with its name. */
        g_autofree char *name =
            *key == *PLACEHOLDER_START ? g_strdup("SECRET") : g_strndup(key, strcspn(key, " "));
        for (size_t i = 0; i < json_array_size(list); i++)
            add_if_distinctive(known, name, word_at(list, i));
    }
    g_auto(GStrv) inherited = g_listenv();
    for (char **name = inherited; *name; name++)
        if (g_getenv(*name))
            add_if_distinctive(known, *name, g_getenv(*name));
    withhold(owners, known, values);
}

void commands_list_withheld(const json_t *owner, json_t *keys)
{
    for (const char *const *key = command_keys; *key; key++) {
        g_autofree char *text = flatten(json_object_get(owner, *key));
        size_t length;
        for (const char *at = text; (at = find_placeholder(at, &length)); at += length) {
            g_autofree char *placeholder = g_strndup(at, length);
            json_object_set_new(keys, placeholder, json_null());
        }
    }
}

/* A placeholder with no value stays, and the first such is left in `missing`. */
static json_t *with_values(const json_t *command, const json_t *values, char **missing)
{
    json_t *words = json_array();
    for (size_t i = 0; i < word_count(command); i++) {
        g_autoptr(GString) word = g_string_new(NULL);
        const char *rest = word_at(command, i);
        size_t length;
        for (const char *at; (at = find_placeholder(rest, &length)); rest = at + length) {
            g_autofree char *placeholder = g_strndup(at, length);
            const json_t *value = json_object_get(values, placeholder);
            g_string_append_len(word, rest, at - rest);
            g_string_append(word, value ? word_at(value, 0) : placeholder);
            if (!value && !*missing)
                *missing = g_steal_pointer(&placeholder);
        }
        json_array_append_new(words, json_text(g_string_append(word, rest)->str));
    }
    return shaped_like(command, words);
}

void commands_mask(const json_t *owner, const json_t *values, const char *public_text)
{
    for (const char *const *key = command_keys; *key; key++) {
        if (!word_count(json_object_get(owner, *key)))
            continue;
        g_autofree char *missing = NULL;
        g_autoptr(json_t) command = with_values(json_object_get(owner, *key), values, &missing);
        g_autofree char *text = flatten(command);
        secrets_add_written("a command's secret", text, public_text);
    }
}

bool commands_restore(json_t *owner, const json_t *values, GError **error)
{
    g_autofree char *missing = NULL;
    for (const char *const *key = command_keys; *key; key++) {
        const json_t *command = json_object_get(owner, *key);
        g_autofree char *text = flatten(command);
        if (strstr(text, PLACEHOLDER_START))
            json_object_set_new(owner, *key, with_values(command, values, &missing));
    }
    return !missing ||
           fail(error,
                "reports keep no secrets, so %s must be given again: repeat the --steps FILE, -o, "
                "flag or -- COMMAND that held it, or export the same value under any name",
                missing);
}
