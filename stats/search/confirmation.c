#include "stats/search/confirmation.h"

#include <math.h>

enum { LONGEST_BLOCK = 512 };
/* If so many checks of a pair's build tell nothing, its blocks get builds of their own. */
enum { MOST_CHECKS = 8 };

/* No block is trusted to tell the coin for certain, so that one freak cannot ruin a score. */
static const double DOUBT = 0.002;
/* Log odds on the coin at which a block ends early, since the rest of it would add little. */
static const double TELLING_ODDS = 4;
/* A kept build is checked once its pair has come this far, so that few are checked in vain. */
static const double CHECK_BUILD_AT_P = 0.1;

/* A value counts as no further than this beyond either level, in units of the noise. */
static const double FARTHEST = 1.5;

typedef struct {
    ConfirmedPair result;
    double stake, score, rebuilt_score;
    unsigned checks;
} PairScore;

typedef struct {
    Bet bet;
    size_t point; /* the coin's choice */
    size_t owner; /* the worker that runs it */
    Counts counts;
    double sum; /* of its values, from the middle of the guess */
} OpenBlock;

struct Confirmation {
    const Search *search;
    GArray *pairs; /* of PairScore */
    GArray *open;  /* of OpenBlock */
    bool trusts_builds;
    double staked;
    uint64_t last_block;
};

Confirmation *confirmation_new(const Search *search)
{
    Confirmation *confirmation = g_new(Confirmation, 1);
    *confirmation = (Confirmation){ search, g_array_new(false, false, sizeof(PairScore)),
                                    .open = g_array_new(false, false, sizeof(OpenBlock)) };
    return confirmation;
}

void confirmation_trust_builds(Confirmation *confirmation)
{
    confirmation->trusts_builds = true;
}

void confirmation_free(Confirmation *confirmation)
{
    g_array_unref(confirmation->pairs);
    g_array_unref(confirmation->open);
    g_free(confirmation);
}

static PairScore *find_pair(const Confirmation *confirmation, const size_t points[2])
{
    for (size_t i = 0; i < confirmation->pairs->len; i++) {
        PairScore *pair = &g_array_index(confirmation->pairs, PairScore, i);
        if (pair->result.points[0] == points[0] && pair->result.points[1] == points[1])
            return pair;
    }
    return NULL;
}

/* A pair's failures may come from one unlucky build. This is the point that must be built again to
 * rule that out; NO_POINT if there is no need. */
static size_t unchecked_point(const Confirmation *confirmation, const ConfirmedPair *pair)
{
    size_t worse = pair->points[counts_rate(pair->counts[1]) >= counts_rate(pair->counts[0])];
    return confirmation->trusts_builds || search_trusts_build(confirmation->search, worse)
               ? NO_POINT
               : worse;
}

ConfirmedPair confirmation_result(const Confirmation *confirmation, size_t older, size_t newer)
{
    const PairScore *pair = find_pair(confirmation, (size_t[]){ older, newer });
    ConfirmedPair result =
        pair ? pair->result : (ConfirmedPair){ { older, newer }, .p = 1, .rebuilt_p = 1 };
    if (unchecked_point(confirmation, &result) != NO_POINT)
        result.p = fmax(result.p, result.rebuilt_p);
    /* A coin that always fell on one side can win its bets, but has compared nothing. */
    if (!counts_total(result.counts[0]) || !counts_total(result.counts[1]))
        result.p = result.rebuilt_p = 1;
    return result;
}

size_t confirmation_pairs(const Confirmation *confirmation)
{
    return confirmation->pairs->len;
}

/* Of one sequence of results with these counts. */
static double log_chance(RateGuess guess, Counts counts)
{
    double failed = guess.failed + (double)counts.failed;
    double passed = guess.passed + (double)counts.passed;
    return lgamma(failed) + lgamma(passed) - lgamma(failed + passed) - lgamma(guess.failed) -
           lgamma(guess.passed) + lgamma(guess.failed + guess.passed);
}

static double from_middle(LevelGuess guess, double value)
{
    double reach = fabs(guess.gap) / 2 + FARTHEST * guess.noise;
    double offset = (guess.is_log ? log(fmax(value, G_MINDOUBLE)) : value) - guess.middle;
    return CLAMP(offset, -reach, reach);
}

/* Of the mean of so many values. */
static double variance_of_mean(LevelGuess guess, uint64_t length)
{
    return guess.noise * guess.noise / (double)length + guess.shared * guess.shared;
}

