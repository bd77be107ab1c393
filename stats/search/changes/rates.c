#include "stats/search/changes/rates.h"

#include "stats/search/changes/hints.h"
#include "stats/search/second_tries.h"

#include <math.h>

#define SCREENING_RUNS 2.0 /* divided by the square of the smallest change: 50 for 20 points */
#define VISIT_WORTH 0.7    /* nats: a visit tells at most which side of a change a commit is on */
#define SHARED_DISCOUNT 0.5
#define SUSPECT 0.9 /* the chance of a change at which confirming it starts */
enum {
    BATCH = 6,
    LEAD = 4 * BATCH,
    LATER_SWEEPS = 3, /* among which an unsteady rig's further screening is shared out */
    /* These two make it end on any rig. */
    MOST_CONFIRMING = 60, /* runs of one pair, as a multiple of those that screen a commit */
    MOST_SCREENINGS = 20, /* runs in all, as a multiple of those of the screening */
};

/* Runs promised to a worker, the one under way included. */
typedef struct {
    size_t commit, board;
    uint64_t runs;
    size_t confirming; /* the commit that the worker sets against its parent; or 0 */
} Lease;

typedef struct {
    const Search *shared;
    RateEvidence *evidence;
    size_t n_even;  /* the commits that it would screen with no stored results */
    GArray *probes; /* of size_t: those that it does */
    Lease *leases;  /* by worker */
    Confirmation *confirmation;
    SecondTries *second_tries;
} RateSearch;

typedef struct {
    size_t worker, board, built;
} Asker;

typedef struct {
    size_t commit;
    double score;
    uint64_t runs;
    bool reflash;
} Choice;

static bool is_untestable(const RateEvidence *evidence, size_t commit)
{
    return evidence->commits[commit] && evidence->commits[commit]->is_untestable;
}

