/* The parts of a run's page. */
#pragma once
#include "reports/render/html_chart.h"

Tone verdict_tone(const char *verdict);

/* Charts of the verdicts and the times, along the iterations. */
void html_run_iterations(Html *html, const json_t *answer);

void html_run_cases(Html *html, const json_t *answer);
void html_run_boards(Html *html, const json_t *answer);

void html_run_failures(Html *html, const json_t *answer);
/* The log of iteration 17 is the element "log-17". */
void html_run_logs(Html *html, const json_t *answer);

/* A comparison's sections, after its answer. */
void html_comparison(Html *html, const json_t *comparison);
