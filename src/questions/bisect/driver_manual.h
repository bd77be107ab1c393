/* A bisection whose runs a person makes. Each function begins the session. */
#pragma once
#include "reports/count/judge.h"
#include "src/engine/session.h"

typedef struct {
    Reading result;
    const char *revision; /* NULL: HEAD, provided that it is the commit asked for */
    uint64_t times;
} Observation;

/* Starts or goes on with the search, and records `seen` unless that is NULL. */
bool bisect_manual_step(Session *session, const Observation *seen, GError **error);

/* Sets aside what the latest bisect_manual_step() stored. */
bool bisect_manual_undo(Session *session, GError **error);
