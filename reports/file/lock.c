#include "reports/file/lock.h"

#include "src/base/error.h"
#include "src/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A killed writer's half-started child can hold the lock a moment longer. */
enum { LOCK_TRIES = 10, LOCK_PAUSE_US = 20000 };

int lock_open(const char *path, int flags, GError **error)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        int fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC | flags, 0666);
        bool locked = fd >= 0 && fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }) == 0;
        /* The holder before us may have replaced the file that we opened. */
        if (locked && file_is_at(fd, path))
            return fd;
        if (fd < 0 || (!locked && errno != EAGAIN && errno != EACCES)) {
            error_set_errno(error, "cannot write %s", path);
            fd_close(&fd);
            return -1;
        }
        close(fd);
        g_usleep(LOCK_PAUSE_US);
    }
    error_set(error, "%s is in use by another run", path);
    return -1;
}

bool lock_is_held(int fd)
{
    struct flock lock = { .l_type = F_RDLCK };
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
