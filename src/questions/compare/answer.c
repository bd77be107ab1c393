#include "src/questions/compare/answer.h"

#include "reports/count/metric_comparison.h"
#include "src/base/error.h"
#include "src/base/parse.h"
#include "src/base/secrets.h"
#include "src/questions/compare/state.h"
#include "src/questions/shared/comparison_json.h"

#include <inttypes.h>

static int choice(const json_t *options, const char *key, const char *choices)
{
    return MAX(0, parse_choice(json_get_text_or(options, key, ""), choices, NULL));
}

CompareAnswer compare_answer_begin(const json_t *options)
{
    double alpha = json_get_number(options, "alpha");
    CompareOptions chosen = {
        .alpha = alpha > 0 && alpha < 1 ? alpha : DEFAULT_ALPHA,
        .test = choice(options, "test", TEST_NAMES),
        .correction = choice(options, "correction", CORRECTION_NAMES),
        .non_significant = json_get_bool(options, "non-significant"),
        .pairing.remove_tags = json_to_strv(json_object_get(options, "remove-tag")),
        .pairing.only_cases = json_to_strv(json_object_get(options, "case")),
        .pairing.pool_boards = json_get_bool(options, "pool-boards"),
    };
    CompareAnswer answer = { .options = chosen };
    compare_answer_choose_metrics(&answer, options);
    return answer;
}

void compare_answer_choose_metrics(CompareAnswer *answer, const json_t *options)
{
    if (!json_array_size(json_object_get(options, "metric")))
        return;
    answer->metrics = json_object_get(options, "metric");
    answer->options.metrics = metric_options_from(options);
}

void compare_answer_clear(CompareAnswer *answer)
{
    failure_lead_clear(&answer->lead);
    comparison_free(answer->comparison);
    g_clear_pointer(&answer->options.metrics.neighbours, g_ptr_array_unref);
    failed_builds_free(answer->failed_builds);
    patch_notes_free(answer->patches);
    sample_free(answer->sides[SIDE_OLD]);
    sample_free(answer->sides[SIDE_NEW]);
    g_strfreev(answer->options.pairing.remove_tags);
    g_strfreev(answer->options.pairing.only_cases);
}

/* Version 0.1.0 kept no rounds, and counted untestable iterations toward -n. */
static void note_shortfalls(CompareAnswer *answer, const Report *report, const Search *search)
{
    Sample **sides = answer->sides;
    uint64_t wanted = json_get_int(report_options(report), "iterations");
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (patch_notes_obstacle(answer->patches,
                                 json_get_text_or(report->header, side_name(side), "")))
            sample_falls_short(sides[side], "%s cannot be tested: a patch does not apply.",
                               sides[side]->name);
        else if (policy_keeps_aborting(search->policy, side))
            sample_falls_short(
                sides[side], "%s cannot be tested: it keeps aborting, while the lab works for %s.",
                sides[side]->name, sides[!side]->name);
        else if (policy_is_untestable(search->policy, side))
            sample_falls_short(
                sides[side],
                "%s cannot be tested: its build keeps failing, or its tests give no result.",
                sides[side]->name);
    /* A test may change a tracked file only when it fails. */
    if (sides[SIDE_NEW]->lacks_dirty_failures)
        sample_falls_short(sides[SIDE_NEW], "%s failed in iterations during which files changed.",
                           sides[SIDE_NEW]->name);
    if (sides[SIDE_OLD]->shortfall || sides[SIDE_NEW]->shortfall || search_is_finished(search))
        return;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        Sample *sample = sides[side];
        uint64_t had =
            sample->iterations - (sample->is_format_1 ? sample->repeated : sample->unjudged);
        if (had < wanted)
            sample_falls_short(sample, "%s has had only %" PRIu64 " of its %" PRIu64 " iterations.",
                               sample->name, had, wanted);
    }
}

static bool read_neighbours(CompareAnswer *answer, const Report *report, const StepFilter *filter,
                            GError **error)
{
    g_auto(GStrv) ids = json_to_strv(json_object_get(compare_neighbours_record(report), "commits"));
    GPtrArray *tables = answer->options.metrics.neighbours =
        g_ptr_array_new_with_free_func((GDestroyNotify)metric_table_free);
    for (char **id = ids; answer->metrics && *id; id++) {
        MetricTable *table = metric_table_new(answer->metrics);
        g_ptr_array_add(tables, table);
        if (!metric_table_add_report(table, report,
                                     (MetricScope){ .filter = filter, .commit = *id }, error))
            return false;
    }
    return true;
}

