#include "reports/import/result_source.h"

#include "src/base/error.h"
#include "src/base/files.h"

#include <fcntl.h>
#include <inttypes.h>

enum { HEAD_LENGTH = 1024 };

void result_source_clear(ResultSource *source)
{
    g_clear_pointer(&source->spool, spool_free);
}

static bool unpack(void *producer, BytesFunc receive, void *context, GError **error)
{
    ResultSource *source = producer;
    g_auto(Fd) fd = open(source->input.name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot read %s", source->input.name);
    Decoded end =
        container_decode(fd, source->container, (Frame){ .length = source->status.st_size },
                         receive, context, error);
    source->is_cut |= end != DECODE_WHOLE && end != DECODE_STOPPED;
    return end != DECODE_STOPPED;
}

static bool spool_pipe(ResultSource *source, GError **error)
{
    source->spool = spool_new();
    bool ok = result_input_read(&source->input, spool_receive, source->spool, error);
    source->input.path = NULL;
    source->input.log = spool_since(source->spool, 0);
    return ok;
}

bool result_source_open(ResultSource *source, const char *path, GError **error)
{
    *source = (ResultSource){ .input = { .name = path, .path = path, .producer = source } };
    if (stat(path, &source->status) < 0)
        return fail_errno(error, "cannot read %s", path);
    if (!S_ISREG(source->status.st_mode))
        return spool_pipe(source, error);
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot read %s", path);
    source->container = container_of_file(fd);
    source->input.produce = source->container == CONTAINER_PLAIN ? NULL : unpack;
    return true;
}

static bool keep_bytes(const char *bytes, size_t length, void *head, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(head, bytes, MIN(length, HEAD_LENGTH - ((GString *)head)->len));
    return ((GString *)head)->len < HEAD_LENGTH;
}

/* Whether a JUnit suite or a Go event tells when it ran, to a fraction of a second. */
static bool is_stamped(const GString *head)
{
    static GRegex *stamp;
    if (!stamp)
        stamp = regex_compile(
            "(?m)(?:<testsuites?\\s[^>]*\\btimestamp=|^\\{\"Time\":)\"[-0-9T :]+\\.0*[1-9]", NULL);
    return g_regex_match(stamp, head->str, 0, NULL);
}

char *result_source_identity(const ResultSource *source, const CaseSet *cases)
{
    const ResultInput *input = &source->input;
    const struct stat *status = &source->status;
    g_autoptr(GString) head = g_string_new(NULL);
    result_input_read(input, keep_bytes, head, NULL);
    if (is_stamped(head)) {
        for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) /* a log may have grown */
            g_string_append_printf(head, " %" PRIu64, case_set_total(cases, outcome));
        return g_compute_checksum_for_string(G_CHECKSUM_SHA256, head->str, head->len);
    }
    if (!S_ISREG(status->st_mode))
        return g_uuid_string_random();
    g_autofree char *real = realpath(input->name, NULL);
    return g_strdup_printf("%s %" PRId64 ".%09ld", real ? real : input->name,
                           (int64_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}
