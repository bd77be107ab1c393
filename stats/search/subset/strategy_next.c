#include "stats/search/confirmation.h"
#include "stats/search/subset/proposals.h"
#include "stats/search/subset/strategy_state.h"

#include <math.h>

enum {
    RUNS_OF_ALL = 4,    /* for each run of none, while nothing has failed */
    MIXES_AFTER = 16,   /* quiet runs */
    LONGEST_STAY = 32,  /* runs */
    BROKEN_STREAK = 16, /* sets, before it only tries to leave single items out */
    SMALL_SET = 6,      /* items */
    RECHECK_AFTER = 6,  /* misses in a row */
    GUESS_WORTH = 20,   /* runs, for a bet's guess at a rate */
};

/* The confirmation also finds spare items, so it starts while there may still be one. */
static const double CONFIRM_AT_SPARE_ODDS = 0.15;
/* A change of set that is quicker than this is not worth any extra runs. */
static const double NEGLIGIBLE_SECONDS = 1;

/* In runs. */
static double cost_of(const Search *search, Arrival arrival)
{
    bool is_stated = !isnan(search->options.switch_cost);
    return is_stated || costs_arrival_seconds(&search->costs, arrival) >= NEGLIGIBLE_SECONDS
               ? search_cost(search, arrival)
               : 0;
}

static Counts counts_at(const SubsetStrategy *strategy, size_t point)
{
    return ledger_counts(strategy->ledgers[0], subset_at(strategy, point));
}

static uint64_t runs_pending(const SubsetStrategy *strategy, size_t point)
{
    uint64_t runs = 0;
    for (size_t i = 0; i < strategy->search->options.n_workers; i++)
        runs += strategy->pending[i] == point;
    return runs;
}

static size_t point_for(SubsetStrategy *strategy, const TestSet *difference)
{
    g_autoptr(TestSet) set = subset_difference(strategy, difference);
    return subset_point(strategy, set);
}

static size_t random_mix(SubsetStrategy *strategy)
{
    g_autoptr(TestSet) set = test_set_new();
    for (guint item = 0; item < strategy->options.n_items; item++)
        if (g_rand_boolean(strategy->random))
            g_array_append_val(set, item);
    return ledger_is_broken(strategy->ledgers[0], set) ? POINT_ALL : subset_point(strategy, set);
}

/* The first build is a clean one. The second is on top of it, which shows whether that works. */
static size_t next_opening(SubsetStrategy *strategy, SearchRun *idle)
{
    Counts none = counts_at(strategy, POINT_NONE), all = counts_at(strategy, POINT_ALL);
    uint64_t runs_of_none = counts_total(none) + runs_pending(strategy, POINT_NONE);
    uint64_t runs_of_all = counts_total(all) + runs_pending(strategy, POINT_ALL);
    bool can_run_none = !policy_is_untestable(strategy->search->policy, POINT_NONE);
    double stay = RUNS_OF_ALL + fmin(cost_of(strategy->search, ARRIVAL_MOVED), LONGEST_STAY);
    size_t point = POINT_ALL;
    if (can_run_none &&
        (all.failed ? !runs_of_none : !none.failed && runs_of_all >= stay * (runs_of_none + 1.0)))
        point = POINT_NONE;
    else if (strategy->options.tries_mixes && !all.failed && !none.failed &&
             runs_of_all >= MIXES_AFTER && g_rand_boolean(strategy->random))
        point = random_mix(strategy);
    /* A stale build of none would fail as all does, which only brings on the contrast. */
    idle->clean_build = !all.failed;
    return point;
}

/* The sides take turns in a random order, so that no rhythm of the rig's can favour one. */
static size_t next_contrast(SubsetStrategy *strategy, SearchRun *idle)
{
    uint64_t runs[2];
    for (int side = 0; side < 2; side++)
        runs[side] = counts_total(contrast_counts(strategy->contrast, side)) +
                     runs_pending(strategy, strategy->pair[side]);
    uint64_t stay = 1 + (uint64_t)fmin(cost_of(strategy->search, ARRIVAL_RETURNED),
                                       sqrt((double)MIN(runs[0], runs[1])));
    idle->clean_build = true;
    for (int side = 0; side < 2; side++)
        if (idle->point == strategy->pair[side] && runs[side] % stay &&
            runs[side] < runs[!side] + stay)
            return idle->point;
    idle->reflash = true;
    return strategy
        ->pair[runs[0] == runs[1] ? g_rand_boolean(strategy->random) : runs[1] < runs[0]];
}

static size_t next_half(SubsetStrategy *strategy, const SearchRun *idle)
{
    return halves_need_end(strategy->halves, idle->board)
               ? POINT_NONE
               : subset_point(strategy, halves_current(strategy->halves));
}

static double entropy(double p)
{
    return p <= 0 || p >= 1 ? 0 : -p * log(p) - (1 - p) * log1p(-p);
}

