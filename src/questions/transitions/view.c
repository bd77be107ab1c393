#include "src/questions/transitions/view.h"

#include "src/base/text.h"
#include "src/questions/shared/boards_view.h"
#include "src/questions/shared/culprit_view.h"
#include "src/questions/shared/rig_view.h"

#include <inttypes.h>

enum { MOST_CHANGES = 10, MOST_ROWS = 30, MOST_MASKS = 10, MOST_STRETCHES = 5, VALUE_LENGTH = 32 };
enum { ROWS_ON_PAGE = 200 };

static void show_rest(Document *doc, size_t count, size_t shown)
{
    if (count > shown)
        doc_line(doc, INK_NOTE, "  and %zu more ({--format json} has all)", count - shown);
}

static void show_diff(Document *doc, OutputDiff diff)
{
    for (char **line = diff.lines; line && *line; line++)
        doc_diff_line(doc, "    ", *line);
    if (diff.omitted > 0)
        doc_diff_line(doc, "    ", figure("(%s)", plural(diff.omitted, "more line").text).text);
}

static void show_changes(Document *doc, const GPtrArray *changes)
{
    for (size_t i = 0; i < MIN(changes->len, MOST_CHANGES); i++) {
        const TargetChange *change = changes->pdata[i];
        const char *from = change->states[0], *to = change->states[1];
        if (g_str_equal(from, to))
            doc_line(doc, INK_PLAIN, "  {%s}: still %s", change->target, to);
        else
            doc_line(doc, INK_PLAIN, "  {%s}: %s -> %s", change->target, from, to);
        show_diff(doc, change->diff);
    }
    show_rest(doc, changes->len, MOST_CHANGES);
}

static Figure failures(Counts counts)
{
    return figure("%.1f%% (%" PRIu64 "/%" PRIu64 ")", 100 * counts_rate(counts), counts.failed,
                  counts_total(counts));
}

static void show_reason(Document *doc, const TransitionsAnswer *answer, const CommitPair *pair)
{
    switch (unlocated_reason(answer, pair)) {
    case UNLOCATED_UNFINISHED:
        doc_line(doc, INK_PLAIN, "  The search %s before it was done here. {--resume%s} goes on.",
                 answer->is_out_of_runs ? "used up its runs" : "stopped",
                 answer->is_out_of_runs ? " --max-runs inf" : "");
        break;
    case UNLOCATED_UNCONFIRMED:
        doc_line(doc, INK_PLAIN,
                 "  Fresh runs of both did not show the difference clearly enough.");
        break;
    case UNLOCATED_NO_END:
        doc_line(doc, INK_PLAIN, "  One end could not be tested.");
        break;
    case UNLOCATED_UNTESTABLE:
        doc_line(doc, INK_PLAIN, "  The change is next to commits that could not be tested.");
        break;
    default:
        doc_line(doc, INK_PLAIN, "  More runs did not single out one commit.");
    }
}

static void show_pair(Document *doc, const TransitionsAnswer *answer, PairKind kind, size_t index)
{
    const CommitPair *pair = pair_at(answer, kind, index);
    PointLabel older = point_label(pair->older->id), newer = point_label(pair->newer->id);
    doc_anchor(doc, pair_anchor(kind, index).text);
    if (pair->is_unconfirmed)
        doc_subheading(doc, INK_WARN, "Not confirmed by %s: {%s..%s}",
                       !pair->rates && pair->confirmation.blocks &&
                               pair->confirmation.p <= OUTPUT_ALPHA
                           ? "building again"
                           : "coin flips",
                       older.text, newer.text);
    else if (pair->kind == PAIR_UNLOCATED)
        doc_subheading(doc, INK_WARN, "Not located, in the %s of {%s..%s}",
                       plural(pair->between + 1, doc_noun(doc)).text, older.text, newer.text);
    else
        doc_subheading(doc, INK_BOLD, "%s{%s} -> {%s}  %s",
                       doc_is_page(doc) ? figure("%zu. ", index + 1).text : "", older.text,
                       newer.text, pair->newer->subject);
    if (pair->merged_by && (pair->kind == PAIR_LOCATED || doc_is_page(doc)))
        doc_line(doc, INK_NOTE, "  on the branch that {%s} merged",
                 point_label(pair->merged_by->id).text);
    if (pair->kind == PAIR_UNLOCATED)
        show_reason(doc, answer, pair);
    if (pair->changes)
        show_changes(doc, pair->changes);
    else if (pair->rates)
        doc_line(doc, INK_PLAIN, "  fails %s -> %s; Fisher's p = %.2g, adjusted %.2g",
                 failures(pair->rates->before).text, failures(pair->rates->after).text,
                 pair->rates->p, pair->rates->p_adjusted);
    else
        doc_line(doc, INK_PLAIN, "  Nothing is known of the rate here.");
    culprit_actions_view_brief(doc, &pair->actions);
}

