#include "src/questions/shared/comparison_view.h"

#include "reports/render/chart.h"
#include "src/model/map.h"
#include "src/questions/shared/comparison_rerun.h"
#include "src/questions/shared/metrics_view.h"

#include <inttypes.h>
#include <math.h>

enum { DRAWN_CASES = 1000, LISTED_CASES = 5000, SMALL_SUITE = 30 };

static const struct {
    const char *words;
    Ink ink;
} CHANGES[CHANGE_COUNT] = {
    [CHANGE_REGRESSION] = { "regression", INK_BAD },
    [CHANGE_BROKEN] = { "only errors now", INK_BAD },
    [CHANGE_IMPROVEMENT] = { "improvement", INK_GOOD },
    [CHANGE_NOT_SIGNIFICANT] = { "not significant", INK_PLAIN },
    [CHANGE_ONLY_NEW] = { "only in new", INK_WARN },
    [CHANGE_ONLY_OLD] = { "only in old", INK_WARN },
    [CHANGE_UNTESTED] = { "not compared", INK_WARN },
    [CHANGE_LESS_TESTABLE] = { "more often untestable", INK_WARN },
};

/* The share of its results that are failures or errors, if the old side has no results; else 0. */
static double new_case_failures(const ComparedCase *item)
{
    const uint64_t *new = item->pair->counts[SIDE_NEW];
    uint64_t wrong = new[OUTCOME_FAILED] + new[OUTCOME_ERROR];
    if (!wrong || counts_total(pair_errors(item->pair, SIDE_OLD)))
        return 0;
    return (double)wrong / (double)(wrong + new[OUTCOME_PASSED]);
}

NewFailures comparison_new_failures(const Comparison *comparison)
{
    NewFailures found = { 0 };
    double highest = 0;
    for (const ComparedCase *item = comparison->cases;
         item < comparison->cases + comparison->n_cases; item++) {
        double share = new_case_failures(item);
        const uint64_t *new = item->pair->counts[SIDE_NEW];
        found.count += share > 0;
        if (share <= highest)
            continue;
        highest = share;
        found.worst = item->pair->name;
        found.counts = (Counts){ .failed = new[OUTCOME_FAILED] + new[OUTCOME_ERROR],
                                 .passed = new[OUTCOME_PASSED] };
    }
    return found;
}

static void add_side(Document *doc, const char *label, const Sample *sample)
{
    doc_line(doc, INK_PLAIN, "%s: %s (%s", label, sample->name,
             plural(sample->iterations, "iteration").text);
    if (sample->unjudged)
        doc_add(doc, INK_PLAIN, ", %" PRIu64 " with no verdict", sample->unjudged);
    if (sample->commits->len == 1)
        doc_add(doc, INK_PLAIN, ", commit {%s}", point_label(sample->commits->pdata[0]).text);
    else if (sample->commits->len)
        doc_add(doc, INK_PLAIN, ", from %u commits", sample->commits->len);
    doc_add(doc, INK_PLAIN, "%s)", sample->dirty ? ", with uncommitted changes" : "");
}

/* "3/40". A page adds the rate. */
static void add_fraction(Document *doc, Counts counts)
{
    if (!doc_is_page(doc)) {
        doc_cells(doc, "%" PRIu64 "/%" PRIu64, counts.failed, counts_total(counts));
        return;
    }
    Rate rate = { counts, .rate = counts_total(counts) ? counts_rate(counts) : NAN };
    doc_number_cell(doc, rate.rate, "%s ", rate_fraction(rate).text);
    doc_add(doc, INK_NOTE, "%s", counts_total(counts) ? percent(rate.rate).text : "");
}

