/* inotify tells when a tracked file may have changed, and only then is git asked. */
#include "src/git/head_watch.h"

#include "src/base/clock.h"
#include "src/base/files.h"
#include "src/git/command.h"
#include "src/git/repo.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    EVENTS = IN_MODIFY | IN_CLOSE_WRITE | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR
};

/* inotify misses edits from another machine, and can run out of watches. So git is also asked
 * unprompted, for at most this share of the time. */
static const double POLLING_SHARE = 0.005;

/* Steps that keep changing tracked files would have git asked at every look. Once that has taken
 * this many seconds, a dirty checkout is only polled. */
static const double RECHECK_SECONDS = 0.5;

struct HeadWatch {
    char *top, *git_dir;
    Fd inotify;
    GHashTable *tracked; /* from "WATCH/NAME" to the path, for tracked files and their folders */
    GHashTable *writes;
    GHashTable *being_written; /* paths that have changed since they were last closed */
    int64_t looked_at;         /* by the clock of files, in nanoseconds */
    int64_t stamp;
    const char *commit;
    bool dirty;
    double next_poll, seconds_rechecking;
};

static GHashTable *path_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

HeadWatch *head_watch_new(const char *top)
{
    HeadWatch *watch = g_new(HeadWatch, 1);
    *watch = (HeadWatch){ g_strdup(top),
                          repo_git_dir(top),
                          inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          path_table(),
                          path_table(),
                          .stamp = -1 };
    return watch;
}

void head_watch_free(HeadWatch *watch)
{
    fd_close(&watch->inotify);
    g_hash_table_unref(watch->tracked);
    g_hash_table_unref(watch->writes);
    g_hash_table_unref(watch->being_written);
    g_free(watch->top);
    g_free(watch->git_dir);
    g_free(watch);
}

/* `folders` maps those that are watched already to their watches. */
static void watch_path(HeadWatch *watch, GHashTable *folders, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    if (!g_hash_table_contains(folders, folder)) {
        g_autofree char *whole = g_build_filename(watch->top, folder, NULL);
        g_hash_table_insert(folders, g_strdup(folder),
                            GINT_TO_POINTER(inotify_add_watch(watch->inotify, whole, EVENTS)));
        if (!g_str_equal(folder, "."))
            watch_path(watch, folders, folder);
    }
    int descriptor = GPOINTER_TO_INT(g_hash_table_lookup(folders, folder));
    g_hash_table_insert(watch->tracked, g_strdup_printf("%d/%s", descriptor, name), g_strdup(path));
}

static void watch_tracked(HeadWatch *watch)
{
    g_autoptr(GHashTable) folders = path_table();
    g_auto(GStrv) paths =
        command_fields(watch->top, GIT_ARGS("ls-files", "-z", "--recurse-submodules"), NULL);
    g_hash_table_remove_all(watch->tracked);
    for (char **path = paths; path && *path; path++)
        watch_path(watch, folders, *path);
}

static void count_writes(const HeadWatch *watch, const char *path, unsigned more)
{
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(watch->writes, path));
    g_hash_table_insert(watch->writes, g_strdup(path), GUINT_TO_POINTER(count + more));
}

static void note_event(const HeadWatch *watch, const char *path, uint32_t mask)
{
    if (mask & IN_MODIFY)
        g_hash_table_add(watch->being_written, g_strdup(path));
    bool ends_write = mask & IN_CLOSE_WRITE && g_hash_table_remove(watch->being_written, path);
    count_writes(watch, path, !(mask & IN_ISDIR) && (ends_write || mask & IN_MOVE));
}

/* When events were lost, as in a large build, only the files' times tell which were written. */
static void count_lost_writes(const HeadWatch *watch)
{
    GHashTableIter tracked;
    g_hash_table_iter_init(&tracked, watch->tracked);
    for (void *path; g_hash_table_iter_next(&tracked, NULL, &path);) {
        g_autofree char *whole = g_build_filename(watch->top, path, NULL);
        struct stat status;
        if (lstat(whole, &status) == 0 && !S_ISDIR(status.st_mode) &&
            nanoseconds(status.st_ctim) > watch->looked_at)
            count_writes(watch, path, 2);
    }
}

/* The masks of all the waiting events that concern tracked files, joined. */
static uint32_t take_events(const HeadWatch *watch)
{
    _Alignas(struct inotify_event) char events[16 << 10];
    uint32_t masks = 0;
    for (ssize_t length; (length = read(watch->inotify, events, sizeof events)) > 0;) {
        for (const char *at = events; at < events + length;) {
            const struct inotify_event *event = (const void *)at;
            g_autofree char *key =
                g_strdup_printf("%d/%s", event->wd, event->len ? event->name : "");
            const char *path = g_hash_table_lookup(watch->tracked, key);
            if (path)
                note_event(watch, path, event->mask);
            if (path || event->mask & IN_Q_OVERFLOW)
                masks |= event->mask;
            at += sizeof *event + event->len;
        }
    }
    return masks;
}

/* When HEAD or the index last changed, in nanoseconds. */
static int64_t git_stamp(const char *git_dir)
{
    static const char *const files[] = { "HEAD", "logs/HEAD", "reftable/tables.list", "index" };
    int64_t latest = 0;
    for (size_t i = 0; git_dir && i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(git_dir, files[i], NULL);
        struct stat status;
        if (stat(path, &status) == 0)
            latest = MAX(latest, nanoseconds(status.st_ctim));
    }
    return latest;
}

static void ask_git(HeadWatch *watch)
{
    double start = monotonic_seconds();
    g_autofree char *commit = repo_resolve(watch->top, "HEAD", NULL);
    bool was_dirty = watch->dirty;
    watch->commit = g_intern_string(commit);
    watch->dirty = watch->top && repo_is_dirty(watch->top);
    double seconds = monotonic_seconds() - start;
    watch->next_poll = start + seconds / POLLING_SHARE;
    watch->seconds_rechecking = was_dirty && watch->dirty ? watch->seconds_rechecking + seconds : 0;
}

const char *head_watch_look(HeadWatch *watch, bool *dirty)
{
    uint32_t events = take_events(watch);
    if (events & IN_Q_OVERFLOW)
        count_lost_writes(watch);
    watch->looked_at = g_get_real_time() * 1000;
    int64_t stamp = git_stamp(watch->git_dir);
    bool has_moved = stamp != watch->stamp;
    watch->stamp = stamp;
    if (watch->top && (has_moved || events & (IN_ISDIR | IN_Q_OVERFLOW)))
        watch_tracked(watch);
    if (has_moved || (events && watch->seconds_rechecking < RECHECK_SECONDS) ||
        monotonic_seconds() >= watch->next_poll)
        ask_git(watch);
    *dirty = watch->dirty;
    return watch->commit;
}

GHashTable *head_watch_take_writes(HeadWatch *watch)
{
    GHashTable *writes = watch->writes;
    watch->writes = path_table();
    return writes;
}
