#include "src/questions/shared/levels/view.h"

#include "reports/render/chart.h"
#include "src/model/metric.h"
#include "src/questions/shared/culprit_view.h"
#include "src/questions/shared/inner/view.h"
#include "src/questions/shared/rig_view.h"

#include <inttypes.h>
#include <math.h>

enum { SUSPECTS_SHOWN = 10, COMMITS_ON_PAGE = 1000, CHART_HEIGHT = 150 };

/* A culprit that makes less of the whole change, or that much more, is not the only one. */
static const double MOST_OF_IT = 0.8;

static PointLabel label(const MetricAnswer *answer, size_t point)
{
    return point_label(answer->map->points[point].id);
}

static const char *metric_name(const MetricAnswer *answer)
{
    return answer->search->common->metric;
}

/* An exact count keeps all its digits, since it may change by 1. */
static Figure amount(const MetricAnswer *answer, double number)
{
    if (isnan(number))
        return figure("?");
    if (answer->search->strategy->context.is_exact && !g_str_equal(answer->unit, "s"))
        return figure("%.15g%s%s", number, *answer->unit ? " " : "", answer->unit);
    g_autofree char *text = metric_format(number, answer->unit);
    return figure("%s", text);
}

static Figure difference(const MetricAnswer *answer, double delta)
{
    return figure("%s%s", delta < 0 ? "-" : "+", amount(answer, fabs(delta)).text);
}

/* "+2 ms (+4.1%)" */
static Figure change(const MetricAnswer *answer, double before, double after)
{
    Figure plain = difference(answer, after - before);
    if (!(before > 0))
        return plain;
    return figure("%s (%s%s%%)", plain.text, after < before ? "" : "+",
                  rounded(100 * (after - before) / before, 3).text);
}

/* "2 ms (4.1%)" */
static Figure part_of(const MetricAnswer *answer, double size, double level)
{
    Figure plain = amount(answer, size);
    return level > 0 ? figure("%s (%s%%)", plain.text, rounded(100 * size / level, 2).text) : plain;
}

char *metric_search_status(const MetricSearch *search, const Map *map)
{
    const SearchState *state = search->common;
    const LevelStrategy *strategy = search->strategy;
    static const char *const needs[] = {
        [LEVEL_NEEDS_NOTHING] = "finishing",
        [LEVEL_NEEDS_ENDS] = "comparing the ends",
        [LEVEL_NEEDS_SAMPLES] = "sampling the range",
        [LEVEL_NEEDS_REPEAT] = "repeating an odd result",
        [LEVEL_NEEDS_LOCATION] = "narrowing down",
        [LEVEL_NEEDS_CONFIRMATION] = "confirming",
    };
    LevelStep *step = strategy->open->len ? strategy->open->pdata[0] : NULL;
    bool has_begun = search_runs(state->search) > 0;
    GString *line = g_string_new(needs[!has_begun ? LEVEL_NEEDS_ENDS
                                       : step     ? step->need
                                                  : LEVEL_NEEDS_NOTHING]);
    if (state->search->last_point != NO_POINT)
        g_string_append_printf(line, " at %s", map_brief(map, state->search->last_point).text);
    g_string_append_printf(line, "; %s", plural(search_runs(state->search), "run").text);
    if (strategy->context.options.every_step)
        g_string_append_printf(line, ", stretches left to search: %u", strategy->open->len);
    else if (step && step->is_judged)
        g_string_append_printf(
            line, ", likeliest %s at %.0f%%",
            map_brief(map, level_step_point(step, step->posterior->belief.best)).text,
            floor(100 * step->suspect.probability));
    return g_string_free(line, false);
}

static void add_ends(Document *doc, const MetricAnswer *answer)
{
    if (!isnan(answer->ends[0] + answer->ends[1]))
        doc_line(doc, INK_PLAIN, "From OLD to NEW, %s goes from %s to %s: %s.", metric_name(answer),
                 amount(answer, answer->ends[0]).text, amount(answer, answer->ends[1]).text,
                 change(answer, answer->ends[0], answer->ends[1]).text);
}

static void point_to_transitions(Document *doc, const MetricAnswer *answer, Ink ink,
                                 const char *what)
{
    const MapPoint *points = answer->map->points;
    g_autofree char *command =
        search_again_command(answer->report, "transitions", points[answer->map->graph.old_end].id,
                             points[answer->map->graph.new_end].id);
    doc_line(doc, ink, "%s", what);
    next_command_view(doc, "To list every step:", command);
}

