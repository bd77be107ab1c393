#include "reports/file/report.h"

#include "reports/file/from_lisa.h"
#include "reports/file/lock.h"
#include "reports/file/record.h"
#include "reports/file/scan.h"
#include "src/base/error.h"
#include "src/base/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

void report_free(Report *report)
{
    if (!report)
        return;
    fd_close(&report->fd);
    g_free(report->path);
    json_decref(report->header);
    json_decref(report->settings);
    json_decref(report->records);
    json_decref(report->sources);
    g_array_unref(report->numbers);
    g_array_unref(report->aside);
    g_free(report->damage);
    g_clear_pointer(&report->frames, g_array_unref);
    g_ptr_array_unref(report->frame_numbers);
    case_names_free(report->names);
    groups_free(report->groups);
    g_free(report);
}

static void free_numbers(void *spans)
{
    if (spans)
        g_array_unref(spans);
}

static Report *report_new(const char *path, GError **error)
{
    g_autoptr(Report) report = g_new(Report, 1);
    *report = (Report){ .path = g_strdup(path),
                        .header = json_object(),
                        .settings = json_object(),
                        .records = json_array(),
                        .numbers = spans_new(),
                        .aside = spans_new(),
                        .frame_numbers = g_ptr_array_new_with_free_func(free_numbers),
                        .names = case_names_new(),
                        .groups = groups_new(),
                        .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) };
    struct stat status;
    if (report->fd < 0 || fstat(report->fd, &status) < 0) {
        error_set_errno(error, "cannot read %s", path);
        return NULL;
    }
    if (!S_ISREG(status.st_mode))
        return fail_null(error, "%s: a report must be a regular file", path);
    report->container = container_of_file(report->fd);
    report->budget = memory_budget_of_file(report->fd);
    return g_steal_pointer(&report);
}

static Frame whole_file(const Report *report)
{
    return (Frame){ .length = MAX(lseek(report->fd, 0, SEEK_END), 0) };
}

static bool take_settings(Report *report, json_t *settings)
{
    if (!json_is_object(settings))
        return false;
    json_decref(report->settings);
    report->settings = json_incref(settings);
    return true;
}

static bool take_aside(Report *report, const json_t *record)
{
    g_autoptr(Spans) numbers = spans_parse(json_get_text_or(record, "numbers", ""), NULL);
    if (!numbers)
        return false;
    g_autoptr(Spans) before = report->aside;
    report->aside = spans_without(before, numbers);
    if (json_get_bool(record, "aside"))
        spans_add_all(report->aside, numbers);
    spans_sort(report->aside);
    return true;
}

static bool learn_record(Report *report, json_t *record)
{
    if (record_is(record, "header")) {
        /* A second one means that two reports were concatenated. */
        return json_object_size(report->header) == 0 && json_get_text(record, "kind") &&
               json_object_update(report->header, record) == 0 &&
               take_settings(report, json_object_get(record, "settings"));
    }
    if (record_is(record, "settings"))
        return take_settings(report, json_object_get(record, "settings"));
    if (record_is(record, "names"))
        return case_names_learn(report->names, record);
    if (record_is(record, "aside"))
        return take_aside(report, record);
    return json_array_append(report->records, record) == 0;
}

static Take load_record(json_t *record, void *report, G_GNUC_UNUSED GError **error)
{
    return learn_record(report, record) ? TAKE_OK : TAKE_MALFORMED;
}

static Take load_iteration(const char *result, const Stamp *stamp, G_GNUC_UNUSED Spool **logs,
                           void *context, GError **error)
{
    Report *report = context;
    size_t known = report->groups->list->len;
    groups_add(report->groups, result, stamp);
    bool is_new = report->groups->list->len > known;
    uint64_t kept = (is_new ? strlen(result) + stamp->micros->len * sizeof(uint64_t) : 0) +
                    (stamp->values ? strlen(stamp->values) : 0);
    return memory_budget_take_bytes(&report->budget, kept, error) ? TAKE_OK : TAKE_STOP;
}

