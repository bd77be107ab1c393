/* What one run of one target gave: the exit status and the text that make its fingerprint. */
#pragma once
#include "src/model/iteration.h"
#include "src/questions/transitions/outputs/tokens.h"

enum { OUTPUT_LIMIT_MIB = 32 };

typedef enum { PROBE_TESTS, PROBE_ERRORS, PROBE_WARNINGS, PROBE_STDERR } Probe;

/* In the order of Probe, from PROBE_ERRORS. */
#define BUILD_PROBES "errors|warnings|stderr"

/* Takes NULL, for PROBE_TESTS. */
Probe probe_from_name(const char *name);

typedef enum {
    CAPTURE_UNTESTABLE,
    CAPTURE_NOT_BUILT, /* the text holds the build's errors, and is no part of the fingerprint */
    CAPTURE_OUTPUT,
    CAPTURE_CASES, /* a sorted line for each case: its name, a tab, and its result */
    CAPTURE_TOO_LARGE,
} CaptureKind;

/* The strings are interned. */
typedef struct {
    CaptureKind kind;
    const char *status; /* "exit 1", "does not build"... */
    Log text;
    uint64_t iteration;
    bool after_build; /* in the same iteration */
    RunClock clock;
    const char *commit, *worktree, *board;
} Capture;

/* Under any probe. */
bool capture_failed_to_build(const Capture *capture);

/* Appends a Capture for each time that the step ran, with its text in `spool`. If the step did not
 * run, one says why. The iteration must have its logs. */
bool captures_take(const Iteration *iteration, const char *step, Probe probe, Spool *spool,
                   GArray *captures, GError **error);

/* Hides what is known to come from the search itself, and what the user's patterns match. */
typedef struct Scrubber Scrubber;
Scrubber *scrubber_new(const json_t *patterns, GError **error);
void scrubber_free(Scrubber *scrubber);

void scrubber_apply(Scrubber *scrubber, const Capture *capture, GString *text);

/* An array of {kind}, for each that has matched. A pattern has "pattern" and "matched". */
json_t *scrubber_describe(const Scrubber *scrubber);
