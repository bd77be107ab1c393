#include "src/space/products.h"

#include "src/base/files.h"
#include "src/git/command.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

GStrv products_list(const char *top, GError **error)
{
    return command_fields(top,
                          GIT_ARGS("ls-files", "-z", "--others", "-x*.log", "-x*.txt", "-x*.xml",
                                   "-x*.json", "-x*.tap", "-x*.csv", "-x*.html", "-x__pycache__",
                                   "-x.pytest_cache"),
                          error);
}

bool products_remove(const char *top, GError **error)
{
    return command_succeeds(top, GIT_ARGS("clean", "-ffdxq"), error) &&
           (!folder_has(top, ".gitmodules") ||
            command_succeeds(
                top, GIT_ARGS("submodule", "--quiet", "foreach", "--recursive", "git clean -ffdxq"),
                error));
}

bool products_outdate(const char *top, GError **error)
{
    g_auto(GStrv) paths =
        command_fields(top, GIT_ARGS("ls-files", "-z", "--recurse-submodules"), error);
    for (char **path = paths; path && *path; path++) {
        g_autofree char *file = g_build_filename(top, *path, NULL);
        utimensat(AT_FDCWD, file, NULL, AT_SYMLINK_NOFOLLOW); /* a sparse checkout lacks some */
    }
    return paths;
}

/* Whether it is a plain file with any of those permission bits. */
static bool is_file_with(const char *file, mode_t bits)
{
    struct stat info;
    return lstat(file, &info) == 0 && S_ISREG(info.st_mode) && info.st_mode & bits;
}

bool products_touch_programs(const char *top, GError **error)
{
    g_auto(GStrv) paths = products_list(top, error);
    for (char **path = paths; path && *path; path++) {
        g_autofree char *file = g_build_filename(top, *path, NULL);
        if (is_file_with(file, S_IXUSR))
            utimensat(AT_FDCWD, file, NULL, AT_SYMLINK_NOFOLLOW);
    }
    return paths;
}

static bool was_brought(const char *path, char **brought)
{
    g_autofree char *name = g_path_get_basename(path);
    for (char **script = brought; script && *script; script++) {
        g_autofree char *own = g_path_get_basename(*script);
        if (g_str_equal(own, name))
            return true;
    }
    return false;
}

static char *digest_files(const char *top, char **paths, char **brought, mode_t bits)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);
    size_t count = 0;
    for (char **path = paths; path && *path; path++) {
        g_autofree char *file = g_build_filename(top, *path, NULL);
        if (!is_file_with(file, bits) || was_brought(*path, brought))
            continue;
        g_auto(Fd) fd = open(file, O_RDONLY | O_CLOEXEC);
        guchar block[1 << 16];
        for (ssize_t length; fd >= 0 && (length = read(fd, block, sizeof block)) > 0;)
            g_checksum_update(digest, block, length);
        count++;
    }
    return count ? g_strdup(g_checksum_get_string(digest)) : NULL;
}

char *products_digest(const char *top, char **brought, bool or_any)
{
    g_auto(GStrv) paths = products_list(top, NULL);
    char *digest = digest_files(top, paths, brought, S_IXUSR);
    return digest || !or_any ? digest : digest_files(top, paths, brought, S_IRUSR);
}