static void add_one_sided(Document *doc, const Comparison *comparison, Side side)
{
    doc_table(doc, "one-sided", 0, "testcase|#failed|#error|#skipped|#undecided");
    doc_table_title(doc, figure("Only in %s", side_name(side)).text, NULL);
    for (size_t i = comparison->n_shared; i < comparison->n_cases; i++) {
        const Pair *pair = comparison->cases[i].pair;
        if (!pair->present[side])
            continue;
        doc_cells(doc, "%s", pair->name);
        add_fraction(doc, pair_counts(pair, side));
        for (Outcome outcome = OUTCOME_ERROR; outcome < OUTCOME_COUNT; outcome++)
            doc_count_cell(doc, INK_PLAIN, pair->counts[side][outcome]);
    }
}

/* Cases that both sides list, but whose passes and failures on one side have no counterpart. */
static void add_untested(Document *doc, const Comparison *comparison)
{
    doc_table(doc, "untested", 0, "testcase|#old|#new");
    doc_table_title(doc, "Not compared, for lack of passes or failures on both sides", NULL);
    for (size_t i = 0; i < comparison->n_shared; i++) {
        const ComparedCase *item = &comparison->cases[i];
        Counts old = pair_counts(item->pair, SIDE_OLD), new = pair_counts(item->pair, SIDE_NEW);
        if (item->change != CHANGE_UNTESTED || !counts_total(counts_add(old, new)))
            continue;
        doc_cells(doc, "%s", item->pair->name);
        add_fraction(doc, old);
        add_fraction(doc, new);
    }
}

static bool is_worth_showing(const ComparedCase *check)
{
    Counts old = pair_counts(check->pair, SIDE_OLD), new = pair_counts(check->pair, SIDE_NEW);
    if (check->pair->measure == MEASURE_BAD_ITERATIONS)
        return change_is_significant(check->change);
    return check->pair->measure != MEASURE_ERRORS || old.failed != new.failed ||
           counts_rate(old) != counts_rate(new);
}

/* A one-sided test gives a fall a p near 1, however clear it is. */
static const char *p_column(const Comparison *comparison)
{
    return comparison->options.one_sided ? "p of a rise" : "pvalue";
}

static void add_checks(Document *doc, const Comparison *comparison)
{
    doc_table(doc, "checks", 0, "what|#old|#new|#<%s|#<adjusted|finding", p_column(comparison));
    doc_table_title(doc, "Changes in errors, faults of steps, and whole iterations", NULL);
    for (size_t i = 0, shown = 0; i < comparison->n_checks; i++) {
        const ComparedCase *check = &comparison->checks[i];
        if (!is_worth_showing(check) || (doc_is_page(doc) && ++shown > DRAWN_CASES))
            continue;
        doc_row(doc, CHANGES[check->change].ink);
        doc_cells(doc, "%s", check->pair->name);
        add_fraction(doc, pair_counts(check->pair, SIDE_OLD));
        add_fraction(doc, pair_counts(check->pair, SIDE_NEW));
        doc_cells(doc, "%.2e|%.2e", check->p, check->p_adjusted);
        doc_badge_cell(doc, CHANGES[check->change].ink, CHANGES[check->change].words);
    }
}

static void add_boards(Document *doc, const Comparison *comparison)
{
    g_autoptr(GArray) boards = comparison_boards(comparison);
    doc_table(doc, "compared-boards", 0, "board|#old|#new|note");
    doc_table_title(doc, "Compared board by board (bad iterations)", NULL);
    for (size_t i = 0; i < boards->len; i++) {
        const ComparedBoard *board = &g_array_index(boards, ComparedBoard, i);
        Counts old = board->iterations[SIDE_OLD], new = board->iterations[SIDE_NEW];
        doc_row(doc, board->is_outlier ? INK_BAD : INK_PLAIN);
        doc_cells(doc, "%s", board->name);
        add_fraction(doc, old);
        add_fraction(doc, new);
        if (board->is_outlier)
            doc_cells(doc, "fails more than the others (p=%.2e)", board->p);
        else if (!counts_total(old) || !counts_total(new))
            doc_cells(doc, "not on both sides: left out");
    }
}

