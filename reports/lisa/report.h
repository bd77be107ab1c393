/* Reports that LISA's bisector wrote. */
#pragma once
#include "reports/lisa/graph.h"
#include "src/model/iteration.h"

typedef enum { LISA_NONE, LISA_YAML, LISA_PICKLE } LisaFormat;

/* By the first bytes, once decompressed. */
LisaFormat lisa_format(const char *start, size_t length);

typedef struct {
    /* Called first, with the settings of a report of `run`. `created` may be NULL. */
    bool (*begin)(json_t *settings, const char *created, void *context, GError **error);
    bool (*iteration)(const Iteration *iteration, void *context, GError **error);
    void *context;
} LisaVisitor;

bool lisa_read(LisaGraph *graph, const LisaVisitor *visitor, GError **error);
