#include "src/space/snapshot.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/process.h"
#include "src/base/walk.h"

enum { SIZE_LIMIT_MB = 1000 };

/* The scripts of a Python environment name its own path, so a copy would install a version in the
 * original and go on running the old one. */
static bool is_copied(const char *dir, const char *name, const char *const *left_out)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return !g_str_equal(name, ".git") && !folder_has(path, "pyvenv.cfg") &&
           !g_strv_contains(left_out, path);
}

static char **list_entries(const char *dir, const char *const *left_out, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(dir, 0, error);
    if (!entries)
        return NULL;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const char *name; (name = g_dir_read_name(entries));)
        if (is_copied(dir, name, left_out))
            g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}

/* The output of a command whose words end with `names`; nothing if there are none. */
static char *run_on(const char *dir, const char *const *words, char **names, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)words);
    g_strv_builder_addv(builder, (const char **)names);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    ChildSpec child = { (const char *const *)argv, .dir = dir };
    return *names ? process_capture(&child, NULL, error) : g_strdup("");
}

static bool check_size(const char *dir, char **names, GError **error)
{
    g_autofree char *sizes = run_on(
        dir,
        (const char *[]){ "du", "--apparent-size", "--summarize", "--total", "-BMB", "--", NULL },
        names, error);
    const char *total = sizes ? strrchr(g_strchomp(sizes), '\n') : NULL;
    if (total && g_ascii_strtoull(total, NULL, 10) > SIZE_LIMIT_MB)
        return fail(error, "it is larger than the limit of %d MB", SIZE_LIMIT_MB);
    return sizes;
}

static bool copy_into(const char *dir, char **names, const char *copy, GError **error)
{
    const char *words[] = { "cp", "--archive", "--reflink=auto", "-t", copy, "--", NULL };
    g_autofree char *output = remove_tree(copy, error) && make_dirs(copy, error)
                                  ? run_on(dir, words, names, error)
                                  : NULL;
    return output;
}

static char *digest_of(const char *snapshot, GError **error)
{
    g_autofree char *listed =
        run_on(snapshot, (const char *[]){ "find", ".", "!", "-type", "d", "-printf", NULL },
               (char *[]){ "%p %m %s %T@\\n", NULL }, error);
    if (!listed)
        return NULL;
    g_auto(GStrv) lines = g_strsplit(listed, "\n", -1);
    qsort(lines, g_strv_length(lines), sizeof *lines, compare_naturally);
    g_autofree char *sorted = g_strjoinv("\n", lines);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, sorted, -1);
}

char *snapshot_take(const char *dir, const char *snapshot, const char *const *left_out,
                    GError **error)
{
    g_auto(GStrv) names = list_entries(dir, left_out, error);
    return names && check_size(dir, names, error) && copy_into(dir, names, snapshot, error)
               ? digest_of(snapshot, error)
               : NULL;
}

bool snapshot_restore(const char *snapshot, const char *copy, GError **error)
{
    return copy_into(snapshot, (char *[]){ ".", NULL }, copy, error);
}
