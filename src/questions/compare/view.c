#include "src/questions/compare/view.h"

#include "reports/count/metric_comparison.h"
#include "reports/render/figure.h"
#include "src/questions/compare/answer.h"
#include "src/questions/shared/comparison_view.h"
#include "src/questions/shared/rig_view.h"

/* NULL unless one case got worse, by failing more often. */
static const Pair *only_regression(const Comparison *comparison)
{
    if (comparison->changes[CHANGE_REGRESSION] != 1 || comparison->changes[CHANGE_BROKEN])
        return NULL;
    const ComparedCase *item = comparison->cases;
    while (item->change != CHANGE_REGRESSION)
        item++;
    return item->pair;
}

static void add_headline(Document *doc, const Comparison *comparison)
{
    size_t worse = comparison->changes[CHANGE_REGRESSION] + comparison->changes[CHANGE_BROKEN];
    const Pair *pair = only_regression(comparison);
    NewFailures added = comparison_new_failures(comparison);
    bool is_good = comparison_verdict(comparison) == VERDICT_GOOD;
    if (comparison->n_worse_metrics) {
        doc_verdict(doc, INK_BAD, "regression");
        doc_page_headline(doc, "%s got worse",
                          comparison->n_worse_metrics == 1
                              ? comparison->metrics[0].name
                              : counted(comparison->n_worse_metrics, "metric").text);
    } else if (pair) {
        doc_verdict(doc, INK_BAD, "regression");
        doc_page_headline(doc, "The failure rate of %s rose from %s to %s", pair->name,
                          percent(counts_rate(pair_counts(pair, SIDE_OLD))).text,
                          percent(counts_rate(pair_counts(pair, SIDE_NEW))).text);
    } else if (worse) {
        doc_verdict(doc, INK_BAD, "regression");
        doc_page_headline(doc, "%s got worse", counted(worse, "case").text);
    } else if (comparison->n_worse_checks) {
        const ComparedCase *check = comparison->checks;
        while (check->change != CHANGE_REGRESSION)
            check++;
        doc_verdict(doc, INK_BAD, "regression");
        doc_page_headline(doc, "The rate of %s rose from %s to %s", check->pair->name,
                          percent(counts_rate(pair_counts(check->pair, SIDE_OLD))).text,
                          percent(counts_rate(pair_counts(check->pair, SIDE_NEW))).text);
    } else if (added.count && comparison_has_tested(comparison)) {
        doc_verdict(doc, INK_WARN, is_good ? "no regression in the shared cases" : "no verdict");
        doc_page_headline(doc, "The new case %s failed %s of %s", added.worst,
                          grouped(added.counts.failed).text,
                          counted(counts_total(added.counts), "time").text);
    } else if (is_good) {
        doc_verdict(doc, INK_GOOD, "no regression found");
        doc_page_headline(doc, "%s",
                          comparison->n_metrics ? "No metric is significantly worse"
                                                : "No case fails significantly more often");
    } else {
        doc_verdict(doc, INK_WARN, "no verdict");
        doc_page_headline(doc, "%s",
                          comparison_has_tested(comparison)
                              ? "These runs could have missed a regression"
                              : "Nothing to compare");
    }
}

/* Only where `compare` itself made the runs. */
static void suggest_provoking(Document *doc, const CompareAnswer *answer)
{
    Counts all = { 0 };
    for (Side side = 0; answer->patches && side < SIDE_COUNT; side++)
        for (size_t i = 0; i < answer->sides[side]->boards->len; i++)
            all = counts_add(
                all, ((const SampleBoard *)answer->sides[side]->boards->pdata[i])->iterations);
    if (condition_notes_suggest(answer->condition, all) && !answer->sides[SIDE_OLD]->is_format_1 &&
        comparison_verdict(answer->comparison) != VERDICT_BAD &&
        !answer->comparison->changes[CHANGE_IMPROVEMENT])
        doc_line(
            doc, INK_PLAIN,
            "A failure was seen, but seldom. {--provoke} may make it common enough to compare.");
}

void compare_view(Document *doc, const void *data)
{
    const CompareAnswer *answer = data;
    doc_source(doc, "compare", NULL);
    add_headline(doc, answer->comparison);
    comparison_view(doc, answer->comparison);
    rebuild_view(doc, answer->rebuild, comparison_verdict(answer->comparison) == VERDICT_GOOD);
    condition_notes_view(doc, answer->condition);
    suggest_provoking(doc, answer);
    failure_lead_view_search(doc, &answer->lead);
    failure_lead_view_log(doc, &answer->lead);
    if (answer->failed_builds)
        failed_builds_view(doc, answer->failed_builds, NULL);
    if (answer->patches)
        patch_notes_view(doc, answer->patches);
}
