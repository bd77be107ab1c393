#include "stats/search/levels/review.h"

#include "stats/search/levels/offsets.h"

#include <math.h>

/* The shares of the allowed error for a named commit, and for what a range leaves out. */
static const double NAMING_ERROR = 0.4, RANGE_ERROR = 0.2;
/* The chances of a step above which a range stays listed, and a quiet stretch comes to be. */
static const double KEEPS_RANGE = 0.5, MAKES_RANGE = 0.9;

typedef struct {
    GArray *findings;
    const LevelStep *whole;
    const LevelOffsets *offsets;
    double error;
} Review;

static LevelFinding *finding_at(const GArray *findings, size_t index)
{
    return &g_array_index(findings, LevelFinding, index);
}

static void set_ends(const Review *review, LevelFinding *finding, size_t older, size_t newer)
{
    finding->older = older;
    finding->newer = newer;
    finding->before = level_step_value(review->whole, older);
    finding->after = level_step_value(review->whole, newer);
    finding->change = level_step_difference(review->whole, older, newer);
}

/* The array may be shared with the strategy's own finding. */
static void forget_suspects(LevelFinding *finding)
{
    level_finding_clear(finding);
    finding->suspects = g_array_new(false, false, sizeof(LevelSuspect));
}

static void make_quiet(LevelFinding *finding)
{
    finding->status = LEVEL_NO_CHANGE;
    forget_suspects(finding);
}

/* Each gap between commits that ran shares its chance of a step among its commits. */
static void make_range(const Review *review, LevelFinding *finding, size_t older, size_t newer)
{
    level_offsets_narrow(review->offsets, &older, &newer, 1 - RANGE_ERROR * review->error);
    set_ends(review, finding, older, newer);
    finding->status = LEVEL_BLURRED;
    finding->change_probability = level_offsets_step_chance(review->offsets, older, newer);
    forget_suspects(finding);
    for (size_t from = older, to = older + 1; to <= newer; to++) {
        if (!level_step_runs(review->whole, to))
            continue;
        double each = level_offsets_step_chance(review->offsets, from, to) / (double)(to - from);
        while (from < to)
            g_array_append_val(finding->suspects, ((LevelSuspect){ ++from, each }));
    }
    g_array_sort(finding->suspects, level_likeliest_first);
}

static bool is_quiet(const Review *review, size_t index)
{
    return index < review->findings->len &&
           finding_at(review->findings, index)->status == LEVEL_NO_CHANGE;
}

/* Its step may lie in the quiet stretches beside it, which then give up that part. */
static void widen(const Review *review, size_t index)
{
    LevelFinding *finding = finding_at(review->findings, index);
    size_t first = index, last = index;
    while (is_quiet(review, first - 1))
        first--;
    while (is_quiet(review, last + 1))
        last++;
    size_t older = finding_at(review->findings, first)->older;
    size_t newer = finding_at(review->findings, last)->newer;
    if (level_offsets_step_chance(review->offsets, older, newer) < KEEPS_RANGE) {
        make_quiet(finding);
        return;
    }
    make_range(review, finding, older, newer);
    for (size_t i = first; i <= last; i++) {
        LevelFinding *other = finding_at(review->findings, i);
        if (i < index)
            set_ends(review, other, MIN(other->older, finding->older),
                     MIN(other->newer, finding->older));
        if (i > index)
            set_ends(review, other, MAX(other->older, finding->newer),
                     MAX(other->newer, finding->newer));
    }
}

static bool matters(const Review *review, const LevelFinding *finding)
{
    return fabs(finding->after - finding->before) >
           review->whole->context->options.smallest_change * fabs(finding->before);
}

static void review_steps(const Review *review)
{
    for (size_t i = 0; i < review->findings->len; i++) {
        LevelFinding *finding = finding_at(review->findings, i);
        double chance = level_offsets_step_chance(review->offsets, finding->older, finding->newer);
        if ((finding->status == LEVEL_FOUND && chance < 1 - NAMING_ERROR * review->error) ||
            (finding->status == LEVEL_BLURRED && chance < MAKES_RANGE))
            widen(review, i);
    }
    for (size_t i = 0; i < review->findings->len; i++) {
        LevelFinding *finding = finding_at(review->findings, i);
        if (is_quiet(review, i) && matters(review, finding) &&
            level_offsets_step_chance(review->offsets, finding->older, finding->newer) >
                MAKES_RANGE)
            make_range(review, finding, finding->older, finding->newer);
    }
}

static bool is_vague(const LevelFinding *finding)
{
    return finding->status == LEVEL_BLURRED || finding->status == LEVEL_GRADUAL;
}

static void join_creeps(GArray *findings)
{
    for (size_t i = findings->len; i-- > 1;) {
        LevelFinding *later = finding_at(findings, i), *earlier = later - 1;
        if (!is_vague(earlier) || !is_vague(later) || earlier->newer != later->older ||
            (earlier->after > earlier->before) != (later->after > later->before))
            continue;
        earlier->status = LEVEL_GRADUAL;
        earlier->newer = later->newer;
        earlier->after = later->after;
        earlier->change = (Interval){ earlier->change.low + later->change.low,
                                      earlier->change.high + later->change.high };
        forget_suspects(earlier);
        g_array_remove_index(findings, i);
    }
}

void level_review(GArray *findings, const LevelStep *whole)
{
    const LevelContext *context = whole->context;
    if (!context->is_exact && context->search->graph->n_points > LEVEL_FEW_COMMITS) {
        g_autoptr(LevelOffsets) offsets = level_offsets_new(whole->posterior, 0, 0);
        review_steps(&(Review){ findings, whole, offsets, 1 - context->options.confidence });
        for (size_t i = 0; i < findings->len; i++) {
            LevelFinding *finding = finding_at(findings, i);
            finding->layout =
                level_offsets_spread(offsets) * level_step_noise(whole, finding->before);
        }
    }
    join_creeps(findings);
}
