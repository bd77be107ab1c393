#include "stats/search/blocks.h"

#include <math.h>

enum {
    /* Of each side in a round. More would let in more drift, and fewer give too few orders for a
     * small comparison to be significant. */
    ROUND_BLOCKS = 5,
    /* Blocks in which a NEW that never boots must abort, for that to be significant. */
    ABORTED_BLOCKS = 2 * ROUND_BLOCKS,
    /* Where switching is cheap, blocks shrink up to this many times, while they last this many
     * times as long as a switch. Smaller blocks give more power. */
    SHRINKING = 4,
    /* Where each block has a build of its own, blocks grow until a side has only this many. */
    FEWEST_BLOCKS = 4 * ROUND_BLOCKS,
};

typedef struct {
    uint64_t done[BLOCK_SIDES];
    BlockRound round;
    int side;
    uint64_t left; /* of its block */
} BlockShare;

struct Blocks {
    uint64_t wanted, block, usual_block;
    size_t n_workers;
    uint64_t done[BLOCK_SIDES], rounds;
    BlockShare *shares;
    GRand *random;
    /* As a strategy. */
    const Search *search;
    uint64_t failed[BLOCK_SIDES], aborted_blocks[BLOCK_SIDES];
    bool has_ended_round;
};

Blocks *blocks_new(uint64_t wanted, uint64_t block, size_t n_workers, uint64_t seed)
{
    Blocks *blocks = g_new(Blocks, 1);
    *blocks = (Blocks){ wanted,
                        block,
                        (uint64_t)fmax(1, sqrt((double)wanted) / 2),
                        n_workers,
                        .shares = g_new0(BlockShare, n_workers),
                        .random = g_rand_new_with_seed_array((guint32[]){ seed, seed >> 32 }, 2) };
    return blocks;
}

void blocks_free(Blocks *blocks)
{
    g_rand_free(blocks->random);
    g_free(blocks->shares);
    g_free(blocks);
}

static uint64_t unclaimed(const Blocks *blocks, int side)
{
    uint64_t claimed = blocks->done[side];
    for (const BlockShare *share = blocks->shares; share < blocks->shares + blocks->n_workers;
         share++)
        claimed +=
            share->round.later[side] * share->round.size + (share->side == side ? share->left : 0);
    return blocks->wanted - MIN(claimed, blocks->wanted);
}

static uint64_t block_size(const Blocks *blocks)
{
    if (blocks->block || !blocks->search)
        return blocks->block ? blocks->block : blocks->usual_block;
    double usual = (double)blocks->usual_block,
           worth = SHRINKING * search_return_cost(blocks->search);
    double most = usual;
    if (blocks->search->rebuild == REBUILD_DIFFERENT) {
        most = fmax(usual, floor((double)blocks->wanted / FEWEST_BLOCKS));
        worth = SHRINKING * search_cost(blocks->search, ARRIVAL_FRESH);
    }
    return (uint64_t)ceil(fmin(most, fmax(usual / SHRINKING, worth)));
}

static bool is_in_round(const BlockShare *share)
{
    return share->left || share->round.later[0] || share->round.later[1];
}

/* The test takes blocks to be alike but for their side, so they may share a build only once it is
 * known to stand for its commit. With one tree, a block that stays must not differ from one that
 * moves. */
static bool needs_own_build(const Blocks *blocks, int side)
{
    return !search_keeps_builds(blocks->search) || !search_trusts_build(blocks->search, side);
}

static bool is_host_tight(const Blocks *blocks)
{
    return blocks->search && quota_is_tight(blocks->search->quota);
}

/* Where builds queue for one host, every board must still run, since a regression may show on one
 * alone. But they wait for the first round, which shows how many builds each of them needs. */
static bool may_claim(const Blocks *blocks, size_t worker)
{
    const Search *search = blocks->search;
    if (!is_host_tight(blocks) || quota_includes(search->quota, worker))
        return true;
    return search_has_boards(search) && blocks->has_ended_round;
}

