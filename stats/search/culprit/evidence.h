/* The runs of a culprit search, and the groups of candidates that they cannot tell apart.
 *
 * Candidates with the same tested descendants have the same before/after table, so all the
 * mathematics is done once per group. */
#pragma once
#include "stats/search/culprit/graph.h"

/* Everything recorded at one commit. */
typedef struct {
    size_t position;
    Counts total;
    Counts *by_board;
    Counts *unsettled; /* by board: not yet added to the groups */
    uint64_t set_aside, untestable;
    bool is_given_up; /* by the policy */
    bool splits_groups;
    bool is_enclosed; /* in a stretch that gave no result, between two commits given up for that */
} CulpritSite;

typedef struct {
    double weight;
    size_t split_from; /* the group that held its members before */
    size_t heaviest;   /* its likeliest member */
    bool on_old_side;  /* its members are ancestors of OLD, not of NEW */
    Counts *after;     /* by board: the runs of commits that have its members */
} CulpritGroup;

/* Neighbouring positions whose candidates all belong to one group. */
typedef struct {
    size_t start, end;
    size_t heaviest;
    size_t group;
} CulpritSegment;

typedef struct {
    CulpritHistory *history; /* borrowed */
    size_t n_boards;
    Counts *by_board;
    CulpritSite **site;   /* by position; NULL where nothing was recorded */
    GPtrArray *sites;     /* owns them */
    GPtrArray *unsettled; /* sites with runs that the groups lack */
    GArray *groups;       /* CulpritGroup */
    GArray *segments;     /* CulpritSegment, ascending */
    /* By position, the estimated chance that a commit can be run: 0 if it is known or presumed not
     * to. NULL while no commit has been untestable. */
    float *testable;
    size_t n_untestable;
    bool testable_is_stale;
} CulpritEvidence;

CulpritEvidence *culprit_evidence_new(CulpritHistory *history);
void culprit_evidence_free(CulpritEvidence *evidence);

void culprit_evidence_add_board(CulpritEvidence *evidence, size_t board);
void culprit_evidence_add(CulpritEvidence *evidence, size_t position, size_t board, Counts counts);
/* For every run: counts one that gave no result, and takes the policy's word on its commit. */
void culprit_evidence_note(CulpritEvidence *evidence, size_t position, Reading reading,
                           bool is_given_up);

/* Brings `groups` and `segments` up to date with what was added. */
void culprit_evidence_settle_runs(CulpritEvidence *evidence);
/* The same for `testable` too. */
void culprit_evidence_settle(CulpritEvidence *evidence);

/* NO_POINT if POSITION is no candidate. */
size_t culprit_group_of(const CulpritEvidence *evidence, size_t position);

bool culprit_site_is_untestable(const CulpritSite *site);

static inline CulpritGroup *culprit_group(const CulpritEvidence *evidence, size_t group)
{
    return &g_array_index(evidence->groups, CulpritGroup, group);
}

static inline double culprit_testable(const CulpritEvidence *evidence, size_t position)
{
    return evidence->testable ? evidence->testable[position] : 1;
}

static inline Counts culprit_counts_at(const CulpritEvidence *evidence, size_t position)
{
    return evidence->site[position] ? evidence->site[position]->total : (Counts){ 0 };
}
