#include "src/base/spool.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MEMORY_LIMIT = 1 << 20, BLOCK_SIZE = 1 << 16 };

struct Spool {
    GString *memory; /* the first bytes */
    int fd;          /* the rest */
    uint64_t length;
    int write_errno;
};

Spool *spool_new(void)
{
    Spool *spool = g_new(Spool, 1);
    *spool = (Spool){ g_string_new(NULL), .fd = -1 };
    return spool;
}

void spool_free(Spool *spool)
{
    if (!spool)
        return;
    fd_close(&spool->fd);
    g_string_free(spool->memory, true);
    g_free(spool);
}

/* /tmp is often memory, which is what the file is there to spare. */
static const char *overflow_dir(void)
{
    return g_getenv("TMPDIR") ? g_get_tmp_dir() : "/var/tmp";
}

static bool overflow(Spool *spool, const char *bytes, size_t length)
{
    if (spool->fd < 0) {
        g_autofree char *path = g_build_filename(overflow_dir(), "bisector-XXXXXX", NULL);
        spool->fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
        if (spool->fd < 0)
            return false;
        unlink(path);
    }
    return write_all(spool->fd, bytes, length);
}

void spool_append(Spool *spool, const char *bytes, size_t length)
{
    size_t fitting = MIN(length, MEMORY_LIMIT - spool->memory->len);
    g_string_append_len(spool->memory, bytes, fitting);
    if (fitting < length && !spool->write_errno &&
        !overflow(spool, bytes + fitting, length - fitting))
        spool->write_errno = errno;
    spool->length += length;
}

bool spool_receive(const char *bytes, size_t length, void *spool, G_GNUC_UNUSED GError **error)
{
    spool_append(spool, bytes, length);
    return true;
}

uint64_t spool_length(const Spool *spool)
{
    return spool->length;
}

Log spool_since(Spool *spool, uint64_t offset)
{
    return (Log){ spool, offset, spool->length - offset };
}

bool log_read(Log log, BytesFunc receive, void *context, GError **error)
{
    char block[BLOCK_SIZE];
    for (uint64_t at = log.offset, end = log.offset + log.length; at < end;) {
        size_t length = MIN(end - at, sizeof block);
        const char *bytes = block;
        errno = log.spool->write_errno;
        if (at < MEMORY_LIMIT) {
            length = MIN(length, MEMORY_LIMIT - at);
            bytes = log.spool->memory->str + at;
        } else if (errno || !read_all_at(log.spool->fd, block, length, at - MEMORY_LIMIT)) {
            return fail_errno(error, "cannot keep a long log in %s (TMPDIR)", overflow_dir());
        }
        if (!receive(bytes, length, context, error))
            return false;
        at += length;
    }
    return true;
}

bool log_read_lines(Log log, BytesFunc receive, void *context, GError **error)
{
    g_auto(Lines) lines = lines_start(LOG_LINE_LIMIT, receive, context);
    return log_read(log, lines_feed, &lines, error) && lines_finish(&lines, error);
}

static bool append_to_string(const char *bytes, size_t length, void *string,
                             G_GNUC_UNUSED GError **error)
{
    g_string_append_len(string, bytes, length);
    return true;
}

GString *log_tail(Log log, size_t limit, GError **error)
{
    g_autoptr(GString) tail = g_string_new(NULL);
    uint64_t length = MIN(log.length, limit);
    Log last = { log.spool, log.offset + log.length - length, length };
    return log_read(last, append_to_string, tail, error) ? g_steal_pointer(&tail) : NULL;
}

bool log_copy(Log log, Spool *spool, Log *copy, GError **error)
{
    uint64_t start = spool_length(spool);
    bool copied = log_read(log, spool_receive, spool, error);
    *copy = spool_since(spool, start);
    return copied;
}
