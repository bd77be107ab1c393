#include "stats/search/culprit/boards.h"

#include <math.h>

/* Low on purpose: a sound board taken for odd costs a few runs, and the reverse a wrong verdict. */
#define ODD_BAYES_FACTOR 4.0
/* The prior of no change here. A bad board and no change is the hypothesis to beat. */
#define STEADY_PRIOR 0.5
#define MOST_SUSPECTS 12

/* A board that is broken outright shows no change even where there is one, hence the mixture. */
static double board_fit(Counts after, Counts all)
{
    return culprit_log_add(0, culprit_fit_apart(after, all)) - G_LN2;
}

double culprit_odd_boards_fit(const CulpritBelief *belief, const CulpritGroup *group)
{
    double fit = 0;
    for (size_t board = 0; board < belief->evidence->n_boards; board++)
        if (belief->is_odd[board])
            fit += board_fit(group->after[board], belief->evidence->by_board[board]);
    return fit;
}

/* The likeliest groups, by which the boards are judged. Returns how many. */
static size_t list_suspects(const CulpritBelief *belief, size_t *suspects)
{
    size_t count = 0;
    for (size_t i = 0; i < belief->evidence->groups->len; i++) {
        size_t slot = count;
        for (; slot > 0 && culprit_outweighs(belief, i, suspects[slot - 1]); slot--)
            suspects[slot] = suspects[slot - 1];
        suspects[slot] = i;
        count = MIN(count + 1, MOST_SUSPECTS);
    }
    return count;
}

/* Log marginal likelihood of the pooled runs if ODD, a board or NO_POINT, has its own rates. */
static double fit_without(const CulpritBelief *belief, const size_t *suspects, size_t n_suspects,
                          size_t odd)
{
    const CulpritEvidence *evidence = belief->evidence;
    Counts own = odd == NO_POINT ? (Counts){ 0 } : evidence->by_board[odd];
    Counts rest = counts_minus(belief->pooled, own);
    double fit = log(STEADY_PRIOR) + culprit_fit_plain(rest);
    for (size_t i = 0; i < n_suspects; i++) {
        const CulpritGroup *group = culprit_group(evidence, suspects[i]);
        const CulpritShare *share = &belief->shares[suspects[i]];
        Counts own_after = odd == NO_POINT ? own : group->after[odd];
        Counts after = counts_minus(share->after, own_after);
        fit = culprit_log_add(fit, log((1 - STEADY_PRIOR) * group->weight) + share->odd_boards +
                                       culprit_fit_plain(after) +
                                       culprit_fit_plain(counts_minus(rest, after)) +
                                       board_fit(own_after, own));
    }
    return fit + culprit_fit_plain(own);
}

static bool is_pooled(const CulpritBelief *belief, size_t board)
{
    return !belief->is_odd[board] && counts_total(belief->evidence->by_board[board]) > 0;
}

bool culprit_mark_odd_board(CulpritBelief *belief)
{
    const CulpritEvidence *evidence = belief->evidence;
    size_t n_pooled = 0;
    for (size_t board = 0; board < evidence->n_boards; board++)
        n_pooled += is_pooled(belief, board);
    if (n_pooled < 2)
        return false;

    size_t suspects[MOST_SUSPECTS + 1], oddest = NO_POINT;
    size_t n_suspects = list_suspects(belief, suspects);
    double to_beat =
        fit_without(belief, suspects, n_suspects, NO_POINT) + log(ODD_BAYES_FACTOR * n_pooled / 4);
    for (size_t board = 0; board < evidence->n_boards; board++) {
        if (!is_pooled(belief, board))
            continue;
        double fit = fit_without(belief, suspects, n_suspects, board);
        /* Of two boards that differ, either could be called odd: a bad one fails more. */
        if (counts_rate(evidence->by_board[board]) < counts_rate(belief->pooled))
            fit -= 1;
        if (fit > to_beat) {
            to_beat = fit;
            oddest = board;
        }
    }
    if (oddest != NO_POINT)
        belief->is_odd[oddest] = true;
    return oddest != NO_POINT;
}
