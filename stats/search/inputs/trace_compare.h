/* Finds where the traces of two versions part ways. No I/O. */
#pragma once
#include "stats/search/inputs/trace.h"

typedef enum { OLD, NEW, SIDES } TraceSide;

extern const char *const side_names[SIDES];

enum { MAX_POINTS = 64 }; /* in each version */

/* Points that are paired, directly or through others, form a group. Each group's values are
 * compared in the order they came, apart from those of other groups. With no points, the result
 * is point 0. */
typedef struct {
    unsigned n_groups;
    unsigned group_of[SIDES][MAX_POINTS];
    guint64 partners[MAX_POINTS]; /* for each old point, a bit for each new one paired with it */
} PointPairing;

/* Sets the groups from the partners, numbered by their first old point. */
void point_pairing_find_groups(PointPairing *pairing);

typedef enum {
    CASE_SAME,
    CASE_UNREACHED, /* no difference, and no point was reached */
    CASE_STOPPED,   /* both versions ran out of time or memory */
    CASE_NONDETERMINISTIC,
    CASE_VALUE, /* mismatches, from here on */
    CASE_OLD_LONGER,
    CASE_NEW_LONGER,
    CASE_OLD_EMPTY,
    CASE_NEW_EMPTY,
    CASE_EXCEPTION,
    CASE_OLD_CRASH,
    CASE_NEW_CRASH,
    CASE_OLD_TIMEOUT,
    CASE_NEW_TIMEOUT,
    CASE_EFFECT, /* the results agree, but not what else the calls did */
    CASE_KINDS,
} CaseKind;

extern const char *const case_kind_names[CASE_KINDS];

static inline bool case_is_mismatch(CaseKind kind)
{
    return kind >= CASE_VALUE;
}

/* How each new value must stand to the old one. */
typedef enum {
    MUST_EQUAL,
    MUST_BE_LESS,
    MUST_BE_GREATER,
    MUST_BE_AT_MOST,
    MUST_BE_AT_LEAST
} ValueRelation;

typedef struct {
    PointPairing pairing;
    ValueRelation must;
    double tolerance;
    bool ignores_effects;   /* as a suite that holds none must */
    bool has_guessed_types; /* then two failures are alike if both may come of the guess */
    /* If set, it judges each group's values as a whole, in place of `must`. */
    bool (*accepts)(GPtrArray *const values[SIDES], void *context);
    void *context;
} TraceRules;

typedef struct {
    CaseKind kind;
    unsigned group;           /* where the first difference is */
    unsigned position;        /* among that group's values */
    guint64 groups_differing; /* a bit for each */
} Difference;

Difference trace_compare(const TraceRules *rules, const Trace *old, const Trace *new);

/* Two crashes are alike whatever their causes. */
bool trace_endings_differ(const Trace *old, const Trace *new, double tolerance);

/* What the first aside that differs is about, to free; else NULL. */
char *trace_differing_aside(const Trace *old, const Trace *new);

/* Compares two runs of one version: CASE_NONDETERMINISTIC if they differ. */
Difference trace_compare_runs(const TraceRules *rules, TraceSide side, const Trace *first,
                              const Trace *second);

/* The indices, as unsigned, of a group's values in the trace. */
GArray *trace_select(const PointPairing *pairing, TraceSide side, unsigned group,
                     const Trace *trace);
