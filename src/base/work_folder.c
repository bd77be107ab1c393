#include "src/base/work_folder.h"

#include "src/base/error.h"
#include "src/base/screen.h"
#include "src/base/text.h"
#include "src/base/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { FULL_BYTES = 128 << 10, LOW_QUOTA_BYTES = 256 << 20, LOW_BYTES = 1 << 30 };

WorkFolder work_folder_open(const char *path)
{
    path = path ? path : ".";
    return (WorkFolder){ path, open(path, O_PATH | O_DIRECTORY | O_CLOEXEC), time(NULL) };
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

/* A file with no name, where the file system allows that, so that no other step sees it. */
static Fd open_scratch_file(const char *folder)
{
    Fd fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (fd >= 0 || errno == EDQUOT)
        return fd;
    g_autofree char *name = g_build_filename(folder, ".bisector-XXXXXX", NULL);
    fd = mkostemp(name, O_CLOEXEC);
    if (fd >= 0)
        unlink(name);
    return fd;
}

/* No call tells of every kind of quota, so it asks for room. NFS may refuse only at the close. */
static bool quota_refuses(const char *folder, off_t bytes)
{
    static const char zeros[FULL_BYTES];
    if (!folder)
        return false;
    g_auto(Fd) fd = open_scratch_file(folder);
    if (fd >= 0 && fallocate(fd, 0, 0, bytes) == 0)
        return false;
    if (fd < 0 || errno == EDQUOT)
        return errno == EDQUOT;
    return (!write_all(fd, zeros, sizeof zeros) || close(dup(fd)) != 0) && errno == EDQUOT;
}

static bool has_new_file_of_size(const char *folder, rlim_t size, time_t since)
{
    g_autoptr(GPtrArray) paths = folder ? walk_everything(folder, NULL) : NULL;
    struct stat status;
    for (size_t i = 0; paths && i < paths->len; i++)
        if (stat(paths->pdata[i], &status) == 0 && (rlim_t)status.st_size == size &&
            status.st_mtime >= since)
            return true;
    return false;
}

/* Only a limit that we passed on is this machine's. One that the command sets is its own affair. */
static bool met_size_limit(const WorkFolder *folder, const char *artifacts, int status, Log log)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return false;
    return status == -SIGXFSZ || status == 128 + SIGXFSZ ||
           complains(log, "(?i)file too large|file size limit exceeded|EFBIG") ||
           has_new_file_of_size(folder->path, limit.rlim_cur, folder->opened) ||
           has_new_file_of_size(artifacts, limit.rlim_cur, folder->opened);
}

bool work_folder_check(const WorkFolder *folder, const char *const *env, int status, Log log,
                       GError **error)
{
    if (!file_is_at(folder->fd, folder->path))
        return fail(error, "its folder %s was deleted or renamed, so this run is not counted",
                    folder->path);
    const char *temporary = g_environ_getenv((char **)env, "TMPDIR");
    const char *artifacts = g_environ_getenv((char **)env, "BISECT_ARTIFACT_DIR");
    if (met_size_limit(folder, artifacts, status, log))
        return fail(error, "a file reached the size limit, so this run is not counted. Raise "
                           "`ulimit -f`, then use --resume");
    const char *paths[] = { folder->path, temporary ? temporary : "/tmp", artifacts };
    off_t quota_needed = complains(log, "(?i)quota exceeded|EDQUOT") ? LOW_QUOTA_BYTES : FULL_BYTES;
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        uint64_t room = free_bytes(paths[i]);
        if (room < FULL_BYTES ||
            (room < LOW_BYTES && complains(log, "(?i)no space left on device|ENOSPC")) ||
            quota_refuses(paths[i], quota_needed))
            return fail(
                error,
                "the disk of %s ran out of room or quota, so this run is not counted. Free some "
                "space, then use --resume",
                paths[i]);
    }
    return true;
}
