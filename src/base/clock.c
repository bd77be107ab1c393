#include "src/base/clock.h"

#include <glib.h>

double monotonic_seconds(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

double seconds_since(int64_t start)
{
    return (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}

double awake_timer_read(AwakeTimer *timer)
{
    static const double LONGEST_GAP = 0.3;
    double now = monotonic_seconds();
    double gap = timer->read_at ? now - timer->read_at : 0;
    *timer = (AwakeTimer){ now, timer->seconds + MIN(gap, LONGEST_GAP), gap > LONGEST_GAP };
    return timer->seconds;
}

int64_t epoch_ms(void)
{
    return g_get_real_time() / 1000;
}

char *date_for_filename(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    return g_date_time_format(now, "%Y%m%d_%H%M%S");
}
