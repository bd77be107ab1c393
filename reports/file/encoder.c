#include "reports/file/encoder.h"

#include "src/base/files.h"

#include <errno.h>
#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    BLOCK_SIZE = 1 << 16,
    XZ_PRESET = 1,
    XZ_QUICK_PRESET = 0,
    GZIP_LEVEL = 4,
    GZIP_QUICK_LEVEL = 1,
    GZIP_UNIX = 3
};

typedef enum { PUSH_MORE, PUSH_FLUSH, PUSH_END } Push;

struct Encoder {
    int fd;
    Container container;
    bool in_frame, is_quick;
    Frame frame;
    lzma_stream xz;
    z_stream gzip;
    gz_header gzip_header;
    size_t filled;
    uint8_t output[BLOCK_SIZE];
};

Encoder *encoder_new(int fd, Container container)
{
    Encoder *encoder = g_new0(Encoder, 1);
    encoder->fd = fd;
    encoder->container = container;
    encoder->gzip_header = (gz_header){ .os = GZIP_UNIX, .comment = (Bytef *)GZIP_COMMENT };
    return encoder;
}

void encoder_free(Encoder *encoder)
{
    lzma_end(&encoder->xz);
    deflateEnd(&encoder->gzip);
    g_free(encoder);
}

static bool start_frame(Encoder *encoder)
{
    encoder->in_frame = true;
    encoder->frame = (Frame){ 0 };
    errno = ENOMEM;
    if (encoder->container == CONTAINER_XZ)
        return lzma_easy_encoder(&encoder->xz, encoder->is_quick ? XZ_QUICK_PRESET : XZ_PRESET,
                                 LZMA_CHECK_CRC64) == LZMA_OK;
    deflateEnd(&encoder->gzip);
    return deflateInit2(&encoder->gzip, encoder->is_quick ? GZIP_QUICK_LEVEL : GZIP_LEVEL,
                        Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) == Z_OK &&
           deflateSetHeader(&encoder->gzip, &encoder->gzip_header) == Z_OK;
}

static bool drain(Encoder *encoder)
{
    size_t length = encoder->filled;
    encoder->filled = 0;
    encoder->frame.length += length;
    encoder->frame.crc = lzma_crc64(encoder->output, length, encoder->frame.crc);
    return write_all(encoder->fd, encoder->output, length);
}

static bool push_xz(Encoder *encoder, const char *bytes, size_t length, Push push)
{
    static const lzma_action actions[] = { LZMA_RUN, LZMA_SYNC_FLUSH, LZMA_FINISH };
    lzma_stream *xz = &encoder->xz;
    xz->next_in = (const uint8_t *)bytes;
    xz->avail_in = length;
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK && (xz->avail_in || push != PUSH_MORE)) {
        xz->next_out = encoder->output + encoder->filled;
        xz->avail_out = BLOCK_SIZE - encoder->filled;
        status = lzma_code(xz, actions[push]);
        encoder->filled = BLOCK_SIZE - xz->avail_out;
        if (!xz->avail_out && !drain(encoder))
            return false;
    }
    errno = ENOMEM;
    return status == LZMA_OK || status == LZMA_STREAM_END;
}

static bool push_gzip(Encoder *encoder, const char *bytes, size_t length, Push push)
{
    static const int actions[] = { Z_NO_FLUSH, Z_SYNC_FLUSH, Z_FINISH };
    z_stream *gzip = &encoder->gzip;
    gzip->next_in = (const Bytef *)bytes;
    gzip->avail_in = length;
    do {
        gzip->next_out = encoder->output + encoder->filled;
        gzip->avail_out = BLOCK_SIZE - encoder->filled;
        deflate(gzip, actions[push]);
        encoder->filled = BLOCK_SIZE - gzip->avail_out;
        if (!gzip->avail_out && !drain(encoder))
            return false;
    } while (!gzip->avail_out);
    return true;
}

static bool push_bytes(Encoder *encoder, const char *bytes, size_t length, Push push)
{
    if (encoder->container == CONTAINER_PLAIN)
        return write_all(encoder->fd, bytes, length);
    if (!encoder->in_frame && !start_frame(encoder))
        return false;
    return (encoder->container == CONTAINER_XZ ? push_xz : push_gzip)(encoder, bytes, length,
                                                                      push) &&
           (push == PUSH_MORE || drain(encoder));
}

void encoder_hurry(Encoder *encoder)
{
    encoder->is_quick = true;
}

bool encoder_write(Encoder *encoder, const char *bytes, size_t length)
{
    return push_bytes(encoder, bytes, length, PUSH_MORE);
}

bool encoder_flush(Encoder *encoder)
{
    return !encoder->in_frame || push_bytes(encoder, "", 0, PUSH_FLUSH);
}

bool encoder_end_frame(Encoder *encoder, Frame *frame)
{
    bool ok = push_bytes(encoder, "", 0, PUSH_END);
    encoder->in_frame = encoder->is_quick = false;
    *frame = encoder->frame;
    return ok;
}
