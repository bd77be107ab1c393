#include "src/questions/diverge/run_folder.h"

#include "src/base/files.h"

#include <glib/gstdio.h>
#include <string.h>

enum { MAX_FILE = 256 << 20, SHOWN_BYTES = 4096 };

struct RunFolder {
    char *folder;
    GHashTable *start; /* as read_folder() fills it */
};

/* A folder, a pipe or a file that cannot be read counts by its size alone. */
static GBytes *contents_of(const char *path, const GStatBuf *status)
{
    size_t length = 0;
    char *bytes = S_ISREG(status->st_mode) ? file_read(path, MAX_FILE, &length, NULL) : NULL;
    if (bytes)
        return g_bytes_new_take(bytes, length);
    bytes = S_ISLNK(status->st_mode) ? g_file_read_link(path, NULL) : NULL;
    if (!bytes)
        bytes = S_ISDIR(status->st_mode) ? g_strdup("")
                                         : g_strdup_printf("%lld", (long long)status->st_size);
    return g_bytes_new_take(bytes, strlen(bytes));
}

/* Maps each path below `top` to GBytes. That of a folder ends in a slash, as `below` must. */
static void read_folder(GHashTable *found, const char *top, const char *below)
{
    g_autofree char *folder = g_build_filename(top, below, NULL);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        GStatBuf status;
        if (g_lstat(path, &status) != 0)
            continue;
        char *key = g_strconcat(below, name, S_ISDIR(status.st_mode) ? "/" : "", NULL);
        g_hash_table_insert(found, key, contents_of(path, &status));
        if (S_ISDIR(status.st_mode))
            read_folder(found, top, key);
    }
}

static GHashTable *read_all(const char *folder)
{
    GHashTable *found =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    read_folder(found, folder, "");
    return found;
}

RunFolder *run_folder_new(const char *folder)
{
    RunFolder *files = g_new(RunFolder, 1);
    *files = (RunFolder){ g_strdup(folder), read_all(folder) };
    return files;
}

void run_folder_free(RunFolder *files)
{
    g_free(files->folder);
    g_hash_table_unref(files->start);
    g_free(files);
}

/* Sorted and borrowed, so a folder comes before what it holds. */
static GList *differing_names(GHashTable *start, GHashTable *now)
{
    GList *names = NULL;
    GHashTableIter each;
    void *name, *bytes;
    for (g_hash_table_iter_init(&each, now); g_hash_table_iter_next(&each, &name, &bytes);) {
        const GBytes *before = g_hash_table_lookup(start, name);
        if (!before || !g_bytes_equal(before, bytes))
            names = g_list_prepend(names, name);
    }
    for (g_hash_table_iter_init(&each, start); g_hash_table_iter_next(&each, &name, NULL);)
        if (!g_hash_table_contains(now, name))
            names = g_list_prepend(names, name);
    return g_list_sort(names, (GCompareFunc)strcmp);
}

bool run_folder_has_changed(const RunFolder *files)
{
    g_autoptr(GHashTable) now = read_all(files->folder);
    g_autoptr(GList) names = differing_names(files->start, now);
    return names;
}

/* Each version has its own folder, so text that names it is no difference. */
static GBytes *without_folder(GBytes *contents, const char *folder)
{
    size_t length;
    const char *bytes = g_bytes_get_data(contents, &length);
    if (!length || memchr(bytes, '\0', length))
        return g_bytes_ref(contents);
    GString *text = g_string_new_len(bytes, (gssize)length);
    g_string_replace(text, folder, ".", 0);
    return g_string_free_to_bytes(text);
}

static char *describe(const char *name, GBytes *contents)
{
    g_autofree char *quoted = g_strescape(name, NULL);
    if (!contents || g_str_has_suffix(name, "/"))
        return g_strdup_printf("%s \"%s\"", contents ? "makes the folder" : "removes", quoted);
    size_t length;
    const char *bytes = g_bytes_get_data(contents, &length);
    g_autofree char *start =
        g_strndup(length ? bytes : "", SHOWN_BYTES < length ? SHOWN_BYTES : length);
    g_autofree char *text = g_strescape(start, NULL);
    if (strlen(start) == length)
        return g_strdup_printf("writes \"%s\": \"%s\"", quoted, text);
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, contents);
    return g_strdup_printf("writes \"%s\": \"%s\" and more (\"%s\")", quoted, text, digest);
}

/* A file keeps its inode, since the code may hold it open. What cannot be undone shows again in
 * the next call, which makes the version nondeterministic. */
static void undo(const RunFolder *files, const char *name)
{
    g_autofree char *path = g_build_filename(files->folder, name, NULL);
    GBytes *before = g_hash_table_lookup(files->start, name);
    if (!before || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        remove_tree(path, NULL);
    if (before && g_str_has_suffix(name, "/"))
        make_dirs(path, NULL);
    else if (before)
        file_write(path, g_bytes_get_data(before, NULL), g_bytes_get_size(before), NULL);
}

char **run_folder_take_changes(const RunFolder *files)
{
    g_autoptr(GHashTable) now = read_all(files->folder);
    g_autoptr(GList) names = differing_names(files->start, now);
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    for (const GList *each = names; each; each = each->next) {
        GBytes *contents = g_hash_table_lookup(now, each->data);
        g_autoptr(GBytes) shown = contents ? without_folder(contents, files->folder) : NULL;
        g_autofree char *line = describe(each->data, shown);
        g_strv_builder_add(lines, line);
        undo(files, each->data);
    }
    return g_strv_builder_end(lines);
}