static void add_culprit(Document *doc, const MetricAnswer *answer, const LevelFinding *finding)
{
    LevelSuspect best = g_array_index(finding->suspects, LevelSuspect, 0);
    const MapPoint *commit = &answer->map->points[best.point];
    bool is_worse = metric_is_regression(answer, finding);
    doc_verdict(doc, is_worse ? INK_BAD : INK_GOOD,
                is_worse ? "culprit found" : "improvement found");
    doc_headline(doc, is_worse ? INK_BAD : INK_GOOD, "%s %s %s from %s to %s (probability %s)",
                 doc_is_page(doc) ? label(answer, best.point).text : commit->id,
                 finding->after > finding->before ? "raised" : "lowered", metric_name(answer),
                 amount(answer, finding->before).text, amount(answer, finding->after).text,
                 probability(best.probability).text);
    if (*commit->subject)
        doc_line(doc, INK_BOLD, "  %s", commit->subject);
    doc_fact(doc, "Change", change(answer, finding->before, finding->after).text);
    doc_fact(doc, "Randomised p", figure("%.2g", finding->confirmation.p).text);
    culprit_actions_view(doc, answer->actions);
    doc_gap(doc);
    doc_line(doc, INK_PLAIN, "That is %s: %s", is_worse ? "a regression" : "an improvement",
             change(answer, finding->before, finding->after).text);
    if (finding->change.low < finding->change.high)
        doc_add(doc, INK_PLAIN, ", with an interval of %s to %s",
                difference(answer, finding->change.low).text,
                difference(answer, finding->change.high).text);
    doc_add(doc, INK_PLAIN, ".");
    add_ends(doc, answer);
    doc_line(
        doc, INK_PLAIN, "Confirmed against {%s} on clean builds, in %s of runs in a random order.",
        label(answer, finding->older).text, plural(finding->confirmation.blocks, "block").text);
    confirmation_chance_view(doc, finding->confirmation.p);
    double share = metric_share(answer, finding);
    bool is_apart =
        finding->change.high < answer->whole.low || finding->change.low > answer->whole.high;
    if (is_apart && !(share > MOST_OF_IT && share < 1 / MOST_OF_IT))
        point_to_transitions(doc, answer, INK_WARN, "Other commits change it too.");
    culprit_cautions_view(doc, answer->map, best.point, true);
    if (answer->map->graph.n_points <= LEVEL_FEW_COMMITS &&
        !answer->search->strategy->context.is_exact)
        doc_line(
            doc, INK_PLAIN,
            "So few commits cannot show whether code layout alone makes builds differ that much.");
}

static void add_stray(Document *doc, const MetricAnswer *answer, const LevelFinding *finding)
{
    if (finding->stray != NO_POINT)
        point_to_transitions(
            doc, answer, INK_WARN,
            figure("At %s it is unlike both ends.", label(answer, finding->stray).text).text);
}

static void add_no_change(Document *doc, const MetricAnswer *answer, const LevelFinding *finding)
{
    double excluded = level_finding_excluded(finding);
    doc_verdict(doc, INK_PLAIN, "no change");
    if (excluded == 0)
        doc_headline(doc, INK_BOLD, "No change found: %s is %s at both ends.", metric_name(answer),
                     amount(answer, finding->before).text);
    else
        doc_headline(doc, INK_BOLD, "No change found: %s has no lasting change of over %s.",
                     metric_name(answer), part_of(answer, excluded, finding->before).text);
    if (excluded > 0)
        add_ends(doc, answer);
    if (answer->layout > 0)
        doc_line(doc, INK_PLAIN, "A smaller change could hide among the builds' own offsets.");
    add_stray(doc, answer, finding);
}

static const char *why_undecided(const MetricAnswer *answer, const LevelFinding *finding)
{
    const char *const reasons[] = {
        [LEVEL_SEARCHING] =
            answer->is_out_of_runs ? "the budget of runs is spent" : "the search is not finished",
        [LEVEL_BLURRED] = finding->layout > 0 ? "the builds' own offsets hide the culprit"
                                              : "more runs would not pin it on one commit",
        [LEVEL_HIDDEN] = "commits that cannot be measured hide the culprit",
        [LEVEL_GRADUAL] = answer->search->strategy->context.is_exact
                              ? "it changes at many commits"
                              : "it creeps, and no commit stands out",
        [LEVEL_ENDS_UNTESTABLE] = "an end of the range cannot be measured",
        [LEVEL_LOSSY] = "its values agree, but more runs give none on one side",
        [LEVEL_UNSEEN] = "commits that cannot be measured may hide a change that was undone",
    };
    if (answer->stale)
        return STALE_HEADLINE;
    return reasons[metric_walks_on(answer) ? LEVEL_SEARCHING : finding->status];
}

