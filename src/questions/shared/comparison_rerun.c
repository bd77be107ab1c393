#include "src/questions/shared/comparison_rerun.h"

#include "reports/count/metric_comparison.h"
#include "src/base/options.h"
#include "src/base/secrets.h"
#include "src/base/text.h"
#include "src/model/condition.h"
#include "src/model/map.h"

#include <inttypes.h>

/* `compare` needs a few blocks a side to find anything. */
enum { FEWEST_RUNS = 20 };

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

void rerun_keep_steps(json_t *header, const json_t *given, const char *const *command,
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

static bool has_changed_metric(const Comparison *comparison)
{
    for (size_t i = 0; i < comparison->n_metrics; i++) {
        const ComparedMetric *item = &comparison->metrics[i];
        if (item->change <= METRIC_BETTER ||
            (item->change == METRIC_UNDECIDED && (item->is_significant || item->is_unsteady)))
            return true;
    }
    return false;
}

bool rerun_is_advised(const Comparison *comparison)
{
    const Sample *old = comparison->sides[SIDE_OLD];
    return !old->is_format_1 && !old->in_rounds &&
           (comparison_verdict(comparison) == VERDICT_BAD || comparison->suspects_rig ||
            comparison->changes[CHANGE_IMPROVEMENT] || has_changed_metric(comparison));
}

/* NULL unless the whole side is of one commit, unchanged. */
static const char *commit_of(const Sample *sample)
{
    return sample->commits->len == 1 && !sample->dirty ? sample->commits->pdata[0] : NULL;
}

/* --smallest-change is left out, since it would save the builds that measure code layout. */
static void add_metric_flags(GStrvBuilder *words, const Comparison *comparison)
{
    if (!comparison->options.metrics.count)
        return;
    for (char **pattern = comparison->sides[SIDE_NEW]->metrics->patterns; *pattern; pattern++)
        g_strv_builder_add_many(words, "--metric", *pattern, NULL);
    if (comparison->options.metrics.higher_is_better)
        g_strv_builder_add(words, "--higher-is-better");
}

char *rerun_command(const Comparison *comparison)
{
    const Sample *old = comparison->sides[SIDE_OLD], *new = comparison->sides[SIDE_NEW];
    if (!rerun_is_advised(comparison) || (commit_of(old) && commit_of(old) == commit_of(new)))
        return NULL;
    g_autofree char *runs =
        g_strdup_printf("%" PRIu64, MAX(MAX(old->iterations, new->iterations), FEWEST_RUNS));
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(
        words, "bisector", "compare", commit_of(old) ? point_label(commit_of(old)).text : "OLD",
        commit_of(new) ? point_label(commit_of(new)).text : "NEW", "-n", runs, NULL);
    if (new->condition && !g_str_equal(new->condition, CONDITION_PLAIN))
        g_strv_builder_add_many(words, "--condition", new->condition, NULL);
    add_metric_flags(words, comparison);
    char **steps = new->steps_given ? new->steps_given : old->steps_given;
    g_strv_builder_addv(words,
                        steps ? (const char **)steps : (const char *[]){ "--steps", "FILE", NULL });
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return shell_join((const char *const *)argv);
}
