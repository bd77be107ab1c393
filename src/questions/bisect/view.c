#include "src/questions/bisect/view.h"

#include "reports/render/chart.h"
#include "src/questions/bisect/view_inner.h"
#include "src/questions/bisect/view_stages.h"
#include "src/questions/shared/boards_view.h"
#include "src/questions/shared/culprit_view.h"
#include "src/questions/shared/rig_view.h"

#include <inttypes.h>
#include <math.h>

enum { SUSPECTS_SHOWN = 5, PATHS_SHOWN = 5, COMMITS_ON_PAGE = 1000, STRIP_WIDTH = 12 };
enum { RATES_HEIGHT = 150, CHANCES_HEIGHT = 60 };

static const MapPoint *point(const BisectAnswer *answer, size_t commit)
{
    return &answer->map->points[commit];
}

static PointLabel label(const BisectAnswer *answer, size_t commit)
{
    return point_label(point(answer, commit)->id);
}

static bool has_runs(CulpritRate side)
{
    return counts_total(side.counts) > 0;
}

static Rate side_rate(CulpritRate side)
{
    return (Rate){ side.counts, has_runs(side) ? side.rate : NAN, { side.low, side.high } };
}

static Figure rough_rate(CulpritRate side)
{
    return has_runs(side) ? figure("%.0f%%", 100 * side.rate) : figure("?");
}

/* What keeps the search from its answer. */
static const char *awaited(const BisectAnswer *standing)
{
    const CulpritAnswer *found = standing->found;
    double confidence = standing->bisection->strategy->options.confidence;
    const GArray *runs = standing->bisection->strategy->runs;
    if (runs->len && g_array_index(runs, SearchRun, runs->len - 1).bet.block)
        return "confirming";
    if (found->status != CULPRIT_SEARCHING)
        return standing->awaits_audit ? "checking earlier runs" : "finishing";
    if (found->change_probability < confidence)
        return "looking for a change";
    if (found->probability < confidence)
        return "narrowing down";
    return standing->confirmation.p > 1 - confidence ? "confirming" : "checking the ends";
}

static void append_standing(GString *line, const BisectAnswer *standing)
{
    /* The range from left to right, darker where the probability lies. */
    char strip[STRIP_WIDTH + 1] = "";
    double masses[STRIP_WIDTH] = { 0 };
    size_t width = MIN(standing->n_buckets, STRIP_WIDTH);
    for (size_t i = 0; i < standing->n_buckets; i++)
        masses[i * width / standing->n_buckets] += standing->buckets[i];
    for (size_t i = 0; i < width; i++)
        strip[i] = " .:+#"[(masses[i] > 0.01) + (masses[i] > 0.1) + (masses[i] > 0.25) +
                           (masses[i] > 0.6)];

    const CulpritAnswer *found = standing->found;
    g_string_append_printf(line, "[%s] %s %.0f%%, fails %s -> %s", strip,
                           map_brief(standing->map, found->best).text,
                           floor(100 * found->probability), rough_rate(found->before).text,
                           rough_rate(found->after).text);
}

char *bisect_status(const BisectAnswer *standing, size_t commit, unsigned jobs)
{
    Counts all = counts_add(standing->found->before.counts, standing->found->after.counts);
    bool is_one_sided = !all.failed || !all.passed;
    GString *line = g_string_new(is_one_sided ? NULL : awaited(standing));
    if (is_one_sided)
        g_string_append_printf(line, "waiting for a first %s",
                               all.failed   ? "pass"
                               : all.passed ? "failure"
                                            : "result");
    if (is_one_sided && counts_total(all))
        g_string_append_printf(line, " after %s", plural(counts_total(all), "run").text);
    /* A narrow terminal cuts the end off, so that holds what matters least. */
    if (standing->seconds_needed > 0)
        g_string_append_printf(line, ", about %s left",
                               duration(standing->seconds_needed / jobs).text);
    if (!is_one_sided)
        append_standing(g_string_append(line, ": "), standing);
    if (commit != NO_POINT)
        g_string_append_printf(line, "; at %s", map_brief(standing->map, commit).text);
    return g_string_free(line, false);
}

