/* Shares out the runs of two commits among workers, in a random order. No I/O.
 *
 * A worker takes a round at a time: a few blocks of each commit, all of one size, which it
 * shuffles. So every board runs both commits equally often, drift mostly cancels within a round,
 * and stats/randomised.h has an exact test whatever the rig does. */
#pragma once
#include "stats/search/search.h"

enum { BLOCK_SIDES = 2, BLOCK_NO_SIDE = -1 };

typedef struct Blocks Blocks;

/* A round, as it stands during one of its blocks. */
typedef struct {
    uint64_t number;             /* from 1, over all workers */
    uint64_t size;               /* the results of each block */
    uint64_t later[BLOCK_SIDES]; /* blocks yet to begin; their sum tells the blocks apart */
} BlockRound;

/* `wanted` results of each side. With `block` 0, blocks hold up to half the square root of that. */
Blocks *blocks_new(uint64_t wanted, uint64_t block, size_t n_workers, uint64_t seed);
void blocks_free(Blocks *blocks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Blocks, blocks_free)

/* The side that the worker should run, until that is recorded; BLOCK_NO_SIDE if none is left. */
int blocks_next(Blocks *blocks, size_t worker);

/* The round of the worker's latest run. It is all zeros if its side is not the one that was drawn,
 * as for a control run. */
BlockRound blocks_round(const Blocks *blocks, size_t worker, int side);

/* Also for runs of an earlier command: the worker's next round then evens its sides out. */
void blocks_record(Blocks *blocks, size_t worker, int side, uint64_t count);

/* Takes up the rounds that an earlier command left unfinished. Once its runs are recorded, call
 * this for all of them in any order, with how many were results. */
void blocks_restore(Blocks *blocks, size_t worker, BlockRound round, int side, uint64_t results);

/* Leaves the rest of the worker's round to the others. */
void blocks_retire(Blocks *blocks, size_t worker);

uint64_t blocks_done(const Blocks *blocks, int side);
uint64_t blocks_failed(const Blocks *blocks, int side);

/* Makes blocks the strategy of `search`, whose points are the two sides, and which frees them. Each
 * block has its own flash, and a clean build of its own unless builds are reproducible. It ends
 * early if a side cannot be tested. Where there are boards, board i is worker i. */
Blocks *blocks_strategy_new(Search *search, uint64_t wanted, uint64_t block);
