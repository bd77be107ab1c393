#include "reports/file/writer.h"

#include "reports/file/encoder.h"
#include "reports/file/groups.h"
#include "reports/file/record.h"
#include "src/base/error.h"

#include <inttypes.h>

/* Longer frames compress better; shorter ones lose less to damage, and a live one is decoded
 * line by line. */
enum { FRAME_BYTES = 16 << 20, FRAME_ITERATIONS = 2000, SUMMARY_LIMIT = RECORD_LIMIT / 3 };

/* After a log this long, the compressor has forgotten the iteration before. */
enum { LARGE_LOG = 4 << 20 };

struct Writer {
    Encoder *encoder;
    Container container;
    CaseNames *names;
    GString *line;
    uint32_t logs_crc;
    /* The open frame. */
    uint64_t bytes;
    uint64_t bytes_without_logs;
    unsigned iterations;
    Groups *groups;
    json_t *records;
};

Writer *writer_new(int fd, Container container, const GPtrArray *names, size_t name_count)
{
    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){ .encoder = encoder_new(fd, container),
                        .container = container,
                        .names = case_names_new(),
                        .line = g_string_new(NULL),
                        .groups = groups_new(),
                        .records = json_array() };
    for (size_t i = 0; i < name_count; i++)
        g_ptr_array_add(writer->names->list, names->pdata[i]);
    writer->names->announced = name_count;
    return writer;
}

void writer_free(Writer *writer)
{
    if (!writer)
        return;
    encoder_free(writer->encoder);
    case_names_free(writer->names);
    g_string_free(writer->line, true);
    groups_free(writer->groups);
    json_decref(writer->records);
    g_free(writer);
}

static bool write_line(Writer *writer, GError **error)
{
    if (writer->line->len > RECORD_LIMIT)
        return fail(error, "a record is longer than the limit of %d MiB", RECORD_LIMIT >> 20);
    writer->bytes += writer->line->len;
    bool ok = encoder_write(writer->encoder, writer->line->str, writer->line->len) ||
              fail_errno(error, "cannot write");
    g_string_truncate(writer->line, 0);
    return ok;
}

static bool write_sealed(Writer *writer, GError **error)
{
    record_seal(writer->line, writer->logs_crc);
    writer->logs_crc = 0;
    writer->bytes_without_logs += writer->line->len;
    return write_line(writer, error);
}

static bool write_record(Writer *writer, const json_t *record, GError **error)
{
    if (!json_append(writer->line, record, JSON_COMPACT))
        return fail(error, "cannot keep a setting that is not UTF-8 text");
    g_string_truncate(writer->line, writer->line->len - 1);
    return write_sealed(writer, error);
}

static bool end_stream(Writer *writer, Frame *frame, GError **error)
{
    return encoder_end_frame(writer->encoder, frame) || fail_errno(error, "cannot write");
}

static bool write_summary(Writer *writer, Frame frame, GError **error)
{
    g_autoptr(json_t) summary =
        json_pack("{sssosOso}", "type", "summary", "crc64", json_sprintf("%016" PRIx64, frame.crc),
                  "records", writer->records, "groups", groups_to_json(writer->groups));
    return write_record(writer, summary, error) && end_stream(writer, &frame, error);
}

static bool end_compressed_frame(Writer *writer, GError **error)
{
    Frame frame;
    /* Without iterations a summary would only repeat the frame; too long, it could not be read. */
    if (writer->iterations && writer->bytes_without_logs <= SUMMARY_LIMIT)
        return end_stream(writer, &frame, error) && write_summary(writer, frame, error);
    /* With nothing after the frame, it takes a flush to tell damage in it from a cut. */
    return writer_flush(writer, error) && end_stream(writer, &frame, error);
}

/* A line after the last iteration tells damage to that iteration's end from a cut. */
static bool write_end(Writer *writer, GError **error)
{
    g_autoptr(json_t) end = json_pack("{ss}", "type", "end");
    return !writer->iterations || write_record(writer, end, error);
}

