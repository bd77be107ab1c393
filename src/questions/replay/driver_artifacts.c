#include "src/questions/replay/driver_artifacts.h"

#include "src/base/files.h"
#include "src/base/process.h"
#include "src/remote/service.h"

#include <stdio.h>
#include <sys/stat.h>

static bool unpack(const char *archive, const char *dir, GError **error)
{
    const char *argv[] = { "tar",
                           "--force-local",
                           "--no-same-owner",
                           "--no-same-permissions",
                           "--strip-components=1",
                           "-xzf",
                           archive,
                           "-C",
                           dir,
                           NULL };
    return process_succeeds(&(ChildSpec){ .argv = argv }, error);
}

bool artifacts_copy(const char *source, const char *dir, GError **error)
{
    if (!make_dirs(dir, error))
        return false;
    if (http_is_url(source)) {
        g_autofree char *archive = g_strconcat(dir, ".download", NULL);
        bool ok = service_download(source, archive, error) && unpack(archive, dir, error);
        remove(archive);
        return ok;
    }
    if (!g_file_test(source, G_FILE_TEST_IS_DIR))
        return unpack(source, dir, error);
    const char *argv[] = {
        "cp", "--archive", "--reflink=auto", "--no-target-directory", "--", source, dir, NULL
    };
    return process_succeeds(&(ChildSpec){ .argv = argv }, error);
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

GHashTable *artifacts_snapshot(const char *dir)
{
    GHashTable *listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    visit(dir, listed, false);
    return listed;
}

bool artifacts_remove_unchanged(const char *dir, GHashTable *listed)
{
    return visit(dir, listed, true);
}
