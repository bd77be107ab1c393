#include "src/questions/reduce/view.h"

#include "reports/render/table.h"
#include "src/model/metric.h"
#include "src/questions/shared/culprit_view.h"
#include "src/questions/shared/failed_builds.h"

#include <inttypes.h>
#include <math.h>

enum { ITEMS_SHOWN = 40 };

static const char *noun_of(const ReduceAnswer *answer)
{
    return item_nouns[answer->state->kind];
}

static Figure results_text(const ReduceAnswer *answer, SetResults results)
{
    const SearchState *common = answer->state->common;
    if (!counts_total(results.counts))
        return figure("no result");
    if (!common->metric)
        return figure("failed %" PRIu64 "/%" PRIu64, results.counts.failed,
                      counts_total(results.counts));
    g_autofree char *level = metric_format(results.median, common->unit);
    return figure("%s in %s", level, plural(counts_total(results.counts), "run").text);
}

/* Failures are counted in the randomised runs alone. */
static Figure confirmed_text(const ReduceAnswer *answer, size_t point, Counts counts)
{
    return results_text(answer, answer->state->common->metric ? reduce_results(answer->state, point)
                                                              : (SetResults){ counts, NAN });
}

static void add_culprit(Document *doc, const ReduceAnswer *answer, SubsetCulprit culprit)
{
    doc_cell(doc, culprit.is_support ? INK_PLAIN : INK_BAD, "{%s}",
             reduce_label(answer->state, culprit.item));
    doc_cell(doc, INK_PLAIN, "%s", culprit.is_absent ? "absent" : "present");
    if (culprit.is_support)
        doc_cell(doc, INK_PLAIN, "the others cannot be built or tested");
    else
        doc_cell(doc, INK_PLAIN, "%s",
                 confirmed_text(answer, culprit.rival, culprit.score.counts).text);
}

static void add_list(Document *doc, const ReduceAnswer *answer, const TestSet *set)
{
    for (guint i = 0; i < MIN(set->len, ITEMS_SHOWN); i++)
        doc_item(doc, INK_PLAIN, "  {%s}", reduce_label(answer->state, test_set_at(set, i)));
    if (set->len > ITEMS_SHOWN)
        doc_line(doc, INK_PLAIN, "  and %u more, which {--format json} lists",
                 set->len - ITEMS_SHOWN);
}

static void add_found(Document *doc, const ReduceAnswer *answer)
{
    const SubsetFindings *found = &answer->found;
    const char *metric = answer->state->common->metric;
    guint absent = 0;
    for (guint i = 0; i < found->culprits->len; i++)
        absent += g_array_index(found->culprits, SubsetCulprit, i).is_absent;
    guint present = found->culprits->len - absent;
    Figure besides = figure(", and the absence of %u", absent);
    doc_headline(doc, INK_BAD, "The %s%s needs %s%u of %s%s.", metric ? "worse " : "failure",
                 metric ? metric : "", present ? "" : "the absence of ", present ? present : absent,
                 counted(answer->state->n_items, noun_of(answer)).text,
                 present && absent ? besides.text : "");
    doc_table(doc, "culprits", 0, "&%s|must be|otherwise", noun_of(answer));
    for (guint i = 0; i < found->culprits->len; i++)
        add_culprit(doc, answer, g_array_index(found->culprits, SubsetCulprit, i));
    doc_gap(doc);
    doc_line(doc, INK_PLAIN, "%s just %s: %s. Confirmed in a random order, with p = %.2g.",
             found->is_inverted ? "Without" : "With",
             present && absent          ? "what must be present"
             : found->smallest->len > 1 ? "these"
                                        : "that",
             confirmed_text(answer, found->point, found->confirming).text, found->p);
    if (found->implied && found->implied->len) {
        doc_line(doc, INK_PLAIN, "The build then also changes %s:",
                 plural(found->implied->len, noun_of(answer)).text);
        add_list(doc, answer, found->implied);
    }
}

static void add_independent(Document *doc, const ReduceAnswer *answer)
{
    const char *metric = answer->state->common->metric;
    doc_headline(
        doc, INK_GOOD,
        "%s does not depend on the %ss: it %s with all, with none and with halves of them.",
        metric ? metric : "The failure", noun_of(answer),
        metric ? "is the same" : "comes as often");
    if (answer->in_place)
        doc_line(doc, INK_WARN,
                 "With --in-place the tracked files were touched, but nothing was deleted. If the "
                 "build keeps settings, as CMake's cache does, have it delete them.");
}

static void add_like_ends(Document *doc, const ReduceAnswer *answer)
{
    const TestSet *better = answer->found.better;
    doc_headline(doc, INK_WARN, "Undecided: all %ss and none are alike, but %s.", noun_of(answer),
                 better ? "a mix does better" : "most mixes gave no result");
    if (!better) {
        doc_line(doc, INK_PLAIN, "A mix could still differ. Start again with fewer %ss.",
                 noun_of(answer));
        return;
    }
    doc_line(doc, INK_PLAIN,
             "To see which of its %ss help, start again with just these:", noun_of(answer));
    add_list(doc, answer, better);
}

