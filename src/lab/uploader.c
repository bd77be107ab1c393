#include "src/lab/uploader.h"

#include "reports/file/artifacts.h"
#include "src/base/console.h"
#include "src/base/files.h"
#include "src/remote/upload_queue.h"

#include <sys/stat.h>

/* Each copy of the report is a quarter larger than the last, so that all of them together are at
 * most five times the last. */
static const double GROWTH = 1.25;
enum { SNAPSHOT_GAP_US = 2000000, WAIT_SECONDS = 600, FAILURES_SHOWN = 10 };

struct Uploader {
    UploadQueue *queue;
    char *path;
    json_t *steps;
    bool sends_report;
    double wait;
    off_t sent_size;
    int64_t sent_at;
    char *report_url;
    bool is_closing;
    unsigned arrived;
    GPtrArray *failures;
    GHashTable *earlier; /* while a report is read: what it says has gone */
};

Uploader *uploader_new(const char *report_path, json_t *steps, const json_t *options)
{
    Uploader *uploader = g_new(Uploader, 1);
    *uploader = (Uploader){ .queue = upload_queue_new(),
                            .path = g_strdup(report_path),
                            .steps = steps,
                            .sends_report = json_get_bool(options, "upload-report"),
                            .wait = json_object_get(options, "upload-wait")
                                        ? json_get_number(options, "upload-wait")
                                        : WAIT_SECONDS,
                            .failures = g_ptr_array_new_with_free_func(g_free) };
    return uploader;
}

void uploader_free(Uploader *uploader)
{
    if (!uploader)
        return;
    if (!uploader->is_closing)
        console_notice("uploads were cut short; local copies are kept, and --resume tries again");
    upload_queue_free(uploader->queue);
    g_ptr_array_unref(uploader->failures);
    json_decref(uploader->steps);
    g_free(uploader->report_url);
    g_free(uploader->path);
    g_free(uploader);
}

/* Names the step for each path still to go. Steps share the iteration's folder: the last is
 * credited. */
static json_t *find_artifacts(const Uploader *uploader, const Iteration *iteration)
{
    json_t *step_by_path = json_object();
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, NULL);
    for (size_t i = 0; i < steps->len; i++) {
        StepResult *step = steps->pdata[i];
        bool uploads = json_object_get(uploader->steps, step->name);
        g_autofree char *path = uploads ? artifacts_of_step(iteration, step) : NULL;
        if (path && !(uploader->earlier && g_hash_table_contains(uploader->earlier, path)))
            json_object_set_new_nocheck(step_by_path, path, json_text(step->name));
    }
    return step_by_path;
}

void uploader_add(Uploader *uploader, const Iteration *iteration)
{
    if (!uploader)
        return;
    g_autoptr(json_t) step_by_path = find_artifacts(uploader, iteration);
    const char *path;
    json_t *step;
    json_object_foreach (step_by_path, path, step) {
        g_autofree char *name = g_path_get_basename(path);
        const char *suffix = g_str_has_suffix(name, ".tar.gz") ? "" : ".tar.gz";
        upload_queue_send(
            uploader->queue,
            (Upload){ g_strdup(path), g_strconcat(name, suffix, NULL), .note = json_copy(step) });
    }
}

static bool add_one(Iteration *iteration, void *uploader, G_GNUC_UNUSED GError **error)
{
    uploader_add(uploader, iteration);
    return true;
}

bool uploader_add_earlier(Uploader *uploader, const Report *report, GError **error)
{
    if (!uploader || !json_object_size(uploader->steps))
        return true;
    uploader->earlier = artifacts_uploaded(report);
    bool ok = report_replay(report, &(Replay){ .iteration = add_one, .context = uploader }, error);
    g_clear_pointer(&uploader->earlier, g_hash_table_unref);
    return ok;
}

/* The local copy goes only once the report says where the other one is. */
static bool keep_url(Uploader *uploader, const Upload *upload, Journal *journal, GError **error)
{
    g_autoptr(json_t) record =
        json_pack("{sssososO}", "type", "upload", "path", json_text(upload->path), "url",
                  json_text(upload->url), "step", upload->note);
    if (!journal_append_record(journal, record, error))
        return false;
    uploader->arrived++;
    g_autoptr(GError) cause = NULL;
    if (json_get_bool(json_object_get(uploader->steps, json_string_value(upload->note)),
                      "delete-artifact") &&
        !remove_tree(upload->path, &cause))
        console_notice("%s", cause->message);
    return true;
}

