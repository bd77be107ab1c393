#include "src/engine/session_secrets.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/secrets.h"
#include "src/engine/session_commands.h"
#include "src/lab/authorship.h"
#include "src/model/sweep.h"

#include <unistd.h>

/* What placeholders call the flags, and the header that repeats some of them. */
static const char COMMAND_LINE[] = "command line";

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
    if (!pipeline)
        return;
    const char *kind = are_from_options ? "-o for" : "step";
    g_autoptr(json_t) owners = json_object();
    for (size_t i = 0; i < pipeline->all->len; i++) {
        const Step *step = pipeline->all->pdata[i];
        withhold_from(step->options, kind, step->name, values);
        g_autofree char *label = g_strconcat(kind, " ", step->name, NULL);
        json_object_set_nocheck(owners, label, step->options);
    }
    for (size_t i = 0; i < json_array_size(pipeline->targets); i++) {
        json_t *target = json_array_get(pipeline->targets, i);
        withhold_from(target, "target", json_get_text(target, "name"), values);
    }
    commands_withhold(owners, values);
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

/* All that may hold a secret: the steps' options, the targets, the flags and the header. */
static json_t *all_owners(const Session *session)
{
    const Pipeline *pipeline = session->pipeline;
    json_t *owners = pipeline ? owners_of(pipeline, pipeline->all) : json_array();
    json_array_append(owners, json_object_get(session->settings, "options"));
    json_array_append(owners, session->header);
    return owners;
}

