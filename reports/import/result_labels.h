/* What a result file, or its path, says about the run that made it. */
#pragma once
#include <glib.h>
#include <stdint.h>

typedef struct {
    int64_t time_ms;                          /* since the epoch; 0 if it is not told */
    char *commit, *branch, *board, *platform; /* each may be NULL */
} ResultLabels;

/* From the start of a file: its first time stamp, and properties with the usual names. */
ResultLabels result_labels_read(const GString *start);
void result_labels_clear(ResultLabels *labels);

/* The last date in the text, such as 2024-01-31, 2024/01/31 or 20240131_2359, with its time of day
 * and zone if it has them. Without a zone it is UTC. 0 if there is none. `rest`, unless NULL, is
 * set to the text without its dates. */
int64_t time_in_path(const char *text, char **rest);
