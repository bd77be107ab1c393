#include "src/questions/transitions/view.h"

#include "src/base/text.h"
#include "src/questions/transitions/outputs/capture.h"

enum { MOST_CHANGES = 10, MOST_ROWS = 30, MOST_MASKS = 10, MOST_STRETCHES = 5, VALUE_LENGTH = 32 };

static size_t count_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_array(value) ? json_array_size(value) : (size_t)json_integer_value(value);
}

static const char *text_at(const json_t *object, const char *key, size_t index)
{
    return json_string_value(json_array_get(json_object_get(object, key), index));
}

static void show_rest(Page *page, size_t count, size_t shown)
{
    if (count > shown)
        page_line(page, INK_PLAIN, "  and %zu more (--format json has all)", count - shown);
}

static void show_diff(Page *page, const json_t *diff)
{
    for (size_t i = 0; i < count_of(diff, "lines"); i++) {
        g_autofree char *line = g_strdelimit(g_strdup(text_at(diff, "lines", i)), "\t", ' ');
        page_line(page, *line == '+' ? INK_GOOD : INK_BAD, "    %s", line);
    }
    size_t omitted = count_of(diff, "omitted");
    if (omitted > 0)
        page_line(page, INK_PLAIN, "    (%zu more line%s)", omitted, plural_s(omitted));
}

static void show_changes(Page *page, const json_t *changes)
{
    for (size_t i = 0; i < MIN(json_array_size(changes), MOST_CHANGES); i++) {
        const json_t *change = json_array_get(changes, i);
        const char *from = json_get_text(change, "from"), *to = json_get_text(change, "to");
        if (g_str_equal(from, to))
            page_line(page, INK_PLAIN, "  %s: still %s", json_get_text(change, "target"), to);
        else
            page_line(page, INK_PLAIN, "  %s: %s -> %s", json_get_text(change, "target"), from, to);
        show_diff(page, json_object_get(change, "diff"));
    }
    show_rest(page, json_array_size(changes), MOST_CHANGES);
}

static char *rate_text(const json_t *counts)
{
    size_t failed = count_of(counts, "failed");
    return g_strdup_printf("%.1f%% (%zu/%zu)", 100 * json_get_number(counts, "rate"), failed,
                           failed + count_of(counts, "passed"));
}

static void show_evidence(Page *page, const json_t *pair)
{
    if (json_object_get(pair, "changes")) {
        show_changes(page, json_object_get(pair, "changes"));
    } else if (json_object_get(pair, "before")) {
        g_autofree char *before = rate_text(json_object_get(pair, "before"));
        g_autofree char *after = rate_text(json_object_get(pair, "after"));
        page_line(page, INK_PLAIN, "  fails %s -> %s; Fisher's p = %.2g, adjusted %.2g", before,
                  after, json_get_number(pair, "p"), json_get_number(pair, "p_adjusted"));
    } else {
        page_line(page, INK_PLAIN, "  one end has no result, so nothing is known here");
    }
}

static void show_pairs(Page *page, const json_t *answer)
{
    size_t i;
    json_t *pair;
    json_array_foreach (json_object_get(answer, "transitions"), i, pair) {
        page_add(page, INK_PLAIN, "\n");
        page_line(page, INK_BOLD, "%.12s -> %.12s  %s", json_get_text(pair, "older"),
                  json_get_text(pair, "newer"), json_get_text(pair, "subject"));
        if (json_object_get(pair, "merged_by"))
            page_line(page, INK_PLAIN, "  on the branch that %.12s merged",
                      json_get_text(pair, "merged_by"));
        show_evidence(page, pair);
    }
    json_array_foreach (json_object_get(answer, "unlocated"), i, pair) {
        size_t suspects = count_of(pair, "between") + 1;
        page_add(page, INK_PLAIN, "\n");
        page_line(page, INK_WARN, "Not located, in the %zu commit%s of %.12s..%.12s", suspects,
                  plural_s(suspects), json_get_text(pair, "older"), json_get_text(pair, "newer"));
        show_evidence(page, pair);
    }
}

/* Says how to look inside the merges that were named. */
static void show_merges(Page *page, const json_t *answer)
{
    const json_t *pairs = json_object_get(answer, "transitions");
    for (size_t i = 0; i < json_array_size(pairs) && !json_get_bool(answer, "descend"); i++) {
        if (!json_get_bool(json_array_get(pairs, i), "is_merge"))
            continue;
        const char *merge = json_get_text(json_array_get(pairs, i), "newer");
        page_add(page, INK_PLAIN,
                 "\nOnly first parents were followed, so a merge such as %.12s stands for its "
                 "whole branch.\n",
                 merge);
        if (g_str_equal(json_get_text(answer, "compared"), "rates"))
            page_line(page, INK_PLAIN, "To look inside: bisector bisect %.12s^1 %.12s", merge,
                      merge);
        else
            page_line(page, INK_PLAIN, "To look inside, run again with --descend.");
        return;
    }
}

