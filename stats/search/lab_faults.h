/* Tells a lab that has the odd fault from one that is broken, and both from a commit that will not
 * flash or boot. A lab fault is an iteration that aborted. No I/O. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* One worker's recent luck. Starts as zeros. Commits are interned ids. */
typedef struct {
    uint32_t recent;         /* a bit for each of the latest iterations; 1: a fault */
    uint64_t faults, runs;   /* at commits that are known to boot */
    const char *doubted;     /* the commit that has given nothing but faults... */
    unsigned doubted_faults; /* ...this many */
} Lab;

/* `commit_works`: some iteration of that commit, this one included, has got through. */
void lab_note(Lab *lab, const char *commit, bool commit_works, bool is_fault);

/* Whether faults dominate: the last ten iterations, or twenty of the last thirty. */
bool lab_is_broken(const Lab *lab);

/* Whether the commit has had more faults than this lab's luck explains, so that another commit
 * should be tried before it is tried again. */
bool lab_needs_control(const Lab *lab, const char *commit);

/* Whether a fault just now, after such a control went well, is the commit's doing. If so, the lab
 * is cleared of that commit's faults. */
bool lab_blames_commit(Lab *lab, const char *commit);
