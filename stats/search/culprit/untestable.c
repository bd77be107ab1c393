#include "stats/search/culprit/untestable.h"

/* A stretch is presumed broken throughout once it has been tried at this many even steps. */
#define TRIES_PER_STRETCH 24
/* The least chance that makes a commit worth trying in place of an end. */
#define WORTH_TRYING 0.4

/* Untestable commits with no tested commit between them. */
typedef struct {
    size_t first, last;
    size_t tries;
} UntestableSpan;

static UntestableSpan stretch_from(const CulpritEvidence *evidence, size_t first)
{
    UntestableSpan stretch = { first, first, 0 };
    for (size_t at = first; at < evidence->history->n; at++) {
        if (!evidence->site[at])
            continue;
        if (!culprit_site_is_untestable(evidence->site[at]))
            break;
        stretch.last = at;
        stretch.tries++;
    }
    return stretch;
}

/* Between two broken commits, the best hope is the middle of the widest gap. */
static void estimate_inside(const CulpritEvidence *evidence, UntestableSpan stretch, float *chance)
{
    double span = stretch.last - stretch.first;
    chance[stretch.first] = 0;
    for (size_t low = stretch.first, high = low + 1; high <= stretch.last; high++) {
        if (!evidence->site[high])
            continue;
        bool presumed = (high - low) * TRIES_PER_STRETCH <= span;
        for (size_t at = low + 1; at <= high; at++)
            chance[at] = presumed ? 0 : 2 * MIN(at - low, high - at) / (span * stretch.tries);
        low = high;
    }
}

/* A stretch tends to reach as far again as it is known to, but not past a commit that ran. */
static void estimate_beyond(const CulpritEvidence *evidence, UntestableSpan stretch, ptrdiff_t step,
                            float *chance)
{
    size_t edge = step > 0 ? stretch.last : stretch.first, n = evidence->history->n, room = 1;
    while (edge + step * room < n && !evidence->site[edge + step * room])
        room++;
    double span = stretch.last - stretch.first + 1;
    for (size_t distance = 1; distance < room; distance++)
        chance[edge + step * distance] =
            1 - (1 - (double)distance / room) * span / (span + distance);
}

float *culprit_estimate_testable(const CulpritEvidence *evidence)
{
    size_t n = evidence->history->n;
    float *chance = g_new(float, n);
    for (size_t at = 0; at < n; at++)
        chance[at] = 1;
    for (size_t at = 0; at < n; at++) {
        if (!evidence->site[at] || !culprit_site_is_untestable(evidence->site[at]))
            continue;
        UntestableSpan stretch = stretch_from(evidence, at);
        estimate_inside(evidence, stretch, chance);
        estimate_beyond(evidence, stretch, -1, chance);
        estimate_beyond(evidence, stretch, 1, chance);
        at = stretch.last;
    }
    /* The user named the ends, and so has probably run them. */
    if (!evidence->site[evidence->history->old_end])
        chance[evidence->history->old_end] = 1;
    if (!evidence->site[evidence->history->new_end])
        chance[evidence->history->new_end] = 1;
    return chance;
}

/* Walks the spine from FROM to just before STOP. */
static size_t stand_in(const CulpritEvidence *evidence, size_t from, size_t stop, ptrdiff_t step)
{
    size_t best = NO_POINT;
    double best_chance = 0;
    for (size_t at = from; at != stop && best_chance < WORTH_TRYING; at += step) {
        if (evidence->history->on_spine[at] && culprit_testable(evidence, at) > best_chance) {
            best = at;
            best_chance = culprit_testable(evidence, at);
        }
    }
    return best;
}

bool culprit_runnable_ends(const CulpritEvidence *evidence, size_t *old_end, size_t *new_end)
{
    const CulpritHistory *history = evidence->history;
    size_t lowest = history->old_end < history->new_end ? history->old_end + 1 : 0;
    *new_end = stand_in(evidence, history->new_end, lowest - 1, -1);
    *old_end = history->old_end;
    if (*new_end != NO_POINT && culprit_testable(evidence, *old_end) == 0)
        *old_end = stand_in(evidence, lowest, *new_end, 1);
    return *old_end != NO_POINT && *new_end != NO_POINT;
}