static void add_suspects(Document *doc, const MetricAnswer *answer, const LevelFinding *finding)
{
    size_t most = doc_is_page(doc) ? COMMITS_ON_PAGE : SUSPECTS_SHOWN;
    doc_line(doc, INK_PLAIN, "From {%s} to {%s} it changes by %s.",
             label(answer, finding->older).text, label(answer, finding->newer).text,
             change(answer, finding->before, finding->after).text);
    if (finding->change_probability < 0.99)
        doc_line(doc, INK_PLAIN, "The chance that any commit changed it is %s.",
                 probability(finding->change_probability).text);
    suspects_begin(doc);
    for (size_t i = 0; i < MIN(finding->suspects->len, most); i++) {
        LevelSuspect suspect = g_array_index(finding->suspects, LevelSuspect, i);
        suspects_add(doc, &answer->map->points[suspect.point], suspect.probability);
    }
    suspects_end(doc, most, finding->suspects->len);
}

static void add_way_on(Document *doc, const MetricAnswer *answer)
{
    search_resume_view(doc, answer->report, answer->is_out_of_runs);
}

static void add_inner(Document *doc, const MetricAnswer *outer, const MetricAnswer *inner)
{
    const LevelFinding *finding = metric_finding(inner, 0);
    const Search *search = inner->search->common->search;
    size_t culprit = metric_culprit(inner);
    Figure before = amount(inner, finding->before), after = amount(inner, finding->after);
    if (metric_is_other_change(outer, inner)) {
        inner_other_change_view(doc, inner->map->points[culprit].id, before.text, after.text);
    } else if (culprit != NO_POINT) {
        doc_line(doc, INK_BOLD, "{%s} %s %s from %s to %s (randomised p = %.2g)",
                 inner->map->points[culprit].id,
                 finding->after > finding->before ? "raised" : "lowered", metric_name(inner),
                 before.text, after.text, finding->confirmation.p);
        inner_commit_view(doc, inner->map, culprit);
        g_autofree char *fixes =
            metric_is_regression(inner, finding) && !inner_is_dropped(inner->map, culprit)
                ? fixes_line(inner->map, culprit)
                : NULL;
        if (fixes)
            doc_verbatim(doc, "", fixes);
    } else if (finding->status == LEVEL_NO_CHANGE) {
        doc_line(
            doc, INK_PLAIN,
            "This move alone does not explain the change: it makes a difference of at most %s.",
            part_of(inner, level_finding_excluded(finding), finding->before).text);
    } else {
        doc_line(doc, INK_WARN, "Undecided: %s.", why_undecided(inner, finding));
        if (finding->status == LEVEL_HIDDEN || finding->status == LEVEL_BLURRED)
            add_suspects(doc, inner, finding);
    }
    doc_line(doc, INK_PLAIN, "Searched %s of it with %s.",
             plural(graph_candidates(search->graph), "commit").text,
             plural(search_runs(search), "run").text);
    if (!inner->is_finished)
        add_way_on(doc, inner);
}

static void add_submodules(Document *doc, const MetricAnswer *answer)
{
    for (size_t i = 0; i < answer->inner->len; i++) {
        if (!metric_has_inner_at(answer, i))
            continue;
        inner_heading_view(doc, json_array_get(answer->begun, i));
        if (answer->inner->pdata[i])
            add_inner(doc, answer, answer->inner->pdata[i]);
    }
}

static void add_revert(Document *doc, const MetricAnswer *answer, const LevelFinding *finding)
{
    static const char *const findings[REVERSAL_DOES_NOT_APPLY + 1] = {
        [REVERSAL_CURES] = "takes the change back",
        [REVERSAL_HELPS] = "takes a part of the change back",
        [REVERSAL_DOES_NOT_CURE] = "does not take the change back"
    };
    const RevertCheck *revert = answer->revert;
    size_t culprit = g_array_index(finding->suspects, LevelSuspect, 0).point;
    revert_view(doc, revert, answer->map->points[culprit].id, "NEW",
                findings[revert_outcome(revert)]);
    if (revert && revert->state && reversal_runs(revert->strategy).blocks)
        doc_line(doc, INK_PLAIN,
                 "NEW has %s, and %s with the revert, in %s of runs in a random order.",
                 amount(answer, reversal_level(revert->strategy, REVERSAL_NEW)).text,
                 amount(answer, reversal_level(revert->strategy, REVERSAL_REVERTED)).text,
                 plural(reversal_runs(revert->strategy).blocks, "block").text);
    if (revert_outcome(revert) == REVERSAL_UNFINISHED)
        search_resume_view(doc, answer->report, answer->search->common->search->options.max_runs);
}

