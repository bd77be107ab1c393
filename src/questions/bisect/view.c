#include "src/questions/bisect/view.h"

#include "reports/render/text_breakdown.h"
#include "src/base/text.h"

#include <math.h>

enum { SUSPECTS_SHOWN = 10, PATHS_SHOWN = 5 };

static const char UNTRACKED_ADVICE[] =
    "A private worktree lacks your untracked files: steps find them in $BISECT_ORIGINAL_DIR.";

static double percent(const json_t *object, const char *key)
{
    return 100 * json_get_number(object, key);
}

/* Rounded down, so that it never claims certainty. */
static double chance(const json_t *object, const char *key)
{
    return MIN(floor(10 * percent(object, key) + 1e-6), 999) / 10;
}

static void add_rate_row(Table *table, const char *name, const json_t *side)
{
    json_int_t failed = json_get_int(side, "failed");
    json_int_t passed = json_get_int(side, "passed");
    table_cell(table, INK_PLAIN, "%s", name);
    table_cell(table, INK_PLAIN, "%lld", passed);
    table_cell(table, INK_PLAIN, "%lld", failed);
    if (failed + passed)
        table_cell(table, INK_BOLD, "%.1f%%", percent(side, "rate"));
    else
        table_cell(table, INK_PLAIN, "-");
    table_cell(table, INK_PLAIN, "%.1f%% to %.1f%%", percent(side, "low"), percent(side, "high"));
}

static void add_rates(const json_t *answer, const char *first, const char *second, Page *page)
{
    g_autoptr(Table) table = table_new("lrrrr");
    g_autofree char *heading = g_strdup_printf("commits|passed|failed|failure rate|%g%% interval",
                                               percent(answer, "confidence"));
    table_heading(table, heading);
    const char *keys[] = { first, second };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *side = json_object_get(answer, keys[i]);
        g_autofree char *split = g_strdup_printf("%s %.12s", i ? "with" : "without",
                                                 text_in(json_object_get(answer, "best"), "id"));
        add_rate_row(table, json_get_text_or(side, "name", split), side);
    }
    page_add(page, INK_PLAIN, "\n");
    page_table(page, table);
}

static void add_details(const json_t *commit, Page *page)
{
    const json_t *paths = json_object_get(commit, "paths");
    size_t shown = MIN(json_array_size(paths), PATHS_SHOWN);
    json_int_t others = json_get_int(commit, "path_count") - (json_int_t)shown;
    if (json_get_text(commit, "author"))
        page_line(page, INK_PLAIN, "  %s", text_in(commit, "author"));
    for (size_t i = 0; i < shown; i++)
        if (json_is_string(json_array_get(paths, i)))
            page_line(page, INK_PLAIN, "  changes %s", json_string_value(json_array_get(paths, i)));
    if (others > 0)
        page_line(page, INK_PLAIN, "  and %lld more file%s", others, plural_s(others));
}

static json_int_t count_in(const json_t *answer, const char *row, const char *outcome)
{
    return json_get_int(json_object_get(answer, row), outcome);
}

static bool has_runs(const json_t *side)
{
    return json_get_int(side, "passed") + json_get_int(side, "failed") > 0;
}

/* A noisy side may hide a second change, which the search has no need to find. */
static void add_unchecked_ends(const json_t *answer, Page *page)
{
    bool is_noisy =
        (count_in(answer, "before", "passed") && count_in(answer, "before", "failed")) ||
        (count_in(answer, "after", "passed") && count_in(answer, "after", "failed"));
    int ends_run =
        has_runs(json_object_get(answer, "old")) + has_runs(json_object_get(answer, "new"));
    if (ends_run < (is_noisy ? 2 : 1))
        page_add(
            page, INK_PLAIN,
            "Not both ends were run. To look for a second change, add --resume --check-ends.\n");
}

