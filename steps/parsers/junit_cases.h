/* Turns the elements of JUnit XML into cases. */
#pragma once
#include "steps/parsers/findings.h"

typedef struct JunitCases JunitCases;

/* It lives as long as the findings. */
JunitCases *junit_cases_new(Findings *findings);

/* `attributes` alternate names and values. Elements must balance, and nest no deeper than
 * RESULT_DEPTH_LIMIT. True if the element's text is wanted. */
bool junit_cases_open(JunitCases *junit, const char *element, const char **attributes);
void junit_cases_text(JunitCases *junit, Slice text);

/* Returns what is wrong with a suite that has ended, or NULL. */
const char *junit_cases_close(JunitCases *junit);

/* The document breaks off. An open case counts only if it has already gone wrong. */
void junit_cases_break(JunitCases *junit);
