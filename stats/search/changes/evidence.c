#include "stats/search/changes/evidence.h"

#include "stats/stratified.h"

#include <math.h>

#define EXPECTED_CHANGES 2.0
#define DOUBT 0.006        /* a smaller chance of a large change is not followed up */
#define TRACE 0.001        /* a smaller chance of a change separates two groups of them */
#define FOLLOWED_SHARE 0.6 /* of the smallest change: the margin that gives power at that size */

/* Stale builds mislead over a stretch of commits, and a burst of failures at one. */
enum { STALE_COMMITS = 2 };

static void commit_free(void *commit)
{
    g_free(((RateCommit *)commit)->boards);
    g_array_unref(((RateCommit *)commit)->visits);
    g_free(((RateCommit *)commit)->in_blocks);
    g_free(commit);
}

RateEvidence *rate_evidence_new(const RateQuestion *question)
{
    RateEvidence *evidence = g_new(RateEvidence, 1);
    *evidence = (RateEvidence){ .question = *question,
                                .commits = g_new0(RateCommit *, question->n_commits),
                                .tried = g_ptr_array_new_with_free_func(commit_free),
                                .results = g_array_new(false, false, sizeof(SearchRun)),
                                .retired = g_new0(bool, question->n_boards) };
    return evidence;
}

void rate_evidence_free(RateEvidence *evidence)
{
    g_ptr_array_unref(evidence->tried);
    g_array_unref(evidence->results);
    g_free(evidence->commits);
    g_free(evidence->retired);
    g_free(evidence);
}

Counts rate_commit_counts(const RateEvidence *evidence, const RateCommit *commit)
{
    Counts sum = { 0 };
    for (size_t board = 0; commit && board < evidence->question.n_boards; board++)
        sum = counts_add(sum, commit->boards[board]);
    return sum;
}

/* The mean of the boards' rates, and the number of runs that would give it as precisely. */
static double balanced_runs(const RateEvidence *evidence, const RateCommit *commit, double *rate)
{
    double n_boards = 0, rates = 0, variance = 0;
    for (size_t board = 0; board < evidence->question.n_boards; board++) {
        if (evidence->retired[board])
            continue;
        WeighedRuns own = visits_weigh(commit->visits, board, VISITS_ALL, evidence->correlation);
        if (own.runs == 0)
            return 0;
        n_boards++;
        rates += own.failed / own.runs;
        variance += 1 / own.runs;
    }
    *rate = n_boards > 0 ? rates / n_boards : 0;
    return n_boards > 0 ? n_boards * n_boards / variance : 0;
}

static void update_link(const RateEvidence *evidence, RateCommit *commit)
{
    double rate = 0, runs = balanced_runs(evidence, commit, &rate);
    rate_link_set_counts(&commit->link, runs * (1 - rate), runs * rate);
}

static RateCommit *commit_new(RateEvidence *evidence, size_t position)
{
    RateCommit *commit = g_new0(RateCommit, 1);
    commit->link.position = position;
    commit->boards = g_new0(Counts, evidence->question.n_boards);
    commit->in_blocks = g_new0(uint64_t, evidence->question.n_boards);
    commit->visits = g_array_new(false, false, sizeof(RateVisit));
    guint at = evidence->tried->len;
    while (at > 0 && ((RateCommit *)evidence->tried->pdata[at - 1])->link.position > position)
        at--;
    g_ptr_array_insert(evidence->tried, (gint)at, commit);
    return commit;
}

void rate_evidence_add(RateEvidence *evidence, const SearchRun *run, bool is_untestable)
{
    if (!evidence->commits[run->point])
        evidence->commits[run->point] = commit_new(evidence, run->point);
    RateCommit *tried = evidence->commits[run->point];
    tried->is_untestable = is_untestable;
    if (!reading_is_result(run->reading) ||
        (rate_evidence_needs_clean(evidence, run->point) && !run->clean_build))
        return;
    tried->boards[run->board] = counts_add(tried->boards[run->board], reading_counts(run->reading));
    tried->in_blocks[run->board] += run->bet.block > 0;
    visits_add(tried->visits, run);
    g_array_append_val(evidence->results, *run);
    tried->stale = evidence->has_result = true;
}

static void outdate_links(RateEvidence *evidence)
{
    for (guint i = 0; i < evidence->tried->len; i++)
        ((RateCommit *)evidence->tried->pdata[i])->stale = true;
}