/* How often a set should miss before another is built: what tells the most for its time. */
static uint64_t best_stay(const SubsetStrategy *strategy, double cost)
{
    double strength = trail_rate(strategy->trail, true) - trail_rate(strategy->trail, false);
    uint64_t best = 1;
    double most = 0;
    for (uint64_t stay = 1; cost > 0 && stay <= LONGEST_STAY; stay++) {
        double rate = 1 - pow(1 - strength, (double)stay);
        double worth = (entropy(rate / 2) - entropy(rate) / 2) / (cost + (double)stay);
        best = worth > most ? stay : best;
        most = fmax(most, worth);
    }
    return best;
}

static bool should_stay(const SubsetStrategy *strategy, size_t point, double cost)
{
    if (point == NO_POINT || point <= POINT_ALL)
        return false;
    g_autoptr(TestSet) difference = subset_difference(strategy, subset_at(strategy, point));
    const TestSet *suspects = trail_suspects(strategy->trail);
    return difference->len < suspects->len && test_set_within(difference, suspects) &&
           !ledger_is_broken(subset_ledger(strategy), difference) &&
           counts_total(counts_at(strategy, point)) < best_stay(strategy, cost);
}

/* Many misses mean a failure that needs many items, or one that does not always come. Until the
 * suspects themselves have missed, running them is the quickest way to tell. */
static bool is_time_to_recheck(const SubsetStrategy *strategy, const OrderEvidence *evidence)
{
    guint streak = trail_miss_streak(strategy->trail);
    return !evidence->full_misses && !strategy->is_sweeping && evidence->suspects->len > 1 &&
           streak >= RECHECK_AFTER * (1 + trail_reruns(strategy->trail));
}

/* NULL once the suspects are ready to be confirmed. */
static TestSet *next_part(SubsetStrategy *strategy)
{
    OrderEvidence *evidence = trail_evidence(strategy->trail);
    guint weakest;
    TestSet *part = NULL;
    if (is_time_to_recheck(strategy, evidence)) {
        part = test_set_copy(evidence->suspects);
    } else if (evidence_spare_odds(evidence, &weakest) > CONFIRM_AT_SPARE_ODDS &&
               strategy->broken_streak < BROKEN_STREAK) {
        /* What other workers are running is taken to miss, so that this one tries something else.
         */
        for (size_t i = 0; i < strategy->search->options.n_workers; i++) {
            if (strategy->pending[i] == NO_POINT)
                continue;
            g_autoptr(TestSet) other =
                subset_difference(strategy, subset_at(strategy, strategy->pending[i]));
            if (!test_set_within(evidence->suspects, other))
                evidence_add(evidence, other, false);
        }
        part = propose_part(evidence, subset_ledger(strategy), strategy->options.groups,
                            strategy->is_sweeping);
    }
    evidence_free(evidence);
    return part;
}

/* Of any length from half of them down to one. */
static TestSet *without_a_stretch(const SubsetStrategy *strategy, const TestSet *suspects)
{
    guint length = (guint)pow(suspects->len / 2.0, g_rand_double(strategy->random));
    guint first = g_rand_int_range(strategy->random, 0, (int)(suspects->len - length + 1));
    return g_array_remove_range(test_set_copy(suspects), first, length);
}

static size_t run_block(const SubsetBlock *block, SearchRun *idle)
{
    idle->bet = block->bet;
    idle->clean_build = true;
    return block->point;
}

/* A block that is dropped because of how it went would bias the scores. */
static size_t continue_block(const SubsetStrategy *strategy, SearchRun *idle)
{
    for (guint i = 0; strategy->trail && i < strategy->blocks->len; i++) {
        const SubsetBlock *block = &g_array_index(strategy->blocks, SubsetBlock, i);
        if (block->worker == idle->worker && block->point == idle->point &&
            !ledger_is_broken(strategy->ledgers[0], subset_at(strategy, block->point)))
            return run_block(block, idle);
    }
    return NO_POINT;
}

static RateGuess guess_at(const SubsetStrategy *strategy, bool has_cause)
{
    double rate = CLAMP(trail_rate(strategy->trail, has_cause), 0.005, 0.995);
    return (RateGuess){ GUESS_WORTH * rate, GUESS_WORTH * (1 - rate) };
}

/* The same seed and block always give the same throw, so an interruption cannot choose another. */
static GRand *die_for(uint64_t seed, uint64_t block)
{
    guint32 key[] = { seed, seed >> 32, block, block >> 32 };
    return g_rand_new_with_seed_array(key, G_N_ELEMENTS(key));
}

/* Whether a block has a build of its own does not depend on the throw, since a long build may leave
 * the rig in another state. */
