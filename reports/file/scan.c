#include "reports/file/scan.h"

#include "reports/file/decoder.h"
#include "reports/file/record.h"
#include "src/base/error.h"
#include "src/base/lines.h"

#define BOM "\xEF\xBB\xBF"
#define HEADER_START RECORD_START("header") ",\"format\":\"bisector\""

enum {
    FLUSH_MARK = 0x0000ffff, /* the four bytes with which deflate ends a flush */
    NEAR_THE_END = 1 << 16,  /* these last bytes hold a mark by chance in one cut of 65,000 */
    LONGEST_TOKEN = 12,      /* of those that a cut leaves invalid: a pair of \u escapes */
    OWN_ZEROS = 8,           /* at most this many of the zeros after a frame belong to it */
};

typedef struct {
    const ScanVisitor *visitor;
    ScanResult *result;
    Decoder *decoder;
    uint64_t unread;     /* of the frame's stored bytes */
    uint32_t last_bytes; /* the last four of them that were read */
    bool missed_flush;   /* since the last record */
    Lines lines;
    MemoryBudget budget; /* for one line */
    bool at_file_start;
    bool after_logs;
    bool has_enough;
    bool unreadable_log; /* among those; no damage if a cut leaves them without their record */
    uint32_t logs_crc;
    Spool *logs;
} FrameScan;

static bool agrees_with(const char *text, size_t length, const char *start)
{
    return memcmp(text, start, MIN(length, strlen(start))) == 0;
}

static void skip_lead(const char **text, size_t *length)
{
    size_t lead = record_starts_with(*text, *length, BOM) ? strlen(BOM) : 0;
    while (lead < *length && g_ascii_isspace((*text)[lead]))
        lead++;
    *text += lead;
    *length -= lead;
}

bool scan_could_be_report(const char *text, size_t length)
{
    skip_lead(&text, &length);
    return agrees_with(text, length, HEADER_START);
}

/* The version comes before the seal, since a later version may seal another way. */
static bool check_header(const char *line, size_t length, GError **error)
{
    if (record_check_seal(line, length, 0) &&
        record_starts_with(line, length, HEADER_START ",\"version\":1,"))
        return true;
    g_autoptr(json_t) header = json_loadb(line, length, JSON_ALLOW_NUL, NULL);
    json_int_t version = json_get_int(header, "version");
    if (version > REPORT_VERSION && record_is(header, "header"))
        return fail(error, "its format is version %lld, newer than this bisector's %d: upgrade",
                    version, REPORT_VERSION);
    return scan_could_be_report(line, length) ? fail(error, "its header is damaged")
                                              : fail(error, "not a bisector report");
}

static Take take_record(FrameScan *scan, const char *line, size_t length, GError **error)
{
    const ScanVisitor *visitor = scan->visitor;
    size_t body = record_check_seal(line, length, scan->logs_crc);
    if (!body)
        return TAKE_MALFORMED;
    if (record_starts_with(line, length, RECORD_START("summary")) ||
        record_starts_with(line, length, RECORD_START("end")))
        return TAKE_OK;
    if (record_starts_with(line, length, RECORD_START("iteration"))) {
        if (!visitor->iteration)
            return TAKE_STOP;
        g_auto(Stamp) stamp = { 0 };
        g_autofree char *result = iteration_split_line(line, body, &stamp);
        if (visitor->with_logs && !scan->logs)
            scan->logs = spool_new();
        return result ? visitor->iteration(result, &stamp, &scan->logs, visitor->context, error)
                      : TAKE_MALFORMED;
    }
    if (visitor->budget && !memory_budget_take(visitor->budget, line, length, error))
        return TAKE_STOP;
    g_autoptr(json_t) record = json_loadb(line, length, JSON_ALLOW_NUL, NULL);
    json_object_del(record, "crc");
    return json_get_text(record, "type") ? visitor->record(record, visitor->context, error)
                                         : TAKE_MALFORMED;
}

/* A log line has no seal, and no text in it can look like one, since its quotes are escaped. */
static bool could_be_log(const char *line, size_t length)
{
    size_t tail = MIN(length, sizeof ",\"crc\":\"12345678\"}");
    return record_starts_with(line, length, RECORD_START("log")) && !memchr(line, '\0', length) &&
           !memmem(line + length - tail, tail, ",\"crc\":\"", strlen(",\"crc\":\""));
}

static void take_log(FrameScan *scan, const char *line, size_t length)
{
    /* Damage that joins a log line to the record after it also hides the seal that would tell. */
    scan->result->damaged |= !could_be_log(line, length);
    scan->after_logs = true;
    scan->logs_crc = record_add_to_crc(scan->logs_crc, line, length);
    if (!scan->visitor->with_logs)
        return;
    if (!scan->logs)
        scan->logs = spool_new();
    scan->unreadable_log |= !record_decode_log(line, length, scan->logs);
}

