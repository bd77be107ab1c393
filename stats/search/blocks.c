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

static void claim_round(Blocks *blocks, BlockShare *share)
{
    uint64_t runs[BLOCK_SIDES] = { unclaimed(blocks, 0), unclaimed(blocks, 1) };
    uint64_t fair = (MAX(runs[0], runs[1]) + blocks->n_workers - 1) / blocks->n_workers;
    if (!fair)
        return;
    /* The last rounds keep their number of blocks, and so their power, unless the size was given.
     */
    uint64_t size = MIN(block_size(blocks), blocks->block ? fair : MAX(1, fair / ROUND_BLOCKS));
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

/* The test takes blocks to be alike but for their side, so they may share a build only once it is
 * known to stand for its commit. With one tree, a block that stays must not differ from one that
 * moves. */
static bool needs_own_build(const Blocks *blocks, int side)
{
    return !search_keeps_builds(blocks->search) || !search_trusts_build(blocks->search, side);
}

static size_t next(void *self, SearchRun *idle)
{
    Blocks *blocks = self;
    const Policy *policy = blocks->search->policy;
    idle->clean_build = true;
    for (size_t side = 0; side < BLOCK_SIDES; side++)
        if (policy_is_untestable(policy, side) &&
            !(side && needs_more_aborts(blocks, idle->worker)))
            return policy_allows_retry(policy, side) ? side : NO_POINT;
    idle->reflash = !blocks->shares[idle->worker].left;
    int side = blocks_next(blocks, idle->worker);
    if (side == BLOCK_NO_SIDE)
        return NO_POINT;
    idle->clean = idle->reflash && needs_own_build(blocks, side);
    return (size_t)side;
}

static void record(void *self, const SearchRun *run)
{
    Blocks *blocks = self;
    size_t worker = run->worker == NO_WORKER ? run->board % blocks->n_workers : run->worker;
    BlockShare *share = &blocks->shares[worker];
    int side = (int)run->point;
    blocks->failed[side] += run->reading == READING_FAIL;
    blocks_record(blocks, worker, side, reading_is_result(run->reading));
    /* The flash is repeated after an abort, so a new block costs nothing. And a side that mostly
     * aborts would otherwise keep the other from showing that the lab works. */
    if (run->trouble == TROUBLE_ABORT && share->left && share->side == side) {
        share->left = 0;
        blocks->aborted_blocks[side]++;
    }
    if (run->retires)
        blocks_retire(blocks, worker);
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
    search->strategy =
        (Strategy){ blocks, next, record, is_finished, .free = (GDestroyNotify)blocks_free };
    return blocks;
}
