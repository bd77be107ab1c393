#include "reports/render/html_chart.h"

#include <math.h>

void chart_rate(const Chart *chart, const char *style, double slot, const char *id,
                const json_t *commit)
{
    chart_estimate(chart, style, slot, rate_of(commit), id, text_in(commit, "subject"));
}

double chart_rate_top(const json_t *rates)
{
    double highest = 0;
    for (size_t i = 0; i < json_array_size(rates); i++)
        highest = fmax(highest, rate_of(json_array_get(rates, i)).rate);
    return fmin(chart_ceiling(1.5 * highest), 1);
}
