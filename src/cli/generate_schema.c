#include "src/cli/generate.h"
#include "steps/step.h"

#define SCALAR "{\"type\": [\"string\", \"number\", \"boolean\"]}"
#define NUMBER_OR(pattern)                                                                         \
    "{\"type\": [\"number\", \"string\"], \"minimum\": 0, \"pattern\": \"" pattern "\"}"
#define INTEGER_FROM(least, pattern)                                                               \
    "{\"type\": [\"integer\", \"string\"], \"minimum\": " #least ", \"pattern\": \"" pattern "\"}"

static const char *const BY_TYPE[OPTION_CUSTOM + 1] = {
    [OPTION_SWITCH] = "{\"enum\": [true, false, \"y\", \"yes\", \"true\", \"on\", 1, \"n\", "
                      "\"no\", \"false\", \"off\", 0]}",
    [OPTION_TEXT] = SCALAR,
    [OPTION_COUNT] = INTEGER_FROM(0, "^[0-9]+$"),
    [OPTION_POSITIVE] = INTEGER_FROM(1, "^[1-9][0-9]*$"),
    [OPTION_LIMIT] = INTEGER_FROM(0, "^([0-9]+|inf)$"),
    [OPTION_NUMBER] = NUMBER_OR("^[0-9.]+$"),
    [OPTION_DURATION] = NUMBER_OR("^([0-9.]+ *(ms|s|m|min|h|d)?|inf)$"),
    [OPTION_PERCENT] = NUMBER_OR("^[0-9.]+ *%?$"),
    [OPTION_ALPHA] = NUMBER_OR("^[0-9.]+ *%?$"),
    [OPTION_CHANGE] = NUMBER_OR("^[0-9.]+ *%?$"),
    [OPTION_CHOICE] = "{}",
    [OPTION_REGEX] = SCALAR,
    [OPTION_SPANS] = SCALAR,
    [OPTION_CUSTOM] = "{\"type\": [\"string\", \"integer\", \"array\", \"object\"]}",
};

static json_t *option_schema(const Option *option)
{
    json_t *schema = json_loads(BY_TYPE[option->type], 0, NULL);
    g_auto(GStrv) choices =
        option->type == OPTION_CHOICE ? g_strsplit(option->value, "|", -1) : NULL;
    json_object_set_new(schema, "description", json_string(option->help));
    if (choices)
        json_object_set_new(schema, "enum", json_from_strv((const char *const *)choices));
    if (option->fallback)
        json_object_set_new(schema, "default", option_parse(option, option->fallback, NULL));
    return schema;
}

static json_t *step_list(void)
{
    return json_pack("{sssis{ss}}", "type", "array", "minItems", 1, "items", "$ref",
                     "#/definitions/step");
}

static json_t *class_rule(const StepClass *step_class, json_t *names)
{
    json_t *properties = json_pack("{s{}s{ss}s{}}", "class", "name", "pattern", "^[^.]+$", "cat");
    const Option *option;
    for (size_t i = 0; (option = option_at(step_class->options, i)); i++) {
        g_autofree char *underscored = g_strdelimit(g_strdup(option->name), "-", '_');
        json_object_set_new(properties, option->name, option_schema(option));
        json_object_set_new(properties, underscored, option_schema(option));
    }
    json_t *required = json_array();
    if (step_class->kind == STEP_MACRO) {
        json_object_set_new(properties, "steps", step_list());
        json_array_append_new(required, json_string("steps"));
    }
    return json_pack("{s{s{s{so}}}s{sssososb}}", "if", "properties", "class", "enum", names, "then",
                     "description", step_class->summary, "properties", properties, "required",
                     required, "additionalProperties", false);
}

static json_t *step_schema(void)
{
    json_t *all_names = json_array();
    json_t *rules = json_array();
    for (const StepClass *step_class = step_classes; step_class->name; step_class++) {
        json_t *names = json_pack("[ss*]", step_class->name, step_class->alias);
        json_array_extend(all_names, names);
        json_array_append_new(rules, class_rule(step_class, names));
    }
    return json_pack("{sss[s]s{s{so}}so}", "type", "object", "required", "class", "properties",
                     "class", "enum", all_names, "allOf", rules);
}

void generate_schema(void)
{
    g_autoptr(json_t) schema =
        json_pack("{sssssss[s]s{sos{sss[ss]}s{ssss}}s{so}}", "$schema",
                  "http://json-schema.org/draft-07/schema#", "title", "bisector steps file", "type",
                  "object", "required", "steps", "properties", "steps", step_list(), "targets",
                  "description", "the boards, each with a name and an env", "type", "array",
                  "object", "cmd-line", "description", "flags, for --cli-options", "type", "string",
                  "definitions", "step", step_schema());
    json_dumpf(schema, stdout, JSON_INDENT(2));
    putchar('\n');
}