static bool collect_summary(const char *bytes, size_t length, void *context,
                            G_GNUC_UNUSED GError **error)
{
    static const char start[] = RECORD_START("summary");
    GString *line = g_string_append_len(context, bytes, length);
    return line->len <= RECORD_LIMIT &&
           memcmp(line->str, start, MIN(line->len, strlen(start))) == 0;
}

/* The summary that follows a frame, if there is a sound one. */
static json_t *summary_after(Report *report, size_t index)
{
    g_autoptr(GString) line = g_string_new(NULL);
    if (index + 1 >= report->frames->len ||
        container_decode(report->fd, report->container,
                         g_array_index(report->frames, Frame, index + 1), collect_summary, line,
                         NULL) != DECODE_WHOLE ||
        !memory_budget_take(&report->budget, line->str, line->len, NULL))
        return NULL;
    return json_loadb(line->str, line->len, JSON_ALLOW_NUL, NULL);
}

static bool summary_covers(const json_t *summary, Frame frame)
{
    char crc[sizeof frame.crc * 2 + 1];
    snprintf(crc, sizeof crc, "%016" PRIx64, frame.crc);
    return frame.offset > 0 && g_strcmp0(json_get_text(summary, "crc64"), crc) == 0;
}

static bool load_summary(Report *report, const json_t *summary, size_t frame)
{
    report->frame_numbers->pdata[frame] = spans_new();
    report->frame_numbers->pdata[frame + 1] = spans_new();
    size_t i;
    json_t *record;
    json_array_foreach (json_object_get(summary, "records"), i, record)
        if (!json_get_text(record, "type") || !learn_record(report, record))
            return false;
    return groups_add_json(report->groups, json_object_get(summary, "groups"),
                           report->frame_numbers->pdata[frame]);
}

/* Later frames lean on these records, and learning one twice changes nothing. */
static void rescue_records(Report *report, const json_t *summary)
{
    size_t i;
    json_t *record;
    json_array_foreach (json_object_get(summary, "records"), i, record)
        if (record_is(record, "names") || record_is(record, "settings") ||
            record_is(record, "aside"))
            learn_record(report, record);
}

static void note_damage(Report *report, Frame frame)
{
    if (!report->damage)
        report->damage = g_strdup_printf("damaged between bytes %" PRIu64 " and %" PRIu64,
                                         frame.offset, frame.offset + frame.length);
}

static bool load_frames(Report *report, GError **error)
{
    const ScanVisitor visitor = { .iteration = load_iteration,
                                  .record = load_record,
                                  .context = report,
                                  .budget = &report->budget };
    g_ptr_array_set_size(report->frame_numbers, (int)report->frames->len);
    for (size_t i = 0; i < report->frames->len; i++) {
        Frame frame = g_array_index(report->frames, Frame, i);
        g_autoptr(json_t) summary = summary_after(report, i);
        bool is_last = i + 1 == report->frames->len;
        report->names_before_last_frame = report->names->list->len;
        ScanResult scanned = { 0 };
        if (summary_covers(summary, frame)) {
            scanned.damaged = !load_summary(report, summary, i);
            report->names_before_last_frame = report->names->list->len;
            i++;
        } else if (!scan_frame(report->fd, report->container, frame, &visitor, &scanned, error)) {
            return false;
        }
        if (scanned.damaged || (scanned.torn && !is_last)) {
            note_damage(report, frame);
            rescue_records(report, summary);
        }
        report->torn |= scanned.torn && is_last;
    }
    return true;
}

/* A summary holds results as strings, which are parsed one at a time later on. */
static bool check_results_fit(const Report *report, GError **error)
{
    MemoryBudget budget = memory_budget_of_file(report->fd);
    for (size_t i = 0; i < report->groups->list->len; i++) {
        const char *result = ((const Group *)report->groups->list->pdata[i])->result;
        if (!memory_budget_fits(budget, result, strlen(result), error))
            return false;
    }
    return true;
}

