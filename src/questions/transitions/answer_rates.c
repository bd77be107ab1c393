#include "src/questions/transitions/answer.h"
#include "stats/outlier.h"

Rate transitions_rate(const TransitionsAnswer *answer, Counts counts)
{
    return rate_estimate(counts, 1 - answer->state->rates->question.alpha);
}

static void add_pair(TransitionsAnswer *answer, PairKind kind, size_t older, size_t newer,
                     const RateChange *change)
{
    CommitPair pair = commit_pair(answer->map, kind, 0, older, newer);
    pair.rates = change;
    pair.confirmation = confirmation_result(
        rate_strategy_confirmation(answer->state->common->search), older, newer);
    pair.is_unconfirmed = change && change->located && kind == PAIR_UNLOCATED;
    if (kind == PAIR_LOCATED)
        pair.actions = culprit_actions_new(answer->report, answer->map, (size_t[]){ older, newer },
                                           counts_rate(change->after) > counts_rate(change->before),
                                           runs_to_reproduce(change->before, change->after));
    g_array_append_val(answer->pairs[kind], pair);
}

static void add_level(TransitionsAnswer *answer, size_t first, size_t last)
{
    const RateEvidence *evidence = answer->state->rates;
    RateLevel level = { .first = first, .last = last };
    for (size_t i = first; i <= last; i++) {
        Counts counts = rate_commit_counts(evidence, evidence->commits[i]);
        if (!counts_total(counts))
            continue;
        level.first_tested = level.n_tested++ ? level.first_tested : i;
        level.last_tested = i;
        level.counts = counts_add(level.counts, counts);
    }
    if (level.n_tested)
        g_array_append_val(answer->levels, level);
}

static size_t position_of(const RateFindings *findings, size_t link)
{
    return ((const RateLink *)findings->links->pdata[link])->position;
}

/* Nothing is known before the first result or after the last, so those count as not located. */
static void add_changes(TransitionsAnswer *answer)
{
    const RateFindings *findings = answer->findings;
    size_t n_links = findings->links->len, first = 0, last = answer->map->graph.new_end;
    if (n_links == 0 || position_of(findings, 0) > 0)
        add_pair(answer, PAIR_UNLOCATED, 0, n_links ? position_of(findings, 0) : last, NULL);
    for (size_t i = 0; i < findings->changes->len; i++) {
        const RateChange *change = &g_array_index(findings->changes, RateChange, i);
        bool is_named = rate_change_is_named(answer->state->common->search, change);
        add_pair(answer, is_named ? PAIR_LOCATED : PAIR_UNLOCATED, change->older, change->newer,
                 change);
        add_level(answer, first, change->older);
        first = change->newer;
    }
    add_level(answer, first, last);
    if (n_links > 0 && position_of(findings, n_links - 1) < last)
        add_pair(answer, PAIR_UNLOCATED, position_of(findings, n_links - 1), last, NULL);
}

/* The gaps with no change or doubt in them. */
static void add_inferred(TransitionsAnswer *answer)
{
    const RateFindings *findings = answer->findings;
    g_autofree bool *doubted = g_new0(bool, findings->links->len);
    for (size_t i = 0; i < findings->doubts->len; i++) {
        RateDoubt doubt = g_array_index(findings->doubts, RateDoubt, i);
        memset(doubted + doubt.first + 1, true, doubt.last - doubt.first);
    }
    for (size_t i = 1; i < findings->links->len; i++) {
        size_t older = position_of(findings, i - 1), newer = position_of(findings, i);
        if (newer > older + 1 && !doubted[i] && !rate_findings_cover(findings, newer))
            add_pair(answer, PAIR_INFERRED, older, newer, NULL);
    }
}

static void add_boards(TransitionsAnswer *answer)
{
    const RateEvidence *evidence = answer->state->rates;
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
    const json_t *targets = json_object_get(answer->settings, "targets");
    for (size_t i = 0; i < json_array_size(targets); i++) {
        BoardRate board = { json_get_text_or(json_array_get(targets, i), "name", ""), totals[i],
                            evidence->retired[i], p[i] <= evidence->question.alpha };
        g_array_append_val(answer->boards, board);
    }
}

void answer_add_rates(TransitionsAnswer *answer)
{
    answer->findings = rate_evidence_weigh(answer->state->rates);
    add_changes(answer);
    add_inferred(answer);
    add_boards(answer);
    answer->rig =
        rate_unsteadiness(answer->state->common->search, answer->state->rates, answer->findings);
    answer->n_visited = answer->state->rates->tried->len;
    answer->has_given_up = answer->findings->doubts->len > 0 &&
                           rate_strategy_has_given_up(answer->state->common->search);
    answer->all_located = answer->is_finished && !answer->has_given_up &&
                          !answer->rig.change.is_outage && answer->pairs[PAIR_UNLOCATED]->len == 0;
}
