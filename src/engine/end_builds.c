#include "src/engine/end_builds.h"

#include "src/base/console.h"
#include "src/space/snapshot.h"

bool end_builds_note(EndBuilds *builds, Session *session, EndRun run, GError **error)
{
    if (builds->digests[run.is_new_end])
        return true;
    /* A file server need not show at once that a node has read a file. */
    g_autofree char *digest =
        snapshot_digest_changes(run.top, run.built_ms, !session_uses_slurm(session));
    builds->digests[run.is_new_end] = g_intern_string(digest);
    if (builds->digests[0] == builds->digests[1])
        console_notice("the build gave the tests the same files at both ends: it may be stale");
    g_autoptr(json_t) record = json_pack("{ss ss ss}", "type", "built", "end",
                                         run.is_new_end ? "new" : "old", "digest", digest);
    return journal_append_record(session->journal, record, error);
}