/* The workers among whom the runs that are left are divided. */
static size_t count_takers(const Blocks *blocks)
{
    if (!is_host_tight(blocks) || !blocks->has_ended_round)
        return blocks->n_workers;
    size_t count = 0;
    for (size_t i = 0; i < blocks->n_workers; i++)
        count += !is_in_round(&blocks->shares[i]) && may_claim(blocks, i);
    return CLAMP(count, 1, blocks->search->options.n_at_once);
}

/* Of each side, in a worker's share of what is left. The last rounds keep their number of blocks,
 * and so their power, unless the size was given. But where each block waits its turn for a build,
 * the workers together make about as many as one would. */
static uint64_t fewest_blocks(const Blocks *blocks, size_t takers)
{
    if (blocks->block)
        return 1;
    bool spares_host = is_host_tight(blocks) && takers > 1 && blocks->has_ended_round &&
                       needs_own_build(blocks, 0);
    return spares_host ? 2 : ROUND_BLOCKS;
}

static void claim_round(Blocks *blocks, BlockShare *share)
{
    uint64_t runs[BLOCK_SIDES] = { unclaimed(blocks, 0), unclaimed(blocks, 1) };
    size_t takers = count_takers(blocks);
    uint64_t fair = (MAX(runs[0], runs[1]) + takers - 1) / takers;
    if (!fair)
        return;
    uint64_t size = MIN(block_size(blocks), MAX(1, fair / fewest_blocks(blocks, takers)));
    uint64_t goal = MAX(share->done[0], share->done[1]) + MIN(ROUND_BLOCKS, fair / size) * size;
    for (int side = 0; side < BLOCK_SIDES; side++) {
        runs[side] = MIN(runs[side], goal - share->done[side]);
        size = runs[side] ? MIN(size, runs[side]) : size;
    }
    share->round = (BlockRound){ ++blocks->rounds, .size = size };
    /* A side that has fallen behind catches up. */
    for (int side = 0; side < BLOCK_SIDES; side++)
        share->round.later[side] = MIN(runs[side] / size, 2 * ROUND_BLOCKS);
}

int blocks_next(Blocks *blocks, size_t worker)
{
    BlockShare *share = &blocks->shares[worker];
    uint64_t *later = share->round.later;
    /* Control runs, or a smaller -n on resuming, may have filled a side. */
    for (int side = 0; side < BLOCK_SIDES; side++)
        if (blocks->done[side] >= blocks->wanted) {
            later[side] = 0;
            share->left = share->side == side ? 0 : share->left;
        }
    if (!is_in_round(share))
        claim_round(blocks, share);
    if (!is_in_round(share))
        return BLOCK_NO_SIDE;
    if (!share->left) {
        share->side =
            g_rand_double(blocks->random) * (double)(later[0] + later[1]) < (double)later[1];
        share->left = share->round.size;
        later[share->side]--;
    }
    return share->side;
}

BlockRound blocks_round(const Blocks *blocks, size_t worker, int side)
{
    return blocks->shares[worker].side == side ? blocks->shares[worker].round : (BlockRound){ 0 };
}

void blocks_record(Blocks *blocks, size_t worker, int side, uint64_t count)
{
    BlockShare *share = &blocks->shares[worker];
    if (share->side == side)
        share->left -= MIN(count, share->left);
    share->done[side] += count;
    blocks->done[side] += count;
}

void blocks_restore(Blocks *blocks, size_t worker, BlockRound round, int side, uint64_t results)
{
    blocks->rounds = MAX(blocks->rounds, round.number);
    if (worker >= blocks->n_workers || !round.number || !round.size)
        return;
    BlockShare *share = &blocks->shares[worker];
    uint64_t later = round.later[0] + round.later[1];
    uint64_t known_later = share->round.later[0] + share->round.later[1];
    if (round.number > share->round.number ||
        (round.number == share->round.number && later < known_later))
        *share = (BlockShare){ { share->done[0], share->done[1] }, round, side, round.size };
    else if (round.number != share->round.number || later != known_later)
        return;
    share->left -= MIN(results, share->left);
}

