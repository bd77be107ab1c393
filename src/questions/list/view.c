#include "src/questions/list/view.h"
#include "src/model/map.h"

#include "reports/render/table.h"
#include "src/questions/list/answer.h"

#include <inttypes.h>

static const char *state_of(const ListedReport *report)
{
    if (report->pruned)
        return "deleted";
    if (report->problem)
        return "unreadable";
    if (report->live)
        return "running";
    return report->verdict == VERDICT_NA ? "-" : verdict_name(report->verdict);
}

static void add_builds(Document *doc, const ListAnswer *answer)
{
    double bytes = 0;
    for (size_t i = 0; i < answer->builds->len; i++)
        bytes += (double)g_array_index(answer->builds, StoredBuild, i).bytes;
    doc_line(doc, INK_PLAIN, "Kept builds%s: %u, in %.1f MB", answer->prunes ? " deleted" : "",
             answer->builds->len, bytes / 1e6);
    if (!answer->only_builds)
        return;
    doc_table(doc, "builds", TABLE_NO_GAP, "commit|#size|last used");
    for (size_t i = 0; i < answer->builds->len; i++) {
        const StoredBuild *build = &g_array_index(answer->builds, StoredBuild, i);
        g_autoptr(GDateTime) used =
            g_date_time_new_from_unix_local(build->used_us / G_USEC_PER_SEC);
        g_autofree char *time = used ? g_date_time_format(used, "%F %H:%M") : g_strdup("-");
        doc_cells(doc, "{%s}|%.1f MB|%s", point_label(build->id).text, (double)build->bytes / 1e6,
                  time);
    }
}

static void add_reports(Document *doc, const ListAnswer *answer)
{
    doc_line(doc, INK_PLAIN, "Reports in %s: %u", answer->store, answer->reports->len);
    doc_table(doc, "reports", TABLE_NO_GAP, "report|#iterations|state|#size|answer|description");
    for (size_t i = 0; i < answer->reports->len; i++) {
        const ListedReport *report = &g_array_index(answer->reports, ListedReport, i);
        g_autofree char *name = g_path_get_basename(report->path);
        doc_cells(doc, "%s|%" PRIu64, name, report->iterations);
        doc_cell(doc, report->problem ? INK_BAD : INK_PLAIN, "%s", state_of(report));
        doc_cells(doc, "%.1f kB", (double)report->bytes / 1000);
        if (counts_total(report->counts))
            doc_cells(doc, "%s bad (%s)", rate_fraction((Rate){ .counts = report->counts }).text,
                      percent(counts_rate(report->counts)).text);
        else
            doc_cells(doc, "%s", report->answer ? report->answer : "");
        doc_cells(doc, "%s", report->description ? report->description : "");
    }
}

void list_view(Document *doc, const void *data)
{
    const ListAnswer *answer = data;
    if (!answer->only_builds)
        add_reports(doc, answer);
    if (answer->only_builds || answer->builds->len)
        add_builds(doc, answer);
}