static void gather_numbers(Report *report)
{
    uint64_t count = 0;
    for (size_t i = 0; i < report->groups->list->len; i++) {
        Group *group = report->groups->list->pdata[i];
        count += spans_count(group->numbers);
        spans_sort(group->numbers);
        spans_add_all(report->numbers, group->numbers);
    }
    spans_sort(report->numbers);
    if (count != spans_count(report->numbers) && !report->damage)
        report->damage = g_strdup("damaged: it holds an iteration twice");
}

static bool collect_start(const char *bytes, size_t length, void *start,
                          G_GNUC_UNUSED GError **error)
{
    return g_string_append_len(start, bytes, length)->len < 256;
}

static GString *first_bytes(const Report *report)
{
    GString *start = g_string_new(NULL);
    container_decode(report->fd, report->container, whole_file(report), collect_start, start, NULL);
    return start;
}

static LisaFormat as_lisa(const Report *report)
{
    g_autoptr(GString) start = first_bytes(report);
    return lisa_format(start->str, start->len);
}

Report *report_salvage(const char *path, GError **error)
{
    g_autoptr(Report) report = report_new(path, error);
    if (!report)
        return NULL;
    LisaFormat lisa = as_lisa(report);
    if (lisa)
        return lisa_import(path, report->fd, lisa, error);
    report->live = lock_is_held(report->fd);
    report->frames = container_frames(report->fd, report->container, &report->torn, error);
    if (!report->frames || !load_frames(report, error) || !check_results_fit(report, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    gather_numbers(report);
    return g_steal_pointer(&report);
}

Report *report_open(const char *path, GError **error)
{
    g_autoptr(Report) report = report_salvage(path, error);
    if (report && report->damage)
        return fail_null(
            error,
            "%s: %s. It is left as it is; `bisector report %s --salvage --export NEW` copies "
            "the sound iterations",
            path, report->damage, path);
    return g_steal_pointer(&report);
}

bool report_recognise(const char *path)
{
    g_autoptr(Report) report = report_new(path, NULL);
    g_autoptr(GString) start = report ? first_bytes(report) : NULL;
    return start &&
           (scan_could_be_report(start->str, start->len) || lisa_format(start->str, start->len));
}

static Take stop_after_header(json_t *record, void *report, G_GNUC_UNUSED GError **error)
{
    learn_record(report, record);
    return TAKE_STOP;
}

json_t *report_read_header(const char *path, GError **error)
{
    g_autoptr(Report) report = report_new(path, error);
    if (!report)
        return NULL;
    if (as_lisa(report)) {
        g_autoptr(Report) converted = report_open(path, error);
        return converted ? json_incref(converted->header) : NULL;
    }
    ScanVisitor visitor = { .record = stop_after_header, .context = report };
    ScanResult scanned;
    if (scan_frame(report->fd, report->container, whole_file(report), &visitor, &scanned, error))
        error_set(error, "it ends before its header does");
    if (json_object_size(report->header))
        return json_incref(report->header);
    if (error && !*error)
        error_set(error, "its header is damaged");
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

const char *report_kind(const Report *report)
{
    return json_get_text_or(report->header, "kind", "run");
}

char **report_steps_words(const Report *report)
{
    const json_t *later = json_object_get(report->settings, "options_given_later");
    g_autoptr(json_t) words = json_copy(json_object_get(report->header, "steps_given"));
    size_t count = json_array_size(words), end = 0;
    while (end < count && !g_str_equal(json_text_value(json_array_get(words, end)), "--"))
        end++;
    for (size_t i = 0; count && i < json_array_size(later); i++)
        json_array_insert(words, end + i, json_array_get(later, i));
    return json_to_strv(words);
}

json_t *report_options(const Report *report)
{
    return json_object_get(report->settings, "options");
}
