#include "reports/import/result_source.h"

#include "src/base/error.h"
#include "src/base/files.h"

#include <fcntl.h>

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
