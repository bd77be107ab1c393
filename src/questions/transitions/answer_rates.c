#include "src/questions/transitions/answer_rates.h"

#include "reports/count/judge.h"
#include "src/base/error.h"
#include "stats/interval.h"
#include "stats/outlier.h"

static const char *board_name(const RateSurvey *survey, size_t board)
{
    return json_get_text(json_array_get(survey->targets, board), "name");
}

static json_t *describe_counts(const RateSurvey *survey, Counts counts)
{
    Interval interval = rate_interval(counts, 1 - survey->evidence->question.alpha);
    return json_pack("{sI sI so so so}", "failed", (json_int_t)counts.failed, "passed",
                     (json_int_t)counts.passed, "rate", json_finite(counts_rate(counts)), "low",
                     json_finite(interval.low), "high", json_finite(interval.high));
}

static json_t *pair_new(const RateSurvey *survey, size_t older, size_t newer)
{
    return search_range_pair(survey->map, &g_array_index(survey->map->strands, Strand, 0), older,
                             newer);
}

static void add_level(const RateSurvey *survey, json_t *answer, size_t first, size_t last)
{
    Counts counts = { 0 };
    for (size_t i = first; i <= last; i++)
        counts =
            counts_add(counts, rate_commit_counts(survey->evidence, survey->evidence->commits[i]));
    if (counts_total(counts) == 0)
        return;
    json_t *level = describe_counts(survey, counts);
    json_object_update_new(level, json_pack("{ss ss sI}", "first", survey->map->points[first].id,
                                            "last", survey->map->points[last].id, "commits",
                                            (json_int_t)last - (json_int_t)first + 1));
    json_array_append_new(json_object_get(answer, "levels"), level);
}

static void add_changes(const RateSurvey *survey, const RateFindings *findings, json_t *answer)
{
    size_t first = 0;
    for (size_t i = 0; i < findings->changes->len; i++) {
        const RateChange *change = &g_array_index(findings->changes, RateChange, i);
        json_t *pair = pair_new(survey, change->older, change->newer);
        json_object_update_new(
            pair, json_pack("{so so so so so}", "before", describe_counts(survey, change->before),
                            "after", describe_counts(survey, change->after), "probability",
                            json_finite(change->probability), "p", json_finite(change->p),
                            "p_adjusted", json_finite(change->p_adjusted)));
        json_array_append_new(
            json_object_get(answer, change->located ? "transitions" : "unlocated"), pair);
        add_level(survey, answer, first, change->older);
        first = change->newer;
    }
    add_level(survey, answer, first, survey->map->graph.new_end);
}

static size_t position_of(const RateFindings *findings, size_t link)
{
    return ((const RateLink *)findings->links->pdata[link])->position;
}

/* The gaps with no change or doubt in them are inferred, and those beyond the results unknown. */
static void add_stretches(const RateSurvey *survey, const RateFindings *findings, json_t *answer)
{
    size_t n_links = findings->links->len, last = survey->map->graph.new_end;
    json_t *unlocated = json_object_get(answer, "unlocated");
    if (n_links == 0 || position_of(findings, 0) > 0)
        json_array_insert_new(unlocated, 0,
                              pair_new(survey, 0, n_links ? position_of(findings, 0) : last));
    if (n_links > 0 && position_of(findings, n_links - 1) < last)
        json_array_append_new(unlocated,
                              pair_new(survey, position_of(findings, n_links - 1), last));

    g_autofree bool *doubted = g_new0(bool, n_links);
    for (size_t i = 0; i < findings->doubts->len; i++) {
        RateDoubt doubt = g_array_index(findings->doubts, RateDoubt, i);
        memset(doubted + doubt.first + 1, true, doubt.last - doubt.first);
    }
    for (size_t i = 1; i < n_links; i++) {
        size_t older = position_of(findings, i - 1), newer = position_of(findings, i);
        if (newer > older + 1 && !doubted[i] && !rate_findings_cover(findings, newer))
            json_array_append_new(json_object_get(answer, "inferred"),
                                  pair_new(survey, older, newer));
    }
}

static void add_visits(const RateSurvey *survey, json_t *answer)
{
    const RateEvidence *evidence = survey->evidence;
    for (size_t i = 0; i < evidence->tried->len; i++) {
        const RateCommit *commit = evidence->tried->pdata[i];
        size_t index = commit->link.position;
        json_t *visit = describe_counts(survey, rate_commit_counts(evidence, commit));
        json_object_update_new(visit,
                               json_pack("{ss ss sI sb}", "commit", survey->map->points[index].id,
                                         "subject", survey->map->points[index].subject, "index",
                                         (json_int_t)index, "untestable", commit->is_untestable));
        json_array_append_new(json_object_get(answer, "visited"), visit);
    }
}

static void add_boards(const RateSurvey *survey, json_t *answer)
{
    const RateEvidence *evidence = survey->evidence;
    size_t n_boards = evidence->question.n_boards, n_tried = evidence->tried->len;
    g_autofree Counts *counts = g_new(Counts, n_tried * n_boards);
    g_autofree Counts *totals = g_new0(Counts, n_boards);
    g_autofree double *p = g_new(double, n_boards);
    for (size_t i = 0; i < n_tried * n_boards; i++) {
        counts[i] =
            ((const RateCommit *)evidence->tried->pdata[i / n_boards])->boards[i % n_boards];
        totals[i % n_boards] = counts_add(totals[i % n_boards], counts[i]);
    }
    outlier_boards(counts, n_tried, n_boards, p);
    for (size_t i = 0; i < json_array_size(survey->targets); i++) {
        json_t *board = describe_counts(survey, totals[i]);
        json_object_update_new(
            board, json_pack("{so sb sb}", "name", json_text(board_name(survey, i)), "retired",
                             evidence->retired[i], "fails_more", p[i] <= evidence->question.alpha));
        json_array_append_new(json_object_get(answer, "boards"), board);
    }
}

json_t *rates_answer(const Report *report, GError **error)
{
    SearchOptions options = search_options_from(report_options(report));
    g_autoptr(RateSurvey) survey = rate_survey_new(report->header, report_options(report),
                                                   report->settings, &options, report, error);
    if (!survey)
        return NULL;
    g_autoptr(RateFindings) findings = rate_evidence_weigh(survey->evidence);
    bool finished = search_is_finished(survey->state->search);
    json_t *answer = search_answer_new(report, survey->state, survey->busy);
    json_object_update_new(
        answer,
        json_pack("{ss sb so so s[] s[]}", "compared", "rates", "finished", finished, "alpha",
                  json_finite(survey->evidence->question.alpha), "smallest_change",
                  json_finite(survey->evidence->question.smallest_change), "levels", "boards"));
    add_changes(survey, findings, answer);
    add_stretches(survey, findings, answer);
    add_visits(survey, answer);
    add_boards(survey, answer);
    json_object_set_new(answer, "out_of_runs",
                        json_boolean(search_is_out_of_budget(survey->state->search)));
    json_object_set_new(
        answer, "all_located",
        json_boolean(finished && json_array_size(json_object_get(answer, "unlocated")) == 0));
    return answer;
}
