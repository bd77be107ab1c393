#include "src/questions/shared/comparison_rerun.h"

#include "reports/count/metric_comparison.h"
#include "src/base/text.h"
#include "src/model/condition.h"
#include "src/model/map.h"

#include <inttypes.h>

/* `compare` needs a few blocks a side to find anything. */
enum { FEWEST_RUNS = 20 };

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
