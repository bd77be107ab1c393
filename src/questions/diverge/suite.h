/* A suite: the inputs and traces of one version, saved in a report, standing in for it. */
#pragma once
#include "reports/file/report.h"
#include "stats/search/inputs/trace.h"

typedef struct {
    json_t *header;
    GPtrArray *inputs;  /* encoded, shortest first */
    GHashTable *traces; /* input to Trace */
    GArray *covered;    /* of guint32: the numbers of the "cover" lines that they gave */
    char *unseen;       /* an effect of theirs that was not saved; or NULL */
} SavedSuite;

SavedSuite *suite_load(const char *path, GError **error);
void suite_free(SavedSuite *suite);

/* One element of a record's "saved". */
json_t *suite_case(const char *input, const Trace *trace);
