/* The runs of a noisy test along a line of commits, and the changes of failure rate they show.
 * Each visit counts for less once the rig is seen to be unsteady: see visits.h. */
#pragma once
#include "stats/search/changes/chain.h"
#include "stats/search/changes/visits.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    size_t n_commits;       /* at least 2 */
    size_t n_boards;        /* rigs that may differ in failure rate; at least 1 */
    double alpha;           /* accepted chance that a search names a wrong commit */
    double smallest_change; /* a difference of rates this large is followed up */
    bool confirms;          /* false for a report of format 1, which takes the rig as steady */
} RateQuestion;

typedef struct {
    RateLink link;
    Counts *boards;
    uint64_t *in_blocks; /* by board: how many of those runs were for a confirmation */
    GArray *visits;      /* of RateVisit, with those that were dropped */
    bool is_untestable;
    bool only_clean; /* its clean builds contradicted its incremental ones, which were dropped */
    bool stale;      /* the link lags behind the counts */
} RateCommit;

typedef struct {
    RateQuestion question;
    RateCommit **commits;  /* NULL where nothing ran */
    GPtrArray *tried;      /* the others, in order */
    GArray *results;       /* of SearchRun: the passes and failures, in order */
    bool *retired;         /* per board */
    bool has_result;       /* a pass or a failure */
    double correlation;    /* between the runs of a visit, as last weighed */
    bool is_unsteady;      /* there is such a correlation, or failures come in streaks */
    bool has_dropped_runs; /* some commit's clean builds contradicted its incremental ones */
    bool only_clean;       /* so many did that no incremental build counts */
} RateEvidence;

RateEvidence *rate_evidence_new(const RateQuestion *question);
void rate_evidence_free(RateEvidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RateEvidence, rate_evidence_free)

/* `is_untestable` is the policy's word on the run's commit. */
void rate_evidence_add(RateEvidence *evidence, const SearchRun *run, bool is_untestable);

/* A commit's rate is the mean over the boards, so it counts once each of them has run it, and a
 * bad board raises all rates alike. A retired board is left out of that mean. */
void rate_evidence_retire(RateEvidence *evidence, size_t board, bool retired);

/* Drops a commit's runs of incremental builds, and ignores later ones, if its clean builds
 * contradict them. While the builds seem stale, it does so for all: that ends if further clean
 * runs show that the rig was the cause. */
void rate_evidence_check_builds(RateEvidence *evidence, size_t commit);
bool rate_evidence_needs_clean(const RateEvidence *evidence, size_t commit);

/* Whether two commits are clearly contradicted in that way, by all their clean runs so far. */
bool rate_evidence_builds_seem_stale(const RateEvidence *evidence);

/* Over all boards. Takes NULL. */
Counts rate_commit_counts(const RateEvidence *evidence, const RateCommit *commit);

typedef struct {
    size_t older, newer; /* neighbours if `located`; else the change lies between them */
    size_t first, last;  /* `before` holds the runs of first..older, `after` of newer..last */
    Counts before, after;
    double probability;
    double p;          /* Fisher's test, stratified by board */
    double p_adjusted; /* for the number of commits that could have been named */
    bool located;
} RateChange;

/* Neighbouring links `first` to `last`, between which a large change may hide. */
typedef struct {
    size_t first, last;
} RateDoubt;

typedef struct {
    GPtrArray *links; /* of RateLink, borrowed until the evidence changes */
    GArray *changes;  /* of RateChange: the significant ones, in order */
    GArray *doubts;   /* of RateDoubt: where more runs would help */
} RateFindings;

/* rate_chain_solve() with the question's priors, for an array of RateLink. */
void rate_links_solve(const RateQuestion *question, const GPtrArray *links, bool is_unsteady);

RateFindings *rate_evidence_weigh(RateEvidence *evidence);
/* Whether the step from its parent to that commit lies within a significant change. */
bool rate_findings_cover(const RateFindings *findings, size_t commit);

void rate_findings_free(RateFindings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RateFindings, rate_findings_free)
