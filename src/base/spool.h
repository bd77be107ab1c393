/* Append-only bytes of any size in bounded memory: past 1 MiB they move to an unlinked file. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { LOG_LINE_LIMIT = 1 << 20 };

typedef struct Spool Spool;

/* A stretch of a spool, which must outlive it. */
typedef struct {
    Spool *spool;
    uint64_t offset, length;
} Log;

/* Returning false stops the reading, with the error set. */
typedef bool (*BytesFunc)(const char *bytes, size_t length, void *context, GError **error);

Spool *spool_new(void);
void spool_free(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_free)

/* A failure to write is remembered, and fails every later read. */
void spool_append(Spool *spool, const char *bytes, size_t length);
/* The same, as a BytesFunc whose context is the spool. */
bool spool_receive(const char *bytes, size_t length, void *spool, GError **error);

/* Remembers, in memory only, what masking took from the bytes that are appended next. */
void spool_note_hidden(Spool *spool, const char *masked, const char *plain, size_t length);

uint64_t spool_length(const Spool *spool);

/* All that was appended from `offset` on. */
Log spool_since(Spool *spool, uint64_t offset);

/* In blocks of at most 64 KiB. */
bool log_read(Log log, BytesFunc receive, void *context, GError **error);

/* The same with its secrets, for judging it: nothing read this way may be kept or shown. A log from
 * a report has only the asterisks. */
bool log_read_unmasked(Log log, BytesFunc receive, void *context, GError **error);

/* Whether that differs from log_read(). */
bool log_hides_text(Log log);

/* Line by line, without the LF or CRLF. A line past 1 MiB comes in pieces. */
bool log_read_lines(Log log, BytesFunc receive, void *context, GError **error);

/* Appends it to another spool, where it becomes `copy` and hides the same text. */
bool log_copy(Log log, Spool *spool, Log *copy, GError **error);

/* The last `limit` bytes at most. */
GString *log_tail(Log log, size_t limit, GError **error);
