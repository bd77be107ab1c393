/* The files and folders that commands make beside a report. Name any new one here, so that pruning
 * deletes it, cleaning a tree spares it, and it is not read as a result file. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef enum {
    SIBLING_ARTIFACTS,
    SIBLING_REPRODUCE, /* what the command that `order` prints needs */
    SIBLING_LOG,
    SIBLING_DRAFT, /* the report until it is first published */
    SIBLING_COUNT,
} Sibling;

char *sibling_path(const char *report, Sibling sibling);

/* Adds the paths of all its siblings, whether they exist or not, and last the report's own. */
void siblings_list(const char *report, GStrvBuilder *paths);

/* Whether the path is, or lies in, a sibling of one of a set of reports' paths. */
bool is_sibling_of_any(const char *path, GHashTable *reports);