/* Without the blocks of a confirmation, which the other boards need not catch up with. */
static uint64_t runs_done(const RateEvidence *evidence, size_t commit, size_t board)
{
    const RateCommit *tried = evidence->commits[commit];
    return tried ? counts_total(tried->boards[board]) - tried->in_blocks[board] : 0;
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

/* On an unsteady rig a commit may have been screened in a bad spell, so all get as many runs again.
 */
static uint64_t probe_runs(const RateEvidence *evidence)
{
    return screening_runs(evidence) * (evidence->is_unsteady ? 2 : 1);
}

/* One of the commits to screen, or a testable one ever further from it, if any is known. */
static size_t probe_at(const RateSearch *search, size_t index)
{
    const RateEvidence *evidence = search->evidence;
    size_t last = evidence->question.n_commits - 1, spacing = last / (search->n_even - 1);
    size_t commit = g_array_index(search->probes, size_t, index);
    if (!is_untestable(evidence, commit))
        return commit;
    for (size_t away = 1; evidence->has_result && away <= spacing; away *= 2) {
        if (commit + away <= last && !is_untestable(evidence, commit + away))
            return commit + away;
        if (commit >= away && !is_untestable(evidence, commit - away))
            return commit - away;
    }
    return NO_POINT;
}

static bool is_screened(const RateSearch *search)
{
    const RateEvidence *evidence = search->evidence;
    uint64_t wanted = probe_runs(evidence);
    for (size_t i = 0; i < search->probes->len; i++) {
        size_t commit = probe_at(search, i);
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
        consider(best, (Choice){ commit, 1 + (commit == asker->built), .runs = wanted - started });
}

static Choice choose_probe(const RateSearch *search, const Asker *asker)
{
    Choice best = { 0 };
    uint64_t first = screening_runs(search->evidence), all = probe_runs(search->evidence);
    uint64_t more = (first + LATER_SWEEPS - 1) / LATER_SWEEPS;
    for (uint64_t wanted = first; best.runs == 0 && wanted < all + more; wanted += more) {
        for (size_t i = 0; i < search->probes->len; i++) {
            size_t commit = probe_at(search, i);
            if (commit != NO_POINT)
                consider_owed(search, asker, commit, MIN(wanted, all), &best);
        }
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

/* Information per unit of rig time, over the best number of runs to add to a visit. */
static double visit_score(const RateSearch *search, double per_run, double runs_so_far, double cost)
{
    double correlation = search->evidence->correlation, score = 0;
    for (int runs = 1; runs <= 1024; runs *= 2) {
        double worth =
            visit_worth(runs_so_far + runs, correlation) - visit_worth(runs_so_far, correlation);
        score = fmax(score, -VISIT_WORTH * expm1(-worth * per_run / VISIT_WORTH) / (runs + cost));
    }
    return score;
}

static void consider_commit(const RateSearch *search, const Asker *asker, size_t commit,
                            const double belief[RATE_LEVELS], Choice *best)
{
    const RateEvidence *evidence = search->evidence;
    if (is_untestable(evidence, commit))
        return;
    double per_run = rate_belief_information(belief) + 1e-12;
    Arrival arrival = search_has_built(search->shared, asker->worker, commit, false)
                          ? ARRIVAL_RETURNED
                      : rate_evidence_needs_clean(evidence, commit) ? ARRIVAL_FRESH
                                                                    : ARRIVAL_MOVED;
    double score = visit_score(search, per_run, 0, search_cost(search->shared, arrival));
    bool reflash = false;
    if (commit == asker->built) {
        const RateVisit *visit =
            evidence->commits[commit]
                ? visits_latest(evidence->commits[commit]->visits, asker->board)
                : NULL;
        double staying = visit_score(search, per_run, visit ? counts_total(visit->counts) : 0, 0);
        reflash = evidence->correlation > 0 && score > staying;
        score = fmax(score, staying);
    }
    for (size_t i = 0; i < search->shared->options.n_workers; i++) {
        const Lease *other = &search->leases[i];
        if (other->runs > 0 && other->commit == commit && other->board == asker->board)
            score *= SHARED_DISCOUNT;
    }
    consider(best, (Choice){ commit, score, BATCH, reflash });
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

static Choice choose_informative(const RateSearch *search, const Asker *asker,
                                 const RateFindings *findings)
{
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

static bool has_given_up(const RateSearch *search)
{
    const RateEvidence *evidence = search->evidence;
    size_t n_probes = MAX(search->probes->len, RATE_DEFAULT_SAMPLES + 2);
    double screening =
        (double)n_probes * SCREENING_RUNS / pow(evidence->question.smallest_change, 2);
    return evidence->question.confirms &&
           (double)search_runs(search->shared) >=
               MOST_SCREENINGS * screening * (double)evidence->question.n_boards;
}

static bool needs_confirming(const RateSearch *search, size_t commit)
{
    const RateEvidence *evidence = search->evidence;
    ConfirmedPair pair = confirmation_result(search->confirmation, commit - 1, commit);
    uint64_t most = MOST_CONFIRMING * screening_runs(evidence) * count_boards(evidence);
    return evidence->question.confirms && pair.p > evidence->question.alpha &&
           counts_total(counts_add(pair.counts[0], pair.counts[1])) < most &&
           !is_untestable(evidence, commit - 1) && !is_untestable(evidence, commit);
}

/* Each board may join in, since a change can be hard to see on a bad one. */
static bool is_confirmed_by_another(const RateSearch *search, size_t commit, const Asker *asker)
{
    for (size_t i = 0; i < search->shared->options.n_workers; i++)
        if (i != asker->worker && search->leases[i].board == asker->board &&
            search->leases[i].confirming == commit)
            return true;
    return false;
}

static bool is_located(const RateFindings *findings, size_t commit)
{
    for (size_t i = 0; i < findings->changes->len; i++) {
        const RateChange *change = &g_array_index(findings->changes, RateChange, i);
        if (change->located && change->newer == commit)
            return true;
    }
    return false;
}

/* The link of a commit to confirm, or 0. A worker keeps to its pair, since it has both built. */
static size_t choose_suspect(const RateSearch *search, const RateFindings *findings,
                             const Asker *asker)
{
    RateLink **links = (RateLink **)findings->links->pdata;
    size_t chosen = 0;
    for (size_t i = 1; i < findings->links->len; i++) {
        size_t commit = links[i]->position;
        bool is_likely = links[i]->large_change >= SUSPECT && !has_given_up(search);
        if (links[i - 1]->position + 1 != commit || !(is_likely || is_located(findings, commit)) ||
            !needs_confirming(search, commit) || is_confirmed_by_another(search, commit, asker))
            continue;
        if (!chosen || search->leases[asker->worker].confirming == commit)
            chosen = i;
    }
    return chosen;
}

/* The chain's belief in a rate, no surer than the runs of one visit can be. */
static RateGuess guess_rate(const RateEvidence *evidence, const RateLink *link, size_t board)
{
    double mean, variance;
    rate_belief_moments(link->belief, &mean, &variance);
    const RateCommit *commit = evidence->commits[link->position];
    if (count_boards(evidence) > 1) {
        /* Boards differ, so this one's own runs count too. */
        Counts own = commit->boards[board];
        mean = ((double)own.failed + LEAD * mean) / ((double)counts_total(own) + LEAD);
    }
    double spread = variance / (mean * (1 - mean)) + evidence->correlation;
    double runs = 1 / CLAMP(spread, 0.01, 0.5) - 1;
    return (RateGuess){ runs * mean + 0.05, runs * (1 - mean) + 0.05 };
}

static size_t start_block(RateSearch *search, const RateFindings *findings, size_t index,
                          SearchRun *idle)
{
    const RateLink *older = findings->links->pdata[index - 1],
                   *newer = findings->links->pdata[index];
    ConfirmationWish wish = { { older->position, newer->position },
                              { guess_rate(search->evidence, older, idle->board),
                                guess_rate(search->evidence, newer, idle->board) },
                              .share = confirmation_share(search->confirmation) };
    search->leases[idle->worker] = (Lease){ .board = idle->board, .confirming = newer->position };
    return confirmation_start(search->confirmation, &wish, idle);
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

/* Once the screening is under way everywhere, and the boards are level. */
static size_t follow_up(RateSearch *search, const Asker *asker, SearchRun *idle, Choice *choice)
{
    g_autoptr(RateFindings) findings = rate_evidence_weigh(search->evidence);
    *choice = choose_probe(search, asker); /* weighing may have shown an unsteady rig */
    if (choice->runs > 0)
        return NO_POINT;
    size_t suspect = choose_suspect(search, findings, asker);
    if (suspect)
        return start_block(search, findings, suspect, idle);
    if (!has_given_up(search))
        *choice = choose_informative(search, asker, findings);
    return NO_POINT;
}

static size_t choose(RateSearch *search, SearchRun *idle)
{
    Asker asker = { idle->worker, idle->board, idle->point };
    Lease *lease = &search->leases[idle->worker];
    uint64_t lead = 0;
    lease->runs = 0;
    if (!search_may_build(search->shared, idle->worker))
        return NO_POINT;
    Choice choice = choose_probe(search, &asker);
    if (choice.runs == 0)
        choice = choose_balancing(search, &asker, &lead);
    size_t side =
        choice.runs == 0 && lead < LEAD ? follow_up(search, &asker, idle, &choice) : NO_POINT;
    if (side != NO_POINT)
        return side;
    *lease = (Lease){ choice.commit, idle->board, .runs = choice.runs };
    idle->reflash = choice.reflash;
    if (choice.runs > 0)
        return choice.commit;
    size_t doubted = doubted_build(search);
    return doubted != NO_POINT ? doubted : second_tries_next(search->second_tries);
}

static size_t next(void *self, SearchRun *idle)
{
    RateSearch *search = self;
    const RateEvidence *evidence = search->evidence;
    const Lease *lease = &search->leases[idle->worker];
    if (evidence->retired[idle->board])
        return NO_POINT;
    size_t commit = confirmation_continue(search->confirmation, idle);
    if (commit == NO_POINT)
        commit = lease->runs > 0 && !is_untestable(evidence, lease->commit) ? lease->commit
                                                                            : choose(search, idle);
    if (commit == NO_POINT)
        return NO_POINT;
    /* Stale builds of the ends could hide a change altogether. */
    idle->clean_build |= rate_evidence_needs_clean(evidence, commit) || commit == 0 ||
                         commit == evidence->question.n_commits - 1;
    return commit;
}

static void record(void *self, const SearchRun *run)
{
    RateSearch *search = self;
    RateEvidence *evidence = search->evidence;
    bool is_fault = run->reading == READING_LAB_FAULT;
    if (run->worker != NO_WORKER && search->leases[run->worker].runs > 0)
        search->leases[run->worker].runs = is_fault ? 0 : search->leases[run->worker].runs - 1;
    if (run->worker != NO_WORKER && is_fault)
        search->leases[run->worker].confirming = 0;
    /* A damaged report may name any board or commit. */
    if (run->board >= evidence->question.n_boards || run->point >= evidence->question.n_commits)
        return;
    if (evidence->question.n_boards > 1)
        rate_evidence_retire(evidence, run->board, run->retires);
    if (!is_fault)
        rate_evidence_add(evidence, run, policy_is_untestable(search->shared->policy, run->point));
    confirmation_record(search->confirmation, run);
    second_tries_record(search->second_tries, run);
    if (run->clean_build && run->times.arrival != ARRIVAL_STAYED)
        rate_evidence_check_builds(evidence, run->point);
}

static bool is_finished(void *self)
{
    RateSearch *search = self;
    g_autoptr(RateFindings) findings = rate_evidence_weigh(search->evidence);
    for (size_t i = 0; i < findings->changes->len; i++) {
        const RateChange *change = &g_array_index(findings->changes, RateChange, i);
        if (change->located && needs_confirming(search, change->newer))
            return false;
    }
    return (findings->doubts->len == 0 || has_given_up(search)) && is_screened(search);
}

static double worth_keeping(void *self, size_t commit)
{
    const RateSearch *search = self;
    for (size_t i = 0; i < search->shared->options.n_workers; i++) {
        size_t suspect = search->leases[i].confirming;
        if (suspect && (commit == suspect || commit == suspect - 1))
            return 1;
    }
    return 0;
}

static void strategy_free(void *self)
{
    RateSearch *search = self;
    confirmation_free(search->confirmation);
    second_tries_free(search->second_tries);
    g_array_unref(search->probes);
    g_free(search->leases);
    g_free(search);
}

void rate_strategy_start(Search *search, RateEvidence *evidence, size_t samples,
                         const Counts *stored)
{
    size_t n_even = MIN(samples, evidence->question.n_commits - 2) + 2;
    RateSearch *self = g_new(RateSearch, 1);
    *self = (RateSearch){ search,
                          evidence,
                          n_even,
                          rate_probes_new(&evidence->question, stored, n_even),
                          g_new0(Lease, search->options.n_workers),
                          confirmation_new(search),
                          second_tries_new(search) };
    search->heeds_quota = evidence->question.n_boards == 1; /* else each runs every commit */
    search->strategy =
        (Strategy){ self, next, record, is_finished, strategy_free, worth_keeping, NULL };
}

const Confirmation *rate_strategy_confirmation(const Search *search)
{
    return ((const RateSearch *)search->strategy.self)->confirmation;
}

bool rate_strategy_has_given_up(const Search *search)
{
    return has_given_up(search->strategy.self);
}

bool rate_screening_is_done(const Search *search)
{
    return is_screened(search->strategy.self);
}

bool rate_change_is_named(const Search *search, const RateChange *change)
{
    const RateSearch *self = search->strategy.self;
    const RateQuestion *question = &self->evidence->question;
    ConfirmedPair pair = confirmation_result(self->confirmation, change->older, change->newer);
    return change->located && (!question->confirms || pair.p <= question->alpha);
}
