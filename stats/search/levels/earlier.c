#include "stats/search/levels/earlier.h"

#include "stats/search/levels/finding.h"

#include <math.h>

LevelEarlier level_earlier_start(void)
{
    return (LevelEarlier){ g_array_new(false, false, sizeof(SearchRun)),
                           .exact_runs = g_array_new(false, false, sizeof(SearchRun)) };
}

void level_earlier_clear(LevelEarlier *earlier)
{
    g_array_unref(earlier->runs);
    g_array_unref(earlier->exact_runs);
}

size_t level_earlier_count(const LevelEarlier *earlier, bool is_exact)
{
    return earlier->runs->len + (is_exact ? earlier->exact_runs->len : 0);
}

void level_earlier_tell(const LevelEarlier *earlier, LevelStep *step)
{
    for (size_t i = 0; i < earlier->runs->len; i++)
        level_step_record(step, &g_array_index(earlier->runs, SearchRun, i));
    for (size_t i = 0; step->context->is_exact && i < earlier->exact_runs->len; i++)
        level_step_record(step, &g_array_index(earlier->exact_runs, SearchRun, i));
}

/* Their middles lie about four standard errors apart. */
static bool are_apart(Interval one, Interval other)
{
    return fabs(one.low + one.high - other.low - other.high) / 2 >
           hypot(one.high - one.low, other.high - other.low);
}

bool level_earlier_contradicts(const LevelEarlier *earlier, LevelStep *fresh)
{
    bool is_exact = fresh->context->is_exact, differs = false;
    LevelStep *stored = level_step_new(fresh->context, fresh->first, fresh->last, 0);
    level_earlier_tell(earlier, stored);
    if (!is_exact) {
        level_posterior_measure(stored->posterior);
        level_posterior_measure(fresh->posterior);
    }
    for (size_t point = fresh->first, before = NO_POINT; point <= fresh->last && !differs;
         point++) {
        double then = level_step_value(stored, point), now = level_step_value(fresh, point);
        if (isnan(then + now))
            continue;
        differs =
            is_exact ? then != now
                     : before != NO_POINT && are_apart(level_step_difference(stored, before, point),
                                                       level_step_difference(fresh, before, point));
        before = point;
    }
    level_step_free(stored);
    return differs;
}
