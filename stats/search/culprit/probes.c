/* Each of 64 quantiles of the posterior gets a bit, and one pass hands the bits down the history.
 * A commit's bits then tell how much of the posterior it has, whatever the shape of the graph. */
#include "stats/search/culprit/probes.h"

#include "stats/search/culprit/untestable.h"

#include <math.h>
#include <stdlib.h>

#define SAMPLES 64
#define SAMPLES_PER_LEVEL 4
#define LEVELS (SAMPLES / SAMPLES_PER_LEVEL + 1)
#define HALF (SAMPLES / 2)
/* Below this mass in the top group, its rivals are well served by the levels. */
#define BOUNDS_MASS 0.5

void culprit_add_probe(CulpritProbes *probes, const CulpritEvidence *evidence, size_t position)
{
    if (position == NO_POINT || culprit_testable(evidence, position) == 0)
        return;
    for (size_t i = 0; i < probes->count; i++)
        if (probes->position[i] == position)
            return;
    if (probes->count < CULPRIT_MOST_PROBES)
        probes->position[probes->count++] = position;
}

static bool bounds_span(const CulpritEvidence *evidence, size_t position)
{
    return evidence->history->on_spine[position] && culprit_testable(evidence, position) == 1;
}

/* The bits of each position in SPAN, which is set to cover the SAMPLES and their neighbours. */
static uint64_t *inherit_samples(const CulpritEvidence *evidence, const size_t *samples,
                                 CulpritRange *span)
{
    size_t first = samples[0], last = samples[0];
    for (size_t i = 1; i < SAMPLES; i++) {
        first = MIN(first, samples[i]);
        last = MAX(last, samples[i]);
    }
    while (last + 1 < evidence->history->n && !bounds_span(evidence, last))
        last++;
    *span = (CulpritRange){ first, last + 1 };
    uint64_t *masks = g_new0(uint64_t, span->end - span->start);
    for (size_t i = 0; i < SAMPLES; i++)
        masks[samples[i] - first] |= UINT64_C(1) << i;
    culprit_inherit_bits(evidence->history, *span, masks);
    return masks;
}

typedef struct {
    size_t position;
    double merit;
} Pick;

#define NO_PICK ((Pick){ NO_POINT, 0 })

static void offer(Pick *pick, size_t position, double merit)
{
    if (merit > pick->merit)
        *pick = (Pick){ position, merit };
}

static void add_levels(const CulpritBelief *belief, CulpritProbes *probes)
{
    const CulpritEvidence *evidence = belief->evidence;
    size_t samples[SAMPLES];
    if (!culprit_quantiles(belief, (CulpritSource){ NO_POINT, true }, SAMPLES, samples))
        return;
    CulpritRange span;
    g_autofree uint64_t *masks = inherit_samples(evidence, samples, &span);
    Pick picks[LEVELS];
    for (int level = 0; level < LEVELS; level++)
        picks[level] = NO_PICK;
    uint64_t previous = 0;
    for (size_t at = span.start; at < span.end; at++) {
        uint64_t mask = masks[at - span.start];
        /* A commit that already has runs makes no new group, which keeps the search quick. */
        bool known = evidence->site[at] != NULL;
        if ((mask == previous && !known && !evidence->testable) || mask == 0 || mask == UINT64_MAX)
            continue;
        previous = mask;
        int held = __builtin_popcountll(mask);
        int level = (held + SAMPLES_PER_LEVEL / 2) / SAMPLES_PER_LEVEL;
        double off_level = abs(held - level * SAMPLES_PER_LEVEL);
        offer(&picks[level], at,
              culprit_testable(evidence, at) * (1 - 0.01 * off_level + 0.03 * known));
    }
    for (int level = 0; level < LEVELS; level++)
        culprit_add_probe(probes, evidence, picks[level].position);
}

/* From the first member of GROUP to its last. */
static CulpritRange extent_of(const CulpritEvidence *evidence, size_t group)
{
    CulpritRange extent = { NO_POINT, 0 };
    for (size_t i = 0; i < evidence->segments->len; i++) {
        CulpritSegment segment = g_array_index(evidence->segments, CulpritSegment, i);
        if (segment.group == group)
            extent = (CulpritRange){ MIN(extent.start, segment.start), segment.end };
    }
    while (evidence->history->weight[extent.start] == 0)
        extent.start++;
    while (evidence->history->weight[extent.end - 1] == 0)
        extent.end--;
    return extent;
}