static void show_pairs(Document *doc, const TransitionsAnswer *answer, PairKind kind)
{
    size_t count = answer->pairs[kind]->len, most = doc_is_page(doc) ? PAIRS_ON_PAGE : count;
    doc_section(doc, kind == PAIR_LOCATED ? "Changes" : "Not located", NULL);
    for (size_t i = 0; i < MIN(count, most); i++)
        show_pair(doc, answer, kind, i);
    show_rest(doc, count, most);
}

static void show_confirmations(Document *doc, const TransitionsAnswer *answer)
{
    bool has_table = false;
    for (PairKind kind = PAIR_LOCATED; kind <= PAIR_UNLOCATED; kind++) {
        for (size_t i = 0; i < answer->pairs[kind]->len; i++) {
            const CommitPair *pair = pair_at(answer, kind, i);
            const Counts *counts = pair->confirmation.counts;
            if (!pair->confirmation.blocks || (doc_is_page(doc) && i >= PAIRS_ON_PAGE))
                continue;
            if (!has_table) {
                doc_section(doc, "Confirmation", NULL);
                doc_gap(doc);
                doc_line(doc, INK_PLAIN,
                         "Runs that %s, on clean builds in an order chosen by coin flips:",
                         answer->state->rates ? "failed" : "gave the new output");
                doc_table(doc, "confirmation", 0, "Commit|#%s|#Itself|#Flips|#<Randomised p",
                          answer->map->has_versions ? "The one before" : "Its parent");
            }
            has_table = true;
            doc_row(doc, pair->is_unconfirmed ? INK_WARN : INK_PLAIN);
            doc_cells(doc, "{%s}|%" PRIu64 "/%" PRIu64 "|%" PRIu64 "/%" PRIu64 "|%" PRIu64 "|%.2g",
                      point_label(pair->newer->id).text, counts[0].failed, counts_total(counts[0]),
                      counts[1].failed, counts_total(counts[1]), pair->confirmation.blocks,
                      pair->confirmation.p);
        }
    }
}

static void show_builds(Document *doc, const TransitionsAnswer *answer)
{
    const RateEvidence *rates = answer->state->rates;
    if (answer->varies_by_build)
        doc_lines(
            doc, INK_WARN,
            "Two builds of one commit gave different outputs. Unless the rig changed, the output\n"
            "depends on the build, as when a seed is baked in or make has a race.");
    else if (rates ? answer->rig.has_stale_builds : answer->only_clean)
        doc_lines(
            doc, INK_WARN,
            "Clean builds disagreed with earlier incremental ones, so only clean ones counted.\n"
            "Either the build misses a dependency, such as a flag or a header, or the rig varies.");
    else if (answer->only_clean)
        doc_line(doc, INK_PLAIN,
                 "Clean and incremental builds disagreed, perhaps only through the rig. To be "
                 "safe, only clean ones counted.");
    else if (rates && rates->has_dropped_runs)
        doc_line(doc, INK_PLAIN,
                 "Where the runs of a commit disagreed, only its clean builds counted.");
}

static void show_rig(Document *doc, const TransitionsAnswer *answer)
{
    double correlation = answer->state->rates ? answer->state->rates->correlation : 0;
    rig_view(doc, answer->rig.kind, answer->rig.change, answer->rig_change_ms);
    if (answer->rig.change.is_outage)
        doc_line(doc, INK_WARN,
                 "Its own failures could hide a change. Once it is mended, add {--resume}.");
    if (correlation > 0)
        doc_line(doc, INK_WARN,
                 "Visits to one commit differ, so each counted as at most %.0f independent runs.",
                 1 / correlation);
    show_builds(doc, answer);
    if (answer->state->rates)
        rebuild_view(doc, answer->state->common->search->rebuild,
                     answer->all_located && answer->pairs[PAIR_LOCATED]->len == 0);
    if (answer->has_given_up)
        doc_lines(
            doc, INK_WARN,
            "The search gave up on some changes, as more runs did not settle them. The rig is too\n"
            "unsteady, or the rate differs a little at every commit. Try a larger "
            "{--smallest-change}.");
}