static void end_chart(const Chart *chart, const BisectAnswer *answer, const char *legend)
{
    chart_end(chart, point_label(bisect_end_name(answer, false)).text,
              point_label(bisect_end_name(answer, true)).text, legend);
}

static void draw_rates(Document *doc, const BisectAnswer *answer)
{
    const CulpritAnswer *found = answer->found;
    bool is_found = answer->outcome == BISECT_CULPRIT;
    double split = (double)found->best, highest = 0;
    for (size_t i = 0; i < found->n_tested; i++)
        highest = fmax(highest, rate_estimate(found->tested[i].counts, 0.95).rate);
    Chart chart = { doc, RATES_HEIGHT, (double)answer->map->graph.n_points,
                    chart_rate_ceiling(highest) };
    chart_begin(&chart, "Failure rate at each commit tested", chart_percent);
    if (is_found) {
        chart_level(&chart, (Interval){ 0, split }, side_rate(found->before));
        chart_level(&chart, (Interval){ split, chart.slots }, side_rate(found->after));
        chart_flag(&chart, split + 0.5, label(answer, found->best).text);
    }
    for (size_t i = 0; i < found->n_tested; i++) {
        const CulpritTested *site = &found->tested[i];
        chart_estimate(&chart, is_found && site->has_best ? "solid" : "hollow",
                       (double)site->commit, rate_estimate(site->counts, 0.95),
                       point(answer, site->commit)->id, point(answer, site->commit)->subject);
    }
    end_chart(&chart, answer,
              is_found ? "hollow=without the culprit|solid=with it|whisker=95% interval|"
                         "level=pooled rate and interval|cross=no result"
                       : "hollow=observed rate|whisker=95% interval|cross=no result");
}

static void draw_chances(Document *doc, const BisectAnswer *answer)
{
    double width = (double)answer->bucket_width, highest = 0;
    for (size_t i = 0; i < answer->n_buckets; i++)
        highest = fmax(highest, answer->buckets[i]);
    Chart chart = { doc, CHANCES_HEIGHT, (double)answer->map->graph.n_points,
                    fmin(chart_ceiling(highest), 1) };
    Figure pooled = figure("Probability of holding the culprit, for each %.0f commits", width);
    chart_begin(&chart, width > 1 ? pooled.text : "Probability of being the culprit",
                chart_percent);
    for (size_t i = 0; i < answer->n_buckets; i++) {
        double mass = answer->buckets[i], first = (double)i * width;
        if (mass < chart.top / 1000)
            continue;
        chart_group(&chart, NULL, "%s", probability(mass).text);
        chart_box(&chart, "mass", (Interval){ first, fmin(first + width, chart.slots) },
                  (Interval){ 0, mass });
        chart_group_end(&chart);
    }
    end_chart(&chart, answer, NULL);
}

static void add_tested(Document *doc, const BisectAnswer *answer)
{
    const CulpritAnswer *found = answer->found;
    Ink ink = answer->is_fix ? INK_GOOD : INK_BAD;
    doc_table(doc, "tested", 0, "commit|subject|" RATE_COLUMNS);
    doc_table_title(doc, "Commits tested", "Oldest first, with 95% intervals.");
    for (size_t i = 0; i < MIN(found->n_tested, COMMITS_ON_PAGE); i++) {
        const CulpritTested *site = &found->tested[i];
        const MapPoint *commit = point(answer, site->commit);
        bool is_culprit = answer->outcome == BISECT_CULPRIT && site->commit == found->best;
        doc_commit_cells(doc, is_culprit ? ink : INK_PLAIN, commit->id, commit->subject);
        if (is_culprit)
            doc_add_badge(doc, ink, answer->is_fix ? "fix" : "culprit");
        if (site->untestable)
            doc_add_badge(doc, INK_WARN, "untestable");
        doc_rate_cells(doc, rate_estimate(site->counts, 0.95));
    }
    doc_left_out(doc, found->n_tested, COMMITS_ON_PAGE, "commits");
}