static void add_outlook(Document *doc, const MetricAnswer *answer)
{
    if (metric_has_outlook(answer)) {
        uint64_t runs = metric_runs_needed(answer);
        const Search *search = answer->search->common->search;
        likeliest_range_view(doc, answer->map, metric_likeliest_range(answer));
        if (runs)
            runs_needed_view(doc, runs, search_seconds_for(search, runs));
    }
    if (!answer->is_finished || metric_walks_on(answer)) {
        add_way_on(doc, answer);
        doc_gap(doc);
    }
}

static void add_bisection(Document *doc, const MetricAnswer *answer)
{
    const LevelFinding *finding = metric_finding(answer, 0);
    if (metric_culprit(answer) != NO_POINT) {
        add_culprit(doc, answer, finding);
        add_submodules(doc, answer);
        if (answer->has_revert)
            add_revert(doc, answer, finding);
    } else if (finding->status == LEVEL_NO_CHANGE && !metric_walks_on(answer) && !answer->stale) {
        add_no_change(doc, answer, finding);
    } else {
        doc_verdict(doc, INK_WARN, "undecided");
        doc_headline(doc, INK_WARN, "Undecided on %s: %s.", metric_name(answer),
                     why_undecided(answer, finding));
        add_outlook(doc, answer);
        add_ends(doc, answer);
        add_stray(doc, answer, finding);
        if (finding->status == LEVEL_GRADUAL)
            point_to_transitions(doc, answer, INK_PLAIN, "The search found no large step.");
        else if (finding->suspects->len && !answer->stale)
            add_suspects(doc, answer, finding);
    }
}

static void add_step_row(Document *doc, const MetricAnswer *answer, const LevelFinding *finding)
{
    const MapPoint *newer = &answer->map->points[finding->newer];
    double share = metric_share(answer, finding), delta = finding->after - finding->before;
    if (finding->status == LEVEL_FOUND)
        doc_cells(doc, "{%s}", label(answer, finding->newer).text);
    else
        doc_cells(doc, "{%s..%s}", label(answer, finding->older).text,
                  label(answer, finding->newer).text);
    doc_number_cell(doc, finding->before, "%s", amount(answer, finding->before).text);
    doc_number_cell(doc, finding->after, "%s", amount(answer, finding->after).text);
    doc_number_cell(doc, delta, "%s", change(answer, finding->before, finding->after).text);
    doc_number_cell(doc, share, "%.0f%%", 100 * share);
    if (finding->status == LEVEL_FOUND)
        doc_cell(doc, metric_is_regression(answer, finding) ? INK_BAD : INK_GOOD, "%s",
                 newer->subject);
    else
        doc_cell(doc, INK_WARN, "%s: %s",
                 plural(finding->newer - finding->older, doc_noun(doc)).text,
                 why_undecided(answer, finding));
}

static void add_step_actions(Document *doc, const MetricAnswer *answer)
{
    for (size_t i = 0; i < answer->findings->len; i++) {
        const LevelFinding *finding = metric_finding(answer, i);
        if (finding->status != LEVEL_FOUND)
            continue;
        doc_subheading(doc, INK_BOLD, "{%s}  %s", label(answer, finding->newer).text,
                       change(answer, finding->before, finding->after).text);
        culprit_actions_view_brief(doc, &answer->actions[i]);
    }
}