bool compare_answer_read(CompareAnswer *answer, const Report *report, const StepFilter *filter,
                         GError **error)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const char *commit = json_get_text_or(report->header, side_name(side), "");
        const char *name =
            json_string_value(json_array_get(json_object_get(report->header, "names"), side));
        Sample *sample = answer->sides[side] = sample_new(name ? name : commit, filter);
        sample->metrics = answer->metrics ? metric_table_new(answer->metrics) : NULL;
        if (!sample_add_report(sample, report, commit, NULL, error))
            return false;
    }
    SearchOptions options = search_options_from(NULL);
    g_autoptr(SearchState) state =
        compare_state_new(report->header, report_options(report), report, &options, NULL, error);
    if (!state || !(answer->patches = patch_notes_read(report, error)))
        return false;
    Sample *old = answer->sides[SIDE_OLD], *new = answer->sides[SIDE_NEW];
    old->is_format_1 = new->is_format_1 = !old->in_rounds && !new->in_rounds;
    note_shortfalls(answer, report, state->search);
    compare_answer_name_filter(answer, report_options(report));
    answer->ended_on_lab_faults =
        state->search->readings[READING_LAB_FAULT] && !search_is_finished(state->search);
    answer->condition = condition_notes_read(report);
    answer->rebuild = state->search->rebuild;
    answer->failed_builds = failed_builds_read(report, error);
    return answer->failed_builds && read_neighbours(answer, report, filter, error);
}

void compare_answer_name_filter(CompareAnswer *answer, const json_t *options)
{
    static const char *const flags[] = { "skip", "only", "case" };
    g_autoptr(GString) filter = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        g_auto(GStrv) globs = json_to_strv(json_object_get(options, flags[i]));
        for (char **glob = globs; *glob; glob++)
            g_string_append_printf(filter, " --%s '%s'", flags[i], *glob);
    }
    g_autofree char *masked = secrets_masked(filter->str);
    if (*masked)
        sample_note(answer->sides[SIDE_OLD], "Only a part is compared:%s.", masked);
}

Verdict compare_answer_verdict(const CompareAnswer *answer)
{
    return answer->ended_on_lab_faults && !comparison_has_more_aborts(answer->comparison)
               ? VERDICT_ABORT
               : comparison_verdict(answer->comparison);
}

bool compare_answer_conclude(CompareAnswer *answer, GError **error)
{
    const Sample *old = answer->sides[SIDE_OLD], *new = answer->sides[SIDE_NEW];
    const char *glob = answer->options.pairing.only_cases[0];
    answer->comparison = comparison_new(old, new, &answer->options, error);
    if (!answer->comparison)
        return false;
    if (glob && !answer->comparison->n_cases && (old->iterations || new->iterations))
        return fail(error, "--case '%s' matches no case", glob);
    return true;
}

bool compare_answer_read_lead(CompareAnswer *answer, const Report *report, GError **error)
{
    const Comparison *comparison = answer->comparison;
    if (compare_answer_verdict(answer) != VERDICT_BAD)
        return true;
    FailureLeadRequest request = { .good = json_get_text(report->header, "old"),
                                   .bad = json_get_text(report->header, "new") };
    for (size_t i = 0; !comparison->n_worse_metrics && !request.name && i < comparison->n_shared;
         i++)
        if (comparison->cases[i].change == CHANGE_REGRESSION)
            request.name = comparison->cases[i].pair->name;
    /* A search follows one number, by its own name. */
    request.metric = comparison->n_worse_metrics ? comparison->metrics[0].name : NULL;
    return failure_lead_read(&answer->lead, report, request, error);
}

json_t *compare_answer_to_json(const void *data)
{
    const CompareAnswer *answer = data;
    json_t *object = comparison_to_json(answer->comparison);
    if (answer->failed_builds)
        failed_builds_write_json(answer->failed_builds, object);
    failure_lead_write_json(&answer->lead, object);
    condition_notes_write_json(answer->condition, object);
    if (answer->patches)
        patch_notes_write_json(answer->patches, object);
    return object;
}
