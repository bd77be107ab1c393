#include "steps/conditions/naps.h"

#include "src/base/error.h"
#include "src/base/files.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

extern const unsigned char naps_shim_bytes[];
extern const size_t naps_shim_size;

/* It lives in memory, so nothing is left behind and no `noexec` mount is in the way. */
static void *make_shim(G_GNUC_UNUSED void *unused)
{
    int fd = memfd_create("bisector-naps", MFD_CLOEXEC);
    if (fd < 0 || !write_all(fd, naps_shim_bytes, naps_shim_size))
        return NULL;
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), fd);
}

static char **append_to(char **env, const char *name, const char *item)
{
    const char *before = g_environ_getenv(env, name);
    g_autofree char *value =
        before && *before ? g_strjoin(":", before, item, NULL) : g_strdup(item);
    return g_environ_setenv(env, name, value, true);
}

NapsWatch *naps_watch_new(GError **error)
{
    g_autoptr(NapsWatch) watch = g_new(NapsWatch, 1);
    *watch = (NapsWatch){ socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), g_uuid_string_random() };
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    g_strlcpy(address.sun_path + 1, watch->name, sizeof address.sun_path - 1);
    if (watch->socket >= 0 && bind(watch->socket, (struct sockaddr *)&address, sizeof address) == 0)
        return g_steal_pointer(&watch);
    error_set_errno(error, "cannot make the socket for naps");
    return NULL;
}

void naps_watch_free(NapsWatch *watch)
{
    fd_close(&watch->socket);
    g_free(watch->name);
    g_free(watch);
}

bool naps_watch_missed(const NapsWatch *watch)
{
    return fd_is_ready(watch->socket, 0);
}

bool naps_preload(char ***env, unsigned microseconds, const NapsWatch *watch, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    const char *path = g_once(&once, make_shim, NULL);
    if (!path)
        return fail(error, "cannot make the library for naps");
    g_autofree char *strength = g_strdup_printf("%u", microseconds);
    *env = g_environ_setenv(*env, "BISECT_NAPS", strength, true);
    *env = g_environ_setenv(*env, "BISECT_NAPS_WATCH", watch->name, true);
    *env = append_to(*env, "LD_PRELOAD", path);
    /* AddressSanitizer would refuse to start behind another library. */
    *env = append_to(*env, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}

bool naps_cannot_reach(const char *program, const char *dir)
{
    g_autofree char *folder = g_canonicalize_filename(dir ? dir : ".", NULL);
    g_autofree char *path = strchr(program, '/') ? g_canonicalize_filename(program, folder)
                                                 : g_find_program_in_path(program);
    g_auto(Fd) fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    ElfW(Ehdr) header;
    if (!read_all_at(fd, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    if (header.e_ident[EI_CLASS] != naps_shim_bytes[EI_CLASS])
        return true;
    ElfW(Phdr) segment;
    for (size_t i = 0; i < header.e_phnum; i++)
        if (read_all_at(fd, &segment, sizeof segment, header.e_phoff + i * header.e_phentsize) &&
            segment.p_type == PT_INTERP)
            return false;
    return true;
}
