/* Reads one frame's records, checking each against its seal. */
#pragma once
#include "reports/file/container.h"
#include "reports/file/iteration_codec.h"
#include "reports/file/memory_budget.h"

typedef enum {
    TAKE_OK,
    TAKE_MALFORMED, /* counts as damage; the scan goes on */
    TAKE_STOP,
    TAKE_ENOUGH, /* the scan ends, and has succeeded */
} Take;

typedef struct {
    bool with_logs;
    /* `*logs` is NULL without with_logs, and may be stolen. With no function, the first
     * iteration ends the scan. */
    Take (*iteration)(const char *result, const Stamp *stamp, Spool **logs, void *context,
                      GError **error);
    Take (*record)(json_t *record, void *context, GError **error);
    void *context;
    MemoryBudget *budget; /* charged for each record, if the visitor keeps them; else NULL */
} ScanVisitor;

typedef struct {
    bool torn;    /* it ends part-way, as after a crash */
    bool damaged; /* something in it cannot be read, and no crash explains that */
} ScanResult;

/* False if the visitor stopped it, or on an error. A file that is no report, or is of a newer
 * version, is an error. */
bool scan_frame(int fd, Container container, Frame frame, const ScanVisitor *visitor,
                ScanResult *result, GError **error);

/* Whether text of this length, all that there is so far, could be the start of a report. */
bool scan_could_be_report(const char *text, size_t length);
