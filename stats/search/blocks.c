#include "stats/search/blocks.h"

#include <math.h>

typedef struct {
    uint64_t done[BLOCK_SIDES];
    uint64_t left[BLOCK_SIDES]; /* of its round */
    int side;
} BlockShare;

struct Blocks {
    uint64_t wanted, block;
    size_t n_workers;
    BlockShare total;
    BlockShare *shares;
    /* As a strategy. */
    const Policy *policy;
    uint64_t failed[BLOCK_SIDES];
};

Blocks *blocks_new(uint64_t wanted, uint64_t block, size_t n_workers)
{
    Blocks *blocks = g_new(Blocks, 1);
    *blocks = (Blocks){ .wanted = wanted,
                        .block = block ? block : (uint64_t)ceil(sqrt((double)wanted) / 2),
                        .n_workers = n_workers,
                        .shares = g_new0(BlockShare, n_workers) };
    for (size_t i = 0; i < n_workers; i++)
        blocks->shares[i].side = (int)(i % BLOCK_SIDES);
    return blocks;
}

void blocks_free(Blocks *blocks)
{
    g_free(blocks->shares);
    g_free(blocks);
}

static uint64_t unclaimed(const Blocks *blocks, int side)
{
    uint64_t claimed = blocks->total.done[side] + blocks->total.left[side];
    return blocks->wanted - MIN(claimed, blocks->wanted);
}

static void claim_round(Blocks *blocks, BlockShare *share)
{
    uint64_t most = MAX(unclaimed(blocks, 0), unclaimed(blocks, 1));
    uint64_t fair = (most + blocks->n_workers - 1) / blocks->n_workers;
    uint64_t goal = MAX(share->done[0], share->done[1]);
    if (share->done[0] == share->done[1] || !unclaimed(blocks, share->done[0] > share->done[1]))
        goal += MIN(blocks->block, fair);
    for (int side = 0; side < BLOCK_SIDES; side++) {
        share->left[side] = MIN(goal - share->done[side], unclaimed(blocks, side));
        blocks->total.left[side] += share->left[side];
    }
}

int blocks_next(Blocks *blocks, size_t worker)
{
    BlockShare *share = &blocks->shares[worker];
    if (!share->left[0] && !share->left[1])
        claim_round(blocks, share);
    if (!share->left[0] && !share->left[1])
        return BLOCK_NO_SIDE;
    if (!share->left[share->side])
        share->side = !share->side;
    return share->side;
}

void blocks_record(Blocks *blocks, size_t worker, int side, uint64_t count)
{
    BlockShare *share = &blocks->shares[worker];
    uint64_t claimed = MIN(count, share->left[side]);
    share->left[side] -= claimed;
    share->done[side] += count;
    blocks->total.left[side] -= claimed;
    blocks->total.done[side] += count;
}

void blocks_retire(Blocks *blocks, size_t worker)
{
    for (int side = 0; side < BLOCK_SIDES; side++) {
        blocks->total.left[side] -= blocks->shares[worker].left[side];
        blocks->shares[worker].left[side] = 0;
    }
}

uint64_t blocks_done(const Blocks *blocks, int side)
{
    return blocks->total.done[side];
}

uint64_t blocks_failed(const Blocks *blocks, int side)
{
    return blocks->failed[side];
}

static size_t next(void *self, SearchRun *idle)
{
    Blocks *blocks = self;
    for (size_t side = 0; side < BLOCK_SIDES; side++)
        if (policy_is_untestable(blocks->policy, side))
            return policy_allows_retry(blocks->policy, side) ? side : NO_POINT;
    int side = blocks_next(blocks, idle->worker);
    return side == BLOCK_NO_SIDE ? NO_POINT : (size_t)side;
}

static void record(void *self, const SearchRun *run)
{
    Blocks *blocks = self;
    size_t worker = run->worker == NO_WORKER ? run->board % blocks->n_workers : run->worker;
    blocks->failed[run->point] += run->reading == READING_FAIL;
    if (run->reading != READING_LAB_FAULT)
        blocks_record(blocks, worker, (int)run->point, 1);
    else if (run->retires)
        blocks_retire(blocks, worker);
}

static bool is_finished(void *self)
{
    const Blocks *blocks = self;
    return policy_is_untestable(blocks->policy, 0) || policy_is_untestable(blocks->policy, 1) ||
           MIN(blocks_done(blocks, 0), blocks_done(blocks, 1)) >= blocks->wanted;
}

const Blocks *blocks_strategy_new(Search *search, uint64_t wanted, uint64_t block)
{
    Blocks *blocks = blocks_new(wanted, block, search->options.n_workers);
    blocks->policy = search->policy;
    search->strategy =
        (Strategy){ blocks, next, record, is_finished, (GDestroyNotify)blocks_free, NULL };
    return blocks;
}
