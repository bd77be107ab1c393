/* One step's outputs at the commits visited, sorted into states once their noise is masked. */
#pragma once
#include "src/questions/transitions/outputs/capture.h"
#include "src/questions/transitions/outputs/masks.h"
#include "stats/search/splits/transitions.h"

typedef struct {
    const char *fingerprint;
    size_t commit; /* the first that was seen in this state */
    uint64_t runs;
    uint64_t first_seen, last_seen; /* iteration numbers */
    /* Another state that differs only in times and durations, which may be noise that no two runs
     * of one commit have shown yet. */
    OutputState twin;
    bool empty, has_temporary_path;
} StateInfo;

typedef struct {
    const char *step, *name; /* interned; the name is the file, for a step that was made for one */
    Masks *masks;
    /* Why the channel was given up: {"reason", "commit"}, and for "unstable" the two states and
     * their "diff". NULL while it is sound. */
    json_t *problem;
    json_t *unstable_cases; /* the same for each parsed case that was, by name */
    uint64_t revision;      /* rises whenever states are numbered afresh */

    /* Private. */
    Scrubber *scrubber;
    GHashTable *visits;
    GPtrArray *order;
    GPtrArray *states;
    GHashTable *by_fingerprint, *by_wording, *studied;
    size_t n_placed;
    unsigned upsets;
} Channel;

/* Borrows the scrubber. */
Channel *channel_new(const char *step, const char *name, Scrubber *scrubber);
void channel_free(Channel *channel);

/* Learns from a run that differs from an earlier one of its commit, or else finds it unstable.
 * A failed build stands only while no run of its commit has built. */
bool channel_add(Channel *channel, size_t commit, const Capture *capture, GError **error);

/* Brings the states up to date. The functions below need that. */
bool channel_settle(Channel *channel, GError **error);

/* STATE_UNKNOWN if it is untestable or was not visited. */
OutputState channel_state(const Channel *channel, size_t commit);
const StateInfo *channel_state_info(const Channel *channel, OutputState state);
size_t channel_state_count(const Channel *channel);

/* The run that stands for the commit; NULL if it was not visited. */
const Capture *channel_capture(const Channel *channel, size_t commit);

/* A capture's text as it was, and as it is compared. */
GString *capture_text(const Capture *capture, GError **error);
GString *channel_normalise(const Channel *channel, const Capture *capture, GError **error);

/* From each name to its result, for the normalised text of CAPTURE_CASES. */
GHashTable *cases_of_text(const GString *text);