static void add_culprit(const json_t *answer, Page *page)
{
    const json_t *best = json_object_get(answer, "best");
    bool is_fix = text_is(answer, "direction", "fix");
    page_line(page, is_fix ? INK_GOOD : INK_BAD, "%s %s the failure rate (probability %.1f%%)",
              text_in(best, "id"), is_fix ? "lowered" : "raised", chance(answer, "probability"));
    page_line(page, INK_BOLD, "  %s", text_in(best, "subject"));
    add_details(best, page);
    add_rates(answer, "before", "after", page);
    page_line(page, INK_PLAIN, "Fisher's exact test: p = %.2g, or %.2g corrected for the search.",
              json_get_number(answer, "p"), json_get_number(answer, "p_adjusted"));
    if (!json_get_bool(answer, "unexplained")) {
        add_unchecked_ends(answer, page);
        return;
    }
    page_add(page, INK_WARN,
             "\nThe ends are not fully explained: the rate also changes at another commit.\n"
             "Bisect the ranges on either side of this one to find it.\n");
    add_rates(answer, "old", "new", page);
}

static void add_no_change(const json_t *answer, Page *page)
{
    page_line(
        page, INK_BOLD,
        "No change found: the ends' failure rates differ by less than %.1f percentage points.",
        ceil(10 * percent(answer, "excluded_change")) / 10);
    add_rates(answer, "old", "new", page);
    if (!json_get_int(json_object_get(answer, "before"), "passed") &&
        !json_get_int(json_object_get(answer, "after"), "passed"))
        page_add(page, INK_WARN, "No run passed at any commit: check the test itself.\n%s\n",
                 UNTRACKED_ADVICE);
}

static void add_suspects(const json_t *answer, size_t most, Page *page)
{
    const json_t *suspects = json_object_get(answer, "suspect_commits");
    size_t count = json_array_size(json_object_get(answer, "suspects"));
    g_autoptr(Table) table = table_new("lrl");
    table_heading(table, "suspect|probability|subject");
    for (size_t i = 0; i < MIN(count, most); i++) {
        const json_t *suspect = json_array_get(suspects, i);
        table_cell(table, INK_PLAIN, "%.12s", text_in(suspect, "id"));
        table_cell(table, INK_PLAIN, "%.1f%%", chance(suspect, "probability"));
        table_cell(table, INK_PLAIN, "%s", text_in(suspect, "subject"));
    }
    page_add(page, INK_PLAIN, "\n");
    page_table(page, table);
    if (count > most)
        page_line(page, INK_PLAIN, "and %zu more, which --format json lists", count - most);
}

static void add_stretches(const json_t *answer, Page *page)
{
    const json_t *stretches = json_object_get(answer, "stretches");
    g_autoptr(Table) table = table_new("llrr");
    table_heading(table, "from|to|commits|probability");
    for (size_t i = 0; i < MIN(json_array_size(stretches), SUSPECTS_SHOWN); i++) {
        const json_t *stretch = json_array_get(stretches, i);
        const json_t *first = json_object_get(stretch, "first");
        const json_t *last = json_object_get(stretch, "last");
        table_cell(table, INK_PLAIN, "%.12s", text_in(first, "id"));
        table_cell(table, INK_PLAIN, "%.12s", text_in(last, "id"));
        table_cell(table, INK_PLAIN, "%lld",
                   json_get_int(last, "index") - json_get_int(first, "index") + 1);
        table_cell(table, INK_PLAIN, "%.1f%%", chance(stretch, "probability"));
    }
    page_add(page, INK_PLAIN, "\n");
    page_table(page, table);
}

