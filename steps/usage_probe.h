/* Linux starts a child's peak memory at its parent's, which hides that of any test smaller than
 * bisector. With `exact-memory`, a fresh copy of bisector that holds almost nothing starts the
 * command, and writes down what it used. */
#pragma once
#include "src/model/values.h"

#define USAGE_PROBE_WORD "--usage-probe"

typedef struct {
    char *path; /* of the file that it writes; NULL if unused */
} UsageProbe;

/* Replaces `*argv` with the probe's. */
bool usage_probe_wrap(UsageProbe *probe, char ***argv, GError **error);

/* Leaves `usage` alone if the probe wrote nothing. */
void usage_probe_read(const UsageProbe *probe, double usage[USAGE_KINDS]);

void usage_probe_clear(UsageProbe *probe);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UsageProbe, usage_probe_clear)

/* The probe itself, given the file and the command. It ends as the command did. */
G_NORETURN void usage_probe_main(char **words);
