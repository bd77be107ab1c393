/* Files that cannot be set aside, such as those in $HOME or /tmp, through which a test may still
 * pollute later runs. Other programs write there too, so a file is only taken for the tests' if
 * every run of the whole order writes it, and no run of the victim alone does. They are never
 * opened. */
#pragma once
#include "src/base/json.h"

typedef struct WrittenFiles WrittenFiles;

/* It looks into `top` as well, for what left_files.h passes over. The paths are absolute. */
WrittenFiles *written_files_new(const char *top, const char *const *spared);
void written_files_free(WrittenFiles *written);

/* Call these around each run of the whole order, and each of the victim alone. */
void written_files_before(WrittenFiles *written, bool is_whole);
void written_files_after(WrittenFiles *written, bool is_whole);

/* An array of paths, from `top` where they lie in it; NULL until there have been enough runs to
 * tell. */
json_t *written_files_list(const WrittenFiles *written);
