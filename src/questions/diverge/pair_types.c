/* Decides what inputs to draw, from what the adapters say and what the user gave. */
#include "src/base/error.h"
#include "src/questions/diverge/starts.h"

static bool define(TypeTable *types, const char *text, const char *separator)
{
    g_auto(GStrv) parts = g_strsplit(text, separator, 2);
    if (!parts[0] || !parts[1])
        return false;
    type_table_define(types, g_strstrip(parts[0]), parts[1]);
    return true;
}

/* Where the source does not say, the examples do. */
static char *parameter_type(const VersionPair *pair, const GPtrArray *parameters, unsigned index)
{
    const char *declared = parameters->pdata[index];
    bool is_guess = strstr(declared, "guess("), is_unknown = strstr(declared, "unsupported(");
    const char *risk = is_guess || is_unknown ? pair_find_risk(pair, NULL) : NULL;
    if (risk) /* a guess could be a path or a command */
        return g_str_has_prefix(declared, "default")
                   ? g_strdup("default")
                   : g_strdup_printf("unsupported(\"no type is guessed for code that uses %s\")",
                                     risk);
    g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func((GDestroyNotify)given_free);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    for (size_t i = 0; (is_guess || is_unknown) && i < json_array_size(pair->starts); i++) {
        GivenValue *call = start_arguments(json_array_get(pair->starts, i), parameters->len);
        g_ptr_array_add(calls, call);
        if (call && !given_is_left_out(given_item(call, index)))
            g_ptr_array_add(values, call->items->pdata[index]);
    }
    if (!values->len)
        return g_strdup(declared);
    g_autofree char *seen = given_infer_type(values);
    return g_strdup_printf("%sguess(%s)", g_str_has_prefix(declared, "default|") ? "default|" : "",
                           seen);
}

/* Types whose values mean the same to both versions only if both define them alike. */
static void define_shared(VersionPair *pair, TraceSide side)
{
    g_autoptr(GPtrArray) own = adapter_said(pair->adapters[side], "shared");
    g_autoptr(GPtrArray) others = adapter_said(pair->adapters[!side], "shared");
    for (unsigned i = 0; i < own->len; i++) {
        const char *text = own->pdata[i];
        g_autofree char *left_out = g_strdup_printf("%.*s default", (int)strcspn(text, " "), text);
        bool is_shared = g_ptr_array_find_with_equal_func(others, text, g_str_equal, NULL);
        define(pair->types, is_shared ? text : left_out, " ");
    }
}

/* Definitions from `side` take precedence over the other version's, and the user's over both. */
static bool read_arguments(VersionPair *pair, TraceSide side, const json_t *options, GError **error)
{
    g_clear_pointer(&pair->types, type_table_free);
    pair->types = type_table_new();
    for (int turn = 1; turn >= 0; turn--) {
        g_autoptr(GPtrArray) definitions = adapter_said(pair->adapters[side ^ turn], "type");
        for (unsigned i = 0; i < definitions->len; i++)
            define(pair->types, definitions->pdata[i], " ");
        define_shared(pair, side ^ turn);
    }
    g_auto(GStrv) own = json_to_strv(json_object_get(options, "define"));
    for (char **text = own; *text; text++)
        if (!define(pair->types, *text, "="))
            return fail(error, "--define: write NAME=TYPE, not '%s'", *text);
    g_autoptr(GPtrArray) parameters = adapter_said(pair->adapters[side], "parameter");
    g_autoptr(GPtrArray) types = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < parameters->len; i++)
        g_ptr_array_add(types, parameter_type(pair, parameters, i));
    g_autofree char *declared = g_strjoinv(", ", (char **)strings_of(types));
    const char *text = json_get_text_or(options, "types", declared);
    json_object_set_new(pair->facts, "parameters", json_text(text));
    pair->has_guessed_types = strstr(text, "guess(");
    pair->arguments = type_table_parse(pair->types, text, error);
    return pair->arguments;
}

static bool choose_arguments(VersionPair *pair, const json_t *options, GError **error)
{
    g_autoptr(GError) why = NULL;
    bool old_has_types = read_arguments(pair, OLD, options, &why);
    if (old_has_types && !pair->has_guessed_types)
        return true;
    unsigned arity = old_has_types ? pair->arguments->parts->len : 0;
    if (read_arguments(pair, NEW, options, NULL) &&
        (!old_has_types || (!pair->has_guessed_types && pair->arguments->parts->len == arity)))
        return true;
    if (old_has_types)
        return read_arguments(pair, OLD, options, error);
    if (json_object_get(options, "types"))
        return fail(error, "--types: %s", why->message);
    return fail(error, "%s; give the arguments' types, as in --types 'integer, list(0..9)'",
                why->message);
}

/* Those that only one version has are the likeliest to matter, so they get a third of the draws,
 * however many others there are. */
static void add_constants(VersionPair *pair, TraceSide side)
{
    g_autoptr(GPtrArray) own = adapter_said(pair->adapters[side], "constant");
    g_autoptr(GPtrArray) others =
        adapter_said(pair->adapters[pair->suite ? side : !side], "constant");
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < others->len; i++)
        g_hash_table_add(shared, others->pdata[i]);
    g_autoptr(GPtrArray) lone = g_ptr_array_new();
    for (unsigned i = 0; i < own->len; i++) {
        draw_add_constant(pair->draw, own->pdata[i]);
        if (!g_hash_table_contains(shared, own->pdata[i]))
            g_ptr_array_add(lone, own->pdata[i]);
    }
    for (unsigned i = lone->len; lone->len && i < own->len / 2; i++)
        draw_add_constant(pair->draw, lone->pdata[i % lone->len]);
}

bool pair_read_types(VersionPair *pair, const json_t *options, GError **error)
{
    json_object_set_new(pair->facts, "function", json_text(pair_function(pair, OLD)));
    if (pair->suite)
        pair->has_guessed_types =
            strstr(json_get_text_or(pair->suite->header, "parameters", ""), "guess(");
    if (!pair->suite && !choose_arguments(pair, options, error))
        return false;
    json_int_t arity =
        pair->suite ? json_get_int(pair->suite->header, "arity") : pair->arguments->parts->len;
    json_object_set_new(pair->facts, "arity", json_integer(arity));
    pair->draw = draw_new(json_get_int(options, "seed"));
    for (TraceSide side = pair->suite ? NEW : OLD; side < SIDES; side++)
        add_constants(pair, side);
    return true;
}

unsigned pair_parameters(const VersionPair *pair, TraceSide side)
{
    g_autoptr(GPtrArray) parameters = adapter_said(pair->adapters[side], "parameter");
    return parameters->len;
}
