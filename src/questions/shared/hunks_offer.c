#include "src/questions/shared/hunks_offer.h"

#include "reports/file/record.h"
#include "reports/render/figure.h"
#include "src/model/map.h"
#include "src/model/patches.h"
#include "src/questions/shared/next_command.h"

/* Fewer are quicker to read than to search. */
enum { LARGE_CULPRIT = 4 };

json_t *hunks_offer_record(const char *commit, size_t n_hunks)
{
    return json_pack("{ss ss sI}", "type", "hunks", "commit", commit, "count", (json_int_t)n_hunks);
}

static uint64_t count_of(const Report *report, const char *commit)
{
    for (size_t i = json_array_size(report->records); commit && i-- > 0;) {
        const json_t *record = json_array_get(report->records, i);
        if (record_is(record, "hunks") && g_strcmp0(json_get_text(record, "commit"), commit) == 0)
            return json_get_int(record, "count");
    }
    return 0;
}

/* `reduce` cannot patch what it runs. */
static bool has_patches(const Report *report)
{
    g_autoptr(Patches) patches = patches_from_settings(report->settings, NULL);
    return !patches || patches->len;
}

HunksOffer hunks_offer_read(const Report *report, const char *commit)
{
    const json_t *steps = json_object_get(report->header, "steps_given");
    uint64_t n_hunks = count_of(report, commit);
    if (n_hunks < LARGE_CULPRIT || has_patches(report) || !json_array_size(steps))
        return (HunksOffer){ 0 };
    PointLabel name = point_label(commit);
    const char *start[] = { "reduce", "--hunks", name.text, NULL };
    return (HunksOffer){ next_command(report, start, "match|case|metric|higher-is-better"),
                         n_hunks };
}

void hunks_offer_view(Document *doc, HunksOffer offer)
{
    if (!offer.command)
        return;
    doc_card(doc);
    doc_gap(doc);
    doc_line(doc, INK_PLAIN,
             "The commit has %s. To find those that matter:", counted(offer.n_hunks, "hunk").text);
    doc_verbatim(doc, "  ", offer.command);
}
