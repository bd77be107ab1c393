/* A bisection whose runs a person makes. Each function begins the session. */
#pragma once
#include "reports/count/judge.h"
#include "src/engine/session.h"

typedef struct {
    CulpritOutcome result;
    const char *revision; /* NULL: HEAD, provided that it is the commit asked for */
    uint64_t times;
} Observation;

bool bisect_manual_start(Session *session, GError **error);
bool bisect_manual_record(Session *session, const Observation *seen, GError **error);

/* Sets aside what the latest bisect_manual_record() stored. */
bool bisect_manual_undo(Session *session, GError **error);
