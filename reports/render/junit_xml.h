/* One suite of test cases, as JUnit XML. */
#pragma once
#include "src/model/cases.h"

typedef struct {
    const char *class_name, *name;
    Outcome outcome; /* not OUTCOME_UNDECIDED, which JUnit lacks */
    const char *message;
} JunitCase;

typedef struct {
    GString *cases;
    size_t counts[OUTCOME_COUNT], total;
} JunitSuite;

JunitSuite junit_begin(void);
void junit_add(JunitSuite *suite, JunitCase item);

/* Writes the whole file, and frees what the suite holds. `name` is not escaped. */
void junit_end(JunitSuite *suite, const char *name, GString *out);

/* For a message: "3 passed, 0 failed, 1 skipped". */
void junit_append_counts(GString *message, const uint64_t counts[OUTCOME_COUNT]);
