#include "src/remote/upload_queue.h"

#include "src/base/error.h"
#include "src/base/process.h"
#include "src/base/signals.h"
#include "src/remote/service.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STILL_SECONDS = 120, STILL_SECONDS_AT_END = 10, FAILURES_AT_END = 3 };
enum { FIRST_PAUSE_US = 250000, MOST_DOUBLINGS = 10, POLL_US = 100000, GRACE_US = 3000000 };

struct Courier {
    GThread *thread;
    GMutex lock; /* over all the rest */
    GCond changed;
    GQueue waiting, back;
    Parcel *snapshot; /* the one that is wanted, waiting or under way */
    Parcel *current;
    unsigned failures; /* in a row */
    int64_t retry_at;
    char *last_failure;
    bool has_trouble, is_flushing, has_given_up, is_over;
};

void parcel_free(Parcel *parcel)
{
    if (parcel->fd >= 0)
        close(parcel->fd);
    g_free(parcel->path);
    g_free(parcel->name);
    g_free(parcel->url);
    g_free(parcel->failure);
    json_decref(parcel->note);
    g_free(parcel);
}

static bool open_payload(const char *path, int *fd, uint64_t *length, GError **error)
{
    struct stat status;
    *fd = open(path, O_RDONLY | O_CLOEXEC);
    if (*fd < 0 || fstat(*fd, &status) < 0)
        return fail(error, "it cannot be read: %s", g_strerror(errno));
    *length = status.st_size;
    return true;
}

static bool pack(const char *folder, Payload *payload, GError **error)
{
    g_autofree char *archive = g_strconcat(folder, ".upload", NULL);
    g_autofree char *parent = g_path_get_dirname(folder);
    g_autofree char *name = g_path_get_basename(folder);
    const char *argv[] = {
        "tar", "--force-local", "-czf", archive, "-C", parent, "--", name, NULL
    };
    g_autofree char *output = process_capture(&(ChildSpec){ .argv = argv }, NULL, error);
    bool ok = output && open_payload(archive, &payload->fd, &payload->length, error);
    unlink(archive);
    return ok;
}

static bool is_unwanted(const Courier *courier, const Parcel *parcel)
{
    return parcel->is_snapshot && parcel != courier->snapshot;
}

static bool goes_on(double still_seconds, void *context)
{
    Courier *courier = context;
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&courier->lock);
    bool is_dropped = courier->is_flushing && is_unwanted(courier, courier->current);
    return !courier->has_given_up && !is_dropped &&
           still_seconds < (courier->is_flushing ? STILL_SECONDS_AT_END : STILL_SECONDS);
}

/* An archive is packed anew for each try, so that thousands that wait take up nothing. */
static void deliver(Courier *courier, Parcel *parcel, GError **error)
{
    Payload payload = { parcel->fd, parcel->length, parcel->name };
    if (parcel->fd >= 0 || (g_file_test(parcel->path, G_FILE_TEST_IS_DIR)
                                ? pack(parcel->path, &payload, error)
                                : open_payload(parcel->path, &payload.fd, &payload.length, error)))
        parcel->url = service_upload(&payload, (Patience){ goes_on, courier }, error);
    if (parcel->fd < 0 && payload.fd >= 0)
        close(payload.fd);
}

static void bring_back(Courier *courier, Parcel *parcel, const char *failure)
{
    if (parcel == courier->snapshot)
        courier->snapshot = NULL;
    parcel->failure = g_strdup(failure);
    g_queue_push_tail(&courier->back, parcel);
}

static void note_failure(Courier *courier, const GError *error)
{
    g_free(courier->last_failure);
    courier->last_failure = g_strdup(error->message);
    courier->has_trouble |= ++courier->failures == 1 && !courier->is_flushing;
    courier->retry_at = g_get_monotonic_time() +
                        ((int64_t)FIRST_PAUSE_US << MIN(courier->failures, MOST_DOUBLINGS));
    courier->has_given_up |= courier->is_flushing &&
                             (courier->failures >= FAILURES_AT_END || error->code == HTTP_GIVEN_UP);
}