static void show_problem(Page *page, const char *name, const json_t *problem)
{
    if (g_str_equal(json_get_text(problem, "reason"), "too large")) {
        page_line(page, INK_WARN, "%s printed more than the limit of %d MiB at %.12s", name,
                  OUTPUT_LIMIT_MIB, json_get_text(problem, "commit"));
        return;
    }
    page_line(page, INK_WARN, "%s is unstable: two runs of %.12s differ", name,
              json_get_text(problem, "commit"));
    if (g_strcmp0(text_at(problem, "boards", 0), text_at(problem, "boards", 1)) != 0)
        page_line(page, INK_PLAIN, "  on the boards %s and %s", text_at(problem, "boards", 0),
                  text_at(problem, "boards", 1));
    if (!g_str_equal(text_at(problem, "states", 0), text_at(problem, "states", 1)))
        page_line(page, INK_PLAIN, "  %s, then %s", text_at(problem, "states", 0),
                  text_at(problem, "states", 1));
    const json_t *diff = json_object_get(problem, "diff");
    show_diff(page, diff);
    if (json_get_int(diff, "removed") > 0 && json_get_int(diff, "added") == 0)
        page_line(page, INK_PLAIN,
                  "  If those lines come from a build, make that a `build` step with --steps.");
}

static void show_problems(Page *page, const json_t *targets)
{
    size_t count = 0;
    bool any_unstable = false;
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const json_t *target = json_array_get(targets, i);
        any_unstable |= json_object_get(json_object_get(target, "problem"), "states") != NULL;
        if (!json_object_get(target, "problem") || count++ >= MOST_CHANGES)
            continue;
        page_add(page, INK_PLAIN, "\n");
        show_problem(page, json_get_text(target, "name"), json_object_get(target, "problem"));
    }
    show_rest(page, count, MOST_CHANGES);
    if (any_unstable)
        page_line(page, INK_PLAIN,
                  "%s not searched. Hide noise with --resume --mask REGEX; for a "
                  "test that fails at random, use --rates.",
                  count == 1 ? "It was" : "They were");
}

static void show_targets(Page *page, const json_t *targets)
{
    g_autoptr(Table) table = table_new("lllr");
    table_heading(table, "Target|Oldest|Newest|Transitions");
    size_t n_targets = 0, shown = 0;
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const json_t *target = json_array_get(targets, i);
        size_t count = count_of(target, "transitions");
        if (json_object_get(target, "problem"))
            continue;
        n_targets++;
        if (shown == MOST_ROWS || (json_array_size(targets) > MOST_ROWS && count == 0))
            continue;
        shown++;
        table_cell(table, INK_PLAIN, "%s", json_get_text(target, "name"));
        table_cell(table, INK_PLAIN, "%s",
                   json_get_text(json_object_get(target, "oldest"), "state"));
        table_cell(table, INK_PLAIN, "%s",
                   json_get_text(json_object_get(target, "newest"), "state"));
        table_cell(table, INK_PLAIN, "%zu", count);
    }
    if (shown == 0)
        return;
    page_add(page, INK_PLAIN, "\n");
    page_table(page, table);
    show_rest(page, n_targets, shown);
}

static void show_rate_table(Page *page, const json_t *rows, const char *heading)
{
    if (json_array_size(rows) == 0)
        return;
    g_autoptr(Table) table = table_new("lrl");
    table_heading(table, heading);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *rate = rate_text(row);
        if (json_object_get(row, "name"))
            table_cell(table, INK_PLAIN, "%s%s%s", json_get_text(row, "name"),
                       json_get_bool(row, "fails_more") ? " (fails more than the others)" : "",
                       json_get_bool(row, "retired") ? " (retired)" : "");
        else
            table_cell(table, INK_PLAIN, "%.12s to %.12s (%zu)", json_get_text(row, "first"),
                       json_get_text(row, "last"), count_of(row, "commits"));
        table_cell(table, INK_PLAIN, "%s", rate);
        table_cell(table, INK_PLAIN, "%.1f to %.1f%%", 100 * json_get_number(row, "low"),
                   100 * json_get_number(row, "high"));
    }
    page_add(page, INK_PLAIN, "\n");
    page_table(page, table);
}

static void show_mask(Page *page, const json_t *mask)
{
    const char *kind = json_get_text(mask, "kind"), *value = text_at(mask, "values", 0);
    if (json_object_get(mask, "pattern"))
        page_line(page, INK_PLAIN, "  --mask %s%s", json_get_text(mask, "pattern"),
                  json_get_bool(mask, "matched") ? "" : " (matched nothing)");
    else if (json_object_get(mask, "line"))
        page_line(page, INK_PLAIN, "  %s \"%.*s%s\" in: %s", kind, VALUE_LENGTH, value,
                  strlen(value) > VALUE_LENGTH ? "..." : "", json_get_text(mask, "line"));
    else
        page_line(page, INK_PLAIN, "  %s", kind);
}

