#include "src/questions/shared/stale_builds.h"

#include "reports/file/record.h"

StaleDoubt stale_doubt_read(const Report *report)
{
    const json_t *header = report->header;
    if (json_get_bool(report_options(report), "in-place") && !json_get_bool(header, "manual") &&
        (json_object_get(header, "versions") || json_get_bool(header, "outside_git")))
        return STALE_NEVER_CLEANED;
    const char *digests[2] = { 0 };
    for (size_t i = 0; i < json_array_size(report->records); i++) {
        const json_t *record = json_array_get(report->records, i);
        if (record_is(record, "built"))
            digests[g_strcmp0(json_get_text(record, "end"), "new") == 0] =
                json_get_text(record, "digest");
    }
    return digests[0] && g_strcmp0(digests[0], digests[1]) == 0 ? STALE_SAME_BUILD : STALE_NONE;
}

const char *stale_doubt_name(StaleDoubt doubt)
{
    return (const char *[]){ NULL, "never-cleaned", "same-build" }[doubt];
}

void stale_doubt_view(Document *doc, StaleDoubt doubt)
{
    if (doubt == STALE_NEVER_CLEANED)
        doc_line(doc, INK_WARN,
                 "With no commit to check out, {--in-place} cannot make a build start afresh, so "
                 "every run may have tested the same one. Start again without it.");
    if (doubt == STALE_SAME_BUILD)
        doc_line(doc, INK_WARN,
                 "Of the files that the build wrote, the later steps read the same at both ends, "
                 "or none. Delete what you built by hand in this folder, and start again. If the "
                 "build installs elsewhere, give it no {outputs}, end it with something like "
                 "{tool --version >installed}, and have the test print that file.");
}
