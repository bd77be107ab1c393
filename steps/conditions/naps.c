#include "steps/conditions/naps.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/model/condition.h"
#include "steps/conditions/naps_log.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* A program that is killed this soon may have had no time to load the shim, and one that outlives
 * the test is given this long. */
enum { KILLED_AT_BIRTH_MS = 20, LOADING_MS = 200 };

struct NapsWatch {
    Fd fd;
    NapsLog *log;
};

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

NapsWatch *naps_watch_new(bool has_company, GError **error)
{
    g_auto(Fd) fd = memfd_create("bisector-naps-log", MFD_CLOEXEC);
    NapsLog *log = fd >= 0 && ftruncate(fd, sizeof *log) == 0
                       ? mmap(NULL, sizeof *log, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    if (log == MAP_FAILED) {
        error_set_errno(error, "cannot make the log for naps");
        return NULL;
    }
    log->has_company = has_company;
    NapsWatch *watch = g_new(NapsWatch, 1);
    *watch = (NapsWatch){ g_steal_fd(&fd), log };
    return watch;
}

void naps_watch_free(NapsWatch *watch)
{
    munmap(watch->log, sizeof *watch->log);
    fd_close(&watch->fd);
    g_free(watch);
}

bool naps_preload(char ***env, unsigned microseconds, const NapsWatch *watch, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    const char *path = g_once(&once, make_shim, NULL);
    if (!path)
        return fail(error, "cannot make the library for naps");
    g_autofree char *strength = g_strdup_printf("%u", microseconds);
    g_autofree char *log = g_strdup_printf("/proc/%d/fd/%d", getpid(), watch->fd);
    *env = g_environ_setenv(*env, "BISECT_NAPS", strength, true);
    *env = g_environ_setenv(*env, NAPS_LOG_VARIABLE, log, true);
    *env = append_to(*env, "LD_PRELOAD", path);
    /* AddressSanitizer would refuse to start behind another library. */
    *env = append_to(*env, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}

void naps_watch_expect(const NapsWatch *watch, pid_t pid, const char *program)
{
    naps_log_add(watch->log, NAPS_SPAWNED, pid, program);
}

static void add_name(json_t *names, const NapsEvent *event)
{
    /* Python and others run the static ldconfig to find libraries, `ldd` runs the loader, and
     * `use-systemd-run` asks systemd for a scope. None of them is the test. */
    g_autofree char *raw = g_strndup(event->name, sizeof event->name);
    if (g_str_has_prefix(raw, "ldconfig") || g_str_has_prefix(raw, "ld-linux") ||
        (event->kind == NAPS_CONNECTS && g_str_equal(raw, "systemd-run")))
        return;
    g_strcanon(raw, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-", '_');
    json_object_set_new(names, *raw && json_object_size(names) < MOST_UNREACHED ? raw : "others",
                        json_true());
}

/* From a key to the latest event of that kind with it. */
static GHashTable *index_of(const NapsEvent *events, size_t count, NapsEventKind kind)
{
    GHashTable *index = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++)
        if (events[i].kind == kind)
            g_hash_table_insert(index, GUINT_TO_POINTER(events[i].key), (void *)&events[i]);
    return index;
}

static bool was_killed_at_birth(GHashTable *kills, const NapsEvent *start)
{
    const NapsEvent *kill = g_hash_table_lookup(kills, GUINT_TO_POINTER(start->key));
    return kill && kill->ms + 1 - start->ms <= KILLED_AT_BIRTH_MS;
}

/* Returns false if a program may still be loading. */
static bool find_unreached(const NapsLog *log, json_t *names, bool *reached_any)
{
    const NapsEvent *events = log->events;
    size_t count = MIN(log->count, NAPS_MOST_EVENTS);
    g_autoptr(GHashTable) loaded = index_of(events, count, NAPS_LOADED);
    g_autoptr(GHashTable) listening = index_of(events, count, NAPS_LISTENS);
    g_autoptr(GHashTable) kills = index_of(events, count, NAPS_KILLS);
    /* Going backwards: the processes whose latest start is accounted for. */
    g_autoptr(GHashTable) settled = g_hash_table_new(NULL, NULL);
    size_t launchers = 0; /* they loaded the shim only to become a program that did not */
    for (size_t i = count; i-- > 0;) {
        const NapsEvent *event = &events[i];
        NapsEventKind kind = event->kind;
        void *key = GUINT_TO_POINTER(event->key);
        if (kind == NAPS_LOADED || kind == NAPS_NO_START)
            g_hash_table_add(settled, key);
        bool has_not_loaded = (kind == NAPS_STARTS && !g_hash_table_remove(settled, key)) ||
                              (kind == NAPS_SPAWNED && !g_hash_table_contains(loaded, key));
        if (has_not_loaded && naps_log_now() - event->ms < LOADING_MS &&
            kill((pid_t)event->key, 0) == 0)
            return false;
        launchers += has_not_loaded && g_hash_table_contains(loaded, key);
        if ((has_not_loaded && !was_killed_at_birth(kills, event)) || kind == NAPS_BEYOND ||
            (kind == NAPS_CONNECTS && !g_hash_table_contains(listening, key)))
            add_name(names, event);
    }
    *reached_any = g_hash_table_size(loaded) > launchers;
    return true;
}

json_t *naps_watch_unreached(const NapsWatch *watch, bool *reached_any)
{
    json_t *names = json_object();
    while (!find_unreached(watch->log, names, reached_any)) {
        json_object_clear(names);
        g_usleep(G_TIME_SPAN_MILLISECOND);
    }
    if (watch->log->count > NAPS_MOST_EVENTS)
        json_object_set_new(names, "others", json_true());
    return names;
}
