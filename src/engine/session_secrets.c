#include "src/engine/session_secrets.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/secrets.h"
#include "src/lab/authorship.h"

#define PLACEHOLDER_START "<withheld: "

/* "NAME <withheld: step flash>", under which a variable's values and digest are kept. NULL unless
 * the variable is withheld. */
static char *key_of(const char *name, const json_t *list)
{
    const char *first = json_text_value(json_array_get(list, 0));
    return g_str_has_prefix(first, PLACEHOLDER_START) ? g_strconcat(name, " ", first, NULL) : NULL;
}

static char *name_in(const char *key)
{
    return g_strndup(key, strcspn(key, " "));
}

static bool holds_secret(const char *name, const json_t *list)
{
    g_autofree char *key = key_of(name, list);
    for (size_t i = 0; !key && i < json_array_size(list); i++)
        if (secrets_recognise(name, json_text_value(json_array_get(list, i))))
            return true;
    return false;
}

/* `owner` is a step's options, or a target. */
static void withhold_from(json_t *owner, const char *kind, const char *label, json_t *values)
{
    const char *name;
    json_t *list;
    json_object_foreach (json_object_get(owner, "env"), name, list) {
        if (!holds_secret(name, list))
            continue;
        json_t *real = json_copy(list);
        for (size_t i = 0; i < json_array_size(list); i++)
            json_array_set_new(list, i, json_sprintf(PLACEHOLDER_START "%s %s>", kind, label));
        g_autofree char *key = key_of(name, list);
        json_object_set_new(values, key, real);
    }
}

void pipeline_withhold(Pipeline *pipeline, bool are_from_options, json_t *values)
{
    for (size_t i = 0; pipeline && i < pipeline->all->len; i++) {
        const Step *step = pipeline->all->pdata[i];
        withhold_from(step->options, are_from_options ? "-o for" : "step", step->name, values);
    }
    for (size_t i = 0; pipeline && i < json_array_size(pipeline->targets); i++) {
        json_t *target = json_array_get(pipeline->targets, i);
        withhold_from(target, "target", json_get_text(target, "name"), values);
    }
}

void settings_note_secrets(json_t *settings, json_t *values)
{
    const json_t *earlier = json_object_get(settings, "secret_digests");
    g_autoptr(json_t) digests = json_is_object(earlier) ? json_deep_copy(earlier) : json_object();
    const char *key;
    json_t *list;
    json_object_foreach (values, key, list) {
        g_autofree char *digest = authorship_digest(list);
        json_object_set_new(digests, key, json_string(digest));
    }
    if (json_object_size(digests))
        json_object_set(settings, "secret_digests", digests);
}

/* The options of those steps, and the targets. */
static json_t *owners_of(const Pipeline *pipeline, const GPtrArray *steps)
{
    json_t *owners = json_copy(pipeline->targets);
    for (size_t i = 0; i < steps->len; i++)
        json_array_append(owners, ((const Step *)steps->pdata[i])->options);
    return owners;
}

/* The key of each withheld variable, with its list of placeholders. */
static json_t *list_withheld(const Pipeline *pipeline)
{
    g_autoptr(json_t) owners = owners_of(pipeline, pipeline->all);
    json_t *withheld = json_object();
    for (size_t i = 0; i < json_array_size(owners); i++) {
        const char *name;
        json_t *list;
        json_object_foreach (json_object_get(json_array_get(owners, i), "env"), name, list) {
            g_autofree char *key = key_of(name, list);
            if (key)
                json_object_set(withheld, key, list);
        }
    }
    return withheld;
}

/* Takes the pipeline, which may be NULL. Values that are known already stay. */
static void learn_from(Pipeline *pipeline, json_t *values)
{
    g_autoptr(Pipeline) taken = pipeline;
    g_autoptr(json_t) found = json_object();
    pipeline_withhold(taken, false, found);
    json_object_update_missing(values, found);
}

/* One variable of ours cannot stand in for several values, such as each board's password. */
static json_t *from_environment(const char *key, json_t *withheld, const json_t *digests)
{
    g_autofree char *name = name_in(key);
    const char *other;
    json_t *list;
    json_object_foreach (withheld, other, list)
        if (strncmp(other, key, strlen(name) + strlen(" ")) == 0 &&
            (json_array_size(list) > 1 ||
             g_strcmp0(json_get_text(digests, other), json_get_text(digests, key)) != 0))
            return NULL;
    const char *value = g_getenv(name);
    return value && *value ? json_pack("[o]", json_text(value)) : NULL;
}

/* `stored` are the settings that the pipeline came from; or NULL. */
static void find_values(Session *session, const json_t *stored, const char *file)
{
    g_autoptr(json_t) withheld = list_withheld(session->pipeline);
    g_autoptr(json_t) known = g_steal_pointer(&session->secrets);
    session->secrets = json_object();
    if (!json_object_size(withheld))
        return;
    if (stored && file && g_file_test(file, G_FILE_TEST_IS_REGULAR))
        learn_from(pipeline_load(file, NULL), known);
    if (session->resumed) /* an earlier release kept the values, and its header still has them */
        learn_from(
            pipeline_from_json("", json_object_get(session->resumed->header, "settings"), NULL),
            known);
    const char *key;
    json_t *list;
    json_object_foreach (withheld, key, list) {
        json_t *value = json_incref(json_object_get(known, key));
        if (!value)
            value = from_environment(key, withheld, json_object_get(stored, "secret_digests"));
        if (value)
            json_object_set_new(session->secrets, key, value);
    }
}

