#include "src/base/spool.h"

#include "src/base/error.h"
#include "src/base/files.h"
#include "src/base/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MEMORY_LIMIT = 1 << 20, BLOCK_SIZE = 1 << 16 };

/* What a stretch of asterisks stands for. */
typedef struct {
    uint64_t offset;
    const char *text; /* interned */
} HiddenText;

struct Spool {
    GString *memory; /* the first bytes */
    int fd;          /* the rest */
    uint64_t length;
    int write_errno;
    GArray *hidden; /* of HiddenText, in order; or NULL. It never reaches the file */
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
    g_clear_pointer(&spool->hidden, g_array_unref);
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

static void add_hidden(Spool *spool, HiddenText hidden)
{
    if (!spool->hidden)
        spool->hidden = g_array_new(false, false, sizeof(HiddenText));
    g_array_append_val(spool->hidden, hidden);
}

void spool_note_hidden(Spool *spool, const char *masked, const char *plain, size_t length)
{
    for (size_t start = 0, end = 0; start < length; start = ++end) {
        while (end < length && masked[end] != plain[end])
            end++;
        if (end == start)
            continue;
        g_autofree char *text = g_strndup(plain + start, end - start);
        add_hidden(spool, (HiddenText){ spool->length + start, g_intern_string(text) });
    }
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

/* The index of the first that starts at the offset or later. */
static guint hidden_from(const Spool *spool, uint64_t offset)
{
    guint index = spool && spool->hidden ? spool->hidden->len : 0;
    while (index && g_array_index(spool->hidden, HiddenText, index - 1).offset >= offset)
        index--;
    return index;
}

bool log_hides_text(Log log)
{
    return hidden_from(log.spool, log.offset) < hidden_from(log.spool, log.offset + log.length);
}

bool log_read_unmasked(Log log, BytesFunc receive, void *context, GError **error)
{
    uint64_t at = log.offset, end = log.offset + log.length;
    for (guint i = hidden_from(log.spool, at), last = hidden_from(log.spool, end); i < last; i++) {
        HiddenText hidden = g_array_index(log.spool->hidden, HiddenText, i);
        size_t length = MIN(strlen(hidden.text), end - hidden.offset);
        if (!log_read((Log){ log.spool, at, hidden.offset - at }, receive, context, error) ||
            !receive(hidden.text, length, context, error))
            return false;
        at = hidden.offset + length;
    }
    return log_read((Log){ log.spool, at, end - at }, receive, context, error);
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
    guint last = hidden_from(log.spool, log.offset + log.length);
    for (guint i = hidden_from(log.spool, log.offset); i < last; i++) {
        HiddenText hidden = g_array_index(log.spool->hidden, HiddenText, i);
        add_hidden(spool, (HiddenText){ start + hidden.offset - log.offset, hidden.text });
    }
    bool copied = log_read(log, spool_receive, spool, error);
    *copy = spool_since(spool, start);
    return copied;
}
