#include "reports/file/decoder.h"

#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    BLOCK_SIZE = 1 << 16,
    XZ_MEMORY_LIMIT = 128 << 20,
    BETWEEN_BLOCKS = 128, /* zlib's flag in data_type */
    LONGEST_HEADER = 64,  /* ours take 19 bytes in gzip, and 35 before xz gives any text */
};

struct Decoder {
    Container container;
    lzma_stream xz;
    z_stream gzip;
    gz_header gzip_header;
    bool in_stream;
    bool between_blocks;
    bool corrupt;
    bool stopped;
    uint8_t *output;
};

Decoder *decoder_new(Container container)
{
    Decoder *decoder = g_new(Decoder, 1);
    *decoder = (Decoder){ .container = container, .output = g_malloc(BLOCK_SIZE) };
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    lzma_end(&decoder->xz);
    inflateEnd(&decoder->gzip);
    g_free(decoder->output);
    g_free(decoder);
}

/* Each of these two takes what input it can, and returns the length of the output. */
static size_t decode_xz(Decoder *decoder, const uint8_t **input, size_t *length)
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

static size_t decode_gzip(Decoder *decoder, const uint8_t **input, size_t *length)
{
    z_stream *gzip = &decoder->gzip;
    if (!decoder->in_stream) {
        inflateEnd(gzip);
        inflateInit2(gzip, MAX_WBITS + 16);
        decoder->gzip_header = (gz_header){ 0 };
        inflateGetHeader(gzip, &decoder->gzip_header);
    }
    gzip->next_in = *input;
    gzip->avail_in = *length;
    gzip->next_out = decoder->output;
    gzip->avail_out = BLOCK_SIZE;
    int status = inflate(gzip, Z_NO_FLUSH);
    decoder->in_stream = status != Z_STREAM_END;
    decoder->corrupt = decoder->in_stream && status != Z_OK && status != Z_BUF_ERROR;
    /* A call that has nothing to do clears zlib's flag. */
    if (status != Z_BUF_ERROR)
        decoder->between_blocks = gzip->data_type & BETWEEN_BLOCKS;
    *input = gzip->next_in;
    *length = gzip->avail_in;
    return BLOCK_SIZE - gzip->avail_out;
}

bool decoder_feed(Decoder *decoder, const char *bytes, size_t length, BytesFunc receive,
                  void *context, GError **error)
{
    if (decoder->container == CONTAINER_PLAIN) {
        decoder->stopped = !receive(bytes, length, context, error);
        return !decoder->stopped;
    }
    const uint8_t *input = (const uint8_t *)bytes;
    bool more = length > 0;
    while (more && !decoder->corrupt && !decoder->stopped) {
        size_t produced = decoder->container == CONTAINER_XZ
                              ? decode_xz(decoder, &input, &length)
                              : decode_gzip(decoder, &input, &length);
        decoder->stopped = !receive((char *)decoder->output, produced, context, error);
        more = length || (produced == BLOCK_SIZE && decoder->in_stream);
    }
    return !decoder->corrupt && !decoder->stopped;
}

/* A damaged length in a header makes it swallow the data, and then the bytes seem to end early. */
static bool is_lost_in_header(const Decoder *decoder)
{
    if (decoder->container == CONTAINER_XZ)
        return !decoder->xz.total_out && decoder->xz.total_in > LONGEST_HEADER;
    return !decoder->gzip_header.done && decoder->gzip.total_in > LONGEST_HEADER;
}

Decoded decoder_state(const Decoder *decoder)
{
    if (decoder->stopped)
        return DECODE_STOPPED;
    if (!decoder->in_stream)
        return DECODE_WHOLE;
    return decoder->corrupt || is_lost_in_header(decoder) ? DECODE_CORRUPT : DECODE_CUT;
}

bool decoder_is_between_blocks(const Decoder *decoder)
{
    return decoder->between_blocks && decoder->gzip.total_out;
}
