/* The posterior of a culprit search, computed afresh from the counts. */
#pragma once
#include "stats/search/culprit/rates.h"

/* What is believed of one group of candidates. */
typedef struct {
    Counts after;      /* on the pooled boards */
    double odd_boards; /* log Bayes factor from the other boards, against no change */
    double mass;       /* the chance that it holds the culprit, if there is one */
    /* The rates if it does; unset where `mass` is 0. */
    CulpritSpread before_rate, after_rate;
} CulpritShare;

typedef struct {
    const CulpritEvidence *evidence;
    /* By board: it seems to have rates of its own. The others are pooled. */
    bool *is_odd;
    Counts pooled;
    CulpritShare *shares; /* by group */
    size_t capacity;
    size_t top;                /* the group with the most mass */
    size_t best_group;         /* the group of the likeliest candidate */
    size_t best;               /* that candidate */
    double log_change;         /* log Bayes factor for a change, against none */
    CulpritSpread steady_rate; /* the rate if there is none */
} CulpritBelief;

/* BELIEF starts zeroed and may be updated again and again. EVIDENCE must be settled. */
void culprit_belief_update(CulpritBelief *belief, const CulpritEvidence *evidence);
void culprit_belief_clear(CulpritBelief *belief);

/* Fits SHARE's rates to its `after`, out of ALL runs. Returns the log marginal likelihood. */
double culprit_fit_share(CulpritShare *share, const CulpritGroup *group, Counts all);

/* Whether GROUP has more mass than OTHER. Ties go by position, so that the order in which the
 * groups were made never matters. */
bool culprit_outweighs(const CulpritBelief *belief, size_t group, size_t other);

/* Whether both rows of GROUP's table have passes and failures. */
bool culprit_is_noisy(const CulpritBelief *belief, size_t group);

/* The sum of BY_BOARD over the pooled boards. */
Counts culprit_pool(const CulpritBelief *belief, const Counts *by_board);

/* The posterior of POSITION, a member of GROUP. */
double culprit_probability(const CulpritBelief *belief, size_t group, size_t position);

/* The posterior's entropy over candidates, in nats, taking the members of a group as equal. */
double culprit_entropy(const CulpritBelief *belief);

/* A part of the posterior: one group, or all but one. */
typedef struct {
    size_t group;
    bool all_but;
} CulpritSource;

/* Puts COUNT ascending, evenly spaced quantiles of the posterior in POSITIONS. False if SOURCE has
 * no mass. */
bool culprit_quantiles(const CulpritBelief *belief, CulpritSource source, size_t count,
                       size_t *positions);
