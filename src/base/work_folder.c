#include "src/base/work_folder.h"

#include "src/base/error.h"
#include "src/base/screen.h"
#include "src/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { FULL_BYTES = 128 << 10, LOW_QUOTA_BYTES = 256 << 20, LOW_BYTES = 1 << 30 };

WorkFolder work_folder_open(const char *path)
{
    path = path ? path : ".";
    return (WorkFolder){ path, open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) };
}

void work_folder_clear(WorkFolder *folder)
{
    fd_close(&folder->fd);
}

/* UINT64_MAX where nothing can be written anyway, or the file system does not say. */
static uint64_t free_bytes(const char *path)
{
    struct statvfs disk;
    if (!path || access(path, W_OK) != 0 || statvfs(path, &disk) != 0 || !disk.f_blocks)
        return UINT64_MAX;
    if (disk.f_files && !disk.f_ffree)
        return 0;
    return (uint64_t)(geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize;
}

/* A compiler that runs out of room removes what it wrote, so the disk need not be full now. But the
 * words alone prove nothing: they may be a board's, or what the test is about. */
static bool complains(Log log, const char *pattern)
{
    g_autoptr(GRegex) words = regex_compile(pattern, NULL);
    g_autofree char *line = NULL;
    return log_find_line(log, words, &line, NULL) && line;
}

/* No call tells of every kind of quota, so it asks for room. NFS may refuse only when it syncs. */
static bool is_near_quota(const char *path)
{
    static const char zeros[FULL_BYTES];
    if (!path)
        return false;
    g_autofree char *name = g_build_filename(path, ".bisector-XXXXXX", NULL);
    g_auto(Fd) fd = mkostemp(name, O_CLOEXEC);
    if (fd < 0)
        return errno == EDQUOT;
    unlink(name);
    if (fallocate(fd, 0, 0, LOW_QUOTA_BYTES) != 0 && errno == EDQUOT)
        return true;
    return (!write_all(fd, zeros, sizeof zeros) || fsync(fd) != 0) && errno == EDQUOT;
}

bool work_folder_check(const WorkFolder *folder, const char *const *env, Log log, GError **error)
{
    if (!file_is_at(folder->fd, folder->path))
        return fail(error, "its folder %s was deleted or renamed, so this run is not counted",
                    folder->path);
    const char *temporary = g_environ_getenv((char **)env, "TMPDIR");
    const char *paths[] = { folder->path, temporary ? temporary : "/tmp",
                            g_environ_getenv((char **)env, "BISECT_ARTIFACT_DIR") };
    bool blames_quota = complains(log, "(?i)quota exceeded|EDQUOT");
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        uint64_t room = free_bytes(paths[i]);
        if (room < FULL_BYTES ||
            (room < LOW_BYTES && complains(log, "(?i)no space left on device|ENOSPC")) ||
            (blames_quota && is_near_quota(paths[i])))
            return fail(error,
                        "the disk of %s ran out of room, so this run is not counted. Free some "
                        "space, then use --resume",
                        paths[i]);
    }
    return true;
}
