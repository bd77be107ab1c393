#include "reports/file/scan.h"

#include "reports/file/record.h"
#include "src/base/error.h"
#include "src/base/lines.h"

#define BOM "\xEF\xBB\xBF"
#define HEADER_START RECORD_START("header") ",\"format\":\"bisector\""

typedef struct {
    const ScanVisitor *visitor;
    ScanResult *result;
    Lines lines;
    MemoryBudget budget; /* for one line */
    bool at_file_start;
    bool after_logs;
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
    g_autoptr(json_t) header = NULL;
    if (record_check_seal(line, length, 0) &&
        record_starts_with(line, length, HEADER_START ",\"version\":1,"))
        return true;
    header = json_loadb(line, length, JSON_ALLOW_NUL, NULL);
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

static void take_log(FrameScan *scan, const char *line, size_t length)
{
    scan->after_logs = true;
    scan->logs_crc = record_add_to_crc(scan->logs_crc, line, length);
    if (!scan->visitor->with_logs)
        return;
    if (!scan->logs)
        scan->logs = spool_new();
    if (!record_decode_log(line, length, scan->logs))
        scan->result->damaged = true;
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
    scan->result->damaged |= take == TAKE_MALFORMED;
    scan->after_logs = false;
    scan->logs_crc = 0;
    g_clear_pointer(&scan->logs, spool_free);
    return take != TAKE_STOP;
}

/* A last line with no line feed is whole only if its seal says so. */
static bool finish(FrameScan *scan, GError **error)
{
    const char *rest = scan->lines.partial->str;
    size_t length = scan->lines.partial->len;
    scan->result->torn |= length || scan->after_logs;
    if (record_check_seal(rest, length, scan->logs_crc))
        return lines_finish(&scan->lines, error);
    if (scan->at_file_start && !scan_could_be_report(rest, length))
        return check_header(rest, length, error);
    scan->result->damaged |= !scan->at_file_start && !agrees_with(rest, length, "{\"type\":\"");
    return true;
}

bool scan_frame(int fd, Container container, Frame frame, const ScanVisitor *visitor,
                ScanResult *result, GError **error)
{
    FrameScan scan = { .visitor = visitor,
                       .result = result,
                       .budget = memory_budget_of_file(fd),
                       .at_file_start = frame.offset == 0 };
    scan.lines = lines_start(RECORD_LIMIT, take_line, &scan);
    *result = (ScanResult){ 0 };
    Decoded decoded = container_decode(fd, container, frame, lines_feed, &scan.lines, error);
    result->torn = decoded == DECODE_CUT || decoded == DECODE_FLUSHED;
    result->damaged |= decoded == DECODE_CORRUPT;
    bool ok = decoded != DECODE_STOPPED && finish(&scan, error);
    /* Deflate decodes most damage without complaint, but the writer flushes only whole records. */
    result->damaged |= decoded == DECODE_FLUSHED && (scan.lines.partial->len || scan.after_logs);
    lines_clear(&scan.lines);
    spool_free(scan.logs);
    return ok;
}
