#include "stats/search/changes/evidence.h"

#include "stats/stratified.h"

#include <math.h>

#define EXPECTED_CHANGES 2.0
#define DOUBT 0.006        /* a smaller chance of a large change is not followed up */
#define TRACE 0.001        /* a smaller chance of a change separates two groups of them */
#define FOLLOWED_SHARE 0.6 /* of the smallest change: the margin that gives power at that size */

/* A commit's incremental runs are cheap to drop, since it is being built clean anyway. Building all
 * commits clean is dear, and an unsteady rig fakes contradictions far more often than p says. */
#define DROP_P 0.01
#define STALE_P_IF_UNSTEADY 1e-6

/* Half the distance between the commits that are screened by default, as a share of the range. */
#define NEARBY (1 / 32.0)
#define NEARBY_DOUBT (DOUBT / 2) /* since the chain is too sure of itself on an unsteady rig */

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

static VisitKinds kinds_counted(const RateCommit *commit)
{
    return commit->only_clean ? VISITS_CLEAN : VISITS_ALL;
}

/* The mean of the boards' rates, and the number of runs that would give it as precisely. */
static double balanced_runs(const RateEvidence *evidence, const RateCommit *commit, double *rate)
{
    double n_boards = 0, rates = 0, variance = 0;
    for (size_t board = 0; board < evidence->question.n_boards; board++) {
        if (evidence->retired[board])
            continue;
        WeighedRuns own =
            visits_weigh(commit->visits, board, kinds_counted(commit), evidence->correlation);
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
    for (guint i = 0; evidence->question.confirms && i < evidence->tried->len; i++) {
        const RateCommit *commit = evidence->tried->pdata[i];
        visit_scatter_add(&scatter, commit->visits, evidence->question.n_boards,
                          kinds & kinds_counted(commit));
    }
    return visit_scatter_correlation(&scatter);
}

static double streakiness(const RateEvidence *evidence)
{
    VisitStreaks streaks = { 0 };
    for (guint i = 0; evidence->question.confirms && i < evidence->tried->len; i++)
        visit_streaks_add(&streaks, ((RateCommit *)evidence->tried->pdata[i])->visits);
    return visit_streaks_correlation(&streaks);
}

static void update_correlation(RateEvidence *evidence)
{
    /* Rounded, since each new value means weighing every commit again. */
    double correlation = round(200 * correlation_of(evidence, VISITS_ALL)) / 200;
    if (correlation != evidence->correlation)
        outdate_links(evidence);
    evidence->correlation = correlation;
    evidence->is_unsteady = correlation > 0 || streakiness(evidence) > 0;
}

static void drop_incremental_visits(RateCommit *commit)
{
    for (guint i = 0; !commit->only_clean && i < commit->visits->len; i++) {
        RateVisit visit = g_array_index(commit->visits, RateVisit, i);
        if (!visit.is_clean)
            commit->boards[visit.board] = counts_minus(commit->boards[visit.board], visit.counts);
    }
    commit->only_clean = commit->stale = true;
}

bool rate_evidence_needs_clean(const RateEvidence *evidence, size_t commit)
{
    return evidence->only_clean ||
           (evidence->commits[commit] && evidence->commits[commit]->only_clean);
}

bool rate_evidence_builds_seem_stale(const RateEvidence *evidence)
{
    /* Stale builds would add to the scatter between incremental ones, so that is left out. */
    double correlation = fmax(correlation_of(evidence, VISITS_CLEAN), streakiness(evidence));
    double clear = correlation > 0 ? STALE_P_IF_UNSTEADY : DROP_P;
    size_t contradicted = 0;
    for (guint i = 0; i < evidence->tried->len; i++) {
        const RateCommit *commit = evidence->tried->pdata[i];
        contradicted +=
            commit->only_clean &&
            visits_p_by_build(commit->visits, evidence->question.n_boards, correlation) <= clear;
    }
    return contradicted >= STALE_COMMITS;
}

void rate_evidence_check_builds(RateEvidence *evidence, size_t commit)
{
    RateCommit *tried = evidence->commits[commit];
    if (!tried || (!tried->only_clean &&
                   visits_p_by_build(tried->visits, evidence->question.n_boards, 0) > DROP_P))
        return;
    drop_incremental_visits(tried);
    evidence->has_dropped_runs = true;
    evidence->only_clean = rate_evidence_builds_seem_stale(evidence);
    for (guint i = 0; evidence->only_clean && i < evidence->tried->len; i++)
        drop_incremental_visits(evidence->tried->pdata[i]);
}

void rate_links_solve(const RateQuestion *question, const GPtrArray *links, bool is_unsteady)
{
    /* Near a rate of 0 a small change is easy to see, but bursts fake many such. */
    LargeChange large = { FOLLOWED_SHARE * asin(question->smallest_change),
                          is_unsteady ? FOLLOWED_SHARE * question->smallest_change : 0 };
    rate_chain_solve((RateLink **)links->pdata, links->len,
                     EXPECTED_CHANGES / (double)MAX(question->n_commits - 1, 8), large);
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
    rate_links_solve(&evidence->question, links, evidence->is_unsteady);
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

/* Each visit cuts a gap, and with it the chance of a change there, into smaller parts. So the gaps
 * near each other are also doubted together, and the likeliest of them is then followed up. */
static bool is_doubted_with_others(const RateEvidence *evidence, const RateFindings *findings,
                                   size_t index)
{
    const RateLink *own = link_at(findings, index);
    size_t reach = (size_t)(NEARBY * (double)evidence->question.n_commits);
    size_t first = index, last = index;
    while (first > 1 && link_at(findings, first - 2)->position + reach >= own->position)
        first--;
    while (last + 1 < findings->links->len &&
           link_at(findings, last + 1)->position <= own->position + reach)
        last++;
    double sum = 0;
    for (size_t i = first; i <= last; i++) {
        double chance =
            is_explained(evidence, findings, i) ? 0 : link_at(findings, i)->large_change;
        if (chance > own->large_change)
            return false;
        sum += chance;
    }
    return sum >= NEARBY_DOUBT;
}

static void find_doubts(const RateEvidence *evidence, RateFindings *findings)
{
    RateDoubt *open = NULL;
    for (size_t i = 1; i < findings->links->len; i++) {
        const RateLink *link = link_at(findings, i);
        bool suspect =
            link->large_change >= DOUBT ||
            (evidence->is_unsteady && is_doubted_with_others(evidence, findings, i)) ||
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
