#include "src/remote/upload_queue.h"

#include "src/base/console.h"
#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/secrets.h"
#include "src/base/signals.h"
#include "src/remote/service.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { STILL_SECONDS = 120, STILL_SECONDS_AT_END = 10, FAILURES_AT_END = 3 };
enum { FIRST_PAUSE_US = 250000, MOST_DOUBLINGS = 10, POLL_US = 100000, GRACE_US = 3000000 };

struct UploadQueue {
    GThread *thread;
    GMutex lock; /* over all the rest */
    GCond changed;
    GQueue waiting, finished;
    Upload *snapshot; /* the one that is wanted, waiting or under way */
    Upload *current;
    unsigned failures; /* in a row */
    int64_t retry_at;
    int64_t retry_after; /* seconds that the last reply asked for; only the thread uses it */
    char *last_failure;
    bool has_trouble, is_flushing, has_given_up, is_over;
};

void upload_free(Upload *upload)
{
    fd_close(&upload->payload.fd);
    g_free(upload->path);
    g_free(upload->name);
    g_free(upload->url);
    g_free(upload->failure);
    json_decref(upload->note);
    g_free(upload);
}

static bool open_payload(const char *path, Payload *payload, GError **error)
{
    struct stat status;
    payload->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (payload->fd < 0 || fstat(payload->fd, &status) < 0)
        return fail(error, "it cannot be read: %s", g_strerror(errno));
    payload->length = status.st_size;
    return true;
}

static void compress_more(const char *bytes, size_t length, void *archive)
{
    gzwrite(archive, bytes, (unsigned)length);
}

static void keep_complaint(const char *bytes, size_t length, void *archive G_GNUC_UNUSED)
{
    console_output(bytes, length);
}

/* Like all output, tar's has its secrets masked. That spoils the header of a file that has one in
 * its name, which listing the archive reveals. */
static bool pack_masked(const char *folder, const char *archive, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    g_autofree char *name = g_path_get_basename(folder);
    const char *create[] = { "tar", "--numeric-owner", "-cf", "-", "-C", parent, "--", name, NULL };
    const char *list[] = { "tar", "--force-local", "-tzf", archive, NULL };
    gzFile file = gzopen(archive, "wbe");
    if (!file)
        return fail_errno(error, "cannot create %s", archive);
    Process tar = { .child.argv = create,
                    .kill_timeout = 3,
                    .is_teardown = true,
                    .on_output = compress_more,
                    .on_stderr = keep_complaint,
                    .context = file };
    ProcessResult result;
    bool ran = process_run(&tar, &result, error);
    bool is_written = gzclose(file) == Z_OK;
    return ran && ((is_written && !result.status && !result.interrupted &&
                    process_succeeds(&(ChildSpec){ .argv = list }, NULL)) ||
                   fail(error, "it cannot be packed, or a file in it has a secret in its name"));
}

static bool pack(const char *folder, Payload *payload, GError **error)
{
    g_autofree char *archive = g_strconcat(folder, ".upload", NULL);
    bool ok = (secrets_exist() ? pack_masked : pack_folder)(folder, archive, error) &&
              open_payload(archive, payload, error);
    unlink(archive);
    return ok;
}

static bool is_unwanted(const UploadQueue *queue, const Upload *upload)
{
    return upload->is_snapshot && upload != queue->snapshot;
}

static bool goes_on(double still_seconds, void *context)
{
    UploadQueue *queue = context;
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&queue->lock);
    bool is_dropped = queue->is_flushing && is_unwanted(queue, queue->current);
    return !queue->has_given_up && !is_dropped &&
           still_seconds < (queue->is_flushing ? STILL_SECONDS_AT_END : STILL_SECONDS);
}

/* An archive is packed anew for each try, so that thousands that wait take up nothing. */
static void deliver(UploadQueue *queue, Upload *upload, GError **error)
{
    Payload payload = upload->payload;
    if (payload.fd >= 0 || (g_file_test(upload->path, G_FILE_TEST_IS_DIR)
                                ? pack(upload->path, &payload, error)
                                : open_payload(upload->path, &payload, error)))
        upload->url =
            service_upload(&payload, (StallCheck){ goes_on, queue }, &queue->retry_after, error);
    if (upload->payload.fd < 0)
        fd_close(&payload.fd);
}

static void finish(UploadQueue *queue, Upload *upload, const char *failure)
{
    if (upload == queue->snapshot)
        queue->snapshot = NULL;
    upload->failure = g_strdup(failure);
    g_queue_push_tail(&queue->finished, upload);
}

