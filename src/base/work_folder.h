/* Tells a command's own failure from one that this machine caused. */
#pragma once
#include "src/base/files.h"
#include "src/base/spool.h"

#include <time.h>

typedef struct {
    const char *path; /* borrowed */
    Fd fd;            /* the folder that was there at the start */
    time_t opened;
} WorkFolder;

/* Call it before a command runs there. NULL is our own folder. */
WorkFolder work_folder_open(const char *path);
void work_folder_clear(WorkFolder *folder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WorkFolder, work_folder_clear)

/* For a command that did not pass, given its variables, its status as process_run() gives it, and
 * its log. Fails if the folder has been deleted or renamed; if its disk, that of $TMPDIR or that of
 * the artifacts ran out of room or of quota; or if a file reached our own limit on its size. */
bool work_folder_check(const WorkFolder *folder, const char *const *env, int status, Log log,
                       GError **error);
