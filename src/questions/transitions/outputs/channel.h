/* One step's outputs at the commits visited, sorted into states once their noise is masked. */
#pragma once
#include "src/questions/transitions/outputs/capture.h"
#include "src/questions/transitions/outputs/diff.h"
#include "src/questions/transitions/outputs/key_table.h"
#include "src/questions/transitions/outputs/wavering.h"
#include "stats/search/splits/transitions.h"

typedef struct {
    const char *fingerprint; /* interned */
    size_t commit;           /* the first that was seen in this state */
    uint64_t runs;
    uint64_t first_seen, last_seen; /* iteration numbers */
    /* Another state that differs only in times and durations, which may be noise that no two runs
     * of one commit have shown yet. */
    OutputState lookalike;
    bool empty, has_temporary_path;
} StateInfo;

/* Why a step or one of its parsed cases cannot be searched. Its texts are interned. */
typedef struct {
    enum { PROBLEM_UNSTABLE, PROBLEM_TOO_LARGE } kind;
    const char *case_name; /* NULL for a whole step */
    Capture runs[2];       /* that differ; or just the one that was too large */
    const char *states[2];
    OutputDiff diff;  /* only for an unstable step */
    uint64_t agreed;  /* runs of the commit before the one that differed */
    bool has_wavered; /* a value differed for a while, in the first runs of the ends */
} OutputProblem;

const char *problem_name(const OutputProblem *problem);

/* Whether the run that differed was the first of a new build, on the same board. */
bool problem_is_between_builds(const OutputProblem *problem);

typedef struct {
    const char *step, *name; /* interned; the name is the file, for a step that was made for one */
    Masks *masks;
    OutputProblem *problem;    /* NULL unless the channel was given up */
    GPtrArray *unstable_cases; /* of OutputProblem */
    GPtrArray *states;         /* of StateInfo, for the states from 1 */
    uint64_t revision;         /* rises whenever states are numbered afresh */
    bool varies_by_build;      /* two builds of one commit differed in more than their timings */
    bool doubts_masks;         /* the ends need WAVERING_RUNS each */

    /* Private. */
    Scrubber *scrubber;
    bool guards_changes;
    GHashTable *visits;
    GPtrArray *order;
    GArray
        *repeats; /* of Capture: sets of runs of one commit, with steady values yet to be learnt */
    GHashTable *by_fingerprint, *by_wording, *studied, *unstable_names;
    GPtrArray *fingerprints;
    KeyTable by_scrubbed, by_masked; /* from the hash of a text to its fingerprint, from 1 */
    Wavering *wavering;              /* NULL once the first masks are believed */
    GArray *end_runs[2];             /* of Capture, that it has yet to be given */
    size_t n_placed;
    unsigned unstable_rounds;
} Channel;

/* Borrows the scrubber. With `guards_changes`, it learns no mask that would hide a change between
 * steady outputs, and finds the step unstable instead. Reports of format 1 are read without. */
Channel *channel_new(const char *step, const char *name, Scrubber *scrubber, bool guards_changes);
void channel_free(Channel *channel);

/* Learns from a run that differs from an earlier one of its commit, or else finds it unstable.
 * A failed build stands only while no run of its commit has built. */
bool channel_add(Channel *channel, size_t commit, const Capture *capture, GError **error);

/* For each run of an end (0: old, 1: new), after channel_add(). `runs` is how often the end with
 * fewer has run. Doubts a mask that may come from an outage, and in the end gives the step up. */
bool channel_check_masks(Channel *channel, int side, const Capture *capture, uint64_t runs,
                         GError **error);

/* Whether the capture has the same output as the commit. It learns nothing from it. */
bool channel_matches(Channel *channel, size_t commit, const Capture *capture, bool *matches,
                     GError **error);

/* Whether the commit has run only on incremental builds, and this run of a clean one differs in
 * more than its timings. A failed build differs only if it `keeps_failing`. */
bool channel_seems_stale(Channel *channel, size_t commit, const Capture *clean, bool keeps_failing,
                         bool *is_stale, GError **error);

/* Brings the states up to date. The functions below need that. */
bool channel_settle(Channel *channel, GError **error);

/* STATE_UNKNOWN if it is untestable or was not visited. */
OutputState channel_state(const Channel *channel, size_t commit);
StateInfo *channel_state_info(const Channel *channel, OutputState state);

/* The run that stands for the commit; NULL if it was not visited. */
const Capture *channel_capture(const Channel *channel, size_t commit);

/* A capture's text as it was, and as it is compared. */
GString *capture_text(const Capture *capture, GError **error);
GString *channel_normalise(const Channel *channel, const Capture *capture, GError **error);

/* From each name to its result, for the normalised text of CAPTURE_CASES. */
GHashTable *cases_of_text(const GString *text);
