/* Charts of JSON answers. */
#pragma once
#include "reports/render/chart.h"
#include "reports/render/html_table.h"

#define html_legend chart_legend
void chart_rate(const Chart *chart, const char *style, double slot, const char *id,
                const json_t *commit);
double chart_rate_top(const json_t *rates);
