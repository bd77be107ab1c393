/* The posterior of a culprit search, computed afresh from the counts, which is exact on a calm
 * rig, and mixed with that of a rough rig. */
#pragma once
#include "stats/search/culprit/rough.h"

/* What is believed of one group of candidates. */
typedef struct {
    Counts after;      /* on the pooled boards */
    double odd_boards; /* log Bayes factor from the other boards, against no change */
    double mass;       /* the chance that it holds the culprit, if there is one */
    double calm;       /* the chance that the rig is calm, if it does */
    /* The rates on a calm rig if it does; unset where `mass` is 0. */
    CulpritSpread before_rate, after_rate;
} CulpritShare;

typedef struct {
    const CulpritEvidence *evidence;
    const RoughRig *rough; /* NULL: the rig is taken to be calm */
    double rough_offset;   /* added to its log likelihoods */
    /* By board: it seems to have rates of its own. The others are pooled. */
    bool *is_odd;
    Counts pooled;
    CulpritShare *shares; /* by group */
    size_t capacity;
    size_t top;                 /* the group with the most mass */
    size_t best_group;          /* the group of the likeliest candidate */
    size_t best;                /* that candidate */
    double log_change;          /* log Bayes factor for a change, against none */
    CulpritSpread steady_rate;  /* the rate on a calm rig if there is none */
    double steady_calm;         /* the chance that the rig is calm if there is none */
    double calm;                /* the same if there is one */
    double log_calm, log_rough; /* marginal likelihoods of all the runs, with the rig's prior */
} CulpritBelief;

/* BELIEF starts zeroed but for `rough`, and may be updated again and again. EVIDENCE must be
 * settled. */
void culprit_belief_update(CulpritBelief *belief, const CulpritEvidence *evidence);

/* Sets the chance of a calm rig back to its prior: runs in no known order say nothing of it. */
void culprit_belief_forget_rig(CulpritBelief *belief, const CulpritEvidence *evidence);
void culprit_belief_clear(CulpritBelief *belief);

/* Fits SHARE's rates to its `after`, out of ALL runs. Returns the log marginal likelihood. */
double culprit_fit_share(CulpritShare *share, const CulpritGroup *group, Counts all);

/* The distributions of the next failure rate on BOARD if the culprit is in GROUP, which may be
 * ROUGH_STEADY: by whether the board is flashed again, and by whether the commit has the culprit.
 */
void culprit_predict(const CulpritBelief *belief, size_t group, size_t board,
                     CulpritSpread rates[2][2]);

/* Whether GROUP has more mass than OTHER. Ties go by position, so that the order in which the
 * groups were made never matters. */
bool culprit_outweighs(const CulpritBelief *belief, size_t group, size_t other);

/* The sum of BY_BOARD over the pooled boards. */
Counts culprit_pool(const CulpritBelief *belief, const Counts *by_board);

/* What a fit of the pooled boards lacks to be one of all the runs: the log marginal likelihood of
 * the others, each at one rate. */
double culprit_odd_boards_alone(const CulpritBelief *belief);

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
