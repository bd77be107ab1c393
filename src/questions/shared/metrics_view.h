/* The metrics of a comparison, in every format. */
#pragma once
#include "reports/count/metric_comparison.h"
#include "reports/render/document.h"
#include "reports/render/figure.h"
#include "reports/render/junit_xml.h"

/* The table and its conclusion. */
void metrics_view(Document *doc, const Comparison *comparison);

/* For a comparison of failures alone: says so if the times differ greatly, or were measured. */
void metrics_hint_view(Document *doc, const Comparison *comparison);

/* Adds "metrics", or "time_ratio" for that hint. */
void metrics_write_json(const Comparison *comparison, json_t *json);

void metrics_csv(GString *out, const Comparison *comparison);
void metrics_junit_cases(JunitSuite *suite, const Comparison *comparison);

/* As metric_format(). */
Figure metric_figure(double number, const char *unit);
