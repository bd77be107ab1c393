/* Appends frames to a file. Failures leave their cause in errno. */
#pragma once
#include "reports/file/container.h"

typedef struct Encoder Encoder;

/* Borrows the descriptor. */
Encoder *encoder_new(int fd, Container container);
void encoder_free(Encoder *encoder);

/* Between frames: the next one is compressed faster, and less well. */
void encoder_hurry(Encoder *encoder);

/* Starts a frame if none is open. */
bool encoder_write(Encoder *encoder, const char *bytes, size_t length);

/* Hands the kernel enough to decode all that was written, keeping the compressor's memory. */
bool encoder_flush(Encoder *encoder);

/* Gives the length and CRC of the frame. */
bool encoder_end_frame(Encoder *encoder, Frame *frame);