static void add_rate_row(Document *doc, const char *name, CulpritRate side)
{
    doc_cells(doc, "%s|%" PRIu64 "|%" PRIu64, name, side.counts.passed, side.counts.failed);
    if (has_runs(side))
        doc_cell(doc, INK_BOLD, "%.1f%%", 100 * side.rate);
    else
        doc_cells(doc, "-");
    doc_cells(doc, "%.1f%% to %.1f%%", 100 * side.low, 100 * side.high);
    doc_interval_cell(doc, side_rate(side).rate, side_rate(side).interval, (Interval){ 0, 1 });
}

/* Of the two ends, or else of the commits without and with the likeliest one. */
static void add_rates(Document *doc, const BisectAnswer *answer, bool of_ends)
{
    const CulpritAnswer *found = answer->found;
    doc_table(doc, of_ends ? "ends" : "sides", 0,
              "commits|#passed|#failed|#failure rate|#%g%% interval|~0 to 100%%",
              100 * answer->bisection->strategy->options.confidence);
    if (!of_ends) {
        add_rate_row(doc, figure("without %s", label(answer, found->best).text).text,
                     found->before);
        add_rate_row(doc, figure("with %s", label(answer, found->best).text).text, found->after);
    }
    bool adds_ends = doc_is_page(doc) && !found->unexplained;
    if (of_ends || (adds_ends && has_runs(found->old_end)))
        add_rate_row(doc, bisect_end_name(answer, false), found->old_end);
    if (of_ends || (adds_ends && has_runs(found->new_end)))
        add_rate_row(doc, bisect_end_name(answer, true), found->new_end);
}

static void add_details(Document *doc, const CommitDetails *details)
{
    if (details->author)
        doc_line(doc, INK_NOTE, "  %s", details->author);
    size_t shown = 0;
    for (; shown < PATHS_SHOWN && details->paths[shown]; shown++)
        doc_line(doc, INK_NOTE, "  changes {%s}", details->paths[shown]);
    if (details->n_paths > shown)
        doc_line(doc, INK_NOTE, "  and %s", plural(details->n_paths - shown, "more file").text);
}

static bool is_noisy(CulpritRate side)
{
    return side.counts.passed && side.counts.failed;
}

static void add_confirmation(Document *doc, const BisectAnswer *answer)
{
    const ConfirmedPair *pair = &answer->confirmation;
    const Graph *graph = &answer->map->graph;
    if (!pair->blocks)
        return;
    doc_subheading(doc, INK_PLAIN, "Confirmed on clean builds, in %s of runs in a random order:",
                   plural(pair->blocks, "block").text);
    doc_table(doc, "confirmation", 0, "commit|#passed|#failed|#failure rate");
    bool is_parent = false;
    for (size_t i = graph->parent_start[pair->points[1]];
         i < graph->parent_start[pair->points[1] + 1]; i++)
        is_parent |= graph->parents[i] == pair->points[0];
    for (int side = 0; side < 2; side++) {
        Counts counts = pair->counts[side];
        doc_cells(doc, "%s {%s}|%" PRIu64 "|%" PRIu64 "|%s",
                  side                                      ? "culprit"
                  : is_parent && !answer->map->has_versions ? "parent"
                                                            : "before it",
                  label(answer, pair->points[side]).text, counts.passed, counts.failed,
                  counts_total(counts) ? percent(counts_rate(counts)).text : "-");
    }
    confirmation_chance_view(doc, pair->p);
    doc_fact(doc, "Randomised p", figure("%.2g", pair->p).text);
}

