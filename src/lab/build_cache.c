#include "src/lab/build_cache.h"

#include "src/base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A build is named RECIPE-ID.build. While it is made, RECIPE-ID.part is its locked draft. */
#define WHOLE ".build"
#define DRAFT ".part"

/* A longer version would not fit in the name of a file. */
enum { LONGEST_ID = 200 };

enum { MOST_PRIVATE = 64 }; /* each is an open file */

struct BuildCache {
    BuildCacheSettings settings;
    int64_t began_us; /* since the epoch */
    const char *ends[2];
    const char *_Atomic site;
    GMutex lock;
    GQueue private; /* of KeptBuild, the last used first */
};

struct BuildClaim {
    BuildCache *cache;
    const char *id; /* interned */
    char *name, *draft;
    Fd fd;
};

BuildCache *build_cache_new(BuildCacheSettings settings)
{
    BuildCache *cache = g_new(BuildCache, 1);
    *cache = (BuildCache){ settings, .began_us = g_get_real_time() };
    g_mutex_init(&cache->lock);
    return cache;
}

void build_cache_free(BuildCache *cache)
{
    g_queue_clear_full(&cache->private, (GDestroyNotify)kept_build_unref);
    g_mutex_clear(&cache->lock);
    g_free(cache);
}

void build_cache_set_ends(BuildCache *cache, const char *old, const char *new)
{
    cache->ends[0] = old;
    cache->ends[1] = new;
}

void build_cache_set_site(BuildCache *cache, const char *site)
{
    cache->site = site;
}

const char *build_cache_site(const BuildCache *cache)
{
    return cache->site;
}

static char *folder_of(const char *store)
{
    return g_build_filename(store, "builds", NULL);
}

static char *name_of(const BuildCache *cache, const char *id)
{
    g_autofree char *escaped = g_uri_escape_string(id, NULL, false);
    if (strlen(escaped) <= LONGEST_ID)
        return g_strconcat(cache->settings.recipe, "-", escaped, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, id, -1);
    return g_strconcat(cache->settings.recipe, "-", digest, NULL);
}

static char *path_of(const BuildCache *cache, const char *name, const char *suffix)
{
    g_autofree char *folder = folder_of(cache->settings.store);
    return g_strconcat(folder, "/", name, suffix, NULL);
}

/* Takes it off the list, if it is there. The lock must be held. */
static KeptBuild *take_private(BuildCache *cache, const char *id)
{
    for (GList *each = cache->private.head; each; each = each->next) {
        KeptBuild *build = each->data;
        if (g_str_equal(build->id, id)) {
            g_queue_delete_link(&cache->private, each);
            return build;
        }
    }
    return NULL;
}

static KeptBuild *open_private(BuildCache *cache, const char *id)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    KeptBuild *build = take_private(cache, id);
    if (build)
        g_queue_push_head(&cache->private, kept_build_ref(build));
    return build;
}

static bool works_for_tests(const BuildCache *cache, const KeptBuild *build)
{
    BuildFacts facts = build->facts;
    if (!cache->settings.has_one_site)
        return !facts.is_tied && !(facts.is_bound && cache->settings.tests_here);
    bool may_name_site = facts.is_altered || facts.is_bound || facts.is_opaque;
    return !may_name_site || !cache->site || build->site == cache->site;
}

static KeptBuild *open_stored(const BuildCache *cache, const char *id)
{
    g_autoptr(KeptBuild) build = g_atomic_rc_box_new0(KeptBuild);
    BuildFacts *facts = &build->facts;
    build->name = name_of(cache, id);
    build->id = g_intern_string(id);
    build->path = path_of(cache, build->name, WHOLE);
    build->fd = open(build->path, O_RDONLY | O_CLOEXEC);
    build->site = build->fd < 0 ? NULL : build_archive_read_facts(build->fd, build->name, facts);
    if (!build->site || !works_for_tests(cache, build))
        return NULL;
    if (cache->settings.trusts_earlier)
        return g_steal_pointer(&build);
    bool is_new = facts->made_us >= cache->began_us && facts->made_us <= g_get_real_time();
    bool is_end = build->id == cache->ends[0] || build->id == cache->ends[1];
    facts->is_clean &= is_new;
    return is_new || !is_end ? g_steal_pointer(&build) : NULL;
}

