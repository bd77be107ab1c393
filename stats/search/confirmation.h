/* Shows that two points differ, whatever the rig does. No I/O.
 *
 * A fair coin picks one of the two for each block of runs, and each block has its own flash. Before
 * the coin is seen, we guess both failure rates. After the block, the pair's score is multiplied by
 * twice the chance that the guesses give to the coin's true side. If the points are alike, the
 * failures say nothing of the coin, and that is a fair bet even if the rig bursts, drifts or
 * differs from flash to flash. The scores of all pairs start from stakes that add up to at most 1.
 * So the chance that any pair of like points ever reaches a score of 1 / alpha is at most alpha.
 *
 * A bet on a number is the same, with guesses at its two levels. Any rule that turns a block's
 * values into a chance for the coin is fair, so the noise may have any distribution.
 *
 * Blocks return to one kept build of each point. They count once the side that fails more has been
 * built several times and come out the same. If two clean builds ever differ, each block gets a
 * clean build of its own, and only such blocks count.
 *
 * Bad guesses cost time, and never safety. docs/bisect-method.md has more. */
#pragma once
#include "stats/search/search.h"

typedef struct Confirmation Confirmation;

/* Borrows the search, for its seed, costs, trees and policy. */
Confirmation *confirmation_new(const Search *search);
/* For a strategy that sees for itself whether two builds of a point behave alike. */
void confirmation_trust_builds(Confirmation *confirmation);
void confirmation_free(Confirmation *confirmation);

typedef struct {
    size_t points[2];     /* the older and the newer */
    RateGuess guesses[2]; /* for the next runs on the worker's board, if the points differ */
    double share;         /* of the stake that is left, which this pair deserves: below 1 */
    bool rebuilds;        /* the block gets a clean build of its own in any case */
    LevelGuess levels;    /* in place of `guesses`, for a number */
} ConfirmationWish;

/* The point at which an idle worker goes on with its block; NO_POINT if it is in none. NO_WORKER
 * takes up a block that an earlier command left unfinished. Ask this first: a block that is dropped
 * because of how it went would bias the score. */
size_t confirmation_continue(Confirmation *confirmation, SearchRun *idle);

/* Starts a block. Unless it rebuilds, the worker first needs a clean build of both points, and
 * until then it gets the one to build. Both functions fill in `idle` as a strategy's `next` does.
 */
size_t confirmation_start(Confirmation *confirmation, const ConfirmationWish *wish,
                          SearchRun *idle);

/* For every run. Replaying the same runs gives the same scores. */
void confirmation_record(Confirmation *confirmation, const SearchRun *run);

/* The finished blocks of one pair. */
typedef struct {
    size_t points[2];
    Counts counts[2];
    uint64_t blocks;
    double p; /* valid however many pairs were tried, and whenever it is read */
    /* The same for the blocks with builds of their own. It holds even if builds vary. */
    uint64_t rebuilt_blocks;
    double rebuilt_p;
} ConfirmedPair;

ConfirmedPair confirmation_result(const Confirmation *confirmation, size_t older, size_t newer);

/* For the suspect of a search for one change, which gets most of the allowed error that is left.
 * The caller adds the guesses. */
static inline ConfirmationWish confirmation_wish(const ConfirmedPair *pair)
{
    return (ConfirmationWish){ { pair->points[0], pair->points[1] }, .share = 2.0 / 3 };
}

/* How many pairs have had a block. */
size_t confirmation_pairs(const Confirmation *confirmation);

/* A share for a search that may confirm any number of pairs. The stakes then fall only with the
 * square of that number. */
static inline double confirmation_share(const Confirmation *confirmation)
{
    return 1 / ((double)confirmation_pairs(confirmation) + 3);
}

/* What the bet's guesses make of a block with these counts: the log odds for the newer point. */
double bet_log_odds(const Bet *bet, Counts counts);

/* Whether a block with these counts is over. That does not depend on which point gave them. */
bool bet_is_settled(const Bet *bet, Counts counts);

/* The length with the most growth for its time, if starting a block costs so many runs. */
uint64_t bet_best_length(const ConfirmationWish *wish, double cost);

/* A guess from counts alone. */
static inline RateGuess rate_guess(Counts counts)
{
    return (RateGuess){ (double)counts.failed + 0.5, (double)counts.passed + 0.5 };
}
