#include "reports/count/selection.h"

#include "reports/count/case_filter.h"
#include "src/base/error.h"
#include "src/base/text.h"

static const Option basic_options[] = {
    { "verbose", OPTION_SWITCH, .help = "print each iteration with its logs" },
    { "show-basic", OPTION_SWITCH, .help = "list the step's command and how its iterations ended",
      .fallback = "true" },
    { "ignore-non-issue", OPTION_SWITCH, .help = "leave out what passed" },
    { "iterations", OPTION_SPANS, "LIST", .help = "take just these iterations, such as 1,3-5" },
    { "export-logs", OPTION_TEXT, "DIR", .help = "write each log to DIR/STEP/ITERATION/" },
    { "download", OPTION_SWITCH, .help = "with export-logs, download uploaded artifacts too",
      .fallback = "true" },
    { "upload-artifact", OPTION_SWITCH, .help = "upload the artifacts that have not gone yet" },
    { 0 },
};

const Option *const report_option_tables[] = { basic_options, case_report_options, NULL };

static void show_options_free(void *data)
{
    ShowOptions *options = data;
    json_decref(options->values);
    g_clear_pointer(&options->case_rules, case_rules_free);
    g_free(options);
}

void selection_free(Selection *selection)
{
    if (!selection)
        return;
    step_filter_clear(&selection->filter);
    g_clear_pointer(&selection->only, g_array_unref);
    json_decref(selection->overrides);
    g_hash_table_unref(selection->by_step);
    g_free(selection);
}

bool report_option_check(const char *text, GError **error)
{
    g_auto(Override) override = override_split(text);
    const Option *option = option_find(report_option_tables, override.key);
    if (!option)
        error_set(error, "no report option is called '%s'; did you mean '%s'?", override.key,
                  option_nearest(report_option_tables, override.key));
    g_autoptr(json_t) value = option ? option_parse(option, override.value, error) : NULL;
    if (!value)
        g_prefix_error(error, "-o %s: ", text);
    return value;
}

static void add_stored_steps(GPtrArray *all, const json_t *owner)
{
    size_t i;
    json_t *step;
    json_array_foreach (json_object_get(owner, "steps"), i, step) {
        if (json_get_text(step, "name") && json_get_text(step, "cat"))
            g_ptr_array_add(all, step);
        add_stored_steps(all, step);
    }
}

GPtrArray *report_stored_steps(const Report *report)
{
    GPtrArray *all = g_ptr_array_new();
    add_stored_steps(all, report->settings);
    return all;
}

static bool check_pattern(const GPtrArray *steps, const char *pattern, GError **error)
{
    Nearest nearest = { .typed = pattern };
    for (size_t i = 0; i < steps->len; i++) {
        const char *name = json_get_text(steps->pdata[i], "name");
        const char *cat = json_get_text(steps->pdata[i], "cat");
        if (step_pattern_check(pattern, name, cat, &nearest))
            return true;
    }
    return !steps->len || step_pattern_fail(&nearest, error);
}

static bool check_patterns(const GPtrArray *steps, char **patterns, GError **error)
{
    for (; *patterns; patterns++)
        if (!check_pattern(steps, *patterns, error))
            return false;
    return true;
}

static bool take_override(Selection *selection, const GPtrArray *steps, const char *text,
                          GError **error)
{
    g_auto(Override) override = override_split(text);
    if (!report_option_check(text, error))
        return false;
    bool picks_iterations = same_key(override.key, "iterations");
    if (picks_iterations) {
        g_clear_pointer(&selection->only, g_array_unref);
        selection->only = spans_parse(override.value, NULL);
    }
    /* LISA calls the outermost loop "main". */
    return (picks_iterations && g_str_equal(override.pattern, "main")) ||
           check_pattern(steps, override.pattern, error);
}

Selection *selection_new(const Report *report, const json_t *options, json_t *overrides,
                         GError **error)
{
    const json_t *source =
        json_object_get(options, "allowed-bad") ? options : report_options(report);
    g_autoptr(GPtrArray) steps = report_stored_steps(report);
    g_autoptr(Selection) selection = g_new(Selection, 1);
    *selection = (Selection){ .filter = step_filter_from_options(options),
                              .allowed_bad = json_get_number(source, "allowed-bad"),
                              .overrides = json_incref(overrides),
                              .by_step = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                               show_options_free) };
    bool ok = check_patterns(steps, selection->filter.skip, error) &&
              check_patterns(steps, selection->filter.only, error);
    for (size_t i = 0; ok && i < json_array_size(overrides); i++)
        ok =
            take_override(selection, steps, json_string_value(json_array_get(overrides, i)), error);
    return ok ? g_steal_pointer(&selection) : NULL;
}