void rate_evidence_retire(RateEvidence *evidence, size_t board, bool retired)
{
    if (evidence->retired[board] != retired)
        outdate_links(evidence);
    evidence->retired[board] = retired;
}

static double correlation_of(const RateEvidence *evidence, VisitKinds kinds)
{
    VisitScatter scatter = { 0 };
    for (guint i = 0; evidence->question.confirms && i < evidence->tried->len; i++)
        visit_scatter_add(&scatter, ((RateCommit *)evidence->tried->pdata[i])->visits,
                          evidence->question.n_boards, kinds);
    return visit_scatter_correlation(&scatter);
}

static void update_correlation(RateEvidence *evidence)
{
    /* Rounded, since each new value means weighing every commit again. */
    double correlation = round(200 * correlation_of(evidence, VISITS_ALL)) / 200;
    if (correlation != evidence->correlation)
        outdate_links(evidence);
    evidence->correlation = correlation;
}

static void drop_incremental_visits(RateCommit *commit)
{
    for (guint i = commit->visits->len; i-- > 0;) {
        RateVisit visit = g_array_index(commit->visits, RateVisit, i);
        if (visit.is_clean)
            continue;
        commit->boards[visit.board].passed -= visit.counts.passed;
        commit->boards[visit.board].failed -= visit.counts.failed;
        g_array_remove_index(commit->visits, i);
        commit->stale = true;
    }
}

bool rate_evidence_needs_clean(const RateEvidence *evidence, size_t commit)
{
    return evidence->only_clean ||
           (evidence->commits[commit] && evidence->commits[commit]->only_clean);
}

void rate_evidence_check_builds(RateEvidence *evidence, size_t commit)
{
    RateCommit *tried = evidence->commits[commit];
    /* The correlation is that of clean builds, as stale ones would make the rig look unsteady. */
    if (!tried || rate_evidence_needs_clean(evidence, commit) ||
        !visits_differ_by_build(tried->visits, evidence->question.n_boards,
                                correlation_of(evidence, VISITS_CLEAN)))
        return;
    tried->only_clean = true;
    drop_incremental_visits(tried);
    evidence->only_clean = ++evidence->n_contradicted >= STALE_COMMITS;
    for (guint i = 0; evidence->only_clean && i < evidence->tried->len; i++)
        drop_incremental_visits(evidence->tried->pdata[i]);
}

static GPtrArray *solve(RateEvidence *evidence)
{
    GPtrArray *links = g_ptr_array_sized_new(evidence->tried->len);
    update_correlation(evidence);
    for (guint i = 0; i < evidence->tried->len; i++) {
        RateCommit *commit = evidence->tried->pdata[i];
        double rate = 0;
        if (balanced_runs(evidence, commit, &rate) == 0)
            continue;
        if (commit->stale)
            update_link(evidence, commit);
        commit->stale = false;
        g_ptr_array_add(links, &commit->link);
    }
    const RateQuestion *question = &evidence->question;
    rate_chain_solve((RateLink **)links->pdata, links->len,
                     EXPECTED_CHANGES / (double)MAX(question->n_commits - 1, 8),
                     FOLLOWED_SHARE * asin(question->smallest_change));
    return links;
}

static const RateLink *link_at(const RateFindings *findings, size_t index)
{
    return findings->links->pdata[index];
}

/* The chance that one commit must reach, so that all those named are right together. */
static double certainty_needed(const RateEvidence *evidence, const RateFindings *findings)
{
    double expected = 0;
    for (size_t i = 1; i < findings->links->len; i++)
        expected += link_at(findings, i)->change;
    return 1 - evidence->question.alpha / (2 * fmax(round(expected), 2));
}

/* Each gap between links that surely holds a change, and each run of gaps that does together. */
static void find_changes(RateFindings *findings, double needed)
{
    RateChange group = { 0 };
    for (size_t i = 1; i <= findings->links->len; i++) {
        double chance = i < findings->links->len ? link_at(findings, i)->change : 0;
        if (chance >= TRACE && chance < needed) {
            if (group.probability == 0)
                group.older = link_at(findings, i - 1)->position;
            group.newer = link_at(findings, i)->position;
            group.probability = fmin(1, group.probability + chance);
            continue;
        }
        if (group.probability >= needed)
            g_array_append_val(findings->changes, group);
        group.probability = 0;
        if (chance >= needed) {
            RateChange change = { .older = link_at(findings, i - 1)->position,
                                  .newer = link_at(findings, i)->position,
                                  .probability = fmin(1, chance) };
            g_array_append_val(findings->changes, change);
        }
    }
}

