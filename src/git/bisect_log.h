/* Reads the `git bisect` in progress in the current checkout, and changes nothing of it. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef enum { MARK_OLD, MARK_NEW, MARK_SKIP } MarkKind;

typedef struct {
    MarkKind kind;
    const char *commit; /* interned */
} BisectMark;

typedef struct {
    GArray *marks;        /* of BisectMark, in the order given */
    const char *terms[2]; /* for MARK_OLD and MARK_NEW; interned */
    char **paths;         /* from the top; never NULL */
    bool first_parent;
} BisectLog;

/* NULL with no error if none is in progress. */
BisectLog *bisect_log_read(GError **error);
void bisect_log_free(BisectLog *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BisectLog, bisect_log_free)