static void add_culprit(Document *doc, const BisectAnswer *answer)
{
    const CulpritAnswer *found = answer->found;
    const MapPoint *best = point(answer, found->best);
    g_autofree char *deed = bisect_deed(answer);
    Ink ink = answer->is_fix ? INK_GOOD : INK_BAD;
    doc_verdict(doc, ink, answer->is_fix ? "fix found" : "culprit found");
    doc_page_headline(doc, "%s %s%s from %s to %s", point_label(best->id).text, deed,
                      bisect_fault(answer) ? "," : "", percent(found->before.rate).text,
                      percent(found->after.rate).text);
    doc_headline(doc, ink, "%s %s (probability %s)", best->id, deed,
                 probability(found->probability).text);
    doc_fact(doc, "Probability", probability(found->probability).text);
    doc_fact(doc, "Fisher's p, corrected", figure("%.2g", found->p_adjusted).text);
    if (*best->subject)
        doc_line(doc, INK_BOLD, "  %s", best->subject);
    if (doc_is_page(doc))
        doc_line(doc, INK_NOTE, "{%s}", best->id);
    if (answer->bisection->details.commit == found->best)
        add_details(doc, &answer->bisection->details);
    bisect_fault_view(doc, answer);
    culprit_actions_view(doc, &answer->actions);
    doc_section(doc, "Evidence", NULL);
    add_rates(doc, answer, false);
    doc_line(doc, INK_PLAIN, "Fisher's exact test: p = %.2g, or %.2g corrected for the search.",
             found->p, found->p_adjusted);
    add_confirmation(doc, answer);
    /* A noisy side may hide a second change, which the search has no need to find. */
    int ends_wanted = is_noisy(found->before) || is_noisy(found->after) ? 2 : 1;
    if (found->unexplained) {
        doc_card(doc);
        doc_gap(doc);
        doc_lines(doc, INK_WARN,
                  "The ends are not fully explained: the rate also changes at another commit.\n"
                  "Bisect the ranges on either side of this one to find it.");
        add_rates(doc, answer, true);
    } else if (has_runs(found->old_end) + has_runs(found->new_end) < ends_wanted) {
        g_autofree char *command = resume_command(answer->report, "--check-ends");
        doc_gap(doc);
        next_command_view(doc, "Not both ends were run. To look for a second change:", command);
    }
}

/* Why a test that works by hand may not work here. */
static void add_folder_advice(Document *doc, const BisectAnswer *answer, Ink ink)
{
    bool in_place = answer->bisection->in_place;
    if (answer->map->has_versions)
        doc_line(doc, ink, "Steps get the version as $BISECT_VERSION, and %s.",
                 in_place ? "must replace the last one's build" : "run in a copy of this folder");
    else if (!in_place && !answer->bisection->by_hand)
        doc_line(doc, ink,
                 "A private worktree lacks your untracked files: steps find them in "
                 "$BISECT_ORIGINAL_DIR.");
}

/* Offers `transitions`, which shows every change where this search looks for one. */
static void offer_transitions(Document *doc, const BisectAnswer *answer, const char *sentence)
{
    const Graph *graph = &answer->map->graph;
    g_autofree char *command =
        search_again_command(answer->report, "transitions", point(answer, graph->old_end)->id,
                             point(answer, graph->new_end)->id);
    next_command_view(doc, sentence, command);
}

static void add_no_change(Document *doc, const BisectAnswer *answer)
{
    double points = ceil(10 * (100 * answer->found->excluded_change)) / 10;
    doc_verdict(doc, INK_PLAIN, "no change");
    doc_page_headline(doc, "No change in the failure rate was found");
    doc_headline(
        doc, INK_BOLD,
        "No change found: the ends' failure rates differ by less than %.1f percentage points.",
        points);
    doc_fact(doc, "The ends differ by less than", figure("%.1f points", points).text);
    doc_section(doc, "Evidence", NULL);
    add_rates(doc, answer, true);
    doc_card(doc);
    if (!answer->found->before.counts.passed && !answer->found->after.counts.passed) {
        doc_line(doc, INK_WARN, "No run passed at any commit: check the test itself.");
        add_folder_advice(doc, answer, INK_WARN);
    } else if (answer->next.point == NO_POINT && !answer->bisection->by_hand) {
        double smaller = 100 * answer->bisection->strategy->options.smallest_change / 2;
        g_autofree char *command =
            resume_command(answer->report, figure("--smallest-change %g%%", smaller).text);
        next_command_view(doc, "To look for a smaller change:", command);
    }
}

