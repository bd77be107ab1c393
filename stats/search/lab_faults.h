/* Tells a lab that has the odd fault from one that is broken, and both from a point that will not
 * flash or boot. A lab fault is an iteration that aborted. No I/O. */
#pragma once
#include "stats/search/graph.h"

#include <stdbool.h>

/* One worker's recent luck. */
typedef struct {
    uint32_t recent;         /* a bit for each of the latest iterations; 1: a fault */
    uint32_t unproven;       /* likewise; 1: at a point that had never got through */
    uint64_t faults, runs;   /* at points that are known to boot */
    size_t doubted;          /* the point that has given nothing but faults... */
    unsigned doubted_faults; /* ...this many */
} LabFaults;

static inline LabFaults lab_faults_start(void)
{
    return (LabFaults){ .doubted = NO_POINT };
}

/* `point_works`: some iteration of that point, this one included, has got through. */
void lab_note(LabFaults *lab, size_t point, bool point_works, bool is_fault);

/* Whether faults dominate: the last ten iterations, or twenty of the last thirty. */
bool lab_is_broken(const LabFaults *lab);

/* Whether the point has had more faults than this lab's luck explains, or the lab has had many in
 * a row, so that a point that works should be tried before this one, which never has. */
bool lab_needs_control(const LabFaults *lab, size_t point);

/* Whether a fault just now, after such a control went well, is the point's doing. If so, the lab
 * is cleared of that point's faults. */
bool lab_blames_point(LabFaults *lab, size_t point);
