/* The `env` option. */
#include "steps/step.h"

#include "src/base/error.h"

static bool check_name(const char *name, GError **error)
{
    return (*name && !strchr(name, '=')) || fail(error, "'%s' cannot name a variable", name);
}

static bool parse_assignments(const char *text, json_t *variables, GError **error)
{
    g_auto(GStrv) assignments = g_strsplit(text, "%%", -1);
    for (char **assignment = assignments; *assignment; assignment++) {
        char *equals = strchr(*assignment, '=');
        if (!equals) /* not quoted, since it may be a secret */
            return fail(error, "assignment %td is not NAME=VALUE", assignment - assignments + 1);
        *equals = '\0';
        if (!check_name(*assignment, error))
            return false;
        g_auto(GStrv) values = g_strsplit(equals + 1, "%", -1);
        json_object_set_new(variables, *assignment,
                            *values ? json_from_strv((const char *const *)values)
                                    : json_pack("[s]", ""));
    }
    return true;
}

static bool parse_variable(const Node *key, const Node *value, json_t *variables,
                           const Node **culprit, GError **error)
{
    *culprit = key;
    if (!check_name(key->text, error))
        return false;
    size_t count = value->kind == NODE_LIST ? node_size(value) : 1;
    json_t *values = json_array();
    json_object_set_new(variables, key->text, values);
    for (size_t i = 0; i < count; i++) {
        const Node *item = value->kind == NODE_LIST ? node_item(value, i) : value;
        if (item->text)
            json_array_append_new(values, json_string(item->text));
    }
    return (count && json_array_size(values) == count) ||
           fail(error, "%s takes a value or a list of values", key->text);
}

json_t *step_env_parse(const Node *node, const Node **culprit, GError **error)
{
    g_autoptr(json_t) variables = json_object();
    bool ok = node->kind != NODE_LIST || fail(error, "it takes a map of NAME: VALUE, not a list");
    if (node->kind == NODE_SCALAR && !node->is_null)
        ok = parse_assignments(node->text, variables, error);
    for (size_t i = 0; ok && i < node_size(node); i++)
        ok = parse_variable(node_key(node, i), node_value(node, i), variables, culprit, error);
    return ok ? g_steal_pointer(&variables) : NULL;
}

/* In one pass: g_environ_setenv() would go through the whole list for each variable. */
char **step_env_apply(char **env, json_t *variables, uint64_t iteration)
{
    GPtrArray *merged = g_ptr_array_new();
    for (char **entry = env; entry && *entry; entry++) {
        g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
        if (!json_object_get(variables, name))
            g_ptr_array_add(merged, g_strdup(*entry));
    }
    g_strfreev(env);
    const char *name;
    json_t *values;
    json_object_foreach (variables, name, values) {
        const json_t *value = json_array_get(values, (iteration - 1) % json_array_size(values));
        g_ptr_array_add(merged, g_strconcat(name, "=", json_string_value(value), NULL));
    }
    g_ptr_array_add(merged, NULL);
    return (char **)g_ptr_array_free(merged, false);
}