static void add_undecided(Document *doc, const ReduceAnswer *answer)
{
    const SubsetFindings *found = &answer->found;
    if (found->status == SUBSET_MIXES_BROKEN || found->status == SUBSET_MIX_IS_BETTER) {
        add_like_ends(doc, answer);
        return;
    }
    if (answer->stale) {
        doc_headline(doc, INK_WARN, "Undecided: %s.", STALE_HEADLINE);
        stale_doubt_view(doc, answer->stale);
        return;
    }
    const char *why =
        answer->is_spent ? "the limit of --max-runs is reached" : "the search has not finished";
    if (found->status == SUBSET_NEVER_FAILS)
        why = "it never failed";
    else if (found->status == SUBSET_UNCONFIRMED)
        why = "no set stood up to confirmation";
    else if (found->status == SUBSET_UNTESTABLE)
        why = !counts_total(answer->ends[POINT_ALL].counts)    ? "no run with all gave a result"
              : !counts_total(answer->ends[POINT_NONE].counts) ? "no run with none gave a result"
                                                               : "sets have stopped giving results";
    doc_headline(doc, INK_WARN, "Undecided: %s.", why);
    if (answer->state->why_missing)
        doc_line(doc, INK_WARN, "A run gave no value of %s: %s.", answer->state->common->metric,
                 answer->state->why_missing);
    if (found->smallest && found->smallest->len < answer->state->n_items) {
        doc_line(doc, INK_PLAIN, "So far, and unconfirmed, it seems enough to %s %s:",
                 found->is_inverted ? "leave out" : "have",
                 counted(found->smallest->len, noun_of(answer)).text);
        add_list(doc, answer, found->smallest);
    }
    if (answer->runs_needed) {
        runs_needed_view(doc, answer->runs_needed,
                         search_seconds_for(answer->state->common->search, answer->runs_needed));
        if (!found->is_confirming)
            doc_add(doc, INK_PLAIN, " That is if just one %s is to blame.", noun_of(answer));
    }
    doc_line(doc, INK_PLAIN, "To go on: {%s}", answer->resume);
}

static void add_effort(Document *doc, const ReduceAnswer *answer)
{
    const Search *search = answer->state->common->search;
    doc_line(doc, INK_PLAIN, "With all %ss: %s. With none: %s.", noun_of(answer),
             results_text(answer, answer->ends[POINT_ALL]).text,
             results_text(answer, answer->ends[POINT_NONE]).text);
    doc_line(doc, INK_PLAIN, "%s of %s", counted(search_runs(search), "run").text,
             counted(search->graph->n_points, "set").text);
    if (answer->found.broken)
        doc_add(doc, INK_PLAIN, "; %s did not build, skipped or failed in another way",
                counted(answer->found.broken, "set").text);
    if (search->readings[READING_LAB_FAULT])
        doc_add(doc, INK_PLAIN, "; %s",
                counted(search->readings[READING_LAB_FAULT], "lab fault").text);
    doc_add(doc, INK_PLAIN, ".");
    if (answer->state->symptoms && search->readings[READING_SET_ASIDE])
        doc_line(doc, INK_PLAIN,
                 "Failures unlike the one with all %ss were set aside. {--match} or {--case} says "
                 "which count.",
                 noun_of(answer));
    doc_fact(doc, "Runs", grouped(search_runs(search)).text);
    doc_fact(doc, "Sets", grouped(search->graph->n_points).text);
    doc_fact(doc, "Sets with no result", grouped(answer->found.broken).text);
}

static void add_patch(Document *doc, const ReduceAnswer *answer)
{
    if (!answer->patch || answer->outcome != REDUCE_FOUND)
        return;
    doc_heading(doc, INK_BOLD,
                "The patch that %s:", answer->found.is_inverted ? "must be left out" : "matters");
    size_t length = strlen(answer->patch) - g_str_has_suffix(answer->patch, "\n");
    g_autofree char *lines = g_strndup(answer->patch, length);
    doc_verbatim(doc, "", lines);
}

void reduce_view(Document *doc, const void *data)
{
    static const Ink inks[] = { INK_BAD, INK_GOOD, INK_WARN };
    static void (*const findings[])(
        Document *, const ReduceAnswer *) = { add_found, add_independent, add_undecided };
    const ReduceAnswer *answer = data;
    doc_source(doc, "reduce", answer->report);
    doc_verdict(doc, inks[answer->outcome], reduce_outcome_name(answer->outcome));
    findings[answer->outcome](doc, answer);
    add_effort(doc, answer);
    log_excerpt_view(doc, "A failure", &answer->failure);
    if (answer->outcome == REDUCE_UNDECIDED)
        log_excerpt_view(doc, "A run with no result", &answer->obstacle);
    add_patch(doc, answer);
}

char *reduce_status(const ReduceState *state)
{
    g_auto(SubsetFindings) found = subset_findings(state->strategy);
    const char *noun = item_nouns[state->kind];
    Figure runs = plural(search_runs(state->common->search), "run");
    if (!found.smallest)
        return g_strdup_printf("%s; comparing all %ss with none", runs.text, noun);
    return g_strdup_printf("%s; %s %u of %s", runs.text,
                           found.is_confirming ? "confirming" : "down to", found.smallest->len,
                           plural(state->n_items, noun).text);
}
