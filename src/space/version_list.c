#include "src/space/version_list.h"

#include "src/base/error.h"
#include "src/base/lines.h"
#include "src/base/secrets.h"
#include "src/base/secrets_spot.h"

enum { VERSION_LIMIT = 100000, LENGTH_LIMIT = 500 };

/* `seen` leads from each version so far to its line. */
static bool check_version(const char *version, GHashTable *seen, GError **error)
{
    if (g_hash_table_size(seen) == VERSION_LIMIT)
        return fail(error, "more than the limit of %d versions", VERSION_LIMIT);
    if (strlen(version) > LENGTH_LIMIT)
        return fail(error, "longer than the limit of %d bytes", LENGTH_LIMIT);
    for (const char *at = version; *at; at = g_utf8_next_char(at))
        if (g_unichar_iscntrl(g_utf8_get_char(at)) && *at != '\t')
            return fail(error, "a version cannot hold a control character");
    g_autoptr(GArray) spots = secret_spots(version);
    if (spots->len || secrets_find(version))
        return fail(error, "this seems to hold a secret, and the report keeps every version; have "
                           "the steps add it from the environment");
    size_t first = GPOINTER_TO_SIZE(g_hash_table_lookup(seen, version));
    return !first || fail(error, "'%s' is on line %zu already", version, first);
}

json_t *version_list_read(const char *path, GError **error)
{
    g_auto(GStrv) lines = lines_of_file(path, error);
    if (!lines)
        return NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(json_t) list = json_array();
    for (size_t i = 0; lines[i]; i++) {
        char *version = g_strstrip(lines[i]);
        if (!*version || *version == '#')
            continue;
        if (!check_version(version, seen, error)) {
            g_prefix_error(error, "%s:%zu: ", path, i + 1);
            return NULL;
        }
        g_hash_table_insert(seen, version, GSIZE_TO_POINTER(i + 1));
        json_array_append_new(list, json_string(version));
    }
    if (json_array_size(list) < 2)
        return fail_null(error, "%s: list at least two versions, one on each line", path);
    return g_steal_pointer(&list);
}

size_t version_list_find(const json_t *list, const char *version)
{
    size_t index = 0;
    while (index < json_array_size(list) &&
           g_strcmp0(json_string_value(json_array_get(list, index)), version) != 0)
        index++;
    return index;
}
