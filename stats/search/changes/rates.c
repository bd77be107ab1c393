#include "stats/search/changes/rates.h"

#include <math.h>

#define SCREENING_RUNS 2.0 /* divided by the square of the smallest change: 50 for 20 points */
#define VISIT_WORTH 0.7    /* nats: a visit tells at most which side of a change a commit is on */
#define SHARED_DISCOUNT 0.5
enum { BATCH = 6, LEAD = 4 * BATCH };

/* Runs promised to a worker, the one under way included. */
typedef struct {
    size_t commit, board;
    uint64_t runs;
} Lease;

typedef struct {
    const Search *shared;
    RateEvidence *evidence;
    size_t samples;
    Lease *leases; /* by worker */
} RateSearch;

typedef struct {
    size_t worker, board, built;
} Asker;

typedef struct {
    size_t commit;
    double score;
    uint64_t runs;
} Choice;

static bool is_untestable(const RateEvidence *evidence, size_t commit)
{
    return evidence->commits[commit] && evidence->commits[commit]->is_untestable;
}

static uint64_t runs_done(const RateEvidence *evidence, size_t commit, size_t board)
{
    return evidence->commits[commit] ? counts_total(evidence->commits[commit]->boards[board]) : 0;
}

static uint64_t runs_leased(const RateSearch *search, size_t commit, size_t board)
{
    uint64_t runs = 0;
    for (size_t i = 0; i < search->shared->options.n_workers; i++)
        if (search->leases[i].commit == commit && search->leases[i].board == board)
            runs += search->leases[i].runs;
    return runs;
}

static uint64_t runs_started(const RateSearch *search, size_t commit, size_t board)
{
    return runs_done(search->evidence, commit, board) + runs_leased(search, commit, board);
}

static size_t count_boards(const RateEvidence *evidence)
{
    size_t count = 0;
    for (size_t board = 0; board < evidence->question.n_boards; board++)
        count += !evidence->retired[board];
    return MAX(count, 1);
}

static uint64_t screening_runs(const RateEvidence *evidence)
{
    double runs = SCREENING_RUNS / pow(evidence->question.smallest_change, 2);
    return (uint64_t)ceil(runs / (double)count_boards(evidence) - 1e-9);
}

static size_t count_probes(const RateEvidence *evidence, size_t samples)
{
    return MIN(samples, evidence->question.n_commits - 2) + 2;
}

/* One of the evenly spread commits, or a testable one ever further from it, if any is known. */
static size_t probe_at(const RateEvidence *evidence, size_t index, size_t n_probes)
{
    size_t last = evidence->question.n_commits - 1, commit = last * index / (n_probes - 1);
    if (!is_untestable(evidence, commit))
        return commit;
    for (size_t away = 1; evidence->has_result && away <= last / (n_probes - 1); away *= 2) {
        if (commit + away <= last && !is_untestable(evidence, commit + away))
            return commit + away;
        if (commit >= away && !is_untestable(evidence, commit - away))
            return commit - away;
    }
    return NO_POINT;
}

bool rate_screening_is_done(const RateEvidence *evidence, size_t samples)
{
    size_t n_probes = count_probes(evidence, samples);
    uint64_t wanted = screening_runs(evidence);
    for (size_t i = 0; i < n_probes; i++) {
        size_t commit = probe_at(evidence, i, n_probes);
        for (size_t board = 0; commit != NO_POINT && board < evidence->question.n_boards; board++)
            if (!evidence->retired[board] && runs_done(evidence, commit, board) < wanted)
                return false;
    }
    return true;
}

static void consider(Choice *best, Choice choice)
{
    if (choice.runs > 0 && choice.score > best->score)
        *best = choice;
}

static void consider_owed(const RateSearch *search, const Asker *asker, size_t commit,
                          uint64_t wanted, Choice *best)
{
    uint64_t started = runs_started(search, commit, asker->board);
    if (started < wanted && !is_untestable(search->evidence, commit))
        consider(best, (Choice){ commit, 1 + (commit == asker->built), wanted - started });
}

static Choice choose_probe(const RateSearch *search, const Asker *asker)
{
    Choice best = { 0 };
    size_t n_probes = count_probes(search->evidence, search->samples);
    uint64_t wanted = screening_runs(search->evidence);
    for (size_t i = 0; i < n_probes; i++) {
        size_t commit = probe_at(search->evidence, i, n_probes);
        if (commit != NO_POINT)
            consider_owed(search, asker, commit, wanted, &best);
    }
    return best;
}

/* Catches up with the other boards. `lead` is how far this board is ahead of the slowest. */
static Choice choose_balancing(const RateSearch *search, const Asker *asker, uint64_t *lead)
{
    const RateEvidence *evidence = search->evidence;
    Choice best = { 0 };
    for (guint i = 0; evidence->question.n_boards > 1 && i < evidence->tried->len; i++) {
        size_t commit = ((RateCommit *)evidence->tried->pdata[i])->link.position;
        uint64_t most = 0, least = UINT64_MAX;
        for (size_t board = 0; board < evidence->question.n_boards; board++) {
            if (evidence->retired[board])
                continue;
            most = MAX(most, runs_started(search, commit, board));
            least = MIN(least, runs_done(evidence, commit, board));
        }
        consider_owed(search, asker, commit, most, &best);
        if (!is_untestable(evidence, commit))
            *lead += runs_done(evidence, commit, asker->board) - least;
    }
    return best;
}