/* The key of each withheld value. That of a variable has its list of placeholders. */
static json_t *list_withheld(const Session *session)
{
    g_autoptr(json_t) owners = all_owners(session);
    json_t *withheld = json_object();
    for (size_t i = 0; i < json_array_size(owners); i++) {
        const char *name;
        json_t *list;
        json_object_foreach (json_object_get(json_array_get(owners, i), "env"), name, list) {
            g_autofree char *key = key_of(name, list);
            if (key)
                json_object_set(withheld, key, list);
        }
        commands_list_withheld(json_array_get(owners, i), withheld);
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

/* A command's secret has no name, so only its digest tells which of our values it is. */
static json_t *with_digest(const char *wanted, json_t *known)
{
    g_autoptr(json_t) candidates = json_array();
    const char *key;
    json_t *list;
    json_object_foreach (known, key, list)
        json_array_append(candidates, list);
    for (char **variable = environ; *variable; variable++)
        if (strchr(*variable, '='))
            json_array_append_new(candidates,
                                  json_pack("[o]", json_text(strchr(*variable, '=') + 1)));
    for (size_t i = 0; wanted && i < json_array_size(candidates); i++) {
        g_autofree char *digest = authorship_digest(json_array_get(candidates, i));
        if (g_str_equal(digest, wanted))
            return json_incref(json_array_get(candidates, i));
    }
    return NULL;
}

/* `stored` are the settings that the pipeline came from; or NULL. */
static void find_values(Session *session, const json_t *stored, const char *file)
{
    g_autoptr(json_t) withheld = list_withheld(session);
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
    const json_t *digests = json_object_get(stored, "secret_digests");
    const char *key;
    json_t *list;
    json_object_foreach (withheld, key, list) {
        json_t *value = json_incref(json_object_get(known, key));
        if (!value)
            value = json_is_array(list) ? from_environment(key, withheld, digests)
                                        : with_digest(json_get_text(digests, key), known);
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

static void mask_all(const Session *session)
{
    g_autofree char *settings = json_serialise(session->settings, JSON_COMPACT);
    g_auto(GStrv) words = json_to_strv(json_object_get(session->header, "command"));
    g_autofree char *command = g_strjoinv(" ", words);
    g_auto(GStrv) revisions = json_to_strv(json_object_get(session->header, "names"));
    g_autofree char *names = g_strjoinv(" ", revisions);
    g_autofree char *public_text =
        g_strconcat(settings, command, names, session->location->dir, NULL);
    const char *key;
    json_t *list;
    json_object_foreach (session->secrets, key, list) {
        g_autofree char *name = name_in(key);
        for (size_t i = 0; *key != *PLACEHOLDER_START && i < json_array_size(list); i++)
            secrets_add(name, json_text_value(json_array_get(list, i)), public_text);
    }
    g_auto(GStrv) inherited = g_listenv();
    for (char **name = inherited; *name; name++)
        if (g_getenv(*name))
            secrets_add(*name, g_getenv(*name), public_text);
    g_autoptr(json_t) owners = all_owners(session);
    for (size_t i = 0; i < json_array_size(owners); i++)
        commands_mask(json_array_get(owners, i), session->secrets, public_text);
}

json_t *header_withhold(const json_t *header, json_t *values)
{
    json_t *copy = json_copy((json_t *)header);
    g_autoptr(json_t) owners = json_pack("{sO*}", COMMAND_LINE, copy);
    g_autoptr(json_t) unwanted = json_object();
    commands_withhold(owners, values ? values : unwanted);
    return copy;
}

void options_mask_description(json_t *options)
{
    const char *description = json_get_text(options, "desc");
    g_autofree char *masked = description ? secrets_masked(description) : NULL;
    if (masked)
        json_object_set_new(options, "desc", json_text(masked));
}

bool session_secrets_gather(Session *session, const SessionRequest *request, GError **error)
{
    json_t *kept = json_object_get(session->settings, "options");
    g_autoptr(json_t) flags = json_pack("{sO}", COMMAND_LINE, kept);
    commands_withhold(flags, session->secrets);
    g_autoptr(json_t) identity = header_withhold(request->identity, session->secrets);
    if (!session->resumed)
        json_object_update(session->header, identity);
    if (!session->resumed && request->names)
        json_object_set_new(session->header, "names",
                            json_from_strv((const char *const *)request->names));
    settle_values(session, request);
    mask_all(session);
    options_mask_description(kept);
    options_mask_description(session->options);
    return commands_restore(session->options, session->secrets, error);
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
    return commands_restore(owner, values, error);
}

json_t *session_secrets_targets(const Session *session, GError **error)
{
    g_autoptr(json_t) targets = json_array();
    for (size_t i = 0; i < json_array_size(session->pipeline->targets); i++) {
        json_array_append_new(targets,
                              json_deep_copy(json_array_get(session->pipeline->targets, i)));
        if (!restore_in(json_array_get(targets, i), session->secrets, error))
            return NULL;
    }
    return g_steal_pointer(&targets);
}

/* What to call a secret that stands in the JSON; or NULL. */
static const char *secret_in(const json_t *json)
{
    g_autofree char *text = json_serialise(json, JSON_COMPACT);
    return secrets_find(text);
}

/* The values label the results, so they cannot be withheld. */
static bool check_sweep(const Session *session, GError **error)
{
    json_t *sweep = json_object_get(session->options, "sweep");
    if (!sweep || (session->resumed &&
                   json_equal(sweep, json_object_get(report_options(session->resumed), "sweep"))))
        return true;
    g_autoptr(json_t) points = sweep_points(sweep, NULL);
    for (size_t i = 0; i < json_array_size(points); i++) {
        const char *name;
        json_t *value;
        json_object_foreach (json_array_get(points, i), name, value)
            if (secrets_recognise(name, json_text_value(value)))
                return fail(error,
                            "--sweep: %s looks like a secret, and the report would show its "
                            "values; sweep a variable by which the step chooses one",
                            name);
    }
    return true;
}

bool session_secrets_check(const Session *session, GError **error)
{
    const char *name = secret_in(session->resumed ? session->settings : session->header);
    /* Refusing a report that holds one already would protect nothing. */
    if (name && !(session->resumed && secret_in(session->resumed->settings)))
        return fail(error,
                    "the value of %s stands in a pattern, a name or a flag, which the report would "
                    "keep; only commands and `env` can hold a secret",
                    name);
    return check_sweep(session, error);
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
