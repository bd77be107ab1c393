/* A result file that can be read twice. A pipe passes through a spool. A compressed file is decoded
 * anew each time, since it may hold more than the disk does. */
#pragma once
#include "reports/file/container.h"
#include "steps/parsers/results.h"

#include <sys/stat.h>

typedef struct {
    ResultInput input;
    Spool *spool;
    Container container;
    bool is_cut; /* known once it has been read to the end */
    struct stat status;
} ResultSource;

/* Borrows `path`. The source must not move afterwards, and needs clearing even on failure. */
bool result_source_open(ResultSource *source, const char *path, GError **error);
void result_source_clear(ResultSource *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ResultSource, result_source_clear)
