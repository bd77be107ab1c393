/* The file of --versions. */
#pragma once
#include "src/base/json.h"

/* Its lines as an array, trimmed, without blank ones and comments. There are at least two, and all
 * differ. */
json_t *version_list_read(const char *path, GError **error);

/* The size of the list if the version is not in it. */
size_t version_list_find(const json_t *list, const char *version);