/* Runs that agree and then stop doing so point to the rig, rather than to a flaky test. */
static void show_moment(Document *doc, const OutputProblem *problem)
{
    g_autoptr(GDateTime) moment = g_date_time_new_from_unix_local(problem->runs[1].clock.from);
    g_autofree char *time = moment ? g_date_time_format(moment, "%H:%M on %F") : NULL;
    if (problem_is_between_builds(problem) && time)
        doc_line(doc, INK_PLAIN,
                 "  If builds are reproducible, the rig may have changed by %s. Mend it and add "
                 "{--resume}.",
                 time);
    else if (problem->agreed > 1 && time)
        doc_line(
            doc, INK_PLAIN,
            "  Its first %" PRIu64
            " runs agreed, so the rig may have changed by %s. If so, mend it and add {--resume}.",
            problem->agreed, time);
}

static void show_problem(Document *doc, const char *name, const OutputProblem *problem)
{
    const Capture *runs = problem->runs;
    doc_gap(doc);
    if (problem->kind == PROBLEM_TOO_LARGE) {
        doc_line(doc, INK_WARN, "%s printed more than the limit of %d MiB at {%s}", name,
                 OUTPUT_LIMIT_MIB, point_label(runs->commit).text);
        return;
    }
    doc_line(doc, INK_WARN, "%s is unstable: two %s of {%s} differ", name,
             problem_is_between_builds(problem) ? "builds" : "runs",
             point_label(runs->commit).text);
    if (runs[0].board && runs[1].board && !g_str_equal(runs[0].board, runs[1].board))
        doc_line(doc, INK_PLAIN, "  on the boards %s and %s", runs[0].board, runs[1].board);
    if (!g_str_equal(problem->states[0], problem->states[1]))
        doc_line(doc, INK_PLAIN, "  %s, then %s", problem->states[0], problem->states[1]);
    show_diff(doc, problem->diff);
    show_moment(doc, problem);
    if (problem->diff.removed > 0 && problem->diff.added == 0)
        doc_line(doc, INK_PLAIN,
                 "  If those lines come from a build, make that a `build` step with {--steps}.");
}

static void show_problems(Document *doc, const GPtrArray *targets)
{
    size_t count = 0;
    bool any_unstable = false;
    doc_section(doc, "Not searched", NULL);
    for (size_t i = 0; i < targets->len; i++) {
        const OutputTarget *target = targets->pdata[i];
        any_unstable |= target->problem && target->problem->kind == PROBLEM_UNSTABLE;
        if (target->problem && count++ < MOST_CHANGES)
            show_problem(doc, target->name, target->problem);
    }
    show_rest(doc, count, MOST_CHANGES);
    if (any_unstable)
        doc_line(doc, INK_PLAIN,
                 "%s not searched. Hide noise with {--resume --mask REGEX}; for a test that fails "
                 "at random, use {--rates}.",
                 count == 1 ? "It was" : "They were");
}

static int troubled_first(const void *first, const void *second)
{
    const OutputTarget *a = *(OutputTarget *const *)first, *b = *(OutputTarget *const *)second;
    return a->problem || b->problem ? !a->problem - !b->problem
                                    : !a->changes->len - !b->changes->len;
}

/* Text leaves out the targets with a problem, and from a long table those that never changed. */
static void show_targets(Document *doc, const TransitionsAnswer *answer)
{
    bool is_page = doc_is_page(doc);
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    for (size_t i = 0; i < answer->targets->len; i++)
        if (is_page || !((const OutputTarget *)answer->targets->pdata[i])->problem)
            g_ptr_array_add(targets, answer->targets->pdata[i]);
    if (is_page)
        g_ptr_array_sort(targets, troubled_first);
    doc_table(doc, "timeline", 0,
              "Target|Oldest|Newest|#Transitions=Changes|~oldest commit to newest");
    size_t shown = 0;
    for (size_t i = 0; i < targets->len && shown < (is_page ? ROWS_ON_PAGE : MOST_ROWS); i++) {
        const OutputTarget *target = targets->pdata[i];
        if (!is_page && answer->targets->len > MOST_ROWS && target->n_located == 0)
            continue;
        shown++;
        doc_row(doc, target->problem ? INK_WARN : INK_PLAIN);
        if (target->problem) {
            doc_cells(doc, "%s|||", target->name);
            doc_badge_cell(doc, INK_WARN, problem_name(target->problem));
            continue;
        }
        doc_cells(doc, "%s|%s|%s|%zu", target->name, target->states[0], target->states[1],
                  target->n_located);
        timeline_cell(doc, answer, target);
    }
    if (shown > 0)
        show_rest(doc, targets->len, shown);
}

#define FAILURE_COLUMNS "-#Failures|+#failed|+#passed|+#failure rate|Interval|~0 to 100%%"