KeptBuild *build_cache_open(BuildCache *cache, const char *id)
{
    KeptBuild *build = open_private(cache, id);
    return build ? build : open_stored(cache, id);
}

KeptBuild *kept_build_ref(KeptBuild *build)
{
    return g_atomic_rc_box_acquire(build);
}

static void kept_build_clear(void *data)
{
    KeptBuild *build = data;
    g_free(build->name);
    g_free(build->path);
    fd_close(&build->fd);
}

void kept_build_unref(KeptBuild *build)
{
    g_atomic_rc_box_release_full(build, kept_build_clear);
}

/* The clock that dates files is too coarse to keep uses in order. */
static void note_use(int fd)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    futimens(fd, (struct timespec[]){ now, now });
}

UnpackEnd kept_build_unpack(const KeptBuild *build, const char *top, bool moves, GError **error)
{
    note_use(build->fd);
    UnpackEnd end = build_archive_unpack(build->fd, build->name, top, moves, error);
    if (end == UNPACK_DAMAGED && file_is_at(build->fd, build->path))
        unlink(build->path);
    return end;
}

/* -1 with EWOULDBLOCK if it is taken. Its last holder may have renamed or removed what we open.
 * Only we may read it, since an output may be a private file. */
static int lock_draft(const char *path, int flags)
{
    Fd fd = open(path, O_RDWR | O_CLOEXEC | flags, 0600);
    if (fd < 0)
        return -1;
    int cause = flock(fd, LOCK_EX | LOCK_NB) < 0 ? errno : file_is_at(fd, path) ? 0 : EWOULDBLOCK;
    if (cause)
        fd_close(&fd);
    errno = cause;
    return fd;
}

BuildClaim *build_cache_claim(BuildCache *cache, const char *id, GError **error)
{
    g_autofree char *name = name_of(cache, id);
    g_autofree char *draft = path_of(cache, name, DRAFT);
    if (!make_parent_dirs(draft, error))
        return NULL;
    Fd fd = lock_draft(draft, O_CREAT);
    if (fd < 0 && errno != EWOULDBLOCK)
        error_set_errno(error, "cannot write %s", draft);
    if (fd < 0)
        return NULL;
    BuildClaim claim = { cache, g_intern_string(id), g_steal_pointer(&name),
                         g_steal_pointer(&draft), fd };
    return g_memdup2(&claim, sizeof claim);
}

void build_claim_free(BuildClaim *claim)
{
    if (file_is_at(claim->fd, claim->draft))
        unlink(claim->draft);
    fd_close(&claim->fd);
    g_free(claim->name);
    g_free(claim->draft);
    g_free(claim);
}

static void stored_build_clear(void *data)
{
    StoredBuild *build = data;
    g_free(build->path);
    g_free(build->id);
}

static int last_used_first(const void *a, const void *b)
{
    int64_t later = ((const StoredBuild *)b)->used_us - ((const StoredBuild *)a)->used_us;
    return (later > 0) - (later < 0);
}

static GArray *list_files(const char *store, const char *prefix, const char *suffix)
{
    GArray *builds = g_array_new(false, false, sizeof(StoredBuild));
    g_array_set_clear_func(builds, stored_build_clear);
    g_autofree char *folder = folder_of(store);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        const char *dash = strchr(name, '-');
        struct stat status;
        if (!dash || !g_str_has_prefix(name, prefix) || !g_str_has_suffix(dash, suffix) ||
            stat(path, &status) < 0)
            continue;
        char *id = g_uri_unescape_segment(dash + 1, strrchr(name, '.'), NULL);
        StoredBuild build = { g_steal_pointer(&path), id ? id : g_strdup(""),
                              status.st_blocks * 512ULL,
                              status.st_mtim.tv_sec * 1000000LL + status.st_mtim.tv_nsec / 1000 };
        g_array_append_val(builds, build);
    }
    g_array_sort(builds, last_used_first);
    return builds;
}

GArray *build_cache_list(const char *store)
{
    return list_files(store, "", WHOLE);
}

GHashTable *build_cache_ids(BuildCache *cache)
{
    GHashTable *ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) builds = list_files(cache->settings.store, cache->settings.recipe, WHOLE);
    for (size_t i = 0; i < builds->len; i++)
        g_hash_table_add(ids, g_strdup(g_array_index(builds, StoredBuild, i).id));
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    for (const GList *each = cache->private.head; each; each = each->next)
        g_hash_table_add(ids, g_strdup(((KeptBuild *)each->data)->id));
    return ids;
}

