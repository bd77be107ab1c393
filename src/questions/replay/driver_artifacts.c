#include "src/questions/replay/driver_artifacts.h"

#include "src/base/error.h"
#include "src/base/process.h"
#include "src/remote/service.h"

#include <stdio.h>
#include <sys/stat.h>

static bool run_tool(const char *const *argv, GError **error)
{
    g_autofree char *output = process_capture(&(ChildSpec){ .argv = argv }, NULL, error);
    return output;
}

static bool unpack(const char *archive, const char *dir, GError **error)
{
    return run_tool((const char *[]){ "tar", "--force-local", "--no-same-owner",
                                      "--no-same-permissions", "--strip-components=1", "-xzf",
                                      archive, "-C", dir, NULL },
                    error);
}

bool stock_fill(const char *source, const char *dir, GError **error)
{
    if (g_mkdir_with_parents(dir, 0777) < 0)
        return fail_errno(error, "cannot create %s", dir);
    if (http_is_url(source)) {
        g_autofree char *archive = g_strconcat(dir, ".download", NULL);
        bool ok = service_download(source, archive, error) && unpack(archive, dir, error);
        remove(archive);
        return ok;
    }
    if (!g_file_test(source, G_FILE_TEST_IS_DIR))
        return unpack(source, dir, error);
    return run_tool((const char *[]){ "cp", "--archive", "--reflink=auto", "--no-target-directory",
                                      "--", source, dir, NULL },
                    error);
}

/* Lists, or else clears. Follows no link. */
static bool visit(const char *path, GHashTable *listed, bool clears)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return true;
    if (S_ISDIR(status.st_mode)) {
        g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
        for (const char *name; entries && (name = g_dir_read_name(entries));) {
            g_autofree char *inner = g_build_filename(path, name, NULL);
            visit(inner, listed, clears);
        }
        return clears && remove(path) == 0;
    }
    g_autofree char *state =
        g_strdup_printf("%lld.%ld %lld %s", (long long)status.st_mtim.tv_sec,
                        status.st_mtim.tv_nsec, (long long)status.st_size, path);
    if (!clears)
        g_hash_table_add(listed, g_steal_pointer(&state));
    return clears && g_hash_table_contains(listed, state) && remove(path) == 0;
}

GHashTable *stock_list(const char *dir)
{
    GHashTable *listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    visit(dir, listed, false);
    return listed;
}

bool stock_clear(const char *dir, GHashTable *listed)
{
    return visit(dir, listed, true);
}
