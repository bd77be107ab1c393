#include "reports/count/comparison.h"

#include "reports/count/counts_json.h"
#include "reports/count/plan.h"
#include "src/base/json_pool.h"
#include "stats/fisher.h"
#include "stats/outlier.h"
#include "stats/power.h"

#include <inttypes.h>

static const char *const CHANGE_NAMES[CHANGE_COUNT] = { "untested", "not-significant",
                                                        "improvement", "regression", "broken" };

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static json_t *choice_json(const char *choices, int index)
{
    g_auto(GStrv) names = g_strsplit(choices, "|", 0);
    return json_string(names[index]);
}

/* Most cases of a suite have the same counts, so they share one object. */
typedef struct {
    const Comparison *comparison;
    JsonPool *outcomes; /* by the counts of one side */
    JsonPool *quiet;    /* by the counts of both; NULL if cases are not shared */
} Builder;

static json_t *outcomes_json(const Builder *builder, const Pair *pair, Side side)
{
    json_t **shared =
        json_pool_slot(builder->outcomes, pair->counts[side], sizeof pair->counts[side]);
    if (*shared)
        return json_incref(*shared);
    json_t *json = *shared = json_object();
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        put(json, outcome_name(outcome), json_integer((json_int_t)pair->counts[side][outcome]));
    Counts counts = pair_counts(pair, side);
    put(json, "rate", counts_total(counts) ? json_real(counts_rate(counts)) : json_null());
    put(json, "interval",
        interval_to_json(rate_interval(counts, 1 - builder->comparison->options.alpha)));
    return json_incref(json);
}

static Counts errors_of(const Pair *pair, Side side)
{
    return (Counts){ pair->counts[side][OUTCOME_ERROR], counts_total(pair_counts(pair, side)) };
}

static void put_fix_iterations(json_t *json, const Comparison *comparison, const Finding *finding)
{
    Counts old = pair_counts(finding->pair, SIDE_OLD), new = pair_counts(finding->pair, SIDE_NEW);
    bool shown = finding->change == CHANGE_REGRESSION || comparison->options.non_significant;
    if (!shown || finding->delta <= 0 || counts_rate(new) <= counts_rate(old))
        return;
    double alpha = comparison->options.alpha;
    put(json, "fix_iterations", runs_to_json(runs_to_validate_fix(old, new, alpha)));
    put(json, "fix_iterations_80",
        runs_to_json(runs_against(new, counts_rate(old), alpha, DEFAULT_POWER)));
}

static json_t *finding_json(const Builder *builder, const Finding *finding, const char *name)
{
    const Pair *pair = finding->pair;
    Change change = finding->change;
    bool tested = change != CHANGE_UNTESTED && change != CHANGE_BROKEN;
    json_t *json = json_object();
    put(json, "name", json_text(name));
    put(json, "old", outcomes_json(builder, pair, SIDE_OLD));
    put(json, "new", outcomes_json(builder, pair, SIDE_NEW));
    put(json, "delta", tested ? json_real(finding->delta) : json_null());
    put(json, "delta_interval", tested ? interval_to_json(finding->delta_interval) : json_null());
    put(json, "p", json_real(finding->p));
    put(json, "p_adjusted", json_real(finding->p_adjusted));
    put(json, "significant",
        json_boolean(change == CHANGE_REGRESSION || change == CHANGE_IMPROVEMENT));
    put(json, "change", json_string(CHANGE_NAMES[change]));
    put_fix_iterations(json, builder->comparison, finding);

    Counts old = errors_of(pair, SIDE_OLD), new = errors_of(pair, SIDE_NEW);
    if (old.failed != new.failed || counts_rate(old) != counts_rate(new))
        put(json, "error_p", json_real(fisher_two_sided(old, new)));
    return json;
}

static json_t *case_json(const Builder *builder, const Finding *finding)
{
    const Pair *pair = finding->pair;
    if (!builder->quiet || finding->change != CHANGE_NOT_SIGNIFICANT ||
        pair->counts[SIDE_OLD][OUTCOME_ERROR] || pair->counts[SIDE_NEW][OUTCOME_ERROR])
        return finding_json(builder, finding, pair->name);
    json_t **shared = json_pool_slot(builder->quiet, pair->counts, sizeof pair->counts);
    *shared = *shared ? *shared : finding_json(builder, finding, NULL);
    return json_incref(*shared);
}

static json_t *one_sided_cases(const Builder *builder, Side side)
{
    const GPtrArray *pairs = builder->comparison->pairing->pairs;
    json_t *cases = json_array();
    for (size_t i = 0; i < pairs->len; i++) {
        const Pair *pair = pairs->pdata[i];
        if (pair->present[!side])
            continue;
        json_array_append_new(cases, json_pack("{sossso}", "name", json_text(pair->name), "change",
                                               side == SIDE_OLD ? "only-old" : "only-new",
                                               side == SIDE_OLD ? "old" : "new",
                                               outcomes_json(builder, pair, side)));
    }
    return cases;
}