void build_cache_sweep(const char *store)
{
    g_autoptr(GArray) drafts = list_files(store, "", DRAFT);
    for (size_t i = 0; i < drafts->len; i++) {
        const char *path = g_array_index(drafts, StoredBuild, i).path;
        g_auto(Fd) fd = lock_draft(path, 0);
        if (fd >= 0)
            unlink(path);
    }
}

/* For builds that now take `bytes`: at most half of the room that the disk would have without them,
 * since building needs room too. */
static uint64_t room_for(const BuildCache *cache, uint64_t bytes)
{
    g_autofree char *folder = folder_of(cache->settings.store);
    struct statvfs disk;
    if (statvfs(folder, &disk) < 0 || !disk.f_blocks)
        return cache->settings.limit;
    return MIN(cache->settings.limit, ((uint64_t)disk.f_bavail * disk.f_frsize + bytes) / 2);
}

static uint64_t bytes_on_disk(const KeptBuild *build)
{
    struct stat status;
    return fstat(build->fd, &status) == 0 ? status.st_blocks * 512ULL : 0;
}

static void evict(const BuildCache *cache, const char *spared)
{
    build_cache_sweep(cache->settings.store);
    g_autoptr(GArray) builds = build_cache_list(cache->settings.store);
    uint64_t total = 0;
    for (size_t i = 0; i < builds->len; i++)
        total += g_array_index(builds, StoredBuild, i).bytes;
    uint64_t bytes = 0, room = room_for(cache, total);
    for (size_t i = 0; i < builds->len; i++) {
        const StoredBuild *build = &g_array_index(builds, StoredBuild, i);
        bytes += build->bytes;
        if (bytes > room && !g_str_equal(build->path, spared))
            unlink(build->path);
    }
}

/* `build` takes the place of the point's private one, and may be NULL. Private builds have a limit
 * of their own, as large. */
static void replace_private(BuildCache *cache, const char *id, KeptBuild *build)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    G_GNUC_UNUSED g_autoptr(KeptBuild) replaced = take_private(cache, id);
    if (!build)
        return;
    g_queue_push_head(&cache->private, kept_build_ref(build));
    uint64_t bytes = 0;
    for (const GList *each = cache->private.head; each; each = each->next)
        bytes += bytes_on_disk(each->data);
    uint64_t room = room_for(cache, bytes);
    while (cache->private.length > (bytes > room ? 1 : MOST_PRIVATE)) {
        g_autoptr(KeptBuild) oldest = g_queue_pop_tail(&cache->private);
        bytes -= bytes_on_disk(oldest);
    }
}

static bool write_draft(const BuildClaim *claim, const char *top, const GPtrArray *paths,
                        KeptBuild *build, bool is_private, GError **error)
{
    /* Opened before anyone can evict it. */
    build->fd = open(claim->draft, O_RDONLY | O_CLOEXEC);
    if (build->fd < 0 || ftruncate(claim->fd, 0) < 0 || (is_private && unlink(claim->draft) < 0))
        return fail_errno(error, "its draft");
    if (!build_archive_write(claim->fd, claim->name, top, paths, &build->facts, error))
        return false;
    note_use(claim->fd);
    return is_private || (fsync(claim->fd) == 0 && rename(claim->draft, build->path) == 0) ||
           fail_errno(error, "its draft");
}

KeptBuild *build_claim_fulfil(BuildClaim *claim, const char *top, const GPtrArray *paths,
                              BuildFacts facts, bool is_private, GError **error)
{
    facts.made_us = g_get_real_time();
    g_autoptr(KeptBuild) build = g_atomic_rc_box_new(KeptBuild);
    *build = (KeptBuild){ facts,
                          claim->id,
                          g_strdup(claim->name),
                          path_of(claim->cache, claim->name, WHOLE),
                          -1,
                          g_intern_string(top) };
    evict(claim->cache, ""); /* the disk may have filled up since the last build */
    if (!write_draft(claim, top, paths, build, is_private, error)) {
        g_prefix_error(error, "cannot keep the build as %s: ", build->path);
        return NULL;
    }
    replace_private(claim->cache, claim->id, is_private ? build : NULL);
    evict(claim->cache, build->path);
    return g_steal_pointer(&build);
}
