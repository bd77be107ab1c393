#include "reports/file/container.h"

#include "reports/file/decoder.h"
#include "src/base/error.h"
#include "src/base/files.h"

#include <lzma.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 1 << 16,
    GZIP_END_ZEROS = 3, /* a member ends in the length of its text, lowest byte first */
};

static const char XZ_START[] = "\xfd"
                               "7zXZ\0\0\x04\xe6\xd6\xb4\x46";
static const char GZIP_START[] = "\x1f\x8b\x08\x10\0\0\0\0\0\x03" GZIP_COMMENT;

Container container_for_name(const char *path)
{
    if (g_str_has_suffix(path, ".gz"))
        return CONTAINER_GZIP;
    return g_str_has_suffix(path, ".xz") ? CONTAINER_XZ : CONTAINER_PLAIN;
}

Container container_of_file(int fd)
{
    char start[2];
    ssize_t length = pread(fd, start, sizeof start, 0);
    if (length > 0 && memcmp(start, XZ_START, length) == 0)
        return CONTAINER_XZ;
    return length > 0 && memcmp(start, GZIP_START, length) == 0 ? CONTAINER_GZIP : CONTAINER_PLAIN;
}

static bool size_without_padding(int fd, Container container, uint64_t *size, bool *padded)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return false;
    char block[4096];
    uint64_t end = status.st_size;
    for (size_t left = 0; end && !left;) {
        left = MIN(end, sizeof block);
        if (!read_all_at(fd, block, left, end - left))
            return false;
        while (left && !block[left - 1])
            left--, end--;
    }
    *padded = status.st_size - end > (container == CONTAINER_GZIP ? GZIP_END_ZEROS : 0);
    *size = *padded ? end : (uint64_t)status.st_size;
    return true;
}

static void extend_last(GArray *frames, const char *bytes, size_t length)
{
    Frame *last = &g_array_index(frames, Frame, frames->len - 1);
    last->crc = lzma_crc64((const uint8_t *)bytes, length, last->crc);
    last->length += length;
}

static bool split_at_starts(int fd, uint64_t size, const char *start, size_t start_length,
                            GArray *frames)
{
    char block[BLOCK_SIZE + sizeof GZIP_START];
    for (uint64_t offset = 0; offset < size; offset += BLOCK_SIZE) {
        /* Overlap the next block, so that a start across the border is seen once. */
        size_t length = MIN(size - offset, BLOCK_SIZE + start_length - 1);
        if (!read_all_at(fd, block, length, offset))
            return false;
        const char *done = block;
        for (const char *at = block + !offset;
             (at = memmem(at, block + length - at, start, start_length)); at++) {
            extend_last(frames, done, at - done);
            g_array_append_vals(frames, &(Frame){ .offset = offset + (at - block) }, 1);
            done = at;
        }
        extend_last(frames, done, block + MIN(length, BLOCK_SIZE) - done);
    }
    return true;
}

GArray *container_frames(int fd, Container container, bool *padded, GError **error)
{
    g_autoptr(GArray) frames = g_array_new(false, true, sizeof(Frame));
    g_array_set_size(frames, 1);
    uint64_t size;
    bool ok = size_without_padding(fd, container, &size, padded);
    if (ok && container == CONTAINER_PLAIN)
        g_array_index(frames, Frame, 0).length = size;
    else if (ok && container == CONTAINER_XZ)
        ok = split_at_starts(fd, size, XZ_START, sizeof XZ_START - 1, frames);
    else if (ok)
        ok = split_at_starts(fd, size, GZIP_START, sizeof GZIP_START, frames);
    if (!ok) {
        error_set_errno(error, "cannot read it");
        return NULL;
    }
    g_array_index(frames, Frame, frames->len - 1).before_zeros = *padded;
    return g_steal_pointer(&frames);
}

Decoded container_decode(int fd, Container container, Frame frame, BytesFunc receive, void *context,
                         GError **error)
{
    g_autoptr(Decoder) decoder = decoder_new(container);
    char block[BLOCK_SIZE];
    for (uint64_t done = 0; done < frame.length; done += BLOCK_SIZE) {
        size_t length = MIN(frame.length - done, BLOCK_SIZE);
        if (!read_all_at(fd, block, length, frame.offset + done)) {
            error_set_errno(error, "cannot read it");
            return DECODE_STOPPED;
        }
        if (!decoder_feed(decoder, block, length, receive, context, error))
            break;
    }
    return decoder_state(decoder);
}
