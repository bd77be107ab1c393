#include "src/base/files.h"

#include "src/base/error.h"
#include "src/base/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void fd_close(Fd *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool fd_is_ready(int fd, int milliseconds)
{
    return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, milliseconds) > 0;
}

bool fd_await_either(int first, int second)
{
    struct pollfd both[] = { { first, POLLIN, 0 }, { second, POLLIN, 0 } };
    while (poll(both, G_N_ELEMENTS(both), -1) < 0)
        continue;
    return both[0].revents;
}

bool write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(fd, (const char *)bytes + done, length - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += MAX(written, 0);
    }
    return true;
}

bool read_all_at(int fd, void *bytes, size_t length, uint64_t offset)
{
    for (size_t done = 0; done < length;) {
        ssize_t got = pread(fd, (char *)bytes + done, length - done, (off_t)(offset + done));
        if (got == 0)
            errno = EIO;
        if (got <= 0 && errno != EINTR)
            return false;
        done += MAX(got, 0);
    }
    return true;
}

/* GLib 2.74's G_FILE_SET_CONTENTS_NONE would leave the tail of a longer file. */
bool file_write(const char *path, const char *bytes, size_t length, GError **error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool ok = fd >= 0 && write_all(fd, bytes, length);
    ok = fd >= 0 && close(fd) == 0 && ok;
    return ok || fail_errno(error, "cannot write %s", path);
}

const char *path_below(const char *folder, const char *path)
{
    if (!folder || !g_str_has_prefix(path, folder))
        return NULL;
    const char *rest = path + strlen(folder);
    return *rest == '/' ? rest + 1 : !*rest || g_str_has_suffix(folder, "/") ? rest : NULL;
}

bool file_is_at(int fd, const char *path)
{
    struct stat opened;
    struct stat named;
    return fstat(fd, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino &&
           opened.st_dev == named.st_dev;
}

bool folder_has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return lstat(path, &(struct stat){ 0 }) == 0;
}

bool make_dirs(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 || fail_errno(error, "cannot create %s", path);
}

bool make_parent_dirs(const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return make_dirs(parent, error);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

bool remove_tree(const char *path, GError **error)
{
    return nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT ||
           fail_errno(error, "cannot remove %s", path);
}

char *file_read(const char *path, size_t limit, size_t *length, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    char block[1 << 16];
    ssize_t got = 0;
    while (fd >= 0 && text->len <= limit && (got = read(fd, block, sizeof block)) > 0)
        g_string_append_len(text, block, got);
    if (fd < 0 || got < 0) {
        error_set_errno(error, "cannot read %s", path);
        return NULL;
    }
    if (text->len > limit)
        return fail_null(error, "%s: larger than the limit of %zu MiB", path, limit >> 20);
    if (length)
        *length = text->len;
    return g_string_free(g_steal_pointer(&text), false);
}

char **file_read_lines(const char *path, GError **error)
{
    g_auto(GStrv) lines = lines_of_file(path, error);
    if (!lines)
        return NULL;
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **line = lines; *line; line++)
        if ((*line)[strspn(*line, " \t")])
            g_strv_builder_add(kept, *line);
    return g_strv_builder_end(kept);
}
