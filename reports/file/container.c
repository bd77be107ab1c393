#include "reports/file/container.h"

#include "src/base/error.h"
#include "src/base/files.h"

#include <lzma.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { BLOCK_SIZE = 1 << 16, XZ_MEMORY_LIMIT = 128 << 20, POWER_CUT_ZEROS = 16 };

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

static bool size_without_padding(int fd, uint64_t *size, bool *padded)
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
    *padded = status.st_size - end >= POWER_CUT_ZEROS;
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
    bool ok = size_without_padding(fd, &size, padded);
    if (ok && container == CONTAINER_PLAIN)
        g_array_index(frames, Frame, 0).length = size;
    else if (ok && container == CONTAINER_XZ)
        ok = split_at_starts(fd, size, XZ_START, sizeof XZ_START - 1, frames);
    else if (ok)
        ok = split_at_starts(fd, size, GZIP_START, sizeof GZIP_START, frames);
    if (!ok)
        error_set_errno(error, "cannot read it");
    return ok ? g_steal_pointer(&frames) : NULL;
}

typedef struct {
    Container container;
    lzma_stream xz;
    z_stream gzip;
    bool in_stream;
    bool corrupt;
    uint8_t output[BLOCK_SIZE];
} Decoder;

/* Each of these two takes what input it can, and returns the length of the output. */
static size_t decode_xz(Decoder *decoder, uint8_t **input, size_t *length)
{
    lzma_stream *xz = &decoder->xz;
    lzma_ret status = decoder->in_stream ? LZMA_OK : lzma_stream_decoder(xz, XZ_MEMORY_LIMIT, 0);
    xz->next_in = *input;
    xz->avail_in = *length;
    xz->next_out = decoder->output;
    xz->avail_out = BLOCK_SIZE;
    if (status == LZMA_OK)
        status = lzma_code(xz, LZMA_RUN);
    decoder->in_stream = status != LZMA_STREAM_END;
    decoder->corrupt = decoder->in_stream && status != LZMA_OK && status != LZMA_BUF_ERROR;
    *input += *length - xz->avail_in;
    *length = xz->avail_in;
    return BLOCK_SIZE - xz->avail_out;
}

static size_t decode_gzip(Decoder *decoder, uint8_t **input, size_t *length)
{
    z_stream *gzip = &decoder->gzip;
    if (!decoder->in_stream) {
        inflateEnd(gzip);
        inflateInit2(gzip, MAX_WBITS + 16);
    }
    gzip->next_in = *input;
    gzip->avail_in = *length;
    gzip->next_out = decoder->output;
    gzip->avail_out = BLOCK_SIZE;
    int status = inflate(gzip, Z_NO_FLUSH);
    decoder->in_stream = status != Z_STREAM_END;
    decoder->corrupt = decoder->in_stream && status != Z_OK && status != Z_BUF_ERROR;
    *input = gzip->next_in;
    *length = gzip->avail_in;
    return BLOCK_SIZE - gzip->avail_out;
}

static bool decode_block(Decoder *decoder, uint8_t *input, size_t length, BytesFunc receive,
                         void *context, GError **error)
{
    if (decoder->container == CONTAINER_PLAIN)
        return receive((char *)input, length, context, error);
    size_t produced;
    do {
        produced = (decoder->container == CONTAINER_XZ ? decode_xz : decode_gzip)(decoder, &input,
                                                                                  &length);
        if (!receive((char *)decoder->output, produced, context, error))
            return false;
    } while (!decoder->corrupt && (length || (produced == BLOCK_SIZE && decoder->in_stream)));
    return true;
}

static bool ends_in_gzip_flush(int fd, Frame frame)
{
    char last[4];
    return frame.length > sizeof GZIP_START + sizeof last &&
           read_all_at(fd, last, sizeof last, frame.offset + frame.length - sizeof last) &&
           memcmp(last, "\0\0\xff\xff", sizeof last) == 0;
}

Decoded container_decode(int fd, Container container, Frame frame, BytesFunc receive, void *context,
                         GError **error)
{
    g_autofree Decoder *decoder = g_new0(Decoder, 1);
    decoder->container = container;
    uint8_t input[BLOCK_SIZE];
    bool ok = true;
    for (uint64_t done = 0; ok && !decoder->corrupt && done < frame.length; done += BLOCK_SIZE) {
        size_t length = MIN(frame.length - done, BLOCK_SIZE);
        ok = read_all_at(fd, input, length, frame.offset + done)
                 ? decode_block(decoder, input, length, receive, context, error)
                 : fail_errno(error, "cannot read it");
    }
    lzma_end(&decoder->xz);
    inflateEnd(&decoder->gzip);
    if (!ok)
        return DECODE_STOPPED;
    if (decoder->corrupt)
        return DECODE_CORRUPT;
    if (!decoder->in_stream)
        return DECODE_WHOLE;
    return container == CONTAINER_GZIP && ends_in_gzip_flush(fd, frame) ? DECODE_FLUSHED
                                                                        : DECODE_CUT;
}
