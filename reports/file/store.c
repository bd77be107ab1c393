#include "reports/file/store.h"

#include "reports/file/report.h"
#include "src/base/clock.h"
#include "src/model/map.h"

#include <sys/stat.h>

#define STORED_SUFFIX ".jsonl.xz"

char *store_dir(const char *git_common_dir)
{
    return git_common_dir ? g_build_filename(git_common_dir, "bisector", NULL)
                          : g_strdup(".bisector");
}

char *store_new_path(const char *store, const char *kind, const char *commit)
{
    g_autofree char *date = date_for_filename();
    return g_strdup_printf("%s/%s-%s%s%s-%04x" STORED_SUFFIX, store, kind, date, commit ? "-" : "",
                           point_label(commit).text, g_random_int() & 0xffff);
}

typedef struct {
    char *path;
    int64_t written;
} Stored;

static int last_written_first(const void *a, const void *b)
{
    const Stored *left = a, *right = b;
    int64_t later = right->written - left->written;
    return later ? (later > 0) - (later < 0) : strcmp(right->path, left->path);
}

GPtrArray *store_list(const char *store, const char *kind)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Stored));
    g_autoptr(GDir) dir = g_dir_open(store, 0, NULL);
    g_autofree char *prefix = kind ? g_strconcat(kind, "-", NULL) : g_strdup("");
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        if (!g_str_has_prefix(name, prefix) || !g_str_has_suffix(name, STORED_SUFFIX))
            continue;
        char *path = g_build_filename(store, name, NULL);
        struct stat status = { 0 };
        stat(path, &status);
        int64_t written = status.st_mtim.tv_sec * 1000000000LL + status.st_mtim.tv_nsec;
        g_array_append_vals(found, &(Stored){ path, written }, 1);
    }
    g_array_sort(found, last_written_first);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < found->len; i++)
        g_ptr_array_add(paths, g_array_index(found, Stored, i).path);
    return paths;
}

char *store_latest(const char *store, const char *kind, const char *commit)
{
    g_autoptr(GPtrArray) paths = store_list(store, kind);
    for (size_t i = 0; i < paths->len; i++) {
        g_autoptr(json_t) header = commit ? report_read_header(paths->pdata[i], NULL) : NULL;
        if (!commit || g_strcmp0(json_get_text(header, "commit"), commit) == 0)
            return g_strdup(paths->pdata[i]);
    }
    return NULL;
}
