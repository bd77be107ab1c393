#include "src/questions/list/view.h"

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

void list_view(Document *doc, const void *data)
{
    const ListAnswer *answer = data;
    doc_line(doc, INK_PLAIN, "Reports in %s: %u", answer->store, answer->reports->len);
    doc_table(doc, "reports", TABLE_NO_GAP, "report|#iterations|state|#size|description");
    for (size_t i = 0; i < answer->reports->len; i++) {
        const ListedReport *report = &g_array_index(answer->reports, ListedReport, i);
        g_autofree char *name = g_path_get_basename(report->path);
        doc_cells(doc, "%s|%" PRIu64, name, report->iterations);
        doc_cell(doc, report->problem ? INK_BAD : INK_PLAIN, "%s", state_of(report));
        doc_cells(doc, "%.1f kB|%s", (double)report->bytes / 1000,
                  report->description ? report->description : "");
    }
}
