#include "src/lab/build_contents.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/secrets.h"
#include "src/lab/build_formats.h"

#include <errno.h>
#include <sys/stat.h>

TreeNames tree_names(const char *top)
{
    TreeNames names = { 0 };
    g_autofree char *real = realpath(top, NULL);
    g_strlcpy(names.forms[0], top, PATH_MAX);
    g_strlcpy(names.forms[1], real ? real : top, PATH_MAX);
    return names;
}

static bool names_tree(const char *bytes, size_t length, const TreeNames *tree)
{
    for (size_t i = 0; length && i < G_N_ELEMENTS(tree->forms); i++)
        if (memmem(bytes, length, tree->forms[i], strlen(tree->forms[i])))
            return true;
    return false;
}

size_t build_contents_moving(const char *bytes, size_t size, const TreeNames *tree)
{
    LiveSpan span = format_live_span(bytes, size);
    return span.is_for_host && names_tree(bytes, span.length, tree) ? span.length : 0;
}

bool build_contents_move(char *bytes, size_t length, const TreeNames *from, const TreeNames *to)
{
    for (size_t i = 0; i < G_N_ELEMENTS(from->forms); i++) {
        const char *old = from->forms[i];
        size_t size = strlen(old);
        for (char *at = bytes; (at = memmem(at, bytes + length - at, old, size)); at += size) {
            errno = ENAMETOOLONG;
            if (strlen(to->forms[i]) != size)
                return false;
            memcpy(at, to->forms[i], size);
        }
    }
    return true;
}

/* Takes `target`. No folder above the link is itself a link. */
static char *relative_target(const char *top, const char *link, char *target)
{
    g_autofree char *real = realpath(top, NULL);
    const char *below =
        path_below(top, target) ? path_below(top, target) : path_below(real, target);
    if (!below)
        return target;
    GString *relative = g_string_new(*below ? below : ".");
    for (const char *at = link; (at = strchr(at, '/')); at++)
        g_string_prepend(relative, "../");
    g_free(target);
    return g_string_free(relative, false);
}

GBytes *build_contents_of(const char *top, const char *path, mode_t mode, GError **error)
{
    g_autofree char *file = g_build_filename(top, path, NULL);
    if (S_ISREG(mode)) {
        g_autoptr(GMappedFile) mapped = g_mapped_file_new(file, false, error);
        return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
    }
    char *text = S_ISLNK(mode) ? g_file_read_link(file, error) : g_strdup("");
    text = text ? relative_target(top, path, text) : NULL;
    return text ? g_bytes_new_take(text, strlen(text)) : NULL;
}

/* Build systems keep hashes and paths of their own there, which no test reads. */
static bool is_bookkeeping(const char *path)
{
    return g_regex_match_simple(
        "(^|/)(CMakeFiles/|cmake_install[.]cmake$|meson-(private|logs|info)/|[.]ninja_)", path,
        G_REGEX_RAW, 0);
}

typedef struct {
    TreeNames tree;
    /* The first output of each kind; or NULL. */
    const char *moving, *fixed; /* name the tree where that can be changed, and where it cannot */
    const char *seal;           /* may hold a checksum */
    bool has_secret;
} OutputSurvey;

static bool read_output(const char *top, const char *path, OutputSurvey *found, GError **error)
{
    g_autofree char *file = g_build_filename(top, path, NULL);
    struct stat status;
    if (lstat(file, &status) < 0)
        return fail_errno(error, "cannot read %s", file);
    g_autoptr(GBytes) whole = build_contents_of(top, path, status.st_mode, error);
    if (!whole)
        return false;
    size_t size;
    const char *bytes = g_bytes_get_data(whole, &size);
    found->has_secret =
        found->has_secret || secrets_find(path) || (size && secrets_find_in(bytes, size));
    if (!found->seal && S_ISREG(status.st_mode) && format_may_hold_checksum(bytes, size, top) &&
        !is_bookkeeping(path))
        found->seal = path;
    LiveSpan span = format_live_span(bytes, size);
    const char **first = span.is_for_host ? &found->moving : &found->fixed;
    if (!*first && names_tree(bytes, span.length, &found->tree) &&
        (span.is_for_host || !is_bookkeeping(path)))
        *first = path;
    return true;
}

bool build_contents_read(const char *top, const GPtrArray *paths, bool tests_here,
                         BuildContents *contents, GError **error)
{
    OutputSurvey found = { .tree = tree_names(top) };
    for (size_t i = 0; i < paths->len; i++)
        if (!read_output(top, paths->pdata[i], &found, error))
            return false;
    g_autofree char *why = NULL;
    if (found.moving && found.seal)
        why = g_strdup_printf("the output %s names the worktree that built it, and %s may hold a "
                              "checksum that another path would break",
                              found.moving, found.seal);
    else if (found.fixed && tests_here)
        why = g_strdup_printf("the output %s names the worktree that built it", found.fixed);
    *contents = (BuildContents){ g_intern_string(why), found.fixed != NULL, found.has_secret,
                                 found.moving != NULL, found.seal != NULL };
    return true;
}