const char *text_bisect_reason(const json_t *answer)
{
    static const char *const reasons[][2] = {
        { "hidden", "commits that cannot be tested hide the culprit" },
        { "ends-untestable", "no change was seen, but an end of the range cannot be tested" },
        { "nothing-testable", "no commit tried could be tested, not even the ends" },
        { "max-runs", "the budget of runs is spent" },
        { "timeout", "time ran out" },
        { "yield", "a step yielded" },
        { "lab-faults", "most recent iterations were lab faults" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        if (text_is(answer, "reason", reasons[i][0]))
            return reasons[i][1];
    return "the search is not finished";
}

static void add_way_on(const json_t *answer, Page *page)
{
    json_int_t needed = json_get_int(answer, "runs_needed");
    double seconds = json_get_number(answer, "rig_seconds_needed");
    g_autofree char *time = format_duration(seconds);
    page_add(page, INK_PLAIN, "\nAbout %lld more run%s needed", needed, plural_s(needed));
    if (seconds > 0)
        page_add(page, INK_PLAIN, " (%s of rig time)", time);
    page_add(page, INK_PLAIN, ".\n");
    g_autofree char *report = shell_join((const char *const[]){ text_in(answer, "report"), NULL });
    page_line(page, INK_PLAIN, "To go on: bisector bisect --resume%s --report %s",
              text_is(answer, "reason", "max-runs") ? " --max-runs inf" : "", report);
}

static void add_set_up_advice(const json_t *answer, Page *page)
{
    if (json_get_text(answer, "case") && !json_is_object(json_object_get(answer, "obstacle_log")))
        page_line(page, INK_PLAIN, "No test case or step matches --case '%s'.",
                  text_in(answer, "case"));
    else
        page_line(page, INK_PLAIN, "%s", UNTRACKED_ADVICE);
}

static void add_undecided(const json_t *answer, Page *page)
{
    bool is_hidden = text_is(answer, "reason", "hidden");
    page_line(page, INK_WARN, "Undecided: %s.", text_bisect_reason(answer));
    if (text_is(answer, "reason", "nothing-testable")) {
        add_set_up_advice(answer, page);
        return;
    }
    if (text_is(answer, "reason", "ends-untestable")) {
        add_rates(answer, "old", "new", page);
        return;
    }
    if (!has_runs(json_object_get(answer, "before")) &&
        !has_runs(json_object_get(answer, "after"))) {
        add_way_on(answer, page); /* every commit is as likely as when it began */
        return;
    }
    bool has_suspects = json_array_size(json_object_get(answer, "suspects")) > 0;
    if (has_suspects && !is_hidden)
        page_line(page, INK_PLAIN,
                  "The chance that the rate changed at all is %.1f%%. If it did, the suspects are:",
                  chance(answer, "change_probability"));
    if (has_suspects)
        add_suspects(answer, is_hidden ? SIZE_MAX : SUSPECTS_SHOWN, page);
    if (!is_hidden && json_array_size(json_object_get(answer, "suspects")) > SUSPECTS_SHOWN &&
        json_array_size(json_object_get(answer, "stretches")))
        add_stretches(answer, page);
    if (!is_hidden && has_runs(json_object_get(answer, "old")) &&
        has_runs(json_object_get(answer, "new")))
        add_rates(answer, "old", "new", page);
    else
        add_rates(answer, "before", "after", page);
    if (!is_hidden)
        add_way_on(answer, page);
}

static void add_log(const char *title, const json_t *log, Page *page)
{
    if (!json_is_object(log))
        return;
    page_add(page, INK_PLAIN, "\n");
    page_line(page, INK_BOLD, "%s, at %.12s: %s %s", title, text_in(log, "commit"),
              text_in(log, "step"), text_in(log, "what"));
    g_auto(GStrv) lines = g_strsplit(text_in(log, "text"), "\n", -1);
    for (char **line = lines; *line && line[1]; line++)
        page_line(page, INK_PLAIN, "  | %s", g_strdelimit(*line, "\t", ' '));
}

static json_int_t count_untestable(const json_t *tested)
{
    json_int_t count = 0;
    for (size_t i = 0; i < json_array_size(tested); i++)
        count += json_get_bool(json_array_get(tested, i), "untestable");
    return count;
}

static void add_count(Page *page, json_int_t count, const char *noun, const char *rest)
{
    if (count)
        page_line(page, INK_PLAIN, "%lld %s%s %s.", count, noun, plural_s(count), rest);
}

void text_bisect_effort(const json_t *answer, Page *page)
{
    json_int_t runs = json_get_int(answer, "runs");
    json_int_t builds = json_get_int(answer, "builds");
    json_int_t candidates = json_get_int(answer, "candidates");
    g_autofree char *time = format_duration(json_get_number(answer, "rig_seconds"));
    page_add(page, INK_PLAIN, "\nSearched %lld commit%s with %lld run%s", candidates,
             plural_s(candidates), runs, plural_s(runs));
    if (builds)
        page_add(page, INK_PLAIN, " and %lld build%s, in %s of rig time", builds, plural_s(builds),
                 time);
    page_add(page, INK_PLAIN, ".\n");
    json_int_t earlier = 0;
    const char *path;
    json_t *count;
    json_object_foreach (json_object_get(answer, "earlier"), path, count)
        earlier += json_integer_value(count);
    add_count(page, earlier, "earlier run", "from the store also counted; --no-reuse ignores them");
    if (json_get_bool(answer, "earlier_distrusted"))
        page_line(page, INK_WARN,
                  "Earlier runs from the store were left out: fresh ones did not bear them out.");
    add_count(page, json_get_int(answer, "set_aside"), "run",
              json_get_text(answer, "match")
                  ? "set aside: a failure without the signature, or no result"
                  : "set aside: no result for the cases followed");
    add_count(page, json_get_int(answer, "lab_faults"), "lab fault", "kept out of the counts");
    add_count(page, count_untestable(json_object_get(answer, "tested")), "commit",
              "could not be tested");
}

void text_bisect_cautions(const json_t *answer, Page *page)
{
    const json_t *cut = json_object_get(answer, "cut");
    const json_t *best_id = json_object_get(json_object_get(answer, "best"), "id");
    text_bad_boards(answer, page);
    if (text_is(answer, "outcome", "culprit") &&
        json_get_bool(json_object_get(answer, "best"), "off_path"))
        page_line(page, INK_WARN, "The culprit changes none of the paths given with --path.");
    if (text_is(answer, "outcome", "no-change") && json_get_bool(answer, "unexplained"))
        page_line(page, INK_WARN,
                  "Between the ends, the rate seems to change and change back, near %.12s. "
                  "`bisector transitions --rates` looks for both changes.",
                  json_string_value(best_id));
    if (json_get_text(answer, "match") && json_get_int(answer, "set_aside") &&
        !count_in(answer, "before", "failed") && !count_in(answer, "after", "failed"))
        page_line(page, INK_WARN, "No failure matched --match '%s': check the signature.",
                  text_in(answer, "match"));
    for (size_t i = 0; i < json_array_size(cut); i++)
        if (json_equal(json_array_get(cut, i), best_id))
            page_line(page, INK_WARN,
                      "This shallow clone ends at %.12s, so the change may lie before it: try `git "
                      "fetch --unshallow`.",
                      json_string_value(best_id));
}

static void add_request(const json_t *answer, const json_t *next, Page *page)
{
    g_autofree char *status = text_bisect_status(answer, NULL, 1);
    page_line(page, INK_PLAIN, "So far: %s; %lld runs made, about %lld to go", status,
              json_get_int(answer, "runs"), json_get_int(answer, "runs_needed"));
    page_line(page, INK_BOLD, "Test next: %s %s", text_in(next, "id"), text_in(next, "subject"));
    page_line(page, INK_PLAIN, "Then: bisector bisect record pass|fail|skip %.12s",
              text_in(next, "id"));
}

void text_bisect(const json_t *answer, Page *page)
{
    const json_t *next = json_object_get(answer, "next");
    if (json_is_object(next) && text_is(answer, "outcome", "undecided")) {
        add_request(answer, next, page);
        return;
    }
    if (text_is(answer, "outcome", "culprit"))
        add_culprit(answer, page);
    else if (text_is(answer, "outcome", "no-change"))
        add_no_change(answer, page);
    else
        add_undecided(answer, page);
    add_log("A failure", json_object_get(answer, "failing_log"), page);
    add_log("What stood in the way", json_object_get(answer, "obstacle_log"), page);
    text_bisect_effort(answer, page);
    text_bisect_cautions(answer, page);
    if (json_is_object(next))
        add_request(answer, next, page);
}