static json_t *step_values(const Selection *selection, const char *name, const char *cat)
{
    json_t *values = json_object();
    size_t i;
    json_t *text;
    json_array_foreach (selection->overrides, i, text) {
        g_auto(Override) override = override_split(json_string_value(text));
        const Option *option = option_find(report_option_tables, override.key);
        if (step_matches(override.pattern, name, cat))
            json_object_set_new(values, option->name, option_parse(option, override.value, NULL));
    }
    options_add_defaults(report_option_tables, values);
    return values;
}

static ShowOptions decode(const char *step_name, json_t *values)
{
    bool brief_details = json_get_text(values, "show-details");
    return (ShowOptions){
        .values = values,
        .verbose = json_get_bool(values, "verbose"),
        .basic = json_get_bool(values, "show-basic"),
        .only_issues = json_get_bool(values, "ignore-non-issue"),
        .rates = json_get_bool(values, "show-rates"),
        .no_rates = json_is_false(json_object_get(values, "show-rates")),
        .pass_rate = json_get_bool(values, "show-pass-rate"),
        .dist = json_get_bool(values, "show-dist"),
        .details = brief_details || json_get_bool(values, "show-details"),
        .brief_details = brief_details,
        .artifact_dirs = json_get_bool(values, "show-artifact-dirs"),
        .download = json_get_bool(values, "download"),
        .upload_artifact = json_get_bool(values, "upload-artifact"),
        .export_logs = json_get_text(values, "export-logs"),
        .export_db = json_get_text(values, "export-db"),
        .dump_artifact_dirs = json_get_text(values, "dump-artifact-dirs"),
        .case_rules = case_rules_new(step_name, values),
    };
}

const ShowOptions *selection_step_options(const Selection *selection, const char *name,
                                          const char *cat)
{
    g_autofree char *key = g_strconcat(name, "\n", cat, NULL);
    ShowOptions *options = g_hash_table_lookup(selection->by_step, key);
    if (!options) {
        options = g_new(ShowOptions, 1);
        *options = decode(name, step_values(selection, name, cat));
        g_hash_table_insert(selection->by_step, g_steal_pointer(&key), options);
    }
    return options;
}

bool selection_uses(const Selection *selection, const char *key)
{
    for (size_t i = 0; i < json_array_size(selection->overrides); i++) {
        g_auto(Override) override =
            override_split(json_string_value(json_array_get(selection->overrides, i)));
        if (same_key(override.key, key))
            return true;
    }
    return false;
}

static void describe_steps(GStrvBuilder *words, const char *flag, char **patterns)
{
    for (; patterns && *patterns; patterns++) {
        g_autofree char *word = g_strconcat(flag, *patterns, NULL);
        g_strv_builder_add(words, word);
    }
}

static bool leaves_out(const char *text)
{
    g_auto(Override) override = override_split(text);
    const Option *option = option_find(report_option_tables, override.key);
    g_autoptr(json_t) values =
        json_pack("{so}", option->name, option_parse(option, override.value, NULL));
    CaseRules *rules = case_rules_new("", values);
    bool has_rules = rules;
    g_clear_pointer(&rules, case_rules_free);
    return has_rules || g_str_equal(option->name, "iterations");
}

char **selection_describe(const Selection *selection, const Report *report)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_auto(StepFilter) stored = step_filter_from_options(report_options(report));
    describe_steps(words, "--skip=", stored.skip);
    describe_steps(words, "--only=", stored.only);
    describe_steps(words, "--skip=", selection->filter.skip);
    describe_steps(words, "--only=", selection->filter.only);
    for (size_t i = 0; i < json_array_size(selection->overrides); i++) {
        const char *text = json_string_value(json_array_get(selection->overrides, i));
        g_autofree char *word = g_strconcat("-o", text, NULL);
        if (leaves_out(text))
            g_strv_builder_add(words, word);
    }
    return g_strv_builder_end(words);
}