/* One, or as many as it takes for a rare fault or a significant change not to show as 0.0%. */
static int decimals(const ComparedCase *item)
{
    double rate = change_is_significant(item->change)
                      ? fabs(item->delta)
                      : fmax(counts_rate(pair_counts(item->pair, SIDE_OLD)),
                             counts_rate(pair_counts(item->pair, SIDE_NEW)));
    return rate > 0 ? (int)fmax(1, ceil(-log10(rate)) - 1) : 1;
}

static void add_rates(Document *doc, const Pair *pair, int digits)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        add_fraction(doc, pair_counts(pair, side));
        if (doc_is_page(doc) && pair->counts[side][OUTCOME_ERROR]) {
            doc_add_break(doc);
            doc_add(doc, INK_NOTE, "%s", counted(pair->counts[side][OUTCOME_ERROR], "error").text);
        }
    }
    for (Side side = 0; side < SIDE_COUNT; side++) {
        Counts counts = pair_counts(pair, side);
        double rate = counts_total(counts) ? counts_rate(counts) : NAN;
        doc_number_cell(doc, rate, "%.*f%%", digits, 100 * rate);
    }
}

static void add_runs(Document *doc, bool is_needed, uint64_t runs)
{
    doc_cells(doc, "%s", !is_needed ? "" : runs ? figure("%" PRIu64, runs).text : "n/a");
}

/* `reach` is the end of the pictures' scale. */
static void add_change(Document *doc, const Comparison *comparison, const ComparedCase *item,
                       double reach)
{
    bool is_new_failure = new_case_failures(item) > 0;
    Ink ink = is_new_failure ? INK_BAD : CHANGES[item->change].ink;
    bool is_tested = change_is_tested(item->change), is_page = doc_is_page(doc);
    double delta = is_tested ? item->delta : NAN;
    Interval interval = item->delta_interval;
    int digits = decimals(item);
    doc_row(doc, ink);
    doc_cell(doc, is_tested ? ink : INK_PLAIN, "%s", item->pair->name);
    doc_badge_cell(doc, ink, is_new_failure ? "only in new, fails" : CHANGES[item->change].words);
    add_rates(doc, item->pair, digits);
    doc_number_cell(doc, delta, is_page ? "%+.*f" : "%.*f%%", digits, 100 * delta);
    doc_number_cell(doc, is_tested ? interval.low : NAN, "%.*f to %.*f", digits, 100 * interval.low,
                    digits, 100 * interval.high);
    doc_interval_cell(doc, delta, interval, (Interval){ -reach, reach });
    doc_cells(doc, "%.2e", item->p);
    doc_number_cell(doc, is_page && !is_tested ? NAN : item->p_adjusted, is_page ? "%.2g" : "%.2e",
                    item->p_adjusted);
    FixRuns fix = { 0 };
    bool needs_fix = !is_page && comparison_fix_runs(comparison, item, &fix);
    add_runs(doc, needs_fix, fix.at_old_rate);
    add_runs(doc, needs_fix, fix.with_power);
    doc_cells(doc, "%s", change_is_significant(item->change) ? "*" : "");
}

static void add_changes(Document *doc, const Comparison *comparison, const GPtrArray *cases,
                        size_t most)
{
    const CompareOptions *options = &comparison->options;
    size_t shown = MIN(cases->len, most);
    double reach = 0;
    for (size_t i = 0; i < shown; i++) {
        const ComparedCase *item = cases->pdata[i];
        if (change_is_tested(item->change))
            reach = fmax(reach, fmax(-item->delta_interval.low, item->delta_interval.high));
    }
    reach = fmin(chart_ceiling(reach), 1);
    bool is_adjusted = comparison->n_shared > 1 && options->correction != CORRECTION_NONE;
    doc_table(doc, "differences", 0,
              "testcase=Case|+finding|#old=Old failed|#new=New failed|-#old%%|-#new%%|"
              "#delta%%=Change|#%g%% interval|~−%g to 0 to +%g|-#%s|%s%s|-#fix_iter#|"
              "-#80%% power|-%s#significant",
              100 * (1 - options->alpha), 100 * reach, 100 * reach, p_column(comparison),
              is_adjusted ? "#<adjusted=Adjusted p" : "+#<=p",
              options->one_sided ? " of a rise" : "", options->non_significant ? "" : "+");
    if (!doc_is_page(doc))
        doc_table_title(
            doc, figure("testcase failure rate changes with alpha=%g", options->alpha).text, NULL);
    for (size_t i = 0; i < shown; i++)
        add_change(doc, comparison, cases->pdata[i], reach);
    doc_left_out(doc, cases->len, shown, "cases");
}

