#include "reports/file/journal.h"

#include "reports/file/lock.h"
#include "reports/file/record.h"
#include "reports/file/siblings.h"
#include "reports/file/writer.h"
#include "src/base/error.h"
#include "src/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct Journal {
    char *path;  /* links resolved, so that replacing the file keeps them */
    int fd;      /* holds the lock on `path` */
    char *draft; /* the file being written beside it, until it is renamed to `path` */
    int draft_fd;
    Writer *writer;
    const Report *resumed; /* until the first append */
    bool failed;
};

json_t *journal_header(const char *kind, json_t *settings)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *created = g_date_time_format_iso8601(now);
    return json_pack("{sssssisssssssO}", "type", "header", "format", "bisector", "version",
                     REPORT_VERSION, "kind", kind, "tool", BISECTOR_VERSION, "created", created,
                     "settings", settings);
}

static Journal *journal_new(const char *path)
{
    Journal *journal = g_new(Journal, 1);
    g_autofree char *real = realpath(path, NULL);
    *journal = (Journal){ .path = g_strdup(real ? real : path), .fd = -1, .draft_fd = -1 };
    return journal;
}

void journal_free(Journal *journal)
{
    if (!journal)
        return;
    if (journal->draft_fd >= 0 && journal->draft)
        unlink(journal->draft);
    fd_close(&journal->draft_fd);
    fd_close(&journal->fd);
    writer_free(journal->writer);
    g_free(journal->draft);
    g_free(journal->path);
    g_free(journal);
}

/* One fixed name: its lock orders those who would create the report, and a draft left by a crash
 * is reused. */
static bool start_draft(Journal *journal, GError **error)
{
    journal->draft = sibling_path(journal->path, SIBLING_DRAFT);
    journal->draft_fd = lock_open(journal->draft, O_CREAT | O_NOFOLLOW, error);
    return journal->draft_fd >= 0 && (ftruncate(journal->draft_fd, 0) == 0 ||
                                      fail_errno(error, "cannot write %s", journal->draft));
}

static bool sync_parent(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_auto(Fd) fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && (fsync(fd) == 0 || errno == EINVAL);
}

bool journal_publish(Journal *journal, GError **error)
{
    if (journal->draft_fd < 0)
        return true;
    struct stat replaced;
    if (journal->fd >= 0 && fstat(journal->fd, &replaced) == 0)
        fchmod(journal->draft_fd, replaced.st_mode & 0777);
    if (fdatasync(journal->draft_fd) < 0 || rename(journal->draft, journal->path) < 0)
        return fail_errno(error, "cannot write %s", journal->path);
    fd_close(&journal->fd);
    journal->fd = journal->draft_fd;
    journal->draft_fd = -1;
    return sync_parent(journal->path) || fail_errno(error, "cannot write %s", journal->path);
}

static bool commit(Journal *journal, bool written, GError **error)
{
    bool is_draft = journal->draft_fd >= 0;
    journal->failed =
        !written ||
        (!is_draft && (!writer_flush(journal->writer, error) ||
                       (fdatasync(journal->fd) < 0 && !fail_errno(error, "cannot write"))));
    return !journal->failed || fail_prefixed(error, "%s: ", journal->path);
}

static bool claim_name(Journal *journal, const char *given, bool overwrite, GError **error)
{
    if (!g_file_test(journal->path, G_FILE_TEST_EXISTS))
        return true;
    if (!g_file_test(journal->path, G_FILE_TEST_IS_REGULAR))
        return fail(error, "%s: a report must be a regular file", given);
    journal->fd = lock_open(journal->path, 0, error);
    return journal->fd >= 0 &&
           (overwrite || fail(error, "%s exists; give --overwrite to replace it", given));
}

Journal *journal_create(const char *path, json_t *header, bool overwrite, GError **error)
{
    g_autoptr(Journal) journal = journal_new(path);
    if (!make_parent_dirs(path, error) || !start_draft(journal, error) ||
        !claim_name(journal, path, overwrite, error))
        return NULL;
    journal->writer = writer_new(journal->draft_fd, container_for_name(path), NULL, 0);
    bool written = writer_add_record(journal->writer, header, error) &&
                   writer_end_frame(journal->writer, error);
    return commit(journal, written, error) ? g_steal_pointer(&journal) : NULL;
}

Journal *journal_create_temporary(json_t *header, GError **error)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("bisector-XXXXXX", &path, error);
    if (fd < 0)
        return NULL;
    g_autoptr(Journal) journal = journal_new(path);
    unlink(path);
    journal->draft_fd = fd;
    journal->writer = writer_new(fd, CONTAINER_PLAIN, NULL, 0);
    return journal_append_record(journal, header, error) ? g_steal_pointer(&journal) : NULL;
}

