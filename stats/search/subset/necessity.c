#include "stats/search/subset/necessity.h"

#include "stats/search/confirmation.h"

#include <math.h>

/* Shares of the stake that is left. The first candidate is usually the last, and most of all if it
 * is one item. From the third on, the stakes fall only with the square of their number. */
static const double SURE_SHARE = 0.9, EARLY_SHARE = 0.78;
static const double SELDOM = 0.33, MOST_DISCOUNT = 0.125;
/* No block is trusted to tell the die for certain, so that one freak cannot ruin a score. */
static const double DOUBT = 0.002;

typedef struct {
    Counts counts;
    double score, highest;
} RivalBets;

typedef struct {
    double stake;
    Counts counts;
    GHashTable *rivals; /* from a set to its RivalBets */
} CandidateBets;

struct Necessity {
    double alpha, staked;
    GHashTable *candidates; /* from a set to its CandidateBets */
};

static void free_candidate(void *bets)
{
    g_hash_table_unref(((CandidateBets *)bets)->rivals);
    g_free(bets);
}

Necessity *necessity_new(double alpha)
{
    return g_memdup2(&(Necessity){ alpha, 0, test_set_table_new(free_candidate) },
                     sizeof(Necessity));
}

void necessity_free(Necessity *necessity)
{
    g_hash_table_unref(necessity->candidates);
    g_free(necessity);
}

/* A block of the candidate serves all rivals, so it comes more often than any one of them. */
double necessity_candidate_share(uint64_t rivals)
{
    return 1 / (1 + sqrt((double)rivals));
}

static bool is_shown(const Necessity *necessity, const RivalBets *bets)
{
    return bets->highest * necessity->alpha >= 1;
}

RivalScore necessity_score(const Necessity *necessity, const TestSet *candidate,
                           const TestSet *rival)
{
    const CandidateBets *own = g_hash_table_lookup(necessity->candidates, candidate);
    const RivalBets *bets = own && rival ? g_hash_table_lookup(own->rivals, rival) : NULL;
    if (!bets)
        return (RivalScore){ own && !rival ? own->counts : (Counts){ 0 }, .p = 1 };
    return (RivalScore){ bets->counts, fmin(1 / bets->highest, 1), is_shown(necessity, bets) };
}

static CandidateBets *bets_on(Necessity *necessity, const TestSet *candidate)
{
    CandidateBets *bets = g_hash_table_lookup(necessity->candidates, candidate);
    if (bets)
        return bets;
    double earlier = g_hash_table_size(necessity->candidates);
    bets = g_new(CandidateBets, 1);
    double share = earlier > 1                       ? 1 / earlier
                   : !earlier && candidate->len == 1 ? SURE_SHARE
                                                     : EARLY_SHARE;
    *bets =
        (CandidateBets){ share * (1 - necessity->staked), .rivals = test_set_table_new(g_free) };
    necessity->staked += bets->stake;
    g_hash_table_insert(necessity->candidates, test_set_copy(candidate), bets);
    return bets;
}

/* Given that the die picked the candidate or one certain rival, this factor is 1 on average. */
static double score_factor(const Bet *bet, Counts counts, bool drew_candidate)
{
    double share = necessity_candidate_share(bet->rivals);
    double before = share / (share + (1 - share) / (double)bet->rivals);
    double after = 1 / (1 + (1 - before) / before * exp(-bet_log_odds(bet, counts)));
    return DOUBT + (1 - DOUBT) * (drew_candidate ? after / before : (1 - after) / (1 - before));
}

/* A rig that seldom fails by itself leads the search to one item at random. So a lone item whose
 * search had few hits must do better than the allowed error asks. */
static double discount(const TestSet *candidate, RateGuess guess)
{
    double rate = guess.failed / (guess.failed + guess.passed);
    return candidate->len > 1 ? 1 : CLAMP(pow(rate / SELDOM, 3), MOST_DISCOUNT, 1);
}

void necessity_record(Necessity *necessity, const TestSet *candidate, const GPtrArray *rivals,
                      const TestSet *drawn, const Bet *bet, Counts counts)
{
    CandidateBets *own = bets_on(necessity, candidate);
    bool drew_candidate = test_set_equal(drawn, candidate);
    own->counts = drew_candidate ? counts_add(own->counts, counts) : own->counts;
    for (guint i = 0; i < rivals->len; i++) {
        const TestSet *rival = rivals->pdata[i];
        if (!drew_candidate && !test_set_equal(drawn, rival))
            continue;
        RivalBets *bets = g_hash_table_lookup(own->rivals, rival);
        if (!bets) {
            bets = g_memdup2(&(RivalBets){ .score = own->stake }, sizeof *bets);
            g_hash_table_insert(own->rivals, test_set_copy(rival), bets);
        }
        bets->counts = drew_candidate ? bets->counts : counts_add(bets->counts, counts);
        if (is_shown(necessity, bets)) /* it has left the die */
            continue;
        bets->score *= score_factor(bet, counts, drew_candidate);
        /* A die that has always fallen on one side may be lucky, but it has compared nothing. */
        if (own->counts.failed && bets->counts.passed)
            bets->highest = fmax(bets->highest, bets->score * discount(candidate, bet->guesses[1]));
    }
}
