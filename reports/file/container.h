/* A report's bytes on disk. A compressed report is a chain of frames, each a whole xz stream or
 * gzip member, of which only the last may be unfinished. A plain one is a single frame. */
#pragma once
#include "src/base/spool.h"

typedef enum { CONTAINER_PLAIN, CONTAINER_GZIP, CONTAINER_XZ } Container;

typedef struct {
    uint64_t offset, length;
    uint64_t crc;      /* CRC-64 of the bytes as stored */
    bool before_zeros; /* it is the last, and zeros were dropped after it */
} Frame;

/* Names our gzip members, so that their starts can be found without decoding. */
#define GZIP_COMMENT "bisector"

Container container_for_name(const char *path);
Container container_of_file(int fd);

/* An array of Frame, found without decoding. Zeros that a power cut left at the end are dropped
 * from it, and `*padded` says so. */
GArray *container_frames(int fd, Container container, bool *padded, GError **error);

typedef enum {
    DECODE_WHOLE,
    DECODE_CUT,     /* the bytes end early */
    DECODE_CORRUPT, /* all before the fault was delivered */
    DECODE_STOPPED, /* by the receiver or an I/O error */
} Decoded;

Decoded container_decode(int fd, Container container, Frame frame, BytesFunc receive, void *context,
                         GError **error);