Report *journal_read_back(Journal *journal, const char *shown_path, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", journal->draft_fd);
    Report *report = commit(journal, writer_end_frame(journal->writer, error), error)
                         ? report_open(path, error)
                         : NULL;
    if (report) {
        g_free(report->path);
        report->path = g_strdup(shown_path);
    }
    return report;
}

Journal *journal_resume(const char *path, Report **report, GError **error)
{
    g_autoptr(Journal) journal = journal_new(path);
    journal->fd = lock_open(journal->path, 0, error);
    journal->resumed = *report = journal->fd < 0 ? NULL : report_open(path, error);
    if (*report && (*report)->converted)
        return fail_null(
            error, "%s is in LISA's format; convert it first: bisector report %s --export NEW",
            path, path);
    return *report ? g_steal_pointer(&journal) : NULL;
}

static bool copy_iteration(Iteration *iteration, void *journal, GError **error)
{
    return journal_append(journal, iteration, error);
}

static bool copy_record(json_t *record, void *journal, GError **error)
{
    return journal_append_record(journal, record, error);
}

static bool copy_from(Journal *journal, const Report *report, size_t first_frame, GError **error)
{
    Replay replay = { .with_logs = true,
                      .with_aside = true,
                      .iteration = copy_iteration,
                      .record = copy_record,
                      .context = journal,
                      .first_frame = first_frame };
    return report_replay(report, &replay, error);
}

static bool copy_bytes(const char *bytes, size_t length, void *context, GError **error)
{
    const Journal *journal = context;
    return write_all(journal->draft_fd, bytes, length) ||
           fail_errno(error, "cannot write %s", journal->draft);
}

/* Nothing can follow an unfinished frame. The mended file is built beside the report and renamed
 * over it, so a crash now leaves either one whole. */
static bool mend(Journal *journal, const Report *report, GError **error)
{
    size_t last = report->frames->len - 1;
    Frame sound = { .length = g_array_index(report->frames, Frame, last).offset };
    if (!start_draft(journal, error) ||
        container_decode(report->fd, CONTAINER_PLAIN, sound, copy_bytes, journal, error) !=
            DECODE_WHOLE)
        return false;
    journal->writer = writer_new(journal->draft_fd, report->container, report->names->list,
                                 report->names_before_last_frame);
    return (sound.length || journal_append_record(journal, report->header, error)) &&
           commit(journal, writer_end_frame(journal->writer, error), error) &&
           copy_from(journal, report, last, error) && journal_close(journal, error);
}

bool journal_mend(Journal *journal, GError **error)
{
    const Report *report = g_steal_pointer(&journal->resumed);
    if (journal->failed)
        return fail(error, "%s: an earlier write failed", journal->path);
    if (report && report->torn)
        journal->failed = !mend(journal, report, error);
    else if (report)
        journal->writer = writer_new(journal->fd, report->container, report->names->list,
                                     report->names->list->len);
    return !journal->failed;
}

bool journal_append(Journal *journal, const Iteration *iteration, GError **error)
{
    return journal_mend(journal, error) &&
           commit(journal, writer_add_iteration(journal->writer, iteration, error), error);
}

bool journal_append_record(Journal *journal, json_t *record, GError **error)
{
    return journal_mend(journal, error) &&
           commit(journal, writer_add_record(journal->writer, record, error), error);
}

bool journal_append_settings(Journal *journal, json_t *settings, GError **error)
{
    g_autoptr(json_t) record = json_pack("{sssO}", "type", "settings", "settings", settings);
    return journal_append_record(journal, record, error);
}

bool journal_set_aside(Journal *journal, const Spans *numbers, bool aside, GError **error)
{
    g_autofree char *text = spans_format(numbers, SIZE_MAX);
    g_autoptr(json_t) record =
        json_pack("{sssssb}", "type", "aside", "numbers", text, "aside", aside);
    return journal_append_record(journal, record, error);
}

bool journal_close(Journal *journal, GError **error)
{
    return journal_mend(journal, error) &&
           commit(journal, writer_end_frame(journal->writer, error), error) &&
           journal_publish(journal, error);
}

bool journal_export(const Report *report, const char *path, bool overwrite, GError **error)
{
    if (!json_object_size(report->header))
        return fail(error, "%s: nothing to export, as its header is missing", report->path);
    g_autoptr(Journal) journal = journal_create(path, report->header, overwrite, error);
    return journal && copy_from(journal, report, 0, error) && journal_close(journal, error);
}