static void failure_cells(Document *doc, Rate rate)
{
    doc_cells(doc, "%s|%" PRIu64 "|%" PRIu64, failures(rate.counts).text, rate.counts.failed,
              rate.counts.passed);
    doc_number_cell(doc, rate.rate, "%s", percent(rate.rate).text);
    doc_cells(doc, "%.1f to %.1f%%", 100 * rate.interval.low, 100 * rate.interval.high);
    doc_interval_cell(doc, rate.rate, rate.interval, (Interval){ 0, 1 });
}

static void show_rates(Document *doc, const TransitionsAnswer *answer)
{
    doc_section(doc, "Rate of each stretch", NULL);
    doc_table(doc, "levels", 0, "Commits=Stretch|+#commits|+#of them tested|" FAILURE_COLUMNS);
    for (size_t i = 0; i < answer->levels->len; i++) {
        RateLevel level = g_array_index(answer->levels, RateLevel, i);
        doc_cells(doc, "%s to %s", point_label(answer->map->points[level.first_tested].id).text,
                  point_label(answer->map->points[level.last_tested].id).text);
        if (!doc_is_page(doc))
            doc_add(doc, INK_PLAIN, " (%zu)", level.last_tested - level.first_tested + 1);
        doc_count_cell(doc, INK_PLAIN, level.last_tested - level.first_tested + 1);
        doc_count_cell(doc, INK_PLAIN, level.n_tested);
        failure_cells(doc, transitions_rate(answer, level.counts));
    }
    doc_section(doc, "Boards", NULL);
    doc_table(doc, "boards", 0, "Board|" FAILURE_COLUMNS);
    for (size_t i = 0; i < answer->boards->len; i++) {
        BoardRate board = g_array_index(answer->boards, BoardRate, i);
        board_name_cell(doc, board.name, board.fails_more);
        if (board.fails_more && !doc_is_page(doc))
            doc_add(doc, INK_PLAIN, " (fails more than the others)");
        doc_add(doc, INK_NOTE, "%s", board.is_retired ? " (retired)" : "");
        failure_cells(doc, transitions_rate(answer, board.counts));
    }
}

static void show_masks(Document *doc, const GArray *masks)
{
    if (masks->len > 0)
        doc_subheading(doc, INK_PLAIN, "Masked:");
    for (size_t i = 0; i < MIN(masks->len, MOST_MASKS); i++) {
        const MaskExample *mask = &g_array_index(masks, MaskExample, i);
        doc_item(doc, INK_PLAIN, "  %s", mask->kind);
        if (mask->pattern)
            doc_add(doc, INK_PLAIN, " {%s}%s", mask->pattern,
                    mask->has_matched ? "" : " (matched nothing)");
        else if (mask->line)
            doc_add(doc, INK_PLAIN, " \"%.*s%s\" in: {%s}", VALUE_LENGTH, mask->values[0],
                    strlen(mask->values[0]) > VALUE_LENGTH ? "..." : "", mask->line);
    }
    show_rest(doc, masks->len, MOST_MASKS);
}

static int longest_first(const void *a, const void *b)
{
    size_t first = ((const CommitPair *)a)->between, second = ((const CommitPair *)b)->between;
    return (first < second) - (first > second);
}

static void show_inferred(Document *doc, GArray *inferred)
{
    size_t commits = 0;
    for (size_t i = 0; i < inferred->len; i++)
        commits += g_array_index(inferred, CommitPair, i).between;
    if (commits == 0)
        return;
    doc_gap(doc);
    doc_lines(doc, INK_PLAIN,
              "Only inferred, between ends that agree: %s. A change that was undone could\n"
              "hide there; {--sample N} or {--all} looks.",
              plural(commits, doc_noun(doc)).text);
    g_autoptr(GArray) longest = g_array_copy(inferred);
    g_array_sort(longest, longest_first);
    for (size_t i = 0; i < MIN(longest->len, MOST_STRETCHES); i++) {
        const CommitPair *pair = &g_array_index(longest, CommitPair, i);
        doc_item(doc, INK_PLAIN, "  %zu between {%s} and {%s}", pair->between,
                 point_label(pair->older->id).text, point_label(pair->newer->id).text);
    }
    show_rest(doc, longest->len, MOST_STRETCHES);
}

/* Says how to look inside the first merge that was named. */
static void show_merge(Document *doc, const TransitionsAnswer *answer)
{
    for (size_t i = 0; i < answer->pairs[PAIR_LOCATED]->len && !answer->descends; i++) {
        const MapPoint *point = pair_at(answer, PAIR_LOCATED, i)->newer;
        if (!point->is_merge)
            continue;
        PointLabel merge = point_label(point->id);
        doc_gap(doc);
        doc_line(doc, INK_PLAIN,
                 "Only first parents were followed, so a merge such as %s stands for its whole "
                 "branch.",
                 merge.text);
        g_autofree char *command = search_again_command(answer->report, "bisect",
                                                        figure("%s^1", merge.text).text, point->id);
        if (answer->state->rates)
            next_command_view(doc, "To look inside:", command);
        else
            doc_line(doc, INK_PLAIN, "To look inside, run again with --descend.");
        return;
    }
}