bool writer_end_frame(Writer *writer, GError **error)
{
    if (!writer->bytes)
        return true;
    bool ok = writer->container == CONTAINER_PLAIN ? write_end(writer, error)
                                                   : end_compressed_frame(writer, error);
    writer->bytes = writer->bytes_without_logs = writer->iterations = 0;
    json_array_clear(writer->records);
    groups_free(writer->groups);
    writer->groups = groups_new();
    return ok;
}

static bool end_frame_if_full(Writer *writer, GError **error)
{
    return (writer->bytes < FRAME_BYTES && writer->iterations < FRAME_ITERATIONS) ||
           writer_end_frame(writer, error);
}

bool writer_add_record(Writer *writer, json_t *record, GError **error)
{
    json_array_append_new(writer->records, json_deep_copy(record));
    return write_record(writer, record, error) && end_frame_if_full(writer, error);
}

typedef struct {
    Writer *writer;
    const char *step;
} LogWriting;

static bool write_log_block(const char *bytes, size_t length, void *context, GError **error)
{
    const LogWriting *writing = context;
    Writer *writer = writing->writer;
    record_append_log(writer->line, writing->step, bytes, length);
    writer->logs_crc = record_add_to_crc(writer->logs_crc, writer->line->str, writer->line->len);
    g_string_append_c(writer->line, '\n');
    return write_line(writer, error);
}

static bool write_logs(Writer *writer, const StepResult *step, GError **error)
{
    g_autofree char *name = g_utf8_make_valid(step->name, -1);
    for (size_t i = 0; step_log_at(step, i); i++)
        if (!log_read(*step_log_at(step, i), write_log_block, &(LogWriting){ writer, name }, error))
            return false;
    return true;
}

/* The usual window pays by reaching back to earlier iterations. Where it cannot, it is just slow.
 */
static bool hurry_if_large(Writer *writer, const GPtrArray *steps, GError **error)
{
    uint64_t length = 0;
    for (size_t i = 0; i < steps->len; i++)
        for (size_t k = 0; step_log_at(steps->pdata[i], k); k++)
            length += step_log_at(steps->pdata[i], k)->length;
    if (length < LARGE_LOG || writer->container == CONTAINER_PLAIN)
        return true;
    if (!writer_end_frame(writer, error))
        return false;
    encoder_hurry(writer->encoder);
    return true;
}

bool writer_add_iteration(Writer *writer, const Iteration *iteration, GError **error)
{
    g_autoptr(GPtrArray) steps = iteration_steps(iteration, NULL);
    size_t cases = 0;
    for (size_t i = 0; i < steps->len; i++)
        cases += case_set_size(((const StepResult *)steps->pdata[i])->cases);
    if (cases > ITERATION_CASE_LIMIT)
        return fail(error, "an iteration has more than the limit of %d cases",
                    ITERATION_CASE_LIMIT);
    if (!hurry_if_large(writer, steps, error))
        return false;
    g_autofree char *result = result_encode(iteration, writer->names);
    if (!result)
        return fail(error, "cannot keep a result that is not UTF-8 text");
    g_autoptr(json_t) names = case_names_announce(writer->names);
    if (names && !writer_add_record(writer, names, error))
        return false;
    for (size_t i = 0; i < steps->len; i++)
        if (!write_logs(writer, steps->pdata[i], error))
            return false;

    g_auto(Stamp) stamp = stamp_of(iteration);
    iteration_append_line(writer->line, &stamp, result);
    groups_add(writer->groups, result, &stamp);
    writer->iterations++;
    return write_sealed(writer, error) && end_frame_if_full(writer, error);
}

bool writer_flush(Writer *writer, GError **error)
{
    return encoder_flush(writer->encoder) || fail_errno(error, "cannot write");
}