static void add_quiet_cases(Document *doc, const GPtrArray *cases)
{
    doc_anchor(doc, "quiet");
    doc_fold(doc, INK_PLAIN, "%s with no failure or error on either side",
             counted(cases->len, "case").text);
    doc_table(doc, "quiet-cases", 0, "case|#old passed|#new passed");
    for (size_t i = 0; i < MIN(cases->len, LISTED_CASES); i++) {
        const Pair *pair = ((const ComparedCase *)cases->pdata[i])->pair;
        doc_cells(doc, "%s|%" PRIu64 "|%" PRIu64, pair->name,
                  pair->counts[SIDE_OLD][OUTCOME_PASSED], pair->counts[SIDE_NEW][OUTCOME_PASSED]);
    }
    doc_left_out(doc, cases->len, LISTED_CASES, "cases");
    doc_fold_end(doc);
}

static void add_fix_runs(Document *doc, const Comparison *comparison, const GPtrArray *cases)
{
    doc_table(doc, "fixes", 0, "case|#if the old rate returns exactly|#for 80%% power");
    doc_table_title(doc, "Iterations needed to confirm a fix", NULL);
    for (size_t i = 0; i < MIN(cases->len, DRAWN_CASES); i++) {
        const ComparedCase *item = cases->pdata[i];
        FixRuns fix;
        if (item->change != CHANGE_REGRESSION || !comparison_fix_runs(comparison, item, &fix))
            continue;
        doc_cells(doc, "%s", item->pair->name);
        add_runs(doc, true, fix.at_old_rate);
        add_runs(doc, true, fix.with_power);
    }
}

static bool is_quiet(const ComparedCase *item)
{
    const uint64_t *old = item->pair->counts[SIDE_OLD], *new = item->pair->counts[SIDE_NEW];
    return item->change == CHANGE_NOT_SIGNIFICANT && !old[OUTCOME_FAILED] && !new[OUTCOME_FAILED] &&
           !old[OUTCOME_ERROR] && !new[OUTCOME_ERROR];
}

/* Higher is worse. Each kind of change has a range of its own, and its size places it in that. */
static double badness(const ComparedCase *item)
{
    static const double bases[CHANGE_COUNT] = {
        [CHANGE_REGRESSION] = 12,  [CHANGE_BROKEN] = 10,   [CHANGE_NOT_SIGNIFICANT] = 0,
        [CHANGE_UNTESTED] = -2,    [CHANGE_ONLY_OLD] = -3, [CHANGE_ONLY_NEW] = -4,
        [CHANGE_IMPROVEMENT] = -6,
    };
    static const double new_failure_base = 8;
    if (new_case_failures(item) > 0)
        return new_failure_base + new_case_failures(item);
    return bases[item->change] + (change_is_tested(item->change) ? item->delta : 0);
}

static int worst_first(const void *left, const void *right)
{
    double a = badness(*(ComparedCase *const *)left), b = badness(*(ComparedCase *const *)right);
    return (a < b) - (a > b);
}

