#include "stats/search/lab_faults.h"

#include <glib.h>
#include <math.h>

enum { FAULTS_IN_A_ROW = 10, WINDOW = 30, FAULTS_IN_WINDOW = 20 };
enum { FEWEST_DOUBTS = 3, MOST_DOUBTS = 7 };

/* The chance that we accept of giving up on a point that boots. */
static const double FALSE_BLAME = 0.001;

void lab_note(LabFaults *lab, size_t point, bool point_works, bool is_fault)
{
    lab->recent = lab->recent << 1 | is_fault;
    lab->unproven = lab->unproven << 1 | !point_works;
    if (!is_fault) /* the lab works, so those points may be to blame */
        lab->recent &= ~lab->unproven;
    if (point_works) {
        lab->runs++;
        lab->faults += is_fault;
    }
    if (point == lab->doubted && point_works) {
        /* They were the lab's after all. */
        lab->faults += lab->doubted_faults;
        lab->runs += lab->doubted_faults;
        lab->doubted = NO_POINT;
    } else if (is_fault && !point_works) {
        lab->doubted_faults = point == lab->doubted ? lab->doubted_faults + 1 : 1;
        lab->doubted = point;
    }
}

bool lab_is_broken(const LabFaults *lab)
{
    uint32_t row = (1U << FAULTS_IN_A_ROW) - 1;
    uint32_t window = (1U << WINDOW) - 1;
    return (lab->recent & row) == row ||
           __builtin_popcount(lab->recent & window) >= FAULTS_IN_WINDOW;
}

static bool is_in_doubt(const LabFaults *lab, size_t point)
{
    double fault_rate = ((double)lab->faults + 1) / ((double)lab->runs + 2);
    double enough = CLAMP(ceil(log(FALSE_BLAME) / log(fault_rate)) - 1, FEWEST_DOUBTS, MOST_DOUBTS);
    return point == lab->doubted && lab->doubted_faults >= enough;
}

bool lab_needs_control(const LabFaults *lab, size_t point)
{
    uint32_t row = (1U << MOST_DOUBTS) - 1;
    return (is_in_doubt(lab, point) && (lab->recent & 1)) || (lab->recent & row) == row;
}

bool lab_blames_point(LabFaults *lab, size_t point)
{
    if (!is_in_doubt(lab, point) || (lab->recent & 1))
        return false;
    lab->recent = 0;
    lab->doubted = NO_POINT;
    return true;
}