double bet_log_odds(const Bet *bet, Counts counts)
{
    return log_chance(bet->guesses[1], counts) - log_chance(bet->guesses[0], counts);
}

bool bet_is_settled(const Bet *bet, Counts counts)
{
    return counts_total(counts) >= bet->length || fabs(bet_log_odds(bet, counts)) >= TELLING_ODDS;
}

/* For the newer point. */
static double log_odds(const OpenBlock *block)
{
    const Bet *bet = &block->bet;
    uint64_t length = counts_total(block->counts);
    if (bet->levels.noise > 0 && length)
        return bet->levels.gap * block->sum / (double)length /
               variance_of_mean(bet->levels, length);
    return bet->levels.noise > 0 ? 0 : bet_log_odds(bet, block->counts);
}

/* The factors for the two sides of the coin add up to 2. */
static double score_factor(double chance_of_true_side)
{
    return 2 * (DOUBT + (1 - 2 * DOUBT) * chance_of_true_side);
}

/* The log of the factor that a block of this length is expected to bring. */
static double expected_growth(const RateGuess guesses[2], uint64_t length)
{
    double growth = 0, n = (double)length, chance[2];
    for (int side = 0; side < 2; side++)
        chance[side] = exp(log_chance(guesses[side], (Counts){ .passed = length }));
    for (uint64_t failed = 0; failed <= length; failed++) {
        double both = chance[0] + chance[1], k = (double)failed;
        for (int side = 0; side < 2; side++) {
            if (both > 0)
                growth += chance[side] / 2 * log(score_factor(chance[side] / both));
            if (failed < length)
                chance[side] *= (n - k) / (k + 1) * (guesses[side].failed + k) /
                                (guesses[side].passed + n - k - 1);
        }
    }
    return growth;
}

/* The same for a number, closely enough. */
static double expected_level_growth(LevelGuess guess, uint64_t length)
{
    return -G_LN2 * expm1(-guess.gap * guess.gap / variance_of_mean(guess, length) / (8 * G_LN2));
}

uint64_t bet_best_length(const ConfirmationWish *wish, double cost)
{
    uint64_t best = 1;
    double best_rate = 0;
    for (uint64_t length = 1; length <= LONGEST_BLOCK && length <= 2 * best + 2;
         length += 1 + length / 3) {
        double growth = wish->levels.noise > 0 ? expected_level_growth(wish->levels, length)
                                               : expected_growth(wish->guesses, length);
        double rate = growth / (cost + (double)length);
        if (rate > best_rate) {
            best = length;
            best_rate = rate;
        }
    }
    return best;
}

static uint64_t best_length(const Search *search, const ConfirmationWish *wish, bool rebuilds)
{
    /* --switch-cost charges for a change of point alone, and half of the blocks bring none. */
    bool stays_free = isnan(search->options.flash_cost) && !isnan(search->options.switch_cost);
    double cost = rebuilds ? search_cost(search, ARRIVAL_FRESH)
                           : search_return_cost(search) * (stays_free ? 0.5 : 1);
    return bet_best_length(wish, cost);
}

/* The same seed and block always give the same side, so a search by hand can be asked twice. */
static int flip(uint64_t seed, uint64_t block)
{
    guint32 key[] = { seed, seed >> 32, block, block >> 32 };
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(digest, (const guchar *)key, sizeof key);
    return g_checksum_get_string(digest)[0] < '8';
}

static size_t run_block(const OpenBlock *block, SearchRun *idle)
{
    idle->bet = block->bet;
    idle->clean_build = true;
    return block->point;
}

size_t confirmation_continue(Confirmation *confirmation, SearchRun *idle)
{
    const Policy *policy = confirmation->search->policy;
    for (size_t i = confirmation->open->len; i-- > 0;) {
        const OpenBlock *block = &g_array_index(confirmation->open, OpenBlock, i);
        if (block->owner == idle->worker && !policy_is_untestable(policy, block->point))
            return run_block(block, idle);
    }
    return NO_POINT;
}

static OpenBlock *open_block(Confirmation *confirmation, OpenBlock block)
{
    confirmation->last_block = MAX(confirmation->last_block, block.bet.block);
    if (!find_pair(confirmation, block.bet.points)) {
        /* Only a damaged report stakes more than there is. */
        PairScore pair = { { { block.bet.points[0], block.bet.points[1] }, .p = 1, .rebuilt_p = 1 },
                           .stake = CLAMP(block.bet.stake, 0, 1 - confirmation->staked) };
        confirmation->staked += pair.score = pair.rebuilt_score = pair.stake;
        g_array_append_val(confirmation->pairs, pair);
    }
    /* A worker has one block at a time. */
    for (size_t i = confirmation->open->len; block.owner != NO_WORKER && i-- > 0;)
        if (g_array_index(confirmation->open, OpenBlock, i).owner == block.owner)
            g_array_remove_index(confirmation->open, i);
    g_array_append_val(confirmation->open, block);
    return &g_array_index(confirmation->open, OpenBlock, confirmation->open->len - 1);
}

