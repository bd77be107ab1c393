#include "stats/search/levels/finding.h"

#include "stats/search/levels/offsets.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* The share of the allowed error that the list of suspects takes. */
static const double LIST_ERROR = 0.4;
/* The share for a step that is larger than "no change" allows. */
static const double UNSEEN_ERROR = 0.4;
/* A commit between equal ends is unlike them beyond so many standard errors, and that much noise.
 */
static const double STRAY_ERRORS = 4.5, STRAY_NOISE = 1.5;
/* And beyond so many times the spread of the offsets. */
static const double STRAY_OFFSETS = 5;
static const double LIKELY_LAYOUT = 0.9, UNLIKELY_CALM = 0.02;

double level_step_value(const LevelStep *step, size_t point)
{
    const LevelPosterior *posterior = step->posterior;
    const LevelSite *site = level_site(posterior, level_step_position(step, point));
    if (!site || step->context->is_exact)
        return site ? site->first : NAN;
    return level_values_restore(&posterior->values, level_of(posterior, site->position));
}

Interval level_step_difference(const LevelStep *step, size_t older, size_t newer)
{
    const LevelPosterior *posterior = step->posterior;
    double before = level_step_value(step, older), change = level_step_value(step, newer) - before;
    if (isnan(change) || step->context->is_exact)
        return (Interval){ change, change };
    size_t from = level_step_position(step, older), to = level_step_position(step, newer);
    double margin =
        level_error(posterior, from, to) *
        gsl_cdf_tdist_Qinv((1 - step->context->options.confidence) / 2,
                           (double)MAX(posterior->values.all->len - posterior->sites->len, 1));
    /* On a scale of logarithms, the error of a difference is mostly that of the higher level. */
    double level = level_of(posterior, change > 0 ? to : from);
    double low = level_values_restore(&posterior->values, level - margin),
           high = level_values_restore(&posterior->values, level + margin), after = before + change;
    return change > 0 ? (Interval){ low - before, high - before }
                      : (Interval){ after - high, after - low };
}

int level_likeliest_first(const void *a, const void *b)
{
    const LevelSuspect *one = a, *other = b;
    if (one->probability != other->probability)
        return one->probability < other->probability ? 1 : -1;
    return (one->point > other->point) - (one->point < other->point);
}

static void list_suspects(const LevelStep *step, GArray *suspects)
{
    const CulpritBelief *belief = &step->posterior->belief;
    for (size_t i = 0; i < belief->evidence->segments->len; i++) {
        CulpritSegment segment = g_array_index(belief->evidence->segments, CulpritSegment, i);
        for (size_t at = segment.start; at < segment.end; at++) {
            LevelSuspect suspect = { level_step_point(step, at),
                                     culprit_probability(belief, segment.group, at) };
            if (suspect.probability > 0)
                g_array_append_val(suspects, suspect);
        }
    }
    g_array_sort(suspects, level_likeliest_first);
    const LevelSuspect *all = (const void *)suspects->data;
    double wanted = 1 - LIST_ERROR * (1 - step->context->options.confidence), held = 0;
    size_t count = 0;
    while (count < suspects->len &&
           (held < wanted || all[count].probability == all[count - 1].probability))
        held += all[count++].probability;
    g_array_set_size(suspects, step->status == LEVEL_FOUND ? 1 : count);
}

/* The nearest sites that have none of the suspects, and all of them. */
static void bracket(const LevelStep *step, LevelFinding *finding)
{
    const LevelPosterior *posterior = step->posterior;
    size_t first = NO_POINT, last = 0;
    for (size_t i = 0; i < finding->suspects->len; i++) {
        size_t position =
            level_step_position(step, g_array_index(finding->suspects, LevelSuspect, i).point);
        first = MIN(first, position);
        last = MAX(last, position);
    }
    size_t older = step->ends[0], newer = step->ends[1];
    for (size_t i = 0; i < posterior->sites->len; i++) {
        size_t at = g_array_index(posterior->sites, LevelSite, i).position;
        if (!posterior->evidence->history->on_spine[at])
            continue;
        older = at < first && at > older ? at : older;
        newer = at >= last && at < newer ? at : newer;
    }
    finding->older = level_step_point(step, older);
    finding->newer = level_step_point(step, newer);
}

/* In units of the noise. A change that was undone does not count as offsets. */
static double plain_offsets(const LevelStep *step)
{
    if (step->context->is_exact)
        return 0;
    g_autoptr(LevelOffsets) offsets = level_offsets_new(step->posterior, 0, 0);
    return level_offsets_spread(offsets);
}