static size_t start_block(SubsetStrategy *strategy, const GPtrArray *open, SearchRun *idle)
{
    const Search *search = strategy->search;
    size_t candidate = point_for(strategy, trail_suspects(strategy->trail));
    bool keeps_all = search_keeps_builds(search) &&
                     (search->options.shares_builds || open->len < search->options.n_trees);
    bool rebuilds = !search_trusts_build(search, candidate) ||
                    (!keeps_all && search->rebuild != REBUILD_NOTHING);
    ConfirmationWish wish = { .guesses = { guess_at(strategy, false), guess_at(strategy, true) } };
    double cost = cost_of(search, rebuilds ? ARRIVAL_FRESH : ARRIVAL_RETURNED);
    g_autoptr(GRand) die = die_for(search->options.seed, ++strategy->last_block);
    size_t rival = point_for(strategy, open->pdata[g_rand_int_range(die, 0, (int)open->len)]);
    Bet bet = { strategy->last_block,
                { rival, candidate },
                { wish.guesses[0], wish.guesses[1] },
                cost > 0 ? bet_best_length(&wish, cost) : 1,
                .rebuilds = rebuilds,
                .rivals = open->len };
    bool drew_candidate = g_rand_double(die) < necessity_candidate_share(open->len);
    idle->reflash = true;
    idle->clean = rebuilds;
    return run_block(&(SubsetBlock){ bet, .point = bet.points[drew_candidate] }, idle);
}

static size_t next_confirming(SubsetStrategy *strategy, SearchRun *idle)
{
    const TestSet *candidate = trail_suspects(strategy->trail);
    SetLedger *ledger = subset_ledger(strategy);
    g_autoptr(GPtrArray) rivals = propose_rivals(candidate, ledger);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    bool may_break = ledger_broken(ledger)->len || strategy->rewrites, must_wait = false;
    idle->clean_build = true;
    for (guint i = 0; i < rivals->len; i++) {
        const TestSet *rival = rivals->pdata[i];
        if (may_break && !counts_total(ledger_counts(ledger, rival))) {
            /* The die must know its sides, so each is built first. */
            size_t point = point_for(strategy, rival);
            if (!runs_pending(strategy, point))
                return point;
            must_wait = true;
        }
        if (!necessity_score(strategy->necessities[strategy->is_inverted], candidate, rival)
                 .is_shown)
            g_ptr_array_add(open, (void *)rival);
    }
    return must_wait   ? NO_POINT
           : open->len ? start_block(strategy, open, idle)
                       : point_for(strategy, candidate);
}

static size_t next_narrowing(SubsetStrategy *strategy, SearchRun *idle)
{
    if (strategy->options.contrast.is_metric &&
        isnan(contrast_middle(strategy->contrast, idle->board)))
        return strategy->pair[0];
    double cost = cost_of(strategy->search, strategy->only_clean ? ARRIVAL_FRESH : ARRIVAL_MOVED);
    const TestSet *suspects = trail_suspects(strategy->trail);
    g_autoptr(TestSet) at = idle->point == NO_POINT
                                ? NULL
                                : subset_difference(strategy, subset_at(strategy, idle->point));
    bool is_at_suspects = at && test_set_equal(at, suspects);
    const TestSet *doubted = trail_doubted(strategy->trail, is_at_suspects ? 1 / (1 + cost) : 1);
    if (doubted && !(is_at_suspects && cost > 1) && trail_lacks_control(strategy->trail, doubted) &&
        !policy_is_untestable(strategy->search->policy, strategy->pair[0]))
        return strategy->pair[0];
    if (doubted)
        return point_for(strategy, is_at_suspects && cost > 1 ? suspects : doubted);
    if (should_stay(strategy, idle->point, cost))
        return idle->point;
    g_autoptr(TestSet) part = next_part(strategy);
    if (!part && suspects->len > LARGEST_CANDIDATE)
        part = without_a_stretch(strategy, suspects);
    if (!part)
        return next_confirming(strategy, idle);
    /* If such a set breaks, the answer may come to rest on that, and it should not be built twice.
     */
    idle->clean_build = part->len <= SMALL_SET || part->len + 1 == suspects->len;
    size_t point = point_for(strategy, part);
    return runs_pending(strategy, point) && !policy_has_worked(strategy->search->policy, point)
               ? NO_POINT
               : point;
}

/* A resumed search tries an end again, since the user may have mended something. */
static size_t retried_end(const SubsetStrategy *strategy)
{
    for (int side = 1; side >= 0 && strategy->status == SUBSET_SEARCHING; side--)
        if (policy_allows_retry(strategy->search->policy, strategy->pair[side]) &&
            !runs_pending(strategy, strategy->pair[side]))
            return strategy->pair[side];
    return NO_POINT;
}

size_t subset_next(void *self, SearchRun *idle)
{
    SubsetStrategy *strategy = self;
    bool is_over = search_is_finished(strategy->search);
    size_t point = is_over ? retried_end(strategy) : continue_block(strategy, idle);
    if (point == NO_POINT && !is_over)
        point = strategy->phase == PHASE_OPENING    ? next_opening(strategy, idle)
                : strategy->phase == PHASE_CONTRAST ? next_contrast(strategy, idle)
                : strategy->phase == PHASE_HALVES   ? next_half(strategy, idle)
                                                    : next_narrowing(strategy, idle);
    idle->clean_build |= strategy->only_clean || strategy->phase == PHASE_HALVES;
    return strategy->pending[idle->worker] = point;
}
