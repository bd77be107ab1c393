/* Each board has a range of bytes in one empty file, placed by a hash of its name. Its holder locks
 * as many of them as its process id. So the kernel tells who holds a board, nothing is written that
 * could go stale, and a dead process holds nothing. */
#include "src/lab/board_locks.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/family.h"
#include "src/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PID_BITS = 23, HASH_DIGITS = 9 };

struct BoardLocks {
    const json_t *targets;
    Fd file;
    pid_t awaited;
    char *obstacle;
};

static Fd open_shared(GError **error)
{
    const char *folder = g_getenv("BISECTOR_RUNTIME_DIR");
    bool is_given = folder && *folder;
    g_autofree char *path =
        is_given ? g_build_filename(folder, "boards", NULL) : g_strdup("/tmp/bisector-boards");
    if (is_given)
        mkdir(folder, 0700);
    /* In /tmp, O_CREAT alone is refused for a file that another user has made. */
    Fd file = open(path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, 0666);
    if (file >= 0)
        fchmod(file, 0666);
    else if (errno == EEXIST)
        file = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        error_set_errno(error, "cannot open %s, where boards are locked", path);
    else /* these keep /tmp's cleaners from removing it in a long run */
        (void)(flock(file, LOCK_SH | LOCK_NB) | futimens(file, NULL));
    return file;
}

BoardLocks *board_locks_new(const json_t *targets, GError **error)
{
    BoardLocks locks = { targets, .file = -1 };
    if (json_array_size(targets) && (locks.file = open_shared(error)) < 0)
        return NULL;
    if (locks.file >= 0)
        family_guard_hold(locks.file);
    return g_memdup2(&locks, sizeof locks);
}

static void unlock_all(const BoardLocks *locks)
{
    fcntl(locks->file, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
}

void board_locks_free(BoardLocks *locks)
{
    if (locks->file >= 0)
        unlock_all(locks); /* closing would not do, since the guard has the file too */
    fd_close(&locks->file);
    g_free(locks->obstacle);
    g_free(locks);
}

static struct flock range_of(const char *board)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, board, -1);
    hash[HASH_DIGITS] = '\0';
    return (struct flock){ .l_type = F_WRLCK,
                           .l_start = g_ascii_strtoll(hash, NULL, 16) << PID_BITS,
                           .l_len = getpid() };
}

static pid_t parent_of(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid);
    g_autofree char *stat = NULL;
    const char *name_end = g_file_get_contents(path, &stat, NULL, NULL) ? strrchr(stat, ')') : NULL;
    return name_end ? (pid_t)g_ascii_strtoll(name_end + strlen(") S "), NULL, 10) : 0;
}

static bool is_ancestor(pid_t pid)
{
    for (pid_t above = getppid(); above > 0; above = parent_of(above))
        if (above == pid)
            return true;
    return false;
}

/* Its command line is left out, since that may hold a secret and the notice is logged. */
static char *describe(pid_t pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", pid);
    g_autofree char *folder = g_file_read_link(link, NULL);
    struct stat status;
    const struct passwd *user = lstat(link, &status) == 0 ? getpwuid(status.st_uid) : NULL;
    return g_strdup_printf("process %d%s%s%s%s", pid, user ? " of " : "", user ? user->pw_name : "",
                           folder ? " in " : "", folder ? folder : "");
}

static void note_holder(BoardLocks *locks, const char *board, pid_t pid)
{
    if (pid == locks->awaited)
        return;
    g_autofree char *holder = describe(pid);
    locks->awaited = pid;
    g_free(locks->obstacle);
    locks->obstacle = g_strdup_printf("waiting for board %s, which %s is using", board, holder);
    console_notice("%s", locks->obstacle);
}

static bool take(BoardLocks *locks, const char *board, GError **error)
{
    struct flock range = range_of(board);
    if (fcntl(locks->file, F_OFD_SETLK, &range) == 0)
        return true;
    if ((errno != EAGAIN && errno != EACCES) || fcntl(locks->file, F_OFD_GETLK, &range) < 0)
        return fail_errno(error, "cannot lock board %s", board);
    if (range.l_type == F_UNLCK) /* freed just now */
        return false;
    pid_t holder = (pid_t)range.l_len;
    /* We are a step of the holder, which waits for us. That step's own board is ours to use. */
    if (is_ancestor(holder))
        return g_strcmp0(g_getenv("BISECT_TARGET"), board) == 0 ||
               fail(error,
                    "board %s belongs to process %d, which runs this command as a step; a step "
                    "may use only its own board, $BISECT_TARGET",
                    board, holder);
    note_holder(locks, board, holder);
    return false;
}

bool board_locks_try(BoardLocks *locks, GError **error)
{
    size_t i;
    const json_t *target;
    json_array_foreach (locks->targets, i, target) {
        if (!take(locks, json_get_text_or(target, "name", ""), error)) {
            unlock_all(locks);
            return false;
        }
    }
    g_clear_pointer(&locks->obstacle, g_free);
    return true;
}

const char *board_locks_obstacle(const BoardLocks *locks)
{
    return locks->obstacle;
}