static void add_transitions(Document *doc, const MetricAnswer *answer)
{
    size_t located = 0, count = answer->findings->len;
    for (size_t i = 0; i < count; i++)
        located += metric_finding(answer, i)->status == LEVEL_FOUND;
    doc_verdict(doc, answer->all_located ? INK_PLAIN : INK_WARN,
                answer->all_located ? "all located" : "incomplete");
    doc_headline(
        doc, INK_BOLD, "%s of %s located%s.", plural(located, "step").text, metric_name(answer),
        count > located
            ? figure(", and %s with no commit to name", plural(count - located, "range").text).text
            : "");
    add_outlook(doc, answer);
    add_ends(doc, answer);
    double most = fmax(fmax(-answer->whole.low, answer->whole.high), answer->largest_left);
    if (!count && answer->whole.low < answer->whole.high)
        doc_line(doc, INK_PLAIN, "It has no lasting change of over %s.",
                 part_of(answer, most, answer->ends[0]).text);
    if (count && answer->largest_left > 0)
        doc_line(doc, INK_PLAIN,
                 "No stretch between the steps changes by more than %s from end to end.",
                 part_of(answer, answer->largest_left, answer->ends[0]).text);
    if (answer->is_creep)
        doc_line(doc, INK_WARN, "That is a slow creep: no one commit makes a quarter of it.");
    doc_section(doc, "Steps", "Largest first.");
    doc_table(doc, "steps", 0, "commit|#before|#after|#change|#of the whole|&subject");
    for (size_t i = 0; i < count; i++)
        add_step_row(doc, answer, metric_finding(answer, i));
    add_step_actions(doc, answer);
}

static void add_losses(Document *doc, const MetricAnswer *answer)
{
    const LevelLosses *losses = &answer->losses;
    const Counts *counts = losses->counts;
    if (!losses->is_significant)
        return;
    doc_gap(doc);
    doc_line(doc, INK_WARN,
             "How often a run gives no value changes: %" PRIu64 " in %" PRIu64
             " up to {%s}, and %" PRIu64 " in %" PRIu64
             " from {%s} on (p = %.2g). The values that are left may hide a change.",
             counts[0].failed, counts_total(counts[0]), label(answer, losses->older).text,
             counts[1].failed, counts_total(counts[1]), label(answer, losses->newer).text,
             losses->p);
    if (answer->lacking.failed)
        doc_line(
            doc, INK_PLAIN,
            "Without --metric, `bisector bisect` finds the commit that changed the failure rate.");
}

static void add_noise(Document *doc, const MetricAnswer *answer)
{
    static const char *const rigs[RIG_KINDS] = { [RIG_BURSTS] = "the number has spells of its own",
                                                 [RIG_DRIFTS] = "the number drifts",
                                                 [RIG_FLASHES] =
                                                     "the number differs from flash to flash" };
    const LevelStrategy *strategy = answer->search->strategy;
    if (answer->noise > 0)
        doc_line(doc, INK_PLAIN, "One run has a noise of %s.",
                 part_of(answer, answer->noise, answer->ends[0]).text);
    else if (!isnan(answer->ends[0] + answer->ends[1]))
        doc_line(doc, INK_PLAIN, "The number is exact: no commit gave two different values.");
    if (answer->layout > 0)
        doc_line(doc, INK_PLAIN,
                 "Each commit's build also has an offset of its own, of about %s, as code layout "
                 "gives. More runs do not average that out.",
                 part_of(answer, answer->layout, answer->ends[0]).text);
    if (answer->rig != RIG_CALM)
        doc_line(doc, INK_WARN, "The rig is not steady: %s.", rigs[answer->rig]);
    if (strategy->only_clean)
        doc_line(doc, INK_WARN,
                 "Clean and incremental builds seemed to disagree, so only clean ones counted.");
    rebuild_view(doc, strategy->context.search->rebuild,
                 !answer->stale && (!answer->findings->len ||
                                    metric_finding(answer, 0)->status == LEVEL_NO_CHANGE));
}

static void add_effort(Document *doc, const MetricAnswer *answer)
{
    const Search *search = answer->search->common->search;
    search_effort_view(doc, search);
    if (answer->earlier_runs)
        doc_line(doc, INK_PLAIN, "%s from the store also counted; --no-reuse ignores them.",
                 plural(answer->earlier_runs, "earlier run").text);
    if (answer->search->strategy->earlier.use == EARLIER_DROPPED)
        doc_line(doc, INK_PLAIN,
                 "Earlier runs from the store were set aside, so this rests on fresh ones alone.");
    add_noise(doc, answer);
    if (answer->lacking.failed)
        doc_line(doc, INK_WARN, "%s failed, and so gave no value.",
                 plural(answer->lacking.failed, "run").text);
    if (answer->lacking.missing)
        doc_line(doc, INK_WARN, "%s gave no value of %s: %s.",
                 plural(answer->lacking.missing, "run").text, metric_name(answer),
                 answer->search->why_missing);
    if (search->readings[READING_LAB_FAULT])
        doc_line(doc, INK_PLAIN, "%s gave no value.",
                 plural(search->readings[READING_LAB_FAULT], "lab fault").text);
    const json_t *walk = answer->search->walk;
    if (walk)
        doc_line(doc, INK_PLAIN, "Walked back %s, to {%s}%s.",
                 plural(json_get_int(walk, "distance"), "commit").text,
                 label(answer, search->graph->old_end).text,
                 json_get_bool(walk, "last") ? ", which is the first in this clone" : "");
    if (answer->search->common->other_runs)
        doc_line(doc, INK_PLAIN, "Shorter ranges, submodules or a revert took %s more.",
                 plural(answer->search->common->other_runs, "run").text);
}

