/* What follows a Go benchmark's name, in text and in JSON: "100  205.0 ns/op  112 B/op". */
#pragma once
#include "steps/parsers/findings.h"

/* Whether it is a count of iterations, and then a number and its unit. */
bool gobench_is_result(Slice text);

/* Of a text that is a result. The benchmark counts as a case that passed. */
void gobench_add_numbers(Findings *findings, Entry *entry, Slice text);