/* Information per unit of rig time, over the best number of runs to make there. */
static void consider_commit(const RateSearch *search, const Asker *asker, size_t commit,
                            const double belief[RATE_LEVELS], Choice *best)
{
    if (is_untestable(search->evidence, commit))
        return;
    double per_run = rate_belief_information(belief) + 1e-12, score = 0;
    double cost = commit == asker->built ? 0 : search_cost(search->shared, ARRIVAL_MOVED);
    for (int runs = 1; runs <= 1024; runs *= 2)
        score = fmax(score, -VISIT_WORTH * expm1(-runs * per_run / VISIT_WORTH) / (runs + cost));
    for (size_t i = 0; i < search->shared->options.n_workers; i++) {
        const Lease *other = &search->leases[i];
        if (other->runs > 0 && other->commit == commit && other->board == asker->board)
            score *= SHARED_DISCOUNT;
    }
    consider(best, (Choice){ commit, score, BATCH });
}

/* The middle of the longest run of commits between two links that may be testable. */
static size_t middle_between(const RateEvidence *evidence, size_t low, size_t high)
{
    size_t middle = NO_POINT, longest = 1;
    for (size_t i = low + 1; i <= high; i++) {
        if (i < high && !(evidence->commits[i] && is_untestable(evidence, i)))
            continue;
        if (i - low > longest) {
            longest = i - low;
            middle = low + longest / 2;
        }
        low = i;
    }
    return middle;
}

static void consider_gap(const RateSearch *search, const Asker *asker, const RateLink *before,
                         const RateLink *after, Choice *best)
{
    size_t middle = middle_between(search->evidence, before->position, after->position);
    if (middle == NO_POINT)
        return;
    double belief[RATE_LEVELS];
    for (int k = 0; k < RATE_LEVELS; k++)
        belief[k] = (before->belief[k] + after->belief[k]) / 2;
    consider_commit(search, asker, middle, belief, best);
}

static Choice choose_informative(const RateSearch *search, const Asker *asker)
{
    g_autoptr(RateFindings) findings = rate_evidence_weigh(search->evidence);
    RateLink **links = (RateLink **)findings->links->pdata;
    Choice best = { 0 };
    for (size_t i = 0; i < findings->doubts->len; i++) {
        RateDoubt doubt = g_array_index(findings->doubts, RateDoubt, i);
        for (size_t k = doubt.first; k <= doubt.last; k++) {
            consider_commit(search, asker, links[k]->position, links[k]->belief, &best);
            if (k > doubt.first)
                consider_gap(search, asker, links[k - 1], links[k], &best);
        }
    }
    return best;
}

static Choice choose(const RateSearch *search, const Asker *asker)
{
    uint64_t lead = 0;
    Choice choice = choose_probe(search, asker);
    if (choice.runs == 0)
        choice = choose_balancing(search, asker, &lead);
    if (choice.runs == 0 && lead < LEAD)
        choice = choose_informative(search, asker);
    return choice;
}

/* A build that failed by chance would leave a gap in which a change cannot be located. */
static size_t doubted_build(const RateSearch *search)
{
    for (guint i = 0; !search->shared->n_busy && i < search->evidence->tried->len; i++) {
        size_t commit = ((RateCommit *)search->evidence->tried->pdata[i])->link.position;
        if (policy_doubts_build(search->shared->policy, commit))
            return commit;
    }
    return NO_POINT;
}

static size_t next(void *self, SearchRun *idle)
{
    RateSearch *search = self;
    Lease *lease = &search->leases[idle->worker];
    if (search->evidence->retired[idle->board])
        return NO_POINT;
    if (lease->runs == 0 || is_untestable(search->evidence, lease->commit)) {
        lease->runs = 0;
        Choice choice = choose(search, &(Asker){ idle->worker, idle->board, idle->point });
        *lease = (Lease){ choice.commit, idle->board, choice.runs };
    }
    return lease->runs > 0 ? lease->commit : doubted_build(search);
}

static void record(void *self, const SearchRun *run)
{
    RateSearch *search = self;
    RateEvidence *evidence = search->evidence;
    bool is_fault = run->reading == READING_LAB_FAULT;
    if (run->worker != NO_WORKER && search->leases[run->worker].runs > 0)
        search->leases[run->worker].runs = is_fault ? 0 : search->leases[run->worker].runs - 1;
    /* A damaged report may name any board or commit. */
    if (run->board >= evidence->question.n_boards || run->point >= evidence->question.n_commits)
        return;
    if (evidence->question.n_boards > 1)
        rate_evidence_retire(evidence, run->board, run->retires);
    if (!is_fault)
        rate_evidence_add(evidence, run, policy_is_untestable(search->shared->policy, run->point));
}

static bool is_finished(void *self)
{
    RateSearch *search = self;
    g_autoptr(RateFindings) findings = rate_evidence_weigh(search->evidence);
    return findings->doubts->len == 0 && rate_screening_is_done(search->evidence, search->samples);
}

static void strategy_free(void *self)
{
    g_free(((RateSearch *)self)->leases);
    g_free(self);
}

void rate_strategy_start(Search *search, RateEvidence *evidence, size_t samples)
{
    RateSearch *self = g_new(RateSearch, 1);
    *self = (RateSearch){ search, evidence, samples, g_new0(Lease, search->options.n_workers) };
    search->strategy = (Strategy){ self, next, record, is_finished, strategy_free, NULL };
}
