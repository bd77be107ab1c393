/* The two ways through an open report: by batch, and record by record. */
#include "reports/file/report.h"

#include "reports/file/record.h"
#include "reports/file/scan.h"
#include "src/base/error.h"

#include <inttypes.h>

/* Once damage is known and accepted, what leans on the damaged part is passed over. */
static bool tolerate_malformed(const Report *report, uint64_t number, GError **error)
{
    return report->damage ||
           fail(error, "%s: iteration %" PRIu64 " is malformed", report->path, number);
}

static bool is_dropped(const Report *report, Iteration *iteration)
{
    return iteration && report->adjust && !report->adjust(iteration, report->adjust_context);
}

static Iteration *decode_group(const Report *report, const Group *group, uint64_t first)
{
    Stamp stamp = { first, group->origin, first + group->shift, .micros = group->micros };
    return iteration_decode(group->result, &stamp, spans_count(group->numbers), NULL,
                            report->names);
}

bool report_each_batch(const Report *report, BatchFunc visit, void *context, GError **error)
{
    for (size_t i = 0; i < report->groups->list->len; i++) {
        const Group *group = report->groups->list->pdata[i];
        g_autoptr(Spans) numbers = spans_without(group->numbers, report->aside);
        if (!numbers->len)
            continue;
        uint64_t first = spans_at(numbers, 0).first;
        g_autoptr(Iteration) like = decode_group(report, group, first);
        if (is_dropped(report, like))
            continue;
        if (like ? !visit(like, numbers, context, error)
                 : !tolerate_malformed(report, first, error))
            return false;
    }
    return true;
}

bool report_may_have_key(const Report *report, const char *key)
{
    g_autofree char *text = g_strdup_printf("\"%s\":", key);
    for (size_t i = 0; i < report->groups->list->len; i++)
        if (strstr(((const Group *)report->groups->list->pdata[i])->result, text))
            return true;
    return false;
}

void report_each_measured(const Report *report, MeasuredFunc visit, void *context)
{
    size_t count = report_may_have_key(report, "measures") ? report->groups->list->len : 0;
    for (size_t i = 0; i < count; i++) {
        const Group *group = report->groups->list->pdata[i];
        g_autoptr(Spans) numbers = spans_without(group->numbers, report->aside);
        g_autoptr(Iteration) like =
            numbers->len ? decode_group(report, group, spans_at(numbers, 0).first) : NULL;
        if (like && !is_dropped(report, like))
            visit(like, numbers, group->values ? group->values->str : "", context);
    }
}

typedef struct {
    const Report *report;
    const Replay *replay;
    uint64_t wanted; /* at most so many iterations are still to come from this frame */
} Replaying;

static Take replay_iteration(const char *result, const Stamp *stamp, Spool **logs, void *context,
                             GError **error)
{
    Replaying *replaying = context;
    const Report *report = replaying->report;
    const Replay *replay = replaying->replay;
    if (!replaying->wanted)
        return TAKE_ENOUGH;
    if (!replay->iteration || (replay->only && !spans_contain(replay->only, stamp->number)) ||
        (!replay->with_aside && spans_contain(report->aside, stamp->number)))
        return TAKE_OK;
    replaying->wanted--;
    g_autoptr(Iteration) iteration =
        iteration_decode(result, stamp, 1, g_steal_pointer(logs), report->names);
    if (is_dropped(report, iteration))
        return TAKE_OK;
    bool ok = iteration ? replay->iteration(iteration, replay->context, error)
                        : tolerate_malformed(report, stamp->number, error);
    return ok ? TAKE_OK : TAKE_STOP;
}

static Take replay_record(json_t *record, void *context, GError **error)
{
    const Replay *replay = ((Replaying *)context)->replay;
    bool is_internal = record_is(record, "header") || record_is(record, "names");
    bool ok = is_internal || !replay->record || replay->record(record, replay->context, error);
    return ok ? TAKE_OK : TAKE_STOP;
}

/* Looking for a few iterations, a frame need be decoded only as far as the last of them. */
static uint64_t wanted_in_frame(const Report *report, const Replay *replay, size_t frame)
{
    if (!replay->only || replay->record)
        return UINT64_MAX;
    const Spans *held = report->frame_numbers->pdata[frame];
    g_autoptr(Spans) wanted = held ? spans_within(held, replay->only) : NULL;
    return spans_count(held ? wanted : replay->only);
}

bool report_replay(const Report *report, const Replay *replay, GError **error)
{
    Replaying replaying = { report, replay, 0 };
    const ScanVisitor visitor = { replay->with_logs, replay_iteration, replay_record,
                                  .context = &replaying };
    for (size_t i = replay->first_frame; i < report->frames->len; i++) {
        ScanResult scanned = { 0 };
        replaying.wanted = wanted_in_frame(report, replay, i);
        if (replaying.wanted &&
            !scan_frame(report->fd, report->container, g_array_index(report->frames, Frame, i),
                        &visitor, &scanned, error))
            return false;
        if (scanned.damaged && !report->damage)
            return fail(error, "%s: a record is malformed", report->path);
    }
    return true;
}
