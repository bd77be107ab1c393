#include "src/questions/bisect/view_inner.h"

#include "reports/render/figure.h"
#include "src/questions/bisect/view.h"
#include "src/questions/bisect/view_stages.h"
#include "src/questions/shared/culprit_view.h"
#include "src/questions/shared/inner/view.h"

#include <inttypes.h>

enum { SUSPECTS_SHOWN = 10 };

static void add_culprit(Document *doc, const BisectAnswer *standing)
{
    const CulpritAnswer *found = standing->found;
    const ConfirmedPair *pair = &standing->confirmation;
    g_autofree char *deed = bisect_deed(standing);
    doc_line(doc, INK_BOLD, "{%s} %s from %s to %s (probability %s)",
             standing->map->points[found->best].id, deed, percent(found->before.rate).text,
             percent(found->after.rate).text, probability(found->probability).text);
    inner_commit_view(doc, standing->map, found->best);
    doc_line(doc, INK_PLAIN,
             "In %s of runs in a random order, it failed %" PRIu64 " of %" PRIu64
             " runs, and {%s} %" PRIu64 " of %" PRIu64 ": p = %.2g.",
             plural(pair->blocks, "block").text, pair->counts[1].failed,
             counts_total(pair->counts[1]),
             point_label(standing->map->points[pair->points[0]].id).text, pair->counts[0].failed,
             counts_total(pair->counts[0]), pair->p);
    g_autofree char *fixes = standing->is_fix || inner_is_dropped(standing->map, found->best)
                                 ? NULL
                                 : fixes_line(standing->map, found->best);
    if (fixes)
        doc_verbatim(doc, "", fixes);
    if (found->unexplained)
        doc_line(doc, INK_WARN, "The rate also changes at another commit of the submodule.");
}

static void add_suspects(Document *doc, const BisectAnswer *standing)
{
    const CulpritAnswer *found = standing->found;
    suspects_begin(doc);
    for (size_t i = 0; i < MIN(found->n_suspects, SUSPECTS_SHOWN); i++)
        suspects_add(doc, &standing->map->points[found->suspects[i]],
                     found->posterior[found->suspects[i]]);
    suspects_end(doc, SUSPECTS_SHOWN, found->n_suspects);
}

static void add_finding(Document *doc, const InnerSearch *inner, const BisectAnswer *outer)
{
    g_auto(BisectAnswer) standing = bisect_inner_standing(inner);
    const CulpritAnswer *found = standing.found;
    if (bisect_is_other_change(outer, inner, &standing))
        inner_other_change_view(doc, standing.map->points[found->best].id,
                                percent(found->before.rate).text, percent(found->after.rate).text);
    else if (standing.outcome == BISECT_CULPRIT)
        add_culprit(doc, &standing);
    else if (standing.outcome == BISECT_NO_CHANGE)
        doc_line(doc, INK_PLAIN,
                 "This move alone does not explain the change: it makes a difference of less than "
                 "%.0f percentage points.",
                 100 * found->excluded_change + 0.5);
    else
        doc_line(doc, INK_WARN, "Undecided: %s.", bisect_why_undecided(&standing));
    if (standing.outcome == BISECT_HIDDEN)
        add_suspects(doc, &standing);
    doc_line(doc, INK_PLAIN, "Searched %s of it with %s.",
             plural(graph_candidates(&standing.map->graph), "commit").text,
             plural(search_runs(standing.search), "run").text);
    if (standing.outcome == BISECT_STOPPED || standing.outcome == BISECT_OUT_OF_RUNS)
        bisect_resume_view(doc, outer, standing.search->options.max_runs);
}

void bisect_inner_view(Document *doc, const BisectAnswer *answer)
{
    const InnerSearch *inner;
    for (size_t i = 0; (inner = bisect_inner_at(answer, i)); i++) {
        inner_heading_view(doc, inner->record);
        if (inner->bisection)
            add_finding(doc, inner, answer);
    }
}

char *bisect_inner_status(const InnerSearch *inner, const BisectAnswer *standing)
{
    const CulpritAnswer *found = standing->found;
    g_autofree char *path = printable(json_get_text_or(inner->record, "path", ""));
    return g_strdup_printf(
        "inside %s: %s %s after %s", path, map_brief(inner->own_map, found->best).text,
        probability(found->probability).text, plural(search_runs(standing->search), "run").text);
}