CulpritBounds culprit_bounds(const CulpritBelief *belief, size_t group)
{
    const CulpritEvidence *evidence = belief->evidence;
    size_t samples[SAMPLES];
    CulpritRange top = extent_of(evidence, group), span;
    for (size_t i = 0; i < SAMPLES; i++)
        samples[i] = top.start;
    culprit_quantiles(belief, (CulpritSource){ group, false }, HALF - 2, samples + 1);
    samples[HALF - 1] = top.end - 1;
    culprit_quantiles(belief, (CulpritSource){ group, true }, HALF, samples + HALF);

    g_autofree uint64_t *masks = inherit_samples(evidence, samples, &span);
    Pick before = NO_PICK, inside = NO_PICK, after = NO_PICK;
    for (size_t at = span.start; at < span.end; at++) {
        uint32_t of_top = masks[at - span.start], of_rivals = masks[at - span.start] >> HALF;
        double chance = culprit_testable(evidence, at);
        if (of_top == 0) {
            /* Of equals, the latest. */
            offer(&before, at, chance * __builtin_popcount(of_rivals) * (1 + 1e-9 * at));
        } else if (of_top == UINT32_MAX) {
            offer(&after, at, chance * __builtin_popcount(~of_rivals));
        } else {
            size_t depth = at + 1 < top.end ? MIN(at + 1 - top.start, top.end - 1 - at) : 1;
            offer(&inside, at, chance * depth);
        }
    }
    return (CulpritBounds){ before.position, inside.position, after.position };
}

size_t culprit_alike(const CulpritEvidence *evidence, size_t one, size_t another)
{
    g_autofree uint64_t *has_one = culprit_descendants(evidence->history, one);
    g_autofree uint64_t *has_another = culprit_descendants(evidence->history, another);
    Pick pick = NO_PICK;
    for (size_t at = 0; at < evidence->history->n; at++)
        if (has_one[at] == has_another[at])
            offer(&pick, at, culprit_testable(evidence, at));
    return pick.position;
}

/* The commit with the fewest runs: it may have been left before it had settled its question. */
static size_t least_run(const CulpritEvidence *evidence)
{
    Pick pick = NO_PICK;
    for (size_t i = 0; i < evidence->sites->len; i++) {
        const CulpritSite *site = evidence->sites->pdata[i];
        if (!culprit_site_is_untestable(site))
            offer(&pick, site->position, 1.0 / (1 + counts_total(site->total)));
    }
    return pick.position;
}

/* The latest testable commit that both ends have. Only it tells a change on OLD's side of a fork
 * from the opposite change on NEW's. */
static size_t common_base(const CulpritEvidence *evidence)
{
    CulpritHistory *history = evidence->history;
    if (history->old_end < history->new_end)
        return NO_POINT;
    const GArray *ranges = culprit_ancestors(history, history->old_end);
    for (size_t i = ranges->len; i-- > 0;) {
        CulpritRange range = g_array_index(ranges, CulpritRange, i);
        for (size_t at = MIN(range.end, history->new_end + 1); at-- > range.start;)
            if (culprit_testable(evidence, at) > 0)
                return at;
    }
    return NO_POINT;
}

void culprit_list_probes(const CulpritBelief *belief, CulpritProbes *probes)
{
    const CulpritEvidence *evidence = belief->evidence;
    add_levels(belief, probes);
    if (belief->shares[belief->top].mass > BOUNDS_MASS) {
        CulpritBounds bounds = culprit_bounds(belief, belief->top);
        culprit_add_probe(probes, evidence, bounds.before);
        culprit_add_probe(probes, evidence, bounds.inside);
        culprit_add_probe(probes, evidence, bounds.after);
    }
    culprit_add_probe(probes, evidence, common_base(evidence));
    if (evidence->n_untestable)
        culprit_add_probe(probes, evidence, least_run(evidence));
    size_t old_end, new_end;
    if (culprit_runnable_ends(evidence, &old_end, &new_end)) {
        culprit_add_probe(probes, evidence, new_end);
        culprit_add_probe(probes, evidence, old_end);
    }
}

int culprit_side_of(const CulpritBelief *belief, size_t position)
{
    return culprit_ranges_hold(culprit_ancestors(belief->evidence->history, position),
                               belief->best);
}

size_t culprit_nearest_on(const CulpritBelief *belief, int side)
{
    const CulpritEvidence *evidence = belief->evidence;
    g_autofree uint64_t *has_best = culprit_descendants(evidence->history, belief->best);
    Pick pick = NO_PICK;
    for (size_t at = 0; at < evidence->history->n; at++) {
        /* A commit that has run shows that it can. */
        bool has_run = counts_total(culprit_counts_at(evidence, at)) > 0;
        if ((has_best[at] != 0) == side && culprit_testable(evidence, at) > 0)
            offer(&pick, at, has_run + 1 / (1 + fabs((double)at - (double)belief->best)));
    }
    return pick.position;
}
