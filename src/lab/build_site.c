#include "src/lab/build_site.h"

#include "src/base/error.h"
#include "src/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char NOWHERE[] = "no-build-is-running";

struct SiteWatch {
    GMutex lock;
    GHashTable *sites; /* to whether a visit shows */
    bool has_visit;
};

char *build_site_of(const char *home)
{
    char *site = g_strdup(home);
    strrchr(site, '/')[1] = '_';
    return site;
}

/* Under `relatime`, an access is noted if the last one is older than the file. */
static bool forget_access(const char *link)
{
    const struct timespec times[] = { { 0 }, { .tv_nsec = UTIME_NOW } };
    return utimensat(AT_FDCWD, link, times, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_link(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

static bool was_followed(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && status.st_atime;
}

/* A link beside the site that nobody else knows of; or NULL. */
static char *make_link(const char *site)
{
    g_autofree char *link = g_strdup_printf("%s.%08x", site, g_random_int());
    if (symlink(NOWHERE, link) == 0 && forget_access(link))
        return g_steal_pointer(&link);
    unlink(link);
    return NULL;
}

bool build_site_vacate(const char *home, GError **error)
{
    g_autofree char *site = build_site_of(home);
    if (!is_link(home))
        return true;
    if (unlink(home) < 0 || rename(site, home) < 0)
        return fail_errno(error, "cannot move %s back to %s", site, home);
    g_autofree char *link = make_link(site);
    if (link && rename(link, site) < 0)
        unlink(link);
    return true;
}

bool build_site_occupy(const char *home, GError **error)
{
    g_autofree char *site = build_site_of(home);
    if (!build_site_vacate(home, error) || !remove_tree(site, error))
        return false;
    return (rename(home, site) == 0 && symlink(strrchr(site, '/') + 1, home) == 0) ||
           fail_errno(error, "cannot move %s to %s", home, site);
}

bool build_site_lend(const char *site, const char *top, GError **error)
{
    unlink(site);
    return symlink(strrchr(top, '/') + 1, site) == 0 || fail_errno(error, "cannot make %s", site);
}

SiteWatch *site_watch_new(void)
{
    SiteWatch *watch = g_new(SiteWatch, 1);
    *watch = (SiteWatch){ .sites = g_hash_table_new(NULL, NULL) };
    g_mutex_init(&watch->lock);
    return watch;
}

void site_watch_free(SiteWatch *watch)
{
    g_mutex_clear(&watch->lock);
    g_hash_table_unref(watch->sites);
    g_free(watch);
}

static bool shows_visits(const char *site)
{
    g_autofree char *link = make_link(site);
    if (!link)
        return false;
    bool shows = access(link, F_OK) < 0 && was_followed(link);
    unlink(link);
    return shows;
}

bool site_watch_add(SiteWatch *watch, const char *site)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    if (!g_hash_table_contains(watch->sites, site))
        g_hash_table_insert(watch->sites, (char *)site,
                            GINT_TO_POINTER(forget_access(site) && shows_visits(site)));
    return g_hash_table_lookup(watch->sites, site);
}

bool site_watch_has_visit(SiteWatch *watch)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->lock);
    GHashTableIter each;
    g_hash_table_iter_init(&each, watch->sites);
    for (void *site; g_hash_table_iter_next(&each, &site, NULL);)
        watch->has_visit |= was_followed(site);
    return watch->has_visit;
}
