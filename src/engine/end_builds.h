/* Where nothing is checked out, only the steps can make two points differ. So the report notes what
 * the build left at each end, and an answer of "no change" needs the two to differ. */
#pragma once
#include "src/engine/session.h"

/* Starts as zeros. */
typedef struct {
    const char *digests[2]; /* interned; of OLD and NEW, once this command has run them */
} EndBuilds;

/* A run at an end whose build worked. */
typedef struct {
    bool is_new_end;
    const char *top;  /* of the copy */
    int64_t built_ms; /* when its build was over, since the epoch */
} EndRun;

/* Only files that were read since snapshot_forget_reads() count. Otherwise the tests may be using
 * something that was built by hand, or installed elsewhere for another point. */
bool end_builds_note(EndBuilds *builds, Session *session, EndRun run, GError **error);