/* A page has every case in one table, the worst first. */
static void add_page_tables(Document *doc, const Comparison *comparison)
{
    g_autoptr(GPtrArray) drawn = g_ptr_array_new(), quiet = g_ptr_array_new();
    for (size_t i = 0; i < comparison->n_cases; i++) {
        ComparedCase *item = &comparison->cases[i];
        g_ptr_array_add(comparison->n_cases > SMALL_SUITE && is_quiet(item) ? quiet : drawn, item);
    }
    g_ptr_array_sort(drawn, worst_first);
    doc_section(doc, "Differences",
                "The new failure rate less the old, in percentage points. A filled dot is a "
                "significant change. Intervals are not corrected for the number of cases.");
    add_changes(doc, comparison, drawn, DRAWN_CASES);
    if (quiet->len)
        add_quiet_cases(doc, quiet);
    add_checks(doc, comparison);
    add_boards(doc, comparison);
    add_fix_runs(doc, comparison, drawn);
}

static void add_text_tables(Document *doc, const Comparison *comparison)
{
    add_one_sided(doc, comparison, SIDE_OLD);
    add_one_sided(doc, comparison, SIDE_NEW);
    add_untested(doc, comparison);
    add_checks(doc, comparison);
    add_boards(doc, comparison);
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (size_t i = 0; i < comparison->n_shared; i++)
        if (comparison->options.non_significant ||
            change_is_significant(comparison->cases[i].change))
            g_ptr_array_add(shown, &comparison->cases[i]);
    add_changes(doc, comparison, shown, SIZE_MAX);
}

static void add_method(Document *doc, const Comparison *comparison, size_t tested)
{
    const CompareOptions *options = &comparison->options;
    static const char *const tests[] = { "Fisher's exact", "Boschloo's exact", "Barnard's exact" };
    static const char *const corrections[] = { ", with Holm's correction",
                                               ", with false discovery rate control",
                                               ", with no correction" };
    doc_line(doc, INK_PLAIN, "%s compared by %s test, %s-sided, at alpha=%g%s.",
             plural(tested, "case").text,
             comparison->is_randomised ? "an exact randomisation" : tests[options->test],
             options->one_sided ? "one" : "two", options->alpha,
             tested == 1 ? "" : corrections[options->correction]);
}

/* A test that finds nothing has not shown that the rates are equal, so say what is still open. */
static void add_doubts(Document *doc, const Comparison *comparison)
{
    double rise = 0;
    size_t with_errors = 0;
    for (size_t i = 0; i < comparison->n_shared; i++) {
        const ComparedCase *item = &comparison->cases[i];
        if (item->change == CHANGE_NOT_SIGNIFICANT)
            rise = fmax(rise, item->delta_interval.high);
        with_errors += item->pair->counts[SIDE_NEW][OUTCOME_ERROR] > 0;
    }
    if (rise > 0)
        doc_line(doc, INK_PLAIN,
                 "These runs do not rule out a rise of up to %.3g points; more runs would narrow "
                 "that.",
                 100 * rise);
    if (with_errors)
        doc_line(doc, INK_WARN, "%s had errors on the new side, which these rates leave out.",
                 plural(with_errors, "case").text);
}

/* Errors may be in any number of cases, so those are counted. */
static void add_worse_checks(Document *doc, const Comparison *comparison)
{
    static const char *const verbs[STEP_FAULT_KINDS] = { "aborts", "times out", "is retried" };
    size_t erring = 0;
    for (size_t i = 0; i < comparison->n_checks; i++) {
        const Pair *pair = comparison->checks[i].pair;
        if (comparison->checks[i].change != CHANGE_REGRESSION)
            continue;
        if (pair->measure == MEASURE_ERRORS)
            erring++;
        else if (pair->measure == MEASURE_BAD_ITERATIONS)
            doc_line(doc, INK_BAD, "Regression: significantly more iterations are bad.");
        else
            doc_line(doc, INK_BAD, "Regression: the step '%s' %s significantly more often.",
                     pair->subject, verbs[pair->measure]);
    }
    if (erring)
        doc_line(doc, INK_BAD, "Regression: %s significantly more errors.",
                 figure("%s %s", plural(erring, "case").text, erring == 1 ? "has" : "have").text);
}

