#include "src/remote/run_socket.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { MESSAGE_LIMIT = 1 << 17, ANSWER_WAIT_MS = 5000 };

/* Not XDG_RUNTIME_DIR: that goes at logout, and cron and ssh disagree about it. */
int run_socket_folder(GError **error)
{
    const char *given = g_getenv("BISECTOR_RUNTIME_DIR");
    g_autofree char *path =
        given && *given ? g_strdup(given) : g_strdup_printf("/tmp/bisector-%u", geteuid());
    mkdir(path, 0700);
    Fd folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (folder < 0 || fstat(folder, &status) < 0)
        error_set_errno(error, "cannot open %s", path);
    else if (status.st_uid != geteuid() || status.st_mode & 077)
        error_set(error, "%s is not yours alone; name a folder of mode 700 in BISECTOR_RUNTIME_DIR",
                  path);
    else if (flock(folder, LOCK_SH | LOCK_NB) < 0 && errno != EWOULDBLOCK)
        error_set_errno(error, "cannot lock %s", path);
    else /* the lock keeps systemd-tmpfiles from clearing it in a long run */
        return folder;
    fd_close(&folder);
    return -1;
}

/* Through the descriptor: the folder is the one that was checked, and its path may be long. */
static struct sockaddr_un address_of(int folder, const char *name)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder, name);
    return address;
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int give_up(int socket, const char *verb, const char *name, GError **error)
{
    error_set_errno(error, "cannot %s %s", verb, name);
    fd_close(&socket);
    return -1;
}

static bool is_same_user(int socket)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    errno = EPERM;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

/* A socket, or -1. Never waits; if nobody listens, the error's code is ENOENT or ECONNREFUSED. */
static int run_socket_connect(int folder, const char *name, GError **error)
{
    struct sockaddr_un address = address_of(folder, name);
    int fd = new_socket();
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0 || !is_same_user(fd))
        return give_up(fd, "reach", name, error);
    return fd;
}

static bool clear_if_dead(int folder, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_auto(Fd) fd = run_socket_connect(folder, name, &error);
    bool is_dead = fd < 0 && (error->code == ECONNREFUSED || error->code == ENOENT);
    if (is_dead)
        unlinkat(folder, name, 0);
    return is_dead;
}

int run_socket_listen(int folder, const char *name, GError **error)
{
    /* Named only once it listens, or it could be taken for dead and cleared away. */
    g_autofree char *draft = g_strdup_printf("new-%08x", g_random_int());
    struct sockaddr_un address = address_of(folder, draft);
    clear_if_dead(folder, name);
    int fd = new_socket();
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
        listen(fd, SOMAXCONN) < 0 || linkat(folder, draft, folder, name, 0) < 0)
        fd = give_up(fd, "listen as", name, error);
    unlinkat(folder, draft, 0);
    return fd;
}

int run_socket_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    return fd < 0 || is_same_user(fd) ? fd : give_up(fd, "accept", "a stranger", NULL);
}

bool run_socket_send(int socket, const json_t *message)
{
    g_autoptr(GString) text = g_string_new(NULL);
    return json_append(text, message, JSON_COMPACT) &&
           send(socket, text->str, text->len, MSG_NOSIGNAL) >= 0;
}

json_t *run_socket_receive(int socket)
{
    g_autofree char *bytes = g_malloc(MESSAGE_LIMIT);
    fd_is_ready(socket, ANSWER_WAIT_MS);
    ssize_t length = recv(socket, bytes, MESSAGE_LIMIT, 0);
    return length > 0 ? json_loadb(bytes, length, 0, NULL) : NULL;
}

void run_socket_post(int folder, const char *name, const json_t *message)
{
    g_auto(Fd) fd =
        faccessat(folder, name, F_OK, 0) == 0 ? run_socket_connect(folder, name, NULL) : -1;
    if (fd >= 0)
        run_socket_send(fd, message);
}

json_t *run_socket_ask(int folder, const char *name, const json_t *request, GError **error)
{
    g_auto(Fd) fd = run_socket_connect(folder, name, NULL);
    if (fd < 0)
        return fail_null(
            error, "you have no run with process id %s; `bisector monitor all` lists them", name);
    json_t *answer = run_socket_send(fd, request) ? run_socket_receive(fd) : NULL;
    return answer ? answer : fail_null(error, "run %s does not answer; is it suspended?", name);
}

GPtrArray *run_socket_list(int folder)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(address_of(folder, "").sun_path, 0, NULL);
    struct stat status;
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_ascii_isdigit(*name) && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISSOCK(status.st_mode) && !clear_if_dead(folder, name))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_naturally);
    return names;
}