static size_t find_stray(const LevelStep *step)
{
    const LevelPosterior *posterior = step->posterior;
    double old = level_site(posterior, step->ends[0])->first;
    double farthest = step->context->options.smallest_change * fabs(old);
    double least = posterior->noise * fmax(STRAY_NOISE, STRAY_OFFSETS * plain_offsets(step));
    size_t stray = NO_POINT;
    for (size_t i = 0; i < posterior->sites->len; i++) {
        size_t at = g_array_index(posterior->sites, LevelSite, i).position;
        double distance = INFINITY;
        for (int side = 0; side < 2; side++) {
            size_t end = step->ends[side];
            bool is_plain = step->context->is_exact ||
                            (level_step_runs(step, at) >= 3 &&
                             fabs(level_of(posterior, at) - level_of(posterior, end)) >
                                 fmax(STRAY_ERRORS * level_error(posterior, at, end), least));
            distance = fmin(distance,
                            is_plain * fabs(level_step_value(step, level_step_point(step, at)) -
                                            level_step_value(step, level_step_point(step, end))));
        }
        if (distance > farthest) {
            farthest = distance;
            stray = level_step_point(step, at);
        }
    }
    return stray;
}

/* The search for one step cannot choose between a change and its revert, and so ends unsure. */
static bool may_be_undone(const LevelStep *step)
{
    const LevelPosterior *posterior = step->posterior;
    return step->status == LEVEL_BLURRED &&
           fabs(level_of(posterior, step->ends[1]) - level_of(posterior, step->ends[0])) <
               STRAY_ERRORS * level_error(posterior, step->ends[0], step->ends[1]);
}

double level_step_noise(const LevelStep *step, double level)
{
    const LevelValues *values = &step->posterior->values;
    if (step->context->is_exact)
        return 0;
    double factor = !values->is_log ? 1 : isnan(level) ? level_values_restore(values, 0) : level;
    return factor * values->unit * step->posterior->noise;
}

static void describe_noise(const LevelStep *step, LevelFinding *finding)
{
    const LevelPosterior *posterior = step->posterior;
    if (step->context->is_exact || !posterior->sites->len)
        return;
    double layout = posterior->has_layout > LIKELY_LAYOUT ? posterior->layout : 0;
    if (finding->stray != NO_POINT)
        layout = posterior->noise * plain_offsets(step);
    finding->layout = level_step_noise(step, finding->before) * layout / posterior->noise;
    finding->rig = posterior->calm < UNLIKELY_CALM ? posterior->rig : RIG_CALM;
}

/* The ends alone would not bound it, since their own offsets may cancel a step between them. */
static double largest_unseen(const LevelStep *step, double level)
{
    const LevelValues *values = &step->posterior->values;
    double risk = UNSEEN_ERROR * (1 - step->context->options.confidence);
    double size = values->unit * level_largest_step(step->posterior, risk);
    return values->is_log ? level * expm1(fmin(size, log(G_MAXDOUBLE) / 2)) : size;
}

double level_finding_excluded(const LevelFinding *finding)
{
    double ends = fmax(fabs(finding->change.low), fabs(finding->change.high));
    return finding->unseen > ends ? finding->unseen : ends;
}

LevelFinding level_finding_of(LevelStep *step)
{
    level_step_judge(step);
    const CulpritHistory *history = step->posterior->evidence->history;
    bool has_ends = level_step_runs(step, step->ends[0]) && level_step_runs(step, step->ends[1]);
    bool are_ends_alike = step->status == LEVEL_NO_CHANGE || step->status == LEVEL_UNSEEN;
    LevelFinding finding = { step->status,
                             level_step_point(step, has_ends ? step->ends[0] : history->old_end),
                             level_step_point(step, has_ends ? step->ends[1] : history->new_end),
                             .suspects = g_array_new(false, false, sizeof(LevelSuspect)),
                             .change_probability = step->posterior->change,
                             .confirmation = level_step_confirmation(step),
                             .stray = are_ends_alike || may_be_undone(step) ? find_stray(step)
                                                                            : NO_POINT };
    bool is_even = step->status == LEVEL_GRADUAL && !step->context->is_exact;
    if (has_ends && !is_even && !are_ends_alike && step->status != LEVEL_ENDS_UNTESTABLE) {
        list_suspects(step, finding.suspects);
        bracket(step, &finding);
    }
    if (step->status == LEVEL_FOUND) {
        finding.older = finding.confirmation.points[0];
        finding.newer = finding.confirmation.points[1];
    }
    finding.before = level_step_value(step, finding.older);
    finding.after = level_step_value(step, finding.newer);
    finding.change = level_step_difference(step, finding.older, finding.newer);
    if (step->status == LEVEL_NO_CHANGE && !step->context->is_exact && finding.stray == NO_POINT)
        finding.unseen = largest_unseen(step, finding.before);
    describe_noise(step, &finding);
    return finding;
}

void level_finding_clear(LevelFinding *finding)
{
    g_clear_pointer(&finding->suspects, g_array_unref);
}
