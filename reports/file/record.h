/* One line of a report. Log lines carry no checksum of their own: the record that follows them
 * seals them with itself. See docs/report-format.md. */
#pragma once
#include "src/base/json.h"
#include "src/base/spool.h"

enum { REPORT_VERSION = 1, RECORD_LIMIT = 64 << 20 };

#define RECORD_START(type) "{\"type\":\"" type "\""

bool record_starts_with(const char *line, size_t length, const char *start);
bool record_is(const json_t *record, const char *type);

/* The checksum of the log lines so far, with one more (without its LF). Start from 0. */
uint32_t record_add_to_crc(uint32_t crc, const char *line, size_t length);

/* Ends an object whose closing brace is still missing, and its line. */
void record_seal(GString *line, uint32_t logs_crc);

/* The length of the line before its seal; 0 if the seal is missing or wrong. */
size_t record_check_seal(const char *line, size_t length, uint32_t logs_crc);

/* Appends a whole log line, without its LF, that holds these bytes. */
void record_append_log(GString *line, const char *step, const char *bytes, size_t length);
bool record_decode_log(const char *line, size_t length, Spool *spool);