static void test_change(const RateEvidence *evidence, RateChange *change)
{
    size_t n_boards = evidence->question.n_boards;
    g_autofree Stratum *strata = g_new0(Stratum, n_boards);
    for (guint i = 0; i < evidence->tried->len; i++) {
        const RateCommit *commit = evidence->tried->pdata[i];
        bool before = commit->link.position <= change->older;
        if (before ? commit->link.position < change->first
                   : commit->link.position < change->newer || commit->link.position > change->last)
            continue;
        for (size_t board = 0; board < n_boards; board++) {
            Counts *side = before ? &strata[board].old : &strata[board].new;
            *side = counts_add(*side, commit->boards[board]);
        }
        Counts *side = before ? &change->before : &change->after;
        *side = counts_add(*side, rate_commit_counts(evidence, commit));
    }
    change->p = stratified_two_sided(strata, n_boards);
    change->p_adjusted = fmin(1, change->p * (double)(evidence->question.n_commits - 1));
    change->located = change->newer == change->older + 1;
}

static bool has_testable_between(const RateEvidence *evidence, size_t older, size_t newer)
{
    for (size_t i = older + 1; i < newer; i++)
        if (!evidence->commits[i] || !evidence->commits[i]->is_untestable)
            return true;
    return false;
}

/* Whether a significant change fills the gap before link `index`, and cannot be narrowed. */
static bool is_explained(const RateEvidence *evidence, const RateFindings *findings, size_t index)
{
    size_t older = link_at(findings, index - 1)->position;
    size_t newer = link_at(findings, index)->position;
    for (size_t i = 0; i < findings->changes->len; i++) {
        const RateChange *change = &g_array_index(findings->changes, RateChange, i);
        if (change->older == older && change->newer == newer)
            return !has_testable_between(evidence, older, newer);
    }
    return false;
}

bool rate_findings_cover(const RateFindings *findings, size_t commit)
{
    for (size_t i = 0; i < findings->changes->len; i++) {
        const RateChange *change = &g_array_index(findings->changes, RateChange, i);
        if (change->older < commit && commit <= change->newer)
            return true;
    }
    return false;
}

static void find_doubts(const RateEvidence *evidence, RateFindings *findings)
{
    RateDoubt *open = NULL;
    for (size_t i = 1; i < findings->links->len; i++) {
        const RateLink *link = link_at(findings, i);
        bool suspect =
            link->large_change >= DOUBT ||
            (link->large_change >= TRACE && rate_findings_cover(findings, link->position));
        if (!suspect || is_explained(evidence, findings, i))
            continue;
        if (!open || open->last != i - 1) {
            g_array_append_val(findings->doubts, ((RateDoubt){ .first = i - 1 }));
            open = &g_array_index(findings->doubts, RateDoubt, findings->doubts->len - 1);
        }
        open->last = i;
    }
}

RateFindings *rate_evidence_weigh(RateEvidence *evidence)
{
    RateFindings *findings = g_new(RateFindings, 1);
    *findings = (RateFindings){ solve(evidence), g_array_new(false, false, sizeof(RateChange)),
                                g_array_new(false, false, sizeof(RateDoubt)) };
    find_changes(findings, certainty_needed(evidence, findings));

    RateChange *changes = (RateChange *)(void *)findings->changes->data;
    size_t count = findings->changes->len;
    for (size_t i = 0; i < count; i++) {
        changes[i].first = i > 0 ? changes[i - 1].newer : 0;
        changes[i].last = i + 1 < count ? changes[i + 1].older : evidence->question.n_commits - 1;
        test_change(evidence, &changes[i]);
    }
    for (size_t i = count; i-- > 0;)
        if (changes[i].p_adjusted > evidence->question.alpha)
            g_array_remove_index(findings->changes, i);
    find_doubts(evidence, findings);
    return findings;
}

void rate_findings_free(RateFindings *findings)
{
    g_ptr_array_unref(findings->links);
    g_array_unref(findings->changes);
    g_array_unref(findings->doubts);
    g_free(findings);
}
