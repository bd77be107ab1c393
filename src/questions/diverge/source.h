/* One version's source file: on disk, or at a git revision. */
#pragma once
#include <glib.h>

/* The absolute path of FILE or REVISION:PATH. A revision's file is written below `folder`, with
 * its neighbours and the repository's other sources in that language, which it may need. */
char *source_locate(const char *operand, const char *folder, GError **error);

/* The absolute path of the file that a point names, looked for beside the source, then above. */
char *source_locate_near(const char *source, const char *file, GError **error);