static void add_suspects(Document *doc, const BisectAnswer *answer)
{
    const CulpritAnswer *found = answer->found;
    bool is_hidden = answer->outcome == BISECT_HIDDEN;
    size_t most = doc_is_page(doc) ? COMMITS_ON_PAGE : is_hidden ? SIZE_MAX : SUSPECTS_SHOWN;
    doc_section(doc, "Suspects", NULL);
    if (!is_hidden)
        doc_gap(doc);
    if (found->n_suspects && !is_hidden)
        doc_line(doc, INK_PLAIN,
                 "The chance that the rate changed at all is %s. If it did, the suspects are:",
                 probability(found->change_probability).text);
    suspects_begin(doc);
    for (size_t i = 0; i < MIN(found->n_suspects, most); i++)
        suspects_add(doc, point(answer, found->suspects[i]), found->posterior[found->suspects[i]]);
    suspects_end(doc, most, found->n_suspects);
}

static void add_way_on(Document *doc, const BisectAnswer *answer)
{
    runs_needed_view(doc, answer->runs_needed, answer->seconds_needed);
    bisect_resume_view(doc, answer, answer->outcome == BISECT_OUT_OF_RUNS);
    if (answer->found->awaits_change && answer->runs_needed == answer->found->runs_needed)
        doc_line(doc, INK_NOTE,
                 "That many runs would rule a change out. Finding one often takes far fewer.");
}

const char *bisect_why_undecided(const BisectAnswer *answer)
{
    static const char *const stops[STOP_COUNT] = { [STOP_NONE] = "the search is not finished",
                                                   [STOP_TIMEOUT] = "time ran out",
                                                   [STOP_YIELD] = "a step yielded",
                                                   [STOP_LAB_FAULTS] =
                                                       "most recent iterations were lab faults" };
    const char *const reasons[] = {
        [BISECT_HIDDEN] = "commits that cannot be tested hide the culprit",
        [BISECT_GRADUAL] = "the rate changes over several commits, and none stands out",
        [BISECT_OUTAGE] = "an outage of the rig could hide a change",
        [BISECT_STALE] = STALE_HEADLINE,
        [BISECT_ENDS_UNTESTABLE] = "no change was seen, but an end of the range cannot be tested",
        [BISECT_NOTHING_TESTABLE] = "no commit tried could be tested, not even the ends",
        [BISECT_NEVER_FAILS] = "the bad commit does not fail, or too rarely to follow",
        [BISECT_OUT_OF_RUNS] = "the budget of runs is spent",
        [BISECT_STOPPED] = stops[answer->bisection->stop],
    };
    return reasons[answer->outcome];
}

static void add_undecided(Document *doc, const BisectAnswer *answer)
{
    const CulpritAnswer *found = answer->found;
    const char *glob = answer->bisection->state->criteria.case_glob;
    doc_verdict(doc, INK_WARN, "undecided");
    doc_headline(doc, INK_WARN, "Undecided: %s.", bisect_why_undecided(answer));
    bisect_fault_view(doc, answer);
    doc_fact(doc, "Chance that the rate changed", probability(found->change_probability).text);
    if (answer->outcome == BISECT_NOTHING_TESTABLE) {
        if (glob && !answer->obstacle_log.step)
            doc_line(doc, INK_PLAIN, "No test case or step matches --case '%s'.", glob);
        else
            add_folder_advice(doc, answer, INK_PLAIN);
        return;
    }
    if (bisection_walk_status(answer->bisection) != WALK_ARRIVED) {
        add_rates(doc, answer, true);
        if (answer->outcome == BISECT_NEVER_FAILS)
            doc_line(doc, INK_PLAIN,
                     "For a rarer failure, resume with a lower {--smallest-change}.");
        else if (answer->next.point == NO_POINT)
            bisect_resume_view(doc, answer, answer->outcome == BISECT_OUT_OF_RUNS);
        return;
    }
    if (answer->outcome == BISECT_OUTAGE) {
        add_rates(doc, answer, true);
        doc_line(doc, INK_PLAIN,
                 "Both ends failed far more often for most of the search than for the rest of it. "
                 "Mend the rig, and start again with {--no-reuse}.");
        return;
    }
    if (answer->outcome == BISECT_GRADUAL) {
        add_rates(doc, answer, true);
        doc_line(doc, INK_PLAIN, "It is about halfway near {%s}.", label(answer, found->best).text);
        offer_transitions(doc, answer, "To see the rate along the range:");
        return;
    }
    if (answer->outcome == BISECT_ENDS_UNTESTABLE || answer->outcome == BISECT_STALE) {
        add_rates(doc, answer, true);
        stale_doubt_view(doc, answer->stale);
        if (!answer->stale)
            doc_line(doc, INK_PLAIN,
                     "Choose an end that can be tested, or mend it with {--cherry-pick}.");
        return;
    }
    /* Without a result, every commit is as likely as when the search began. */
    bool has_results = has_runs(found->before) || has_runs(found->after);
    bool is_hidden = has_results && answer->outcome == BISECT_HIDDEN;
    if (is_hidden)
        doc_line(doc, INK_PLAIN,
                 "To tell them apart, make them testable with {--cherry-pick} or {--apply}, and "
                 "search again.");
    else if (has_results)
        likeliest_range_view(doc, answer->map,
                             likeliest_range(found->posterior, answer->map->graph.n_points));
    if (!is_hidden && answer->next.point == NO_POINT)
        add_way_on(doc, answer);
    if (has_results) {
        add_suspects(doc, answer);
        doc_section(doc, "Evidence", NULL);
        add_rates(doc, answer, !is_hidden && has_runs(found->old_end) && has_runs(found->new_end));
    }
}

