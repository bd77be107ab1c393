/* Tells noise from an outage, where a value varied in the first runs of the two ends. Noise goes on
 * varying. An outage gives one other value for a while, and a mask learnt from that would hide a
 * real change of the value. */
#pragma once
#include "src/questions/transitions/outputs/capture.h"

/* Runs of each end, after which a value that has not shown itself to be noise never will. */
enum { WAVERING_RUNS = 12 };

typedef struct Wavering Wavering;

Wavering *wavering_new(void);
void wavering_free(Wavering *wavering);

/* `side` is 0 for the old end and 1 for the new. The text is the capture's, once scrubbed. */
void wavering_add(Wavering *wavering, int side, const Capture *capture, const GString *text);

/* A value that varied too little to be noise, and whose mask may hide that the ends differ. */
typedef struct {
    uint64_t place;
    Capture runs[2]; /* of one end, with different values */
    uint64_t agreed; /* runs of that end before the second */
} Waver;

/* False if there is none. */
bool wavering_find(const Wavering *wavering, Waver *found);

/* The lines of a text that have a value in that place. */
GString *waver_lines(const Waver *waver, const GString *text);
