#include "src/questions/replay/view.h"

#include "reports/render/table.h"
#include "src/questions/replay/answer.h"
#include "src/questions/run/view.h"

#include <inttypes.h>

static void add_verdict_change(Document *doc, Verdict was, Verdict now, const Spans *numbers)
{
    Ink ink = was == now ? INK_PLAIN : INK_WARN;
    g_autofree char *list = spans_format(numbers, RANGES_SHOWN);
    doc_cell(doc, ink, "%s", was == VERDICT_NA ? "no verdict" : verdict_name(was));
    doc_cell(doc, ink, "%s", now == VERDICT_NA ? "no verdict" : verdict_name(now));
    doc_count_cell(doc, ink, spans_count(numbers));
    doc_cells(doc, "%s", list);
}

/* Both sides judged the same runs, so any difference is real, whatever its p. */
static void add_changed_cases(Document *doc, const Comparison *comparison)
{
    doc_table(doc, "changed-cases", 0, "case|was|now");
    for (size_t i = 0; i < comparison->n_shared; i++) {
        const Pair *pair = comparison->cases[i].pair;
        if (!memcmp(pair->counts[SIDE_OLD], pair->counts[SIDE_NEW], sizeof *pair->counts))
            continue;
        doc_cells(doc, "%s", pair->name);
        for (Side side = 0; side < SIDE_COUNT; side++)
            doc_cells(doc, "%" PRIu64 " passed, %" PRIu64 " failed, %" PRIu64 " in error",
                      pair->counts[side][OUTCOME_PASSED], pair->counts[side][OUTCOME_FAILED],
                      pair->counts[side][OUTCOME_ERROR]);
    }
}

static void add_changes(Document *doc, const void *data)
{
    const ReplayAnswer *answer = data;
    doc_line(doc, INK_BOLD, "Against the original, %s:", answer->original ? answer->original : "");
    doc_table(doc, "changes", TABLE_NO_GAP | TABLE_EVEN_EMPTY, "was|now|#count|iterations");
    for (Verdict was = 0; was < VERDICT_COUNT; was++)
        for (Verdict now = 0; now < VERDICT_COUNT; now++)
            if (answer->changes[was][now])
                add_verdict_change(doc, was, now, answer->changes[was][now]);
    g_autofree char *lacking = spans_format(answer->without_artifacts, RANGES_SHOWN);
    if (*lacking)
        doc_line(doc, INK_WARN, "Not replayed, for lack of artifacts: #%s", lacking);
    add_changed_cases(doc, answer->comparison);
}

/* The changes come first on a page, and last in a terminal, which is where the eye lands. */
void replay_view(Document *doc, const void *data)
{
    const ReplayAnswer *answer = data;
    if (doc_is_page(doc)) {
        doc_section(doc, "What the replay changed", NULL);
        doc_as_text(doc, add_changes, answer);
        doc_card(doc);
    }
    run_view(doc, answer->run);
    doc_source(doc, "replay", answer->run->report->path);
}

void replay_view_ending(Document *doc, const void *data)
{
    const ReplayAnswer *answer = data;
    run_view_ending(doc, answer->run);
    if (!doc_is_page(doc)) {
        doc_gap(doc);
        add_changes(doc, answer);
    }
}
