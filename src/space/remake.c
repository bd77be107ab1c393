#include "src/space/remake.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/space/snapshot.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Every make reads the whole list, and a build may start thousands. */
enum { MOST_FILES = 500 };

static const char SPARED[] =
    /* The rule for missing settings reports an error, as Linux's does for .config, or writes
     * defaults over the user's choices. */
    "(conf|settings|makefile)[^/]*$|\\.(mk|mak|env|cfg|ini)$|"
    /* Archives would be downloaded again. */
    "\\.(tar(\\.\\w+)?|t[gx]z|zip)$|"
    /* These often have double-colon rules, with which ours would clash. */
    "(^|/)(\\.exists|all|check|clean|install|test)$";

struct Remake {
    char *dir;
    bool is_temporary;
    GString *files;
};

/* Whether make takes the path for one word, with no further meaning. */
static bool is_plain(const char *path)
{
    return g_regex_match_simple("^[\\w/.+@\\x80-\\xff-]+\\z", path, G_REGEX_RAW, 0);
}

Remake *remake_new(const char *home, const GPtrArray *files, GError **error)
{
    char *dir = is_plain(home) ? g_strdup(home) : g_dir_make_tmp("bisector-make-XXXXXX", error);
    if (!dir)
        return NULL;
    Remake remake = { dir, !is_plain(home), g_string_new(NULL) };
    for (size_t i = 0, listed = 0; i < files->len && listed < MOST_FILES; i++) {
        const char *file = files->pdata[i];
        if (!is_plain(file) ||
            g_regex_match_simple(SPARED, file, G_REGEX_RAW | G_REGEX_CASELESS, 0))
            continue;
        g_string_append_printf(remake.files, " ./%s", file);
        listed++;
    }
    return g_memdup2(&remake, sizeof remake);
}

void remake_free(Remake *remake)
{
    if (remake->is_temporary)
        remove_tree(remake->dir, NULL);
    g_string_free(remake->files, true);
    g_free(remake->dir);
    g_free(remake);
}

/* The makefile is itself the prerequisite. A global .EXTRA_PREREQS would break suffix rules. */
static char *makefile_for(const Remake *remake, const char *name, const char *path)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_append_printf(text, "bisector.here := $(lastword $(subst /%s/, ./,$(CURDIR)/))\n",
                           name);
    g_string_append_printf(text,
                           "bisector.files := $(wildcard $(patsubst $(bisector.here)%%,%%,"
                           "$(filter $(bisector.here)%%,%s)))\n",
                           remake->files->str);
    if (!remake->is_temporary)
        g_string_append(text, "bisector.files += $(addprefix $(CURDIR)/,$(bisector.files))\n");
    /* Without a rule of its own, a source that is out of date would be an error. */
    g_string_append_printf(text, "$(bisector.files):\n$(bisector.files): .EXTRA_PREREQS += %s\n",
                           path);
    /* No rule of the user's must try to make it, nor take it for the first makefile. */
    g_string_append_printf(text, "%s: ;\nMAKEFILE_LIST := $(filter-out %s,$(MAKEFILE_LIST))\n",
                           path, path);
    return g_strdup(text->str);
}

char **remake_add_copy(const Remake *remake, const char *copy, GError **error)
{
    g_autofree char *name = g_path_get_basename(copy);
    g_autofree char *path = g_strdup_printf("%s/%s.mk", remake->dir, name);
    g_autofree char *text = makefile_for(remake, name, path);
    const struct timespec dates[] = { { SNAPSHOT_END_DATE, 0 }, { SNAPSHOT_END_DATE, 0 } };
    if (!file_write(path, text, strlen(text), error) ||
        (utimensat(AT_FDCWD, path, dates, 0) != 0 && !fail_errno(error, "cannot date %s", path)))
        return NULL;
    g_autofree char *list = g_strjoin(" ", path, g_getenv("MAKEFILES"), NULL);
    return g_environ_setenv(NULL, "MAKEFILES", list, true);
}
