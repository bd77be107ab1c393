#include "src/questions/shared/comparison_json.h"

#include "reports/count/counts_json.h"
#include "src/questions/shared/comparison_rerun.h"
#include "src/questions/shared/metrics_view.h"

#include <math.h>

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

json_t *runs_to_json(uint64_t runs)
{
    return runs ? json_integer((json_int_t)runs) : json_null();
}

static json_t *choice_json(const char *choices, int index)
{
    g_auto(GStrv) names = g_strsplit(choices, "|", 0);
    return json_string(names[index]);
}

static guint outcomes_hash(const void *counts)
{
    uint64_t hash = 0;
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        hash = (hash + ((const uint64_t *)counts)[outcome]) * 0x9e3779b97f4a7c15;
    return hash >> 32;
}

static gboolean outcomes_equal(const void *a, const void *b)
{
    return memcmp(a, b, OUTCOME_COUNT * sizeof(uint64_t)) == 0;
}

/* Most cases of a suite have the same counts, so they share one object from the pool. */
static json_t *outcomes_json(const Pair *pair, Side side, double alpha, GHashTable *pool)
{
    json_t *json = g_hash_table_lookup(pool, pair->counts[side]);
    if (json)
        return json_incref(json);
    json = json_object();
    g_hash_table_insert(pool, (void *)pair->counts[side], json);
    for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        json_set_count(json, outcome_name(outcome), pair->counts[side][outcome]);
    Counts counts = pair_counts(pair, side);
    put(json, "rate", counts_total(counts) ? json_real(counts_rate(counts)) : json_null());
    put(json, "interval", interval_to_json(rate_interval(counts, 1 - alpha)));
    return json_incref(json);
}

static void put_test(json_t *json, const ComparedCase *item)
{
    bool tested = change_is_tested(item->change);
    put(json, "delta", tested ? json_real(item->delta) : json_null());
    put(json, "delta_interval", tested ? interval_to_json(item->delta_interval) : json_null());
    put(json, "p", json_real(item->p));
    put(json, "p_adjusted", json_real(item->p_adjusted));
    put(json, "significant", json_boolean(change_is_significant(item->change)));
    put(json, "change", json_string(change_names[item->change]));
    if (item->design_effect > 1)
        put(json, "design_effect", json_real(item->design_effect));
}

static json_t *check_json(const ComparedCase *check)
{
    const Pair *pair = check->pair;
    json_t *json = json_pack("{sssososo}", "kind", measure_name(pair->measure), "name",
                             json_text(*pair->subject ? pair->subject : NULL), "old",
                             counts_to_json(pair_counts(pair, SIDE_OLD)), "new",
                             counts_to_json(pair_counts(pair, SIDE_NEW)));
    put_test(json, check);
    return json;
}

static void put_case_test(json_t *json, const Comparison *comparison, const ComparedCase *item)
{
    put_test(json, item);
    FixRuns fix;
    if (comparison_fix_runs(comparison, item, &fix)) {
        put(json, "fix_iterations", runs_to_json(fix.at_old_rate));
        put(json, "fix_iterations_80", runs_to_json(fix.with_power));
    }
    double error_p = compared_case_error_p(item);
    if (!isnan(error_p))
        put(json, "error_p", json_real(error_p));
}

static void append_case(json_t *answer, const Comparison *comparison, size_t index,
                        GHashTable *pool)
{
    const ComparedCase *item = &comparison->cases[index];
    bool is_shared = index < comparison->n_shared;
    json_t *json = json_object();
    put(json, "name", json_text(item->pair->name));
    if (!is_shared)
        put(json, "change", json_string(change_names[item->change]));
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (item->pair->present[side])
            put(json, side_name(side),
                outcomes_json(item->pair, side, comparison->options.alpha, pool));
    if (is_shared)
        put_case_test(json, comparison, item);
    const char *one_sided = item->change == CHANGE_ONLY_OLD ? "only_old" : "only_new";
    json_append_at(answer, is_shared ? "cases" : one_sided, json);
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

static json_t *board_json(const ComparedBoard *board)
{
    return json_pack("{sosososfsb}", "name", json_text(board->name), "old",
                     counts_to_json(board->iterations[SIDE_OLD]), "new",
                     counts_to_json(board->iterations[SIDE_NEW]), "p", board->p, "outlier",
                     board->is_outlier);
}

static const char *outcome_of(const Comparison *comparison)
{
    Verdict verdict = comparison_verdict(comparison);
    if (verdict == VERDICT_UNTESTABLE)
        return comparison_has_tested(comparison) ? "inconclusive" : "nothing-to-compare";
    return verdict == VERDICT_BAD ? "regression" : "no-significant-regression";
}

json_t *comparison_to_json(const Comparison *comparison)
{
    const CompareOptions *options = &comparison->options;
    g_auto(GStrv) notes = comparison_notes(comparison);
    json_t *json = json_pack(
        "{sisssssf sososbsb soso s[]s[]s[]s[]so}", "schema", 1, "kind", "compare", "outcome",
        outcome_of(comparison), "alpha", options->alpha, "test",
        choice_json(TEST_NAMES, options->test), "correction",
        choice_json(CORRECTION_NAMES, options->correction), "one_sided", options->one_sided,
        "non_significant", options->non_significant, "old", side_json(comparison->sides[SIDE_OLD]),
        "new", side_json(comparison->sides[SIDE_NEW]), "cases", "only_old", "only_new", "boards",
        "notes", json_from_strv((const char *const *)notes));
    put(json, "randomised", json_boolean(comparison->is_randomised));
    put(json, "reason", json_text(comparison->blindness));
    g_autofree char *rerun = rerun_command(comparison);
    put(json, "rerun", json_text(rerun));
    metrics_write_json(comparison, json);
    put(json, "checks", json_array());
    for (size_t i = 0; i < comparison->n_checks; i++)
        json_append_at(json, "checks", check_json(&comparison->checks[i]));
    g_autoptr(GHashTable) pool =
        g_hash_table_new_full(outcomes_hash, outcomes_equal, NULL, (GDestroyNotify)json_decref);
    for (size_t i = 0; i < comparison->n_cases; i++)
        append_case(json, comparison, i, pool);
    g_autoptr(GArray) boards = comparison_boards(comparison);
    for (size_t i = 0; i < boards->len; i++)
        json_append_at(json, "boards", board_json(&g_array_index(boards, ComparedBoard, i)));
    return json;
}