static void add_count(Document *doc, uint64_t count, const char *noun, const char *rest)
{
    if (count)
        doc_line(doc, INK_PLAIN, "%s %s.", plural(count, noun).text, rest);
}

static void add_effort(Document *doc, const BisectAnswer *answer)
{
    const Bisection *bisection = answer->bisection;
    const Search *search = answer->search;
    uint64_t earlier = 0, marks = 0, untestable = 0;
    for (size_t i = 0; i < bisection->earlier->len; i++) {
        EarlierReport report = g_array_index(bisection->earlier, EarlierReport, i);
        *(g_str_equal(report.path, MARKS_REPORT) ? &marks : &earlier) += report.runs;
    }
    for (size_t i = 0; i < answer->found->n_tested; i++)
        untestable += answer->found->tested[i].untestable;
    search_effort_view(doc, search);
    add_count(doc, earlier, "earlier run", "also counted; --no-reuse ignores them");
    add_count(doc, marks, "mark", "of `git bisect` also counted, as one run each");
    bisect_walk_view(doc, answer);
    if (bisection->distrusts)
        doc_line(doc, INK_WARN, "Earlier runs were left out: fresh ones did not bear them out.");
    add_count(doc, search->readings[READING_SET_ASIDE], "run",
              bisect_fault(answer) ? "set aside: a check of the lab, or the step did not run"
              : bisection->match   ? "set aside: a failure without the signature, or no result"
                                   : "set aside: no result for the cases followed");
    add_count(doc, search->readings[READING_LAB_FAULT], "lab fault", "kept out of the counts");
    add_count(doc, untestable, doc_noun(doc), "could not be tested");
}

static void add_rig(Document *doc, const BisectAnswer *answer)
{
    rig_view(doc, culprit_rig_kind(answer->found), answer->rig_change, answer->rig_change_ms);
    rebuild_view(doc, answer->search->rebuild, answer->outcome == BISECT_NO_CHANGE);
    if (answer->same_outputs)
        doc_line(doc, INK_WARN,
                 "The culprit and its parent have identical outputs. So the change is in a file "
                 "that later steps read from the checkout, such as a test, or it is not real.");
    if (answer->bisection->only_clean)
        doc_line(doc, INK_WARN,
                 "Clean and incremental builds disagree, so only clean ones counted. Most often "
                 "the build misses a dependency, such as a flag or a header.");
}

static void add_cautions(Document *doc, const BisectAnswer *answer)
{
    const CulpritAnswer *found = answer->found;
    const char *match = answer->bisection->match;
    add_rig(doc, answer);
    bad_boards_view(doc, answer->breakdown);
    bisect_other_fault_view(doc, answer);
    if (answer->outcome == BISECT_NO_CHANGE && found->unexplained) {
        doc_line(doc, INK_WARN,
                 "Between the ends, the rate seems to change and change back, near {%s}.",
                 label(answer, found->undone_near).text);
        offer_transitions(doc, answer, "To look for both changes:");
    }
    if (match && answer->search->readings[READING_SET_ASIDE] && !found->before.counts.failed &&
        !found->after.counts.failed)
        doc_line(doc, INK_WARN, "No failure matched --match '%s': check the signature.", match);
    culprit_cautions_view(doc, answer->map, found->best, answer->outcome == BISECT_CULPRIT);
}

