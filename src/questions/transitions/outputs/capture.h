/* What one run of one target gave: the exit status and the text that make its fingerprint. */
#pragma once
#include "src/model/iteration.h"
#include "src/questions/transitions/outputs/masks.h"
#include "stats/search/run.h"

enum { OUTPUT_LIMIT_MIB = 32 };

/* The tests' output, or one part of the build's. */
typedef enum { PART_TESTS, PART_ERRORS, PART_WARNINGS, PART_STDERR } ComparedPart;

/* In the order of ComparedPart, from PART_ERRORS. */
#define BUILD_PARTS "errors|warnings|stderr"

/* Takes NULL, for PART_TESTS. */
ComparedPart compared_part_from_name(const char *name);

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
    bool is_clean;    /* its tree was built from nothing at this commit */
    Arrival arrival;  /* left for the caller to set */
    RunClock clock;
    const char *commit, *worktree, *board;
} Capture;

/* Whichever part is compared. */
bool capture_failed_to_build(const Capture *capture);

/* A Capture for each time that the step ran, with its text in `spool`. If the step did not run, one
 * says why. The iteration must have its logs. */
GArray *captures_take(const Iteration *iteration, const char *step, ComparedPart part, Spool *spool,
                      GError **error);

/* Hides what is known to come from the search itself, and what the user's patterns match. */
typedef struct Scrubber Scrubber;
Scrubber *scrubber_new(const json_t *patterns, GError **error);
void scrubber_free(Scrubber *scrubber);

void scrubber_apply(Scrubber *scrubber, const Capture *capture, GString *text);

/* Appends a MaskExample for each of the user's patterns, and each of its own that has matched. */
void scrubber_list(const Scrubber *scrubber, GArray *examples);
