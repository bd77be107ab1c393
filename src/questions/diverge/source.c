#include "src/questions/diverge/source.h"

#include "src/base/error.h"
#include "src/space/revision.h"
#include "steps/languages/language.h"

#include <string.h>

static bool may_be_needed(const char *other, const char *wanted)
{
    const char *slash = strrchr(wanted, '/');
    bool is_beside_or_below = !slash || strncmp(other, wanted, slash + 1 - wanted) == 0;
    const Language *language = language_of(wanted);
    return !strstr(other, "../") &&
           (is_beside_or_below || (language && language_of(other) == language));
}

char *source_locate(const char *operand, const char *folder, GError **error)
{
    if (g_file_test(operand, G_FILE_TEST_IS_REGULAR))
        return g_canonicalize_filename(operand, NULL);
    const char *colon = strchr(operand, ':');
    if (!colon || colon == operand) {
        error_set(error, "%s: neither a source file nor REVISION:PATH", operand);
        return NULL;
    }
    g_autofree char *revision = g_strndup(operand, colon - operand);
    return revision_extract_file(revision, colon + 1, may_be_needed, folder, error);
}

char *source_locate_near(const char *source, const char *file, GError **error)
{
    g_autofree char *tail = g_strconcat("/", file, NULL);
    if (g_str_has_suffix(source, tail))
        return g_strdup(source);
    g_autofree char *folder = g_strdup(source);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        g_autofree char *path = g_canonicalize_filename(file, *folder ? folder : "/");
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    error_set(error, "a point names %s, which is not beside the source or above it", file);
    return NULL;
}
