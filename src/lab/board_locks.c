/* Each board has a range of bytes in an empty file, placed by a hash of its name. The number of
 * them that its holder locks spells its process id and its machine. So the kernel tells who holds a
 * board, nothing is written that could go stale, and a dead process holds nothing. */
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

/* Together they fill a file's offset. */
enum { PID_BITS = 22, MACHINE_BITS = 12, BOARD_BITS = 28 };

/* A service with systemd's PrivateTmp has a /tmp of its own, and a container a /dev/shm, even if it
 * is given the other. */
static const char *const shared_folders[] = { "/tmp", "/dev/shm" };

struct BoardLocks {
    const json_t *targets;
    Fd files[G_N_ELEMENTS(shared_folders)];
    size_t n_files;
    off_t machine;
    off_t awaited;
    char *obstacle;
};

static off_t hash_of(const char *text, unsigned bits)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    hash[bits / 4] = '\0';
    return g_ascii_strtoll(hash, NULL, 16);
}

/* A container counts as a machine, since its process ids are its own. */
static off_t this_machine(void)
{
    g_autofree char *boot = NULL;
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL);
    g_autofree char *processes = g_file_read_link("/proc/self/ns/pid", NULL);
    g_autofree char *both = g_strconcat(boot ? boot : "", processes, NULL);
    return hash_of(both, MACHINE_BITS);
}

static bool open_in(BoardLocks *locks, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "bisector-boards", NULL);
    /* In /tmp, O_CREAT alone is refused for a file that another user has made. */
    Fd file = open(path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, 0666);
    if (file >= 0)
        fchmod(file, 0666);
    else if (errno == EEXIST)
        file = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return fail_errno(error, "cannot open %s, where boards are locked", path);
    locks->files[locks->n_files++] = file;
    family_guard_hold(file);
    return true;
}

static bool open_files(BoardLocks *locks, GError **error)
{
    const char *given = g_getenv("BISECTOR_LOCK_DIR");
    if (given && *given)
        return open_in(locks, given, error);
    if (!open_in(locks, shared_folders[0], error))
        return false;
    /* These keep /tmp's cleaners from removing it in a long run. On NFS, flock() would lock every
     * board. */
    (void)(flock(locks->files[0], LOCK_SH | LOCK_NB) | futimens(locks->files[0], NULL));
    /* A link may make the two one file, on which we would wait for ourselves. */
    g_autofree char *second = g_build_filename(shared_folders[1], "bisector-boards", NULL);
    if (!file_is_at(locks->files[0], second))
        open_in(locks, shared_folders[1], NULL);
    return true;
}

BoardLocks *board_locks_new(const json_t *targets, GError **error)
{
    BoardLocks locks = { .targets = targets };
    if (json_array_size(targets) && !open_files(&locks, error))
        return NULL;
    locks.machine = locks.n_files ? this_machine() : 0;
    return g_memdup2(&locks, sizeof locks);
}

static void unlock_all(const BoardLocks *locks)
{
    for (size_t i = 0; i < locks->n_files; i++)
        fcntl(locks->files[i], F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
}

void board_locks_free(BoardLocks *locks)
{
    unlock_all(locks); /* closing would not do, since the guard has the files too */
    for (size_t i = 0; i < locks->n_files; i++)
        fd_close(&locks->files[i]);
    g_free(locks->obstacle);
    g_free(locks);
}

static struct flock range_of(const BoardLocks *locks, const char *board)
{
    return (struct flock){ .l_type = F_WRLCK,
                           .l_start = hash_of(board, BOARD_BITS) << (MACHINE_BITS + PID_BITS),
                           .l_len = locks->machine << PID_BITS | getpid() };
}

/* Of a holder, given as the length of its lock; 0 if that is on another machine. */
static pid_t local_pid(const BoardLocks *locks, off_t holder)
{
    return holder >> PID_BITS == locks->machine ? (pid_t)(holder % (1 << PID_BITS)) : 0;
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

static void note_holder(BoardLocks *locks, const char *board, off_t length)
{
    if (length == locks->awaited && locks->obstacle)
        return;
    pid_t pid = local_pid(locks, length);
    g_autofree char *holder = pid ? describe(pid)
                                  : g_strdup_printf("process %d of another machine or container",
                                                    (int)(length % (1 << PID_BITS)));
    locks->awaited = length;
    g_free(locks->obstacle);
    locks->obstacle = g_strdup_printf("waiting for board %s, which %s is using", board, holder);
    console_notice("%s", locks->obstacle);
}

static bool take(BoardLocks *locks, Fd file, const char *board, GError **error)
{
    struct flock range = range_of(locks, board);
    if (fcntl(file, F_OFD_SETLK, &range) == 0)
        return true;
    if ((errno != EAGAIN && errno != EACCES) || fcntl(file, F_OFD_GETLK, &range) < 0)
        return fail_errno(error, "cannot lock board %s", board);
    if (range.l_type == F_UNLCK) /* freed just now */
        return false;
    pid_t holder = local_pid(locks, range.l_len);
    /* We are a step of the holder, which waits for us. That step's own board is ours to use. Of a
     * holder elsewhere, as with Slurm, the variable is the only sign. */
    bool is_the_steps_own = g_strcmp0(g_getenv("BISECT_TARGET"), board) == 0;
    if (!holder && is_the_steps_own)
        return true;
    if (is_ancestor(holder))
        return is_the_steps_own ||
               fail(error,
                    "board %s belongs to process %d, which runs this command as a step; a step "
                    "may use only its own board, $BISECT_TARGET",
                    board, holder);
    note_holder(locks, board, range.l_len);
    return false;
}

bool board_locks_try(BoardLocks *locks, GError **error)
{
    for (size_t i = 0; i < json_array_size(locks->targets); i++) {
        const char *board = json_get_text_or(json_array_get(locks->targets, i), "name", "");
        for (size_t file = 0; file < locks->n_files; file++) {
            if (!take(locks, locks->files[file], board, error)) {
                unlock_all(locks);
                return false;
            }
        }
    }
    g_clear_pointer(&locks->obstacle, g_free);
    return true;
}

const char *board_locks_obstacle(const BoardLocks *locks)
{
    return locks->obstacle;
}
