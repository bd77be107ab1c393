/* Decompresses xz streams or gzip members, one after another, from bytes given piece by piece.
 * Plain bytes pass through. */
#pragma once
#include "reports/file/container.h"

typedef struct Decoder Decoder;

Decoder *decoder_new(Container container);
void decoder_free(Decoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoder, decoder_free)

/* Gives `receive` all the text that these bytes complete. False if it refuses some, or once the
 * bytes are corrupt; only the receiver sets `error`. */
bool decoder_feed(Decoder *decoder, const char *bytes, size_t length, BytesFunc receive,
                  void *context, GError **error);

/* How the bytes so far end. */
Decoded decoder_state(const Decoder *decoder);

/* Whether the bytes so far end with a whole deflate block in a member that holds some text, as they
 * do where a writer flushed. */
bool decoder_is_between_blocks(const Decoder *decoder);
