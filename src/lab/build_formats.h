/* What the bytes of a build's output are, as far as a path or a checksum in them goes. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* The first bytes of a file, which a test might take a path from. */
typedef struct {
    size_t length;
    bool is_for_host; /* text, a pickle or a program, and not firmware or other binary data */
} LiveSpan;

LiveSpan format_live_span(const char *bytes, size_t size);

/* Whether it might hold a checksum or a signature of itself or of another file. Words in `path`,
 * which may stand in it, do not count. Code and pickles are taken to hold none. */
bool format_may_hold_checksum(const char *bytes, size_t size, const char *path);
