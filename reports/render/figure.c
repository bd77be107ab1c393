#include "reports/render/figure.h"

#include "src/base/text.h"

#include <inttypes.h>
#include <math.h>

Figure figure(const char *format, ...)
{
    Figure made;
    va_list args;
    va_start(args, format);
    g_vsnprintf(made.text, sizeof made.text, format, args);
    va_end(args);
    return made;
}

Figure grouped(uint64_t count)
{
    return count < 1000 ? figure("%" PRIu64, count)
                        : figure("%s,%03" PRIu64, grouped(count / 1000).text, count % 1000);
}

Figure counted(uint64_t count, const char *noun)
{
    return figure("%s %s%s", grouped(count).text, noun, plural_s(count));
}

Figure percent(double fraction)
{
    double room = fmin(fabs(fraction), 1 - fabs(fraction));
    int decimals = room < 1e-12 ? 0 : (int)fmax(1, ceil(-log10(room)) - 2);
    return figure("%.*f%%", decimals, 100 * fraction);
}

Figure rounded(double number, int digits)
{
    return fabs(number) < pow(10, digits) - 1 ? figure("%.*g", digits, number)
                                              : figure("%.0f", number);
}

Figure probability(double fraction)
{
    return figure("%.1f%%", fmin(floor(1000 * fraction + 1e-6), 999) / 10);
}

Figure duration(double seconds)
{
    g_autofree char *text = format_duration(seconds);
    return figure("%s", text);
}

Figure plural(uint64_t count, const char *noun)
{
    return figure("%" PRIu64 " %s%s", count, noun, plural_s(count));
}

Rate rate_estimate(Counts counts, double confidence)
{
    return (Rate){ counts, counts_total(counts) ? counts_rate(counts) : NAN,
                   rate_interval(counts, confidence) };
}

Figure rate_fraction(Rate rate)
{
    return figure("%s/%s", grouped(rate.counts.failed).text,
                  grouped(counts_total(rate.counts)).text);
}

Figure interval_text(Interval interval)
{
    return figure("%s to %s", percent(interval.low).text, percent(interval.high).text);
}
