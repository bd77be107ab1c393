#include "src/questions/diverge/confine.h"

#include "src/base/error.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Older headers lack these two, which came with versions 2 and 3 of the interface. */
static const uint64_t MOVE = 1 << 13, TRUNCATE = 1 << 14;

static uint64_t ways_to_write(long version)
{
    uint64_t all_of_first = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1;
    uint64_t reading =
        LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
    return (all_of_first & ~reading) | (version >= 2 ? MOVE : 0) | (version >= 3 ? TRUNCATE : 0);
}

static bool allow(Fd rules, const char *path, uint64_t access)
{
    g_auto(Fd) fd = open(path, O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = { access, fd };
    return fd >= 0 &&
           syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

Fd confine_to_folder(const char *folder, GError **error)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    struct landlock_ruleset_attr handled = { .handled_access_fs = ways_to_write(version) };
    Fd rules = (Fd)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules < 0 || !allow(rules, folder, handled.handled_access_fs) ||
        !allow(rules, "/dev/null", LANDLOCK_ACCESS_FS_WRITE_FILE)) {
        error_set_errno(error, "Landlock cannot keep it from your files");
        fd_close(&rules);
    }
    return rules;
}
