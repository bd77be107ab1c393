/* Tells noise from an outage, where a value varied in the first runs of the two ends. Noise goes on
 * varying. An outage gives one other value for a while, and a mask learnt from that would hide a
 * real change of the value. So would one learnt from a value that varies at one end alone. */
#pragma once
#include "src/questions/transitions/outputs/capture.h"

/* Runs of each end, after which a value that has not shown itself to be noise never will. */
enum { WAVERING_RUNS = 12 };

typedef struct Wavering Wavering;

Wavering *wavering_new(void);
void wavering_free(Wavering *wavering);

/* `side` is 0 for the old end and 1 for the new. The text is the capture's, once scrubbed. The
 * first run of each end comes before any second one. */
void wavering_add(Wavering *wavering, int side, const Capture *capture, const GString *text);

/* A value that did not vary as noise does, and whose mask may hide that the ends differ. */
typedef struct {
    uint64_t place;
    Capture runs[2]; /* of one end, with different values */
    uint64_t agreed; /* runs of that end before the second */
} Waver;

/* False if there is none. Unless `is_final`, it is also one that more runs might show to be so. */
bool wavering_find(const Wavering *wavering, bool is_final, Waver *found);

/* The lines of a text that have a value in that place. */
GString *waver_lines(const Waver *waver, const GString *text);
