#include "src/base/options.h"

#include "src/base/error.h"
#include "src/base/parse.h"
#include "src/base/spans.h"
#include "src/base/text.h"

const Option *option_at(OptionTables tables, size_t index)
{
    for (; tables && *tables; tables++)
        for (const Option *option = *tables; option->name; option++)
            if (index-- == 0)
                return option;
    return NULL;
}

const Option *option_find(OptionTables tables, const char *name)
{
    const Option *option;
    for (size_t i = 0; (option = option_at(tables, i)) && !same_key(option->name, name);)
        i++;
    return option;
}

const char *option_nearest(OptionTables tables, const char *name)
{
    Nearest nearest = { .typed = name };
    for (size_t i = 0; option_at(tables, i); i++)
        nearest_consider(&nearest, option_at(tables, i)->name);
    return nearest.best;
}

static json_t *parse_integer(OptionType type, const char *text, GError **error)
{
    int64_t count;
    if (type == OPTION_LIMIT && parse_choice(text, "inf|.inf", NULL) >= 0)
        return json_string("inf");
    if (!parse_count(text, &count, error))
        return NULL;
    if (type == OPTION_POSITIVE && count == 0)
        return fail_null(error, "it must be at least 1");
    return json_integer(count);
}

static json_t *parse_real(bool (*parse)(const char *, double *, GError **), const char *text,
                          GError **error)
{
    double value;
    return parse(text, &value, error) ? json_real(value) : NULL;
}

static json_t *parse_scalar(const Option *option, const char *text, GError **error)
{
    g_autoptr(GRegex) regex = NULL;
    g_autoptr(Spans) spans = NULL;
    g_autofree char *lower = NULL;
    bool on;
    switch (option->type) {
    case OPTION_SWITCH:
        return parse_switch(text, &on, error) ? json_boolean(on) : NULL;
    case OPTION_COUNT:
    case OPTION_POSITIVE:
    case OPTION_LIMIT:
        return parse_integer(option->type, text, error);
    case OPTION_NUMBER:
        return parse_real(parse_number, text, error);
    case OPTION_DURATION:
        return parse_real(parse_duration, text, error);
    case OPTION_PERCENT:
        return parse_real(parse_percent, text, error);
    case OPTION_ALPHA:
        return parse_real(parse_alpha, text, error);
    case OPTION_CHANGE:
        return parse_real(parse_rate_change, text, error);
    case OPTION_CHOICE:
        lower = g_ascii_strdown(text, -1);
        return parse_choice(text, option->value, error) < 0 ? NULL : json_string(lower);
    case OPTION_REGEX:
        if (!*text)
            return fail_null(error, "an empty pattern would match every line");
        regex = regex_compile(text, error);
        return regex ? json_string_nocheck(text) : NULL;
    case OPTION_SPANS:
        spans = spans_parse(text, error);
        return spans ? json_string(text) : NULL;
    default:
        return json_string_nocheck(text); /* file names need not be UTF-8 */
    }
}

json_t *option_parse_node(const Option *option, const Node *node, const Node **culprit,
                          GError **error)
{
    *culprit = node;
    if (option->type == OPTION_CUSTOM)
        return option->parse(node, culprit, error);
    if (node->kind == NODE_SCALAR && !node->is_null)
        return parse_scalar(option, node->text, error);
    return fail_null(error, "%s",
                     node->is_null
                         ? "it has no value"
                         : "it takes one value, not a list or a map; quote text that starts "
                           "with [ or {");
}

json_t *option_parse(const Option *option, const char *text, GError **error)
{
    g_autoptr(Node) node = node_scalar(text);
    const Node *culprit;
    return option_parse_node(option, node, &culprit, error);
}

void options_add_defaults(OptionTables tables, json_t *values)
{
    const Option *option;
    for (size_t i = 0; (option = option_at(tables, i)); i++)
        if (option->fallback && !json_object_get(values, option->name))
            json_object_set_new(values, option->name, option_parse(option, option->fallback, NULL));
}

Override override_split(const char *text)
{
    const char *equals = strchrnul(text, '=');
    const char *dot = memchr(text, '.', equals - text);
    const char *key = dot ? dot + 1 : text;
    return (Override){ .pattern = dot && dot > text ? g_strndup(text, dot - text) : g_strdup("*"),
                       .key = g_strndup(key, equals - key),
                       .value = *equals ? equals + 1 : equals };
}

void override_clear(Override *override)
{
    g_clear_pointer(&override->pattern, g_free);
    g_clear_pointer(&override->key, g_free);
}