void blocks_retire(Blocks *blocks, size_t worker)
{
    BlockShare *share = &blocks->shares[worker];
    share->left = share->round.later[0] = share->round.later[1] = 0;
}

uint64_t blocks_done(const Blocks *blocks, int side)
{
    return blocks->done[side];
}

uint64_t blocks_failed(const Blocks *blocks, int side)
{
    return blocks->failed[side];
}

/* The policy gives up a NEW that never boots before the test could call that a regression. */
static bool needs_more_aborts(const Blocks *blocks, size_t worker)
{
    return policy_keeps_aborting(blocks->search->policy, 1) &&
           (is_in_round(&blocks->shares[worker]) ||
            (blocks->aborted_blocks[1] < ABORTED_BLOCKS && unclaimed(blocks, 0)));
}

static size_t next(void *self, SearchRun *idle)
{
    Blocks *blocks = self;
    const Policy *policy = blocks->search->policy;
    idle->clean_build = true;
    if (search_has_boards(blocks->search)) /* all will build anyway */
        quota_try_early(blocks->search->quota);
    for (size_t side = 0; side < BLOCK_SIDES; side++)
        if (policy_is_untestable(policy, side) &&
            !(side && needs_more_aborts(blocks, idle->worker)))
            return policy_allows_retry(policy, side) ? side : NO_POINT;
    if (!is_in_round(&blocks->shares[idle->worker]) && !may_claim(blocks, idle->worker) &&
        blocks->search->n_busy)
        return NO_POINT;
    idle->reflash = !blocks->shares[idle->worker].left;
    int side = blocks_next(blocks, idle->worker);
    if (side == BLOCK_NO_SIDE)
        return NO_POINT;
    idle->clean = idle->reflash && needs_own_build(blocks, side);
    return (size_t)side;
}

/* The first round is one worker's share. If its first run shows that no other will join in for now,
 * its blocks grow to the size that they would have had alone. */
static void widen_first_round(const Blocks *blocks, BlockShare *share)
{
    if (!is_host_tight(blocks) || search_has_boards(blocks->search) ||
        search_count_active(blocks->search) > 1)
        return;
    uint64_t count = MAX(share->round.later[0], share->round.later[1]);
    uint64_t size = MIN(block_size(blocks), blocks->wanted / MAX(count, 1));
    if (blocks->n_workers > 1 && size > share->round.size) {
        share->left += size - share->round.size;
        share->round.size = size;
    }
}

static void record(void *self, const SearchRun *run)
{
    Blocks *blocks = self;
    size_t worker = run->worker == NO_WORKER ? run->board % blocks->n_workers : run->worker;
    BlockShare *share = &blocks->shares[worker];
    int side = (int)run->point;
    blocks->failed[side] += run->reading == READING_FAIL;
    if (share->left && !blocks->done[0] && !blocks->done[1] && reading_is_result(run->reading))
        widen_first_round(blocks, share);
    blocks_record(blocks, worker, side, reading_is_result(run->reading));
    /* The flash is repeated after an abort, so a new block costs nothing. And a side that mostly
     * aborts would otherwise keep the other from showing that the lab works. */
    if (run->trouble == TROUBLE_ABORT && share->left && share->side == side) {
        share->left = 0;
        blocks->aborted_blocks[side]++;
    }
    if (run->retires)
        blocks_retire(blocks, worker);
    blocks->has_ended_round |= !is_in_round(share);
}

static bool is_finished(void *self)
{
    const Blocks *blocks = self;
    const Policy *policy = blocks->search->policy;
    return policy_is_untestable(policy, 0) || policy_is_untestable(policy, 1) ||
           MIN(blocks->done[0], blocks->done[1]) >= blocks->wanted;
}

Blocks *blocks_strategy_new(Search *search, uint64_t wanted, uint64_t block)
{
    Blocks *blocks = blocks_new(wanted, block, search->options.n_workers, search->options.seed);
    blocks->search = search;
    search->heeds_quota = true;
    search->strategy =
        (Strategy){ blocks, next, record, is_finished, .free = (GDestroyNotify)blocks_free };
    return blocks;
}
