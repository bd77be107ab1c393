#include "src/questions/shared/rig_view.h"

#include <inttypes.h>

static bool note_start(Iteration *iteration, void *start_ms, GError **error G_GNUC_UNUSED)
{
    *(int64_t *)start_ms = iteration->start_ms;
    return true;
}

bool rig_change_start(RigChange change, const Report *report, int64_t *start_ms, GError **error)
{
    if (!change.number)
        return true;
    g_autoptr(Spans) only = spans_new();
    spans_add(only, change.number, change.number);
    Replay replay = { .only = only, .iteration = note_start, .context = start_ms };
    return report_replay(report, &replay, error);
}

void rig_view(Document *doc, RigKind kind, RigChange change, int64_t start_ms)
{
    static const char *const findings[RIG_KINDS] = {
        [RIG_BURSTS] = "The rig is not steady: failures come in bursts.",
        [RIG_DRIFTS] = "The rig is not steady: its failure rate drifts.",
        [RIG_FLASHES] = "The failure rate differs from build to build, or from flash to flash.",
    };
    if (kind != RIG_CALM)
        doc_line(doc, INK_WARN, "%s", findings[kind]);
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_local(start_ms / 1000);
    g_autofree char *time = moment ? g_date_time_format(moment, "%H:%M on %F") : NULL;
    if (change.number && time)
        doc_line(doc, INK_WARN, "The rig got %s at %s, from iteration %" PRIu64 ".",
                 change.got_worse ? "worse" : "better", time, change.number);
}

void rebuild_view(Document *doc, Rebuild rebuild, bool found_none)
{
    if (rebuild == REBUILD_DIFFERENT)
        doc_line(doc, INK_PLAIN,
                 "Two clean builds of one commit differed, so each randomised block had a "
                 "build of its own. A reproducible build, without timestamps, saves those builds.");
    if (rebuild == REBUILD_OUTSIDE && found_none)
        doc_line(doc, INK_WARN,
                 "The build's products were never deleted, since they are not in a private "
                 "worktree. If it keeps settings among them, as CMake's cache does, a commit that "
                 "changes those goes unseen: have the build step delete them.");
}

json_t *rig_to_json(RigKind kind, RigChange change, int64_t start_ms)
{
    static const char *const kinds[RIG_KINDS] = { "calm", "bursts", "drifts", "flashes" };
    json_t *moment = change.number
                         ? json_pack("{sI sI sb}", "iteration", (json_int_t)change.number, "start",
                                     (json_int_t)start_ms, "worse", change.got_worse)
                         : json_null();
    return json_pack("{ss so}", "kind", kinds[kind], "change", moment);
}

typedef struct {
    const char *ids[2];
    bool seen[2], differ;
    const char *digest; /* interned */
} OutputsMatch;

static bool match_outputs(const Iteration *like, const Spans *numbers G_GNUC_UNUSED, void *context,
                          GError **error G_GNUC_UNUSED)
{
    OutputsMatch *match = context;
    const json_t *kept = json_object_get(like->data, "kept");
    for (int side = 0; side < 2 && json_get_bool(kept, "clean"); side++) {
        if (g_strcmp0(like->commit, match->ids[side]) != 0)
            continue;
        const char *digest = g_intern_string(json_get_text(kept, "digest"));
        match->seen[side] = true;
        match->differ |= !digest || (match->digest && match->digest != digest);
        match->digest = digest;
    }
    return true;
}

bool same_outputs_read(const Report *report, const char *first, const char *second, bool *same,
                       GError **error)
{
    OutputsMatch match = { .ids = { first, second } };
    bool read = report_each_batch(report, match_outputs, &match, error);
    *same = match.seen[0] && match.seen[1] && !match.differ;
    return read;
}
