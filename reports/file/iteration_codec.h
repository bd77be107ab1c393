/* An iteration as a report stores it. What differs every time (number, id, times, log lengths) is
 * its stamp; the rest is its result, which many iterations share to the letter. */
#pragma once
#include "reports/file/case_codec.h"
#include "src/model/iteration.h"

typedef struct {
    uint64_t number;
    const char *origin;
    uint64_t serial;
    int64_t start_ms;
    GArray *micros; /* of uint64_t: the iteration's time, then each step's in walking order */
    GArray *logs;  /* of uint64_t: the length of each log, step by step as step_log_at() has them */
    GArray *usage; /* these two as in value_codec.h; either may be NULL */
    char *values;
} Stamp;

Stamp stamp_of(const Iteration *iteration);
void stamp_clear(Stamp *stamp);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stamp, stamp_clear)

/* Those of its attempts, then of its attachments; NULL past the last. */
Log *step_log_at(const StepResult *step, size_t index);

/* A few bytes stand for any number of cases. The run that made this many held gigabytes. */
enum { ITERATION_CASE_LIMIT = 20000000 };

/* The result as compact JSON; NULL if it holds text that is not UTF-8. */
char *result_encode(const Iteration *iteration, CaseNames *names);

/* The iteration's record, lacking its seal. */
void iteration_append_line(GString *line, const Stamp *stamp, const char *result);

/* The reverse. Returns the result; NULL if malformed. */
char *iteration_split_line(const char *line, size_t length, Stamp *stamp);

/* Takes `logs`, the bytes that the stamp measures; NULL leaves each log empty. Times are divided
 * by `count`. NULL if malformed. */
Iteration *iteration_decode(const char *result, const Stamp *stamp, uint64_t count, Spool *logs,
                            const CaseNames *names);

json_t *numbers_to_json(const GArray *numbers);
GArray *numbers_from_json(const json_t *array);