static void note_failure(Uploader *uploader, const Upload *upload, bool is_final)
{
    if (is_final)
        g_ptr_array_add(uploader->failures,
                        g_strdup_printf("%s: %s", upload->path, upload->failure));
    if (!uploader->is_closing)
        console_say(CONSOLE_PROGRESS, "cannot upload %s: %s", upload->path, upload->failure);
}

static void take_report(Uploader *uploader, Upload *upload, bool is_final)
{
    if (!upload->url)
        note_failure(uploader, upload, is_final);
    else if (is_final || !uploader->report_url)
        console_notice("report uploaded%s: %s", is_final ? "" : " as it stands", upload->url);
    if (!uploader->report_url)
        uploader->report_url = g_steal_pointer(&upload->url);
}

/* With no journal, it is closed, and only the final report is out. */
static bool take_finished(Uploader *uploader, Journal *journal, GError **error)
{
    for (;;) {
        g_autoptr(Upload) upload = upload_queue_take(uploader->queue);
        if (!upload)
            return true;
        if (upload->is_snapshot)
            take_report(uploader, upload, !journal);
        else if (!upload->url)
            note_failure(uploader, upload, true);
        else if (!keep_url(uploader, upload, journal, error))
            return false;
    }
}

static void send_report(Uploader *uploader)
{
    upload_queue_send(uploader->queue,
                      (Upload){ g_strdup(uploader->path), g_path_get_basename(uploader->path),
                                .is_snapshot = true });
}

bool uploader_collect(Uploader *uploader, Journal *journal, GError **error)
{
    if (!uploader)
        return true;
    g_autofree char *trouble = upload_queue_take_trouble(uploader->queue);
    if (trouble)
        console_say(CONSOLE_PROGRESS, "cannot upload for now, and will try again: %s", trouble);
    struct stat status;
    int64_t now = g_get_monotonic_time();
    if (uploader->sends_report && now - uploader->sent_at >= SNAPSHOT_GAP_US &&
        stat(uploader->path, &status) == 0 &&
        (double)status.st_size >= GROWTH * (double)uploader->sent_size) {
        uploader->sent_size = status.st_size;
        uploader->sent_at = now;
        send_report(uploader);
    }
    return take_finished(uploader, journal, error);
}

static void flush(Uploader *uploader)
{
    upload_queue_flush(uploader->queue,
                       uploader->wait > 0
                           ? g_get_monotonic_time() + (int64_t)(uploader->wait * G_USEC_PER_SEC)
                           : INT64_MAX);
}

static void sum_up(const Uploader *uploader)
{
    const GPtrArray *failures = uploader->failures;
    if (uploader->arrived)
        console_notice("artifacts uploaded: %u", uploader->arrived);
    /* The last, which is the report if that failed, is always shown. */
    for (unsigned i = 0; i < failures->len; i++)
        console_say(i < FAILURES_SHOWN || i + 1 == failures->len ? CONSOLE_QUIET : CONSOLE_LOG_ONLY,
                    "not uploaded: %s", (char *)failures->pdata[i]);
    if (failures->len)
        console_notice("%u not uploaded in all; local copies are kept, and --resume tries again",
                       failures->len);
}

bool uploader_close(Uploader *uploader, Journal *journal, GError **error)
{
    if (!uploader)
        return journal_close(journal, error);
    uploader->is_closing = true;
    upload_queue_drop_snapshot(uploader->queue);
    flush(uploader);
    if (!take_finished(uploader, journal, error) || !journal_close(journal, error))
        return false;
    if (uploader->sends_report) {
        send_report(uploader);
        flush(uploader);
        take_finished(uploader, NULL, NULL);
    }
    sum_up(uploader);
    return true;
}

unsigned uploader_failures(const Uploader *uploader)
{
    return uploader ? uploader->failures->len : 0;
}
