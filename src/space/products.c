#include "src/space/products.h"

#include "src/base/files.h"
#include "src/git/command.h"
#include "src/git/submodules.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

GStrv products_list(const char *top, GError **error)
{
    return command_fields(top,
                          GIT_ARGS("ls-files", "-z", "--others", "-x*.log", "-x*.txt", "-x*.xml",
                                   "-x*.json", "-x*.yaml", "-x*.tap", "-x*.csv", "-x*.html",
                                   "-x__pycache__", "-x.pytest_cache", "-x*.ninja", "-x*.cmake",
                                   "-xmeson-private", "-xautom4te.cache", "-xincremental"),
                          error);
}

GStrv products_tracked(const char *top, GError **error)
{
    if (!folder_has(top, ".git"))
        return g_new0(char *, 1);
    return command_fields(top, GIT_ARGS("ls-files", "-z", "--recurse-submodules"), error);
}

GStrv products_untracked(const char *top, GError **error)
{
    if (!folder_has(top, ".git"))
        return g_new0(char *, 1);
    g_auto(GStrv) own = command_fields(top, GIT_ARGS("ls-files", "-z", "--others"), error);
    if (!own)
        return NULL;
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_strv_builder_addv(paths, (const char **)own);
    g_auto(GStrv) submodules = submodules_paths(top);
    for (char **submodule = submodules; submodule && *submodule; submodule++) {
        g_autofree char *dir = g_build_filename(top, *submodule, NULL);
        g_auto(GStrv) inner = folder_has(dir, ".git") ? products_untracked(dir, NULL) : NULL;
        for (char **path = inner; path && *path; path++) {
            g_autofree char *whole = g_build_filename(*submodule, *path, NULL);
            g_strv_builder_add(paths, whole);
        }
    }
    return g_strv_builder_end(paths);
}

bool products_remove(const char *top, GError **error)
{
    return command_succeeds(top, GIT_ARGS("clean", "-ffdxq"), error) &&
           (!folder_has(top, ".gitmodules") ||
            command_succeeds(
                top, GIT_ARGS("submodule", "--quiet", "foreach", "--recursive", "git clean -ffdxq"),
                error));
}

/* The kernel stamps files by a coarse clock, which may not have moved since the last step. */
static void touch(const char *file)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    /* Only its owner may give a file a time. */
    if (utimensat(AT_FDCWD, file, (struct timespec[]){ now, now }, AT_SYMLINK_NOFOLLOW) != 0)
        utimensat(AT_FDCWD, file, NULL, AT_SYMLINK_NOFOLLOW);
}

bool products_outdate(const char *top, GError **error)
{
    g_auto(GStrv) paths = products_tracked(top, error);
    for (char **path = paths; path && *path; path++) {
        g_autofree char *file = g_build_filename(top, *path, NULL);
        touch(file); /* a sparse checkout lacks some */
    }
    return paths;
}

static bool is_plain_file(const char *file, struct stat *info)
{
    return lstat(file, info) == 0 && S_ISREG(info->st_mode);
}

bool products_touch_programs(const char *top, GError **error)
{
    g_auto(GStrv) paths = products_list(top, error);
    for (char **path = paths; path && *path; path++) {
        g_autofree char *file = g_build_filename(top, *path, NULL);
        struct stat info;
        if (is_plain_file(file, &info) && info.st_mode & S_IXUSR)
            touch(file);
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

char *products_digest_of(const char *file)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);
    g_auto(Fd) fd = open(file, O_RDONLY | O_CLOEXEC);
    guchar block[1 << 16];
    for (ssize_t length; fd >= 0 && (length = read(fd, block, sizeof block)) > 0;)
        g_checksum_update(digest, block, length);
    return g_strdup(g_checksum_get_string(digest));
}

GHashTable *products_digests(const char *top)
{
    GHashTable *digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) paths = products_list(top, NULL);
    for (char **path = paths; path && *path; path++) {
        g_autofree char *file = g_build_filename(top, *path, NULL);
        struct stat info;
        if (is_plain_file(file, &info))
            g_hash_table_insert(digests, g_strdup(*path), products_digest_of(file));
    }
    return digests;
}

static bool was_built(const char *file, const char *path, BuiltFiles built)
{
    struct stat info;
    if (!is_plain_file(file, &info) || was_brought(path, built.brought))
        return false;
    bool is_hidden = path[0] == '.' || strstr(path, "/.");
    return info.st_mode & S_IXUSR ||
           (!is_hidden &&
            info.st_mtim.tv_sec * 1000 + info.st_mtim.tv_nsec / 1000000 <= built.until_ms);
}

ProductsMatch products_match(const char *top, BuiltFiles built, GHashTable *digests)
{
    ProductsMatch match = PRODUCTS_NONE;
    g_auto(GStrv) paths = products_list(top, NULL);
    for (char **path = paths; path && *path && match != PRODUCTS_DIFFER; path++) {
        g_autofree char *file = g_build_filename(top, *path, NULL);
        if (!was_built(file, *path, built))
            continue;
        const char *earlier = digests ? g_hash_table_lookup(digests, *path) : NULL;
        g_autofree char *digest = earlier ? products_digest_of(file) : NULL;
        match = earlier && g_str_equal(digest, earlier) ? PRODUCTS_SAME : PRODUCTS_DIFFER;
    }
    return match;
}
