/* Reads test results in any known format. Input streams through: memory follows the number of
 * distinct cases. Damaged input is a finding, never a GError. */
#pragma once
#include "src/base/spool.h"
#include "src/model/cases.h"
#include "src/model/iteration.h"
#include "src/model/verdict.h"

enum {
    RESULT_DEPTH_LIMIT = 200,    /* of nested suites */
    RESULT_LINE_LIMIT = 1 << 20, /* bytes; a longer line is read in pieces */
};

#define HOLDS_NO_RESULTS                                                                           \
    "holds no results in a known format (JUnit, NUnit or TRX XML, TAP, KTAP, go test -json, "      \
    "LTP's JSON, LAVA signals, or the output of a known benchmark tool)"

/* Why a sample has no number. */
#define RUN_FAILED_REASON "the run failed"

typedef struct {
    CaseSet *cases;
    char *fault; /* the first failure that belongs to no case, such as a bail-out; or NULL */
    char *unmasked_fault;       /* the same with its secrets, never to be kept or shown; or NULL */
    char *gap;                  /* the first sign that results are missing or damaged; or NULL */
    Measurements *measurements; /* every sample; or NULL */
    bool samples_are_runs;      /* each is of a process of its own, and is named "time:CASE" */
    bool has_case_times;        /* its times are those of tests, and not of benchmarks */
    bool wants_case_times;      /* set it first: JUnit's are as many as its cases */
} Results;

Results *results_new(void);
void results_free(Results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Results, results_free)

void results_add_all(Results *results, const Results *more);
void results_note_gap(Results *results, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* BAD on any failure, error or fault. Otherwise GOOD only if nothing is missing and a case passed,
 * else UNTESTABLE. `reason` is set to what the cases do not tell, or NULL. */
Verdict results_verdict(const Results *results, char **reason);

/* Bytes that can be read more than once: what `produce` delivers, or else the file at `path`, or
 * else a log. */
typedef struct {
    const char *name; /* for messages; may be NULL */
    const char *path;
    uint64_t offset, limit; /* the part of that file to read; a limit of 0 is none */
    Log log;
    bool (*produce)(void *producer, BytesFunc receive, void *context, GError **error);
    void *producer;
    const char *root; /* a folder to drop from names, so that all checkouts agree; may be NULL */
} ResultInput;

typedef struct Findings Findings;

typedef struct {
    const char *name;
    void *(*start)(Findings *findings);
    /* One of these two: raw blocks, or console lines. Neither fails. */
    BytesFunc read_block, read_line;
    void (*finish)(void *parser);
} ResultFormat;

/* Ends with NULL. */
extern const ResultFormat *const result_formats[];

/* In any letter case, and by other usual names such as "kunit". The error lists the formats. */
const ResultFormat *result_format_find(const char *name, GError **error);

/* Sets `format` to NULL if the input looks like none. Fails only if it cannot be read. */
bool result_format_recognise(const ResultInput *input, const ResultFormat **format, GError **error);

/* Of an input in no known format: whether its name says that it should hold results, and its
 * content does not show it to be something else. */
bool result_input_is_damaged(const ResultInput *input, const char *name);

/* The first few pages of the input. */
GString *result_input_start(const ResultInput *input);

/* A digest of the input's start and `suffix`. `is_stamped` is set if the start tells one run from
 * every other, as a time to a fraction of a second does, or enough measured durations. */
char *result_input_digest(const ResultInput *input, const char *suffix, bool *is_stamped);

/* Adds the input's cases to `results`. With no `format` it is recognised, and an input of none is a
 * gap. Fails only if it cannot be read. */
bool results_read(Results *results, const ResultFormat *format, const ResultInput *input,
                  GError **error);

bool result_input_read(const ResultInput *input, BytesFunc receive, void *context, GError **error);

/* Moves the cases to the step and judges it by them, and by the verdict that it already has. A
 * failure that `is_explained` by cases does not outlast them when a report leaves them out. */
void step_take_results(StepResult *step, Results *results, bool is_explained);