/* Several changes have no room for their names. */
static void flag_changes(const Chart *chart, const MetricAnswer *answer)
{
    size_t culprit = metric_culprit(answer);
    if (culprit != NO_POINT)
        chart_flag(chart, (double)culprit + 0.5, label(answer, culprit).text);
    for (size_t i = 0; answer->every_step && i < answer->findings->len; i++) {
        const LevelFinding *finding = metric_finding(answer, i);
        if (finding->status == LEVEL_FOUND)
            chart_flag(chart, (double)g_array_index(finding->suspects, LevelSuspect, 0).point + 0.5,
                       "");
    }
}

/* From the lowest level up, since a change is often small beside the number. */
static void draw_levels(Document *doc, const MetricAnswer *answer)
{
    const MeasuredCommit *commits = (const void *)answer->commits->data;
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < answer->commits->len; i++) {
        lowest = fmin(lowest, commits[i].level);
        highest = fmax(highest, commits[i].level);
    }
    if (!(highest > lowest && isfinite(highest - lowest)))
        return;
    Chart chart = { doc, CHART_HEIGHT, (double)answer->map->graph.n_points, 1.2 };
    doc_section(doc, "Along the commits", NULL);
    chart_begin(&chart, "Level at each commit tested", NULL);
    chart_grid_line(&chart, 0.1, amount(answer, lowest).text);
    chart_grid_line(&chart, 1.1, amount(answer, highest).text);
    flag_changes(&chart, answer);
    for (size_t i = 0; i < MIN(answer->commits->len, COMMITS_ON_PAGE); i++) {
        double height = (commits[i].level - lowest) / (highest - lowest);
        chart_group(&chart, NULL, "%s %s", label(answer, commits[i].point).text,
                    amount(answer, commits[i].level).text);
        if (isnan(height))
            chart_sign(&chart, "cross", (double)commits[i].point + 0.5, 0, "×");
        else
            chart_dot(&chart, "solid", (double)commits[i].point + 0.5, 0.1 + height);
        chart_group_end(&chart);
    }
    chart_end(&chart, label(answer, 0).text, label(answer, answer->map->graph.new_end).text,
              "solid=measured level|cross=no value");
}

static void add_tested(Document *doc, const MetricAnswer *answer)
{
    doc_table(doc, "tested", 0, "commit|subject|#level|#values|#failed runs");
    doc_table_title(doc, "Commits tested", "Oldest first.");
    for (size_t i = 0; i < MIN(answer->commits->len, COMMITS_ON_PAGE); i++) {
        MeasuredCommit commit = g_array_index(answer->commits, MeasuredCommit, i);
        const MapPoint *point = &answer->map->points[commit.point];
        doc_commit_cells(doc, INK_PLAIN, point->id, point->subject);
        doc_number_cell(doc, commit.level, "%s", amount(answer, commit.level).text);
        doc_cells(doc, "%zu|%" PRIu64, commit.values, commit.lacking.failed);
    }
    doc_left_out(doc, answer->commits->len, COMMITS_ON_PAGE, "commits");
}

void metric_search_view(Document *doc, const void *data)
{
    const MetricAnswer *answer = data;
    doc_name_points(doc, answer->map->has_versions);
    doc_source(doc, answer->every_step ? "transitions" : "bisect", answer->report->path);
    if (answer->every_step)
        add_transitions(doc, answer);
    else
        add_bisection(doc, answer);
    stale_doubt_view(doc, answer->stale);
    add_losses(doc, answer);
    if (doc_is_page(doc))
        draw_levels(doc, answer);
    log_excerpt_view(doc, "A run that gave no value", &answer->obstacle_log);
    failed_builds_view(doc, answer->failed_builds, &answer->obstacle_log);
    patch_notes_view(doc, answer->patches);
    add_effort(doc, answer);
    if (doc_is_page(doc))
        add_tested(doc, answer);
    hunks_offer_view(doc, answer->offer);
}
