/* Shares out the runs of two commits among workers. No I/O.
 *
 * A worker takes a round at a time: a block of the commit that it has built, then a block of the
 * other. So the order is A B B A A B..., in which steady drift cancels, and every board runs both
 * commits equally often. */
#pragma once
#include "stats/search/search.h"

enum { BLOCK_SIDES = 2, BLOCK_NO_SIDE = -1 };

typedef struct Blocks Blocks;

/* `wanted` runs of each side. With `block` 0, blocks hold half the square root of that. */
Blocks *blocks_new(uint64_t wanted, uint64_t block, size_t n_workers);
void blocks_free(Blocks *blocks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blocks, blocks_free)

/* The side that the worker should run, until that is recorded; BLOCK_NO_SIDE if none is left. */
int blocks_next(Blocks *blocks, size_t worker);

/* Also for runs of an earlier command: the worker's next round then evens its sides out. */
void blocks_record(Blocks *blocks, size_t worker, int side, uint64_t count);

/* Leaves the rest of the worker's round to the others. */
void blocks_retire(Blocks *blocks, size_t worker);

uint64_t blocks_done(const Blocks *blocks, int side);
uint64_t blocks_failed(const Blocks *blocks, int side);

/* Makes blocks the strategy of `search`, whose points are the two sides, and which frees them. It
 * ends early if a side cannot be tested. Where there are boards, board i is worker i. */
const Blocks *blocks_strategy_new(Search *search, uint64_t wanted, uint64_t block);