static bool take_line(const char *line, size_t length, void *context, GError **error)
{
    FrameScan *scan = context;
    if (length > RECORD_LIMIT)
        return fail(error, "a record is longer than the limit of %d MiB", RECORD_LIMIT >> 20);
    skip_lead(&line, &length);
    if (!length)
        return true;
    if (!memory_budget_fits(scan->budget, line, length, error) ||
        (scan->at_file_start && !check_header(line, length, error)))
        return false;
    scan->at_file_start = false;
    if (record_starts_with(line, length, RECORD_START("log"))) {
        take_log(scan, line, length);
        return true;
    }
    Take take = take_record(scan, line, length, error);
    scan->result->damaged |= take == TAKE_MALFORMED || scan->unreadable_log;
    scan->after_logs = scan->unreadable_log = scan->missed_flush = false;
    scan->logs_crc = 0;
    g_clear_pointer(&scan->logs, spool_free);
    scan->has_enough = take == TAKE_ENOUGH;
    return take != TAKE_STOP && take != TAKE_ENOUGH;
}

/* Deflate decodes most damage without complaint, and may then make no sense of all that follows.
 * But the writer flushes only after a whole record, and each flush leaves a mark in the stored
 * bytes. A mark at which no record ends shows damage, unless it is there by chance. */
static void check_flush(FrameScan *scan)
{
    if (decoder_is_between_blocks(scan->decoder))
        scan->missed_flush |= scan->lines.partial->len || scan->after_logs;
    else
        scan->missed_flush |= scan->unread < NEAR_THE_END;
}

static bool take_stored(const char *bytes, size_t length, void *context, GError **error)
{
    FrameScan *scan = context;
    scan->unread -= length;
    return decoder_feed(scan->decoder, bytes, length, lines_feed, &scan->lines, error);
}

static bool take_stored_gzip(const char *bytes, size_t length, void *context, GError **error)
{
    FrameScan *scan = context;
    size_t taken = 0;
    for (size_t i = 0; i < length; i++) {
        scan->last_bytes = scan->last_bytes << 8 | (uint8_t)bytes[i];
        if (scan->last_bytes != FLUSH_MARK)
            continue;
        if (!take_stored(bytes + taken, i + 1 - taken, scan, error))
            return false;
        taken = i + 1;
        check_flush(scan);
    }
    return take_stored(bytes + taken, length - taken, scan, error);
}

static bool append_text(const char *bytes, size_t length, void *text, G_GNUC_UNUSED GError **error)
{
    return g_string_append_len(text, bytes, (gssize)length);
}

/* What xz flushes may itself end in zeros. They were dropped with those of the power cut, so see
 * whether they complete the last record. */
static void complete_with_zeros(FrameScan *scan)
{
    GString *rest = scan->lines.partial;
    size_t known = rest->len;
    decoder_feed(scan->decoder, (const char[OWN_ZEROS]){ 0 }, OWN_ZEROS, append_text, rest, NULL);
    size_t length = known + strcspn(rest->str + known, "\n");
    g_string_truncate(rest, record_check_seal(rest->str, length, scan->logs_crc) ? length : known);
}

/* Whether a cut alone explains this text, which has no line feed and no sound seal. */
static bool is_start_of_line(const FrameScan *scan, const char *text, size_t length)
{
    if (!agrees_with(text, length, "{\"type\":\""))
        return false;
    if (!memory_budget_fits(scan->budget, text, length, NULL))
        return true;
    json_error_t stop;
    g_autoptr(json_t) whole =
        json_loadb(text, length, JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK, &stop);
    if (whole)
        return could_be_log(text, length) && (size_t)stop.position == length;
    return (size_t)stop.position + LONGEST_TOKEN >= length;
}

/* A last line with no line feed is whole only if its seal says so. */
static bool finish(FrameScan *scan, GError **error)
{
    const char *rest = scan->lines.partial->str;
    size_t length = scan->lines.partial->len;
    scan->result->torn |= length || scan->after_logs;
    if (record_check_seal(rest, length, scan->logs_crc))
        return lines_finish(&scan->lines, error) || scan->has_enough;
    if (scan->at_file_start && !scan_could_be_report(rest, length))
        return check_header(rest, length, error);
    scan->result->damaged |= !scan->at_file_start && !is_start_of_line(scan, rest, length);
    return true;
}

static bool scan_stored(FrameScan *scan, int fd, Container container, Frame frame, GError **error)
{
    BytesFunc take = container == CONTAINER_GZIP ? take_stored_gzip : take_stored;
    Decoded stored = container_decode(fd, CONTAINER_PLAIN, frame, take, scan, error);
    Decoded decoded = decoder_state(scan->decoder);
    if (scan->has_enough)
        return true;
    if (stored == DECODE_STOPPED && decoded != DECODE_CORRUPT)
        return false;
    scan->result->torn = decoded == DECODE_CUT;
    scan->result->damaged |=
        decoded == DECODE_CORRUPT || (decoded == DECODE_CUT && scan->missed_flush);
    if (decoded == DECODE_CUT && frame.before_zeros)
        complete_with_zeros(scan);
    return finish(scan, error);
}

bool scan_frame(int fd, Container container, Frame frame, const ScanVisitor *visitor,
                ScanResult *result, GError **error)
{
    g_autoptr(Decoder) decoder = decoder_new(container);
    FrameScan scan = { .visitor = visitor,
                       .result = result,
                       .decoder = decoder,
                       .unread = frame.length,
                       .budget = memory_budget_of_file(fd),
                       .at_file_start = frame.offset == 0 };
    scan.lines = lines_start(RECORD_LIMIT, take_line, &scan);
    *result = (ScanResult){ 0 };
    bool ok = scan_stored(&scan, fd, container, frame, error);
    lines_clear(&scan.lines);
    spool_free(scan.logs);
    return ok;
}