static json_t *side_json(const Sample *sample)
{
    json_t *commits = json_array();
    for (size_t i = 0; i < sample->commits->len; i++)
        json_array_append_new(commits, json_text(sample->commits->pdata[i]));
    return json_pack("{sosIsIsIsosb}", "name", json_text(sample->name), "iterations",
                     (json_int_t)sample->iterations, "unjudged", (json_int_t)sample->unjudged,
                     "duplicates", (json_int_t)sample->duplicates, "commits", commits, "dirty",
                     sample->dirty);
}

/* The good and bad iterations of each board, and whether it fails more than the others. */
static json_t *boards_json(const Comparison *comparison)
{
    GPtrArray *names = comparison->pairing->boards;
    json_t *boards = json_array();
    if (names->len == 1)
        return boards;
    g_autofree Counts *counts = g_new0(Counts, SIDE_COUNT * names->len);
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (unsigned i = 0, column = 0; i < comparison->sides[side]->boards->len; i++) {
            const SampleBoard *board = comparison->sides[side]->boards->pdata[i];
            g_ptr_array_find(names, board->name, &column);
            counts[side * names->len + column] = board->iterations;
        }
    g_autofree double *p = g_new(double, names->len);
    outlier_boards(counts, SIDE_COUNT, names->len, p);
    for (size_t i = 0; i < names->len; i++)
        json_array_append_new(boards, json_pack("{sosososfsb}", "name", json_text(names->pdata[i]),
                                                "old", counts_to_json(counts[i]), "new",
                                                counts_to_json(counts[names->len + i]), "p", p[i],
                                                "outlier", p[i] <= comparison->options.alpha));
    return boards;
}

/* Whether not even a change from never failing to always failing could have been shown. */
static bool has_too_few_runs(const Comparison *comparison)
{
    if (comparison->options.one_sided || comparison->options.test != TEST_FISHER)
        return false;
    for (size_t i = 0; i < comparison->findings->len; i++) {
        const Pair *pair = g_array_index(comparison->findings, Finding, i).pair;
        Counts never = { .passed = counts_total(pair_counts(pair, SIDE_OLD)) };
        Counts always = { .failed = counts_total(pair_counts(pair, SIDE_NEW)) };
        if (fisher_two_sided(never, always) <= comparison->options.alpha * (1 + 1e-9))
            return false;
    }
    return comparison->changes[CHANGE_NOT_SIGNIFICANT] > 0;
}

static json_t *notes_json(const Comparison *comparison)
{
    const Sample *old = comparison->sides[SIDE_OLD], *new = comparison->sides[SIDE_NEW];
    json_t *notes = json_copy(old->notes);
    json_array_extend(notes, new->notes);
    if (old->duplicates + new->duplicates)
        json_array_append_new(notes,
                              json_sprintf("%" PRIu64 " iterations were given twice. Each counts "
                                           "once, on the side that had it first.",
                                           old->duplicates + new->duplicates));
    if (comparison->pairing->boards->len == 1 && MAX(old->boards->len, new->boards->len) > 1)
        json_array_append_new(notes, json_string("The boards are pooled, so a difference between "
                                                 "boards can pass for a change."));
    if (has_too_few_runs(comparison))
        json_array_append_new(notes,
                              json_string("With so few runs, no outcome could have been "
                                          "significant; `bisector plan` tells how many it takes."));
    return notes;
}

static const char *outcome_of(const Comparison *comparison)
{
    Verdict verdict = comparison_verdict(comparison);
    return verdict == VERDICT_BAD    ? "regression"
           : verdict == VERDICT_GOOD ? "no-significant-regression"
                                     : "nothing-to-compare";
}

json_t *comparison_to_json(const Comparison *comparison, bool is_brief)
{
    const CompareOptions *options = &comparison->options;
    g_autoptr(JsonPool) outcomes = json_pool_new();
    /* On several boards, equal sums may have unequal intervals. */
    bool shares = is_brief && !options->non_significant && comparison->pairing->boards->len == 1;
    g_autoptr(JsonPool) quiet = shares ? json_pool_new() : NULL;
    const Builder builder = { comparison, outcomes, quiet };
    json_t *cases = json_array();
    for (size_t i = 0; i < comparison->findings->len; i++)
        json_array_append_new(
            cases, case_json(&builder, &g_array_index(comparison->findings, Finding, i)));

    json_t *json = json_pack("{sisssssf}", "schema", 1, "kind", "compare", "outcome",
                             outcome_of(comparison), "alpha", options->alpha);
    put(json, "test", choice_json(TEST_NAMES, options->test));
    put(json, "correction", choice_json(CORRECTION_NAMES, options->correction));
    put(json, "one_sided", json_boolean(options->one_sided));
    put(json, "non_significant", json_boolean(options->non_significant));
    put(json, "old", side_json(comparison->sides[SIDE_OLD]));
    put(json, "new", side_json(comparison->sides[SIDE_NEW]));
    put(json, "cases", cases);
    put(json, "only_old", one_sided_cases(&builder, SIDE_OLD));
    put(json, "only_new", one_sided_cases(&builder, SIDE_NEW));
    put(json, "boards", boards_json(comparison));
    put(json, "notes", notes_json(comparison));
    return json;
}