static void show_cost(Document *doc, const TransitionsAnswer *answer)
{
    const Costs *costs = &answer->state->common->search->costs;
    doc_card(doc);
    doc_gap(doc);
    doc_line(doc, INK_PLAIN, "Visited %s: %s and %s in %s, %s a build.",
             plural(answer->n_visited, doc_noun(doc)).text, plural(costs->builds, "build").text,
             plural(costs->runs, "run").text, duration(answer->elapsed).text,
             duration(answer->mean_per_build).text);
    if (costs->returns)
        doc_line(doc, INK_PLAIN, "Returned to a kept build %s.",
                 plural(costs->returns, "time").text);
    if (answer->state->earlier_runs)
        doc_line(doc, INK_PLAIN, "%s helped to choose the commits, but only fresh runs count.",
                 plural(answer->state->earlier_runs, "earlier run").text);
}

static void show_outlook(Document *doc, const TransitionsAnswer *answer)
{
    const CommitPair *next = transitions_next_change(answer);
    uint64_t runs = transitions_runs_needed(answer);
    if (next && next->between)
        doc_line(doc, INK_BOLD, "The narrowest range with a change is the %s of {%s..%s}.",
                 plural(next->between + 1, doc_noun(doc)).text, point_label(next->older->id).text,
                 point_label(next->newer->id).text);
    else if (next)
        doc_line(doc, INK_BOLD, "A change at {%s} is likely, but not yet confirmed.",
                 point_label(next->newer->id).text);
    if (runs) {
        runs_needed_view(doc, runs, search_seconds_for(answer->state->common->search, runs));
        doc_add(doc, INK_PLAIN, " That is for the changes seen so far.");
    }
    g_autofree char *resume = search_resume_command(answer->report, answer->is_out_of_runs);
    doc_line(doc, INK_WARN, "The search is unfinished. To go on: {%s}", resume);
}

static void show_headline(Document *doc, const TransitionsAnswer *answer)
{
    bool complete = answer->all_located;
    size_t count = answer->pairs[PAIR_LOCATED]->len;
    doc_source(doc, "transitions", answer->path);
    doc_verdict(doc, complete ? INK_GOOD : INK_WARN, complete ? "all located" : "incomplete");
    doc_headline(doc, complete ? INK_BOLD : INK_WARN, "%s of %s%s %s from %s to %s (%zu commits)%s",
                 count ? plural(count, "change").text : "No change",
                 answer->state->common->only_builds ? "build " : "",
                 answer->state->rates ? "failure rate" : answer->compared,
                 complete ? "found" : "located", point_label(answer->ends[0]).text,
                 point_label(answer->ends[1]).text, answer->map->graph.new_end + 1,
                 complete ? "" : "; the answer is incomplete");
    if (!answer->is_finished)
        show_outlook(doc, answer);
    stale_doubt_view(doc, answer->stale);
    g_autofree char *report = report_word(answer->report);
    if (answer->nothing_builds)
        doc_line(doc, INK_WARN,
                 "No commit visited builds. To see why: {bisector report %s --log 1}", report);
}

void transitions_view(Document *doc, const void *self)
{
    const TransitionsAnswer *answer = self;
    doc_name_points(doc, answer->map->has_versions);
    show_headline(doc, answer);
    show_rig(doc, answer);
    if (doc_is_page(doc)) {
        doc_section(doc, "Timeline", NULL);
        timeline_chart(doc, answer);
        show_targets(doc, answer);
    }
    show_pairs(doc, answer, PAIR_LOCATED);
    show_pairs(doc, answer, PAIR_UNLOCATED);
    show_confirmations(doc, answer);
    show_problems(doc, answer->targets);
    if (!doc_is_page(doc))
        show_targets(doc, answer);
    show_rates(doc, answer);
    if (answer->failed_builds)
        failed_builds_view(doc, answer->failed_builds, NULL);
    condition_notes_view(doc, answer->condition);
    patch_notes_view(doc, answer->patches);
    doc_section(doc, "What this leaves open", NULL);
    show_masks(doc, answer->masks);
    show_inferred(doc, answer->pairs[PAIR_INFERRED]);
    show_merge(doc, answer);
    show_cost(doc, answer);
}
