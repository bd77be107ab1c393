/* One kept build as one file: a header, and then each output with its mode. Checksums cover both.
 * It never leaves the store, so numbers are in the machine's own form. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t digest;               /* of the outputs' names, modes and contents */
    uint64_t build_ms;             /* how long it took to make */
    int64_t made_us;               /* when it was kept, since the epoch */
    uint16_t is_tied;              /* it cannot be moved safely, wherever the tests run */
    uint16_t is_bound;             /* see `is_bound_here` in build_contents.h */
    uint8_t is_altered, is_opaque; /* likewise */
    uint8_t has_secret;            /* or may have, so it is kept for one command alone */
    uint8_t is_clean;              /* it was built from nothing */
} BuildFacts;

/* Writes the paths below `top` to an empty file, and sets the digest. `name` says which build this
 * is, and only that name reads it again. */
bool build_archive_write(int fd, const char *name, const char *top, const GPtrArray *paths,
                         BuildFacts *facts, GError **error);

/* Returns the interned `top` from which it was written; or NULL, unless the header is sound and the
 * file is whole. */
const char *build_archive_read_facts(int fd, const char *name, BuildFacts *facts);

typedef enum { UNPACK_DONE, UNPACK_DAMAGED, UNPACK_FAILED } UnpackEnd;

/* Writes the outputs below `top`, all dated now. With `moves`, text and programs then name it in
 * place of the tree that built them. A damaged archive writes nothing, and sets no error. */
UnpackEnd build_archive_unpack(int fd, const char *name, const char *top, bool moves,
                               GError **error);