static void note_failure(UploadQueue *queue, const GError *error)
{
    g_free(queue->last_failure);
    queue->last_failure = g_strdup(error->message);
    queue->has_trouble |= ++queue->failures == 1 && !queue->is_flushing;
    int64_t pause = (int64_t)FIRST_PAUSE_US << MIN(queue->failures, MOST_DOUBLINGS);
    queue->retry_at = g_get_monotonic_time() + MAX(pause, queue->retry_after * G_USEC_PER_SEC);
    queue->has_given_up |=
        queue->is_flushing && (queue->failures >= FAILURES_AT_END || error->code == HTTP_GIVEN_UP);
}

static void settle(UploadQueue *queue, Upload *upload, const GError *error)
{
    if (!error || error->code >= HTTP_FOR_GOOD) {
        queue->failures = 0;
        finish(queue, upload, error ? error->message : NULL);
        return;
    }
    if (!is_unwanted(queue, upload) || !queue->is_flushing)
        note_failure(queue, error);
    if (is_unwanted(queue, upload))
        upload_free(upload);
    else
        g_queue_push_tail(&queue->waiting, upload);
}

static void *work(void *data)
{
    UploadQueue *queue = data;
    g_mutex_lock(&queue->lock);
    while (!queue->is_over) {
        if (!queue->waiting.length || queue->has_given_up) {
            g_cond_wait(&queue->changed, &queue->lock);
        } else if (g_get_monotonic_time() < queue->retry_at) {
            g_cond_wait_until(&queue->changed, &queue->lock, queue->retry_at);
        } else {
            Upload *upload = queue->current = g_queue_pop_head(&queue->waiting);
            g_autoptr(GError) error = NULL;
            g_mutex_unlock(&queue->lock);
            deliver(queue, upload, &error);
            g_mutex_lock(&queue->lock);
            queue->current = NULL;
            settle(queue, upload, error);
            g_cond_broadcast(&queue->changed);
        }
    }
    g_mutex_unlock(&queue->lock);
    return NULL;
}

UploadQueue *upload_queue_new(void)
{
    UploadQueue *queue = g_new0(UploadQueue, 1);
    g_mutex_init(&queue->lock);
    g_cond_init(&queue->changed);
    queue->thread = g_thread_new("upload", work, queue);
    return queue;
}

void upload_queue_free(UploadQueue *queue)
{
    g_mutex_lock(&queue->lock);
    queue->is_over = queue->has_given_up = true;
    g_cond_broadcast(&queue->changed);
    g_mutex_unlock(&queue->lock);
    g_thread_join(queue->thread);
    g_queue_clear_full(&queue->waiting, (GDestroyNotify)upload_free);
    g_queue_clear_full(&queue->finished, (GDestroyNotify)upload_free);
    g_mutex_clear(&queue->lock);
    g_cond_clear(&queue->changed);
    g_free(queue->last_failure);
    g_free(queue);
}

void upload_queue_drop_snapshot(UploadQueue *queue)
{
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&queue->lock);
    if (queue->snapshot && g_queue_remove(&queue->waiting, queue->snapshot))
        upload_free(queue->snapshot);
    queue->snapshot = NULL;
}

void upload_queue_send(UploadQueue *queue, Upload given)
{
    Upload *upload = g_memdup2(&given, sizeof given);
    upload->payload = (Payload){ .fd = -1, .name = upload->name };
    if (upload->is_snapshot) {
        upload_queue_drop_snapshot(queue);
        open_payload(upload->path, &upload->payload, NULL); /* delivery will tell */
    }
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&queue->lock);
    if (upload->is_snapshot)
        queue->snapshot = upload;
    g_queue_push_tail(&queue->waiting, upload);
    g_cond_broadcast(&queue->changed);
}

Upload *upload_queue_take(UploadQueue *queue)
{
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&queue->lock);
    return g_queue_pop_head(&queue->finished);
}

char *upload_queue_take_trouble(UploadQueue *queue)
{
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&queue->lock);
    char *trouble = queue->has_trouble ? g_strdup(queue->last_failure) : NULL;
    queue->has_trouble = false;
    return trouble;
}

void upload_queue_flush(UploadQueue *queue, int64_t deadline)
{
    g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&queue->lock);
    queue->is_flushing = true;
    queue->failures = 0;
    queue->retry_at = 0;
    g_cond_broadcast(&queue->changed);
    while (queue->current || (queue->waiting.length && !queue->has_given_up)) {
        int64_t now = g_get_monotonic_time();
        if (signals_caught())
            deadline = MIN(deadline, now + GRACE_US);
        queue->has_given_up |= now >= deadline;
        g_cond_wait_until(&queue->changed, &queue->lock, now + POLL_US);
    }
    for (Upload *upload; (upload = g_queue_pop_head(&queue->waiting));)
        finish(queue, upload, queue->last_failure ? queue->last_failure : "there was no time left");
    queue->has_given_up = false;
}