static void show_masks(Page *page, const json_t *masks)
{
    if (json_array_size(masks) > 0)
        page_add(page, INK_PLAIN, "\nMasked:\n");
    for (size_t i = 0; i < MIN(json_array_size(masks), MOST_MASKS); i++)
        show_mask(page, json_array_get(masks, i));
    show_rest(page, json_array_size(masks), MOST_MASKS);
}

static int compare_stretches(const void *a, const void *b)
{
    size_t first = count_of(*(json_t *const *)a, "between");
    size_t second = count_of(*(json_t *const *)b, "between");
    return (first < second) - (first > second);
}

static void show_inferred(Page *page, const json_t *inferred)
{
    g_autoptr(GPtrArray) longest = g_ptr_array_new();
    size_t commits = 0;
    for (size_t i = 0; i < json_array_size(inferred); i++) {
        g_ptr_array_add(longest, json_array_get(inferred, i));
        commits += count_of(json_array_get(inferred, i), "between");
    }
    if (commits == 0)
        return;
    g_ptr_array_sort(longest, compare_stretches);
    page_add(page, INK_PLAIN,
             "\nOnly inferred, between ends that agree: %zu commit%s. A change that was undone "
             "could\nhide there; --sample N or --all looks.\n",
             commits, plural_s(commits));
    for (size_t i = 0; i < MIN(longest->len, MOST_STRETCHES); i++)
        page_line(page, INK_PLAIN, "  %zu between %.12s and %.12s",
                  count_of(longest->pdata[i], "between"), json_get_text(longest->pdata[i], "older"),
                  json_get_text(longest->pdata[i], "newer"));
    show_rest(page, longest->len, MOST_STRETCHES);
}

static void show_cost(Page *page, const json_t *answer)
{
    const json_t *timings = json_object_get(answer, "timings");
    g_autofree char *elapsed = format_duration(json_get_number(timings, "elapsed"));
    g_autofree char *mean = format_duration(json_get_number(timings, "mean_per_build"));
    size_t builds = count_of(answer, "builds"), runs = count_of(answer, "runs");
    size_t visited = count_of(answer, "visited");
    page_add(page, INK_PLAIN,
             "\nVisited %zu commit%s: %zu build%s and %zu run%s in %s, %s a build.\n", visited,
             plural_s(visited), builds, plural_s(builds), runs, plural_s(runs), elapsed, mean);
    if (json_get_bool(answer, "finished"))
        return;
    g_autofree char *command = shell_join((const char *[]){
        "bisector", "transitions", "--resume", "--report", json_get_text(answer, "report"), NULL });
    page_line(page, INK_WARN, "The search is unfinished. To go on: %s%s", command,
              json_get_bool(answer, "out_of_runs") ? " --max-runs N" : "");
}

static void show_headline(Page *page, const json_t *answer)
{
    const char *compared = json_get_text(answer, "compared");
    bool is_rates = g_str_equal(compared, "rates"), is_output = g_str_equal(compared, "output");
    bool complete = json_get_bool(answer, "all_located");
    size_t count = count_of(answer, "transitions");
    g_autofree char *number = count ? g_strdup_printf("%zu", count) : g_strdup("No");
    page_line(page, complete ? INK_BOLD : INK_WARN,
              "%s change%s of %s%s %s from %.12s to %.12s (%zu commits)%s", number,
              count ? plural_s(count) : "", is_rates || is_output ? "" : "build ",
              is_rates ? "failure rate" : compared, complete ? "found" : "located",
              json_get_text(answer, "old"), json_get_text(answer, "new"),
              count_of(answer, "commits"), complete ? "" : "; the answer is incomplete");
}

void text_transitions(const json_t *answer, Page *page)
{
    show_headline(page, answer);
    if (json_get_bool(answer, "nothing_builds"))
        page_line(page, INK_WARN, "No commit visited builds. To see why: bisector report --log 1");
    show_pairs(page, answer);
    show_problems(page, json_object_get(answer, "targets"));
    show_targets(page, json_object_get(answer, "targets"));
    show_rate_table(page, json_object_get(answer, "levels"), "Commits|Failures|Interval");
    show_rate_table(page, json_object_get(answer, "boards"), "Board|Failures|Interval");
    text_transitions_limits(answer, page);
    show_cost(page, answer);
}

void text_transitions_headline(const json_t *answer, Page *page)
{
    show_headline(page, answer);
}

void text_transitions_cost(const json_t *answer, Page *page)
{
    show_cost(page, answer);
}

void text_transitions_problems(const json_t *answer, Page *page)
{
    show_problems(page, json_object_get(answer, "targets"));
}

void text_transitions_limits(const json_t *answer, Page *page)
{
    show_masks(page, json_object_get(answer, "masks"));
    show_inferred(page, json_object_get(answer, "inferred"));
    show_merges(page, answer);
}