/* The point that the worker must build before blocks can use kept builds; or NO_POINT. */
static size_t next_to_prepare(Confirmation *confirmation, const size_t points[2], SearchRun *idle)
{
    const Search *search = confirmation->search;
    /* A long build before one side alone could leave the rig in another state for it. */
    idle->clean_build = true;
    for (int side = 0; side < 2; side++)
        if (!search_has_built(search, idle->worker, points[side], true) &&
            !policy_is_untestable(search->policy, points[side]))
            return points[side];
    PairScore *pair = find_pair(confirmation, points);
    size_t unchecked = pair && pair->result.p <= CHECK_BUILD_AT_P
                           ? unchecked_point(confirmation, &pair->result)
                           : NO_POINT;
    if (unchecked == NO_POINT || policy_is_untestable(search->policy, unchecked))
        return NO_POINT;
    pair->checks++;
    idle->clean = true;
    return unchecked;
}

size_t confirmation_start(Confirmation *confirmation, const ConfirmationWish *wish, SearchRun *idle)
{
    const Search *search = confirmation->search;
    const PairScore *pair = find_pair(confirmation, wish->points);
    /* With one tree, a block that stays must take as long to start as one that moves. */
    bool rebuilds = wish->rebuilds ||
                    (search->rebuild == REBUILD_DIFFERENT && !confirmation->trusts_builds) ||
                    !search_keeps_builds(search) || (pair && pair->checks >= MOST_CHECKS);
    size_t unprepared = rebuilds ? NO_POINT : next_to_prepare(confirmation, wish->points, idle);
    if (unprepared != NO_POINT)
        return unprepared;

    Bet bet = { confirmation->last_block + 1,
                { wish->points[0], wish->points[1] },
                { wish->guesses[0], wish->guesses[1] },
                best_length(search, wish, rebuilds),
                pair ? pair->stake : wish->share * (1 - confirmation->staked),
                rebuilds,
                .levels = wish->levels };
    OpenBlock block = { bet, bet.points[flip(search->options.seed, bet.block)],
                        .owner = idle->worker };
    idle->reflash = true;
    idle->clean = rebuilds;
    return run_block(open_block(confirmation, block), idle);
}

static void close_block(Confirmation *confirmation, const OpenBlock *block)
{
    PairScore *pair = find_pair(confirmation, block->bet.points);
    int side = block->point == block->bet.points[1];
    double odds = log_odds(block);
    double factor = score_factor(1 / (1 + exp(side ? -odds : odds)));
    pair->score *= factor;
    pair->result.p = fmin(pair->result.p, 1 / pair->score);
    pair->rebuilt_score *= block->bet.rebuilds ? factor : 1;
    pair->result.rebuilt_p = fmin(pair->result.rebuilt_p, 1 / pair->rebuilt_score);
    pair->result.rebuilt_blocks += block->bet.rebuilds;
    pair->result.counts[side] = counts_add(pair->result.counts[side], block->counts);
    pair->result.blocks++;
    g_array_remove_index(confirmation->open, block - (OpenBlock *)(void *)confirmation->open->data);
}

void confirmation_record(Confirmation *confirmation, const SearchRun *run)
{
    OpenBlock *block = NULL;
    for (size_t i = confirmation->open->len; run->bet.block && !block && i-- > 0;)
        if (g_array_index(confirmation->open, OpenBlock, i).bet.block == run->bet.block)
            block = &g_array_index(confirmation->open, OpenBlock, i);
    if (run->bet.block && !block)
        block = open_block(confirmation, (OpenBlock){ run->bet, run->point, .owner = NO_WORKER });
    if (!block)
        return;
    block->owner = run->worker;
    /* The end of a block depends on its results alone, and not on which point gave them. */
    block->counts = counts_add(block->counts, reading_counts(run->reading));
    if (block->bet.levels.noise > 0 && reading_is_result(run->reading))
        block->sum += from_middle(block->bet.levels, run->value);
    if (counts_total(block->counts) >= block->bet.length || fabs(log_odds(block)) >= TELLING_ODDS)
        close_block(confirmation, block);
}