/* No test covers these, so the verdict would not tell of them. */
static void add_new_failures(Document *doc, const Comparison *comparison)
{
    NewFailures found = comparison_new_failures(comparison);
    if (found.count == 1 && comparison->blindness && !found.counts.passed &&
        strstr(comparison->blindness, found.worst))
        return; /* the reason for having no verdict tells of it */
    if (found.count == 1)
        doc_line(doc, INK_WARN, "A new case fails, and has no old rate to compare with: ");
    else if (found.count)
        doc_line(
            doc, INK_WARN,
            "%zu new cases fail, and have no old rate to compare with. The worst: ", found.count);
    if (found.count)
        doc_add(doc, INK_WARN, "%s, %" PRIu64 " of %" PRIu64 " times.", found.worst,
                found.counts.failed, counts_total(found.counts));
}

static void add_conclusion(Document *doc, const Comparison *comparison)
{
    const size_t *changes = comparison->changes;
    size_t worse = changes[CHANGE_REGRESSION], better = changes[CHANGE_IMPROVEMENT];
    size_t broken = changes[CHANGE_BROKEN];
    size_t tested = worse + better + changes[CHANGE_NOT_SIGNIFICANT];
    doc_card(doc);
    doc_gap(doc);
    if (tested)
        add_method(doc, comparison, tested);
    if (worse)
        doc_line(doc, INK_BAD, "Regression: %zu case%s significantly more often.", worse,
                 worse == 1 ? " fails" : "s fail");
    if (broken)
        doc_line(doc, INK_BAD, "Broken: %s that used to pass now only error%s.",
                 plural(broken, "case").text, broken == 1 ? "s" : "");
    if (better)
        doc_line(doc, INK_GOOD, "Improvement: %zu case%s significantly less often.", better,
                 better == 1 ? " fails" : "s fail");
    add_worse_checks(doc, comparison);
    add_new_failures(doc, comparison);
    if (comparison_verdict(comparison) == VERDICT_BAD)
        return;
    if (comparison->blindness)
        doc_line(doc, INK_WARN, "No verdict: %s", comparison->blindness);
    if (!tested)
        doc_line(doc, INK_BAD,
                 "Nothing to compare: no case has passes or failures on both sides%s.",
                 comparison->pairing->boards->len > 1 ? " on one board (see --pool-boards)" : "");
    if (!tested || comparison->blindness)
        return;
    if (comparison->options.one_sided)
        doc_line(doc, INK_BOLD, "Nothing fails significantly more often than in the baseline.");
    else if (!better)
        doc_line(doc, INK_BOLD, "Not significant: too little evidence of a difference.");
    add_doubts(doc, comparison);
}

static void add_rerun(Document *doc, const Comparison *comparison)
{
    g_autofree char *command = rerun_command(comparison);
    if (command) {
        doc_line(doc, INK_PLAIN,
                 "The two runs differ, but the rig may have changed between them. To test the "
                 "code, run both in a random order%s:",
                 comparison->n_metrics ? ", which also measures how much builds differ" : "");
        doc_verbatim(doc, "  ", command);
    } else if (rerun_is_advised(comparison)) {
        doc_line(doc, INK_PLAIN,
                 "The two runs differ, but both are of one commit, so its code is not the cause.");
    }
}

void comparison_view(Document *doc, const Comparison *comparison)
{
    g_auto(GStrv) notes = comparison_notes(comparison);
    doc_card(doc);
    add_side(doc, "Old", comparison->sides[SIDE_OLD]);
    add_side(doc, "New", comparison->sides[SIDE_NEW]);
    for (char **note = notes; *note; note++)
        doc_line(doc, doc_is_page(doc) ? INK_WARN : INK_PLAIN, "Note: %s", *note);
    bool has_metrics = comparison->options.metrics.count;
    if (has_metrics)
        metrics_view(doc, comparison);
    if (!has_metrics || comparison_fails_more(comparison) || comparison->suspects_rig) {
        (doc_is_page(doc) ? add_page_tables : add_text_tables)(doc, comparison);
        add_conclusion(doc, comparison);
    }
    add_rerun(doc, comparison);
    if (!has_metrics)
        metrics_hint_view(doc, comparison);
}
