/* The answer of `diverge`, from its report alone. */
#pragma once
#include "reports/file/report.h"
#include "stats/search/inputs/trace_compare.h"

/* One case in a record's "results": a letter for its kind, upper-case if it is new, and then '!'
 * if it is costly. */
typedef struct {
    CaseKind kind;
    bool is_new, is_costly;
} CaseResult;

void case_result_append(GString *results, CaseResult result);

/* Moves past one case. False at the end, or at anything else. */
bool case_result_read(const char **results, CaseResult *result);

typedef enum {
    DIVERGE_MISMATCH,
    DIVERGE_SAME,
    DIVERGE_SAVED,            /* there was one version, and its cases are now a suite */
    DIVERGE_NONDETERMINISTIC, /* no verdict, from here on */
    DIVERGE_UNFINISHED,
    DIVERGE_OPAQUE,
    DIVERGE_FAILING,
    DIVERGE_UNREACHED,
    DIVERGE_UNCOVERED, /* a changed line was not tested */
    DIVERGE_UNCHECKED, /* one of several functions could not be called */
} DivergeOutcome;

extern const char *const diverge_outcome_names[];

/* What one side did with an example's input. */
typedef struct {
    const json_t *values, *points; /* for the two functions below */
    int64_t omitted, length;       /* values before those lists, and in the whole trace */
    const char *arguments;         /* at the first difference; may be NULL */
    const char *stack;             /* there: "inner < outer"; may be empty */
    CallEnding ending;
    const char *detail;  /* of the ending */
    const char *effects; /* a line for each */
} ExampleTrace;

/* The first case of a kind, shrunk. */
typedef struct {
    CaseKind kind; /* always a mismatch; it means nothing if `unsteady` is set */
    const char *call;
    const char *unsteady; /* "old" or "new" if the traces are two runs of that version; else NULL */
    bool has_position;    /* false if only the endings differ */
    int64_t position;     /* of the first difference */
    ExampleTrace traces[SIDES];
    double tolerance;
    bool must_be_equal; /* false with --compare or --compare-with */
} DivergeExample;

/* Both count from the start of the whole trace, and give "" for what was not kept. */
const char *example_value(const ExampleTrace *trace, int64_t position);
const char *example_point(const ExampleTrace *trace, int64_t position);

/* Points that are compared with each other. */
typedef struct {
    const char *old, *new; /* "12:Sum,14:Sum" */
    uint64_t mismatches;
} PointGroup;

/* It borrows from the report. */
typedef struct DivergeAnswer {
    const Report *report;
    json_t *header; /* the report's, or a part's own */
    DivergeOutcome outcome;
    const char *function, *old, *new; /* `new` is NULL if there is only one version */
    int64_t seed;
    double seconds;
    bool inputs_used_up;
    uint64_t cases, reached, mismatches, saved, kinds[CASE_KINDS];
    /* Of the cases that agree: */
    uint64_t raised, raised_later, crashed, cut, opaque;
    int64_t changed_lines; /* in reach, in both versions; -1 if they were not measured */
    const json_t
        *missed_lines;  /* those not tested: each has "version", "file", "line" and "reason" */
    const char *unseen; /* an effect that was not compared; or NULL */
    const char *error;  /* why it is unchecked */
    struct DivergeAnswer *parts; /* one for each function, if there are several */
    size_t n_parts;
    PointGroup *groups;
    DivergeExample *examples;
    size_t n_groups, n_examples;
    json_t *stored_examples; /* the same, as the report has them */
    GStringChunk *texts;     /* holds those that are not the report's */
} DivergeAnswer;

DivergeAnswer diverge_answer(const Report *report);
void diverge_answer_clear(DivergeAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DivergeAnswer, diverge_answer_clear)

/* The latest record of type "part" with that index; else NULL. */
const json_t *diverge_part_record(const Report *report, int part);

/* Of a DivergeAnswer. */
json_t *diverge_answer_to_json(const void *answer);