static void add_request(Document *doc, const BisectAnswer *answer)
{
    const MapPoint *next = point(answer, answer->next.point);
    g_autoptr(GString) status = g_string_new(NULL);
    append_standing(status, answer);
    doc_line(doc, INK_PLAIN, "So far: %s; %" PRIu64 " runs made, about %" PRIu64 " to go",
             status->str, search_runs(answer->search), answer->runs_needed);
    doc_line(doc, INK_BOLD, "Test next: %s %s", next->id, next->subject);
    g_autofree char *path = report_word(answer->report);
    const char *stand_in = patch_notes_stand_in(answer->patches, next->id);
    if (!stand_in)
        doc_line(doc, INK_PLAIN,
                 "It must be patched: {bisector bisect next --report %s} says what to check out.",
                 path);
    else if (!g_str_equal(stand_in, next->id))
        doc_line(doc, INK_PLAIN, "With its patches: {git checkout --detach %s}", stand_in);
    if (answer->next.bet.block && answer->next.reflash)
        doc_line(doc, INK_PLAIN,
                 "A coin chose it, to confirm a suspect. Build it from a clean tree and flash it, "
                 "even if it is on the board already.");
    PointLabel brief = point_label(next->id);
    g_autofree char *name =
        shell_join((const char *[]){ answer->map->has_versions ? next->id : brief.text, NULL });
    doc_line(doc, INK_PLAIN, "Then: {bisector bisect record pass|fail|skip %s --report %s}", name,
             path);
}

static void add_provoking(Document *doc, const BisectAnswer *answer)
{
    enum { SLOW_RUNS = 1000 };
    const uint64_t *readings = answer->search->readings;
    Counts all = { readings[READING_FAIL], readings[READING_PASS] };
    bool is_slow = counts_total(all) + answer->runs_needed >= SLOW_RUNS;
    doc_card(doc);
    condition_notes_view(doc, answer->condition);
    if (condition_notes_suggest(answer->condition, all) && !bisect_fault(answer) &&
        (is_slow || answer->outcome == BISECT_NO_CHANGE))
        doc_line(doc, INK_PLAIN,
                 "The failure is rare: %" PRIu64
                 " in %s. A new search with {--provoke} may make it common, and "
                 "{--smallest-change} sets how small a change to look for.",
                 all.failed, counted(counts_total(all), "run").text);
}

void bisect_view(Document *doc, const void *data)
{
    const BisectAnswer *answer = data;
    doc_name_points(doc, answer->map->has_versions);
    if (doc_is_page(doc)) {
        doc_source(doc, "bisect", answer->report->path);
        doc_section(doc, "Along the commits", NULL);
        draw_rates(doc, answer);
        if (answer->outcome != BISECT_NO_CHANGE)
            draw_chances(doc, answer);
        doc_card(doc);
    } else if (answer->next.point != NO_POINT && bisect_is_undecided(answer)) {
        add_request(doc, answer);
        patch_notes_view(doc, answer->patches);
        return;
    }
    if (answer->outcome == BISECT_CULPRIT)
        add_culprit(doc, answer);
    else if (answer->outcome == BISECT_NO_CHANGE)
        add_no_change(doc, answer);
    else
        add_undecided(doc, answer);
    bisect_inner_view(doc, answer);
    bisect_revert_view(doc, answer);
    log_excerpt_view(doc, "A failure", &answer->failing_log);
    log_excerpt_view(doc, "What stood in the way", &answer->obstacle_log);
    failed_builds_view(doc, answer->failed_builds, &answer->obstacle_log);
    patch_notes_view(doc, answer->patches);
    add_effort(doc, answer);
    add_provoking(doc, answer);
    if (doc_is_page(doc))
        add_tested(doc, answer);
    doc_card(doc);
    add_cautions(doc, answer);
    hunks_offer_view(doc, answer->offer);
    if (answer->next.point != NO_POINT)
        add_request(doc, answer);
}