static void settle(Courier *courier, Parcel *parcel, const GError *error)
{
    if (!error || error->code >= HTTP_FOR_GOOD) {
        courier->failures = 0;
        bring_back(courier, parcel, error ? error->message : NULL);
        return;
    }
    if (!is_unwanted(courier, parcel) || !courier->is_flushing)
        note_failure(courier, error);
    if (is_unwanted(courier, parcel))
        parcel_free(parcel);
    else
        g_queue_push_tail(&courier->waiting, parcel);
}

static void *work(void *data)
{
    Courier *courier = data;
    g_mutex_lock(&courier->lock);
    while (!courier->is_over) {
        if (!courier->waiting.length || courier->has_given_up) {
            g_cond_wait(&courier->changed, &courier->lock);
        } else if (g_get_monotonic_time() < courier->retry_at) {
            g_cond_wait_until(&courier->changed, &courier->lock, courier->retry_at);
        } else {
            Parcel *parcel = courier->current = g_queue_pop_head(&courier->waiting);
            g_autoptr(GError) error = NULL;
            g_mutex_unlock(&courier->lock);
            deliver(courier, parcel, &error);
            g_mutex_lock(&courier->lock);
            courier->current = NULL;
            settle(courier, parcel, error);
            g_cond_broadcast(&courier->changed);
        }
    }
    g_mutex_unlock(&courier->lock);
    return NULL;
}

Courier *courier_new(void)
{
    Courier *courier = g_new0(Courier, 1);
    g_mutex_init(&courier->lock);
    g_cond_init(&courier->changed);
    courier->thread = g_thread_new("upload", work, courier);
    return courier;
}

void courier_free(Courier *courier)
{
    g_mutex_lock(&courier->lock);
    courier->is_over = courier->has_given_up = true;
    g_cond_broadcast(&courier->changed);
    g_mutex_unlock(&courier->lock);
    g_thread_join(courier->thread);
    g_queue_clear_full(&courier->waiting, (GDestroyNotify)parcel_free);
    g_queue_clear_full(&courier->back, (GDestroyNotify)parcel_free);
    g_mutex_clear(&courier->lock);
    g_cond_clear(&courier->changed);
    g_free(courier->last_failure);
    g_free(courier);
}

void courier_drop_snapshot(Courier *courier)
{
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&courier->lock);
    if (courier->snapshot && g_queue_remove(&courier->waiting, courier->snapshot))
        parcel_free(courier->snapshot);
    courier->snapshot = NULL;
}

void courier_send(Courier *courier, Parcel given)
{
    Parcel *parcel = g_memdup2(&given, sizeof given);
    parcel->fd = -1;
    if (parcel->is_snapshot) {
        courier_drop_snapshot(courier);
        open_payload(parcel->path, &parcel->fd, &parcel->length, NULL); /* delivery will tell */
    }
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&courier->lock);
    if (parcel->is_snapshot)
        courier->snapshot = parcel;
    g_queue_push_tail(&courier->waiting, parcel);
    g_cond_broadcast(&courier->changed);
}

Parcel *courier_take(Courier *courier)
{
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&courier->lock);
    return g_queue_pop_head(&courier->back);
}

char *courier_take_trouble(Courier *courier)
{
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&courier->lock);
    char *trouble = courier->has_trouble ? g_strdup(courier->last_failure) : NULL;
    courier->has_trouble = false;
    return trouble;
}

void courier_flush(Courier *courier, int64_t deadline)
{
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&courier->lock);
    courier->is_flushing = true;
    courier->failures = 0;
    courier->retry_at = 0;
    g_cond_broadcast(&courier->changed);
    while (courier->current || (courier->waiting.length && !courier->has_given_up)) {
        int64_t now = g_get_monotonic_time();
        if (signals_caught())
            deadline = MIN(deadline, now + GRACE_US);
        courier->has_given_up |= now >= deadline;
        g_cond_wait_until(&courier->changed, &courier->lock, now + POLL_US);
    }
    for (Parcel *parcel; (parcel = g_queue_pop_head(&courier->waiting));)
        bring_back(courier, parcel,
                   courier->last_failure ? courier->last_failure : "there was no time left");
    courier->has_given_up = false;
}