static void tell_of_changes(const Session *session)
{
    const json_t *now = json_object_get(session->settings, "secret_digests");
    const char *key;
    json_t *digest;
    json_object_foreach (json_object_get(session->resumed->settings, "secret_digests"), key, digest)
        if (!json_equal(digest, json_object_get(now, key)))
            console_notice("%s has another value than before", key);
}

static void settle_values(Session *session, const SessionRequest *request)
{
    const json_t *stored = session->resumed ? session->resumed->settings : request->default_steps;
    bool is_ours = session->resumed && authorship_is_ours(stored);
    const char *given = json_get_text(request->given, "steps");
    /* Someone else's report does not get to name a file of ours. */
    const char *earlier =
        is_ours || !session->resumed ? json_get_text(stored, "secrets_file") : NULL;
    find_values(session, stored, given ? NULL : earlier);
    settings_note_secrets(session->settings, session->secrets);
    if (is_ours)
        tell_of_changes(session);
    g_autofree char *file = given ? g_canonicalize_filename(given, NULL) : g_strdup(earlier);
    if (file && json_object_size(session->secrets))
        json_object_set_new(session->settings, "secrets_file", json_text(file));
}

/* Those written out in a command or a flag, as in `env API_TOKEN=x ./test`: each name, and then
 * its value. */
static GStrv assignments_in(const char *text)
{
    g_autoptr(GRegex) assignment =
        g_regex_new("([A-Z][A-Z0-9_]*+)=(?:\\\\\"|')?([^\\s\"'\\\\$`,;&|<>(){}]++)(?![$`{])",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(assignment, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        g_strv_builder_addv(found, (const char **)groups + 1);
    }
    return g_strv_builder_end(found);
}

void session_secrets_gather(Session *session, const SessionRequest *request)
{
    if (session->pipeline)
        settle_values(session, request);
    g_autofree char *settings = json_serialise(session->settings, JSON_COMPACT);
    g_autofree char *public_text = g_strconcat(settings, session->location->dir, NULL);
    const char *key;
    json_t *list;
    json_object_foreach (session->secrets, key, list) {
        g_autofree char *name = name_in(key);
        for (size_t i = 0; i < json_array_size(list); i++)
            secrets_add(name, json_text_value(json_array_get(list, i)), public_text);
    }
    g_auto(GStrv) inherited = g_listenv();
    for (char **name = inherited; *name; name++)
        if (g_getenv(*name))
            secrets_add(*name, g_getenv(*name), public_text);
    g_auto(GStrv) assigned = assignments_in(settings);
    for (char **pair = assigned; *pair; pair += 2)
        secrets_add(pair[0], pair[1], public_text);
}

static bool restore_in(json_t *owner, const json_t *values, GError **error)
{
    /* A copy, since the settings share the one with the placeholders. */
    g_autoptr(json_t) env = json_copy(json_object_get(owner, "env"));
    const char *name;
    json_t *list;
    json_object_foreach (json_object_get(owner, "env"), name, list) {
        g_autofree char *key = key_of(name, list);
        if (key && !json_object_get(values, key))
            return fail(error,
                        "reports keep no secrets, so %s must be given again: with --steps FILE or "
                        "-o as at first, or in the environment if it has just one value",
                        key);
        if (key)
            json_object_set(env, name, json_object_get(values, key));
    }
    json_object_set(owner, "env", env);
    return true;
}

/* What to call a secret that stands in the JSON; or NULL. */
static const char *secret_in(const json_t *json)
{
    g_autofree char *text = json_serialise(json, JSON_COMPACT);
    g_auto(GStrv) assigned = assignments_in(text);
    for (char **pair = assigned; *pair; pair += 2)
        if (secrets_must_not_be_stored(pair[0], pair[1]))
            return g_intern_string(pair[0]);
    g_autofree char *password = secrets_password_in(text);
    return password ? "a URL's password" : secrets_find(text);
}

bool session_secrets_check(const Session *session, GError **error)
{
    const char *name = secret_in(session->resumed ? session->settings : session->header);
    /* Refusing a report that holds one already would protect nothing. */
    return !name || (session->resumed && secret_in(session->resumed->settings)) ||
           fail(error,
                "the value of %s stands in the steps or flags, which the report would keep; let "
                "the step read it from its environment",
                name);
}

bool session_secrets_restore(Session *session, GError **error)
{
    Pipeline *pipeline = session->pipeline;
    if (!session_secrets_check(session, error))
        return false;
    if (!pipeline)
        return true;
    g_autoptr(json_t) shared = pipeline->targets;
    pipeline->targets = json_deep_copy(shared);
    g_autoptr(GPtrArray) steps = pipeline_admitted(pipeline, &session->filter);
    g_autoptr(json_t) owners = owners_of(pipeline, steps);
    for (size_t i = 0; i < json_array_size(owners); i++)
        if (!restore_in(json_array_get(owners, i), session->secrets, error))
            return false;
    return true;
}
