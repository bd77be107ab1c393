#include "stats/search/lab_faults.h"

#include <glib.h>
#include <math.h>

enum { FAULTS_IN_A_ROW = 10, WINDOW = 30, FAULTS_IN_WINDOW = 20 };
enum { FEWEST_DOUBTS = 3, MOST_DOUBTS = 7 };

/* The chance that we accept of giving up on a commit that boots. */
static const double FALSE_BLAME = 0.001;

void lab_note(Lab *lab, const char *commit, bool commit_works, bool is_fault)
{
    lab->recent = lab->recent << 1 | is_fault;
    if (commit_works) {
        lab->runs++;
        lab->faults += is_fault;
    }
    if (commit == lab->doubted && commit_works) {
        /* They were the lab's after all. */
        lab->faults += lab->doubted_faults;
        lab->runs += lab->doubted_faults;
        lab->doubted = NULL;
    } else if (is_fault && !commit_works) {
        lab->doubted_faults = commit == lab->doubted ? lab->doubted_faults + 1 : 1;
        lab->doubted = commit;
    }
}

bool lab_is_broken(const Lab *lab)
{
    uint32_t row = (1U << FAULTS_IN_A_ROW) - 1;
    uint32_t window = (1U << WINDOW) - 1;
    return (lab->recent & row) == row ||
           __builtin_popcount(lab->recent & window) >= FAULTS_IN_WINDOW;
}

static bool is_in_doubt(const Lab *lab, const char *commit)
{
    double fault_rate = ((double)lab->faults + 1) / ((double)lab->runs + 2);
    double enough = CLAMP(ceil(log(FALSE_BLAME) / log(fault_rate)) - 1, FEWEST_DOUBTS, MOST_DOUBTS);
    return commit == lab->doubted && lab->doubted_faults >= enough;
}

bool lab_needs_control(const Lab *lab, const char *commit)
{
    return is_in_doubt(lab, commit) && (lab->recent & 1);
}

bool lab_blames_commit(Lab *lab, const char *commit)
{
    if (!is_in_doubt(lab, commit) || (lab->recent & 1))
        return false;
    lab->recent = 0;
    lab->doubted = NULL;
    return true;
}
